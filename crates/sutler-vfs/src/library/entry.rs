//! What a library answers about a name.

use std::any::Any;

use std::sync::Arc;

use crate::library::stored_layout::StoredLayout;
use crate::{Error, Library, Path, Result};

/// A file, folder or deletion, as a library lists it.
#[derive(Clone, Debug)]
pub struct Entry {
    path: Path,
    kind: Kind,
    is_versioned: bool,
    /// What its fields say of it, if it is [cooked](crate::library::cooked).
    pub(crate) layout: Option<Arc<StoredLayout>>,
    version: u64,
    user_data: Option<Arc<dyn Any + Send + Sync>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Kind {
    File,
    Folder,
    Deletion,
    /// Something that has no name to be listed by. Its user data is the error.
    ListingError,
}

struct Failure(Error);

impl Entry {
    /// A file, by its whole path.
    pub fn file(path: Path) -> Self {
        Self {
            path,
            kind: Kind::File,
            is_versioned: false,
            layout: None,
            version: 0,
            user_data: None,
        }
    }

    /// A folder, by its whole path.
    pub fn folder(path: Path) -> Self {
        Self { kind: Kind::Folder, ..Self::file(path) }
    }

    /// The mark of a deleted file. Where it wins, the tree has no file at that path. A library that
    /// has any must [count](Library::counts) them.
    pub fn deletion(path: Path) -> Self {
        Self { kind: Kind::Deletion, ..Self::file(path) }
    }

    /// Stands in a list for what could not be listed, so that the rest can be.
    pub fn listing_error(error: Error) -> Self {
        Self { kind: Kind::ListingError, ..Self::file(Path::root()).with_error(error) }
    }

    /// Gives it a version.
    #[must_use]
    pub fn with_version(self, version: u64) -> Self {
        Self { is_versioned: true, version, ..self }
    }

    /// Attaches what the library will want when it is handed this entry again.
    #[must_use]
    pub fn with_user_data(self, user_data: Arc<dyn Any + Send + Sync>) -> Self {
        Self { user_data: Some(user_data), ..self }
    }

    /// Has every use of the file give this error. It replaces any user data.
    #[must_use]
    pub fn with_error(self, error: Error) -> Self {
        self.with_user_data(Arc::new(Failure(error)))
    }

    /// The [user data](Self::with_user_data), if it is a `T`.
    pub fn user_data<T: Any>(&self) -> Option<&T> {
        self.user_data.as_deref()?.downcast_ref()
    }

    /// The whole path, as the library spells it.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Whether this is a file.
    pub fn is_file(&self) -> bool {
        self.kind == Kind::File
    }

    /// Whether this is a folder.
    pub fn is_folder(&self) -> bool {
        self.kind == Kind::Folder
    }

    /// Whether this is a [deletion](Self::deletion).
    pub fn is_deletion(&self) -> bool {
        self.kind == Kind::Deletion
    }

    /// Its version. Files in folders and zips have none.
    pub fn version(&self) -> Option<u64> {
        self.is_versioned.then_some(self.version)
    }

    /// Why it cannot be used, if it is a [listing error](Self::listing_error) or was [given an error](Self::with_error).
    pub fn error(&self) -> Option<&Error> {
        self.user_data().map(|Failure(error)| error)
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

    pub(crate) fn is_listing_error(&self) -> bool {
        self.kind == Kind::ListingError
    }

    /// The error of a listing, or of a file that cannot be used.
    pub(crate) fn check(&self) -> Result<()> {
        self.error().map_or(Ok(()), |error| Err(error.clone().in_file(&self.path)))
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
