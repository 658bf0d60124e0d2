//! How a job begins, pauses and ends, and how its slot's status follows.

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use super::job::{Job, JobId, Level, Listener, Pause, Stage};
use super::locked::{Later, Locked};
use crate::cache::{Details, Head, Record, Slot, Value};
use crate::events::Notice;
use crate::reload::Drafts;
use crate::{Error, ErrorKind, Status};

impl Locked<'_> {
    /// The job of a claimed slot, made if need be. `None` when the slot is done.
    pub(super) fn want(&mut self, slot: &Arc<dyn Slot>, level: Level, depth: u16) -> Option<JobId> {
        let head = slot.head();
        if head.status() != Status::Unloaded {
            return self.job_of(head);
        }
        self.begin(slot, level, depth)
    }

    pub(super) fn begin(
        &mut self,
        slot: &Arc<dyn Slot>,
        level: Level,
        depth: u16,
    ) -> Option<JobId> {
        if self.closed {
            self.shut_down_load(slot);
            return None;
        }
        self.jobs_made += 1;
        let id = JobId::new(self.jobs.vacant_key(), self.jobs_made);
        let mut job = Job::new(id, slot.clone(), level, depth);
        job.waiting_since = self.timeline_now();
        self.queue.push(&mut job);
        self.jobs.insert(job);
        self.progressed = true;
        slot.head().job.store(id.place() as u32, Relaxed);
        self.set_status(slot, Status::Queued);
        Some(id)
    }

    /// Starts a claimed slot's load, which then goes on without the claim.
    pub(crate) fn detach(&mut self, slot: &Arc<dyn Slot>, level: Level) -> Option<JobId> {
        self.vote_for_good(slot, level).inspect(|id| self.jobs[id.place()].detached = true)
    }

    /// Starts a claimed slot's load if need be, with a vote that is never withdrawn.
    pub(crate) fn vote_for_good(&mut self, slot: &Arc<dyn Slot>, level: Level) -> Option<JobId> {
        self.want(slot, level, 0).inspect(|&id| self.recount(id, None, Some(level)))
    }

    /// Cancels a guess, unless a real request has come to want it.
    pub(crate) fn abandon_guess(&mut self, id: JobId) {
        if let Some(job) = self.job_mut(id).filter(|job| job.level == Level::GUESS) {
            job.detached = false;
            let slot = job.slot.clone();
            self.released(&slot);
            self.later(Later::DropSlot(slot));
        }
    }

    /// Has a draft's job make it from these drafts.
    pub(crate) fn set_drafts(&mut self, draft: &Head, drafts: &Arc<Drafts>) {
        if let Some(id) = self.job_of(draft) {
            self.jobs[id.place()].links().drafts.get_or_insert_with(|| drafts.clone());
        }
    }

    pub(crate) fn drafts_of(&mut self, id: JobId) -> Option<Arc<Drafts>> {
        self.job_mut(id)?.existing_links()?.drafts.clone()
    }

    pub(super) fn job_of(&self, head: &Head) -> Option<JobId> {
        self.jobs.get(head.job.load(Relaxed) as usize).map(|job| job.id)
    }

    /// Tells `listener` when a claimed slot is done, which may be now.
    pub(crate) fn listen(&mut self, slot: &Arc<dyn Slot>, listener: Listener) {
        let Some(id) = self.job_of(slot.head()) else { return self.notify(slot.head(), listener) };
        let listeners = &mut self.jobs[id.place()].links().listeners;
        let is_known = |known: &Listener| matches!((known, &listener), (Listener::Future(known), Listener::Future(new)) if known.will_wake(new));
        if matches!(listener, Listener::Future(_)) && listeners.iter().any(is_known) {
            self.drop_later(listener);
        } else {
            listeners.push(listener);
        }
    }

    fn notify(&mut self, head: &Head, listener: Listener) {
        match (listener, head.outcome()) {
            (Listener::Future(waker), _) => self.later(Later::Wake(waker)),
            (Listener::Group(tally, bytes), Some(outcome)) => tally.count(bytes, outcome),
            (Listener::Callback(callback), Some(outcome)) if !self.closed => {
                self.notices.push_back(Notice::Done(callback, outcome));
            }
            (listener, _) => self.drop_later(listener),
        }
    }

    /// Acts on a slot's having lost its last claim, which it may have regained since.
    pub(crate) fn released(&mut self, slot: &Arc<dyn Slot>) {
        self.journal_release(slot.head());
        let orphans = self.cancel_if_unwanted(slot);
        self.release_all(orphans);
    }

    /// Gives up one claim on each slot, and so on down every load that this cancels.
    pub(crate) fn release_all(&mut self, mut slots: Vec<Arc<dyn Slot>>) {
        while let Some(slot) = slots.pop() {
            let after = slot.head().word.release();
            self.journal_release(slot.head());
            if !after.is_claimed() {
                slots.extend(self.cancel_if_unwanted(&slot));
            }
            self.later(Later::DropSlot(slot));
        }
    }

    /// Returns the dependencies that a cancelled job had claimed.
    fn cancel_if_unwanted(&mut self, slot: &Arc<dyn Slot>) -> Vec<Arc<dyn Slot>> {
        let head = slot.head();
        let Some(id) = self.job_of(head) else {
            self.changed_hands(slot);
            if head.status() == Status::Unloaded {
                self.runtime.table.remove(head);
            }
            return Vec::new();
        };
        let job = &self.jobs[id.place()];
        if job.stage == Stage::Running {
            // It finds out when it next reads or waits.
            self.progressed = true;
        } else if !job.detached
            && let Some(remains) = self.try_unload(slot)
        {
            self.dispose(remains);
            return self.remove_job(id);
        }
        Vec::new()
    }

    /// Gives a slot its value or, with none, the error in `record`; and ends its job.
    pub(super) fn settle(&mut self, slot: &Arc<dyn Slot>, value: Option<Value>, record: Record) {
        let head = slot.head();
        let status = if value.is_some() { Status::Loaded } else { Status::Failed };
        let remains = self.store(slot, value, record);
        self.dispose(remains);
        // What the load consumed is let go first, so whoever sees it done sees that as well.
        let job = self.job_of(head);
        let kept = job.map(|id| self.take_kept(id)).unwrap_or_default();
        self.release_all(kept);
        self.set_status(slot, status);
        if head.status() == Status::Cached {
            self.touch(slot);
        }
        if let Some(id) = job {
            self.remove_job(id);
        }
    }

    pub(super) fn shut_down_load(&mut self, slot: &Arc<dyn Slot>) {
        let descriptor = &slot.head().descriptor;
        let error =
            Error::new(ErrorKind::ShutDown, "its manager was dropped").wanted_by(descriptor);
        self.settle(
            slot,
            None,
            Record::new(None, Details { error: Some(error), ..Details::default() }),
        );
    }

    fn take_kept(&mut self, id: JobId) -> Vec<Arc<dyn Slot>> {
        let kept =
            self.jobs[id.place()].existing_links().map(|links| std::mem::take(&mut links.kept));
        kept.into_iter().flatten().map(|(_, (slot, _))| slot).collect()
    }

    /// Ends a job whose slot has its new status, and returns the dependencies that it had claimed.
    fn remove_job(&mut self, id: JobId) -> Vec<Arc<dyn Slot>> {
        let kept = self.take_kept(id);
        let mut job = self.jobs.remove(id.place());
        if job.stage == Stage::Queued {
            self.queue.remove(&mut job);
        }
        let state = &mut **self;
        state.queue.tidy(&state.jobs);
        if self.jobs.is_empty() && self.jobs.capacity() > 1024 {
            (self.jobs, self.queue) = Default::default();
        }
        if self.jobs.is_empty() {
            self.reloads.forget_closed_marks();
        }
        self.progressed = true;
        job.slot.head().job.store(u32::MAX, Relaxed);
        if let Some(links) = job.existing_links().map(std::mem::take) {
            if !links.slow_files.is_empty() || links.drafts.is_some() {
                self.drop_later((links.slow_files, links.drafts));
            }
            for child in links.children {
                self.recount(child, Some(job.level), None);
            }
            for listener in links.listeners {
                self.notify(job.slot.head(), listener);
            }
            for parent in links.parents {
                if let Some(waiting) = self.job_mut(parent) {
                    waiting.links().children_in_flight -= 1;
                    self.resume_if_ready(parent);
                }
            }
        }
        kept
    }

    /// Marks a running job's run to be discarded. Returns the error that tells its loader.
    pub(crate) fn pause(&mut self, id: JobId, pause: Pause) -> Error {
        if let Some(job) = self.job_mut(id) {
            job.pause.get_or_insert(pause);
        }
        Error::new(
            ErrorKind::Interrupted,
            "the load was interrupted, and will run again if it is wanted",
        )
    }

    /// A library has what the job asked for.
    pub(crate) fn wake(&mut self, id: JobId) {
        if let Some(job) = self.job_mut(id) {
            job.woken = true;
            self.resume_if_ready(id);
        }
    }

    pub(super) fn resume_if_ready(&mut self, id: JobId) {
        if self.job(id).is_some_and(|job| job.stage == Stage::Parked && job.can_resume()) {
            let state = &mut **self;
            state.queue.push(&mut state.jobs[id.place()]);
            self.progressed = true;
        }
    }

    /// The level of a job that has not ended.
    pub(crate) fn level(&self, id: JobId) -> Option<Level> {
        self.job(id).map(|job| job.level)
    }
}
