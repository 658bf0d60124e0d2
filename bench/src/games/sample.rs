//! The files that stand for a game, copied once, and the same pixels for the like-for-like peer.

use std::fs;
use std::path::{Path, PathBuf};

use harness::{Figures, figures};
use image::{ImageFormat, RgbaImage};
use rayon::prelude::*;

use crate::contestants::lz4_pixels;
use crate::data;

const LARGE_GAME_BYTES: u64 = 500_000_000;
/// The share of the PNG files that a build is timed on, since the baseline is slow.
const TIMED_ONE_IN: usize = 8;

pub struct Sample {
    root: PathBuf,
    /// Counts of its files, bytes and pixels.
    pub counts: Figures,
}

struct Image<'a> {
    path: &'a str,
    pixels: f64,
}

impl Sample {
    pub fn prepare(game: &Path, data: &Path, one_in: u64) -> Self {
        let mut files = files_in(game);
        let one_in = if bytes(game, &files) > LARGE_GAME_BYTES as f64 { one_in } else { 1 };
        files.retain(|path| hash(path).is_multiple_of(one_in));
        let mut sample = Self { root: data.join(format!("one-in-{one_in}")), counts: figures([]) };
        sample.counts = data::kept(&sample.root.join("counts.json"), || {
            eprintln!("preparing {}", sample.root.display());
            _ = fs::remove_dir_all(&sample.root);
            let mut counts = sample.write(game, &files);
            counts.insert("one in".to_owned(), one_in as f64);
            counts
        });
        sample
    }

    /// A place for what is made from the sample.
    pub fn path(&self, name: &str) -> PathBuf {
        self.root.join(name)
    }

    /// Every sort of file.
    pub fn whole(&self) -> PathBuf {
        self.path("whole")
    }

    /// The PNG and JPEG files that every contestant can read.
    pub fn images(&self) -> PathBuf {
        self.path("images")
    }

    /// The PNG files that a build is timed on.
    pub fn timed(&self) -> PathBuf {
        self.path("timed")
    }

    pub fn lz4_folder(&self) -> PathBuf {
        self.path("lz4")
    }

    pub fn lz4_archive(&self) -> PathBuf {
        self.path("lz4.tar")
    }

    fn write(&self, game: &Path, files: &[String]) -> Figures {
        let whole = self.whole();
        for path in files {
            fs::copy(game.join(path), with_folder(whole.join(path))).unwrap();
        }
        // A game may have a file that its own engine never reads.
        fs::write(whole.join("sutler.toml"), "allow = [\"unreadable\"]\n").unwrap();

        let (pngs, jpegs) = (self.readable(files, "png"), self.readable(files, "jpg"));
        let link = |folder: PathBuf, image: &Image| {
            fs::hard_link(whole.join(image.path), with_folder(folder.join(image.path))).unwrap();
        };
        pngs.iter().chain(&jpegs).for_each(|image| link(self.images(), image));
        pngs.iter().step_by(TIMED_ONE_IN).for_each(|image| link(self.timed(), image));
        self.write_for_the_peer();

        let pixels = |images: &[Image]| images.iter().map(|image| image.pixels).sum::<f64>();
        let bytes_of = |images: &[Image]| bytes(&whole, images.iter().map(|image| image.path));
        figures([
            ("bytes", bytes(&whole, files)),
            ("image bytes", bytes_of(&pngs) + bytes_of(&jpegs)),
            ("png bytes", bytes_of(&pngs)),
            ("lz4 bytes", bytes(&self.lz4_folder(), files_in(&self.lz4_folder()))),
            ("pngs", pngs.len() as f64),
            ("jpegs", jpegs.len() as f64),
            ("png pixels", pixels(&pngs)),
            ("pixels", pixels(&pngs) + pixels(&jpegs)),
            ("timed pixels", pngs.iter().step_by(TIMED_ONE_IN).map(|image| image.pixels).sum()),
        ])
    }

    /// Leaves out, and names, any image that the peers cannot read.
    fn readable<'a>(&self, files: &'a [String], extension: &str) -> Vec<Image<'a>> {
        let named = files.par_iter().filter(|path| data::has_extension(path, extension));
        let images = named.filter_map(|path| match decode(&self.whole().join(path)) {
            Ok(image) => Some(Image { path, pixels: (image.len() / 4) as f64 }),
            Err(error) => {
                eprintln!("leaving out {path}: {error}");
                None
            }
        });
        images.collect()
    }

    fn write_for_the_peer(&self) {
        let pngs = data::images_of_type(&self.images(), "png");
        pngs.par_iter().enumerate().for_each(|(index, path)| {
            let cooked = lz4_pixels::cook(&decode(&self.images().join(path)).unwrap());
            let file = self.lz4_folder().join(lz4_pixels::path(index));
            fs::write(with_folder(file), cooked).unwrap();
        });
        let mut archive = tar::Builder::new(fs::File::create(self.lz4_archive()).unwrap());
        for path in (0..pngs.len()).map(lz4_pixels::path) {
            archive.append_path_with_name(self.lz4_folder().join(&path), &path).unwrap();
        }
        archive.finish().unwrap();
    }
}

/// By its extension, as Bevy does.
fn decode(file: &Path) -> image::ImageResult<RgbaImage> {
    let image =
        image::load_from_memory_with_format(&fs::read(file)?, ImageFormat::from_path(file)?);
    Ok(image?.into_rgba8())
}

/// Links are left out, so that no file counts twice.
fn files_in(folder: &Path) -> Vec<String> {
    let entries = walkdir::WalkDir::new(folder).sort_by_file_name().into_iter().map(Result::unwrap);
    let files = entries.filter(|entry| entry.file_type().is_file());
    files.map(|file| file.path().strip_prefix(folder).unwrap().display().to_string()).collect()
}

fn bytes(folder: &Path, files: impl IntoIterator<Item: AsRef<Path>>) -> f64 {
    files.into_iter().map(|path| fs::metadata(folder.join(path)).unwrap().len() as f64).sum()
}

/// The same in every run, so that a sample is too.
fn hash(path: &str) -> u64 {
    path.bytes().fold(1, |hash, byte| fastrand::Rng::with_seed(hash ^ u64::from(byte)).u64(..))
}

fn with_folder(file: PathBuf) -> PathBuf {
    fs::create_dir_all(file.parent().unwrap()).unwrap();
    file
}
