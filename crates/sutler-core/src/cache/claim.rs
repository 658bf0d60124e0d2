//! A counted claim on a slot. While one exists, the slot keeps its value or its load goes on.
//!
//! All of a slot's `Claim`s share one count of its `Arc`: the first takes it, and the last gives it
//! up. That spares two of the six atomic operations in asking again for an asset that is in use.
#![allow(unsafe_code)]

use std::any::Any;
use std::mem::ManuallyDrop;
use std::ops::Deref;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use super::{Mark, Seen, Slot, Typed};
use crate::Kind;

/// Never drop one under the scheduler's lock: the last one takes that lock.
pub(crate) struct Claim<S: Slot + ?Sized = dyn Slot>(ManuallyDrop<Arc<S>>);

impl<S: Slot + ?Sized> Claim<S> {
    /// Claims a slot, and returns its word from before.
    #[inline]
    pub(super) fn new(slot: &Arc<S>) -> (Self, Seen) {
        let before = slot.head().word.add_handle();
        if !before.has_handles() {
            std::mem::forget(slot.clone());
        }
        // SAFETY: the copy is never dropped as such, and the shared count outlasts it. Whoever
        // added the first handle takes that count before its own handle can go.
        (Self(ManuallyDrop::new(unsafe { std::ptr::read(slot) })), before)
    }

    /// Claims a slot that no table lists, that is claimed already, or that is loaded while the
    /// caller has the scheduler's lock.
    pub(crate) fn on(slot: Arc<S>) -> Self {
        Self::new(&slot).0
    }

    /// The same claim again, if the slot is of kind `T`.
    pub(crate) fn typed<T: Kind>(&self) -> Option<Claim<Typed<T>>> {
        (self.slot() as Arc<dyn Any + Send + Sync>).downcast().ok().map(Claim::on)
    }

    /// The slot, without a claim.
    pub(crate) fn slot(&self) -> Arc<dyn Slot> {
        Arc::clone(&self.0).erased()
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
        Self::new(&self.0).0
    }
}

impl<S: Slot + ?Sized> Drop for Claim<S> {
    #[inline]
    fn drop(&mut self) {
        let (head, seen) = (self.head(), self.head().word.see());
        // A recorder hears of every release, as the claims that are left may be other assets'.
        let is_recorded = seen.has(Mark::Followed)
            && !seen.has(Mark::Leased)
            && head.runtime.is_recording.load(Relaxed);
        let recorded = is_recorded.then(|| self.slot());
        // From here on another thread may free the slot, unless this was the last handle.
        let after = head.word.remove_handle();
        // SAFETY: the last handle owns the shared count, and `self.0` is not used again.
        let last = (!after.has_handles()).then(|| unsafe { ManuallyDrop::take(&mut self.0) });
        if let Some(slot) =
            recorded.or_else(|| last.filter(|slot| is_news(&**slot, after)).map(Slot::erased))
        {
            tell_scheduler(&slot);
        }
    }
}

#[inline]
fn is_news(slot: &(impl Slot + ?Sized), after: Seen) -> bool {
    let runtime = &slot.head().runtime;
    let needs_rating = after.is_loaded() && (!after.has(Mark::Touched) || runtime.has_own_clock);
    !after.is_claimed()
        && (!after.is_done() || needs_rating || after.has(Mark::Followed) || runtime.is_observed())
}

#[cold]
fn tell_scheduler(slot: &Arc<dyn Slot>) {
    let runtime = &slot.head().runtime;
    let now = runtime.has_own_clock.then(|| runtime.now());
    let mut locked = runtime.lock();
    locked.released(slot);
    now.inspect(|&now| locked.stamp_release(slot.head(), now));
}
