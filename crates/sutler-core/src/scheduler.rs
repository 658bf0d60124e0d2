//! The scheduler: which job runs next, what each waits for, and at what priority.
//!
//! ```text
//! Queued → Running → ended (done, failed or cancelled)
//!   ↑         ↓
//!   └───── Parked     on a slow library, or on dependencies it could not wait for
//! ```
//!
//! A parked job's run was discarded and holds no thread. Its dependencies load on meanwhile.
//! The scheduler runs nothing and takes no lock. Its edges never form a cycle, and a job has at
//! least the priority of every job that waits for it.

mod barrier;
mod graph;
mod job;
mod priority;
mod queue;
#[cfg(all(test, not(sutler_shuttle)))]
mod tests;

use std::collections::VecDeque;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

pub(crate) use barrier::{Barrier, Task};
use graph::Graph;
use job::{Job, Stage};
pub(crate) use job::{JobId, Pause, Target, Work};
use priority::Demands;
pub(crate) use priority::{EffectivePriority, RequestedPriority};
use queue::Queue;
use sutler_vfs::hash::HashMap;

use crate::cache::{Slot, StableHash};
use crate::error::{self, Error, ErrorKind, Result};

/// How far down a chain is followed in search of its end, which stops a loader that recurses for
/// ever. A link counts once more for each 4 KiB of its descriptor, as those may grow without end too.
const MAX_DESCENT: u16 = 20_000;

/// `D` is what its caller keeps with a job.
#[derive(Default)]
#[repr(C)] // What every job changes comes first, to share cache lines with the lock.
pub(crate) struct Scheduler<D> {
    jobs: Graph<D>,
    queue: Queue,
    last_serial: u64,
    /// Whether anything has happened that a waiting thread may care about.
    has_progressed: bool,
    /// What these assets load at, whatever is asked, unless a thread waits for them.
    overrides: HashMap<StableHash, EffectivePriority>,
}

/// A job that has been given a thread.
pub(crate) struct Run {
    pub(crate) work: Work,
    pub(crate) is_rerun: bool,
    pub(crate) waiting_since: Duration,
}

/// What a loader that waits for a dependency should do with its thread.
#[derive(Debug, PartialEq)]
pub(crate) enum Step {
    Run(JobId),
    Sleep,
    Park,
}

impl<D: Default> Scheduler<D> {
    /// Queues a job. `depth` is its distance from the game's request.
    pub(crate) fn submit(
        &mut self,
        work: Work,
        priority: EffectivePriority,
        depth: u16,
        now: Duration,
    ) -> JobId {
        self.last_serial += 1;
        let id = JobId::new(self.jobs.slab.vacant_key(), self.last_serial);
        work.target().job_index().store(id.index() as u32, Relaxed);
        let mut job = Job {
            id,
            stage: Stage::Queued,
            turn: 0,
            pause: None,
            is_woken: false,
            is_detached: matches!(work, Work::Barrier(_)),
            work,
            depth,
            priority,
            demands: Demands::default(),
            waiting_since: now,
            links: None,
        };
        self.queue.push(&mut job);
        self.jobs.slab.insert(job);
        self.has_progressed = true;
        id
    }

    /// Ends a job and resumes those that waited only for it. Returns its work and its data.
    pub(crate) fn remove(&mut self, id: JobId) -> (Work, Option<D>) {
        let mut job = self.jobs.slab.remove(id.index());
        if job.stage == Stage::Queued {
            self.queue.remove(&mut job);
        }
        self.queue.compact(&self.jobs);
        // Gives back the room that a burst of jobs took.
        if self.is_idle() && self.jobs.slab.capacity() > 1024 {
            (self.jobs.slab, self.queue) = Default::default();
        }
        self.has_progressed = true;
        job.work.target().job_index().store(u32::MAX, Relaxed);
        let Some(links) = job.links else { return (job.work, None) };
        for child in links.children {
            self.change_priority(child, Some(job.priority), None);
        }
        for parent in links.parents {
            if let Some(waiting) = self.jobs.get_mut(parent) {
                waiting.links().children_in_flight -= 1;
                self.resume_if_ready(parent);
            }
        }
        (job.work, Some(links.data))
    }

