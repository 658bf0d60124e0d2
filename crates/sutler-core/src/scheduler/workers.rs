//! Which threads are asleep, which of them to wake, and the chores that wait for a worker.

use std::collections::VecDeque;
use std::task::Waker;

#[derive(Default)]
pub(crate) struct Workers {
    idle: usize,
    /// Workers that have been told to wake, and have not yet.
    waking: usize,
    /// Threads that sleep until some job changes.
    waiters: usize,
    is_prefetcher_asleep: bool,
    wants_eviction: bool,
    /// With no workers, the futures that found nothing to run.
    pollers: Vec<Waker>,
    /// What may be slow to free.
    garbage: VecDeque<Box<dyn Send>>,
}

/// What a worker does before it takes a job.
pub(crate) enum Chore {
    Drop(Box<dyn Send>),
    Evict,
}

/// Whom to wake once the lock is released.
pub(crate) struct Wakeups {
    pub(crate) workers: usize,
    pub(crate) waiters: bool,
    pub(crate) prefetcher: bool,
    pub(crate) pollers: Vec<Waker>,
}

impl Workers {
    pub(crate) fn discard(&mut self, garbage: Box<dyn Send>) {
        self.garbage.push_back(garbage);
    }

    pub(crate) fn request_eviction(&mut self) {
        self.wants_eviction = true;
    }

    pub(crate) fn next_garbage(&mut self) -> Option<Box<dyn Send>> {
        self.garbage.pop_front()
    }

    pub(crate) fn next_chore(&mut self) -> Option<Chore> {
        let garbage = self.next_garbage().map(Chore::Drop);
        garbage.or_else(|| std::mem::take(&mut self.wants_eviction).then_some(Chore::Evict))
    }

    pub(crate) fn worker_sleeps(&mut self) {
        self.idle += 1;
    }

    /// Whether a sleeping worker has been told to wake. That is then used up.
    pub(crate) fn worker_may_wake(&mut self) -> bool {
        let may_wake = self.waking > 0;
        self.waking -= usize::from(may_wake);
        may_wake
    }

    pub(crate) fn waiter_sleeps(&mut self) {
        self.waiters += 1;
    }

    pub(crate) fn waiter_wakes(&mut self) {
        self.waiters -= 1;
    }

    pub(crate) fn prefetcher_sleeps(&mut self) {
        self.is_prefetcher_asleep = true;
    }

    pub(crate) fn add_poller(&mut self, waker: Waker) {
        self.pollers.push(waker);
    }

    /// Whether a worker or the prefetch thread is asleep and has something to do.
    pub(crate) fn has_wakeups(&self, queued: usize, can_prefetch: bool) -> bool {
        self.workers_to_wake(queued) > 0 || (self.is_prefetcher_asleep && can_prefetch)
    }

    /// Counts the threads that it returns as woken.
    pub(crate) fn take_wakeups(
        &mut self,
        queued: usize,
        can_prefetch: bool,
        has_progressed: bool,
    ) -> Wakeups {
        let workers = self.workers_to_wake(queued);
        self.idle -= workers;
        self.waking += workers;
        let prefetcher = self.is_prefetcher_asleep && can_prefetch;
        self.is_prefetcher_asleep &= !prefetcher;
        let pollers = if has_progressed { std::mem::take(&mut self.pollers) } else { Vec::new() };
        Wakeups { workers, waiters: has_progressed && self.waiters > 0, prefetcher, pollers }
    }

    /// Returns the garbage, which can keep the runtime alive.
    pub(crate) fn close(&mut self) -> impl Send + use<> {
        std::mem::take(&mut self.garbage)
    }

    fn workers_to_wake(&self, queued: usize) -> usize {
        let has_chores = self.wants_eviction || !self.garbage.is_empty();
        queued.saturating_add(has_chores.into()).saturating_sub(self.waking).min(self.idle)
    }
}
