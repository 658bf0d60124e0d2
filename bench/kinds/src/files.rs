//! Finds files, and times loading those of one folder.

use std::ffi::CString;
use std::path::{Path, PathBuf};
use std::time::Instant;

use harness::{Figures, figures, milliseconds};
use sutler::{Asset, Assets, Kind};
use walkdir::WalkDir;

/// The files under `root` with one of these extensions, in order.
pub fn find(root: &Path, extensions: &[&str]) -> Vec<PathBuf> {
    let walk = WalkDir::new(root).follow_links(true).sort_by_file_name().into_iter().flatten();
    let is_wanted =
        |path: &PathBuf| extensions.iter().any(|it| path.extension() == Some(it.as_ref()));
    walk.map(|entry| entry.into_path()).filter(is_wanted).collect()
}

pub fn c_string(path: &Path) -> CString {
    CString::new(path.to_str().unwrap()).unwrap()
}

/// The files directly in a folder.
pub struct Files {
    pub folder: PathBuf,
    pub names: Vec<String>,
}

impl Files {
    pub fn of(folder: PathBuf) -> Self {
        let files = std::fs::read_dir(&folder).unwrap().flatten().filter(|it| it.path().is_file());
        let mut names = Vec::from_iter(files.map(|it| it.file_name().into_string().unwrap()));
        names.sort();
        Self { folder, names }
    }

    pub fn read(&self, name: &str) -> Vec<u8> {
        std::fs::read(self.folder.join(name)).unwrap()
    }

    pub fn read_text(&self, name: &str) -> String {
        String::from_utf8(self.read(name)).unwrap()
    }

    pub fn c_path(&self, name: &str) -> CString {
        c_string(&self.folder.join(name))
    }

    /// `count` shows that the contestants did the same work, and is not timed.
    pub fn time<T>(&self, load: impl Fn(&str) -> T, count: impl Fn(&T) -> usize) -> Figures {
        time(
            || Vec::from_iter(self.names.iter().map(|name| load(name))),
            |loaded| loaded.iter().map(count).sum(),
        )
    }

    pub fn time_sutler<K: Kind>(&self, root: &Path, count: impl Fn(&K) -> usize) -> Figures {
        let assets = manager(root);
        self.time(|name| assets.load(name).unwrap(), |asset: &Asset<K>| count(&asset.read()))
    }
}

pub fn time<T>(work: impl FnOnce() -> T, count: impl FnOnce(&T) -> usize) -> Figures {
    let started = Instant::now();
    let result = work();
    figures([("ms", milliseconds(started)), ("count", count(&result) as f64)])
}

pub fn manager(root: &Path) -> Assets {
    Assets::builder().source(root).threads(0).build().unwrap()
}
