//! Priorities. Everything that wants a job votes for a level, and the highest vote wins.

use std::collections::VecDeque;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicI16, AtomicU64};

use super::job::{JobId, Level, Stage};
use super::locked::Locked;
use crate::Priority;
use crate::cache::{Head, Slot};

/// One request's priority, and the job that counts it. Both change only under the lock.
pub(crate) struct Vote {
    job: AtomicU64,
    priority: AtomicI16,
}

impl Vote {
    /// A vote that no job counts yet.
    pub(crate) fn new(priority: Priority) -> Self {
        Self { job: AtomicU64::new(JobId::NONE.0), priority: AtomicI16::new(priority.get()) }
    }

    pub(crate) fn priority(&self) -> Priority {
        Priority::new(self.priority.load(Relaxed))
    }

    /// Votes for a claimed slot at `priority`, and starts its load if need be.
    pub(crate) fn cast(&self, slot: &Arc<dyn Slot>, priority: Priority) {
        let mut locked = slot.head().runtime.lock();
        let old = Priority::new(self.priority.swap(priority.get(), Relaxed));
        if let Some(id) = locked.want(slot, priority.into(), 0) {
            let counted = self.job.swap(id.0, Relaxed) == id.0;
            locked.recount(id, counted.then_some(old.into()), Some(priority.into()));
        }
    }

    pub(crate) fn withdraw(&mut self, head: &Head) {
        let id = JobId(std::mem::replace(self.job.get_mut(), JobId::NONE.0));
        if id != JobId::NONE && !head.word.see().is_done() {
            head.runtime.lock().recount(id, Some(self.priority().into()), None);
        }
    }
}

impl Locked<'_> {
    /// Works out a load's level again, as an inspector has overruled its votes.
    #[cfg(feature = "inspect")]
    pub(crate) fn reconsider(&mut self, head: &Head) {
        self.job_of(head).into_iter().for_each(|id| self.recount(id, None, None));
    }

    /// Removes one vote for a job and adds another, and has its dependencies follow.
    pub(super) fn recount(&mut self, id: JobId, old: Option<Level>, new: Option<Level>) {
        let Some(job) = self.job_mut(id) else { return };
        new.inspect(|&level| job.votes.add(level));
        old.inspect(|&level| job.votes.remove(level));

        // Breadth first, so that siblings keep their order in the queue.
        let mut below = VecDeque::new();
        let mut next = Some(id);
        while let Some(id) = next.take().or_else(|| below.pop_front()) {
            let state = &mut **self;
            let job = &mut state.jobs[id.place()];
            let old = job.level;
            let new = job.votes.highest().unwrap_or(old.max(Level::LOWEST_PRIORITY));
            let new = state.timeline.as_ref().map_or(new, |own| own.overrule(job.slot.head(), new));
            if new == old {
                continue;
            }
            if job.stage == Stage::Queued {
                state.queue.remove(job);
                job.level = new;
                state.queue.push(job);
            }
            job.level = new;
            for child in job.children().to_vec() {
                if let Some(job) = state.job_mut(child) {
                    job.votes.add(new);
                    job.votes.remove(old);
                    below.push_back(child);
                }
            }
            state.queue.tidy(&state.jobs);
            self.progressed = true;
        }
    }
}
