//! Which files of a project are its assets.

use std::io::Read;
use std::path::PathBuf;

use sutler::vfs::{File, Path};
use sutler::{AnyKey, Assets, Bytes, Error, ErrorKind, Key, Settings};

use crate::Project;
use crate::constants::NOTICE;

/// What marks a folder as a cache, to Sutler and to backup programs.
pub(crate) const CACHE_TAG: (&str, &str) = (
    "CACHEDIR.TAG",
    "Signature: 8a477f597d28d172789f06886806bc55\n# Sutler's build cache. It can be deleted.\n",
);
/// What version control and file managers leave about.
const CLUTTER: [&str; 7] =
    [".git", ".hg", ".svn", ".DS_Store", "Thumbs.db", "desktop.ini", "__MACOSX"];

/// A file that ships.
#[derive(Clone)]
#[cfg_attr(not(feature = "cook"), allow(dead_code))]
pub(crate) struct Item {
    pub(crate) file: File,
    pub(crate) disk: PathBuf,
    /// As the kind that its rule or its extension says, and else as bytes.
    pub(crate) key: AnyKey,
}

impl Item {
    pub(crate) fn new(file: File, disk: PathBuf, assets: &Assets) -> Self {
        let path = file.path().as_str();
        // `any_key` would take `notes.png#old` for a part.
        let key = assets
            .any_key(path, None)
            .filter(|_| !path.contains(['#', '@', '{', ';']) || has_own_kind(path, assets));
        Self { key: key.unwrap_or_else(|| Key::<Bytes>::from(path).into()), disk, file }
    }

    pub(crate) fn path(&self) -> &Path {
        self.file.path()
    }
}

fn has_own_kind(path: &str, assets: &Assets) -> bool {
    let is_ruled = Path::new(path).is_ok_and(|path| assets.settings().get(&path, "kind").is_some());
    is_ruled || assets.any_key(&path.replace(['#', '@', '{', ';'], "_"), None).is_some()
}

#[derive(Default)]
#[cfg_attr(not(feature = "cook"), allow(dead_code))]
pub(crate) struct Inventory {
    /// In order of their paths.
    pub(crate) items: Vec<Item>,
    /// Those that ship only as what a converter makes of them.
    pub(crate) to_convert: Vec<Item>,
    /// Those that a rule keeps from shipping.
    pub(crate) withheld: Vec<Path>,
    /// What could not be listed.
    pub(crate) errors: Vec<Error>,
}

impl Inventory {
    /// `outputs` are files that are about to be written.
    pub(crate) fn take(project: &Project, assets: &Assets, outputs: &[PathBuf]) -> Self {
        let (mut inventory, mut files, settings) = (Self::default(), Vec::new(), assets.settings());
        let (mut folders, mut seen) = (vec![Path::root()], std::collections::HashSet::new());
        while let Some(folder) = folders.pop() {
            let entries = assets.tree().list(&folder).unwrap_or_else(|error| {
                inventory.errors.push(error.in_file(&folder).into());
                Vec::new()
            });
            if !folder.is_root() && entries.iter().any(|entry| entry.path().name() == CACHE_TAG.0) {
                continue;
            }
            for entry in entries.iter().filter(|entry| !CLUTTER.contains(&entry.path().name())) {
                let path = entry.path();
                if entry.is_folder() {
                    folders.extend(seen.insert(path.clone()).then(|| path.clone()));
                } else if settings.get(path, "ship") == Some("false") {
                    inventory.withheld.push(path.clone());
                } else if !path.name().starts_with("._")
                    && !path.as_str().eq_ignore_ascii_case(Settings::FILE)
                {
                    match entry.error().cloned().map_or_else(|| assets.tree().file(path), Err) {
                        Ok(file) => files.push(file),
                        Err(error) => inventory.errors.push(error.in_file(path).into()),
                    }
                }
            }
        }
        files.sort_by(|a, b| a.path().cmp(b.path()));
        for file in files {
            let disk = project.root.join(file.path().as_str());
            if outputs.contains(&disk) || is_a_build(&file) {
                continue;
            }
            let is_converted = settings.get(file.path(), "convert").is_some();
            if is_converted { &mut inventory.to_convert } else { &mut inventory.items }
                .push(Item::new(file, disk, assets));
        }
        inventory
    }
}

/// Whether this is a pack or database of Sutler's, as an earlier build's output is.
fn is_a_build(file: &File) -> bool {
    let extension = file.path().extension().unwrap_or_default().to_ascii_lowercase();
    matches!(&*extension, "pak" | "db") && file.open().is_ok_and(is_generated)
}

fn is_generated(content: impl Read) -> bool {
    let mut start = Vec::new();
    _ = content.take(128).read_to_end(&mut start);
    start.starts_with(b"\x89SUTLER\n")
        || start.get(68..72) == Some(b"Sutl")
        || String::from_utf8_lossy(&start).contains(NOTICE)
}

/// An output may lie among the assets, but not in the place of one.
pub(crate) fn spare_assets(project: &Project, outputs: &[PathBuf]) -> sutler::Result<()> {
    let is_an_asset = |file: &&PathBuf| {
        file.starts_with(&project.root)
            && file.metadata().is_ok_and(|file| file.len() > 0)
            && !std::fs::File::open(file).is_ok_and(is_generated)
    };
    let Some(asset) = outputs.iter().find(is_an_asset) else { return Ok(()) };
    let error = Error::new(ErrorKind::Refused, "the output would replace this asset");
    Err(error.in_file(asset.display()).with_remedy("name another output"))
}

/// The path of what a converter makes of a file.
pub(crate) fn converted_path(source: &Path, settings: &Settings) -> String {
    let stem =
        source.as_str().strip_suffix(source.extension().unwrap_or_default()).unwrap_or_default();
    format!(
        "{}.{}",
        stem.trim_end_matches('.'),
        settings.get(source, "convert_to").unwrap_or_default()
    )
}
