//! A library over a folder on disk.
//!
//! Every name is looked up in a listing, never handed to the operating system as it was asked
//! for. So letter case behaves the same everywhere, and only a link can lead outside.

mod links;
mod listing;
mod listing_cell;
#[cfg(feature = "watch")]
mod watch;
mod writing;

use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::task::Poll;
use std::time::SystemTime;
use std::{fs, io};

use listing::{Directory, Listing};
use listing_cell::ListingCell;

use crate::library::watch::Subscribers;
use crate::path::split_last;
use crate::{
    Buffer, Change, Demand, Entry, Error, ErrorKind, Library, Path, Result, Stream, Transaction,
    Watch, Watcher,
};

/// A folder on disk. It keeps no file open.
///
/// It follows links. Once it has been mounted as a [mod](crate::Layer::Mod), it follows only those
/// that stay inside it.
///
/// With the `watch` feature it can be [watched](crate::Tree::watch). It reports a file once its
/// save has ended, and files that change together in one batch. It reports nothing inside `.git`,
/// `.hg` or `.svn`.
pub struct Folder {
    root: PathBuf,
    name: String,
    top: Arc<ListingCell>,
    listeners: Subscribers<Watcher>,
    is_confined: AtomicBool,
}

impl Folder {
    /// Opens a folder. A relative path is fixed now, whatever the current folder becomes.
    pub fn open(root: impl AsRef<std::path::Path>) -> Result<Self> {
        let given = root.as_ref();
        let fail = |kind, cause: String| Error::new(kind, cause).in_file(given.display());
        let root = std::path::absolute(given)
            .map_err(|cause| fail(ErrorKind::BadDescriptor, cause.to_string()))?;
        match fs::read_dir(&root) {
            Ok(_) => {}
            Err(cause) if cause.kind() == io::ErrorKind::NotFound => {
                let resolved = if given.is_absolute() {
                    String::new()
                } else {
                    format!(" at {}", root.display())
                };
                return Err(fail(ErrorKind::NotFound, format!("no such folder{resolved}")));
            }
            Err(_) if root.is_file() => {
                return Err(fail(ErrorKind::Io, "this is a file, not a folder".into()));
            }
            Err(cause) => return Err(fail(ErrorKind::Io, cause.to_string())),
        }
        let name = format!("{}/", given.to_string_lossy().trim_end_matches(['/', '\\']));
        let (top, listeners, is_confined) = Default::default();
        Ok(Self { root, name, top, listeners, is_confined })
    }

    /// Stops following the links that lead outside it.
    pub(crate) fn confine(&self) {
        self.is_confined.store(true, Ordering::SeqCst);
        self.top.forget("");
    }

    fn is_confined(&self) -> bool {
        self.is_confined.load(Ordering::SeqCst)
    }

    /// Applies `answer` to the listing of a folded directory path, if there is such a directory.
    /// On the way it lists what is unknown and, if `fresh`, what has changed.
    fn visit<T>(
        &self,
        directory: &str,
        fresh: bool,
        answer: impl FnOnce(&Listing) -> Result<T>,
    ) -> Result<Option<T>> {
        let root = || vec![Directory::root(self.root.clone(), self.is_confined())];
        let mut listing = self.top.listing(fresh, root)?;
        for name in directory.split_terminator('/') {
            let Some(cell) = listing.cell(name) else { return Ok(None) };
            listing = cell.listing(fresh, || listing.directories_named(name))?;
        }
        answer(&listing).map(Some)
    }

    /// Applies `answer` to the file's listing and its index there, if there is such a file.
    fn look_up<T>(&self, path: &Path, answer: fn(&Listing, usize) -> T) -> Result<Option<T>> {
        let folded = path.folded();
        let (directory, name) = split_last(&folded);
        let look =
            |listing: &Listing| Ok(listing.file_named(name)?.map(|index| answer(listing, index)));
        Ok(self.visit(directory, false, look)?.flatten())
    }

    /// Where a listed path is on disk, if it is sure to be spelled as the disk has it.
    fn as_spelled(&self, path: &Path) -> Option<PathBuf> {
        let path = Some(path.as_str()).filter(|path| path.is_ascii() && cfg!(unix))?;
        let mut real = PathBuf::with_capacity(self.root.as_os_str().len() + 1 + path.len());
        real.push(&self.root);
        real.push(path);
        Some(real)
    }

