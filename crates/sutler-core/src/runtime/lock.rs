//! The runtime's lock. Releasing it wakes the threads that have something to do, and then does the
//! work that was deferred because it may run the user's code.

use std::ops::{Deref, DerefMut};

use super::coordinator::{Coordinator, Deferred};
use crate::sync::{Condvar, Mutex, MutexGuard, catch_panic, lock_spinning, unpoisoned};

#[repr(align(128))] // Every worker writes here, which must not evict what they all only read.
pub(super) struct Lock {
    coordinator: Mutex<Coordinator>,
    /// Idle workers sleep on this.
    work: Condvar,
    /// Threads that wait for a job sleep on this.
    progress: Condvar,
    /// The prefetch thread sleeps on this.
    idle: Condvar,
}

impl Lock {
    pub(super) fn new(coordinator: Coordinator) -> Self {
        let (work, progress, idle) = Default::default();
        Self { coordinator: Mutex::new(coordinator), work, progress, idle }
    }

    pub(super) fn acquire(&self) -> Guard<'_> {
        let coordinator = Some(lock_spinning(&self.coordinator));
        Guard { lock: self, coordinator, deferred: Vec::new() }
    }
}

/// Only its own methods release the lock, so nothing changes during one of the coordinator's.
/// Each of its waits can return early, so check again after one.
pub(crate) struct Guard<'a> {
    lock: &'a Lock,
    /// `None` only inside those methods.
    coordinator: Option<MutexGuard<'a, Coordinator>>,
    /// Empty, but with room that spares a worker an allocation for each job.
    deferred: Vec<Deferred>,
}

impl Guard<'_> {
    /// Runs `work` with the lock released.
    pub(super) fn unlocked<R>(&mut self, work: impl FnOnce() -> R) -> R {
        self.release();
        let result = work();
        self.coordinator = Some(lock_spinning(&self.lock.coordinator));
        result
    }

    /// Sleeps until some job may have changed.
    pub(super) fn await_progress(&mut self) {
        if self.may_sleep() {
            self.workers.waiter_sleeps();
            self.sleep(&self.lock.progress);
            self.workers.waiter_wakes();
        }
    }

    /// Sleeps until there may be work for a worker.
    pub(super) fn await_work(&mut self) {
        if self.may_sleep() {
            self.workers.worker_sleeps();
            while !self.workers.worker_may_wake() {
                self.sleep(&self.lock.work);
            }
        }
    }

    /// Sleeps until a prefetch may be possible.
    pub(super) fn await_idle(&mut self) {
        if self.may_sleep() {
            self.workers.prefetcher_sleeps();
            self.sleep(&self.lock.idle);
        }
    }

    /// Sleeping releases the lock and wakes no one. So if that is due, this does it and says no.
    fn may_sleep(&mut self) -> bool {
        let is_due = self.has_work_on_release();
        if is_due {
            self.unlocked(|| ());
        }
        !is_due
    }

    fn sleep(&mut self, condition: &Condvar) {
        self.coordinator = self.coordinator.take().map(|guard| unpoisoned(condition.wait(guard)));
    }

    fn release(&mut self) {
        let Some(mut coordinator) = self.coordinator.take() else { return };
        let wakeups = coordinator.take_work_on_release(&mut self.deferred);
        drop(coordinator);
        for _ in 0..wakeups.workers {
            self.lock.work.notify_one();
        }
        if wakeups.waiters {
            self.lock.progress.notify_all();
        }
        if wakeups.prefetcher {
            self.lock.idle.notify_one();
        }
        for work in self.deferred.drain(..).chain(wakeups.pollers.into_iter().map(Deferred::Wake)) {
            catch_panic(|| match work {
                Deferred::Wake(waker) => waker.wake(),
                Deferred::Log(level, message) => log::log!(target: "sutler", level, "{message}"),
                Deferred::DropSlot(slot) => drop(slot),
                Deferred::Drop(leftover) => drop(leftover),
            });
        }
    }
}

impl Drop for Guard<'_> {
    fn drop(&mut self) {
        self.release();
    }
}

impl Deref for Guard<'_> {
    type Target = Coordinator;

    fn deref(&self) -> &Coordinator {
        self.coordinator.as_ref().expect("the lock is held")
    }
}

impl DerefMut for Guard<'_> {
    fn deref_mut(&mut self) -> &mut Coordinator {
        self.coordinator.as_mut().expect("the lock is held")
    }
}
