//! Carves blocks out of large mappings, best fit first.
//!
//! Every byte of a slab is in exactly one place: a block, the warm set (free, and likely backed by
//! memory), the cold set (free whole pages that the kernel has back), or a discard in progress.
#![allow(unsafe_code)]

use std::collections::BTreeMap;
use std::ops::{Range, RangeInclusive};
use std::ptr::NonNull;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Mutex, MutexGuard};

use super::allocator::MARGIN;
use super::pages::{self, HUGE_PAGE, Mapping};
use super::ranges::Ranges;
use crate::parallel::lock;

/// Blocks start and end on cache lines, so threads that fill neighbours do not contend.
pub(super) const GRAIN: usize = 64;
const SLAB: usize = 32 << 20;
/// How much turns warm at a time, so that small blocks lie end to end across pages.
const WARM_STEP: usize = 256 << 10;

#[derive(Default)]
pub(super) struct Slabs {
    free: Mutex<Free>,
    /// The size of the warm set, so that a budget can read it without waiting.
    slack: AtomicUsize,
}

#[derive(Default)]
struct Free {
    warm: Ranges,
    cold: Ranges,
    mappings: BTreeMap<usize, Mapping>,
}

impl Slabs {
    /// None on a system that has no slabs.
    pub(super) fn new() -> Option<Self> {
        Some(Self::default())
    }

    /// The start of `len` free bytes, where `len` is a multiple of [`GRAIN`].
    pub(super) fn take(&self, len: usize) -> Option<NonNull<u8>> {
        let mut free = lock(&self.free);
        let range = free.warm.take(len, len).or_else(|| {
            free.warm_up(len)?;
            free.warm.take(len, len)
        })?;
        self.slack.store(free.warm.total(), Relaxed);
        pages::pointer(range.start)
    }

    /// # Safety
    /// The bytes must have come from [`Self::take`], and nothing may refer to them any more.
    pub(super) unsafe fn give_back(&self, start: usize, len: usize, retained: usize) {
        let mut free = lock(&self.free);
        free.warm.add(start..start + len);
        let least = if retained > 0 { retained + MARGIN - HUGE_PAGE } else { 0 };
        self.cool(free, least..=retained + MARGIN, WARM_STEP);
    }

    pub(super) fn trim(&self) {
        self.cool(lock(&self.free), 0..=0, pages::page_size());
    }

    pub(super) fn trim_to(&self, kept: usize, retained: usize) {
        let least = if retained > 0 { kept.saturating_sub(WARM_STEP) } else { 0 };
        // A range of two pages is sure to have a whole one in it.
        self.cool(lock(&self.free), least..=kept, 2 * pages::page_size());
    }

    pub(super) fn slack(&self) -> usize {
        self.slack.load(Relaxed)
    }

    /// Discards warm ranges of at least `shortest` bytes, the longest first, until the size of the
    /// warm set is within `kept`. A range is discarded whole unless that would leave too little.
    fn cool(&self, mut free: MutexGuard<'_, Free>, kept: RangeInclusive<usize>, shortest: usize) {
        let mut excess = free.warm.total().saturating_sub(*kept.end());
        let chosen: Vec<_> = (free.warm.longest())
            .take_while(|range| {
                let wanted = excess > 0 && range.len() >= shortest;
                excess = excess.saturating_sub(range.len());
                wanted
            })
            .collect();

        let discarded: Vec<_> =
            chosen.into_iter().filter_map(|range| free.cut_pages(range, *kept.start())).collect();
        self.slack.store(free.warm.total(), Relaxed);
        // Discarding takes up to milliseconds, and other threads may be waiting for a block.
        drop(free);
        for range in discarded {
            // SAFETY: these pages were free, and are in neither set, so no one can take or unmap them.
            unsafe { pages::discard(range.clone()) };
            let emptied = lock(&self.free).add_cold(range);
            drop(emptied);
        }
    }
}

impl Free {
    /// Moves at least `len` adjoining bytes into the warm set.
    fn warm_up(&mut self, len: usize) -> Option<()> {
        let least = len.next_multiple_of(pages::page_size());
        let most = least.max(WARM_STEP);
        let range = self.cold.take(least, most).or_else(|| {
            let mapping = Mapping::new(least.next_multiple_of(HUGE_PAGE).max(SLAB))?;
            self.cold.add(mapping.usable());
            self.mappings.insert(mapping.usable().start, mapping);
            self.cold.take(least, most)
        })?;
        self.warm.add(range);
        Some(())
    }

    /// Takes whole pages off the end of a warm range, and leaves `least` bytes in the warm set.
    fn cut_pages(&mut self, range: Range<usize>, least: usize) -> Option<Range<usize>> {
        let most = self.warm.total().saturating_sub(least).min(range.len());
        let whole = whole_units(&(range.end - most..range.end), pages::page_size())?;
        self.warm.remove(range.clone());
        self.warm.add(range.start..whole.start);
        self.warm.add(whole.end..range.end);
        Some(whole)
    }

    /// Records discarded pages, and returns their mapping if all of it is now cold.
    fn add_cold(&mut self, range: Range<usize>) -> Option<Mapping> {
        let merged = self.cold.add(range.clone());
        if self.mappings.get(&merged.start).is_some_and(|mapping| mapping.usable() == merged) {
            self.cold.remove(merged.clone());
            return self.mappings.remove(&merged.start);
        }
        // The kernel would in time fill a partly used huge page up again, unless told not to.
        let touched = range.start / HUGE_PAGE * HUGE_PAGE..range.end.next_multiple_of(HUGE_PAGE);
        pages::prefer_huge_pages(touched, false);
        if let Some(empty) = whole_units(&merged, HUGE_PAGE) {
            pages::prefer_huge_pages(empty, true);
        }
        None
    }
}

/// The longest part of `range` that starts and ends on a multiple of `unit`.
fn whole_units(range: &Range<usize>, unit: usize) -> Option<Range<usize>> {
    Some(range.start.next_multiple_of(unit)..range.end / unit * unit)
        .filter(|whole| !whole.is_empty())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn freeing_everything_in_any_order_unmaps_every_slab() {
        let mut random = fastrand::Rng::with_seed(1);
        let slabs = Slabs::default();
        let mut blocks = Vec::new();
        for _ in 0..3000 {
            let most = 2 << random.u32(5..17);
            let len = GRAIN * random.usize(1..most);
            blocks.push((slabs.take(len).unwrap().addr().get(), len));
            if random.u8(..3) == 0 {
                let (start, len) = blocks.swap_remove(random.usize(..blocks.len()));
                // SAFETY: it was taken above, and is no longer listed.
                unsafe { slabs.give_back(start, len, 0) };
            }
        }
        assert!(lock(&slabs.free).mappings.len() > 1);
        blocks.sort_unstable();
        assert!(blocks.windows(2).all(|pair| pair[0].0 + pair[0].1 <= pair[1].0), "blocks overlap");

        random.shuffle(&mut blocks);
        for (start, len) in blocks {
            // SAFETY: each was taken above, and is given back once.
            unsafe { slabs.give_back(start, len, 0) };
        }
        slabs.trim();
        let free = lock(&slabs.free);
        assert_eq!((free.mappings.len(), free.warm.total(), free.cold.total()), (0, 0, 0));
    }
}