    pub(crate) fn job_of(&self, target: Target<'_>) -> Option<JobId> {
        self.jobs.slab.get(target.job_index().load(Relaxed) as usize).map(|job| job.id)
    }

    /// `None` once the job has ended.
    pub(crate) fn priority(&self, id: JobId) -> Option<EffectivePriority> {
        self.jobs.get(id).map(|job| job.priority)
    }

    /// Whether a job is in flight, and only a prefetch wants it.
    pub(crate) fn is_prefetch(&self, id: JobId) -> bool {
        self.priority(id).is_some_and(EffectivePriority::is_prefetch)
    }

    /// The work of a job that has not ended.
    pub(crate) fn work(&self, id: JobId) -> Option<Work> {
        self.jobs.get(id).map(|job| job.work.clone())
    }

    pub(crate) fn jobs(&self) -> Vec<JobId> {
        self.jobs.slab.iter().map(|(_, job)| job.id).collect()
    }

    pub(crate) fn data(&mut self, id: JobId) -> &mut D {
        &mut self.jobs[id].links().data
    }

    /// As [`Self::data`], without making any.
    pub(crate) fn existing_data(&mut self, id: JobId) -> Option<&mut D> {
        Some(&mut self.jobs[id].links.as_mut()?.data)
    }

    pub(crate) fn is_idle(&self) -> bool {
        self.jobs.slab.is_empty()
    }

    /// The queued jobs that are not prefetches.
    pub(crate) fn queued(&self) -> usize {
        self.queue.len
    }

    pub(crate) fn has_only_prefetches(&self) -> bool {
        self.queue.len == 0 && self.queue.prefetches > 0
    }

    /// Later jobs have a greater [serial](JobId::serial) than this.
    pub(crate) fn last_serial(&self) -> u64 {
        self.last_serial
    }

    pub(crate) fn has_progressed(&self) -> bool {
        self.has_progressed
    }

    pub(crate) fn take_progress(&mut self) -> bool {
        std::mem::take(&mut self.has_progressed)
    }

    /// Checks that a running job may wait for `target`, and returns the priority and the depth that
    /// the target's job is to have.
    pub(crate) fn check_dependency(
        &mut self,
        parent: JobId,
        target: Target<'_>,
    ) -> Result<(EffectivePriority, u16)> {
        self.check_run(parent)?;
        if let Some(cycle) = self.job_of(target).and_then(|child| self.jobs.cycle(parent, child)) {
            return Err(error::cycle(cycle.iter().map(|&id| self.jobs[id].work.target().name())));
        }
        let steps = u16::try_from(1 + target.name().len() / 4096).unwrap_or(u16::MAX);
        let depth = self.jobs[parent].depth.saturating_add(steps);
        if depth > MAX_DESCENT && !target.is_done() {
            return Err(error::too_deep(None));
        }
        Ok((self.jobs[parent].priority, depth))
    }

    /// Has a job wait for `target`, if that has a job. A slot is kept loaded from run to run.
    pub(crate) fn add_dependency(&mut self, parent: JobId, target: Target<'_>) {
        let child = self.job_of(target);
        let links = self.jobs[parent].links();
        let is_new = match target {
            Target::Slot(slot) => {
                let (_, linked) = links.retained.entry(slot.id).or_insert_with(|| {
                    slot.state.retain();
                    (slot.clone(), None)
                });
                std::mem::replace(linked, child) != child
            }
            Target::Barrier(_) => child.is_some_and(|child| !links.children.contains(&child)),
        };
        if is_new && let Some(child) = child {
            self.link(parent, child);
        }
    }

    /// The slots that a job has retained as its dependencies, for the caller to release.
    pub(crate) fn take_dependencies(&mut self, id: JobId) -> Vec<Arc<Slot>> {
        let Some(links) = &mut self.jobs[id].links else { return Vec::new() };
        std::mem::take(&mut links.retained).into_values().map(|(slot, _)| slot).collect()
    }

