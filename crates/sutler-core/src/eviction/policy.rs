//! Has released assets rated, and chooses which to evict.

use std::sync::Arc;
use std::time::Duration;

use sutler_vfs::hash::HashMap;

use super::accounting::{Accounting, Dirty, OVERHEAD};
use super::ranking::{Entry, Ranking};
use super::strategy::{Keep, MemoryUsage, Released, Strategy};
use super::tally::Size;
use crate::cache::{Flag, KindVtable, Slot, StableHash, Status};
use crate::plugin::Info;
use crate::sync::catch_panic;

/// A prefetch displaces only what is this many times less useful, so that near equals do not churn.
const MARGIN: f32 = 1.25;
/// How many useful assets the search for room for a prefetch passes over before it gives up.
const MAX_PASSED: usize = 4096;

/// The assets that it chooses are indices in its `ranking`.
pub(super) struct Policy {
    pub(super) strategy: Box<dyn Strategy>,
    pub(super) ranking: Ranking,
    /// The chances of the assets that the prefetcher expects.
    expected: HashMap<StableHash, f32>,
    turn: u64,
    /// The prefetcher's step.
    step: u32,
}

impl Policy {
    pub(super) fn new(strategy: Box<dyn Strategy>) -> Self {
        let (ranking, expected) = Default::default();
        Self { strategy, ranking, expected, turn: 0, step: 0 }
    }

    /// Brings a dirty slot's entry into line with its state.
    pub(super) fn rate(&mut self, dirty: Dirty, budget: Option<u64>, now: Duration) {
        let Dirty { slot, released_at, is_oversized } = dirty;
        let (state, now) = (slot.state.clear(Flag::Dirty), released_at.unwrap_or(now));
        if let Some(index) = self.ranking.index_of(&slot) {
            self.ranking.remove(index);
        }
        if state.status() != Status::Cached || slot.is_inserted() {
            return;
        }
        let (hash, bytes, subtree) = (slot.stable_hash(), slot.bytes(), slot.record().subtree());
        let released = Released {
            asset: Info::new(slot.clone()),
            identity: hash.0,
            size: subtree.held_bytes.saturating_add(bytes + OVERHEAD),
            cost: subtree.time.saturating_add(slot.load_time()),
            is_prefetched: state.has(Flag::Prefetched),
            now,
            budget,
        };
        let (mut keep, mut chance) = (Keep::NEVER, 0.0);
        if !slot.is_staged {
            keep = catch_panic(|| self.strategy.rate(&released)).unwrap_or(Keep::worth(0.0));
            chance = self.expected.get(&hash).copied().unwrap_or(0.0);
        }
        // It goes in any case, so nothing else need go first.
        if is_oversized {
            (keep.worth, chance) = (keep.worth.and(Some(f64::NEG_INFINITY)), 0.0);
        }
        self.turn += 1;
        self.ranking.insert(Entry {
            size: Size::of(&slot),
            slot,
            hash,
            held_kinds: subtree.held_kinds.into(),
            worth: keep.worth,
            expires: keep.time.map(|time| now.saturating_add(time)),
            chance,
            turn: self.turn,
            step: self.step,
        });
    }

    /// The next that the strategy itself wants gone.
    pub(super) fn unwanted(&mut self, now: Duration) -> Option<usize> {
        self.ranking.first_expired(now).or_else(|| {
            let exceeds_limit =
                catch_panic(|| self.strategy.exceeds_limit(self.ranking.total.usage))?;
            self.ranking.victims(None).next().filter(|_| exceeds_limit).map(|(index, _)| index)
        })
    }

    /// The next that a budget needs gone.
    pub(super) fn over_budget(&mut self, accounting: &Accounting) -> Option<usize> {
        accounting.exceeded().find_map(|kind| Some(self.ranking.victims(kind).next()?.0))
    }

    /// Prefetches may take half of what the strategy is willing to keep.
    pub(super) fn allows_prefetch(&self, bytes: u64) -> bool {
        let expected = self.ranking.expected_total.usage;
        let twice = MemoryUsage {
            count: 2 * (expected.count + 1),
            bytes: expected.bytes.saturating_add(bytes).saturating_mul(2),
        };
        catch_panic(|| self.strategy.exceeds_limit(twice)) != Some(true)
    }

    /// Assets less useful than a prefetch that together free `needed` bytes, if there are such. A
    /// deduplicated value is freed only with `all_holders` of its address and kind.
    pub(super) fn less_useful(
        &mut self,
        kind: Option<&'static KindVtable>,
        needed: u64,
        chance: f32,
        all_holders: impl Fn(usize, &'static KindVtable) -> u32,
    ) -> Option<Vec<usize>> {
        let (step, mut chosen, mut passed) = (self.step, Vec::new(), 0);
        let (mut freed, mut holders) = (0_u64, HashMap::<_, u32>::default());
        for (index, entry) in self.ranking.victims(kind) {
            if freed >= needed || passed == MAX_PASSED || entry.chance * MARGIN >= chance {
                break;
            }
            // What no trace expects may still be wanted again, the more so the later it was used.
            let was_used = !entry.slot.state.get().has(Flag::Prefetched);
            if was_used && MARGIN / (2.0 + step.wrapping_sub(entry.step) as f32) >= chance {
                passed += 1;
            } else {
                let held = entry.slot.record().subtree().held_bytes;
                freed = freed.saturating_add(held).saturating_add(entry.size.own + OVERHEAD);
                for &(address, bytes) in &entry.size.deduplicated {
                    let kind = entry.slot.kind();
                    let count = holders.entry((address, kind.id)).or_default();
                    *count += 1;
                    if *count == all_holders(address, kind) {
                        freed = freed.saturating_add(bytes);
                    }
                }
                chosen.push(index);
            }
        }
        (freed >= needed).then_some(chosen)
    }

    /// Replaces the expectations. `slots` are those of the newly expected that are in memory.
    pub(super) fn expect(
        &mut self,
        expected: HashMap<StableHash, f32>,
        slots: &[Arc<Slot>],
        step: u32,
    ) {
        (self.expected, self.step) = (expected, step);
        let earlier: Vec<_> = self.ranking.expected().collect();
        for slot in earlier.iter().chain(slots) {
            if let Some(index) = self.ranking.index_of(slot) {
                let entry = &self.ranking.entries[index];
                let chance = self.expected.get(&entry.hash).copied().unwrap_or(0.0);
                if chance != entry.chance {
                    let entry = self.ranking.remove(index);
                    self.ranking.insert(Entry { chance, ..entry });
                }
            }
        }
    }
}
