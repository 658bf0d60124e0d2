//! Has released assets rated, and chooses which to evict.
//!
//! A release only marks its slot as touched, once, so it stays cheap. The keeper looks at the
//! touched slots later, and evicts none that has been touched since.

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use super::ledger::{BOOKKEEPING, Ledger};
use super::ranking::{Entry, Ranking};
use crate::cache::{Mark, Name, Role, Seen, Slot};
use crate::plugin::kind::Class;
use crate::scheduler::survive;
use crate::vfs::hash::HashMap;
use crate::{Amount, Info, Keep, Released, Status, Strategy};

/// A guess displaces only what is this many times less useful, so that near equals do not churn.
const MARGIN: f32 = 1.25;
/// How many useful assets the search for room for a guess passes over before it gives up.
const MAX_PASSED: usize = 4096;

pub(crate) struct Keeper {
    pub(super) strategy: Box<dyn Strategy>,
    pub(super) ranking: Ranking,
    /// The chances of the assets that the guesser expects.
    expected: HashMap<Name, f32>,
    turn: u64,
    step: u32,
}

impl Keeper {
    pub(crate) fn new(strategy: Box<dyn Strategy>) -> Self {
        Self {
            strategy,
            ranking: Ranking::default(),
            expected: Default::default(),
            turn: 0,
            step: 0,
        }
    }

    /// Brings a touched slot's entry into line with its word.
    pub(super) fn review(
        &mut self,
        slot: &Arc<dyn Slot>,
        seen: Seen,
        now: Duration,
        budget: Option<u64>,
        most: u64,
    ) {
        let head = slot.head();
        if let Some(place) = self.ranking.place_of(head) {
            self.ranking.remove(place);
        }
        if seen.status() != Status::Cached || head.inserted.load(Relaxed) {
            return;
        }
        let (name, bytes, load) = (head.name(), head.bytes(), head.record().load());
        let released = Released {
            asset: Info::new(slot.clone()),
            identity: name.0,
            size: load.held_bytes.saturating_add(bytes + BOOKKEEPING),
            cost: load.time.saturating_add(head.load_time()),
            is_prefetched: seen.has(Mark::Prefetched),
            now,
            budget,
        };
        let (mut keep, mut chance) = (Keep::NEVER, 0.0);
        if head.role == Role::Asset {
            keep = survive(|| self.strategy.rate(&released)).unwrap_or(Keep::worth(0.0));
            chance = self.expected.get(&name).copied().unwrap_or(0.0);
        }
        // It goes in any case, so nothing else need go first.
        if bytes > most {
            (keep.worth, chance) = (keep.worth.and(Some(f64::NEG_INFINITY)), 0.0);
        }
        self.turn += 1;
        self.ranking.insert(Entry {
            slot: slot.clone(),
            name,
            bytes,
            held_kinds: load.held_kinds.into(),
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
            let is_too_much = survive(|| self.strategy.is_too_much(self.ranking.total()))?;
            self.ranking.victims(None).next().filter(|_| is_too_much).map(|(place, _)| place)
        })
    }

    /// The next that a budget needs gone.
    pub(super) fn in_the_way(&mut self, ledger: &Ledger, slack: u64) -> Option<usize> {
        let kinds = ledger.accounts.iter().filter(|account| account.excess(0) > 0);
        let mut exceeded = kinds
            .map(|account| Some(account.class))
            .chain((ledger.excess(slack, 0) > 0).then_some(None));
        exceeded.find_map(|class| self.ranking.victims(class).next().map(|(place, _)| place))
    }

    /// Guesses may take half of what the strategy is willing to keep.
    pub(super) fn has_allowance_for_guess(&self, bytes: u64) -> bool {
        let expected = self.ranking.expected_total();
        let twice = Amount {
            count: 2 * (expected.count + 1),
            bytes: expected.bytes.saturating_add(bytes).saturating_mul(2),
        };
        survive(|| self.strategy.is_too_much(twice)) != Some(true)
    }

    /// Assets less useful than a guess that together free `needed` bytes, if there are such.
    pub(super) fn less_useful(
        &mut self,
        class: Option<&'static Class>,
        mut needed: u64,
        chance: f32,
    ) -> Option<Vec<usize>> {
        let (step, mut chosen, mut passed) = (self.step, Vec::new(), 0);
        for (place, entry) in self.ranking.victims(class) {
            if needed == 0 || passed == MAX_PASSED || entry.chance * MARGIN >= chance {
                break;
            }
            // What no trace expects may still be wanted again, the more so the later it was used.
            let was_used = !entry.slot.head().word.see().has(Mark::Prefetched);
            if was_used && MARGIN / (2.0 + step.wrapping_sub(entry.step) as f32) >= chance {
                passed += 1;
            } else {
                let held = entry.slot.head().record().load().held_bytes;
                needed = needed.saturating_sub(held.saturating_add(entry.bytes + BOOKKEEPING));
                chosen.push(place);
            }
        }
        (needed == 0).then_some(chosen)
    }

    /// Replaces the expectations. `slots` are those of the newly expected that are in memory.
    pub(super) fn expect(
        &mut self,
        expected: HashMap<Name, f32>,
        slots: &[Arc<dyn Slot>],
        step: u32,
    ) {
        (self.expected, self.step) = (expected, step);
        let earlier: Vec<_> = self.ranking.expected().collect();
        for slot in earlier.iter().chain(slots) {
            if let Some(place) = self.ranking.place_of(slot.head()) {
                let chance =
                    self.expected.get(&self.ranking.entry(place).name).copied().unwrap_or(0.0);
                if chance != self.ranking.entry(place).chance {
                    let entry = self.ranking.remove(place);
                    self.ranking.insert(Entry { chance, ..entry });
                }
            }
        }
    }
}
