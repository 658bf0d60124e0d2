//! A whole game's images under the `desktop` profile, beside the release's BC7 and plain BC1.

use std::fs;
use std::path::Path;

use dds::{ColorFormat, EncodeOptions, Format, ImageView, Size};
use harness::report::Targets;
use serde_json::{Value, json};
use sutler::{Bitmap, PixelFormat};

use crate::error::SquaredError;
use crate::project::{self, Project};
use crate::{Options, unpacking};

const PROFILE: &str = "profile = 'desktop'";
const STEP: usize = 6;

pub fn run(name: &str, game: &Path, options: &Options, targets: &mut Targets) {
    let project = Project::new(options.data.join(name), game, project::images_in(game));
    let bc1 = remembered(&project.root.join("bc1.json"), || {
        project.map(|image| plain_bc1(&project.source(image)).psnr()).into()
    });
    let built = project.build(&options.sutler, PROFILE);

    let losses = project.errors(&built).into_iter().zip(&project.images).enumerate();
    let losses = losses.map(|(index, (error, image))| (number(&bc1[index]) - error.psnr(), image));
    let mut losses: Vec<_> = losses.collect();
    losses.sort_by(|a, b| b.0.total_cmp(&a.0));
    let all_bc7: f64 = project.map(|image| as_bc7(&project.source(image))).iter().sum();
    let video = number(&built.summary["video_bytes"]);
    let speeds = unpacking::measure(&project, &built);

    let (count, pixels) = (project.images.len(), project.pixels() / 1e6);
    println!("\n### {name} for desktops: {count} images, {pixels:.0} megapixels\n");
    let (download, seconds) = (built.bytes / 1e6, built.processor_seconds);
    println!(
        "{download:.0} MB to download and {:.0} MB of video memory, in {seconds:.0} s",
        video / 1e6
    );
    println!("Whole loads give {:.2} GB of blocks a second", speeds.loading);
    println!("\nThe worst against plain BC1, in dB: {:.2?}", &losses[..5]);
    let work = |what| format!("{name}: {what}");
    targets.at_most(&work("download against BC7"), against_released(name, game, options), 0.6);
    targets.at_most(&work("the most dB below plain BC1"), losses[0].0, 0.5);
    targets.at_most(&work("video memory against all BC7"), video / all_bc7, 0.75);
    targets.at_most(&work("processor minutes"), built.processor_seconds / 60.0, 10.0);
    targets.at_most(&work("peak GiB"), built.peak_bytes / f64::from(1 << 30), 2.0);
    targets.at_least(&work("GB of blocks decoded a second, on one core"), speeds.decoding, 1.0);
}

/// The download as a share of the release's BC7. That is so slow that both get a part of the game.
fn against_released(name: &str, game: &Path, options: &Options) -> f64 {
    let images = project::images_in(game).into_iter().step_by(STEP).collect();
    let part = Project::new(options.data.join(format!("{name}-sixth")), game, images);
    let released = remembered(&part.root.join("released.json"), || {
        let built = part.build(&options.released, "compression = 'bc7'\npack_compression = 'zstd'");
        json!({ "bytes": built.bytes, "seconds": built.processor_seconds })
    });
    let built = part.build(&options.sutler, PROFILE);
    println!("\nOn one image in {STEP}:\n\n| | Download, MB | Processor seconds |\n|---|---|---|");
    for (who, bytes, seconds) in [
        ("0.1.0's BC7", number(&released["bytes"]), number(&released["seconds"])),
        ("desktop", built.bytes, built.processor_seconds),
    ] {
        println!("| {who} | {:.1} | {seconds:.0} |", bytes / 1e6);
    }
    built.bytes / number(&released["bytes"])
}

fn number(value: &Value) -> f64 {
    value.as_f64().unwrap()
}

/// The baselines take minutes, and never change.
fn remembered(file: &Path, measure: impl FnOnce() -> Value) -> Value {
    if !file.exists() {
        fs::write(file, measure().to_string()).unwrap();
    }
    serde_json::from_slice(&fs::read(file).unwrap()).unwrap()
}

/// By the encoder that 0.1.0 has, with alpha left out so that no colour is lost to it.
fn plain_bc1(source: &Bitmap) -> SquaredError {
    let (width, height, rgba) = (source.width(), source.height(), source.to_rgba8());
    let rgb: Vec<u8> = rgba.chunks(4).flat_map(|pixel| &pixel[..3]).copied().collect();
    let image = ImageView::new(&rgb, Size::new(width, height), ColorFormat::RGB_U8).unwrap();
    let mut blocks = Vec::new();
    dds::encode(&mut blocks, image, Format::BC1_UNORM, None, &EncodeOptions::default()).unwrap();
    let decoded = Bitmap::new(width, height, PixelFormat::Bc1, blocks).unwrap().to_rgba8();
    SquaredError::between(&rgba, &decoded)
}

/// The bytes of all its levels.
fn as_bc7(source: &Bitmap) -> f64 {
    let (width, height) = (source.width(), source.height());
    let len = |level| PixelFormat::Bc7.image_len(1.max(width >> level), 1.max(height >> level));
    (0..=width.max(height).ilog2()).map(len).sum::<u64>() as f64
}
