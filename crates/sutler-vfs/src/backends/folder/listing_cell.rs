//! Where a directory's listing is kept. Threads that read it do not wait for each other.

use std::sync::{Arc, Mutex};

use super::listing::{DiskFolder, Listing};
use crate::Result;
use crate::parallel::lock;
use crate::parallel::swap::{Guard, Swap};

#[derive(Default)]
pub(super) struct ListingCell {
    /// With few shards, as every directory has one.
    listing: Swap<Listing, 4>,
    /// Held while the directory is read, so that threads that all need it read it once.
    reading: Mutex<()>,
}

impl ListingCell {
    /// The listing of `directories`: read if there is none or, with `fresh`, if they have changed.
    pub(super) fn listing(
        &self,
        fresh: bool,
        directories: impl Fn() -> Vec<DiskFolder>,
    ) -> Result<Guard<Listing>> {
        let usable = || {
            let kept = self.listing.load();
            (kept.is_read() && (!fresh || kept.is_current(&directories()))).then_some(kept)
        };
        if let Some(listing) = usable() {
            return Ok(listing);
        }
        let _reading = lock(&self.reading);
        if let Some(listing) = usable() {
            return Ok(listing);
        }
        let read = Listing::read(directories(), &self.listing.load());
        let listing = Arc::new(read.inspect_err(|_| _ = self.listing.store(Listing::default()))?);
        self.listing.store(listing.clone());
        Ok(Guard::new(listing))
    }

    /// Forgets the listing of a folded directory path, and all those below it.
    pub(super) fn forget(&self, directory: &str) {
        if directory.is_empty() {
            // A read that is under way may have begun before the change.
            let _reading = lock(&self.reading);
            self.listing.store(Listing::default());
            return;
        }
        let (name, rest) = directory.split_once('/').unwrap_or((directory, ""));
        if let Some(inner) = self.listing.load().cell(name) {
            inner.forget(rest);
        }
    }
}
