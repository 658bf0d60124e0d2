//! A library over a folder on disk.
//!
//! Every name is looked up in a listing, never handed to the operating system as it was asked
//! for. So letter case behaves the same everywhere, and no path can name anything outside.
//!
//! Lock order: no lock is taken while another is held.

mod listing;

use std::path::PathBuf;
use std::sync::{Arc, Mutex, PoisonError, RwLock};
use std::task::Poll;
use std::{fmt, fs, io};

use listing::{Directory, Listing};

use crate::path::split_last;
use crate::{Demand, Entry, Error, ErrorKind, Library, Path, Result, Stream};

/// One directory's listing. Its lock keeps threads from listing the same directory at once.
type Shelf = Mutex<Option<Arc<Listing>>>;

/// A folder on disk. It follows links, and keeps no file open.
pub struct Folder {
    root: PathBuf,
    name: String,
    /// By folded path, for each directory that has been needed.
    shelves: RwLock<foldhash::HashMap<Box<str>, Arc<Shelf>>>,
}

impl Folder {
    /// Opens a folder. A relative path is fixed now, whatever the current folder becomes.
    pub fn open(root: impl AsRef<std::path::Path>) -> Result<Self> {
        let given = root.as_ref();
        let fail = |kind, cause: String| Error::new(kind, cause).in_file(given.display());
        let root = std::path::absolute(given)
            .map_err(|cause| fail(ErrorKind::BadPath, cause.to_string()))?;
        match fs::read_dir(&root) {
            Ok(_) => {}
            Err(cause) if cause.kind() == io::ErrorKind::NotFound => {
                let place = if given.is_absolute() {
                    String::new()
                } else {
                    format!(" at {}", root.display())
                };
                return Err(fail(ErrorKind::NotFound, format!("no such folder{place}")));
            }
            Err(_) if root.is_file() => {
                return Err(fail(ErrorKind::Io, "this is a file, not a folder".into()));
            }
            Err(cause) => return Err(fail(ErrorKind::Io, cause.to_string())),
        }
        let name = format!("{}/", given.to_string_lossy().trim_end_matches(['/', '\\']));
        Ok(Self { root, name, shelves: RwLock::default() })
    }

    /// The listing of a folded directory path, as remembered.
    fn listing(&self, directory: &str) -> Result<Option<Arc<Listing>>> {
        let shelf =
            self.shelves.read().unwrap_or_else(PoisonError::into_inner).get(directory).cloned();
        match shelf.and_then(|shelf| shelf.lock().unwrap_or_else(PoisonError::into_inner).clone()) {
            Some(listing) => Ok(Some(listing)),
            None => self.descend(directory, false),
        }
    }

    /// Walks from the root to `directory`, listing what is unknown and, if `fresh`, what changed.
    fn descend(&self, directory: &str, fresh: bool) -> Result<Option<Arc<Listing>>> {
        let mut listing = self.shelve("", vec![Directory::root(self.root.clone())], fresh)?;
        let ends = directory.match_indices('/').map(|(end, _)| end).chain([directory.len()]);
        for path in ends.filter(|&end| end > 0).map(|end| &directory[..end]) {
            let inner = listing.directories_named(split_last(path).1);
            if inner.is_empty() {
                if fresh {
                    self.shelves.write().unwrap_or_else(PoisonError::into_inner).remove(directory);
                }
                return Ok(None);
            }
            listing = self.shelve(path, inner, fresh)?;
        }
        Ok(Some(listing))
    }

    fn shelve(&self, path: &str, directories: Vec<Directory>, fresh: bool) -> Result<Arc<Listing>> {
        let shelf = {
            let mut shelves = self.shelves.write().unwrap_or_else(PoisonError::into_inner);
            shelves.entry(path.into()).or_default().clone()
        };
        let mut shelf = shelf.lock().unwrap_or_else(PoisonError::into_inner);
        match shelf.take().filter(|listing| !fresh || listing.is_current(&directories)) {
            Some(listing) => Ok(shelf.insert(listing).clone()),
            None => Ok(shelf.insert(Arc::new(Listing::read(directories)?)).clone()),
        }
    }

    /// Applies `answer` to the file's listing and its place there, if there is such a file.
    fn look_up<T>(&self, path: &Path, answer: fn(&Listing, usize) -> T) -> Result<Option<T>> {
        let folded = path.folded();
        let (directory, name) = split_last(&folded);
        let Some(listing) = self.listing(directory)? else { return Ok(None) };
        Ok(listing.file_named(name)?.map(|index| answer(&listing, index)))
    }

    /// Calls the operating system with a file's real path.
    fn on_disk<T>(&self, path: &Path, call: fn(&std::path::Path) -> io::Result<T>) -> Result<T> {
        let missing = || Error::new(ErrorKind::NotFound, format!("no such file in {}", self.name));
        let real = self.look_up(path, Listing::real_path)?.ok_or_else(missing)?;
        call(&real).map_err(|cause| match (cause.kind(), fs::read_link(&real)) {
            (io::ErrorKind::NotFound, Ok(target)) => Error::new(
                ErrorKind::Io,
                format!("it links to \"{}\", which is missing", target.display()),
            ),
            (io::ErrorKind::NotFound, Err(_)) => missing(),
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
        Ok(self.descend(&folder.folded(), true)?.map_or_else(Vec::new, |listing| listing.entries()))
    }

    fn size(&self, path: &Path) -> Result<u64> {
        self.on_disk(path, |real| Ok(fs::metadata(real)?.len()))
    }

    fn open(&self, path: &Path, _: &Demand<'_>) -> Result<Poll<Stream>> {
        self.on_disk(path, |real| {
            let file = fs::File::open(real)?;
            let size = file.metadata()?.len();
            Ok(Poll::Ready(Stream::new(file, size)))
        })
    }

    fn refresh(&self, path: &Path) {
        // A directory that cannot be listed leaves its shelf empty, so the next lookup reports it.
        let _ = self.descend(split_last(&path.folded()).0, true);
    }
}

impl fmt::Debug for Folder {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Folder").field("root", &self.root).finish_non_exhaustive()
    }
}
