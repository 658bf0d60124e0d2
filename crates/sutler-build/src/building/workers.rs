//! Runs the jobs that load and cook files, within the build's bound on memory.
//!
//! Each worker has managers of its own, so that what one job allocates is known, and a load that
//! was refused memory disturbs no other job.

use std::cell::{Cell, OnceCell};
use std::sync::{Arc, Mutex};

use sutler::cook::Cooker;
use sutler::cook::ForBuild;
use sutler::settings::ProjectSettings;
use sutler::vfs::{Path, Tree};
use sutler::{Assets, Builder, Error, ErrorKind, Manager, Pool, Result, Settings};

use super::memory::{Budget, JobMeter};
use crate::{Project, parallel};

const DEFAULT_BOUND: u64 = 2 << 30;
/// There is at most one thread for each so many bytes of the bound.
const BYTES_PER_THREAD: u64 = 64 << 20;
/// A thread's stack, and the addresses that the allocator sets aside for it.
const ADDRESSES_PER_THREAD: u64 = 80 << 20;
/// What any job takes, for its buffers and for compressing.
const MIN_JOB_BYTES: u64 = 4 << 20;

pub(super) struct Workers {
    project: Project,
    /// The fingerprint of the settings that the cache's keys go by.
    settings: u64,
    tree: Tree,
    bound: u64,
    threads: usize,
    budget: Arc<Budget>,
    idle: Mutex<Vec<Worker>>,
}

pub(super) struct Worker {
    meter: Arc<JobMeter>,
    assets: Assets,
    with_placeholders: OnceCell<Assets>,
    /// The sum of its jobs' estimates since its caches were emptied. A parsed tree reports less
    /// than it takes.
    estimated: Cell<u64>,
}

/// What a job loads with.
pub(super) struct Job<'a> {
    workers: &'a Workers,
    worker: &'a Worker,
}

impl Workers {
    /// `assets` has all of the project's files mounted.
    pub(super) fn new(project: &Project, assets: &Assets, threads: usize) -> Self {
        let bound = assets.settings().of_project::<ProjectSettings>().build_memory;
        let (bound, threads) = within_the_system(bound.unwrap_or(DEFAULT_BOUND), threads);
        // An eighth is for the workers' caches, and an eighth for the build's own records.
        let budget = Budget::new(bound / 4 * 3);
        Self {
            project: project.clone(),
            settings: assets.settings().fingerprint(),
            tree: assets.tree().clone(),
            bound,
            threads,
            budget,
            idle: Mutex::default(),
        }
    }

    pub(super) fn budget(&self) -> &Arc<Budget> {
        &self.budget
    }

    pub(super) fn threads(&self) -> usize {
        self.threads
    }

    /// The result for each item, on as many threads as the bound allows.
    pub(super) fn map<T: Sync, R: Send>(
        &self,
        items: &[T],
        work: impl Fn(&T) -> R + Sync,
    ) -> Vec<R> {
        parallel::map(self.threads, items, work)
    }

