//! The handle on a loaded asset.

use std::fmt;
use std::hash::{Hash, Hasher};
use std::ops::Deref;
use std::sync::Arc;
use std::sync::atomic::Ordering::{Acquire, Relaxed};

use crate::cache::{Claim, Guard, Lens, Slot, Typed};
use crate::reload::Drafts;
use crate::{AsKey, AssetId, Info, Key, Kind, Result};

/// A counted claim on a loaded asset. It always has a value, even after its manager is dropped.
///
/// Clones share the asset, and compare equal. When the last is dropped the asset is
/// [cached](crate::Status::Cached).
pub struct Asset<T: Kind> {
    pub(crate) claim: Lens<T>,
}

impl<T: Kind> Asset<T> {
    pub(crate) fn new(claim: Claim<Typed<T>>) -> Self {
        Self { claim: Lens::new(claim) }
    }

    /// Borrows the value, without a lock or an allocation.
    ///
    /// If the asset is replaced meanwhile, the borrow keeps the old value and delays no one.
    #[inline]
    pub fn read(&self) -> Ref<'_, T> {
        Ref(self.claim.read().expect(HAS_VALUE))
    }

    /// The value as it is now, to keep or to send elsewhere. It does not follow replacements,
    /// and does not count as a holder.
    pub fn snapshot(&self) -> Arc<T> {
        self.claim.snapshot().expect(HAS_VALUE)
    }

    /// How often its value has been replaced. Compare this each frame to see a reload, and read
    /// it before the value.
    #[inline]
    pub fn revision(&self) -> u32 {
        self.claim.head().revision.load(Acquire)
    }

    /// Loads it again for this handle alone, with all that it consumes, and blocks until then.
    /// Every other holder stays on the old value, as this one does if the load fails.
    ///
    /// The handle then has a copy of its own, with a new [id](Self::id), that later reloads do
    /// not reach. Load its [key](Self::key) to share again.
    #[track_caller]
    pub fn reload_alone(&mut self) -> Result<()> {
        let copy = Drafts::load_alone(self.claim.head())?;
        copy.head().revision.store(self.revision().wrapping_add(1), Relaxed);
        *self = Self::new(copy);
        Ok(())
    }

    /// What tells it from every other asset.
    pub fn id(&self) -> AssetId {
        self.claim.head().id
    }

    /// A key that names it.
    pub fn key(&self) -> Key<T> {
        Key::from(&*self.claim.head().descriptor)
    }

    /// Its kind, path, size, status and dependencies.
    pub fn info(&self) -> Info {
        Info::new(self.claim.slot())
    }
}

const HAS_VALUE: &str = "a held asset keeps its value";

impl<T: Kind> Clone for Asset<T> {
    fn clone(&self) -> Self {
        Self::new(self.claim.clone())
    }
}

impl<T: Kind> AsKey<T> for Asset<T> {
    fn descriptor(&self) -> &str {
        &self.claim.head().descriptor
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
