//! Times Sutler's image decoders beside the `image` crate, on one thread and from memory.
//!
//! Each file counts with its best round. Both make RGBA8, unless the file has deeper pixels.

use std::collections::BTreeMap;
use std::io::Cursor;
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::time::Instant;

use clap::Parser;
use harness::milliseconds;
use harness::report::Targets;
use image::{DynamicImage, ImageFormat};
use sutler_core::{Buffer, Pool};
use sutler_image::{Bitmap, PixelFormat};

/// An image of up to this many pixels is counted as small.
const SMALL: u32 = 128 * 128;
/// What a decoder of Sutler's own must gain over a library's, to be worth keeping.
const OWN_DECODER_GAIN: f64 = 1.3;

#[derive(Parser)]
struct Arguments {
    /// Each gets rows of its own.
    #[arg(required = true)]
    folders: Vec<PathBuf>,
    /// Takes one file in this many.
    #[arg(long, default_value_t = 1)]
    every: usize,
    #[arg(long, default_value_t = 3)]
    rounds: usize,
    /// Takes only files with these extensions.
    #[arg(long, value_delimiter = ',', default_value = "png,jpg,jpeg,tga,bmp,webp,dds,hdr,exr")]
    only: Vec<String>,
    /// Saves each image in these formats with `image`, and times those files in its place.
    #[arg(long, value_delimiter = ',')]
    convert: Vec<String>,
}

#[derive(Default)]
struct Totals {
    files: usize,
    megapixels: f64,
    own_ms: f64,
    peer_ms: f64,
    /// The largest difference between the two in any 8-bit channel.
    difference: u8,
}

fn main() -> ExitCode {
    let (arguments, pool, mut targets) = (Arguments::parse(), Pool::new(), Targets::default());
    println!("| Files | Count | Megapixels | Sutler, ms | `image`, ms | Ratio | Difference |");
    println!("|---|---|---|---|---|---|---|");
    for folder in &arguments.folders {
        let mut rows: BTreeMap<_, Totals> = BTreeMap::new();
        for path in image_paths(folder, &arguments) {
            for (format, file) in read(&path, &arguments.convert) {
                match measure(&file.into(), format, arguments.rounds, &pool) {
                    Ok((size, one)) => {
                        rows.entry((format!("{format:?}"), size)).or_default().add(one)
                    }
                    Err(cause) => eprintln!("{} is left out: {cause}", path.display()),
                }
            }
        }
        for ((format, size), totals) in rows {
            let Totals { files, megapixels, own_ms, peer_ms, difference } = totals;
            let name = format!("{}: {size} {format}", folder.file_name().unwrap().display());
            let ratio = peer_ms / own_ms;
            println!(
                "| {name} | {files} | {megapixels:.1} | {own_ms:.2} | {peer_ms:.2} | {ratio:.2} | {difference} |"
            );
            let is_common = matches!(&*format, "Png" | "Jpeg");
            targets.at_least(&name, ratio, if is_common { OWN_DECODER_GAIN } else { 1.0 });
            if format == "Png" {
                targets.at_most(&format!("{name}, difference"), difference.into(), 0.0);
            }
        }
    }
    if targets.print() { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}

impl Totals {
    fn add(&mut self, other: Self) {
        self.files += other.files;
        self.megapixels += other.megapixels;
        self.own_ms += other.own_ms;
        self.peer_ms += other.peer_ms;
        self.difference = self.difference.max(other.difference);
    }
}

fn image_paths(folder: &Path, arguments: &Arguments) -> Vec<PathBuf> {
    let is_wanted = |path: &PathBuf| {
        let extension = path.extension().unwrap_or_default();
        path.is_file() && arguments.only.iter().any(|wanted| extension.eq_ignore_ascii_case(wanted))
    };
    let walk = walkdir::WalkDir::new(folder).follow_links(true).sort_by_file_name();
    let paths = walk.into_iter().flatten().map(|entry| entry.into_path());
    paths.filter(is_wanted).step_by(arguments.every).collect()
}

/// The file itself, or its image in the format of each extension.
fn read(path: &Path, extensions: &[String]) -> Vec<(ImageFormat, Vec<u8>)> {
    let file = std::fs::read(path).unwrap();
    let format = image::guess_format(&file).or_else(|_| ImageFormat::from_path(path)).unwrap();
    if extensions.is_empty() {
        return vec![(format, file)];
    }
    let Ok(image) = image::load_from_memory_with_format(&file, format) else { return Vec::new() };
    let convert = |extension| {
        let format = ImageFormat::from_extension(extension).expect("a format that `image` writes");
        let image: DynamicImage = match format {
            ImageFormat::Hdr | ImageFormat::OpenExr => image.to_rgb32f().into(),
            _ if image.has_alpha() && format != ImageFormat::Jpeg => image.to_rgba8().into(),
            _ => image.to_rgb8().into(),
        };
        let mut converted = Cursor::new(Vec::new());
        image.write_to(&mut converted, format).unwrap();
        (format, converted.into_inner())
    };
    extensions.iter().map(convert).collect()
}

/// Gives the name of the image's size, and its figures.
fn measure(
    file: &Buffer,
    format: ImageFormat,
    rounds: usize,
    pool: &Pool,
) -> Result<(&'static str, Totals), String> {
    let mut one = Totals { files: 1, own_ms: f64::MAX, peer_ms: f64::MAX, ..Totals::default() };
    let mut pixel_count = 0;
    for round in 0..rounds {
        let started = Instant::now();
        // Only a TGA needs its name.
        let bitmap =
            Bitmap::decode(file, ".tga", pool).map_err(|it| format!("Sutler says: {it}"))?;
        let is_deep = bitmap.format().block_size() == PixelFormat::Rgba8.block_size()
            && bitmap.format() != PixelFormat::Rgba8;
        let own = if is_deep { bitmap.pixels().clone() } else { bitmap.to_rgba8() };
        one.own_ms = one.own_ms.min(milliseconds(started));

        let started = Instant::now();
        let image = image::load_from_memory_with_format(file, format)
            .map_err(|it| format!("`image` says: {it}"))?;
        let peer: DynamicImage = match bitmap.format() {
            _ if !is_deep => image.into_rgba8().into(),
            PixelFormat::Rgba16 => image.into_rgba16().into(),
            _ => image.into_rgba32f().into(),
        };
        one.peer_ms = one.peer_ms.min(milliseconds(started));

        if round == 0 && own.len() == peer.as_bytes().len() && !is_float(&peer) {
            // `image` leaves the turn to its caller.
            let own = bitmap.without_exif_orientation(pool).unwrap();
            let own = if is_deep { own.pixels().clone() } else { own.to_rgba8() };
            let differences = own.iter().zip(peer.as_bytes()).map(|(a, b)| a.abs_diff(*b));
            one.difference = differences.fold(0, u8::max);
        }
        pixel_count = bitmap.width() * bitmap.height();
    }
    one.megapixels = f64::from(pixel_count) / 1e6;
    Ok((if pixel_count <= SMALL { "small" } else { "large" }, one))
}

fn is_float(image: &DynamicImage) -> bool {
    image.as_rgba32f().is_some()
}