    /// Runs a job for `file`, which is expected to take about `estimate` bytes. It may be run more
    /// than once, so it must leave nothing behind. The inner error says that it does not fit.
    pub(super) fn run<T>(
        &self,
        file: &Path,
        estimate: u64,
        job: impl Fn(&Job<'_>) -> T,
    ) -> Result<Result<T>> {
        if estimate > self.budget.limit() {
            return Ok(Err(self.out_of_memory(file, estimate)));
        }
        let idle = || parallel::lock(&self.idle);
        let spare = idle().pop();
        let worker = spare.map_or_else(|| self.worker(), Ok)?;
        let mut bytes = estimate.max(MIN_JOB_BYTES);
        let outcome = loop {
            let run = || {
                let outcome = job(&Job { workers: self, worker: &worker });
                worker.estimated.update(|bytes| bytes + estimate);
                worker.trim(self.cache_size());
                outcome
            };
            match worker.meter.charge(self.budget.reserve(bytes), run) {
                Ok(outcome) => break Ok(outcome),
                Err(needed) if needed > self.budget.limit() => {
                    break Err(self.out_of_memory(file, needed));
                }
                // It was stopped partway, so it may need more still.
                Err(needed) => bytes = needed + needed / 2,
            }
        };
        idle().push(worker);
        Ok(outcome)
    }

    fn out_of_memory(&self, file: &Path, needed: u64) -> Error {
        let (min, bound) =
            (needed.div_ceil(3).saturating_mul(4).div_ceil(1 << 20), self.bound >> 20);
        let cause = format!(
            "the build is out of memory: this file needs {min} MiB or more, and it has {bound} MiB"
        );
        Error::new(ErrorKind::TooLarge, cause).in_file(file).with_remedy(
            "raise build_memory in sutler.toml if the system has more, or make the file smaller",
        )
    }

    /// Of each worker.
    fn cache_size(&self) -> u64 {
        self.bound / 8 / self.threads as u64
    }

    fn worker(&self) -> Result<Worker> {
        let meter = Arc::new(JobMeter::default());
        let pool = Pool::metered(self.tree.pool().limit(), meter.clone());
        let assets = self.start(self.builder(self.tree.copy_with_pool(pool)))?;
        Ok(Worker { meter, assets, with_placeholders: OnceCell::new(), estimated: Cell::new(0) })
    }

    fn builder(&self, tree: Tree) -> Builder {
        let builder = self.project.builder().plugin(|registry| _ = registry.provide(ForBuild));
        builder.replace_tree(tree).budget(self.cache_size())
    }

    /// A manager reads the rules anew, and must not cook by other ones than its keys say.
    fn start(&self, builder: Builder) -> Result<Assets> {
        let assets = builder.build()?;
        if assets.settings().fingerprint() != self.settings {
            let error = Error::new(ErrorKind::Io, "it changed during the build");
            return Err(error.in_file(Settings::FILE).with_remedy("build again"));
        }
        Ok(assets)
    }
}

impl Worker {
    fn managers(&self) -> impl Iterator<Item = &Assets> {
        [&self.assets].into_iter().chain(self.with_placeholders.get())
    }

    /// Brings the caches within `max` bytes, and forgets the loads that were refused memory.
    fn trim(&self, max: u64) {
        for assets in self.managers() {
            assets.update();
        }
        let cached: u64 = self.managers().map(|assets| assets.stats().bytes).sum();
        if cached.max(self.estimated.get()) > max || self.meter.has_refused() {
            self.estimated.set(0);
            for assets in self.managers() {
                // The first forgets the failures, and the second frees at once.
                assets.clean_up();
                assets.low_memory();
            }
        }
    }
}

impl Job<'_> {
    pub(super) fn assets(&self) -> &Manager {
        &self.worker.assets
    }

    /// A manager that gives [placeholders](sutler::cook::BuildHints::placeholders) where it can.
    pub(super) fn assets_with_placeholders(&self) -> Result<&Manager> {
        if let Some(assets) = self.worker.with_placeholders.get() {
            return Ok(assets);
        }
        let (cooker, builder) =
            (Cooker::new(self.assets()), self.workers.builder(self.assets().tree().clone()));
        let plugins = self.assets().kinds().filter_map(|kind| cooker.hints(kind).placeholders);
        let assets = self.workers.start(plugins.fold(builder, Builder::plugin))?;
        Ok(self.worker.with_placeholders.get_or_init(|| assets))
    }

    pub(super) fn meter(&self) -> &JobMeter {
        &self.worker.meter
    }

    /// Frees what the job has released, as far as the worker's cache has no room for it.
    pub(super) fn trim(&self) {
        self.worker.trim(self.workers.cache_size());
    }

    /// Whether the job has been refused memory, so that more work on it is wasted.
    pub(super) fn is_out_of_memory(&self) -> bool {
        self.worker.meter.has_refused()
    }
}

/// The bound and the number of threads, both lowered until the system would grant what they take.
/// Most allocations abort the process when they fail, so the build must stop short of that.
fn within_the_system(mut bound: u64, threads: usize) -> (u64, usize) {
    loop {
        let threads = (bound / BYTES_PER_THREAD).clamp(1, threads as u64);
        let wanted = usize::try_from(bound.saturating_add(threads * ADDRESSES_PER_THREAD));
        // It is never written to, so it takes addresses and no pages.
        let mut probe = Vec::<u8>::new();
        let is_granted = wanted.is_ok_and(|wanted| probe.try_reserve_exact(wanted).is_ok());
        std::hint::black_box(&probe);
        if is_granted || bound <= MIN_JOB_BYTES {
            return (bound, threads as usize);
        }
        bound -= bound / 8;
    }
}
