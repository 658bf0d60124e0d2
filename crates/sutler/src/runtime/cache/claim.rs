//! A counted claim on a slot. While one exists, the slot keeps its value or its load goes on.

use std::ops::Deref;
use std::sync::Arc;

use super::Slot;

/// Never drop one under the scheduler's lock: the last one takes that lock.
pub(in crate::runtime) struct Claim<S: Slot + ?Sized = dyn Slot>(Arc<S>);

impl<S: Slot + ?Sized> Claim<S> {
    /// Takes over a claim that has been counted already.
    pub(in crate::runtime) fn adopt(slot: Arc<S>) -> Self {
        Self(slot)
    }

    /// The slot, without a claim.
    pub(in crate::runtime) fn slot(&self) -> Arc<dyn Slot> {
        self.0.clone().erased()
    }

    #[cold]
    fn tell_scheduler(&self) {
        self.head().manager.lock().released(&self.slot());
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
        self.head().word.claim();
        Self(self.0.clone())
    }
}

impl<S: Slot + ?Sized> Drop for Claim<S> {
    #[inline]
    fn drop(&mut self) {
        let head = self.head();
        let after = head.word.release();
        if !after.is_claimed() && (!after.is_done() || head.manager.is_observed()) {
            self.tell_scheduler();
        }
    }
}
