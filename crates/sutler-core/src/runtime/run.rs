//! Runs jobs on the current thread: a worker's, the prefetch thread's, a waiter's or that of
//! `update()`. Each function here releases the lock while it works.

use std::mem::take;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::time::Duration;

use super::Runtime;
use super::hosts::RunningLoad;
use super::lock::Guard;
use crate::cache::{Slot, Status};
use crate::diagnostics::timeline::{RunOutcome, TimelineEventKind};
use crate::error::{Error, ErrorKind, Result};
use crate::eviction::Mode;
use crate::plugin;
use crate::prefetch::Admission;
use crate::scheduler::{Barrier, EffectivePriority, JobId, Pause, Run, Work};
use crate::sync::thread::{self, JoinHandle};
use crate::sync::{Instant, catch_panic, unpoisoned};

/// Room for nested loaders and recursive parsers; only what is touched takes memory.
const STACK_SIZE: usize = 8 << 20;
/// How long a thread that has loaded something spends on a backlog of dirty slots.
const BACKLOG_TIME: Duration = Duration::from_micros(500);
/// The request that wakes the prefetch thread is usually the first of many, which it must not slow.
const REST_OF_BURST: Duration = Duration::from_millis(2);

/// Starts a thread that takes `step` after step until the runtime closes.
pub(crate) fn spawn(
    runtime: &Arc<Runtime>,
    name: String,
    step: fn(&Runtime, &mut Guard<'_>),
) -> Result<JoinHandle<()>> {
    let runtime = runtime.clone();
    let life = move || {
        runtime.frames.adopt_thread();
        let mut guard = runtime.lock();
        while !guard.is_closed {
            step(&runtime, &mut guard);
        }
        drop(guard);
        runtime.evictor.close();
    };
    thread::Builder::new().name(name.clone()).stack_size(STACK_SIZE).spawn(life).map_err(|cause| {
        Error::new(ErrorKind::Io, format!("cannot start the thread {name}: {cause}"))
    })
}

/// Fails the jobs in flight, waits for the threads, and breaks the cycles that keep a runtime alive.
pub(crate) fn shut_down(runtime: &Runtime, threads: Vec<JoinHandle<()>>) {
    runtime.lock().close();
    runtime.observers.close(runtime);
    // A loader may have owned the last handle, and a worker cannot wait for itself.
    if !runtime.frames.is_own_thread() {
        for thread in threads {
            _ = thread.join();
        }
    }
    runtime.evictor.close();
    runtime.cache.clear();
    runtime.cache.sweep();
}

pub(crate) fn worker_step(runtime: &Runtime, guard: &mut Guard<'_>) {
    if let Some(garbage) = guard.deferred.garbage.pop_front() {
        guard.unlocked(|| catch_panic(|| drop(garbage)));
    } else if take(&mut guard.deferred.wants_eviction) {
        guard.unlocked(|| runtime.evictor.run(runtime, Mode::Free));
    } else if !next(runtime, guard, None) {
        guard.await_work();
    }
}

pub(crate) fn prefetch_step(runtime: &Runtime, guard: &mut Guard<'_>) {
    if !prefetch(runtime, guard, None) {
        guard.await_idle();
        guard.unlocked(|| thread::sleep(REST_OF_BURST));
    }
}

/// Runs the first job of the queue that is no prefetch, and returns whether there was one.
pub(super) fn next(runtime: &Runtime, guard: &mut Guard<'_>, deadline: Option<Instant>) -> bool {
    let first = (guard.scheduler.queued() > 0).then(|| guard.scheduler.next());
    let Some(id) = first.flatten() else { return false };
    job(runtime, guard, id, deadline);
    true
}

/// Runs or chooses a prefetch, and returns whether there was any such work.
pub(super) fn prefetch(
    runtime: &Runtime,
    guard: &mut Guard<'_>,
    deadline: Option<Instant>,
) -> bool {
    if !guard.can_prefetch() {
        return false;
    }
    match guard.scheduler.next() {
        Some(id) => job(runtime, guard, id, deadline),
        None => guard.unlocked(|| start_prefetch(runtime)),
    }
    true
}

/// Runs a queued job.
pub(super) fn job(runtime: &Runtime, guard: &mut Guard<'_>, id: JobId, deadline: Option<Instant>) {
    let run = guard.scheduler.begin_run(id, runtime.frames.top().map(|frame| frame.job));
    match &run.work {
        Work::Load(slot) => load(runtime, guard, id, slot, &run, deadline),
        Work::Barrier(it) => barrier(runtime, guard, id, it, &run, deadline),
    }
    if guard.accounting.is_under_pressure() {
        guard.unlocked(|| runtime.evictor.run(runtime, deadline.map_or(Mode::Free, Mode::Until)));
    } else if guard.accounting.has_backlog() {
        guard.unlocked(|| runtime.evictor.run(runtime, Mode::Until(Instant::now() + BACKLOG_TIME)));
    }
    if guard.is_closed {
        // The job may have made slots after the cache was cleared.
        guard.unlocked(|| runtime.cache.clear());
    }
    match run.work {
        Work::Load(slot) => guard.deferred.drop_slot(slot),
        Work::Barrier(barrier) => guard.deferred.drop(barrier),
    }
}

/// Its first run starts what it waits for, and its second comes when that has all ended.
fn barrier(
    runtime: &Runtime,
    guard: &mut Guard<'_>,
    id: JobId,
    barrier: &Barrier,
    run: &Run,
    deadline: Option<Instant>,
) {
    let task = || if run.is_rerun { barrier.task.finish() } else { barrier.task.start(id) };
    let caught = || catch_unwind(AssertUnwindSafe(task)).map_err(|it| plugin::panicked("it", &*it));
    let (outcome, _) = guard.unlocked(|| runtime.frames.within(id, deadline, run.is_rerun, caught));
    if !guard.scheduler.end_run(id, Duration::ZERO) {
        return;
    }
    if run.is_rerun || outcome.is_err() {
        guard.finish_barrier(barrier, outcome);
        if let Some(Err(error)) = barrier.outcome() {
            guard.deferred.log(log::Level::Error, error);
        }
    } else {
        guard.scheduler.park(id);
        guard.cancel_if_unwanted(id);
    }
}

fn load(
    runtime: &Runtime,
    guard: &mut Guard<'_>,
    id: JobId,
    slot: &Arc<Slot>,
    run: &Run,
    deadline: Option<Instant>,
) {
    let started = guard.diagnostics.now();
    guard.set_status(slot, Status::Loading);
    let data = guard.scheduler.existing_data(id);
    let (slow_files, staging) =
        data.map(|data| (take(&mut data.slow_files), data.staging.clone())).unwrap_or_default();
    let load =
        || plugin::run(slot, &runtime.env, &RunningLoad { runtime, id, staging }, slow_files);
    let (mut outcome, busy) =
        guard.unlocked(|| runtime.frames.within(id, deadline, run.is_rerun, load));

    let now = guard.diagnostics.now();
    if guard.scheduler.end_run(id, now) {
        let is_paused = guard.scheduler.is_paused(id);
        let is_prefetch = guard.scheduler.is_prefetch(id);
        if let Some(timeline) = guard.diagnostics.timeline() {
            let event = TimelineEventKind::Run {
                outcome: match outcome.value {
                    _ if is_paused => RunOutcome::Parked,
                    Some(_) => RunOutcome::Loaded,
                    None => RunOutcome::Failed,
                },
                queued: started.saturating_sub(run.waiting_since),
                reading: outcome.reading,
                decoding: busy.saturating_sub(outcome.reading),
                is_prefetch,
            };
            let bytes = outcome.value.as_ref().map_or(0, |value| value.size as u64);
            timeline.push(
                slot.kind().name,
                &slot.descriptor,
                bytes,
                now.saturating_sub(started),
                event,
            );
        }
        if let Some(bytes) = outcome.new_bytes().filter(|_| !is_paused) {
            make_room(runtime, guard, id, slot, bytes);
        }
    }
    if guard.scheduler.priority(id).is_none() {
        // An insertion or the shutdown has ended it.
        guard.deferred.drop(outcome);
    } else if guard.scheduler.is_paused(id) {
        guard.scheduler.data(id).slow_files = take(&mut outcome.slow_files);
        guard.scheduler.park(id);
        guard.cancel_if_unwanted(id);
        guard.deferred.drop(outcome);
    } else {
        if outcome.is_size_estimated {
            guard.warn_of_size(slot);
        }
        slot.set_load_time(outcome.cost.unwrap_or(busy));
        guard.finish_load(id, slot, outcome);
    }
}

/// Evicts for a value that is about to enter, so that the budget holds at every moment. A prefetch
/// for which only more useful assets could go is dropped instead.
fn make_room(runtime: &Runtime, guard: &mut Guard<'_>, id: JobId, slot: &Slot, bytes: u64) {
    if guard.scheduler.is_prefetch(id) {
        let admission = guard.prefetcher.admit(id, bytes);
        if let Admission::IfRoom(chance) = admission {
            let value = (slot.kind(), bytes, chance);
            if guard.unlocked(|| runtime.evictor.room_for_prefetch(runtime, value, true)) {
                return;
            }
        }
        if admission != Admission::Always
            && guard.scheduler.is_prefetch(id)
            && let Some(root) = guard.prefetcher.refuse(id)
        {
            guard.diagnostics.prefetch_refused();
            guard.scheduler.pause(id, Pause::Cancelled);
            if guard.scheduler.is_prefetch(root) {
                guard.abandon(root);
            }
            return;
        }
    }
    if guard.accounting.reserve(slot, bytes) {
        guard.unlocked(|| runtime.evictor.run(runtime, Mode::Free));
        guard.accounting.unreserve(slot, bytes);
    }
}

/// Has the planner choose one prefetch at most, and queues it.
fn start_prefetch(runtime: &Runtime) {
    let mut planner = unpoisoned(runtime.planner.lock());
    let mut guard = runtime.lock();
    let Some(log) = guard.prefetcher.take_log() else { return };
    for slot in &log.failed {
        guard.retry(slot);
    }
    drop(guard);
    let chosen = planner.choose(runtime, log);
    let chosen = chosen.map(|(key, chance)| (runtime.cache.acquire_any(&key).0, chance));
    let (mut guard, mut started) = (runtime.lock(), None);
    if let Some((slot, chance)) = &chosen
        && slot.status() == Status::Unloaded
    {
        started =
            guard.preload(slot, EffectivePriority::PREFETCH).map(|id| (id, &***slot, *chance));
    }
    guard.prefetcher.planned(&planner, started);
}
