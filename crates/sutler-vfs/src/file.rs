//! A file that has been found, and the library that serves it.

use std::fmt;
use std::task::Poll;
use std::time::SystemTime;

use crate::demand::block_on;
use crate::{Buffer, Demand, Entry, Fields, Library, Mount, Path, Result, Stream};

/// A file in a [`Tree`](crate::Tree). It keeps nothing open, and can be read any number of times.
///
/// If the file is replaced after it was found, a read gives the old content or the new, never a mix.
#[derive(Clone)]
pub struct File {
    pub(crate) mount: Mount,
    pub(crate) entry: Entry,
    /// The path in the tree, if the mount has a prefix.
    placed: Option<Box<Path>>,
}

impl File {
    pub(crate) fn new(mount: &Mount, entry: Entry) -> Self {
        let prefix = mount.prefix();
        let placed = (!prefix.is_root()).then(|| prefix.child(entry.path().as_str()).into());
        Self { mount: mount.clone(), entry, placed }
    }

    /// A folder on the way to a mount's prefix.
    pub(crate) fn waypoint(mount: &Mount, path: Path) -> Self {
        Self { mount: mount.clone(), entry: Entry::folder(path), placed: None }
    }

    /// The path in the tree, as its library spells it.
    pub fn path(&self) -> &Path {
        self.placed.as_deref().unwrap_or(self.entry.path())
    }

    /// The mount that serves it.
    pub fn mount(&self) -> &Mount {
        &self.mount
    }

    /// Its path and its mount, without a copy.
    pub fn into_parts(self) -> (Path, Mount) {
        (self.placed.map_or_else(|| self.entry.into_path(), |path| *path), self.mount)
    }

    pub(crate) fn into_entry(self) -> Entry {
        match self.placed {
            Some(path) => self.entry.at(*path),
            None => self.entry,
        }
    }

    /// Its version. Files in folders and zips have none.
    pub fn version(&self) -> Option<u64> {
        self.entry.version()
    }

    /// What a pack or database stores about it: `original_name`, which is the name that it was
    /// first stored from, `author` if it has one, and any others.
    pub fn fields(&self) -> Result<Fields> {
        self.ask(|library, entry| library.fields(entry))
    }

    /// The BLAKE3 hash of its content, if the library knows that without reading it.
    pub fn digest(&self) -> Option<[u8; 32]> {
        self.ask(|library, entry| Ok(library.digest(entry))).ok()?
    }

    /// The size in bytes.
    pub fn size(&self) -> Result<u64> {
        self.ask(|library, entry| library.size(entry))
    }

    /// When it was last written, if its library keeps such times.
    pub fn modified(&self) -> Result<Option<SystemTime>> {
        self.ask(|library, entry| library.modified(entry))
    }

    /// Reads it whole, waiting for a slow library.
    pub fn read(&self) -> Result<Buffer> {
        self.named(block_on(self.mount.pool(), |demand| self.poll_read(demand)))
    }

    /// Opens it as a stream, waiting for a slow library.
    pub fn open(&self) -> Result<Stream> {
        self.named(block_on(self.mount.pool(), |demand| self.poll_open(demand)))
    }

    /// Reads it whole, or answers "pending" and later wakes the demand's waiter.
    pub fn poll_read(&self, demand: &Demand<'_>) -> Result<Poll<Buffer>> {
        self.ask(|library, entry| demand.check(library.read(entry, demand)?))
    }

    /// Opens it as a stream, or answers "pending" and later wakes the demand's waiter.
    pub fn poll_open(&self, demand: &Demand<'_>) -> Result<Poll<Stream>> {
        self.ask(|library, entry| demand.check(library.open(entry, demand)?))
    }

    fn ask<T>(&self, question: impl FnOnce(&dyn Library, &Entry) -> Result<T>) -> Result<T> {
        self.named(self.entry.check().and_then(|()| question(self.mount.library(), &self.entry)))
    }

    fn named<T>(&self, result: Result<T>) -> Result<T> {
        result.map_err(|error| error.in_file(self.path()))
    }
}

impl fmt::Debug for File {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "File({:?} in {})", self.path(), self.mount.name())
    }
}
