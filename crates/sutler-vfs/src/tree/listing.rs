//! Merges the libraries' listings of a folder.

use super::mount_table::MountTable;
use super::resolver::Resolver;
use crate::{Entry, Error, File, Path, Result};

/// One folder of the merged tree, in order of folded names.
#[derive(Default)]
pub(crate) struct Listing {
    pub(crate) files: Vec<File>,
    /// Some may show no file.
    pub(crate) folders: Vec<Path>,
    pub(crate) deletions: Vec<File>,
    /// The paths at which every file is too new or kept out.
    pub(super) excluded: Vec<Path>,
    pub(crate) errors: Vec<Error>,
}

impl Listing {
    pub(crate) fn whole(self) -> Result<Self> {
        self.errors.first().cloned().map_or(Ok(self), Err)
    }

    pub(super) fn of(table: &MountTable, folder: &Path) -> Self {
        let mut listing = Self::default();
        let mut named = Vec::new();
        for mount in table.candidates(folder) {
            let unlisted = |error| vec![File::new(mount, Entry::listing_error(error))];
            for file in mount.list(folder).unwrap_or_else(unlisted) {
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
                    resolver.consider(std::mem::replace(&mut file, other), table);
                }
            }
            if resolver.best.is_none() && table.exclusion(&file).is_some() {
                listing.excluded.push(file.path().clone());
            }
            resolver.consider(file, table);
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
