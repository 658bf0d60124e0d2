//! The room that prefetch may take.

use std::sync::Arc;

use super::keeper::Keeper;
use super::ledger::BOOKKEEPING;
use super::tending::{Evicted, Pace};
use crate::cache::{Head, Name, Slot};
use crate::plugin::kind::Class;
use crate::runtime::Runtime;
use crate::vfs::hash::HashMap;

impl Runtime {
    /// Whether evicting only less useful assets makes room for a guess. With `act`, it does so.
    pub(crate) fn room_for_guess(
        &self,
        class: &'static Class,
        bytes: u64,
        chance: f32,
        act: bool,
    ) -> bool {
        self.evict_all(Pace::Free);
        let mut chosen = 0;
        // Evicting what shares memory, or holds what others hold, frees less than it seems to.
        for _ in 0..8 {
            let mut evicted = Evicted::default();
            let choose = |keeper: &mut Keeper| {
                keeper.has_allowance_for_guess(bytes).then_some(())?;
                let mut locked = self.lock();
                let slack = locked.slack();
                let of_kind = locked.ledger.account(class).excess(bytes);
                let of_all = locked.ledger.excess(slack, bytes.saturating_add(BOOKKEEPING));
                drop(locked);
                let for_kind =
                    (of_kind > 0).then(|| keeper.less_useful(Some(class), of_kind, chance));
                let for_all = keeper.less_useful(None, of_all, chance)?;
                let victims = for_kind.unwrap_or(Some(for_all))?;
                chosen = victims.len();
                for place in victims.into_iter().filter(|_| act) {
                    // It may have gone with one that shared its memory.
                    if keeper.ranking.has(place) {
                        self.evict(keeper, place, &mut evicted);
                    }
                }
                Some(())
            };
            if self.with_keeper(true, choose).flatten().is_none() {
                return false;
            }
            if chosen == 0 || !act {
                return true;
            }
            drop(evicted);
            self.tend();
        }
        false
    }

    /// The part of the budget that held assets leave.
    pub(crate) fn spare_budget(&self) -> u64 {
        self.evict_all(Pace::Free);
        let spare = |keeper: &mut Keeper| {
            let ledger = &self.lock().ledger;
            Some(
                ledger
                    .gauge
                    .budget?
                    .saturating_sub(ledger.bytes().saturating_sub(keeper.ranking.total().bytes)),
            )
        };
        self.with_keeper(true, spare).flatten().unwrap_or(u64::MAX)
    }

    pub(super) fn is_expected(&self, head: &Head) -> bool {
        let chance =
            |keeper: &mut Keeper| Some(keeper.ranking.entry(keeper.ranking.place_of(head)?).chance);
        self.with_keeper(true, chance).flatten().is_some_and(|chance| chance > 0.0)
    }

    /// Has these assets evicted last. `slots` are those of them that are in memory.
    pub(crate) fn expect(&self, chances: HashMap<Name, f32>, slots: &[Arc<dyn Slot>], step: u32) {
        self.with_keeper(true, |keeper| keeper.expect(chances, slots, step));
    }
}
