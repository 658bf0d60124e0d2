//! A folder of images to build, and the packs that are built from it.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use rayon::prelude::*;
use serde_json::Value;
use sutler::{Assets, Bitmap};

use crate::error::SquaredError;
use crate::process;

pub struct Project {
    pub root: PathBuf,
    /// From its folder of assets.
    pub images: Vec<String>,
    sources: Assets,
}

pub struct Built {
    pub pack: PathBuf,
    pub bytes: f64,
    pub processor_seconds: f64,
    pub peak_bytes: f64,
    /// The last line of its `--json`.
    pub summary: Value,
}

/// The PNG files of a game, in order. Links are left out, so that none counts twice.
pub fn images_in(game: &Path) -> Vec<String> {
    let entries = walkdir::WalkDir::new(game).sort_by_file_name().into_iter().map(Result::unwrap);
    let files = entries.filter(|entry| entry.file_type().is_file());
    let names = files.map(|file| file.path().strip_prefix(game).unwrap().display().to_string());
    names.filter(|name| name.ends_with(".png")).collect()
}

/// With nothing kept of what it has loaded.
pub fn open(source: &Path) -> Assets {
    Assets::builder().source(source).budget(0).build().unwrap()
}

pub fn bitmap(assets: &Assets, image: &str) -> Bitmap {
    Bitmap::clone(&assets.load::<Bitmap>(image).unwrap().read())
}

impl Project {
    /// Copies some of a game's images into `root`.
    pub fn new(root: PathBuf, game: &Path, images: Vec<String>) -> Self {
        let assets = root.join("assets");
        _ = fs::remove_dir_all(&assets);
        for image in &images {
            fs::create_dir_all(assets.join(image).parent().unwrap()).unwrap();
            fs::copy(game.join(image), assets.join(image)).unwrap();
        }
        Self { root, images, sources: open(game) }
    }

    pub fn file(&self, image: &str) -> PathBuf {
        self.root.join("assets").join(image)
    }

    pub fn source(&self, image: &str) -> Bitmap {
        bitmap(&self.sources, image)
    }

    /// Something of each image, on all cores.
    pub fn map<T: Send>(&self, of: impl Fn(&str) -> T + Sync) -> Vec<T> {
        self.images.par_iter().map(|image| of(image)).collect()
    }

    pub fn pixels(&self) -> f64 {
        let area = |source: Bitmap| f64::from(source.width()) * f64::from(source.height());
        self.map(|image| area(self.source(image))).iter().sum()
    }

    /// Builds it with these settings and no cache.
    pub fn build(&self, sutler: &Path, settings: &str) -> Built {
        let [assets, cache, pack] = ["assets", "cache", "game.pak"].map(|it| self.root.join(it));
        fs::write(assets.join("sutler.toml"), settings).unwrap();
        _ = fs::remove_dir_all(&cache);
        _ = fs::remove_file(&pack);
        let mut command = Command::new(sutler);
        command
            .args(["build", "--json"])
            .arg(assets)
            .arg("-o")
            .arg(&pack)
            .arg("--cache")
            .arg(&cache);
        let process::Finished { output, processor_seconds, peak_bytes } =
            process::run(&mut command);
        fs::remove_dir_all(cache).unwrap();
        let summary = serde_json::from_str(output.lines().last().unwrap()).unwrap();
        let bytes = fs::metadata(&pack).unwrap().len() as f64;
        Built { pack, bytes, processor_seconds, peak_bytes, summary }
    }

    /// The error of each image in a pack, as it would be sampled.
    pub fn errors(&self, built: &Built) -> Vec<SquaredError> {
        let pack = open(&built.pack);
        self.map(|image| {
            SquaredError::between(&self.source(image).to_rgba8(), &bitmap(&pack, image).to_rgba8())
        })
    }
}
