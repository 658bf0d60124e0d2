//! Where a pool's memory comes from, and how much of it is kept once it is free.

use std::sync::Arc;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

use super::Meter;
use super::slabs::Slabs;
use super::spares::Spares;

/// Freeing keeps this much more than is retained, as free ranges never fit the next buffers exactly.
pub(super) const MARGIN: usize = 16 << 20;

pub(super) struct Allocator {
    pub(super) source: Source,
    /// The sum of the live [`Retention`]s.
    retained: AtomicUsize,
}

pub(super) enum Source {
    Slabs(Slabs),
    /// The heap, on systems that have no slabs.
    Heap(Spares),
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

    pub(super) fn trim(&self) {
        match &self.source {
            Source::Slabs(slabs) => slabs.trim(),
            _ => self.trim_to(0),
        }
    }

    pub(super) fn trim_to(&self, kept: usize) {
        match &self.source {
            Source::Slabs(slabs) => slabs.trim_to(kept, self.retained()),
            Source::Heap(spares) => spares.trim_to(kept),
            Source::Metered(_) => {}
        }
    }

    /// Gives back what freeing would not have kept.
    pub(super) fn trim_excess(&self) {
        let keeps_nothing = self.retained() == 0 && matches!(self.source, Source::Heap(_));
        self.trim_to(if keeps_nothing { 0 } else { self.retained() + MARGIN });
    }

    pub(super) fn slack(&self) -> usize {
        match &self.source {
            Source::Slabs(slabs) => slabs.slack(),
            Source::Heap(spares) => spares.slack(),
            Source::Metered(_) => 0,
        }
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
        self.allocator.trim_excess();
    }
}

impl_debug!(Retention, bytes);
