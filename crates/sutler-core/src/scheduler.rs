//! The scheduler: one job for each slot that is queued or loading, all under one lock.
//!
//! ```text
//! Queued → Running → ended (loaded, failed or cancelled)
//!   ↑         ↓
//!   └───── Parked     on a slow library, or on dependencies it could not wait for
//! ```
//!
//! A parked job's run was discarded and holds no thread. Its dependencies load on meanwhile.

mod frames;
mod graph;
mod job;
mod lifecycle;
mod locked;
mod queue;
mod report;
mod run;
mod store;
#[cfg_attr(not(feature = "inspect"), allow(dead_code, unreachable_pub))]
#[doc(hidden)]
mod timeline;
mod upkeep;
mod vote;
mod wait;

use std::collections::VecDeque;
use std::task::Waker;

pub(crate) use frames::Frame;
pub(crate) use graph::MAX_DEPTH;
use job::Job;
pub(crate) use job::{JobId, Level, Listener, Pause};
pub(crate) use locked::{Locked, survive};
use queue::Queue;
pub(crate) use run::{Ending, work};
use slab::Slab;
pub(crate) use store::Remains;
pub(crate) use timeline::Timeline;
#[cfg_attr(not(feature = "inspect"), allow(unreachable_pub))]
pub use timeline::TimelineEventKind;
#[cfg(feature = "inspect")]
pub use timeline::{RunOutcome, TimelineEvent};
pub(crate) use vote::Vote;

use super::events::Notice;
use super::memory::{Holds, Ledger};
use super::prefetch::{Guessing, Recorder};
use super::reload::Reloads;
use super::sync::{Condvar, Mutex};

#[derive(Default)]
#[repr(align(128))] // Every worker writes here, which must not evict what they all only read.
pub(crate) struct Scheduler {
    state: Mutex<State>,
    /// Idle workers sleep on this.
    work: Condvar,
    /// Threads that wait for a job sleep on this.
    progress: Condvar,
    /// The thread that guesses sleeps on this.
    idle: Condvar,
}

#[derive(Default)]
#[repr(C)] // What every job changes comes first, to share cache lines with the lock.
pub(crate) struct State {
    jobs: Slab<Job>,
    queue: Queue,
    jobs_made: u64,
    /// Each job under another on some thread's stack, and that other, which it cannot end before.
    stacked: Vec<(JobId, JobId)>,
    /// Things for a worker to drop.
    garbage: VecDeque<Box<dyn Send>>,
    /// What the next `update()` will tell the game.
    pub(crate) notices: VecDeque<Notice>,
    idle_workers: usize,
    /// Workers that have been told to wake, and have not yet.
    wake_ups: usize,
    /// Threads asleep on `progress`.
    sleepers: usize,
    /// With no workers, the futures that found nothing to run.
    pollers: Vec<Waker>,
    is_guesser_asleep: bool,
    /// Whether a worker should [tend](super::runtime::Runtime::tend) the cache.
    pub(crate) wants_tending: bool,
    pub(crate) closed: bool,
    pub(crate) ledger: Ledger,
    pub(crate) holds: Holds,
    pub(crate) reloads: Reloads,
    pub(crate) guessing: Option<Guessing>,
    pub(crate) recorder: Option<Recorder>,
    pub(crate) timeline: Option<Box<Timeline>>,
}

impl State {
    /// The job, unless it has ended.
    fn job(&self, id: JobId) -> Option<&Job> {
        self.jobs.get(id.place()).filter(|job| job.id == id)
    }

    /// The queued job whose turn it is.
    fn first_queued(&mut self) -> Option<&Job> {
        self.queue.first(&self.jobs)
    }

    /// Whether no load is in flight.
    pub(crate) fn is_idle(&self) -> bool {
        self.jobs.is_empty()
    }

    /// Later jobs have a greater [serial](JobId::serial) than this.
    pub(crate) fn last_serial(&self) -> u64 {
        self.jobs_made
    }

    /// Whether a guess could be run, or chosen, without being in the way of real work.
    pub(crate) fn can_guess(&self) -> bool {
        self.guessing.as_ref().is_some_and(|guessing| {
            self.queue.has_only_guesses() || (self.is_idle() && guessing.has_work())
        })
    }

    fn job_mut(&mut self, id: JobId) -> Option<&mut Job> {
        self.jobs.get_mut(id.place()).filter(|job| job.id == id)
    }
}
