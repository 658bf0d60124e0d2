//! The bytes in memory against the budgets, and the slots that the evictor has yet to rate. It lives
//! under the runtime's lock.

use std::any::TypeId;
use std::collections::hash_map::Entry;
use std::collections::{BTreeMap, VecDeque};
use std::sync::Arc;
use std::time::Duration;

use sutler_vfs::Pool;
use sutler_vfs::hash::HashMap;

use super::strategy::MemoryUsage;
use crate::cache::{AssetId, Contents, Deduplicated, Flag, KindVtable, Slot};
use crate::events::Event;

/// What the runtime itself takes for an asset, so that many tiny ones cannot outgrow a budget.
pub(super) const OVERHEAD: u64 = 400;
/// With this many dirty slots, a thread that has loaded something rates them.
const MAX_BACKLOG: usize = 256;

#[derive(Clone, Copy, Default)]
struct Budget {
    limit: Option<u64>,
    /// Kept free for values that are about to enter.
    reserved: u64,
    /// Whether observers were last told that it is exceeded.
    is_reported: bool,
}

/// What one kind has in memory.
pub(crate) struct KindUsage {
    pub(crate) kind: &'static KindVtable,
    pub(crate) in_memory: MemoryUsage,
    /// The part of that which other assets count too.
    pub(crate) shared: MemoryUsage,
    budget: Budget,
}

impl KindUsage {
    pub(crate) fn budget(&self) -> Option<u64> {
        self.budget.limit
    }

    /// How many bytes must go, for `extra` more to fit.
    fn excess(&self, extra: u64) -> u64 {
        let bytes = (self.in_memory.bytes + self.budget.reserved).saturating_add(extra);
        self.budget.limit.map_or(0, |limit| bytes.saturating_sub(limit))
    }
}

/// A slot for the evictor to rate.
pub(super) struct Dirty {
    pub(super) slot: Arc<Slot>,
    pub(super) released_at: Option<Duration>,
    /// Whether it alone is past a budget, and so cannot stay.
    pub(super) is_oversized: bool,
}

#[derive(Default)]
pub(crate) struct Accounting {
    /// By name first, so that their order is the same in every build.
    kinds: BTreeMap<(&'static str, TypeId), KindUsage>,
    /// With shared memory counted each time.
    in_memory: MemoryUsage,
    /// How much of that is counted more than once.
    overlap: u64,
    peak_asset_bytes: u64,
    budget: Budget,
    /// For each value that is shared, by its address, how many assets in memory include it.
    sharers: HashMap<usize, u32>,
    /// For each deduplicated value, by its address, how many assets of each kind include it.
    holders: HashMap<usize, BTreeMap<TypeId, u32>>,
    /// Its slack, which is memory that it keeps and no buffer uses, counts against the budget.
    pool: Pool,
    /// The slack that the last trim could not give back, as it lies between buffers.
    pub(super) stuck_slack: u64,
    pub(super) dirty: VecDeque<Arc<Slot>>,
    /// When those were released. This is kept only for a game's own clock, which can jump
    /// between two frames.
    released_at: HashMap<AssetId, Duration>,
    /// How many assets the evictor could evict, when it last looked.
    pub(super) evictable: usize,
    is_closed: bool,
}

impl Accounting {
    pub(crate) fn new(pool: Pool) -> Self {
        Self { pool, ..Self::default() }
    }

    /// The manager's, or one kind's.
    pub(crate) fn set_budget(&mut self, kind: Option<&'static KindVtable>, limit: Option<u64>) {
        match kind {
            Some(kind) => self.usage(kind).budget.limit = limit,
            None => self.budget.limit = limit,
        }
    }

    /// Counts what a slot has now in place of what it had.
    pub(crate) fn replaced(&mut self, slot: &Slot, old: &Contents) {
        if old.address != 0 {
            self.remove(slot.kind(), old);
        }
        if slot.address() != 0 {
            self.add(slot);
        }
    }

    /// Has the evictor rate a slot again.
    pub(crate) fn mark_dirty(&mut self, slot: &Arc<Slot>) {
        if !self.is_closed && !slot.state.set(Flag::Dirty).has(Flag::Dirty) {
            self.dirty.push_back(slot.clone());
        }
    }

    pub(crate) fn set_release_time(&mut self, slot: &Slot, now: Duration) {
        if slot.state.get().has(Flag::Dirty) && !self.is_closed {
            self.released_at.insert(slot.id, now);
        }
    }

