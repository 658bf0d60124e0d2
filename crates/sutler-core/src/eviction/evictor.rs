//! Keeps the cache within its budgets: after each load, and a little in each `update()`.
//!
//! The work goes in short batches, with its own lock and the runtime's released in between, so the
//! frame thread never waits long for either.

use std::cell::Cell;
use std::mem::replace;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::{Arc, TryLockError};
use std::time::Duration;

use sutler_vfs::Pool;
use sutler_vfs::hash::HashMap;

use super::accounting::Accounting;
use super::policy::Policy;
use super::ranking::Entry;
use super::strategies::KeepAll;
use super::strategy::{MemoryUsage, Strategy};
use crate::cache::{Contents, KindVtable, Relation, Slot, StableHash};
use crate::sync::thread::LocalKey;
use crate::sync::{AtomicU64, Instant, Mutex, catch_panic, thread_local, unpoisoned};

const BATCH: usize = 32;

/// What the evictor needs of the runtime. Each call but the first takes the runtime's lock.
pub(crate) trait Host {
    fn now(&self) -> Duration;

    fn accounting<R>(&self, work: impl FnOnce(&mut Accounting) -> R) -> R;

    /// As [`Self::accounting`]. If no victim is chosen, it reports the budgets that stay exceeded.
    fn choose_victim(&self, choose: impl FnOnce(&Accounting) -> Option<usize>) -> Option<usize>;

    /// Unloads a cached asset, unless it is dirty or has come into use.
    fn evict(&self, slot: &Arc<Slot>) -> Option<Contents>;

    /// Has a worker drop something or, with none, drops it.
    fn discard(&self, garbage: impl Send + 'static);

    /// Drops on this thread what has been discarded.
    fn drop_garbage(&self);

    /// Has a worker [run](Evictor::run) the evictor.
    fn request_eviction(&self);
}

/// How much of the work a thread takes on.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Mode {
    /// All of it, the freeing too.
    Free,
    /// All the evicting. A worker frees.
    Evict,
    /// What it can by then, without waiting for the evictor's lock. A worker does the rest.
    Until(Instant),
}

pub(crate) struct Evictor {
    policy: Mutex<Policy>,
    /// Set while a thread has that lock, so that a strategy that calls the manager does not hang.
    is_locked_here: &'static LocalKey<Cell<bool>>,
    /// Evicted assets that hold others and are not dropped yet. Until they are, it is not known
    /// how much room they make.
    holders_being_freed: Arc<AtomicU64>,
    pool: Pool,
    has_workers: bool,
}

/// Evicted values. Dropping this frees them.
#[derive(Default)]
struct Evicted {
    contents: Vec<Contents>,
    /// The evictor's count, if one of them holds other assets.
    holder: Option<Arc<AtomicU64>>,
}

impl Drop for Evicted {
    fn drop(&mut self) {
        for contents in self.contents.drain(..) {
            catch_panic(|| drop(contents));
        }
        if let Some(count) = &self.holder {
            count.fetch_sub(1, SeqCst);
        }
    }
}

impl Evictor {
    pub(crate) fn new(strategy: Box<dyn Strategy>, pool: Pool, has_workers: bool) -> Self {
        thread_local! {
            static IS_LOCKED_HERE: Cell<bool> = const { Cell::new(false) };
        }
        let (policy, holders_being_freed) = (Mutex::new(Policy::new(strategy)), Arc::default());
        Self { policy, is_locked_here: &IS_LOCKED_HERE, holders_being_freed, pool, has_workers }
    }

    /// Does what the budgets and the strategy ask for, as far as `mode` says.
    pub(crate) fn run(&self, host: &impl Host, mode: Mode) {
        let is_finished = self.evict_all(host, mode);
        let kept = host.accounting(|accounting| accounting.slack_to_keep());
        if mode != Mode::Free && self.has_workers {
            if !is_finished || kept.is_some() {
                host.request_eviction();
            }
        } else if let Some(kept) = kept.filter(|_| is_finished || mode == Mode::Free) {
            self.pool.trim_to(kept);
            let stuck = Some(self.pool.slack()).filter(|&slack| slack > kept).unwrap_or(0);
            host.accounting(|accounting| accounting.stuck_slack = stuck);
            self.evict_all(host, Mode::Free);
        }
    }

    /// A frame's share. With workers, that is next to nothing in a frame that has much to do.
    pub(crate) fn run_for_frame(&self, host: &impl Host, deadline: Instant) {
        if self.has_workers && host.accounting(|accounting| accounting.dirty.len()) > BATCH / 2 {
            host.request_eviction();
        } else {
            self.run(host, Mode::Until(deadline));
        }
    }

    /// Has a worker run it or, with none, this thread.
    pub(crate) fn run_soon(&self, host: &impl Host) {
        if self.has_workers { host.request_eviction() } else { self.run(host, Mode::Free) }
    }

