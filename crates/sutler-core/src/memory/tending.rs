//! Keeps the cache within its budgets: after each load, and a little in each `update()`.
//!
//! The work goes in short batches, with both locks released in between, so the frame thread never
//! waits long for either.

use std::sync::{Arc, TryLockError};
use std::time::Duration;

use super::keeper::Keeper;
use super::pressure::BACKLOG;
use super::ranking::Entry;
use crate::cache::{Mark, Role, Slot};
use crate::plugin::kind::Class;
use crate::runtime::Runtime;
use crate::scheduler::TimelineEventKind;
use crate::scheduler::{Remains, survive};
use crate::sync::{Instant, unpoisoned};
use crate::{Relation, Stats, Strategy};

const BATCH: usize = 32;

/// How much a thread that tends takes on.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Pace {
    /// All of it, the freeing too.
    Free,
    /// All the evicting. A worker frees.
    Evict,
    /// What it can by then, without waiting for the keeper. A worker does the rest.
    Until(Instant),
}

/// Evicted values. Dropping this frees them.
#[derive(Default)]
pub(super) struct Evicted {
    remains: Vec<Remains>,
    /// Set if one of them holds other assets.
    has_holder: Option<Arc<Runtime>>,
}

impl Drop for Evicted {
    fn drop(&mut self) {
        self.remains.drain(..).for_each(|remains| _ = survive(|| drop(remains)));
        if let Some(runtime) = &self.has_holder {
            runtime.lock().ledger.holders_being_freed -= 1;
        }
    }
}

impl Runtime {
    /// Does all that the budgets and the strategy ask for, and frees on this thread.
    pub(crate) fn tend(&self) {
        self.evict_all(Pace::Free);
        let pool = self.tree.pool();
        let kept = self.lock().ledger.slack_to_keep(pool.slack());
        if let Some(kept) = kept {
            pool.trim_to(kept);
            let stuck = Some(pool.slack()).filter(|&slack| slack > kept);
            self.lock().ledger.stuck_slack = stuck.unwrap_or(0);
            self.evict_all(Pace::Free);
        }
    }

    /// Evicts at that pace, and leaves the rest to a worker.
    pub(crate) fn tend_and_discard(&self, pace: Pace) {
        let is_finished = self.evict_all(pace);
        let mut locked = self.lock();
        let has_slack = locked.ledger.slack_to_keep(locked.slack()).is_some();
        if self.threads > 0 {
            locked.wants_tending |= !is_finished || has_slack;
        } else if is_finished && has_slack {
            locked.unlocked(|| self.tend());
        }
    }

    /// A frame's share. With workers, that is next to nothing in a frame that has much to do.
    pub(crate) fn tend_for_frame(&self, deadline: Instant) {
        let mut locked = self.lock();
        if self.threads > 0 && locked.holds.touched.len() > BATCH / 2 {
            locked.wants_tending = true;
        } else {
            drop(locked);
            self.tend_and_discard(Pace::Until(deadline));
        }
    }

    /// Has a worker tend or, with none, this thread.
    pub(super) fn tend_soon(&self) {
        if self.threads == 0 { self.tend() } else { self.lock().wants_tending = true }
    }

    /// The manager's, or one kind's.
    pub(crate) fn set_budget(&self, class: Option<&'static Class>, budget: Option<u64>) {
        self.lock().ledger.set_budget(class, budget);
        self.tend_and_discard(Pace::Evict);
    }

    /// Returns whether it finished.
    pub(super) fn evict_all(&self, pace: Pace) -> bool {
        let now = self.now();
        let may_wait = !matches!(pace, Pace::Until(_));
        if pace == Pace::Free {
            // Eviction waits for these, and the workers may all be busy.
            let mut locked = self.lock();
            if locked.ledger.holders_being_freed > 0 {
                locked.drop_garbage();
            }
        }
        let batch = if may_wait { BATCH } else { BATCH / 8 };
        let is_late = || matches!(pace, Pace::Until(deadline) if Instant::now() >= deadline);
        loop {
            // Only those touched by now, or other threads could keep this one here for ever.
            let batches = self.lock().holds.touched.len().div_ceil(BATCH);
            for _ in 0..batches {
                if self.with_keeper(may_wait, |keeper| self.review(keeper, now)).is_none()
                    || is_late()
                {
                    return false;
                }
            }
            let mut evicted = Evicted::default();
            let evict = |keeper: &mut Keeper| {
                (0..batch).all(|_| self.evict_next(keeper, now, &mut evicted))
            };
            let Some(has_more) = self.with_keeper(may_wait, evict) else { return false };
            let has_holder = evicted.has_holder.is_some();
            if pace != Pace::Free && !evicted.remains.is_empty() {
                let mut locked = self.lock();
                locked.discard(evicted);
                locked.wants_tending |= self.threads > 0;
                if has_holder && self.threads > 0 {
                    return false;
                }
            } else {
                drop(evicted);
            }
            if !has_more && !has_holder {
                return true;
            }
            if is_late() {
                return false;
            }
        }
    }

