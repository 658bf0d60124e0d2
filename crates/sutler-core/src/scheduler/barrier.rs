//! A job that makes no asset and waits for many: a group, or a reload batch.
//!
//! It is in the same graph as the loads. So its priority reaches them, and a thread that waits for
//! it runs them, by the scheduler's usual rules.

use std::sync::OnceLock;
use std::sync::atomic::AtomicU32;

use super::job::JobId;
use crate::error::Result;

/// What a barrier does, on any thread and with no lock held.
pub(crate) trait Task: Send + Sync {
    /// Starts the loads that `job` is to wait for.
    fn start(&self, job: JobId);

    /// Runs once they have all ended.
    fn finish(&self);
}

pub(crate) struct Barrier<T: ?Sized = dyn Task> {
    /// What errors call it.
    pub(super) name: &'static str,
    /// The index of its job, if it has one.
    pub(super) job: AtomicU32,
    outcome: OnceLock<Result<()>>,
    pub(crate) task: T,
}

impl<T: ?Sized> Barrier<T> {
    pub(crate) fn new(name: &'static str, task: T) -> Self
    where
        T: Sized,
    {
        Self { name, job: u32::MAX.into(), outcome: OnceLock::new(), task }
    }

    /// How it ended, if it has. The failure of a load that it waited for is none of its own.
    pub(crate) fn outcome(&self) -> Option<Result<()>> {
        self.outcome.get().cloned()
    }

    pub(crate) fn is_done(&self) -> bool {
        self.outcome.get().is_some()
    }

    pub(crate) fn end(&self, outcome: Result<()>) {
        self.outcome.get_or_init(|| outcome.map_err(|error| error.wanted_by(self.name)));
    }
}