    /// Has every cached asset rated again in their order of release, by a new strategy if one is given.
    pub(crate) fn rate_again(&self, host: &impl Host, strategy: Option<Box<dyn Strategy>>) {
        let old = self.with_policy(true, |policy| {
            let entries = policy.ranking.drain();
            host.accounting(|accounting| {
                for entry in entries.iter().rev() {
                    accounting.mark_dirty_first(&entry.slot);
                }
            });
            (entries, strategy.map(|new| replace(&mut policy.strategy, new)))
        });
        drop(old);
        self.run(host, Mode::Evict);
    }

    /// Calls `read` with how much of each kind is cached, which stays so until it returns.
    pub(crate) fn with_cached<R>(
        &self,
        host: &impl Host,
        read: impl FnOnce(&dyn Fn(&'static KindVtable, &Accounting) -> MemoryUsage) -> R,
    ) -> Option<R> {
        let now = host.now();
        self.with_policy(true, |policy| {
            // After a release of very many, the rest count as held for a few frames.
            for _ in 0..dirty_batches(host).min(32) {
                rate_batch(host, policy, now);
            }
            read(&|kind, accounting| {
                // A value that a held asset has too is not cached.
                let cached = policy.ranking.usages.get(&kind.id);
                cached
                    .map(|it| it.exclusive(|at| accounting.holders_of(at, kind)))
                    .unwrap_or_default()
            })
        })
    }

    /// Whether evicting only less useful assets makes room for a prefetch. If `evicts`, it does so.
    pub(crate) fn room_for_prefetch(
        &self,
        host: &impl Host,
        (kind, bytes, chance): (&'static KindVtable, u64, f32),
        evicts: bool,
    ) -> bool {
        self.evict_all(host, Mode::Free);
        // Evicting what shares memory, or holds what others hold, frees less than it seems to.
        for _ in 0..8 {
            let mut evicted = Evicted::default();
            let choose = |policy: &mut Policy| {
                policy.allows_prefetch(bytes).then_some(())?;
                let (of_kind, of_any) = host.accounting(|it| it.room_needed(kind, bytes));
                let holders = |address, kind| host.accounting(|it| it.holders_of(address, kind));
                let mut victims = policy.less_useful(None, of_any, chance, holders)?;
                if of_kind > 0 {
                    victims = policy.less_useful(Some(kind), of_kind, chance, holders)?;
                }
                for &index in &victims {
                    // It may have gone with one that shared its memory.
                    if evicts && policy.ranking.entries.contains(index) {
                        self.evict(host, policy, index, &mut evicted);
                    }
                }
                Some(victims.len())
            };
            let Some(chosen) = self.with_policy(true, choose).flatten() else { return false };
            if chosen == 0 || !evicts {
                return true;
            }
            drop(evicted);
            self.run(host, Mode::Free);
        }
        false
    }

    /// The part of the budget that held assets leave.
    pub(crate) fn spare_budget(&self, host: &impl Host) -> u64 {
        self.evict_all(host, Mode::Free);
        let spare = |policy: &mut Policy| {
            let (budget, bytes) = host.accounting(|it| (it.budget(), it.bytes()));
            Some(budget?.saturating_sub(bytes.saturating_sub(policy.ranking.total.usage.bytes)))
        };
        self.with_policy(true, spare).flatten().unwrap_or(u64::MAX)
    }

    /// Has these assets evicted last. `slots` are those of them that are in memory.
    pub(crate) fn expect(&self, chances: HashMap<StableHash, f32>, slots: &[Arc<Slot>], step: u32) {
        self.with_policy(true, |policy| policy.expect(chances, slots, step));
    }

    pub(crate) fn is_expected(&self, slot: &Slot) -> bool {
        let is_expected = |policy: &mut Policy| {
            let ranking = &policy.ranking;
            ranking.index_of(slot).is_some_and(|index| ranking.entries[index].chance > 0.0)
        };
        self.with_policy(true, is_expected) == Some(true)
    }

    /// Drops the cached slots and the strategy, which can keep the runtime alive.
    pub(crate) fn close(&self) {
        let empty = |policy: &mut Policy| {
            (policy.ranking.drain(), replace(&mut policy.strategy, Box::new(KeepAll)))
        };
        drop(self.with_policy(true, empty));
    }

    /// Returns whether it finished.
    fn evict_all(&self, host: &impl Host, mode: Mode) -> bool {
        let (now, waits) = (host.now(), !matches!(mode, Mode::Until(_)));
        // Eviction waits for these, and the workers may all be busy.
        if mode == Mode::Free && self.holders_being_freed.load(SeqCst) > 0 {
            host.drop_garbage();
        }
        let batch = if waits { BATCH } else { BATCH / 8 };
        let is_late = || matches!(mode, Mode::Until(deadline) if Instant::now() >= deadline);
        loop {
            // Only those that are dirty by now, or other threads could keep this one here for ever.
            for _ in 0..dirty_batches(host) {
                let rated = self.with_policy(waits, |policy| rate_batch(host, policy, now));
                if rated.is_none() || is_late() {
                    return false;
                }
            }
            let mut evicted = Evicted::default();
            let evict = |policy: &mut Policy| {
                (0..batch).all(|_| self.evict_next(host, policy, now, &mut evicted))
            };
            let Some(has_more) = self.with_policy(waits, evict) else { return false };
            let has_holder = evicted.holder.is_some();
            if mode == Mode::Free || evicted.contents.is_empty() || !self.has_workers {
                drop(evicted);
            } else {
                host.discard(evicted);
                host.request_eviction();
                if has_holder {
                    return false;
                }
            }
            if !has_more && !has_holder {
                return true;
            }
            if is_late() {
                return false;
            }
        }
    }

    /// Evicts one asset if one must go, and returns whether to go on.
    fn evict_next(
        &self,
        host: &impl Host,
        policy: &mut Policy,
        now: Duration,
        evicted: &mut Evicted,
    ) -> bool {
        let mut victim = policy.unwanted(now);
        if victim.is_none() && self.holders_being_freed.load(SeqCst) == 0 {
            victim = host.choose_victim(|accounting| policy.over_budget(accounting));
        }
        let Some(index) = victim else { return false };
        self.evict(host, policy, index, evicted);
        evicted.holder.is_none()
    }

    /// Takes an asset out of the ranking and, unless it has come into use, out of memory.
    fn evict(&self, host: &impl Host, policy: &mut Policy, index: usize, evicted: &mut Evicted) {
        let Entry { slot, turn, .. } = policy.ranking.remove(index);
        let contents = host.evict(&slot);
        host.accounting(|accounting| accounting.evictable = policy.ranking.evictable());
        let Some(contents) = contents else { return };
        if contents.record.has_any(Relation::Holds) && evicted.holder.is_none() {
            self.holders_being_freed.fetch_add(1, SeqCst);
            evicted.holder = Some(self.holders_being_freed.clone());
        }
        let sources = contents.record.shared_sources();
        evicted.contents.push(contents);
        // Its memory stays with them, so they go too unless they have been used since.
        for source in sources {
            if let Some(index) = policy.ranking.index_of(&source)
                && policy.ranking.entries[index].is_idle_since(turn)
            {
                self.evict(host, policy, index, evicted);
            }
        }
    }

    /// `None` if this thread has the lock already, or another has and this one does not wait.
    fn with_policy<R>(&self, waits: bool, work: impl FnOnce(&mut Policy) -> R) -> Option<R> {
        let set = |value| self.is_locked_here.try_with(|it| it.replace(value)).unwrap_or(false);
        if set(true) {
            return None;
        }
        let policy = match waits {
            true => Some(unpoisoned(self.policy.lock())),
            false => match self.policy.try_lock() {
                Err(TryLockError::WouldBlock) => None,
                Err(TryLockError::Poisoned(policy)) => Some(policy.into_inner()),
                Ok(policy) => Some(policy),
            },
        };
        let result = policy.map(|mut policy| work(&mut policy));
        set(false);
        result
    }
}

fn dirty_batches(host: &impl Host) -> usize {
    host.accounting(|accounting| accounting.dirty.len()).div_ceil(BATCH)
}

fn rate_batch(host: &impl Host, policy: &mut Policy, now: Duration) {
    let (batch, budget) = host.accounting(|accounting| accounting.take_dirty(BATCH));
    for dirty in batch {
        policy.rate(dirty, budget, now);
    }
    host.accounting(|accounting| accounting.evictable = policy.ranking.evictable());
}

#[cfg(all(test, not(sutler_shuttle)))]
mod tests {
    use std::cell::RefCell;

    use super::*;
    use crate::cache::{Record, Status, fixture};
    use crate::eviction::Lru;

    /// A runtime with no workers and no lock.
    impl Host for RefCell<Accounting> {
        fn now(&self) -> Duration {
            Duration::ZERO
        }

        fn accounting<R>(&self, work: impl FnOnce(&mut Accounting) -> R) -> R {
            work(&mut self.borrow_mut())
        }

        fn choose_victim(
            &self,
            choose: impl FnOnce(&Accounting) -> Option<usize>,
        ) -> Option<usize> {
            choose(&self.borrow())
        }

        fn evict(&self, slot: &Arc<Slot>) -> Option<Contents> {
            slot.state.try_unload()?;
            let old = slot.replace(None, Record::default());
            self.borrow_mut().replaced(slot, &old);
            Some(old)
        }

        fn discard(&self, _: impl Send + 'static) {}

        fn drop_garbage(&self) {}

        fn request_eviction(&self) {}
    }

    #[test]
    fn the_first_released_goes_first_and_what_is_held_stays() {
        let mut accounting = Accounting::default();
        accounting.set_budget(None, Some(3000));
        let slots = ["held", "first", "second"].map(fixture::slot);
        slots[0].state.retain();
        for slot in &slots {
            accounting.replaced(slot, &slot.replace(fixture::value(1000), Record::default()));
            slot.state.set_status(Status::Loaded);
            accounting.mark_dirty(slot);
        }
        let evictor = Evictor::new(Box::new(Lru::new()), Pool::default(), false);
        evictor.run(&RefCell::new(accounting), Mode::Free);
        assert_eq!(slots.map(|it| it.status()), [Status::Loaded, Status::Unloaded, Status::Cached]);
    }
}
