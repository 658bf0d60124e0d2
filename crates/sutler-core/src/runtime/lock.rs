//! The runtime's lock. Releasing it wakes the threads that have something to do, and then does the
//! work that was deferred because it may run the user's code.

use std::ops::{Deref, DerefMut};
use std::task::Waker;

use super::coordinator::Coordinator;
use super::deferred::Action;
use crate::sync::{Condvar, Mutex, MutexGuard, catch_panic, lock_spinning, unpoisoned};

#[repr(align(128))] // Every worker writes here, which must not evict what they all only read.
pub(super) struct Lock {
    state: Mutex<State>,
    /// Idle workers sleep on this.
    work: Condvar,
    /// Threads that wait for a job sleep on this.
    progress: Condvar,
    /// The prefetch thread sleeps on this.
    idle: Condvar,
}

/// The coordinator, and the threads that sleep until it has something for them.
#[derive(Default)]
#[repr(C)] // The start of the coordinator shares cache lines with the lock.
struct State {
    coordinator: Coordinator,
    idle_workers: usize,
    /// Workers that have been told to wake, and have not yet.
    waking_workers: usize,
    waiters: usize,
    is_prefetcher_asleep: bool,
    /// With no workers, the futures that found nothing to run.
    pollers: Vec<Waker>,
}

impl State {
    /// Once the runtime is closed, every thread wakes in order to stop.
    fn workers_to_wake(&self) -> usize {
        let Coordinator { scheduler, deferred, is_closed, .. } = &self.coordinator;
        let has_chores = deferred.wants_eviction || !deferred.garbage.is_empty();
        let work =
            if *is_closed { usize::MAX } else { scheduler.queued() + usize::from(has_chores) };
        work.saturating_sub(self.waking_workers).min(self.idle_workers)
    }

    fn must_wake_prefetcher(&self) -> bool {
        self.is_prefetcher_asleep && (self.coordinator.is_closed || self.coordinator.can_prefetch())
    }
}

impl Lock {
    pub(super) fn new(coordinator: Coordinator) -> Self {
        let (work, progress, idle) = Default::default();
        Self { state: Mutex::new(State { coordinator, ..State::default() }), work, progress, idle }
    }

    pub(super) fn acquire(&self) -> Guard<'_> {
        Guard { lock: self, state: Some(lock_spinning(&self.state)), actions: Vec::new() }
    }
}

/// Only its own methods release the lock, so nothing changes during one of the coordinator's.
/// Each of its waits can return early, so check again after one.
pub(crate) struct Guard<'a> {
    lock: &'a Lock,
    /// `None` only inside those methods.
    state: Option<MutexGuard<'a, State>>,
    /// Empty, but with room that spares a worker an allocation for each job.
    actions: Vec<Action>,
}

impl Guard<'_> {
    /// Runs `work` with the lock released.
    pub(super) fn unlocked<R>(&mut self, work: impl FnOnce() -> R) -> R {
        self.release();
        let result = work();
        self.state = Some(lock_spinning(&self.lock.state));
        result
    }

    /// Sleeps until some job may have changed.
    pub(super) fn await_progress(&mut self) {
        if self.may_sleep() {
            self.state().waiters += 1;
            self.sleep(&self.lock.progress);
            self.state().waiters -= 1;
        }
    }

    /// Sleeps until there may be work for a worker.
    pub(super) fn await_work(&mut self) {
        if self.may_sleep() {
            self.state().idle_workers += 1;
            while self.state().waking_workers == 0 {
                self.sleep(&self.lock.work);
            }
            self.state().waking_workers -= 1;
        }
    }

    /// Sleeps until a prefetch may be possible.
    pub(super) fn await_idle(&mut self) {
        if self.may_sleep() {
            self.state().is_prefetcher_asleep = true;
            self.sleep(&self.lock.idle);
        }
    }

    /// Wakes a future when some job may have changed.
    pub(super) fn add_poller(&mut self, waker: Waker) {
        self.state().pollers.push(waker);
    }

    fn state(&mut self) -> &mut State {
        self.state.as_mut().expect("the lock is held")
    }

    /// Sleeping releases the lock and wakes no one. So if that is due, this does it and says no.
    fn may_sleep(&mut self) -> bool {
        let is_due = self.scheduler.has_progressed()
            || !self.deferred.actions.is_empty()
            || self.state().workers_to_wake() > 0
            || self.state().must_wake_prefetcher();
        if is_due {
            self.unlocked(|| ());
        }
        !is_due
    }

    fn sleep(&mut self, condition: &Condvar) {
        self.state = self.state.take().map(|guard| unpoisoned(condition.wait(guard)));
    }

    fn release(&mut self) {
        let Some(mut state) = self.state.take() else { return };
        let (workers, wakes_prefetcher) = (state.workers_to_wake(), state.must_wake_prefetcher());
        state.idle_workers -= workers;
        state.waking_workers += workers;
        state.is_prefetcher_asleep &= !wakes_prefetcher;
        let has_progressed = state.coordinator.scheduler.take_progress();
        let wakes_waiters = has_progressed && state.waiters > 0;
        if !state.coordinator.deferred.actions.is_empty() {
            std::mem::swap(&mut state.coordinator.deferred.actions, &mut self.actions);
        }
        if has_progressed && !state.pollers.is_empty() {
            self.actions.extend(state.pollers.drain(..).map(Action::Wake));
        }
        drop(state);

        for _ in 0..workers {
            self.lock.work.notify_one();
        }
        if wakes_waiters {
            self.lock.progress.notify_all();
        }
        if wakes_prefetcher {
            self.lock.idle.notify_one();
        }
        for action in self.actions.drain(..) {
            catch_panic(|| match action {
                Action::Wake(waker) => waker.wake(),
                Action::Log(level, message) => log::log!(target: "sutler", level, "{message}"),
                Action::DropSlot(slot) => drop(slot),
                Action::Drop(leftover) => drop(leftover),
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
        &self.state.as_ref().expect("the lock is held").coordinator
    }
}

impl DerefMut for Guard<'_> {
    fn deref_mut(&mut self) -> &mut Coordinator {
        &mut self.state().coordinator
    }
}

#[cfg(all(test, not(sutler_shuttle)))]
mod tests {
    use super::*;
    use crate::cache::fixture;
    use crate::scheduler::Work;

    #[test]
    fn no_more_workers_wake_than_there_are_jobs() {
        let lock = Lock::new(Coordinator::default());
        let mut guard = lock.acquire();
        guard.state().idle_workers = 3;
        for name in ["a", "b"] {
            guard.submit(Work::Load(fixture::slot(name)), Default::default(), 0);
        }
        for (wants_eviction, woken) in [(false, 2), (false, 2), (true, 3)] {
            guard.deferred.wants_eviction = wants_eviction;
            guard.unlocked(|| ());
            assert_eq!(guard.state().waking_workers, woken);
        }
    }
}
