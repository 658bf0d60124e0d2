//! The handle on a loaded asset.

use std::fmt;
use std::hash::{Hash, Hasher};
use std::ops::Deref;
use std::sync::Arc;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::{Acquire, Relaxed};

use super::{AsKey, Info, Key, Kind};
use crate::cache::{AssetId, Cell, Guard, StrongRef};
use crate::error::Result;

/// A strong reference to a loaded asset. It always has a value, even after its manager is dropped.
///
/// Clones share the asset, and compare equal. When the last is dropped the asset is
/// [cached](crate::Status::Cached).
pub struct Asset<T: Kind> {
    pub(crate) slot: StrongRef<Cell<T>>,
    /// Where the value was at the last read.
    hint: AtomicUsize,
}

impl<T: Kind> Asset<T> {
    pub(crate) fn new(slot: StrongRef<Cell<T>>) -> Self {
        Self { slot, hint: AtomicUsize::new(0) }
    }

    /// Borrows the value, without a lock or an allocation.
    ///
    /// If the asset is replaced meanwhile, the borrow keeps the old value and delays no one.
    #[inline]
    pub fn read(&self) -> Ref<'_, T> {
        Ref(self.slot.cell.read(&self.hint).expect(HAS_VALUE))
    }

    /// The value as it is now, to keep or to send elsewhere. It does not follow replacements,
    /// and does not count as a holder.
    pub fn snapshot(&self) -> Arc<T> {
        self.slot.cell.snapshot().expect(HAS_VALUE)
    }

    /// How often its value has been replaced. Compare this each frame to see a reload, and read
    /// it before the value.
    #[inline]
    pub fn revision(&self) -> u32 {
        self.slot.revision.load(Acquire)
    }

    /// Loads it again for this handle alone, with all that it consumes, and blocks until then.
    /// Every other holder stays on the old value, as this one does if the load fails.
    ///
    /// The handle then has a copy of its own, with a new [id](Self::id), that later reloads do
    /// not reach. Load its [key](Self::key) to share again.
    #[track_caller]
    pub fn reload_alone(&mut self) -> Result<()> {
        let copy = self.slot.owner().load_copy(&**self.slot)?;
        copy.revision.store(self.revision().wrapping_add(1), Relaxed);
        *self = Self::new(copy.downcast_cell().expect("a copy is of its asset's kind"));
        Ok(())
    }

    /// What tells it from every other asset.
    pub fn id(&self) -> AssetId {
        self.slot.id
    }

    /// A key that names it.
    pub fn key(&self) -> Key<T> {
        Key::from(&*self.slot.descriptor)
    }

    /// Its kind, path, size, status and dependencies.
    pub fn info(&self) -> Info {
        Info::new(self.slot.slot())
    }
}

const HAS_VALUE: &str = "a held asset keeps its value";

impl<T: Kind> Clone for Asset<T> {
    fn clone(&self) -> Self {
        Self::new(self.slot.clone())
    }
}

impl<T: Kind> AsKey<T> for Asset<T> {
    fn descriptor(&self) -> &str {
        &self.slot.descriptor
    }
}

impl<T: Kind> PartialEq for Asset<T> {
    fn eq(&self, other: &Self) -> bool {
        self.id() == other.id()
    }
}

impl<T: Kind> Eq for Asset<T> {}

impl<T: Kind> Hash for Asset<T> {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.id().hash(state);
    }
}

impl<T: Kind> fmt::Debug for Asset<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Asset").field(&self.info()).finish()
    }
}

/// A borrow of an [`Asset`]'s value. Keep it briefly; to keep a value, take a
/// [snapshot](Asset::snapshot).
pub struct Ref<'a, T>(Guard<'a, T>);

impl<T> Deref for Ref<'_, T> {
    type Target = T;

    #[inline]
    fn deref(&self) -> &T {
        &self.0
    }
}

impl<T: fmt::Debug> fmt::Debug for Ref<'_, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        (**self).fmt(f)
    }
}
