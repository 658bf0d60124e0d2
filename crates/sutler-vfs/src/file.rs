//! A file that has been found, and the library that serves it.

use std::fmt;
use std::task::Poll;
use std::time::SystemTime;

use crate::demand::block_on;
use crate::{Buffer, Demand, Entry, Mount, Path, Result, Stream};

/// A file in a [`Tree`](crate::Tree). It keeps nothing open, and can be read any number of times.
#[derive(Clone)]
pub struct File {
    pub(crate) mount: Mount,
    pub(crate) entry: Entry,
}

impl File {
    /// The path, as its library spells it.
    pub fn path(&self) -> &Path {
        self.entry.path()
    }

    /// The mount that serves it.
    pub fn mount(&self) -> &Mount {
        &self.mount
    }

    /// Its path and its mount, without a copy.
    pub fn into_parts(self) -> (Path, Mount) {
        (self.entry.into_path(), self.mount)
    }

    /// The size in bytes.
    pub fn size(&self) -> Result<u64> {
        self.named(self.mount.library().size(&self.entry))
    }

    /// When it was last written, if its library keeps such times.
    pub fn modified(&self) -> Result<Option<SystemTime>> {
        self.named(self.mount.library().modified(&self.entry))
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
        self.named(
            self.mount.library().read(&self.entry, demand).and_then(|answer| demand.check(answer)),
        )
    }

    /// Opens it as a stream, or answers "pending" and later wakes the demand's waiter.
    pub fn poll_open(&self, demand: &Demand<'_>) -> Result<Poll<Stream>> {
        self.named(
            self.mount.library().open(&self.entry, demand).and_then(|answer| demand.check(answer)),
        )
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
