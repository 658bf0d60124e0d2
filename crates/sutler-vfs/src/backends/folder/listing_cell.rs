//! Where a directory's listing is kept. Threads that read it do not wait for each other.

use std::ops::Deref;
use std::sync::{Arc, Mutex};

use super::listing::{Directory, Listing};
use crate::Result;
use crate::parallel::lock;
use crate::parallel::swap::{Guard, Swap};

#[derive(Default)]
pub(super) struct ListingCell {
    /// With few shards, as every directory has one.
    listing: Swap<Option<Listing>, 4>,
    /// Held while the directory is read, so that threads that all need it read it once.
    reading: Mutex<()>,
}

/// A listing that was in its cell.
pub(super) struct CachedListing(Guard<Option<Listing>>);

impl ListingCell {
    /// The listing of `directories`: read if there is none or, with `fresh`, if they have changed.
    pub(super) fn listing(
        &self,
        fresh: bool,
        directories: impl Fn() -> Vec<Directory>,
    ) -> Result<CachedListing> {
        let usable = || {
            let kept = self.listing.load();
            let is_usable = Option::as_ref(&kept)
                .is_some_and(|listing| !fresh || listing.is_current(&directories()));
            is_usable.then_some(CachedListing(kept))
        };
        if let Some(listing) = usable() {
            return Ok(listing);
        }
        let _reading = lock(&self.reading);
        if let Some(listing) = usable() {
            return Ok(listing);
        }
        let read = Listing::read(directories(), Option::as_ref(&self.listing.load()));
        let listing = Arc::new(Some(read.inspect_err(|_| _ = self.listing.store(None))?));
        self.listing.store(listing.clone());
        Ok(CachedListing(Guard::new(listing)))
    }

    /// Forgets the listing of a folded directory path, and all those below it.
    pub(super) fn forget(&self, directory: &str) {
        if directory.is_empty() {
            // A read that is under way may have begun before the change.
            let _reading = lock(&self.reading);
            self.listing.store(None);
            return;
        }
        let (name, rest) = directory.split_once('/').unwrap_or((directory, ""));
        if let Some(inner) =
            Option::as_ref(&self.listing.load()).and_then(|listing| listing.cell(name))
        {
            inner.forget(rest);
        }
    }
}

impl Deref for CachedListing {
    type Target = Listing;

    fn deref(&self) -> &Listing {
        Option::as_ref(&self.0).expect("only a listing is taken")
    }
}
