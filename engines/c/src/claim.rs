//! Requests, assets and snapshots of every kind, behind one trait.

use std::any::Any;
use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering};

use sutler::{Asset, Info, Kind, Priority, Request};

use crate::abi::numbers::PENDING;
use crate::fault::{Fault, Result};

pub(crate) type AnyValue = Arc<dyn Any + Send + Sync>;

pub(crate) trait Claim: Send + Sync {
    fn kind(&self) -> &'static str;

    /// `None` until it has loaded, and from then on always the same.
    fn revision_counter(&self) -> Option<&AtomicU32>;

    fn revision(&self) -> Option<u32> {
        self.revision_counter().map(|counter| counter.load(Ordering::Acquire))
    }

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

    fn revision_counter(&self) -> Option<&AtomicU32> {
        Some(self.revision_counter())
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

    fn revision_counter(&self) -> Option<&AtomicU32> {
        self.ready().map(Asset::revision_counter)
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
pub(crate) struct Snapshot {
    kind: &'static str,
    revision: AtomicU32,
    value: AnyValue,
}

impl Snapshot {
    pub(crate) fn claim(kind: &'static str, (revision, value): (u32, AnyValue)) -> Arc<dyn Claim> {
        Arc::new(Self { kind, revision: revision.into(), value })
    }

    fn content(&self) -> (u32, AnyValue) {
        (self.revision.load(Ordering::Relaxed), self.value.clone())
    }
}

impl Claim for Snapshot {
    fn kind(&self) -> &'static str {
        self.kind
    }

    fn revision_counter(&self) -> Option<&AtomicU32> {
        Some(&self.revision)
    }

    fn value(&self) -> Result<(u32, AnyValue)> {
        Ok(self.content())
    }

    fn info(&self) -> Option<Info> {
        None
    }

    fn duplicate(&self) -> Arc<dyn Claim> {
        Self::claim(self.kind, self.content())
    }
}
