//! A slot's status and count of claims, in one atomic word.

use std::sync::atomic::Ordering::SeqCst;

use crate::Status;
use crate::runtime::sync::AtomicU64;

const CLAIM: u64 = 1 << 8;

/// The low byte is the status, which is stored as `Loaded` also when it is `Cached`. It changes
/// only under the scheduler's lock; the claims above it change anywhere.
pub(in crate::runtime) struct Word(AtomicU64);

/// A word as it was at one moment.
#[derive(Clone, Copy)]
pub(in crate::runtime) struct Seen(u64);

impl Word {
    /// Unloaded and unclaimed.
    pub(super) fn new() -> Self {
        Self(AtomicU64::new(Status::Unloaded as u64))
    }

    #[inline]
    pub(in crate::runtime) fn see(&self) -> Seen {
        Seen(self.0.load(SeqCst))
    }

    /// Adds a claim, and returns the word from before.
    #[inline]
    pub(in crate::runtime) fn claim(&self) -> Seen {
        Seen(self.0.fetch_add(CLAIM, SeqCst))
    }

    /// Removes a claim, and returns the word from after.
    #[inline]
    pub(in crate::runtime) fn release(&self) -> Seen {
        Seen(self.0.fetch_sub(CLAIM, SeqCst) - CLAIM)
    }

    pub(in crate::runtime) fn set(&self, status: Status) {
        self.0.fetch_xor(u64::from(self.see().0 as u8 ^ status as u8), SeqCst);
    }

    /// Becomes unloaded, unless it is claimed.
    pub(in crate::runtime) fn try_unload(&self) -> bool {
        let unclaimed = self.see().0 % CLAIM;
        self.0.compare_exchange(unclaimed, Status::Unloaded as u64, SeqCst, SeqCst).is_ok()
    }
}

impl Seen {
    #[inline]
    pub(in crate::runtime) fn is_claimed(self) -> bool {
        self.0 >= CLAIM
    }

    /// Whether the slot has a value.
    #[inline]
    pub(in crate::runtime) fn is_loaded(self) -> bool {
        self.0 as u8 == Status::Loaded as u8
    }

    /// Whether the slot has a value or an error.
    #[inline]
    pub(in crate::runtime) fn is_done(self) -> bool {
        self.is_loaded() || self.0 as u8 == Status::Failed as u8
    }

    pub(in crate::runtime) fn status(self) -> Status {
        if self.is_loaded() && !self.is_claimed() {
            Status::Cached
        } else {
            Status::from_index(self.0 as u8)
        }
    }
}
