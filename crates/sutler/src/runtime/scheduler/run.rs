//! Runs a job's loader on the current thread: a worker's, a waiter's or that of `update()`.

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use super::frames;
use super::job::{JobId, Pause, Stage};
use super::locked::{Later, Locked, survive};
use crate::runtime::cache::{Record, Slot, Value};
use crate::runtime::loading::{self, SlowFiles};
use crate::runtime::manager::Manager;
use crate::runtime::sync::Instant;
use crate::{Result, Status};

/// What one run of a loader came to.
pub(in crate::runtime) struct Ending {
    /// `None` when the record holds an error.
    pub(in crate::runtime) value: Option<Value>,
    pub(in crate::runtime) record: Record,
    pub(in crate::runtime) slow_files: SlowFiles,
}

/// A worker's whole life.
pub(in crate::runtime) fn work(manager: &Manager) {
    let mut locked = manager.lock();
    while !locked.closed {
        if let Some(value) = locked.garbage.pop_front() {
            locked.unlocked(|| survive(|| drop(value)));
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
        let is_rerun = job.pause.is_some();
        let slow_files = job.existing_links().map(|links| std::mem::take(&mut links.slow_files));
        (job.stage, job.pause, job.woken) = (Stage::Running, None, false);
        let slot = job.slot.clone();
        self.set_status(&slot, Status::Loading);
        let under = frames::top(self.manager).map(|frame| (frame.job, id));
        self.stacked.extend(under);

        let manager = self.manager;
        let load = || loading::run(&*slot, id, slow_files.unwrap_or_default());
        let (ending, busy) =
            self.unlocked(|| frames::within(manager, id, deadline, is_rerun, load));

        if let Some(edge) = under {
            self.stacked.retain(|&other| other != edge);
        }
        self.conclude(id, &slot, ending, busy);
        if self.closed {
            // The loader may have made slots after the manager's were cleared.
            self.unlocked(|| manager.table.clear());
        }
        self.later(Later::DropSlot(slot));
    }

    fn conclude(&mut self, id: JobId, slot: &Arc<dyn Slot>, mut ending: Ending, busy: Duration) {
        match self.job_mut(id) {
            Some(job) if job.pause.is_none() => {
                slot.head()
                    .load_micros
                    .store(busy.as_micros().try_into().unwrap_or(u32::MAX), Relaxed);
                ending.record.remember_level(job.level);
                // A texture's error reads as its bitmap's does, which has been logged.
                if let Some(error) = ending
                    .record
                    .error()
                    .filter(|error| error.chain().nth(1) != error.chain().next())
                {
                    self.later(Later::Log(error.clone()));
                }
                if !ending.slow_files.is_empty() {
                    self.later(Later::Drop(Box::new(ending.slow_files)));
                }
                return self.settle(slot, ending.value, ending.record);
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
        self.later(Later::Drop(Box::new(ending)));
    }

    /// Fails if a running job should stop: it has ended, is paused or is no longer wanted.
    pub(in crate::runtime) fn check_run(&mut self, id: JobId) -> Result<()> {
        match self.job(id) {
            Some(job) if job.pause.is_none() && job.is_wanted() => Ok(()),
            _ => Err(self.pause(id, Pause::Cancelled)),
        }
    }
}
