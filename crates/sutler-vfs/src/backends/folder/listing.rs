//! What one directory held when it was read, indexed by folded name.
//!
//! Directories whose names fold together share a listing, as they would share a place in a pack.

use std::ffi::{OsStr, OsString};
use std::hash::BuildHasher;
use std::path::{Path as OsPath, PathBuf};
use std::sync::Arc;

use std::{fs, io};

use hashbrown::HashTable;

use super::links::escapes;
use super::listing_cell::ListingCell;
use crate::disk::UNFINISHED;
use crate::disk::stamp::Stamp;
use crate::hash::{HashMap, RandomState};
use crate::{Entry, Error, Path, Result};

/// A directory on disk, and its path in the library.
#[derive(Clone)]
pub(super) struct DiskFolder {
    real: PathBuf,
    path: Path,
    /// The first link on the way to it.
    link: Option<Path>,
    /// The root, if no link may lead outside that.
    bound: Option<Arc<OsPath>>,
}

impl DiskFolder {
    pub(super) fn root(real: PathBuf, is_confined: bool) -> Self {
        let bound = is_confined.then(|| real.as_path().into());
        Self { real, path: Path::root(), link: None, bound }
    }

    fn forbids(&self, real: &OsPath) -> bool {
        self.bound.as_ref().is_some_and(|bound| escapes(bound, real))
    }
}

#[derive(Default)]
pub(super) struct Listing {
    /// Each with its stamp, where a later change is sure to leave another.
    directories: Vec<(DiskFolder, Option<Stamp>)>,
    /// Every name, end to end: a string for each would triple the cost of a large directory.
    names: String,
    items: Vec<Item>,
    /// Indices in `items`.
    index: HashTable<u32>,
    hasher: RandomState,
    /// For the directories in it, by folded name.
    cells: HashMap<Box<str>, Arc<ListingCell>>,
    /// The real names of the items whose names no path can spell.
    unspellable: HashMap<usize, OsString>,
    /// The links that are left out, as they lead outside.
    pub(super) ignored: Vec<Path>,
}

struct Item {
    name_end: u32,
    directory: u16,
    is_folder: bool,
    is_link: bool,
}

impl Listing {
    /// Lists `directories`, and keeps what `earlier` knew of those inside them.
    pub(super) fn read(directories: Vec<DiskFolder>, earlier: &Self) -> Result<Self> {
        let mut listing = Self::default();
        for directory in directories {
            let stamp = Stamp::of(&directory.real).filter(Stamp::is_settled);
            match listing.add_contents(&directory) {
                // Deleted since its parent was listed.
                Err(cause) if cause.kind() == io::ErrorKind::NotFound => {}
                Err(cause) => {
                    let cause = format!("cannot list {}: {cause}", directory.real.display());
                    return Err(Error::io(cause));
                }
                Ok(()) => {}
            }
            listing.directories.push((directory, stamp));
        }
        listing.names.shrink_to_fit();
        listing.items.shrink_to_fit();

        let mut index = HashTable::with_capacity(listing.items.len());
        let hash = |&item: &u32| listing.hasher.hash_one(&*Path::fold(listing.name(item as usize)));
        for item in 0..listing.items.len() as u32 {
            index.insert_unique(hash(&item), item, hash);
        }
        listing.index = index;
        for item in (0..listing.items.len()).filter(|&item| listing.items[item].is_folder) {
            let name: Box<str> = Path::fold(listing.name(item)).into();
            let cell = earlier.cells.get(&name).cloned().unwrap_or_default();
            listing.cells.insert(name, cell);
        }
        Ok(listing)
    }

    fn add_contents(&mut self, directory: &DiskFolder) -> io::Result<()> {
        // It may have become a link since its parent was listed.
        if directory.forbids(&directory.real) {
            return Ok(());
        }
        for entry in fs::read_dir(&directory.real)? {
            let entry = entry?;
            let (real, is_link) = (entry.file_name(), entry.file_type()?.is_symlink());
            if is_link && directory.forbids(&entry.path()) {
                self.ignored.push(directory.path.child(&spell(&real)));
                continue;
            }
            let Some(is_folder) = is_folder(&entry, directory)? else { continue };
            if real.as_encoded_bytes().ends_with(UNFINISHED.as_bytes()) {
                continue;
            }
            match real.to_str().filter(|name| is_spellable(name)) {
                Some(name) => self.names.push_str(name),
                None => {
                    self.names.push_str(&spell(&real));
                    self.unspellable.insert(self.items.len(), real);
                }
            }
            self.items.push(Item {
                name_end: self.names.len().try_into().map_err(io::Error::other)?,
                directory: self.directories.len().try_into().map_err(io::Error::other)?,
                is_folder,
                is_link,
            });
        }
        Ok(())
    }

    /// Whether it has been read. A cell holds the default until then.
    pub(super) fn is_read(&self) -> bool {
        !self.directories.is_empty()
    }

