//! All that one manager shares between its handles, its slots and its threads.
//!
//! Lock order: the guesser, the keeper, the scheduler's state, a table shard, a slot's record.
//! A strategy runs under the keeper's lock. No other code of the user's runs under any of them.

use std::sync::Arc;
use std::sync::atomic::Ordering::{Relaxed, SeqCst};
use std::sync::atomic::{AtomicBool, AtomicU64};
use std::time::Duration;

use super::cache::{Claim, Mark, Seen, Slot, Table, Typed};
use super::events::Observers;
use super::memory::Keeper;
use super::prefetch::Guesser;
use super::scheduler::{Locked, Scheduler, survive};
use super::settings::Live;
use super::statics::Statics;
use super::sync::Mutex;
use crate::plugin::registry::Registry;
use crate::vfs::Tree;
use crate::{AnyKey, Clock, Kind, Settings};

/// Slots keep their manager alive and its table keeps them; shutting down breaks that cycle.
pub(crate) struct Runtime {
    pub(crate) statics: Statics,
    pub(crate) tree: Tree,
    pub(crate) registry: Registry,
    pub(crate) settings: Live,
    pub(crate) table: Table,
    pub(crate) scheduler: Scheduler,
    pub(crate) observers: Observers,
    pub(crate) keeper: Mutex<Keeper>,
    pub(crate) guesser: Mutex<Guesser>,
    pub(crate) asks: Asks,
    /// Whether the recorder or the guesser follows what the game asks for and releases.
    pub(crate) journalled: AtomicBool,
    pub(crate) is_recording: AtomicBool,
    /// Whether an inspector wants loads timed in their parts.
    pub(crate) is_probed: AtomicBool,
    pub(crate) clock: Box<dyn Clock>,
    /// Whether that is not the system's.
    pub(crate) has_own_clock: bool,
    pub(crate) threads: usize,
    pub(crate) time_slice: Duration,
    pub(crate) is_watching: bool,
}

#[derive(Default)]
#[repr(align(128))] // Away from what the workers read.
pub(crate) struct Asks {
    pub(crate) hits: AtomicU64,
    pub(crate) misses: AtomicU64,
}

impl Asks {
    /// A remembered failure is neither.
    #[inline]
    pub(crate) fn count(&self, found: Seen) {
        if found.is_loaded() {
            self.hits.fetch_add(1, Relaxed);
        } else if !found.is_done() {
            self.misses.fetch_add(1, Relaxed);
        }
    }
}

impl Runtime {
    pub(crate) fn lock(&self) -> Locked<'_> {
        Locked::new(self)
    }

    /// This may read a file, so never call it under a lock.
    pub(crate) fn settings(&self) -> Arc<Settings> {
        self.settings.current(&self.tree)
    }

    /// Never call this under a lock.
    pub(crate) fn now(&self) -> Duration {
        survive(|| self.clock.now()).unwrap_or_default()
    }

    #[inline]
    pub(crate) fn is_observed(&self) -> bool {
        self.observers.any.load(SeqCst)
    }

    #[inline]
    pub(crate) fn is_journalled(&self) -> bool {
        self.journalled.load(Relaxed)
    }

    /// Claims an asset. Unless it is done, the caller must go on to tell the scheduler.
    #[inline]
    pub(crate) fn claim<T: Kind>(self: &Arc<Self>, descriptor: &str) -> (Claim<Typed<T>>, Seen) {
        self.note_claim(self.table.of::<T>().claim(self, descriptor))
    }

    pub(crate) fn claim_any(self: &Arc<Self>, key: &AnyKey) -> (Claim, Seen) {
        self.note_claim(self.table.claim(self, key))
    }

    /// [Claims](Self::claim) an asset for the game, which is what statistics and traces count.
    #[inline]
    pub(crate) fn ask<T: Kind>(self: &Arc<Self>, descriptor: &str) -> (Claim<Typed<T>>, Seen) {
        self.note_ask(self.claim::<T>(descriptor))
    }

    pub(crate) fn ask_any(self: &Arc<Self>, key: &AnyKey) -> (Claim, Seen) {
        self.note_ask(self.claim_any(key))
    }

    #[inline]
    fn note_claim<S: Slot + ?Sized>(&self, (claim, before): (Claim<S>, Seen)) -> (Claim<S>, Seen) {
        if !before.is_claimed()
            && before.is_loaded()
            && (!before.has(Mark::Touched) || self.is_observed())
        {
            self.lock().changed_hands(&claim.slot());
        }
        (claim, before)
    }

    #[inline]
    fn note_ask<S: Slot + ?Sized>(&self, (claim, before): (Claim<S>, Seen)) -> (Claim<S>, Seen) {
        self.asks.count(before);
        if before.has(Mark::Prefetched) || self.is_journalled() {
            let now = self.now();
            self.lock().journal_ask(&claim.slot(), now);
        }
        (claim, before)
    }
}
