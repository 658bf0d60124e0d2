//! The cached assets, in the order that they are evicted: those that a trace does not expect
//! first, then by worth, then by age.

use std::any::TypeId;
use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use slab::Slab;

use super::tally::{Size, Tally};
use crate::cache::{KindVtable, Slot, StableHash};

pub(super) struct Entry {
    pub(super) slot: Arc<Slot>,
    pub(super) hash: StableHash,
    /// Its own size when it was released.
    pub(super) size: Size,
    /// The kinds of all that it holds, whose budgets evicting it can serve.
    pub(super) held_kinds: Box<[&'static KindVtable]>,
    /// `None` for what no budget evicts.
    pub(super) worth: Option<f64>,
    pub(super) expires: Option<Duration>,
    /// How likely the game is to ask for it soon. Zero unless it is expected.
    pub(super) chance: f32,
    /// Counts up with each release.
    pub(super) turn: u64,
    /// The prefetcher's step at its release.
    pub(super) step: u32,
}

/// Chance, worth, turn, and last the entry's index.
type Key = (u32, i64, u64, u32);

impl Entry {
    fn key(&self, index: usize) -> Option<Key> {
        // Integers in the order of `f64::total_cmp`. The added zero makes -0 equal to 0.
        let bits = (self.worth? + 0.0).to_bits().cast_signed();
        let worth = if bits < 0 { bits ^ i64::MAX } else { bits };
        Some((self.chance.to_bits(), worth, self.turn, index as u32))
    }

    /// What is expected does not expire.
    fn expiry(&self, index: usize) -> Option<(Duration, usize)> {
        self.expires.filter(|_| self.chance == 0.0).map(|time| (time, index))
    }

    pub(super) fn is_idle_since(&self, turn: u64) -> bool {
        self.turn < turn && self.worth.is_some() && self.chance == 0.0
    }

    fn serves(&self, kind: TypeId) -> bool {
        self.slot.kind().id == kind || self.held_kinds.iter().any(|held| held.id == kind)
    }
}

#[derive(Default)]
pub(super) struct Ranking {
    pub(super) entries: Slab<Entry>,
    order: BTreeSet<Key>,
    /// For each kind whose budget has needed room.
    orders_by_kind: BTreeMap<TypeId, BTreeSet<Key>>,
    expiring: BTreeSet<(Duration, usize)>,
    /// By kind.
    pub(super) usages: BTreeMap<TypeId, Tally>,
    pub(super) total: Tally,
    pub(super) expected_total: Tally,
}

impl Ranking {
    pub(super) fn evictable(&self) -> usize {
        self.order.len()
    }

    pub(super) fn index_of(&self, slot: &Slot) -> Option<usize> {
        Some(slot.rank.load(Relaxed) as usize).filter(|&index| self.entries.contains(index))
    }

    pub(super) fn insert(&mut self, entry: Entry) {
        let index = self.entries.vacant_key();
        entry.slot.rank.store(index as u32, Relaxed);
        self.count(&entry, Tally::add);
        self.expiring.extend(entry.expiry(index));
        if let Some(key) = entry.key(index) {
            for order in self.orders_with(&entry) {
                order.insert(key);
            }
        }
        self.entries.insert(entry);
    }

    pub(super) fn remove(&mut self, index: usize) -> Entry {
        let entry = self.entries.remove(index);
        entry.slot.rank.store(u32::MAX, Relaxed);
        self.count(&entry, Tally::remove);
        if let Some(expiry) = entry.expiry(index) {
            self.expiring.remove(&expiry);
        }
        if let Some(key) = entry.key(index) {
            for order in self.orders_with(&entry) {
                order.remove(&key);
            }
        }
        if self.entries.is_empty() && self.entries.capacity() > 1024 {
            self.entries = Slab::new();
        }
        entry
    }

    /// Takes every entry out, in order of release.
    pub(super) fn drain(&mut self) -> Vec<Entry> {
        let mut entries: Vec<_> = std::mem::take(self).entries.drain().collect();
        for entry in &entries {
            entry.slot.rank.store(u32::MAX, Relaxed);
        }
        entries.sort_by_key(|entry| entry.turn);
        entries
    }

    pub(super) fn first_expired(&self, now: Duration) -> Option<usize> {
        self.expiring.first().filter(|(time, _)| *time <= now).map(|&(_, index)| index)
    }

    /// The indices of the entries whose eviction serves a kind's budget, or else the manager's.
    pub(super) fn victims(
        &mut self,
        kind: Option<&'static KindVtable>,
    ) -> impl Iterator<Item = (usize, &Entry)> {
        let order = match kind {
            None => &self.order,
            Some(kind) => self.orders_by_kind.entry(kind.id).or_insert_with(|| {
                let serves = |key: &Key| self.entries[key.3 as usize].serves(kind.id);
                self.order.iter().copied().filter(serves).collect()
            }),
        };
        order.iter().map(|key| (key.3 as usize, &self.entries[key.3 as usize]))
    }

    /// The slots of the entries that are expected.
    pub(super) fn expected(&self) -> impl Iterator<Item = Arc<Slot>> {
        self.order.range((1, i64::MIN, 0, 0)..).map(|key| self.entries[key.3 as usize].slot.clone())
    }

    fn orders_with(&mut self, entry: &Entry) -> impl Iterator<Item = &mut BTreeSet<Key>> {
        let by_kind = self.orders_by_kind.iter_mut().filter(|(kind, _)| entry.serves(**kind));
        by_kind.map(|(_, order)| order).chain([&mut self.order])
    }

    fn count(&mut self, entry: &Entry, change: fn(&mut Tally, &Size)) {
        change(self.usages.entry(entry.slot.kind().id).or_default(), &entry.size);
        change(&mut self.total, &entry.size);
        if entry.chance > 0.0 {
            change(&mut self.expected_total, &entry.size);
        }
    }
}
