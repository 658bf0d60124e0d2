//! A slot's status, marks and count of claims, in one atomic word.

use std::sync::atomic::Ordering::SeqCst;

use crate::Status;
use crate::sync::AtomicU64;

const STATUS: u64 = 7;
/// One `Claim`. These are counted apart from the scheduler's own claims, which lie above them.
const HANDLE: u64 = 1 << 8;
const CLAIM: u64 = 1 << 40;

/// The status is stored as `Loaded` also when it is `Cached`. It changes only under the
/// scheduler's lock; the marks and claims change anywhere.
pub(crate) struct Word(AtomicU64);

/// Facts that a claim or a release learns for free, and that spare it the lock.
#[derive(Clone, Copy)]
pub(crate) enum Mark {
    /// The keeper is yet to look at it, so further changes need not be told.
    Touched = 8,
    /// `get` has a claim on it.
    Leased = 16,
    /// `get` has asked for it since its lease was last renewed.
    Asked = 32,
    /// It was prefetched, and has not been used yet.
    Prefetched = 64,
    /// The journal has heard the game ask for it, and is yet to hear of its last release.
    Followed = 128,
}

/// A word as it was at one moment.
#[derive(Clone, Copy)]
pub(crate) struct Seen(u64);

impl Word {
    /// Unloaded and unclaimed.
    pub(super) fn new() -> Self {
        Self(AtomicU64::new(Status::Unloaded as u64))
    }

    #[inline]
    pub(crate) fn see(&self) -> Seen {
        Seen(self.0.load(SeqCst))
    }

    /// Returns the word from before.
    #[inline]
    pub(super) fn add_handle(&self) -> Seen {
        let before = Seen(self.0.fetch_add(HANDLE, SeqCst));
        // Only leaked handles come near this, and past twice as many the count would wrap.
        if before.0 & (CLAIM / 2) != 0 {
            std::process::abort();
        }
        before
    }

    /// Returns the word from after.
    #[inline]
    pub(super) fn remove_handle(&self) -> Seen {
        Seen(self.0.fetch_sub(HANDLE, SeqCst) - HANDLE)
    }

    /// Adds a claim of the scheduler's, and returns the word from before.
    #[inline]
    pub(crate) fn claim(&self) -> Seen {
        Seen(self.0.fetch_add(CLAIM, SeqCst))
    }

    /// Removes a claim, and returns the word from after.
    #[inline]
    pub(crate) fn release(&self) -> Seen {
        Seen(self.0.fetch_sub(CLAIM, SeqCst) - CLAIM)
    }

    /// Returns the word from before.
    pub(crate) fn mark(&self, mark: Mark) -> Seen {
        Seen(self.0.fetch_or(mark as u64, SeqCst))
    }

    /// Returns the word from before.
    pub(crate) fn unmark(&self, mark: Mark) -> Seen {
        Seen(self.0.fetch_and(!(mark as u64), SeqCst))
    }

    /// Returns the word from before.
    pub(crate) fn set(&self, status: Status) -> Seen {
        Seen(self.0.fetch_xor(self.see().0 & STATUS ^ status as u64, SeqCst))
    }

    /// Becomes unloaded unless it is claimed, and then returns the word from before.
    pub(crate) fn try_unload(&self) -> Option<Seen> {
        let unload = |word| (word < HANDLE).then_some(word & !STATUS | Status::Unloaded as u64);
        self.0.fetch_update(SeqCst, SeqCst, unload).ok().map(Seen)
    }
}

impl Seen {
    #[inline]
    pub(crate) fn is_claimed(self) -> bool {
        self.0 >= HANDLE
    }

    #[inline]
    pub(super) fn has_handles(self) -> bool {
        self.0 % CLAIM >= HANDLE
    }

    pub(crate) fn claims(self) -> usize {
        (self.0 / CLAIM + self.0 % CLAIM / HANDLE) as usize
    }

    #[inline]
    pub(crate) fn has(self, mark: Mark) -> bool {
        self.0 & mark as u64 != 0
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
        if self.is_loaded() && !self.is_claimed() { Status::Cached } else { self.stored_status() }
    }
}
