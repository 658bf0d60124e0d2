//! The handle on a loaded asset whose kind is known only at run time.

use std::any::Any;
use std::fmt;
use std::sync::Arc;

use crate::cache::Claim;
use crate::{Asset, Info, Kind};

/// An asset's value, of any kind.
pub type AnyValue = Arc<dyn Any + Send + Sync>;

/// An [`Asset`] of any kind, for tools and bindings.
#[derive(Clone)]
pub struct AnyAsset(pub(crate) Claim);

impl AnyAsset {
    /// Its kind, status, revision, facts and preview.
    pub fn info(&self) -> Info {
        Info::new(self.0.slot())
    }

    /// As [`Asset::snapshot`].
    pub fn snapshot(&self) -> AnyValue {
        self.0.value().expect("a held asset keeps its value").into_any()
    }

    /// The typed handle, if its kind is `T`.
    pub fn downcast<T: Kind>(&self) -> Option<Asset<T>> {
        self.0.typed().map(Asset::new)
    }
}

impl<T: Kind> From<&Asset<T>> for AnyAsset {
    fn from(asset: &Asset<T>) -> Self {
        Self(Claim::on(asset.claim.slot()))
    }
}

impl fmt::Debug for AnyAsset {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("AnyAsset").field(&self.info()).finish()
    }
}
