//! Waiting. A waiter runs the jobs that it waits for, so nesting cannot starve the workers.

use std::panic::Location;
use std::sync::Arc;
use std::task::{Poll, Waker};

use super::frames;
use super::job::{JobId, Level, Listener, Pause, Stage};
use super::locked::{Later, Locked};
use super::timeline::TimelineEventKind;
use crate::cache::Slot;
use crate::sync::Instant;
use crate::{Error, ErrorKind, Result};

/// Registry on one thread's stack. Past this a load parks, and runs again from a shallower one.
const MAX_HEIGHT: usize = 16;

impl Locked<'_> {
    /// Waits for a claimed slot, above every priority, running only the jobs that it needs.
    #[track_caller]
    pub(crate) fn block_on(&mut self, slot: &Arc<dyn Slot>) -> Result<()> {
        if let Some(frame) = frames::top(self.runtime) {
            // A loader has gone round its context. Without an edge, a cycle would hang.
            let parent = frame.job;
            return self.depend(parent, slot).and_then(|()| self.await_dependency(parent, slot));
        }
        let (started, was_done) = (Instant::now(), slot.head().word.see().is_done());
        let outcome = self.work_on(slot);
        let time = started.elapsed();
        self.ledger.tally.count_block(time);
        if !was_done {
            self.note(slot.head(), time, TimelineEventKind::Block(Location::caller()));
        }
        outcome
    }

    /// Blocks without counting that as a stall.
    pub(crate) fn work_on(&mut self, slot: &Arc<dyn Slot>) -> Result<()> {
        // A retry can replace the job between its failing and this thread's seeing that.
        while let Some(id) = self.want(slot, Level::BLOCKING, 0) {
            let job = &mut self.jobs[id.place()];
            if job.stage == Stage::Queued && job.level > Level::GUESS && job.children().is_empty() {
                // It runs at once, so it need not move to another line of the queue first.
                job.votes.add(Level::BLOCKING);
                job.level = Level::BLOCKING;
                self.run(id, None);
            } else {
                self.recount(id, None, Some(Level::BLOCKING));
            }
            while self.job(id).is_some() {
                if let Some(next) = self.runnable_under(id) {
                    self.run(next, None);
                } else if cfg!(target_family = "wasm") && self.runtime.threads == 0 {
                    self.recount(id, Some(Level::BLOCKING), None);
                    let error =
                        Error::new(ErrorKind::Io, "it has not arrived, and a browser cannot wait");
                    return Err(error
                        .with_remedy("request or await it instead")
                        .wanted_by(&slot.head().descriptor));
                } else {
                    self.await_progress();
                }
            }
        }
        slot.head().outcome().expect("a claimed slot with no job is done")
    }

    /// Waits, inside `parent`'s loader, for a slot that it [depends](Self::depend) on.
    pub(crate) fn await_dependency(&mut self, parent: JobId, slot: &Arc<dyn Slot>) -> Result<()> {
        if let Some(outcome) = slot.head().outcome() {
            return outcome;
        }
        let started = Instant::now();
        let outcome = loop {
            if let Some(outcome) = slot.head().outcome() {
                break outcome;
            }
            // Linking again covers a retry that has replaced the job.
            if let Err(error) =
                self.depend(parent, slot).and_then(|()| self.advance(parent, slot, started))
            {
                break Err(error);
            }
        };
        frames::count_wait(self.runtime, started.elapsed());
        outcome
    }

    /// One step towards a dependency: runs a job, sleeps, or gives up the thread.
    fn advance(&mut self, parent: JobId, slot: &Arc<dyn Slot>, waiting: Instant) -> Result<()> {
        let Some(child) = self.job_of(slot.head()) else { return Ok(()) };
        let frame = frames::top(self.runtime);
        let deadline = frame.and_then(|frame| frame.deadline);
        if frame.is_none_or(|frame| frame.height < MAX_HEIGHT && frame.has_time(waiting)) {
            // Something more urgent must not wait for the whole of this load's tree.
            let level = self.jobs[parent.place()].level;
            let urgent = self.first_queued().filter(|job| job.level > level).map(|job| job.id);
            if let Some(next) = urgent
                .or_else(|| self.runnable_under(child))
                .or_else(|| self.runnable_under(parent))
            {
                self.run(next, deadline);
                return Ok(());
            }
        }
        // Sleeping is for work in progress that does not itself wait for a frame under this one.
        if deadline.is_none()
            && self.jobs[child.place()].stage == Stage::Running
            && self.can_end_before(child, parent)
        {
            self.await_progress();
            return Ok(());
        }
        Err(self.pause(parent, Pause::Dependencies))
    }

    /// A future's poll of a claimed slot. With no workers, polling is what does the work.
    pub(crate) fn poll(&mut self, slot: &Arc<dyn Slot>, waker: Waker) -> Poll<Result<()>> {
        match self.job_of(slot.head()).filter(|_| self.runtime.threads == 0) {
            Some(id) => match self.runnable_under(id) {
                Some(next) => {
                    self.run(next, Some(Instant::now() + self.runtime.time_slice));
                    self.later(Later::Wake(waker));
                }
                None => self.pollers.push(waker),
            },
            None => self.listen(slot, Listener::Future(waker)),
        }
        slot.head().outcome().map_or(Poll::Pending, Poll::Ready)
    }
}
