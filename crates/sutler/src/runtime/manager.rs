//! All that one manager shares between its handles, its slots and its workers.
//!
//! Lock order: the scheduler's state, then a table shard, then a slot's record. No loader,
//! callback, library or destructor of the user's runs under any of them.

use std::sync::Arc;
use std::sync::atomic::Ordering::SeqCst;
use std::time::Duration;

use super::cache::{Claim, Seen, Table, Typed};
use super::events::Observers;
use super::loading::Loaders;
use super::scheduler::{Locked, Scheduler};
use crate::Kind;
use crate::vfs::Tree;

/// Slots keep their manager alive and its table keeps them; shutting down breaks that cycle.
pub(super) struct Manager {
    pub(super) tree: Tree,
    pub(super) loaders: Loaders,
    pub(super) table: Table,
    pub(super) scheduler: Scheduler,
    pub(super) observers: Observers,
    pub(super) threads: usize,
    pub(super) time_slice: Duration,
}

impl Manager {
    pub(super) fn lock(&self) -> Locked<'_> {
        Locked::new(self)
    }

    #[inline]
    pub(super) fn is_observed(&self) -> bool {
        self.observers.any.load(SeqCst)
    }

    /// Claims an asset. Unless it is done, the caller must go on to tell the scheduler.
    #[inline]
    pub(super) fn claim<T: Kind>(self: &Arc<Self>, descriptor: &str) -> (Claim<Typed<T>>, Seen) {
        let (slot, before) = self.table.of::<T>().claim(self, descriptor);
        let claim = Claim::adopt(slot);
        if !before.is_claimed() && before.is_loaded() && self.is_observed() {
            self.lock().report(&claim.slot());
        }
        (claim, before)
    }
}
