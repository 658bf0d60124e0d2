//! Waiting. A waiter runs the jobs that it waits for, so nesting cannot starve the workers.

use std::panic::Location;
use std::task::{Poll, Waker};

use super::coordinator::Listener;
use super::lock::Guard;
use super::{Runtime, run};
use crate::diagnostics::timeline::TimelineEventKind;
use crate::error::{Error, ErrorKind, Result};
use crate::scheduler::{EffectivePriority, JobId, Pause, Step, Target};
use crate::sync::Instant;

/// Loaders on one thread's stack. Past this a load parks, and runs again from a shallower one.
const MAX_HEIGHT: usize = 16;

/// Waits above every priority, and runs only the jobs that the target needs.
#[track_caller]
pub(crate) fn block_on(runtime: &Runtime, guard: &mut Guard<'_>, target: Target<'_>) -> Result<()> {
    if let Some(frame) = runtime.frames.top() {
        // A loader has gone round its context. Without an edge, a cycle would hang.
        guard.depend(frame.job, target)?;
        return for_dependency(runtime, guard, frame.job, target);
    }
    let (started, was_done) = (Instant::now(), target.is_done());
    let outcome = work_on(runtime, guard, target);
    let time = started.elapsed();
    guard.diagnostics.blocked(time);
    if let Some(timeline) = guard.diagnostics.timeline().filter(|_| !was_done) {
        let (kind, bytes) = match target {
            Target::Slot(slot) => (slot.kind().name, slot.bytes()),
            Target::Barrier(_) => ("barrier", 0),
        };
        let event = TimelineEventKind::Block(Location::caller());
        timeline.push(kind, target.name(), bytes, time, event);
    }
    outcome
}

/// Blocks without counting that as a stall.
pub(crate) fn work_on(runtime: &Runtime, guard: &mut Guard<'_>, target: Target<'_>) -> Result<()> {
    // A retry can replace the job between its failing and this thread's seeing that.
    while let Some(id) = guard.start(target, EffectivePriority::BLOCKING, 0) {
        guard.scheduler.block_on(id);
        while guard.scheduler.priority(id).is_some() {
            if let Some(next) = guard.scheduler.runnable_under(id) {
                run::job(runtime, guard, next, None);
            } else if cfg!(target_family = "wasm") && runtime.threads == 0 {
                guard.scheduler.change_priority(id, Some(EffectivePriority::BLOCKING), None);
                let error =
                    Error::new(ErrorKind::Io, "it has not arrived, and a browser cannot wait");
                return Err(error
                    .with_remedy("request or await it instead")
                    .wanted_by(target.name()));
            } else {
                guard.await_progress();
            }
        }
    }
    target.outcome().expect("a referenced target with no job is done")
}

/// Waits, inside `parent`'s loader, for a target that it depends on.
pub(super) fn for_dependency(
    runtime: &Runtime,
    guard: &mut Guard<'_>,
    parent: JobId,
    target: Target<'_>,
) -> Result<()> {
    if let Some(outcome) = target.outcome() {
        return outcome;
    }
    let (started, frame) = (Instant::now(), runtime.frames.top());
    let deadline = frame.and_then(|frame| frame.deadline);
    let outcome = loop {
        if let Some(outcome) = target.outcome() {
            break outcome;
        }
        // Linking again covers a retry that has replaced the job.
        if let Err(error) = guard.depend(parent, target) {
            break Err(error);
        }
        let Some(child) = guard.scheduler.job_of(target) else { continue };
        let may_run = frame.is_none_or(|it| it.height < MAX_HEIGHT && it.has_time(started));
        match guard.scheduler.step_towards(parent, child, may_run, deadline.is_none()) {
            Step::Run(next) => run::job(runtime, guard, next, deadline),
            Step::Sleep => guard.await_progress(),
            Step::Park => break Err(guard.scheduler.pause(parent, Pause::Dependencies)),
        }
    };
    runtime.frames.count_wait(started.elapsed());
    outcome
}

/// A future's poll. With no workers, polling is what does the work.
pub(crate) fn poll(runtime: &Runtime, target: Target<'_>, waker: &Waker) -> Poll<Result<()>> {
    if let Some(outcome) = target.outcome() {
        return Poll::Ready(outcome);
    }
    let (waker, mut guard) = (waker.clone(), runtime.lock());
    match guard.scheduler.job_of(target).filter(|_| runtime.threads == 0) {
        Some(id) => match guard.scheduler.runnable_under(id) {
            Some(next) => {
                run::job(runtime, &mut guard, next, Some(Instant::now() + runtime.time_slice));
                guard.deferred.wake(waker);
            }
            None => guard.add_poller(waker),
        },
        None => guard.listen(target, Listener::Future(waker)),
    }
    target.outcome().map_or(Poll::Pending, Poll::Ready)
}