    pub(super) fn with_keeper<R>(
        &self,
        wait: bool,
        work: impl FnOnce(&mut Keeper) -> R,
    ) -> Option<R> {
        let set_keeping = |value| {
            self.statics
                .is_keeping
                .try_with(|is_keeping| is_keeping.replace(value))
                .unwrap_or(false)
        };
        if set_keeping(true) {
            return None;
        }
        let keeper = match wait {
            true => Some(unpoisoned(self.keeper.lock())),
            false => match self.keeper.try_lock() {
                Err(TryLockError::WouldBlock) => None,
                Err(TryLockError::Poisoned(keeper)) => Some(keeper.into_inner()),
                Ok(keeper) => Some(keeper),
            },
        };
        let result = keeper.map(|mut keeper| work(&mut keeper));
        set_keeping(false);
        result
    }

    /// Reviews a batch of touched slots.
    fn review(&self, keeper: &mut Keeper, now: Duration) {
        let mut locked = self.lock();
        let (budget, count) = (locked.ledger.gauge.budget, locked.holds.touched.len().min(BATCH));
        let state = &mut *locked;
        let facts = |slot: Arc<dyn Slot>| {
            let released = state.holds.released_at.remove(&slot.head().id).unwrap_or(now);
            (state.ledger.most_for(slot.head().class), released, slot)
        };
        let batch: Vec<_> = state.holds.touched.drain(..count).map(facts).collect();
        if locked.holds.touched.is_empty() {
            locked.holds.touched.shrink_to(BACKLOG);
        }
        // Until they are ranked, a load must not think that there is nothing to evict.
        locked.ledger.evictable += count;
        drop(locked);
        for (most, released, slot) in batch {
            keeper.review(&slot, slot.head().word.unmark(Mark::Touched), released, budget, most);
        }
        self.lock().ledger.evictable = keeper.ranking.evictable();
    }

    /// Evicts one asset if one must go, and returns whether to go on.
    fn evict_next(&self, keeper: &mut Keeper, now: Duration, evicted: &mut Evicted) -> bool {
        let victim = keeper.unwanted(now).or_else(|| {
            let mut locked = self.lock();
            if locked.ledger.holders_being_freed > 0 {
                return None;
            }
            let victim = keeper.in_the_way(&locked.ledger, locked.slack());
            if victim.is_none() && locked.holds.touched.is_empty() {
                locked.announce_budgets();
            }
            victim
        });
        victim.is_some_and(|place| {
            self.evict(keeper, place, evicted);
            evicted.has_holder.is_none()
        })
    }

    /// Takes an asset out of the ranking and, unless it has come into use, out of memory.
    pub(super) fn evict(&self, keeper: &mut Keeper, place: usize, evicted: &mut Evicted) {
        let Entry { slot, turn, .. } = keeper.ranking.remove(place);
        let head = slot.head();
        self.offer_to_new_groups(&slot);
        let mut locked = self.lock();
        locked.ledger.evictable = keeper.ranking.evictable();
        let is_as_rated = !head.word.see().has(Mark::Touched) && head.word.see().is_loaded();
        let bytes = head.bytes();
        if let Some(remains) = is_as_rated.then(|| locked.unload(&slot)).flatten() {
            if head.role == Role::Asset {
                locked.ledger.tally.evictions += 1;
                locked.note_as(
                    head.class.name,
                    &head.descriptor,
                    bytes,
                    Duration::ZERO,
                    TimelineEventKind::Evicted,
                );
            }
            if remains.record.has_any(Relation::Holds) && evicted.has_holder.is_none() {
                locked.ledger.holders_being_freed += 1;
                evicted.has_holder = Some(head.runtime.clone());
            }
            let sources: Vec<_> =
                remains.record.shares().iter().filter_map(|share| share.source.upgrade()).collect();
            evicted.remains.push(remains);
            drop(locked);
            // Its memory stays with them, so they go too unless they have been used since.
            for source in sources {
                let place = keeper.ranking.place_of(source.head());
                if let Some(place) =
                    place.filter(|&place| keeper.ranking.entry(place).is_idle_since(turn))
                {
                    self.evict(keeper, place, evicted);
                }
            }
        }
    }

    /// Has every cached asset rated again in their order of release, by a new strategy if one is given.
    pub(crate) fn rate_again(&self, strategy: Option<Box<dyn Strategy>>) {
        let old = self.with_keeper(true, |keeper| {
            let entries = keeper.ranking.drain();
            let mut locked = self.lock();
            for entry in entries.iter().rev() {
                if !entry.slot.head().word.mark(Mark::Touched).has(Mark::Touched) {
                    locked.holds.touched.push_front(entry.slot.clone());
                }
            }
            (strategy.map(|new| std::mem::replace(&mut keeper.strategy, new)), entries)
        });
        drop(old);
    }

    /// Lets go of the cached slots and the strategy, which can keep the manager alive.
    pub(crate) fn forget_ranking(&self) {
        let empty = |keeper: &mut Keeper| {
            (
                keeper.ranking.drain(),
                std::mem::replace(&mut keeper.strategy, Box::new(crate::KeepAll)),
            )
        };
        drop(self.with_keeper(true, empty));
    }

    pub(crate) fn stats(&self) -> Stats {
        let now = self.now();
        let snapshot = |keeper: &mut Keeper| {
            // After a release of very many, the rest count as held for a few frames.
            let batches = self.lock().holds.touched.len().div_ceil(BATCH).min(32);
            (0..batches).for_each(|_| self.review(keeper, now));
            self.snapshot(|class| keeper.ranking.amount_of(class))
        };
        self.with_keeper(true, snapshot).unwrap_or_default()
    }
}
