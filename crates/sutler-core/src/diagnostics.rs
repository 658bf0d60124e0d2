//! What the runtime has done: the counts behind [`Stats`], the warnings that it gives once, and a
//! timeline for a tool. It only listens, so nothing that it holds changes what the runtime does.

mod devices;
mod stats;
pub(crate) mod timeline;

use std::any::TypeId;
use std::collections::{BTreeMap, BTreeSet};
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

pub use stats::{KindStats, SlowLoad, Stats};
use timeline::{Timeline, TimelineEventKind};

use crate::cache::{KindVtable, Slot, State, Status};
use crate::events::Event;
use crate::eviction::{Accounting, MemoryUsage};
use devices::PublishedDevices;

const MAX_SLOWEST: usize = 8;

/// How the game's requests found their assets. These are counted with no lock.
#[derive(Default)]
#[repr(align(128))] // Away from what the workers read.
pub(crate) struct HitCounts {
    hits: AtomicU64,
    misses: AtomicU64,
}

impl HitCounts {
    /// A remembered failure is neither.
    #[inline]
    pub(crate) fn count(&self, found: State) {
        if found.is_loaded() {
            self.hits.fetch_add(1, Relaxed);
        } else if !found.is_done() {
            self.misses.fetch_add(1, Relaxed);
        }
    }
}

#[derive(Default)]
pub(crate) struct Diagnostics {
    /// Those figures that are counted here. The rest are the accounting's.
    totals: Stats,
    kinds: BTreeMap<TypeId, KindStats>,
    timeline: Option<Box<Timeline>>,
    pub(crate) devices: PublishedDevices,
    /// The name of the strategy's type, here so that a tool need not wait for the evictor.
    strategy: &'static str,
    has_warned_of_budget: bool,
    unsized_kinds: BTreeSet<TypeId>,
}

impl Diagnostics {
    pub(crate) fn status_changed(&mut self, slot: &Slot, from: Status, to: Status) {
        if slot.is_staged {
            return;
        }
        let stats = self.kind(slot.kind());
        for (status, step) in [(to, 1), (from, -1)] {
            let count = match status {
                Status::Queued => &mut stats.queued,
                Status::Loading => &mut stats.loading,
                Status::Failed => &mut stats.failed,
                _ => continue,
            };
            *count = count.wrapping_add_signed(step);
        }
    }

    /// `new_bytes` leaves out equal content that was in memory already.
    pub(crate) fn loaded(&mut self, slot: &Slot, new_bytes: u64) {
        let (bytes, time) = (slot.bytes(), slot.load_time());
        let stats = self.kind(slot.kind());
        stats.loads.add(new_bytes);
        stats.load_time += time;
        let slowest = &mut self.totals.slowest;
        if slowest.get(MAX_SLOWEST - 1).is_none_or(|last| last.time < time) {
            let index = slowest.partition_point(|load| load.time >= time);
            slowest.insert(index, SlowLoad { key: slot.key(), bytes, time });
            slowest.truncate(MAX_SLOWEST);
        }
    }

    /// Counts something that has just happened to an asset of this size, and puts it on the timeline.
    pub(crate) fn count(&mut self, slot: &Slot, bytes: u64, event: TimelineEventKind) {
        match event {
            TimelineEventKind::Evicted => self.totals.evictions += 1,
            TimelineEventKind::Reloaded => self.totals.reloads += 1,
            TimelineEventKind::PrefetchUsed => self.totals.prefetches_used += 1,
            TimelineEventKind::PrefetchWasted => self.totals.prefetches_wasted += 1,
            _ => {}
        }
        if let Some(timeline) = &mut self.timeline {
            timeline.push(slot.kind().name, &slot.descriptor, bytes, Duration::ZERO, event);
        }
    }

    /// A prefetch was dropped before its value entered the cache.
    pub(crate) fn prefetch_refused(&mut self) {
        self.totals.prefetches_wasted += 1;
    }

    /// A thread of the game's has waited for this long.
    pub(crate) fn blocked(&mut self, time: Duration) {
        self.totals.blocked_time += time;
        self.totals.longest_block = self.totals.longest_block.max(time);
    }