    /// Calls the operating system with a file's real path.
    fn on_disk<T>(&self, file: &Entry, call: fn(&std::path::Path) -> io::Result<T>) -> Result<T> {
        let missing = || Error::missing_from(&self.name);
        let real = match self.as_spelled(file.path()) {
            Some(real) => real,
            None => self.look_up(file.path(), Listing::real_path)?.ok_or_else(missing)?,
        };
        // The link may be newer than the listing.
        if self.is_confined() && links::escapes(&self.root, &real) {
            return Err(links::refusal());
        }
        call(&real).map_err(|cause| match cause.kind() {
            io::ErrorKind::NotFound => fs::read_link(&real).map_or_else(
                |_| missing(),
                |target| {
                    Error::new(
                        ErrorKind::Io,
                        format!("it links to \"{}\", which is missing", target.display()),
                    )
                },
            ),
            _ => cause.into(),
        })
    }
}

impl Library for Folder {
    fn name(&self) -> &str {
        &self.name
    }

    fn find(&self, path: &Path) -> Result<Option<Entry>> {
        self.look_up(path, Listing::entry)
    }

    fn list(&self, folder: &Path) -> Result<Vec<Entry>> {
        Ok(self.visit(&folder.folded(), true, |listing| Ok(listing.entries()))?.unwrap_or_default())
    }

    fn has_directory(&self, folder: &Path) -> bool {
        self.visit(&folder.folded(), true, |_| Ok(())).is_ok_and(|found| found.is_some())
    }

    fn size(&self, file: &Entry) -> Result<u64> {
        self.on_disk(file, |real| Ok(fs::metadata(real)?.len()))
    }

    fn open(&self, file: &Entry, _: &Demand<'_>) -> Result<Poll<Stream>> {
        Stream::of_file(self.on_disk(file, |real| fs::File::open(real))?).map(Poll::Ready)
    }

    fn read(&self, file: &Entry, demand: &Demand<'_>) -> Result<Poll<Buffer>> {
        let file = self.on_disk(file, |real| fs::File::open(real))?;
        // POSIX has a regular file's read come up short only at its end, so a small file need not
        // be asked for its size, which is a sixth of the cost of reading it.
        #[cfg(unix)]
        {
            let mut start = [0; 2048];
            if let Ok(len) = std::os::unix::fs::FileExt::read_at(&file, &mut start, 0)
                && len < start.len()
            {
                demand.pool().check(len as u64)?;
                return Ok(Poll::Ready(Buffer::from(&start[..len])));
            }
        }
        Stream::of_file(file)?.read_whole(demand.pool()).map(Poll::Ready)
    }

    fn refresh(&self, path: &Path) {
        // A directory that cannot be listed is forgotten, so the next lookup reports it.
        let _ = self.visit(split_last(&path.folded()).0, true, |_| Ok(()));
    }

    #[cfg(feature = "watch")]
    fn watch(&self, watcher: Watcher) -> Result<Watch> {
        watch::start(self, watcher)
    }

    #[cfg(not(feature = "watch"))]
    fn watch(&self, _: Watcher) -> Result<Watch> {
        let cause = "cannot watch this folder: turn on the `watch` feature of sutler-vfs";
        Err(Error::new(ErrorKind::Io, cause).in_file(&self.name))
    }

    fn listen(&self, watcher: Watcher) -> Watch {
        self.listeners.subscribe(watcher)
    }

    fn location(&self) -> Option<&std::path::Path> {
        Some(&self.root)
    }

    fn as_folder(&self) -> Option<&Folder> {
        Some(self)
    }

    fn commit(&self, transaction: &Transaction) -> Result<()> {
        let outcome = self.apply(transaction.plain_steps(&self.name)?);
        self.listeners.report(transaction.paths().cloned().map(Change::File));
        outcome
    }

    fn modified(&self, file: &Entry) -> Result<Option<SystemTime>> {
        self.on_disk(file, |real| Ok(fs::metadata(real)?.modified().ok()))
    }
}

impl_debug!(Folder, root);
