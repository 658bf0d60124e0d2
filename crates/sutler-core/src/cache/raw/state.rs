//! A slot's status, flags and reference counts, in one atomic word.
//!
//! Referencing a loaded asset and unloading an unreferenced one are each one operation on the word.
//! So only one of them can succeed, and neither needs a lock to decide.

use std::sync::atomic::Ordering::SeqCst;

use super::sync::atomic::AtomicU64;
use crate::cache::status::Status;

const STATUS: u64 = 7;
/// One [`Handle`](super::Handle). Nothing outside `raw` can change the bits that count these.
const HANDLE: u64 = 1 << 8;
/// One reference that is counted by hand, and so can be released under the runtime's lock.
const RETAINED: u64 = 1 << 40;

/// The status changes only under the runtime's lock. The flags and counts change anywhere.
pub(crate) struct AtomicState(AtomicU64);

/// What a thread learns for free as it changes a count, and which spares it the runtime's lock.
#[derive(Clone, Copy)]
#[repr(u8)]
pub(crate) enum Flag {
    /// It is on the evictor's dirty list, so further changes need not be reported.
    Dirty = 8,
    /// `Manager::get` holds a reference to it.
    Leased = 16,
    /// `Manager::get` has asked for it since its lease was last renewed.
    Requested = 32,
    /// It was prefetched, and has not been used yet.
    Prefetched = 64,
    /// The prefetcher has logged a request for it, and is yet to log its last release.
    Logged = 128,
}

/// A snapshot of an [`AtomicState`].
#[derive(Clone, Copy)]
pub(crate) struct State(u64);

impl AtomicState {
    /// Unloaded and unreferenced.
    pub(super) fn new() -> Self {
        Self(AtomicU64::new(Status::Unloaded as u64 & STATUS))
    }

    #[inline]
    pub(crate) fn get(&self) -> State {
        State(self.0.load(SeqCst))
    }

    /// Returns the state from before.
    #[inline]
    pub(super) fn add_handle(&self) -> State {
        let before = State(self.0.fetch_add(HANDLE, SeqCst));
        // Only leaked handles come near this, and past twice as many the count would wrap.
        if before.0 & (RETAINED / 2) != 0 {
            std::process::abort();
        }
        before
    }

    /// Returns the state from after.
    #[inline]
    pub(super) fn remove_handle(&self) -> State {
        State(self.0.fetch_sub(HANDLE, SeqCst) - HANDLE)
    }

    /// Adds a reference that the caller must [release](Self::release).
    pub(crate) fn retain(&self) {
        self.0.fetch_add(RETAINED, SeqCst);
    }

    /// Returns the state from after.
    pub(crate) fn release(&self) -> State {
        State(self.0.fetch_sub(RETAINED, SeqCst) - RETAINED)
    }

    /// Returns the state from before.
    pub(crate) fn set(&self, flag: Flag) -> State {
        State(self.0.fetch_or(flag as u64, SeqCst))
    }

    /// Returns the state from before.
    pub(crate) fn clear(&self, flag: Flag) -> State {
        State(self.0.fetch_and(!(flag as u64), SeqCst))
    }

    /// Returns the state from before.
    pub(crate) fn set_status(&self, status: Status) -> State {
        State(self.0.fetch_xor((self.get().0 ^ status as u64) & STATUS, SeqCst))
    }

    /// Becomes unloaded unless it is referenced, and then returns the state from before.
    pub(crate) fn try_unload(&self) -> Option<State> {
        let unloaded = Status::Unloaded as u64 & STATUS;
        let unload = |word| (word < HANDLE).then_some(word & !STATUS | unloaded);
        self.0.fetch_update(SeqCst, SeqCst, unload).ok().map(State)
    }
}

impl State {
    #[inline]
    pub(crate) fn is_referenced(self) -> bool {
        self.0 >= HANDLE
    }

    #[inline]
    pub(super) fn has_handles(self) -> bool {
        self.0 % RETAINED >= HANDLE
    }

    pub(crate) fn references(self) -> usize {
        (self.0 / RETAINED + self.0 % RETAINED / HANDLE) as usize
    }

    #[inline]
    pub(crate) fn has(self, flag: Flag) -> bool {
        self.0 & flag as u64 != 0
    }

    /// Whether the slot has a value.
    #[inline]
    pub(crate) fn is_loaded(self) -> bool {
        self.0 & STATUS == Status::Loaded as u64
    }

    /// Whether the slot has a value or an error.
    #[inline]
    pub(crate) fn is_done(self) -> bool {
        self.is_loaded() || self.0 & STATUS == Status::Failed as u64
    }

    /// The status, with `Loaded` for `Cached`.
    pub(crate) fn stored_status(self) -> Status {
        Status::from_index((self.0 & STATUS) as u8)
    }

    pub(crate) fn status(self) -> Status {
        if self.is_loaded() && !self.is_referenced() {
            Status::Cached
        } else {
            self.stored_status()
        }
    }
}
