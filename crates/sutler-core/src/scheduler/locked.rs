//! The scheduler's lock, and the work that has to wait until it is released.

use std::ops::{Deref, DerefMut};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::task::Waker;

use super::State;
use crate::cache::Slot;
use crate::runtime::Runtime;
use crate::sync::{Condvar, MutexGuard, lock_spinning, unpoisoned};

/// Every change to a job or to a slot's status is a method of this.
pub(crate) struct Locked<'a> {
    pub(crate) runtime: &'a Runtime,
    /// `None` only inside [`Self::unlocked`] and [`Self::sleep`].
    state: Option<MutexGuard<'a, State>>,
    /// Whether anything happened that a waiter may care about.
    pub(super) progressed: bool,
    later: Vec<Later>,
}

/// Work that may run the user's code, which may take the lock.
pub(super) enum Later {
    Wake(Waker),
    Log(log::Level, String),
    DropSlot(#[expect(dead_code, reason = "kept only to be dropped")] Arc<dyn Slot>),
    Drop(#[expect(dead_code, reason = "kept only to be dropped")] Box<dyn Send>),
}

impl<'a> Locked<'a> {
    pub(crate) fn new(runtime: &'a Runtime) -> Self {
        let state = Some(lock_spinning(&runtime.scheduler.state));
        Self { runtime, state, progressed: false, later: Vec::new() }
    }

    pub(super) fn later(&mut self, work: Later) {
        self.later.push(work);
    }

    /// Drops something that may own a claim or a value, once the lock is released.
    pub(crate) fn drop_later(&mut self, leftover: impl Send + 'static) {
        self.later(Later::Drop(Box::new(leftover)));
    }

    pub(crate) fn log(&mut self, level: log::Level, message: impl ToString) {
        if level <= log::max_level() {
            self.later(Later::Log(level, message.to_string()));
        }
    }

    /// Has a worker drop something that may be slow to free or, with none, this thread.
    pub(crate) fn discard(&mut self, garbage: impl Send + 'static) {
        if self.runtime.threads == 0 || self.closed {
            self.drop_later(garbage);
        } else {
            self.garbage.push_back(Box::new(garbage));
        }
    }

    /// Does the workers' dropping on this thread.
    pub(crate) fn drop_garbage(&mut self) {
        while let Some(garbage) = self.garbage.pop_front() {
            self.unlocked(|| _ = survive(|| drop(garbage)));
        }
    }

    /// Runs `work` with the lock released.
    pub(crate) fn unlocked<R>(&mut self, work: impl FnOnce() -> R) -> R {
        self.unlock();
        let result = work();
        self.state = Some(lock_spinning(&self.runtime.scheduler.state));
        result
    }

    /// Sleeps until some job may have changed. It can return early, so check again.
    pub(super) fn await_progress(&mut self) {
        if self.owes_anything() {
            return self.unlocked(|| ());
        }
        self.sleepers += 1;
        self.sleep(&self.runtime.scheduler.progress);
        self.sleepers -= 1;
    }

    /// Sleeps until there may be work for a worker. It can return early, so check again.
    pub(super) fn await_work(&mut self) {
        if self.owes_anything() {
            return self.unlocked(|| ());
        }
        self.idle_workers += 1;
        while self.wake_ups == 0 {
            self.sleep(&self.runtime.scheduler.work);
        }
        self.wake_ups -= 1;
    }

    /// Sleeps until a guess may be possible. It can return early, so check again.
    pub(crate) fn await_idle(&mut self) {
        if self.owes_anything() {
            return self.unlocked(|| ());
        }
        self.is_guesser_asleep = true;
        self.sleep(&self.runtime.scheduler.idle);
    }

    fn sleep(&mut self, condition: &Condvar) {
        self.state = self.state.take().map(|state| unpoisoned(condition.wait(state)));
    }

    fn owes_anything(&self) -> bool {
        self.progressed
            || !self.later.is_empty()
            || self.workers_to_wake() > 0
            || self.must_wake_guesser()
    }

    fn must_wake_guesser(&self) -> bool {
        self.is_guesser_asleep && (self.closed || self.can_guess())
    }

    fn workers_to_wake(&self) -> usize {
        let has_chores = self.wants_tending || !self.garbage.is_empty();
        let work =
            if self.closed { usize::MAX } else { self.queue.len() + usize::from(has_chores) };
        work.saturating_sub(self.wake_ups).min(self.idle_workers)
    }

    fn unlock(&mut self) {
        if self.state.is_none() {
            return;
        }
        let workers = self.workers_to_wake();
        self.idle_workers -= workers;
        self.wake_ups += workers;
        let progressed = std::mem::take(&mut self.progressed);
        let wake_sleepers = progressed && self.sleepers > 0;
        let pollers = if progressed { std::mem::take(&mut self.pollers) } else { Vec::new() };
        let wake_guesser = self.must_wake_guesser();
        if wake_guesser {
            self.is_guesser_asleep = false;
        }
        self.state = None;

        let scheduler = &self.runtime.scheduler;
        (0..workers).for_each(|_| scheduler.work.notify_one());
        if wake_sleepers {
            scheduler.progress.notify_all();
        }
        if wake_guesser {
            scheduler.idle.notify_one();
        }
        self.later.extend(pollers.into_iter().map(Later::Wake));
        for work in self.later.drain(..) {
            survive(|| match work {
                Later::Wake(waker) => waker.wake(),
                Later::Log(level, message) => log::log!(target: "sutler", level, "{message}"),
                other => drop(other),
            });
        }
    }
}

/// Runs code of the user's. The panic hook reports a panic, which must not strand a job.
pub(crate) fn survive<R>(work: impl FnOnce() -> R) -> Option<R> {
    catch_unwind(AssertUnwindSafe(work)).ok()
}

impl Drop for Locked<'_> {
    fn drop(&mut self) {
        self.unlock();
    }
}

impl Deref for Locked<'_> {
    type Target = State;

    fn deref(&self) -> &State {
        self.state.as_ref().expect("the lock is held")
    }
}

impl DerefMut for Locked<'_> {
    fn deref_mut(&mut self) -> &mut State {
        self.state.as_mut().expect("the lock is held")
    }
}