    /// Has one job wait for another, which inherits its priority.
    pub(crate) fn link(&mut self, parent: JobId, child: JobId) {
        let links = self.jobs[parent].links();
        links.children.push(child);
        links.children_in_flight += 1;
        self.jobs[child].links().parents.push(parent);
        self.change_priority(child, None, Some(self.jobs[parent].priority));
        self.has_progressed = true;
    }

    /// Withdraws one demand for a job and adds another, and has its dependencies follow.
    pub(crate) fn change_priority(
        &mut self,
        id: JobId,
        old: Option<EffectivePriority>,
        new: Option<EffectivePriority>,
    ) {
        let Some(job) = self.jobs.get_mut(id) else { return };
        job.demands.replace(old, new);
        // Breadth first, so that siblings keep their order in the queue.
        let mut below = VecDeque::new();
        let mut next = Some(id);
        while let Some(id) = next.take().or_else(|| below.pop_front()) {
            let (old, new) = (self.jobs[id].priority, self.effective_priority(id));
            if new == old {
                continue;
            }
            let job = &mut self.jobs[id];
            if job.stage == Stage::Queued {
                self.queue.remove(job);
                job.priority = new;
                self.queue.push(job);
            }
            job.priority = new;
            for child in job.children().to_vec() {
                if let Some(job) = self.jobs.get_mut(child) {
                    job.demands.replace(Some(old), Some(new));
                    below.push_back(child);
                }
            }
            self.queue.compact(&self.jobs);
            self.has_progressed = true;
        }
    }

    /// Raises a job above every priority, for a thread that will now run what it needs.
    pub(crate) fn block_on(&mut self, id: JobId) {
        let (job, blocking) = (&mut self.jobs[id], EffectivePriority::BLOCKING);
        if job.stage == Stage::Queued && !job.priority.is_prefetch() && job.children().is_empty() {
            // It runs at once, so it need not move to another line of the queue first.
            job.demands.replace(None, Some(blocking));
            job.priority = blocking;
        } else {
            self.change_priority(id, None, Some(blocking));
        }
    }

    /// The priorities that assets load at in place of those that are asked for. After a change, call
    /// [`Self::change_priority`] for a load in flight.
    pub(crate) fn overrides(&mut self) -> &mut HashMap<StableHash, EffectivePriority> {
        &mut self.overrides
    }

    /// Sets whether a job goes on with no reference to its slot. A barrier starts so.
    pub(crate) fn set_detached(&mut self, id: JobId, is_detached: bool) {
        self.jobs[id].is_detached = is_detached;
    }

    /// A job's work, if only a reference to its slot could keep it from being removed now. A running
    /// job finds out that it is unwanted when it next reads or waits.
    pub(crate) fn cancellable(&mut self, id: JobId) -> Option<Work> {
        let job = self.jobs.get(id)?;
        self.has_progressed |= job.stage == Stage::Running;
        (job.stage != Stage::Running && !job.is_detached).then(|| job.work.clone())
    }

    /// The queued job whose turn it is.
    pub(crate) fn next(&mut self) -> Option<JobId> {
        self.queue.first(&self.jobs).map(|job| job.id)
    }

    /// A queued job that `root` needs, or `root` itself.
    pub(crate) fn runnable_under(&mut self, root: JobId) -> Option<JobId> {
        let (stage, priority) = self.jobs.get(root).map(|job| (job.stage, job.priority))?;
        if stage == Stage::Queued {
            return Some(root);
        }
        // What a job needs has at least its priority, so the head of the queue often settles it.
        let first = self.queue.first(&self.jobs).filter(|job| job.priority >= priority)?.id;
        if self.jobs.is_near_under(first, root) {
            Some(first)
        } else {
            self.jobs.queued_under(root)
        }
    }

