//! The trait behind every store of files.

use std::sync::Arc;
use std::task::Poll;
use std::time::SystemTime;

use crate::{Buffer, Demand, Path, Result, Stream, Watch, Watcher};

/// One store of files.
///
/// Names are answered at once, and compare as [`Path`] does. Contents may be slow: instead of
/// waiting on a network, a library takes a [ticket](Demand::ticket), starts the fetch and answers
/// [`Poll::Pending`]. When the fetch has ended, well or badly, it wakes the ticket and is asked
/// again.
///
/// An [`Entry`] that a library is given is one that it returned, perhaps long before.
/// Errors need not name the file; the [`Tree`](crate::Tree) adds it.
pub trait Library: Send + Sync + 'static {
    /// What messages call this library, such as `assets/`.
    fn name(&self) -> &str;

    /// The file at `path`, with its stored spelling. A folder is no answer.
    fn find(&self, path: &Path) -> Result<Option<Entry>>;

    /// The files and folders directly in `folder`, in any order. None if there is no such folder.
    fn list(&self, folder: &Path) -> Result<Vec<Entry>>;

    /// A file's size in bytes.
    fn size(&self, file: &Entry) -> Result<u64>;

    /// Opens a file as a stream.
    fn open(&self, file: &Entry, demand: &Demand<'_>) -> Result<Poll<Stream>>;

    /// Reads a file whole.
    fn read(&self, file: &Entry, demand: &Demand<'_>) -> Result<Poll<Buffer>> {
        match self.open(file, demand)? {
            Poll::Ready(stream) => stream.read_whole(demand.pool()).map(Poll::Ready),
            Poll::Pending => Ok(Poll::Pending),
        }
    }

    /// Brings what the library remembers about `path` up to date, if its store can change behind
    /// its back. The tree calls this before it says that a file is missing.
    fn refresh(&self, path: &Path) {
        let _ = path;
    }

    /// Sends `watcher` every change from now until the [`Watch`] is dropped. A library that never
    /// changes has nothing to do.
    ///
    /// The tree [refreshes](Self::refresh) each path that is reported. What the library remembers
    /// of the paths *under* a changed folder, it must forget before it reports.
    fn watch(&self, watcher: Watcher) -> Result<Watch> {
        let _ = watcher;
        Ok(Watch::default())
    }

    /// When a file was last written, if the library keeps such times.
    fn modified(&self, file: &Entry) -> Result<Option<SystemTime>> {
        let _ = file;
        Ok(None)
    }
}

/// Lets the caller keep a handle on a library that it has mounted.
impl<L: Library + ?Sized> Library for Arc<L> {
    fn name(&self) -> &str {
        (**self).name()
    }

    fn find(&self, path: &Path) -> Result<Option<Entry>> {
        (**self).find(path)
    }

    fn list(&self, folder: &Path) -> Result<Vec<Entry>> {
        (**self).list(folder)
    }

    fn size(&self, file: &Entry) -> Result<u64> {
        (**self).size(file)
    }

    fn open(&self, file: &Entry, demand: &Demand<'_>) -> Result<Poll<Stream>> {
        (**self).open(file, demand)
    }

    fn read(&self, file: &Entry, demand: &Demand<'_>) -> Result<Poll<Buffer>> {
        (**self).read(file, demand)
    }

    fn refresh(&self, path: &Path) {
        (**self).refresh(path);
    }

    fn watch(&self, watcher: Watcher) -> Result<Watch> {
        (**self).watch(watcher)
    }

    fn modified(&self, file: &Entry) -> Result<Option<SystemTime>> {
        (**self).modified(file)
    }
}

/// A file or folder, as a library lists it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Entry {
    path: Path,
    is_folder: bool,
}

impl Entry {
    /// A file, by its whole path.
    pub fn file(path: Path) -> Self {
        Self { path, is_folder: false }
    }

    /// A folder, by its whole path.
    pub fn folder(path: Path) -> Self {
        Self { path, is_folder: true }
    }

    /// The whole path, as the library spells it.
    pub fn path(&self) -> &Path {
        &self.path
    }

    pub(crate) fn into_path(self) -> Path {
        self.path
    }

    /// Whether this is a folder.
    pub fn is_folder(&self) -> bool {
        self.is_folder
    }
}
