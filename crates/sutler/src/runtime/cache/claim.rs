//! A counted claim on a slot. While one exists, the slot keeps its value or its load goes on.

use std::any::Any;
use std::ops::Deref;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use super::{Mark, Slot, Typed};
use crate::Kind;

/// Never drop one under the scheduler's lock: the last one takes that lock.
pub(in crate::runtime) struct Claim<S: Slot + ?Sized = dyn Slot>(Arc<S>);

impl<S: Slot + ?Sized> Claim<S> {
    /// Takes over a claim that has been counted already.
    pub(in crate::runtime) fn adopt(slot: Arc<S>) -> Self {
        Self(slot)
    }

    /// Counts a claim on a slot that no table lists, that is claimed already, or that is loaded
    /// while the caller has the scheduler's lock.
    pub(in crate::runtime) fn on(slot: Arc<S>) -> Self {
        slot.head().word.claim();
        Self(slot)
    }

    /// The same claim again, if the slot is of kind `T`.
    pub(in crate::runtime) fn typed<T: Kind>(&self) -> Option<Claim<Typed<T>>> {
        (self.slot() as Arc<dyn Any + Send + Sync>).downcast().ok().map(Claim::on)
    }

    /// The slot, without a claim.
    pub(in crate::runtime) fn slot(&self) -> Arc<dyn Slot> {
        self.0.clone().erased()
    }

    #[cold]
    fn tell_scheduler(&self) {
        let (slot, manager) = (self.slot(), &self.head().manager);
        let now = manager.has_own_clock.then(|| manager.now());
        let mut locked = manager.lock();
        locked.released(&slot);
        now.inspect(|&now| locked.stamp_release(self.head(), now));
    }
}

impl<S: Slot + ?Sized> Deref for Claim<S> {
    type Target = S;

    #[inline]
    fn deref(&self) -> &S {
        &self.0
    }
}

impl<S: Slot + ?Sized> Clone for Claim<S> {
    #[inline]
    fn clone(&self) -> Self {
        Self::on(self.0.clone())
    }
}

impl<S: Slot + ?Sized> Drop for Claim<S> {
    #[inline]
    fn drop(&mut self) {
        let head = self.head();
        let after = head.word.release();
        let is_news = if after.is_claimed() {
            // The claims that are left may all be other assets'.
            after.has(Mark::Followed)
                && !after.has(Mark::Leased)
                && head.manager.is_recording.load(Relaxed)
        } else {
            let needs_rating = after.is_loaded() && !after.has(Mark::Touched);
            !after.is_done()
                || needs_rating
                || after.has(Mark::Followed)
                || head.manager.is_observed()
                || head.manager.has_own_clock
        };
        if is_news {
            self.tell_scheduler();
        }
    }
}
