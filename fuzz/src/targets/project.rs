//! The project's own files, as seeds.

use std::fs;
use std::path::{Path, PathBuf};

use super::bundle::Files;

const FOLDERS: [&str; 3] =
    ["crates/sutler-cli/sample", "crates/sutler/tests/audio", "examples/game/assets"];

pub(super) fn read(path: &str) -> Vec<u8> {
    fs::read(root().join(path)).unwrap()
}

fn root() -> &'static Path {
    let mut folders = Path::new(env!("CARGO_MANIFEST_DIR")).ancestors();
    folders.find(|folder| folder.join("fuzz").is_dir()).unwrap()
}

/// The samples, the audio fixtures and the example game.
pub(super) fn files() -> Files {
    FOLDERS.iter().flat_map(|folder| under(&root().join(folder))).collect()
}

/// Every file in a folder, by its path from there.
pub(super) fn under(folder: &Path) -> Files {
    let mut paths: Vec<PathBuf> =
        fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()).collect();
    paths.sort();
    let files = |path: PathBuf| {
        let name = path.file_name().unwrap().to_string_lossy();
        if path.is_file() {
            return vec![(name.into_owned(), fs::read(&path).unwrap())];
        }
        under(&path).into_iter().map(|(inner, bytes)| (format!("{name}/{inner}"), bytes)).collect()
    };
    paths.into_iter().flat_map(files).collect()
}
