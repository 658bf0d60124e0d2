//! The cached assets, in the order that they are evicted: those that a trace does not expect
//! first, then by worth, then by age.

use std::collections::BTreeSet;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use slab::Slab;

use crate::Amount;
use crate::cache::{Head, Name, Slot};
use crate::plugin::kind::Class;

pub(super) struct Entry {
    pub(super) slot: Arc<dyn Slot>,
    pub(super) name: Name,
    /// Its own size when it was released.
    pub(super) bytes: u64,
    /// The kinds of all that it holds, whose budgets evicting it can serve.
    pub(super) held_kinds: Box<[&'static Class]>,
    /// `None` for what no budget evicts.
    pub(super) worth: Option<f64>,
    pub(super) expires: Option<Duration>,
    /// How likely the game is to ask for it soon. Zero unless it is expected.
    pub(super) chance: f32,
    /// Counts up with each release.
    pub(super) turn: u64,
    /// The guesser's step at its release.
    pub(super) step: u32,
}

/// Chance, worth, turn, and last the entry's place.
type Key = (u32, i64, u64, u32);

impl Entry {
    fn key(&self, place: usize) -> Option<Key> {
        // Integers in the order of `f64::total_cmp`. The added zero makes -0 equal to 0.
        let bits = (self.worth? + 0.0).to_bits().cast_signed();
        let worth = if bits < 0 { bits ^ i64::MAX } else { bits };
        Some((self.chance.to_bits(), worth, self.turn, place as u32))
    }

    /// What is expected does not expire.
    fn expiry(&self, place: usize) -> Option<(Duration, usize)> {
        self.expires.filter(|_| self.chance == 0.0).map(|time| (time, place))
    }

    pub(super) fn is_idle_since(&self, turn: u64) -> bool {
        self.turn < turn && self.worth.is_some() && self.chance == 0.0
    }

    fn serves(&self, class: &'static Class) -> bool {
        self.slot.head().class == class || self.held_kinds.contains(&class)
    }
}

#[derive(Default)]
pub(super) struct Ranking {
    entries: Slab<Entry>,
    order: BTreeSet<Key>,
    /// For each kind whose budget has needed room.
    orders_by_kind: Vec<(&'static Class, BTreeSet<Key>)>,
    expiring: BTreeSet<(Duration, usize)>,
    amounts: Vec<(&'static Class, Amount)>,
    total: Amount,
    expected_total: Amount,
}

impl Ranking {
    pub(super) fn total(&self) -> Amount {
        self.total
    }

    pub(super) fn expected_total(&self) -> Amount {
        self.expected_total
    }

    pub(super) fn has(&self, place: usize) -> bool {
        self.entries.contains(place)
    }

    pub(super) fn amount_of(&self, class: &'static Class) -> Amount {
        self.amounts
            .iter()
            .find(|(other, _)| *other == class)
            .map(|&(_, amount)| amount)
            .unwrap_or_default()
    }

    pub(super) fn evictable(&self) -> usize {
        self.order.len()
    }

    pub(super) fn entry(&self, place: usize) -> &Entry {
        &self.entries[place]
    }

    pub(super) fn place_of(&self, head: &Head) -> Option<usize> {
        Some(head.rank.load(Relaxed) as usize).filter(|&place| self.entries.contains(place))
    }

    pub(super) fn insert(&mut self, entry: Entry) {
        let place = self.entries.vacant_key();
        entry.slot.head().rank.store(place as u32, Relaxed);
        self.count(&entry, Amount::add);
        self.expiring.extend(entry.expiry(place));
        if let Some(key) = entry.key(place) {
            self.orders_with(&entry).for_each(|order| _ = order.insert(key));
        }
        self.entries.insert(entry);
    }

    pub(super) fn remove(&mut self, place: usize) -> Entry {
        let entry = self.entries.remove(place);
        entry.slot.head().rank.store(u32::MAX, Relaxed);
        self.count(&entry, Amount::remove);
        entry.expiry(place).inspect(|expiry| _ = self.expiring.remove(expiry));
        if let Some(key) = entry.key(place) {
            self.orders_with(&entry).for_each(|order| _ = order.remove(&key));
        }
        if self.entries.is_empty() && self.entries.capacity() > 1024 {
            self.entries = Slab::new();
        }
        entry
    }

    /// Takes every entry out, in order of release.
    pub(super) fn drain(&mut self) -> Vec<Entry> {
        let mut entries: Vec<_> = std::mem::take(self).entries.drain().collect();
        entries.iter().for_each(|entry| entry.slot.head().rank.store(u32::MAX, Relaxed));
        entries.sort_by_key(|entry| entry.turn);
        entries
    }

    pub(super) fn first_expired(&self, now: Duration) -> Option<usize> {
        self.expiring.first().filter(|(time, _)| *time <= now).map(|&(_, place)| place)
    }

    /// The places of the entries whose eviction serves a kind's budget, or else the manager's.
    pub(super) fn victims(
        &mut self,
        class: Option<&'static Class>,
    ) -> impl Iterator<Item = (usize, &Entry)> {
        let order = match class {
            None => &self.order,
            Some(class) => {
                let known = self.orders_by_kind.iter().position(|(other, _)| *other == class);
                let place = known.unwrap_or_else(|| {
                    let keys =
                        self.order.iter().filter(|key| self.entries[key.3 as usize].serves(class));
                    self.orders_by_kind.push((class, keys.copied().collect()));
                    self.orders_by_kind.len() - 1
                });
                &self.orders_by_kind[place].1
            }
        };
        order.iter().map(|key| (key.3 as usize, &self.entries[key.3 as usize]))
    }

    /// The slots of the entries that are expected.
    pub(super) fn expected(&self) -> impl Iterator<Item = Arc<dyn Slot>> {
        self.order.range((1, i64::MIN, 0, 0)..).map(|key| self.entries[key.3 as usize].slot.clone())
    }

    fn orders_with(&mut self, entry: &Entry) -> impl Iterator<Item = &mut BTreeSet<Key>> {
        let by_kind = self.orders_by_kind.iter_mut().filter(|(class, _)| entry.serves(class));
        by_kind.map(|(_, order)| order).chain([&mut self.order])
    }

    fn count(&mut self, entry: &Entry, change: fn(&mut Amount, u64)) {
        let class = entry.slot.head().class;
        let place =
            self.amounts.iter().position(|(other, _)| *other == class).unwrap_or_else(|| {
                self.amounts.push((class, Amount::default()));
                self.amounts.len() - 1
            });
        change(&mut self.amounts[place].1, entry.bytes);
        change(&mut self.total, entry.bytes);
        if entry.chance > 0.0 {
            change(&mut self.expected_total, entry.bytes);
        }
    }
}