    /// Whether reading `directories` now would give the same listing.
    pub(super) fn is_current(&self, directories: &[DiskFolder]) -> bool {
        self.directories.len() == directories.len()
            && self.directories.iter().zip(directories).all(|((then, stamp), now)| {
                then.real == now.real && stamp.is_some() && *stamp == Stamp::of(&now.real)
            })
    }

    pub(super) fn file_named(&self, folded: &str) -> Result<Option<usize>> {
        let mut files = self.items_named(folded, false);
        match (files.next(), files.next()) {
            (Some(one), Some(other)) => {
                Err(Error::ambiguous(self.path(one).as_str(), self.path(other).as_str()))
            }
            (file, _) => Ok(file),
        }
    }

    /// The directory on disk in which a new file belongs.
    pub(super) fn first_directory(&self) -> Option<PathBuf> {
        self.directories.first().map(|(directory, _)| directory.real.clone())
    }

    pub(super) fn cell(&self, folded: &str) -> Option<&ListingCell> {
        self.cells.get(folded).map(Arc::as_ref)
    }

    pub(super) fn directories_named(&self, folded: &str) -> Vec<DiskFolder> {
        let directory = |item| DiskFolder {
            real: self.real_path(item),
            path: self.path(item),
            link: self.first_link(item),
            bound: self.directory(item).bound.clone(),
        };
        let mut directories: Vec<_> = self.items_named(folded, true).map(directory).collect();
        directories.sort_by(|a, b| a.real.cmp(&b.real));
        directories
    }

    pub(super) fn entries(&self) -> Vec<Entry> {
        (0..self.items.len()).map(|item| self.entry(item)).collect()
    }

    pub(super) fn entry(&self, item: usize) -> Entry {
        let entry = if self.items[item].is_folder { Entry::folder } else { Entry::file };
        entry(self.path(item))
    }

    pub(super) fn real_path(&self, item: usize) -> PathBuf {
        let name =
            self.unspellable.get(&item).map_or(self.name(item).as_ref(), OsString::as_os_str);
        let directory = &self.directory(item).real;
        let mut real = PathBuf::with_capacity(directory.as_os_str().len() + 1 + name.len());
        real.extend([directory.as_os_str(), name]);
        real
    }

    /// The first link on the way to an item, which may be the item itself.
    pub(super) fn first_link(&self, item: usize) -> Option<Path> {
        let own = || self.items[item].is_link.then(|| self.path(item));
        self.directory(item).link.clone().or_else(own)
    }

    fn items_named(&self, folded: &str, folders: bool) -> impl Iterator<Item = usize> {
        self.index.iter_hash(self.hasher.hash_one(folded)).map(|&item| item as usize).filter(
            move |&item| {
                let name = self.name(item);
                self.items[item].is_folder == folders
                    && (name == folded || Path::fold(name) == folded)
            },
        )
    }

    fn path(&self, item: usize) -> Path {
        self.directory(item).path.child(self.name(item))
    }

    fn directory(&self, item: usize) -> &DiskFolder {
        &self.directories[usize::from(self.items[item].directory)].0
    }

    fn name(&self, item: usize) -> &str {
        let start = item.checked_sub(1).map_or(0, |previous| self.items[previous].name_end);
        &self.names[start as usize..self.items[item].name_end as usize]
    }
}

/// The path that a way on disk leads to from `folder`.
pub(super) fn path_of(folder: &Path, way: &OsPath) -> Path {
    way.iter().fold(folder.clone(), |path, name| path.child(&spell(name)))
}

/// How a path spells a name on disk.
fn spell(real: &OsStr) -> String {
    let mut name = real.to_string_lossy().replace('\\', "\u{fffd}");
    if !is_spellable(&name) {
        name.push('\u{fffd}');
    }
    name
}

fn is_spellable(name: &str) -> bool {
    !name.contains('\\') && !matches!(name.trim_ascii(), "" | "." | "..")
}

/// Whether an entry is a folder or a file. `None` leaves it out: reading a pipe or a device, or
/// walking a link to an enclosing folder, would never end.
fn is_folder(entry: &fs::DirEntry, parent: &DiskFolder) -> io::Result<Option<bool>> {
    let mut kind = entry.file_type()?;
    if kind.is_symlink() {
        // A broken link counts as a file, so that asking for it says what is wrong.
        let Ok(target) = fs::metadata(entry.path()) else { return Ok(Some(false)) };
        kind = target.file_type();
        if kind.is_dir() && encloses(&fs::canonicalize(entry.path())?, &parent.real) {
            return Ok(None);
        }
    }
    Ok((kind.is_dir() || kind.is_file()).then_some(kind.is_dir()))
}

/// Whether the way to `directory` passes through the canonical `target`.
pub(super) fn encloses(target: &OsPath, directory: &OsPath) -> bool {
    directory.ancestors().any(|folder| fs::canonicalize(folder).is_ok_and(|real| real == target))
}
