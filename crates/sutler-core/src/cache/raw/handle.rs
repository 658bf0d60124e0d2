//! A reference that is counted in its target's state word.
//!
//! All of a target's handles share one count of its `Arc`: the first takes it, and the last gives it
//! up. An `Arc` in each handle costs two more atomic operations, which is 5 ns in the 35 that it takes
//! to ask again for an asset that is in use.

use std::any::Any;
use std::mem::ManuallyDrop;
use std::ops::Deref;
use std::sync::Arc;

use super::cell::AnyCell;
use super::state::{AtomicState, State};

/// What a [`Handle`] points to.
#[repr(C)] // A lookup and a read touch the end of the header, the state and the cell.
pub(crate) struct Counted<H, C: ?Sized> {
    header: H,
    pub(crate) state: AtomicState,
    pub(crate) cell: C,
}

impl<H, C> From<(H, C)> for Counted<H, C> {
    fn from((header, cell): (H, C)) -> Self {
        Self { header, state: AtomicState::new(), cell }
    }
}

impl<H, C: ?Sized> Deref for Counted<H, C> {
    type Target = H;

    #[inline]
    fn deref(&self) -> &H {
        &self.header
    }
}

/// Hears that a handle has been dropped.
pub(crate) trait Release {
    /// Whether [`Self::released`] is to be called even if other handles are left.
    fn hears_every_release(&self) -> bool;

    fn released(self: Arc<Self>, after: State);
}

pub(crate) struct Handle<H, C: ?Sized>(ManuallyDrop<Arc<Counted<H, C>>>)
where
    Counted<H, C>: Release;

impl<H, C: ?Sized> Handle<H, C>
where
    Counted<H, C>: Release,
{
    /// Also returns the state from before.
    #[inline]
    pub(crate) fn new(target: &Arc<Counted<H, C>>) -> (Self, State) {
        let before = target.state.add_handle();
        if !before.has_handles() {
            std::mem::forget(target.clone());
        }
        // SAFETY: the copy is never dropped as such, and the shared count outlasts it. Whoever
        // added the first handle takes that count before its own handle can go.
        (Self(ManuallyDrop::new(unsafe { std::ptr::read(target) })), before)
    }
}

impl<H> Handle<H, dyn AnyCell>
where
    Counted<H, dyn AnyCell>: Release,
{
    /// Another handle on the same target, if its cell is a `C`.
    pub(crate) fn downcast_cell<C: AnyCell>(&self) -> Option<Handle<H, C>>
    where
        Counted<H, C>: Release,
    {
        (&self.0.cell as &dyn Any).is::<C>().then(|| {
            let target = Arc::into_raw(Arc::clone(&self.0));
            // SAFETY: the `Arc` was made as one of a `Counted<H, C>`, as its cell's type shows.
            Handle::new(&unsafe { Arc::from_raw(target.cast::<Counted<H, C>>()) }).0
        })
    }
}

impl<H, C: ?Sized> Deref for Handle<H, C>
where
    Counted<H, C>: Release,
{
    type Target = Arc<Counted<H, C>>;

    #[inline]
    fn deref(&self) -> &Self::Target {
        &self.0
    }
}

impl<H, C: ?Sized> Clone for Handle<H, C>
where
    Counted<H, C>: Release,
{
    #[inline]
    fn clone(&self) -> Self {
        Self::new(&self.0).0
    }
}

impl<H, C: ?Sized> Drop for Handle<H, C>
where
    Counted<H, C>: Release,
{
    #[inline]
    fn drop(&mut self) {
        let listening = self.0.hears_every_release().then(|| Arc::clone(&self.0));
        // From here on another thread may free the target, unless this was the last handle.
        let after = self.0.state.remove_handle();
        // SAFETY: the last handle owns the shared count, and `self.0` is not used again.
        let last = (!after.has_handles()).then(|| unsafe { ManuallyDrop::take(&mut self.0) });
        if let Some(target) = listening.or(last) {
            target.released(after);
        }
    }
}
