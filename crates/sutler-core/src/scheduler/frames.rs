//! The loaders on this thread's stack. They are kept by the thread, so that starting a job writes
//! nothing more that other threads must fetch.

use std::time::Duration;

use super::job::JobId;
use crate::runtime::Runtime;
use crate::sync::Instant;

#[derive(Clone, Copy)]
pub(crate) struct Frame {
    /// Only compared: a loader may use a second manager.
    runtime: *const Runtime,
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

/// Runs a job's loader, and returns its result and its own time, without what it waited.
pub(super) fn within<R>(
    runtime: &Runtime,
    job: JobId,
    deadline: Option<Instant>,
    is_rerun: bool,
    load: impl FnOnce() -> R,
) -> (R, Duration) {
    let started = Instant::now();
    // A thread that is ending has lost its frames, and runs loads without them.
    _ = runtime.statics.frames.try_with(|frames| {
        let height = frames.borrow().len();
        frames.borrow_mut().push(Frame {
            runtime,
            job,
            deadline,
            height,
            is_rerun,
            started,
            waited: Duration::ZERO,
        });
    });
    let result = load();
    let frame = runtime.statics.frames.try_with(|frames| frames.borrow_mut().pop()).ok().flatten();
    (result, started.elapsed().saturating_sub(frame.map_or(Duration::ZERO, |frame| frame.waited)))
}

/// The innermost of `manager`'s loaders that this thread is in.
pub(super) fn top(runtime: &Runtime) -> Option<Frame> {
    let is_ours = |frame: &&Frame| std::ptr::eq(frame.runtime, runtime);
    runtime
        .statics
        .frames
        .try_with(|frames| frames.borrow().iter().rfind(is_ours).copied())
        .ok()
        .flatten()
}

/// Takes time spent on other jobs, or asleep, off the innermost loader's own.
pub(super) fn count_wait(runtime: &Runtime, waited: Duration) {
    _ = runtime
        .statics
        .frames
        .try_with(|frames| frames.borrow_mut().last_mut().map(|frame| frame.waited += waited));
}
