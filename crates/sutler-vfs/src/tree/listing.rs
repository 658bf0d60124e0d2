//! Merges the libraries' listings of a folder.

use super::Tree;
use super::resolver::Resolver;
use crate::{Directory, Entry, Error, File, Glob, Mount, Path, Result};

/// One folder of the merged tree, in order of folded names.
#[derive(Default)]
pub(crate) struct Listing {
    pub(crate) files: Vec<File>,
    /// Some may show no file.
    pub(crate) folders: Vec<Path>,
    pub(crate) deletions: Vec<File>,
    /// The paths at which every file is too new or kept out.
    excluded: Vec<Path>,
    pub(crate) errors: Vec<Error>,
}

impl Listing {
    pub(crate) fn whole(self) -> Result<Self> {
        self.errors.first().cloned().map_or(Ok(self), Err)
    }
}

impl Tree {
    /// The root folder, from which to browse.
    pub fn root(&self) -> Directory {
        Directory::new(self.clone(), Path::root())
    }

    /// The files and folders directly in `folder`, in order of their folded names.
    pub fn list(&self, folder: &Path) -> Result<Vec<Entry>> {
        let Listing { files, folders, .. } = self.listing(folder).whole()?;
        let folders = self.shown(folders).map(Entry::folder);
        let mut entries: Vec<_> = files.into_iter().map(File::into_entry).chain(folders).collect();
        entries.sort_by_cached_key(|entry| Path::fold(entry.path().name()).into_owned());
        Ok(entries)
    }

    /// Whether there is such a folder: one with a file at any depth, or an empty one on disk.
    pub fn has_folder(&self, folder: &Path) -> bool {
        let is_on_disk = |mount: &Mount| {
            folder.below(mount.prefix()).is_some_and(|own| mount.library().has_directory(&own))
        };
        self.table().candidates(folder).any(is_on_disk)
            || self.files_under(folder.clone()).any(|file| file.is_ok())
    }

    /// Every file, each folder's before those of the folders in it. What cannot be listed gives an
    /// error, and the rest follow.
    pub fn files(&self) -> impl Iterator<Item = Result<File>> + use<> {
        self.files_under(Path::root())
    }

    /// Those of the [files](Self::files) that `glob` selects.
    pub fn glob(&self, glob: &Glob) -> impl Iterator<Item = Result<File>> + use<> {
        let glob = glob.clone();
        self.files_under(glob.base())
            .filter(move |file| file.as_ref().map_or(true, |file| glob.matches(file.path())))
    }

    /// The paths that some library has and the tree does not, because they are deleted, too new or
    /// protected. [`offers`](Self::offers) tells which.
    pub fn unserved(&self) -> impl Iterator<Item = Path> + use<> {
        self.listings(Path::root()).flat_map(|listing| {
            listing.deletions.into_iter().map(|file| file.into_parts().0).chain(listing.excluded)
        })
    }

    pub(crate) fn files_under(&self, folder: Path) -> impl Iterator<Item = Result<File>> + use<> {
        self.listings(folder).flat_map(|listing| {
            listing.errors.into_iter().map(Err).chain(listing.files.into_iter().map(Ok))
        })
    }

    /// The listings of `folder` and of all the folders in it.
    pub(crate) fn listings(&self, folder: Path) -> impl Iterator<Item = Listing> + use<> {
        let (tree, mut folders) = (self.clone(), vec![folder]);
        std::iter::from_fn(move || {
            let listing = tree.listing(&folders.pop()?);
            folders.extend(listing.folders.iter().rev().cloned());
            Some(listing)
        })
    }

    /// Leaves out the folders whose every file is deleted, too new or kept out.
    pub(crate) fn shown(&self, folders: Vec<Path>) -> impl Iterator<Item = Path> {
        let is_sure = !self.table().can_empty_folders();
        let has_files = |folder: &Path| self.files_under(folder.clone()).next().is_some();
        folders.into_iter().filter(move |folder| is_sure || has_files(folder))
    }

    pub(crate) fn listing(&self, folder: &Path) -> Listing {
        let table = self.table();
        let mut listing = Listing::default();
        let mut named = Vec::new();
        for mount in table.candidates(folder) {
            let files = mount.list(folder);
            for file in
                files.unwrap_or_else(|error| vec![File::new(mount, Entry::listing_error(error))])
            {
                if file.entry.is_listing_error() {
                    listing.errors.extend(file.entry.error().cloned());
                } else {
                    let name = Path::fold(file.path().name()).into_owned();
                    named.push(((name, file.entry.is_folder()), file));
                }
            }
        }
        named.sort_by(|a, b| a.0.cmp(&b.0));
        let mut named = named.into_iter().peekable();
        while let Some((name, first)) = named.next() {
            let mut others = std::iter::from_fn(|| Some(named.next_if(|next| next.0 == name)?.1));
            if first.entry.is_folder() {
                while others.next().is_some() {}
                listing.folders.push(first.into_parts().0);
                continue;
            }
            let (mut resolver, mut file) = (Resolver::default(), first);
            for other in others.by_ref() {
                if other.mount == file.mount {
                    let clash = Error::ambiguous(file.path().as_str(), other.path().as_str());
                    file.entry = file.entry.with_error(clash);
                } else {
                    resolver.consider(std::mem::replace(&mut file, other), &table);
                }
            }
            if resolver.best.is_none() && table.exclusion(&file).is_some() {
                listing.excluded.push(file.path().clone());
            }
            resolver.consider(file, &table);
            let Some(mut winner) = resolver.best else { continue };
            // The true winner may be among what a library could not list.
            if !listing.errors.is_empty()
                && let Err(error) = table.winner(winner.path())
            {
                winner.entry = winner.entry.with_error(error);
            }
            if winner.entry.is_deletion() {
                listing.deletions.push(winner);
            } else {
                listing.files.push(winner);
            }
        }
        listing
    }
}
