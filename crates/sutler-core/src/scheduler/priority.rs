//! Priority inheritance: all that want a job demand a priority, and the highest is its own.

use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicI16, AtomicU64};

use tinyvec::TinyVec;

use super::{JobId, Scheduler};
use crate::priority::Priority;

const NO_JOB: u64 = u64::MAX;

/// A [`Priority`], or one above or below them all.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct EffectivePriority(i32);

impl EffectivePriority {
    /// Below every priority. Workers leave such jobs to the prefetch thread.
    pub(crate) const PREFETCH: Self = Self(i32::MIN);
    pub(super) const LOWEST: Self = Self(i16::MIN as i32);
    pub(crate) const BLOCKING: Self = Self(i32::MAX);

    pub(crate) fn get(self) -> i32 {
        self.0
    }

    pub(crate) fn is_prefetch(self) -> bool {
        self == Self::PREFETCH
    }

    pub(super) fn is_ordinary(self) -> bool {
        i16::try_from(self.0).is_ok()
    }

    /// The nearest that a game can ask for.
    pub(crate) fn clamped(self) -> Priority {
        Priority::new(self.0.clamp(i16::MIN.into(), i16::MAX.into()) as i16)
    }
}

impl From<Priority> for EffectivePriority {
    fn from(priority: Priority) -> Self {
        Self(priority.get().into())
    }
}

/// How many want a job at each priority, lowest first.
#[derive(Default)]
pub(super) struct Demands(TinyVec<[(EffectivePriority, u32); 2]>);

impl Demands {
    pub(super) fn replace(
        &mut self,
        old: Option<EffectivePriority>,
        new: Option<EffectivePriority>,
    ) {
        if let Some(new) = new {
            match self.0.binary_search_by_key(&new, |&(priority, _)| priority) {
                Ok(index) => self.0[index].1 += 1,
                Err(index) => self.0.insert(index, (new, 1)),
            }
        }
        if let Some(old) = old {
            let found = self.0.binary_search_by_key(&old, |&(priority, _)| priority);
            let index = found.expect("a demand is withdrawn once");
            self.0[index].1 -= 1;
            if self.0[index].1 == 0 {
                self.0.remove(index);
            }
        }
    }

    pub(super) fn highest(&self) -> Option<EffectivePriority> {
        self.0.last().map(|&(priority, _)| priority)
    }
}

/// One request's priority, and the job that counts it as a demand.
pub(crate) struct RequestedPriority {
    job: AtomicU64,
    priority: AtomicI16,
}

impl RequestedPriority {
    /// One that no job counts yet.
    pub(crate) fn new(priority: Priority) -> Self {
        Self { job: NO_JOB.into(), priority: priority.get().into() }
    }

    pub(crate) fn get(&self) -> Priority {
        Priority::new(self.priority.load(Relaxed))
    }

    /// Changes it, and has `job` count it if there is one.
    pub(crate) fn set<D: Default>(
        &self,
        scheduler: &mut Scheduler<D>,
        job: Option<JobId>,
        priority: Priority,
    ) {
        let old = Priority::new(self.priority.swap(priority.get(), Relaxed));
        if let Some(id) = job {
            let is_counted = self.job.swap(id.0, Relaxed) == id.0;
            scheduler.change_priority(id, is_counted.then_some(old.into()), Some(priority.into()));
        }
    }

    pub(crate) fn withdraw<D: Default>(&mut self, scheduler: &mut Scheduler<D>) {
        let id = JobId(std::mem::replace(self.job.get_mut(), NO_JOB));
        scheduler.change_priority(id, Some(self.get().into()), None);
    }
}
