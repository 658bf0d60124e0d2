//! The handle on a loaded asset whose kind is known only at run time.

use std::any::Any;
use std::fmt;
use std::sync::Arc;

use super::{Asset, Info, Kind};
use crate::cache::StrongRef;

/// An asset's value, of any kind.
pub type AnyValue = Arc<dyn Any + Send + Sync>;

/// An [`Asset`] of any kind, for tools and bindings.
#[derive(Clone)]
pub struct AnyAsset(pub(crate) StrongRef);

impl AnyAsset {
    /// Its kind, status, revision, facts and preview.
    pub fn info(&self) -> Info {
        Info::new(Arc::clone(&self.0))
    }

    /// As [`Asset::snapshot`].
    pub fn snapshot(&self) -> AnyValue {
        self.0.value().expect("a held asset keeps its value").data
    }

    /// The typed handle, if its kind is `T`.
    pub fn downcast<T: Kind>(&self) -> Option<Asset<T>> {
        self.0.downcast_cell().map(Asset::new)
    }
}

impl<T: Kind> From<&Asset<T>> for AnyAsset {
    fn from(asset: &Asset<T>) -> Self {
        Self(StrongRef::new(&asset.slot.slot()).0)
    }
}

impl fmt::Debug for AnyAsset {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("AnyAsset").field(&self.info()).finish()
    }
}