    /// Keeps room free for a value that is about to enter, if evicting could make any. The caller
    /// then evicts, and [gives the room back](Self::unreserve).
    pub(crate) fn reserve(&mut self, slot: &Slot, bytes: u64) -> bool {
        let kind = slot.kind();
        let reserves = self.could_make_room(Some(kind), bytes)
            && (slot.state.get().is_referenced() || !self.is_oversized(kind, bytes));
        if reserves {
            self.budget.reserved += bytes + OVERHEAD;
            self.usage(kind).budget.reserved += bytes;
        }
        reserves
    }

    pub(crate) fn unreserve(&mut self, slot: &Slot, bytes: u64) {
        self.budget.reserved -= bytes + OVERHEAD;
        self.usage(slot.kind()).budget.reserved -= bytes;
    }

    /// Whether a budget needs something done that could be done.
    pub(crate) fn is_under_pressure(&mut self) -> bool {
        let is_news = |(_, budget, bytes): (_, &mut Budget, u64)| {
            budget.limit.is_some_and(|limit| bytes > limit) && !budget.is_reported
        };
        self.could_make_room(None, 0)
            || self.slack_to_keep().is_some()
            || self.budgets().any(is_news)
    }

    pub(crate) fn needs_evictor(&mut self) -> bool {
        self.has_backlog() || self.is_under_pressure()
    }

    pub(crate) fn has_backlog(&self) -> bool {
        self.dirty.len() >= MAX_BACKLOG
    }

    /// An event for each budget that has come to be exceeded, or met again. Call it when nothing
    /// more can be evicted.
    pub(crate) fn budget_changes(&mut self) -> Vec<Event> {
        let (mut events, is_settled) = (Vec::new(), self.dirty.is_empty());
        for (kind, budget, bytes) in self.budgets().filter(|_| is_settled) {
            let exceeded = budget.limit.filter(|&limit| bytes > limit);
            if std::mem::replace(&mut budget.is_reported, exceeded.is_some()) != exceeded.is_some()
            {
                events.push(match exceeded {
                    Some(budget) => Event::OverBudget { kind, bytes, budget },
                    None => Event::WithinBudget { kind },
                });
            }
        }
        events
    }

    pub(crate) fn budget(&self) -> Option<u64> {
        self.budget.limit
    }

    pub(crate) fn kinds(&self) -> impl Iterator<Item = &KindUsage> {
        self.kinds.values()
    }

    pub(crate) fn asset_bytes(&self) -> u64 {
        self.in_memory.bytes.saturating_sub(self.overlap)
    }

    pub(crate) fn peak_asset_bytes(&self) -> u64 {
        self.peak_asset_bytes
    }

    /// All that counts against the budget, but the slack.
    pub(crate) fn bytes(&self) -> u64 {
        self.asset_bytes() + self.in_memory.count as u64 * OVERHEAD
    }

    /// How many assets of a kind include the deduplicated value at this address.
    pub(super) fn holders_of(&self, address: usize, kind: &KindVtable) -> u32 {
        self.holders.get(&address).and_then(|kinds| kinds.get(&kind.id)).copied().unwrap_or(0)
    }

    /// The size of an asset in memory, without what others of its kind have too.
    pub(crate) fn own_bytes(&self, slot: &Slot) -> u64 {
        let record = slot.record();
        let is_common =
            |own: &&Arc<Deduplicated>| self.holders_of(own.value.address(), slot.kind()) > 1;
        slot.bytes()
            - record.deduplicated().iter().filter(is_common).map(|own| own.bytes).sum::<u64>()
    }

    /// The addresses of the values that several assets in memory include.
    pub(crate) fn shared_values(&self) -> Vec<usize> {
        let holders = self.holders.iter().map(|(address, kinds)| (*address, kinds.values().sum()));
        let sharers = self.sharers.iter().map(|(address, count)| (*address, *count));
        sharers.chain(holders).filter(|(_, count)| *count > 1).map(|(address, _)| address).collect()
    }

    /// Returns the dirty slots, which keep the runtime alive.
    pub(crate) fn close(&mut self) -> impl Send + use<> {
        self.is_closed = true;
        std::mem::take(&mut self.dirty)
    }

    /// Has a slot rated before those that are dirty already.
    pub(super) fn mark_dirty_first(&mut self, slot: &Arc<Slot>) {
        if !slot.state.set(Flag::Dirty).has(Flag::Dirty) {
            self.dirty.push_front(slot.clone());
        }
    }

