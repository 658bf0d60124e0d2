//! Runs a job's loader on the current thread: a worker's, a waiter's or that of `update()`.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use super::job::{JobId, Pause, Stage};
use super::locked::{Later, Locked};
use crate::runtime::cache::{Record, Slot, Value};
use crate::runtime::loading;
use crate::runtime::manager::Manager;
use crate::runtime::sync::Instant;
use crate::runtime::sync::thread::{self, ThreadId};
use crate::{Result, Status};

/// A job on a thread's stack.
pub(super) struct Frame {
    thread: ThreadId,
    pub(super) job: JobId,
    /// After this, it starts no other job.
    pub(super) deadline: Option<Instant>,
    /// How many frames lie under it.
    pub(super) height: usize,
    /// The time that it has spent on other jobs, or asleep.
    pub(super) waited: Duration,
}

/// What one run of a loader came to.
pub(in crate::runtime) struct Ending {
    /// `None` when the record holds an error.
    pub(in crate::runtime) value: Option<Value>,
    pub(in crate::runtime) record: Record,
}

/// A worker's whole life.
pub(in crate::runtime) fn work(manager: &Manager) {
    let mut locked = manager.lock();
    while !locked.closed {
        if let Some(value) = locked.garbage.pop_front() {
            // A destructor that panics has been reported by the panic hook, and must not cost a worker.
            _ = locked.unlocked(|| catch_unwind(AssertUnwindSafe(|| drop(value))));
        } else if !locked.run_next(None) {
            locked.await_work();
        }
    }
}

impl Locked<'_> {
    /// Runs the first job of the queue, if there is one.
    pub(in crate::runtime) fn run_next(&mut self, deadline: Option<Instant>) -> bool {
        self.first_queued().map(|job| job.id).inspect(|&id| self.run(id, deadline)).is_some()
    }

    /// Runs a queued job, with the lock released meanwhile.
    pub(super) fn run(&mut self, id: JobId, deadline: Option<Instant>) {
        let state = &mut **self;
        let job = &mut state.jobs[id.place()];
        state.queue.remove(job);
        (job.stage, job.pause, job.woken) = (Stage::Running, None, false);
        let slot = job.slot.clone();
        self.set_status(&slot, Status::Loading);
        let height = self.top_frame().map_or(0, |frame| frame.height + 1);
        let thread = thread::current().id();
        self.frames.push(Frame { thread, job: id, deadline, height, waited: Duration::ZERO });

        let (ending, took) = self.unlocked(|| {
            let started = Instant::now();
            (loading::run(&*slot, id), started.elapsed())
        });

        let place = self.frames.iter().rposition(|frame| frame.job == id).expect("pushed above");
        let busy = took.saturating_sub(self.frames.remove(place).waited);
        self.conclude(id, &slot, ending, busy);
        if self.closed {
            // The loader may have made slots after the manager's were cleared.
            let manager = self.manager;
            self.unlocked(|| manager.table.clear());
        }
        self.later(Later::DropSlot(slot));
    }

    fn conclude(&mut self, id: JobId, slot: &Arc<dyn Slot>, ending: Ending, busy: Duration) {
        match self.job_mut(id) {
            Some(job) if job.pause.is_none() => {
                slot.head()
                    .load_micros
                    .store(busy.as_micros().try_into().unwrap_or(u32::MAX), Relaxed);
                if let Some(error) = ending.record.error() {
                    self.later(Later::Log(error.clone()));
                }
                return self.settle(slot, ending.value, ending.record);
            }
            Some(job) => {
                job.stage = Stage::Parked;
                self.progressed = true;
                self.released(slot);
                self.resume_if_ready(id);
            }
            // An insertion or the shutdown ended it first.
            None => {}
        }
        self.later(Later::Drop(Box::new(ending)));
    }

    /// Fails if a running job should stop: it has ended, is paused or is no longer wanted.
    pub(in crate::runtime) fn check_run(&mut self, id: JobId) -> Result<()> {
        match self.job(id) {
            Some(job) if job.pause.is_none() && job.is_wanted() => Ok(()),
            _ => Err(self.pause(id, Pause::Cancelled)),
        }
    }

    /// The frame of the loader that this thread is in, if it is in one.
    pub(super) fn top_frame(&mut self) -> Option<&mut Frame> {
        let thread = thread::current().id();
        self.frames.iter_mut().rev().find(|frame| frame.thread == thread)
    }

    pub(super) fn frames_above(&self, id: JobId) -> impl Iterator<Item = JobId> {
        let mut frames = self.frames.iter().skip_while(move |frame| frame.job != id);
        let thread = frames.next().map(|frame| frame.thread);
        frames.filter(move |frame| Some(frame.thread) == thread).map(|frame| frame.job)
    }
}