    /// Chooses for a running `parent` that needs `child`, as far as its thread may run or sleep.
    pub(crate) fn step_towards(
        &mut self,
        parent: JobId,
        child: JobId,
        may_run: bool,
        may_sleep: bool,
    ) -> Step {
        if may_run {
            // Something more urgent must not wait for the whole of this load's tree.
            let priority = self.jobs[parent].priority;
            let urgent = self.queue.first(&self.jobs).filter(|job| job.priority > priority);
            if let Some(next) = (urgent.map(|job| job.id))
                .or_else(|| self.runnable_under(child))
                .or_else(|| self.runnable_under(parent))
            {
                return Step::Run(next);
            }
        }
        // Sleeping is for work in progress that does not itself wait for this thread.
        let is_running = self.jobs[child].stage == Stage::Running;
        if may_sleep && is_running && self.jobs.can_end_before(child, parent) {
            Step::Sleep
        } else {
            Step::Park
        }
    }

    /// Takes a queued job for a thread, which may be inside the job `under`.
    pub(crate) fn begin_run(&mut self, id: JobId, under: Option<JobId>) -> Run {
        self.jobs.stacked.extend(under.map(|under| (under, id)));
        let job = &mut self.jobs[id];
        self.queue.remove(job);
        let is_rerun = job.pause.take().is_some();
        (job.stage, job.is_woken) = (Stage::Running, false);
        Run { work: job.work.clone(), is_rerun, waiting_since: job.waiting_since }
    }

    /// Notes that a job's function has returned, and says whether the job is still there. If so, the
    /// caller goes on to park it or remove it.
    pub(crate) fn end_run(&mut self, id: JobId, now: Duration) -> bool {
        self.jobs.stacked.retain(|&(_, above)| above != id);
        let Some(job) = self.jobs.get_mut(id) else { return false };
        job.waiting_since = now;
        true
    }

    /// Fails if a running job should stop: it has ended, is paused or is no longer wanted.
    pub(crate) fn check_run(&mut self, id: JobId) -> Result<()> {
        match self.jobs.get(id) {
            Some(job) if job.pause.is_none() && job.is_wanted() => Ok(()),
            _ => Err(self.pause(id, Pause::Cancelled)),
        }
    }

    /// Marks a running job's run to be discarded. Returns the error that tells its loader.
    pub(crate) fn pause(&mut self, id: JobId, pause: Pause) -> Error {
        if let Some(job) = self.jobs.get_mut(id) {
            job.pause.get_or_insert(pause);
        }
        let cause = "the load was interrupted, and will run again if it is wanted";
        Error::new(ErrorKind::Interrupted, cause)
    }

    pub(crate) fn is_paused(&self, id: JobId) -> bool {
        self.jobs.get(id).is_some_and(|job| job.pause.is_some())
    }

    /// Sets a job aside until what it paused for has come, which may be now. Unless it paused for
    /// something else, that is the end of its dependencies.
    pub(crate) fn park(&mut self, id: JobId) {
        self.jobs[id].pause.get_or_insert(Pause::Dependencies);
        self.jobs[id].stage = Stage::Parked;
        self.has_progressed = true;
        self.resume_if_ready(id);
    }

    /// A library has what the job asked for.
    pub(crate) fn wake(&mut self, id: JobId) {
        if let Some(job) = self.jobs.get_mut(id) {
            job.is_woken = true;
            self.resume_if_ready(id);
        }
    }

    fn resume_if_ready(&mut self, id: JobId) {
        let job = &mut self.jobs[id];
        if job.stage == Stage::Parked && job.can_resume() {
            self.queue.push(job);
            self.has_progressed = true;
        }
    }

    /// The highest demand. With none left, a job keeps its priority.
    fn effective_priority(&self, id: JobId) -> EffectivePriority {
        let job = &self.jobs[id];
        let asked = job.demands.highest().unwrap_or(job.priority.max(EffectivePriority::LOWEST));
        match &job.work {
            Work::Load(slot) if !self.overrides.is_empty() && asked.is_ordinary() => {
                self.overrides.get(&slot.stable_hash()).copied().unwrap_or(asked)
            }
            _ => asked,
        }
    }
}
