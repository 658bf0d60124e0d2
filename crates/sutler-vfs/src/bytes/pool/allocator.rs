//! Where a pool's memory comes from, and how much of it is kept once it is free.

use std::sync::Arc;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

use super::slabs::Slabs;
use super::{Meter, pages};

/// Freeing keeps this much more than is retained, as free ranges never fit the next buffers exactly.
pub(super) const MARGIN: usize = 16 << 20;

pub(super) struct Allocator {
    pub(super) source: Source,
    /// The sum of the live [`Retention`]s.
    retained: AtomicUsize,
}

pub(super) enum Source {
    Slabs(Slabs),
    /// The heap, so that the pool keeps nothing beyond what the meter counts.
    Metered(Arc<dyn Meter>),
}

impl Allocator {
    pub(super) fn new(source: Source) -> Self {
        Self { source, retained: AtomicUsize::new(0) }
    }

    pub(super) fn retained(&self) -> usize {
        self.retained.load(Relaxed)
    }

    pub(super) fn slabs(&self) -> Option<&Slabs> {
        match &self.source {
            Source::Slabs(slabs) if pages::IS_SUPPORTED => Some(slabs),
            _ => None,
        }
    }

    pub(super) fn trim(&self) {
        if let Some(slabs) = self.slabs() {
            slabs.trim();
        }
    }

    pub(super) fn trim_to(&self, kept: usize) {
        if let Some(slabs) = self.slabs() {
            slabs.trim_to(kept, self.retained());
        }
    }

    pub(super) fn slack(&self) -> usize {
        self.slabs().map_or(0, Slabs::slack)
    }
}

/// While it lives, a pool [keeps freed memory](super::Pool::retain) for its next buffers. Dropping
/// it gives that memory back to the system, which can take a few milliseconds.
#[must_use = "the pool keeps the memory only until this is dropped"]
pub struct Retention {
    allocator: Arc<Allocator>,
    bytes: usize,
}

impl Retention {
    pub(super) fn new(allocator: &Arc<Allocator>, wanted: usize) -> Self {
        // No address space has more, and sums with the total cannot overflow.
        let granted = |total: usize| wanted.min(isize::MAX as usize - total);
        let (Ok(before) | Err(before)) =
            allocator.retained.fetch_update(Relaxed, Relaxed, |total| Some(total + granted(total)));
        Self { allocator: allocator.clone(), bytes: granted(before) }
    }
}

impl Drop for Retention {
    fn drop(&mut self) {
        self.allocator.retained.fetch_sub(self.bytes, Relaxed);
        self.allocator.trim_to(self.allocator.retained() + MARGIN);
    }
}

impl_debug!(Retention, bytes);
