//! The jobs on this thread's stack. They are kept by the thread, so that starting a job writes
//! nothing more that other threads must fetch.

use std::cell::{Cell, RefCell};
use std::time::Duration;

use crate::scheduler::JobId;
use crate::sync::thread::LocalKey;
use crate::sync::{Instant, thread_local};

#[derive(Clone, Copy)]
pub(super) struct Frame {
    /// The address of its [`Frames`], as a loader may use a second manager.
    owner: usize,
    pub(super) job: JobId,
    /// After this, it starts no other job.
    pub(super) deadline: Option<Instant>,
    /// How many frames lie under it.
    pub(super) height: usize,
    is_rerun: bool,
    started: Instant,
    waited: Duration,
}

impl Frame {
    /// Whether it may start another job, having been `waiting` since then.
    ///
    /// Parking throws its work away. So a rerun overruns the deadline by up to its own time,
    /// which keeps a slow loader from being run again for each of its dependencies.
    pub(super) fn has_time(&self, waiting: Instant) -> bool {
        let is_mostly_own = || 2 * (self.waited + waiting.elapsed()) < self.started.elapsed();
        self.deadline
            .is_none_or(|deadline| Instant::now() < deadline || (self.is_rerun && is_mostly_own()))
    }
}

/// One runtime's view of the thread-locals. A thread that is ending has lost them, and runs loads
/// without.
pub(super) struct Frames {
    stack: &'static LocalKey<RefCell<Vec<Frame>>>,
    /// The address of the `Frames` whose runtime started a thread. Each copy of the crate numbers
    /// threads by itself, so their ids cannot tell.
    started_by: &'static LocalKey<Cell<usize>>,
}

impl Frames {
    pub(super) fn new() -> Self {
        thread_local! {
            static STACK: RefCell<Vec<Frame>> = const { RefCell::new(Vec::new()) };
            static STARTED_BY: Cell<usize> = const { Cell::new(0) };
        }
        Self { stack: &STACK, started_by: &STARTED_BY }
    }

    /// Runs a job's function, and returns its result and its own time, without what it waited.
    pub(super) fn within<R>(
        &self,
        job: JobId,
        deadline: Option<Instant>,
        is_rerun: bool,
        work: impl FnOnce() -> R,
    ) -> (R, Duration) {
        let (owner, started, waited) = (self.address(), Instant::now(), Duration::ZERO);
        self.with_stack(|stack| {
            let height = stack.len();
            stack.push(Frame { owner, job, deadline, height, is_rerun, started, waited });
        });
        let result = work();
        let waited = self.with_stack(Vec::pop).map_or(waited, |frame| frame.waited);
        (result, started.elapsed().saturating_sub(waited))
    }

    /// The innermost of this runtime's jobs that this thread is in.
    pub(super) fn top(&self) -> Option<Frame> {
        self.with_stack(|stack| stack.iter().rfind(|frame| frame.owner == self.address()).copied())
    }

    /// Takes time spent on other jobs, or asleep, off the innermost job's own.
    pub(super) fn count_wait(&self, waited: Duration) {
        self.with_stack(|stack| {
            if let Some(frame) = stack.last_mut() {
                frame.waited += waited;
            }
        });
    }

    pub(super) fn adopt_thread(&self) {
        self.started_by.with(|owner| owner.set(self.address()));
    }

    pub(super) fn is_own_thread(&self) -> bool {
        self.started_by.try_with(Cell::get).ok() == Some(self.address())
    }

    fn with_stack<R: Default>(&self, work: impl FnOnce(&mut Vec<Frame>) -> R) -> R {
        self.stack.try_with(|stack| work(&mut stack.borrow_mut())).unwrap_or_default()
    }

    fn address(&self) -> usize {
        std::ptr::from_ref(self).addr()
    }
}
