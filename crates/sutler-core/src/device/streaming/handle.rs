//! The game's handle on a streamed asset, and what it can learn through that.

use std::fmt;
use std::marker::PhantomData;
use std::sync::Arc;

use super::inbox::{Inbox, Notice};
use crate::error::Error;

/// A [streamed](crate::Device::stream) asset. Dropping the last clone frees all its levels, in the
/// next update. Any thread can have one.
#[must_use = "dropping the last one frees the asset"]
pub struct Streamed<T> {
    /// Copies from `holder`, so that a report touches no other memory.
    index: usize,
    inbox_address: usize,
    holder: Arc<Holder>,
    kind: PhantomData<fn() -> T>,
}

/// What the clones of a handle share.
pub(super) struct Holder {
    pub(super) index: usize,
    pub(super) descriptor: Arc<str>,
    pub(super) inbox: Arc<Inbox>,
}

impl Drop for Holder {
    fn drop(&mut self) {
        self.inbox.push(Notice::Released(self.index));
    }
}

impl<T> Streamed<T> {
    pub(super) fn new(holder: Arc<Holder>) -> Self {
        let inbox_address = Arc::as_ptr(&holder.inbox).addr();
        Self { index: holder.index, inbox_address, holder, kind: PhantomData }
    }

    /// The descriptor that it was first asked for by.
    pub fn descriptor(&self) -> &str {
        &self.holder.descriptor
    }

    /// Its index in the streamer that has this inbox.
    #[inline]
    pub(super) fn index_in(&self, inbox: &Arc<Inbox>) -> usize {
        assert!(self.inbox_address == Arc::as_ptr(inbox).addr(), "{self:?} is another device's");
        self.index
    }
}

impl<T> Clone for Streamed<T> {
    fn clone(&self) -> Self {
        Self::new(self.holder.clone())
    }
}

/// Handles are equal when they are of one asset on one device.
impl<T> PartialEq for Streamed<T> {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.holder, &other.holder)
    }
}

impl<T> fmt::Debug for Streamed<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Streamed").field(&self.descriptor()).finish()
    }
}

/// Which of a streamed asset's levels a device has. Level 0 is the finest, and the numbers are all 0
/// until the coarse levels have loaded.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Residency {
    /// How many levels the whole asset has.
    pub levels: u32,
    /// The first of those that are always there.
    pub coarse: u32,
    /// The finest that its size on screen or its pin calls for.
    pub wanted: u32,
    /// The first level of its object, if it has one yet.
    pub resident: Option<u32>,
    /// The size of that object, and of any that is being written to replace it. Assets of equal
    /// content share those.
    pub bytes: u64,
    /// A number that changes whenever another object takes that one's place. When it does, make again
    /// what you made from the object, such as a bind group.
    pub revision: u64,
    /// Why it, a reload of it or one of its levels could not be had.
    pub error: Option<Error>,
}
