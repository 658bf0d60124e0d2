//! The files that the contestants load.

use std::fs;
use std::path::{Path, PathBuf};

use harness::Figures;

/// In the order in which they are loaded.
pub const IMAGE_TYPES: [&str; 2] = ["png", "jpg"];
pub const SMALL_FILE_BYTES: usize = 100;
const FILES_IN_A_FOLDER: usize = 1000;

/// The paths of the PNG and JPEG files under `root`, in order.
pub fn images(root: &Path) -> Vec<String> {
    let walk =
        walkdir::WalkDir::new(root).follow_links(true).sort_by_file_name().into_iter().flatten();
    let paths = walk.map(|entry| entry.path().strip_prefix(root).unwrap().display().to_string());
    paths
        .filter(|path| IMAGE_TYPES.iter().any(|extension| has_extension(path, extension)))
        .collect()
}

pub fn images_of_type(root: &Path, extension: &str) -> Vec<String> {
    images(root).into_iter().filter(|path| has_extension(path, extension)).collect()
}

pub fn has_extension(path: &str, extension: &str) -> bool {
    Path::new(path).extension().is_some_and(|own| own == extension)
}

/// What `make` gave when it first ran, which `record` keeps.
pub fn kept(record: &Path, make: impl FnOnce() -> Figures) -> Figures {
    if !record.exists() {
        let figures = make();
        fs::write(record, serde_json::to_vec(&figures).unwrap()).unwrap();
    }
    serde_json::from_slice(&fs::read(record).unwrap()).unwrap()
}

/// A folder that holds the game twice, for more images than it has.
pub fn game_twice(data: &Path, game: &Path) -> PathBuf {
    let root = data.join("twice");
    _ = fs::remove_dir_all(&root);
    fs::create_dir_all(&root).unwrap();
    for copy in ["a", "b"] {
        std::os::unix::fs::symlink(fs::canonicalize(game).unwrap(), root.join(copy)).unwrap();
    }
    root
}

/// `count` images to queue and, of those left, the one whose file has the median size.
pub fn backlog_and_urgent(root: &Path, count: usize) -> (Vec<String>, String) {
    let mut backlog = images(root);
    let mut rest = backlog.split_off(count);
    rest.sort_by_cached_key(|path| fs::metadata(root.join(path)).unwrap().len());
    (backlog, rest.swap_remove(rest.len() / 2))
}

pub fn small_file(index: usize) -> String {
    format!("zone_{:03}/item_{index:06}.bin", index / FILES_IN_A_FOLDER)
}

/// A folder of `count` small files, made once.
pub fn small_files(data: &Path, count: usize) -> PathBuf {
    let root = data.join(format!("small-{count}"));
    if !root.join(small_file(count - 1)).exists() {
        eprintln!("writing {count} small files");
        for index in 0..count {
            let path = root.join(small_file(index));
            if index.is_multiple_of(FILES_IN_A_FOLDER) {
                fs::create_dir_all(path.parent().unwrap()).unwrap();
            }
            fs::write(path, [index as u8; SMALL_FILE_BYTES]).unwrap();
        }
    }
    root
}
