//! Carves blocks out of large mappings, best fit first.
//!
//! Every byte of a slab is in exactly one place: a block, the warm set (free, committed, and likely
//! backed by memory), the cold set (free whole pages that the system has back), or with a thread
//! that is moving it between those sets, which it does without the lock.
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
/// How much turns warm at a time, so that small blocks lie end to end and share one prefault.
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
    /// The start of `len` free bytes, where `len` is a multiple of [`GRAIN`].
    pub(super) fn take(&self, len: usize) -> Option<NonNull<u8>> {
        let mut free = lock(&self.free);
        let mut taken = free.warm.take(len, len);
        if taken.is_none() {
            free = self.warm_up(free, len)?;
            taken = free.warm.take(len, len);
        }
        self.slack.store(free.warm.total(), Relaxed);
        NonNull::new(pages::pointer(taken?.start))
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
        let ends = lock(&self.free).take_cold_ends();
        self.discard(ends);
    }

    pub(super) fn trim_to(&self, kept: usize, retained: usize) {
        let least = if retained > 0 { kept.saturating_sub(WARM_STEP) } else { 0 };
        // A range of two pages is sure to have a whole one in it.
        self.cool(lock(&self.free), least..=kept, 2 * pages::page_size());
    }

    pub(super) fn slack(&self) -> usize {
        self.slack.load(Relaxed)
    }

    /// Moves at least `len` adjoining bytes into the warm set, and releases the lock meanwhile.
    ///
    /// It keeps a whole cold range for that time. So threads that warm at once are in different
    /// slabs, where they share no page table and no huge page, and each one's blocks lie end to end.
    fn warm_up<'a>(
        &'a self,
        mut free: MutexGuard<'a, Free>,
        len: usize,
    ) -> Option<MutexGuard<'a, Free>> {
        let least = len.next_multiple_of(pages::page_size());
        let cold = free.cold.take(least, usize::MAX).or_else(|| free.add_slab(least))?;
        drop(free);
        let step = cold.start..cold.start + least.max(WARM_STEP).min(cold.len());
        if !pages::commit(step.clone()) {
            self.add_cold(cold);
            return None;
        }
        prefault(step.clone());
        let mut free = lock(&self.free);
        free.cold.add(step.end..cold.end);
        free.warm.add(step);
        Some(free)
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
        self.discard(discarded);
    }

    /// Gives back free pages that have been taken out of both sets. Any that the system may have
    /// unmapped by failing are never used again.
    fn discard(&self, ranges: Vec<Range<usize>>) {
        for range in ranges {
            // SAFETY: these pages were free, and are in neither set, so no one can take or unmap them.
            if unsafe { pages::decommit(range.clone()) } {
                self.add_cold(range);
            }
        }
    }

    fn add_cold(&self, range: Range<usize>) {
        let emptied = lock(&self.free).add_cold(range);
        drop(emptied);
    }
}

/// Maps the first pages of a range, which costs less than a fault for each.
///
/// A damaged file can ask for gigabytes and never fill them, so this stops at what freeing may keep
/// anyway. It goes in steps, because the game's own calls to map memory wait for each.
fn prefault(range: Range<usize>) {
    let end = range.start + range.len().min(MARGIN);
    for start in (range.start..end).step_by(WARM_STEP) {
        if !pages::prefault(start..end.min(start + WARM_STEP)) {
            break;
        }
    }
}

impl Free {
    /// Adds a slab of at least `len` bytes, and gives all of it to the caller.
    fn add_slab(&mut self, len: usize) -> Option<Range<usize>> {
        let mapping = Mapping::new(len.next_multiple_of(HUGE_PAGE).max(SLAB))?;
        let usable = mapping.usable();
        self.mappings.insert(usable.start, mapping);
        Some(usable)
    }

    /// Takes the cold end of each slab, which is in memory as far as a huge page reaches into it.
    fn take_cold_ends(&mut self) -> Vec<Range<usize>> {
        let ends = self.mappings.values().map(|mapping| mapping.usable().end);
        ends.filter_map(|end| self.cold.take_ending_at(end)).collect()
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
mod tests;