    /// The warning to log for the first exceeded budget.
    pub(crate) fn budget_warning(&mut self, event: &Event) -> Option<String> {
        let Event::OverBudget { kind, bytes, budget } = event else { return None };
        let whose = kind.map_or(String::new(), |kind| format!("{kind} "));
        (!std::mem::replace(&mut self.has_warned_of_budget, true)).then(|| {
            format!(
                "{bytes} bytes of assets are in use, which is past the {whose}budget of {budget}"
            )
        })
    }

    pub(crate) fn silence_budget_warning(&mut self) {
        self.has_warned_of_budget = true;
    }

    /// The warning to log for the first value of a kind that does not say its size.
    pub(crate) fn size_warning(&mut self, kind: &'static KindVtable) -> Option<String> {
        if !self.unsized_kinds.insert(kind.id) {
            return None;
        }
        Some(format!(
            "the kind {} may own memory and has no `Kind::memory_size`, so budgets count the bytes \
             that it was loaded from; write that method to count it exactly",
            kind.name
        ))
    }

    pub(crate) fn set_strategy(&mut self, name: &'static str) {
        self.strategy = name;
    }

    pub(crate) fn strategy(&self) -> &'static str {
        self.strategy
    }

    pub(crate) fn reloads(&self) -> u64 {
        self.totals.reloads
    }

    pub(crate) fn stats(
        &mut self,
        hits: &HitCounts,
        accounting: &Accounting,
        slack_bytes: u64,
        cached_of: &dyn Fn(&'static KindVtable, &Accounting) -> MemoryUsage,
    ) -> Stats {
        for usage in accounting.kinds() {
            let (stats, all, cached) =
                (self.kind(usage.kind), usage.in_memory, cached_of(usage.kind, accounting));
            let count = all.count.saturating_sub(cached.count);
            stats.held = MemoryUsage { count, bytes: all.bytes.saturating_sub(cached.bytes) };
            (stats.budget, stats.cached, stats.shared) = (usage.budget(), cached, usage.shared);
        }
        let mut kinds: Vec<_> = self.kinds.values().cloned().collect();
        kinds.sort_by_key(|kind| kind.name);
        Stats {
            budget: accounting.budget(),
            bytes: accounting.bytes() + slack_bytes,
            asset_bytes: accounting.asset_bytes(),
            peak_asset_bytes: accounting.peak_asset_bytes(),
            slack_bytes,
            hits: hits.hits.load(Relaxed),
            misses: hits.misses.load(Relaxed),
            queue_depth: kinds.iter().map(|kind| kind.queued).sum(),
            kinds,
            ..self.totals.clone()
        }
    }

    /// There is one only while a tool is attached.
    pub(crate) fn timeline(&mut self) -> Option<&mut Timeline> {
        self.timeline.as_deref_mut()
    }

    pub(crate) fn set_timeline(&mut self, timeline: Option<Timeline>) -> Option<Box<Timeline>> {
        std::mem::replace(&mut self.timeline, timeline.map(Box::new))
    }

    /// The timeline's time, or zero if there is none.
    pub(crate) fn now(&self) -> Duration {
        self.timeline.as_ref().map_or(Duration::ZERO, |timeline| timeline.now())
    }

    fn kind(&mut self, kind: &'static KindVtable) -> &mut KindStats {
        let empty = || KindStats { name: kind.name, ..KindStats::default() };
        self.kinds.entry(kind.id).or_insert_with(empty)
    }
}

#[cfg(all(test, not(sutler_shuttle)))]
mod tests {
    use super::*;
    use crate::cache::fixture;

    #[test]
    fn the_statistics_follow_a_load_and_its_eviction() {
        let (mut diagnostics, slot) = (Diagnostics::default(), fixture::cached("a", 10));
        let stats = |diagnostics: &mut Diagnostics| {
            let (hits, accounting) = Default::default();
            diagnostics.stats(&hits, &accounting, 0, &|_, _| MemoryUsage::default())
        };
        diagnostics.status_changed(&slot, Status::Unloaded, Status::Queued);
        assert_eq!(stats(&mut diagnostics).queue_depth, 1);
        diagnostics.status_changed(&slot, Status::Queued, Status::Loaded);
        diagnostics.loaded(&slot, 10);
        diagnostics.count(&slot, 10, TimelineEventKind::Evicted);
        let stats = stats(&mut diagnostics);
        assert_eq!((stats.queue_depth, stats.kinds[0].loads.bytes, stats.evictions), (0, 10, 1));
    }
}
