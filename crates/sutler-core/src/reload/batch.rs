//! One batch of reloads: a barrier that waits for the staged copies of the stale assets.

use std::sync::{Arc, Mutex, MutexGuard};

use super::order::{self, Swap};
use super::staging::Staging;
use super::stale::{self, Changes};
use crate::cache::{Owner, Slot, StableHash, Status};
use crate::scheduler::{JobId, Task};
use crate::sync::unpoisoned;

/// When more cached assets than this are stale, they are freed instead: reloading them would delay
/// real requests, and evict them in any case.
const MAX_CACHED_RELOADS: usize = 32;

/// What a batch needs of the runtime. Each call takes the runtime's lock.
pub(crate) trait Host: Owner {
    fn readers_of(&self, input: StableHash) -> Vec<Arc<Slot>>;

    /// [Marks](super::Reloader::mark) an input.
    fn mark(&self, input: StableHash);

    fn unload_stale(&self, slot: &Arc<Slot>);

    /// Retries an asset if it has failed, and has `batch` wait for it.
    fn retry_in(&self, batch: JobId, slot: &Arc<Slot>);

    /// Starts a staged slot's load, and has `batch` wait for it.
    fn load_in(&self, batch: JobId, slot: &Arc<Slot>, staging: &Arc<Staging>);
}

pub(crate) struct Batch {
    host: Arc<dyn Host>,
    pub(super) changes: Changes,
    staging: Arc<Staging>,
    /// This lock is taken last, and never across a wait.
    plan: Mutex<Plan>,
}

#[derive(Default)]
struct Plan {
    swaps: Vec<Swap>,
    marked: Vec<StableHash>,
    changed_files: usize,
}

impl Batch {
    pub(super) fn new(host: Arc<dyn Host>, changes: Changes) -> Self {
        Self { host, changes, staging: Staging::new(true), plan: Mutex::default() }
    }

    /// How many files turned out to have changed.
    pub(crate) fn changed_files(&self) -> usize {
        self.plan().changed_files
    }

    /// The swaps, and the assets that it marked.
    pub(super) fn take_result(&self) -> (Vec<Swap>, Vec<StableHash>) {
        let mut plan = self.plan();
        (std::mem::take(&mut plan.swaps), std::mem::take(&mut plan.marked))
    }

    fn plan(&self) -> MutexGuard<'_, Plan> {
        unpoisoned(self.plan.lock())
    }
}

impl Task for Batch {
    fn start(&self, job: JobId) {
        let host = &*self.host;
        let stale::Stale { mut assets, marked, changed_files } = stale::find(host, &self.changes);
        let cached: Vec<_> = assets.iter().filter(|it| it.status() == Status::Cached).collect();
        if cached.len() > MAX_CACHED_RELOADS {
            for slot in cached.into_iter().filter(|slot| !slot.is_inserted()) {
                host.unload_stale(slot);
            }
        }
        // A failure has no value to keep, so it is simply retried.
        for slot in &assets {
            host.retry_in(job, slot);
        }
        assets.retain(|slot| slot.state.get().is_loaded() && !slot.is_inserted());
        // All are staged before any starts, so that none consumes an old value.
        let stage = |asset: Arc<Slot>| {
            let staged = self.staging.stage(host.cache(), &asset.key());
            Swap { asset, staged, refusal: None }
        };
        let swaps: Vec<_> = assets.into_iter().map(stage).collect();
        for swap in &swaps {
            host.load_in(job, &swap.staged, &self.staging);
        }
        *self.plan() = Plan { swaps, marked, changed_files };
    }

    fn finish(&self) {
        let swaps = std::mem::take(&mut self.plan().swaps);
        let swaps = order::arrange(self.host.cache(), &self.staging, swaps);
        self.plan().swaps = swaps;
    }
}
