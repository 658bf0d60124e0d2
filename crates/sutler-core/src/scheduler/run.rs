//! Runs a job's loader on the current thread: a worker's, a waiter's or that of `update()`.

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use super::frames;
use super::job::{JobId, Level, Pause, Stage};
use super::locked::{Later, Locked, survive};
use super::timeline::{RunOutcome, TimelineEventKind};
use crate::cache::{Record, Role, Slot, Value};
use crate::plugin::{self, SlowFiles};
use crate::runtime::Runtime;
use crate::sync::Instant;
use crate::{Result, Status};

/// What one run of a loader came to.
pub(crate) struct Ending {
    /// `None` when the record holds an error.
    pub(crate) value: Option<Value>,
    pub(crate) record: Record,
    pub(crate) slow_files: SlowFiles,
    /// What the loader says that it cost, in place of its measured time.
    pub(crate) cost: Option<Duration>,
    /// Its time in libraries, if an inspector is attached.
    pub(crate) reading: Duration,
}

/// A worker's whole life.
pub(crate) fn work(runtime: &Runtime) {
    let mut locked = runtime.lock();
    while !locked.closed {
        if let Some(value) = locked.garbage.pop_front() {
            locked.unlocked(|| _ = survive(|| drop(value)));
        } else if std::mem::take(&mut locked.wants_tending) {
            locked.unlocked(|| runtime.tend());
        } else if !locked.run_next(None) {
            locked.await_work();
        }
    }
    drop(locked);
    runtime.forget_ranking();
}

impl Locked<'_> {
    /// Runs the first job of the queue, unless there are only guesses.
    pub(crate) fn run_next(&mut self, deadline: Option<Instant>) -> bool {
        self.queue.len() > 0 && self.run_first(deadline)
    }

    /// Runs the first job of the queue, if there is one.
    pub(crate) fn run_first(&mut self, deadline: Option<Instant>) -> bool {
        self.first_queued().map(|job| job.id).inspect(|&id| self.run(id, deadline)).is_some()
    }

    /// Runs a queued job, with the lock released meanwhile.
    pub(super) fn run(&mut self, id: JobId, deadline: Option<Instant>) {
        let (started, state) = (self.timeline_now(), &mut **self);
        let job = &mut state.jobs[id.place()];
        state.queue.remove(job);
        let waiting_since = job.waiting_since;
        let is_rerun = job.pause.is_some();
        let slow_files = job.existing_links().map(|links| std::mem::take(&mut links.slow_files));
        (job.stage, job.pause, job.woken) = (Stage::Running, None, false);
        let slot = job.slot.clone();
        self.set_status(&slot, Status::Loading);
        let under = frames::top(self.runtime).map(|frame| (frame.job, id));
        self.stacked.extend(under);

        let runtime = self.runtime;
        let load = || plugin::run(&*slot, id, slow_files.unwrap_or_default());
        let (ending, busy) =
            self.unlocked(|| frames::within(runtime, id, deadline, is_rerun, load));

        if let Some(edge) = under {
            self.stacked.retain(|&other| other != edge);
        }
        if self.timeline.is_some() && slot.head().role != Role::Errand {
            self.note_run(id, &*slot, &ending, [waiting_since, started, busy]);
        }
        if let Some(job) = self.job(id).filter(|job| job.pause.is_none())
            && let Some(value) = &ending.value
        {
            let shared: usize = ending.record.shares().iter().map(|share| share.value.size).sum();
            let bytes = value.size.saturating_sub(shared) as u64;
            if job.level == Level::GUESS {
                self.admit_guess(id, slot.head(), bytes);
            } else {
                self.make_room(slot.head(), bytes);
            }
        }
        let busy = ending.cost.unwrap_or(busy);
        self.conclude(id, &slot, ending, busy);
        self.tend_after_load(deadline);
        if self.closed {
            // The loader may have made slots after the manager's were cleared.
            self.unlocked(|| runtime.table.clear());
        }
        self.later(Later::DropSlot(slot));
    }

    fn note_run(&mut self, id: JobId, slot: &dyn Slot, run: &Ending, times: [Duration; 3]) {
        let ([waiting_since, started, busy], now) = (times, self.timeline_now());
        let Some(job) = self.job_mut(id) else { return };
        job.waiting_since = now;
        let ending = match (job.pause, &run.value) {
            (Some(_), _) => RunOutcome::Parked,
            (None, Some(_)) => RunOutcome::Loaded,
            (None, None) => RunOutcome::Failed,
        };
        let what = TimelineEventKind::Run {
            outcome: ending,
            queued: started.saturating_sub(waiting_since),
            reading: run.reading,
            decoding: busy.saturating_sub(run.reading),
            is_prefetch: job.level == Level::GUESS,
        };
        let (head, bytes) = (slot.head(), run.value.as_ref().map_or(0, |value| value.size as u64));
        self.note_as(head.class.name, &head.descriptor, bytes, now.saturating_sub(started), what);
    }

    fn conclude(&mut self, id: JobId, slot: &Arc<dyn Slot>, mut ending: Ending, busy: Duration) {
        match self.job_mut(id) {
            Some(job) if job.pause.is_none() => {
                let level = job.level;
                return self.finish(id, level, slot, ending, busy);
            }
            Some(job) => {
                job.stage = Stage::Parked;
                job.links().slow_files = std::mem::take(&mut ending.slow_files);
                self.progressed = true;
                self.released(slot);
                self.resume_if_ready(id);
            }
            // An insertion or the shutdown ended it first.
            None => {}
        }
        self.drop_later(ending);
    }

    fn finish(
        &mut self,
        id: JobId,
        level: Level,
        slot: &Arc<dyn Slot>,
        mut ending: Ending,
        busy: Duration,
    ) {
        let head = slot.head();
        head.load_micros.store(busy.as_micros().try_into().unwrap_or(u32::MAX), Relaxed);
        ending.record.remember_level(level);
        if !ending.slow_files.is_empty() {
            self.drop_later(ending.slow_files);
        }
        let is_failed_guess = level == Level::GUESS && ending.value.is_none();
        if is_failed_guess {
            // The game did not ask, so it is not told.
            head.reported.store(Status::Failed as u8, Relaxed);
        } else if let Some(error) = ending.record.error()
            // A texture's error reads as its bitmap's does, which has been logged.
            && error.chain().nth(1) != error.chain().next()
        {
            self.log(log::Level::Error, error);
        }
        if head.role == Role::Asset {
            self.suspect_if_overtaken(id, slot, &ending.record);
        }
        self.settle(slot, ending.value, ending.record);
        if is_failed_guess {
            self.note_failed_guess(slot);
        } else if head.role != Role::Errand && head.word.see().is_loaded() {
            self.ledger.count_load(head);
            self.journal_load(head, level);
        }
    }

    /// Fails if a running job should stop: it has ended, is paused or is no longer wanted.
    pub(crate) fn check_run(&mut self, id: JobId) -> Result<()> {
        match self.job(id) {
            Some(job) if job.pause.is_none() && job.is_wanted() => Ok(()),
            _ => Err(self.pause(id, Pause::Cancelled)),
        }
    }
}