    /// Also gives the manager's budget, which the strategy is told with each.
    pub(super) fn take_dirty(&mut self, max_count: usize) -> (Vec<Dirty>, Option<u64>) {
        let mut batch = Vec::with_capacity(self.dirty.len().min(max_count));
        while batch.len() < max_count
            && let Some(slot) = self.dirty.pop_front()
        {
            let released_at = self.released_at.remove(&slot.id);
            let is_oversized = self.is_oversized(slot.kind(), slot.bytes());
            batch.push(Dirty { slot, released_at, is_oversized });
        }
        if self.dirty.is_empty() {
            self.dirty.shrink_to(MAX_BACKLOG);
        }
        // Until they are ranked, a load must not think that there is nothing to evict.
        self.evictable += batch.len();
        (batch, self.budget.limit)
    }

    /// Each kind whose budget is exceeded, and then `None` if the manager's is.
    pub(super) fn exceeded(&self) -> impl Iterator<Item = Option<&'static KindVtable>> {
        let kinds = self.kinds().filter(|usage| usage.excess(0) > 0);
        kinds.map(|usage| Some(usage.kind)).chain((self.excess(0) > 0).then_some(None))
    }

    /// How many bytes must go for a new value to fit: of its kind, and of any kind.
    pub(super) fn room_needed(&mut self, kind: &'static KindVtable, bytes: u64) -> (u64, u64) {
        (self.usage(kind).excess(bytes), self.excess(bytes.saturating_add(OVERHEAD)))
    }

    /// The slack to trim the pool down to, if it has more than that.
    pub(super) fn slack_to_keep(&self) -> Option<u64> {
        let limit = self.budget.limit?;
        let kept = match limit.checked_sub(self.bytes() + self.budget.reserved) {
            Some(room) if self.evictable == 0 => room,
            room => room.unwrap_or(0).max(self.wanted_slack(limit)),
        };
        (self.pool.slack() > kept.max(self.stuck_slack)).then_some(kept)
    }

    /// Slack that is worth evicting for: buffers reuse it, which spares them their page faults.
    fn wanted_slack(&self, budget: u64) -> u64 {
        (budget / 16).min(16 << 20).max(self.pool.retained().min(budget / 2))
    }

    /// How many bytes must go, for `extra` more to fit the manager's budget.
    fn excess(&self, extra: u64) -> u64 {
        self.budget.limit.map_or(0, |limit| {
            let slack = self.pool.slack().min(self.wanted_slack(limit).max(self.stuck_slack));
            let bytes = self.bytes() + self.budget.reserved + slack;
            bytes.saturating_add(extra).saturating_sub(limit)
        })
    }

    fn could_make_room(&self, kind: Option<&'static KindVtable>, bytes: u64) -> bool {
        let extra = |of| if kind == Some(of) { bytes } else { 0 };
        (self.evictable > 0 || !self.dirty.is_empty())
            && (self.excess(kind.map_or(0, |_| bytes + OVERHEAD)) > 0
                || self.kinds().any(|usage| usage.excess(extra(usage.kind)) > 0))
    }

    fn is_oversized(&self, kind: &'static KindVtable, bytes: u64) -> bool {
        let own = self.kinds.get(&(kind.name, kind.id)).and_then(KindUsage::budget);
        own.into_iter().chain(self.budget.limit).any(|limit| bytes > limit)
    }

    /// Each budget's kind, the budget, and the bytes against it.
    fn budgets(&mut self) -> impl Iterator<Item = (Option<&'static str>, &mut Budget, u64)> {
        let bytes = self.bytes();
        (self.kinds.values_mut())
            .map(|usage| (Some(usage.kind.name), &mut usage.budget, usage.in_memory.bytes))
            .chain([(None, &mut self.budget, bytes)])
    }

    fn usage(&mut self, kind: &'static KindVtable) -> &mut KindUsage {
        let (in_memory, shared, budget) = Default::default();
        self.kinds.entry((kind.name, kind.id)).or_insert(KindUsage {
            kind,
            in_memory,
            shared,
            budget,
        })
    }

