//! What a library answers about a name.

use std::any::Any;
use std::fmt;
use std::sync::Arc;

use crate::{Error, Library, Path, Result};

/// A file, folder or deletion, as a library lists it.
#[derive(Clone)]
pub struct Entry {
    path: Path,
    sort: Sort,
    is_versioned: bool,
    /// Whether its fields have the layout of [cooked](crate::cooked) content.
    pub(crate) is_cooked: bool,
    version: u64,
    note: Option<Arc<dyn Any + Send + Sync>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Sort {
    File,
    Folder,
    Deletion,
    /// Something that has no name to be listed by. Its note is the error.
    Flaw,
}

struct Failure(Error);

impl Entry {
    /// A file, by its whole path.
    pub fn file(path: Path) -> Self {
        Self {
            path,
            sort: Sort::File,
            is_versioned: false,
            is_cooked: false,
            version: 0,
            note: None,
        }
    }

    /// A folder, by its whole path.
    pub fn folder(path: Path) -> Self {
        Self { sort: Sort::Folder, ..Self::file(path) }
    }

    /// The mark of a deleted file. Where it wins, the tree has no file at that path. A library that
    /// has any must [count](Library::counts) them.
    pub fn deletion(path: Path) -> Self {
        Self { sort: Sort::Deletion, ..Self::file(path) }
    }

    /// Stands in a list for what could not be listed, so that the rest can be.
    pub fn flaw(error: Error) -> Self {
        Self { sort: Sort::Flaw, ..Self::file(Path::root()).with_error(error) }
    }

    /// Gives it a version.
    #[must_use]
    pub fn with_version(self, version: u64) -> Self {
        Self { is_versioned: true, version, ..self }
    }

    /// Attaches what the library will want when it is handed this entry again.
    #[must_use]
    pub fn with_note(self, note: Arc<dyn Any + Send + Sync>) -> Self {
        Self { note: Some(note), ..self }
    }

    /// Has every use of the file give this error. It replaces any note.
    #[must_use]
    pub fn with_error(self, error: Error) -> Self {
        self.with_note(Arc::new(Failure(error)))
    }

    /// The [note](Self::with_note), if it is a `T`.
    pub fn note<T: Any>(&self) -> Option<&T> {
        self.note.as_deref()?.downcast_ref()
    }

    /// The whole path, as the library spells it.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Whether this is a file.
    pub fn is_file(&self) -> bool {
        self.sort == Sort::File
    }

    /// Whether this is a folder.
    pub fn is_folder(&self) -> bool {
        self.sort == Sort::Folder
    }

    /// Whether this is a [deletion](Self::deletion).
    pub fn is_deletion(&self) -> bool {
        self.sort == Sort::Deletion
    }

    /// Its version. Files in folders and zips have none.
    pub fn version(&self) -> Option<u64> {
        self.is_versioned.then_some(self.version)
    }

    /// Why it cannot be used, if it is a [flaw](Self::flaw) or was [given an error](Self::with_error).
    pub fn error(&self) -> Option<&Error> {
        self.note().map(|Failure(error)| error)
    }

    pub(crate) fn without_version(self) -> Self {
        Self { is_versioned: false, ..self }
    }

    pub(crate) fn into_path(self) -> Path {
        self.path
    }

    pub(crate) fn at(self, path: Path) -> Self {
        Self { path, ..self }
    }

    pub(crate) fn is_flaw(&self) -> bool {
        self.sort == Sort::Flaw
    }

    /// The error of a flaw, or of a file that cannot be used.
    pub(crate) fn check(&self) -> Result<()> {
        self.error().map_or(Ok(()), |error| Err(error.clone().in_file(&self.path)))
    }
}

impl fmt::Debug for Entry {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:?}({:?})", self.sort, self.path)
    }
}

/// Everything in a library, with an error for each part that cannot be listed or used.
pub(crate) fn walk<L: Library + ?Sized>(library: &L) -> impl Iterator<Item = Result<Entry>> {
    let mut folders = vec![Path::root()];
    let mut seen = foldhash::HashSet::default();
    let next_folder = move || match library.list(&folders.pop()?) {
        Ok(entries) => {
            let inner = entries.iter().filter(|entry| entry.is_folder()).map(Entry::path);
            // On disk, two folders can fold to one name.
            folders.extend(inner.filter(|&path| seen.insert(path.clone())).cloned());
            Some(entries.into_iter().map(|entry| entry.check().map(|()| entry)).collect())
        }
        Err(error) => Some(vec![Err(error)]),
    };
    std::iter::from_fn(next_folder).flatten()
}
