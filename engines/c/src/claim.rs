//! Requests, assets and snapshots of every kind, behind one trait.

use std::any::Any;
use std::sync::Arc;

use sutler::{Asset, Info, Kind, Priority, Request};

use crate::abi::numbers::PENDING;
use crate::fault::{Fault, Result};

pub(crate) type AnyValue = Arc<dyn Any + Send + Sync>;

pub(crate) trait Claim: Send + Sync {
    fn kind(&self) -> &'static str;

    /// `None` until it has loaded.
    fn revision(&self) -> Option<u32>;

    /// The value as it is now, with its revision.
    fn value(&self) -> Result<(u32, AnyValue)>;

    fn info(&self) -> Option<Info>;

    fn duplicate(&self) -> Arc<dyn Claim>;

    fn wait(&self) -> Result<()> {
        Ok(())
    }

    fn set_priority(&self, _: Priority) {}
}

impl<T: Kind> Claim for Asset<T> {
    fn kind(&self) -> &'static str {
        T::NAME
    }

    fn revision(&self) -> Option<u32> {
        Some(self.revision())
    }

    fn value(&self) -> Result<(u32, AnyValue)> {
        Ok((self.revision(), self.snapshot()))
    }

    fn info(&self) -> Option<Info> {
        Some(self.info())
    }

    fn duplicate(&self) -> Arc<dyn Claim> {
        Arc::new(self.clone())
    }
}

impl<T: Kind> Claim for Request<T> {
    fn kind(&self) -> &'static str {
        T::NAME
    }

    fn revision(&self) -> Option<u32> {
        self.ready().map(Asset::revision)
    }

    fn value(&self) -> Result<(u32, AnyValue)> {
        let pending = || Fault::new(PENDING, "the asset has not loaded yet");
        self.ready().ok_or_else(|| self.error().map_or_else(pending, Fault::from))?.value()
    }

    fn info(&self) -> Option<Info> {
        Some(self.info())
    }

    fn duplicate(&self) -> Arc<dyn Claim> {
        Arc::new(self.clone())
    }

    fn wait(&self) -> Result<()> {
        Ok(self.wait().map(drop)?)
    }

    fn set_priority(&self, priority: Priority) {
        self.set_priority(priority);
    }
}

/// A value that follows no reload, and does not hold its asset.
#[derive(Clone)]
pub(crate) struct Snapshot {
    pub(crate) kind: &'static str,
    pub(crate) revision: u32,
    pub(crate) value: AnyValue,
}

impl Claim for Snapshot {
    fn kind(&self) -> &'static str {
        self.kind
    }

    fn revision(&self) -> Option<u32> {
        Some(self.revision)
    }

    fn value(&self) -> Result<(u32, AnyValue)> {
        Ok((self.revision, self.value.clone()))
    }

    fn info(&self) -> Option<Info> {
        None
    }

    fn duplicate(&self) -> Arc<dyn Claim> {
        Arc::new(self.clone())
    }
}