    fn add(&mut self, slot: &Slot) {
        let record = slot.record();
        let bytes = slot.bytes() - Deduplicated::total_bytes(record.deduplicated());
        self.in_memory.add(bytes);
        self.usage(slot.kind()).in_memory.add(bytes);
        for shared in record.deduplicated() {
            self.add_holder(slot.kind(), shared);
        }
        if let Some(sharers) = self.sharers.get_mut(&slot.address()) {
            *sharers += 1;
            self.add_overlap(slot.kind(), bytes);
        }
        for share in record.shares().iter().filter(|share| share.value.size > 0) {
            let address = share.value.address();
            let is_in_its_slot =
                || share.source.upgrade().is_some_and(|source| source.address() == address);
            let sharers = self.sharers.entry(address).or_insert_with(|| is_in_its_slot().into());
            *sharers += 1;
            if *sharers > 1 {
                self.add_overlap(share.kind, share.value.size as u64);
            }
        }
        self.peak_asset_bytes = self.peak_asset_bytes.max(self.asset_bytes());
    }

    fn add_overlap(&mut self, kind: &'static KindVtable, bytes: u64) {
        self.overlap += bytes;
        self.usage(kind).shared.add(bytes);
    }

    /// Each kind counts a deduplicated value once, and so does the whole.
    fn add_holder(&mut self, kind: &'static KindVtable, shared: &Deduplicated) {
        let kinds = self.holders.entry(shared.value.address()).or_default();
        let count = kinds.entry(kind.id).or_default();
        *count += 1;
        if *count > 1 {
            return;
        }
        if kinds.len() > 1 {
            self.add_overlap(shared.kind, shared.bytes);
        }
        self.in_memory.bytes += shared.bytes;
        self.usage(kind).in_memory.bytes += shared.bytes;
    }

    fn remove_holder(&mut self, kind: &'static KindVtable, shared: &Deduplicated) {
        let address = shared.value.address();
        let Some(kinds) = self.holders.get_mut(&address) else { return };
        let count = kinds.entry(kind.id).or_insert(1);
        *count -= 1;
        if *count > 0 {
            return;
        }
        kinds.remove(&kind.id);
        if kinds.is_empty() {
            self.holders.remove(&address);
        } else {
            self.remove_overlap(shared.kind, shared.bytes);
        }
        self.in_memory.bytes -= shared.bytes;
        self.usage(kind).in_memory.bytes -= shared.bytes;
    }

    fn remove_overlap(&mut self, kind: &'static KindVtable, bytes: u64) {
        self.overlap -= bytes;
        self.usage(kind).shared.remove(bytes);
    }

    fn remove(&mut self, kind: &'static KindVtable, old: &Contents) {
        let bytes = old.bytes - Deduplicated::total_bytes(old.record.deduplicated());
        self.in_memory.remove(bytes);
        self.usage(kind).in_memory.remove(bytes);
        for shared in old.record.deduplicated() {
            self.remove_holder(kind, shared);
        }
        let shares = (old.record.shares().iter().filter(|share| share.value.size > 0))
            .map(|share| (share.value.address(), share.kind, share.value.size as u64));
        let own = self.sharers.contains_key(&old.address).then_some((old.address, kind, bytes));
        for (address, kind, bytes) in shares.chain(own) {
            match self.sharers.entry(address) {
                Entry::Occupied(mut sharers) if *sharers.get() > 1 => {
                    *sharers.get_mut() -= 1;
                    self.remove_overlap(kind, bytes);
                }
                Entry::Occupied(last) => _ = last.remove(),
                Entry::Vacant(_) => {}
            }
        }
    }
}

#[cfg(all(test, not(sutler_shuttle)))]
mod tests {
    use super::*;
    use crate::cache::{Record, fixture};

    #[test]
    fn an_exceeded_budget_is_reported_once_and_again_when_it_is_met() {
        let (mut accounting, slot) = (Accounting::default(), fixture::slot("a"));
        accounting.set_budget(None, Some(1000));
        accounting.replaced(&slot, &slot.replace(fixture::value(700), Record::default()));
        assert_eq!((accounting.bytes(), accounting.exceeded().count()), (700 + OVERHEAD, 1));
        assert!(matches!(
            accounting.budget_changes()[..],
            [Event::OverBudget { budget: 1000, .. }]
        ));
        assert!(accounting.budget_changes().is_empty());

        accounting.replaced(&slot, &slot.replace(fixture::value(100), Record::default()));
        assert!(matches!(accounting.budget_changes()[..], [Event::WithinBudget { kind: None }]));
        assert_eq!((accounting.asset_bytes(), accounting.peak_asset_bytes()), (100, 700));
    }
}
