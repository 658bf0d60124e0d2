//! Joins the subsystems, none of which knows the runtime or takes its lock.
//!
//! The [`Coordinator`] holds those that share that lock, and passes each one's answers on to the
//! others. `run` and `wait` are what a thread does between holds of it, and `hosts` has the traits
//! through which a subsystem with work of its own calls back.
//!
//! Lock order: the planner, the evictor, the runtime, a shard of the cache, a slot's record.
//! No code of the user's runs under the last three. A strategy runs under the evictor's lock, and
//! deferred work can run under that or the planner's.

mod coordinator;
mod deferred;
mod frames;
mod hosts;
mod lock;
pub(crate) mod reloads;
pub(crate) mod run;
pub(crate) mod unload;
pub(crate) mod wait;

use std::any::Any;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Weak};
use std::time::Duration;

use coordinator::Coordinator;
pub(crate) use coordinator::Listener;
use frames::Frames;
use lock::{Guard, Lock};

use crate::cache::{AnyKey, Cache, Cell, Flag, Slot, State, StrongRef};
use crate::clock::Clock;
use crate::config::Config;
use crate::diagnostics::{HitCounts, Stats};
use crate::error::Result;
use crate::events::Observers;
use crate::eviction::Evictor;
use crate::plugin::{Environment, Kind, LoadOptions, Registry, vtable};
use crate::prefetch::{Planner, Prefetcher};
use crate::priority::Priority;
use crate::scheduler::{RequestedPriority, Target};
use crate::sync::{Instant, Mutex, catch_panic};

/// The part of a time slice that eviction may take while there are workers to finish it.
const EVICTION_PART: u32 = 16;

/// All that one manager shares between its handles, its slots and its threads.
pub(crate) struct Runtime {
    pub(crate) cache: Cache,
    pub(crate) env: Environment,
    pub(crate) evictor: Evictor,
    pub(crate) observers: Observers,
    pub(crate) hits: HitCounts,
    pub(crate) planner: Mutex<Planner>,
    pub(crate) threads: usize,
    lock: Lock,
    frames: Frames,
    /// Copies of the prefetcher's answers, for the paths that take no lock.
    is_listening: AtomicBool,
    is_recording: AtomicBool,
    /// The game's own. With none, the time is that since `started`.
    clock: Option<Box<dyn Clock>>,
    started: Instant,
    time_slice: Duration,
    this: Weak<Self>,
}

impl Runtime {
    pub(crate) fn new(config: Config, registry: Registry) -> Result<Arc<Self>> {
        let Config { tree, threads, time_slice, clock, .. } = config;
        let pool = tree.pool().clone();
        let options = LoadOptions {
            profile: config.profile,
            cooker: config.cooker,
            expects_sources: config.expects_sources,
            is_watching: config.watch.is_some(),
            is_quiet: config.is_quiet,
        };
        let env = Environment::new(tree, registry, options)?;
        Ok(Arc::new_cyclic(|this: &Weak<Self>| {
            let mut coordinator = Coordinator::new(this.clone(), pool.clone(), threads > 0);
            coordinator.diagnostics.set_strategy(config.strategy.1);
            coordinator.accounting.set_budget(None, config.budget);
            for (kind, bytes) in config.kind_budgets {
                coordinator.accounting.set_budget(Some(kind), Some(bytes));
            }
            Self {
                cache: Cache::new(this.clone()),
                env,
                evictor: Evictor::new(config.strategy.0, pool, threads > 0),
                observers: Observers::default(),
                hits: HitCounts::default(),
                planner: Mutex::default(),
                threads,
                lock: Lock::new(coordinator),
                frames: Frames::new(),
                is_listening: false.into(),
                is_recording: false.into(),
                clock,
                started: Instant::now(),
                // Longer is for ever, and would overflow a deadline.
                time_slice: time_slice.min(Duration::from_secs(1 << 24)),
                this: this.clone(),
            }
        }))
    }

    pub(crate) fn of(slot: &Slot) -> &Self {
        (slot.owner() as &dyn Any).downcast_ref().expect("every slot's owner is a runtime")
    }

    pub(crate) fn lock(&self) -> Guard<'_> {
        self.lock.acquire()
    }

    /// Never call this under a lock.
    pub(crate) fn now(&self) -> Duration {
        let Some(clock) = &self.clock else { return self.started.elapsed() };
        catch_panic(|| clock.now()).unwrap_or_default()
    }

    /// [Acquires](Cache::acquire) an asset for the game, which is what statistics and traces count.
    #[inline]
    pub(crate) fn request<T: Kind>(&self, descriptor: &str) -> (StrongRef<Cell<T>>, State) {
        let (slot, before) = self.cache.acquire(vtable::<T>(), descriptor);
        self.count_request(&**slot, before);
        (slot, before)
    }

    pub(crate) fn request_any(&self, key: &AnyKey) -> (StrongRef, State) {
        let (slot, before) = self.cache.acquire_any(key);
        self.count_request(&slot, before);
        (slot, before)
    }

    #[inline]
    fn count_request(&self, slot: &Slot, found: State) {
        self.hits.count(found);
        if found.has(Flag::Prefetched) || self.is_listening.load(Relaxed) {
            let now = self.now();
            self.lock().requested(slot, now);
        }
    }

    /// Waits for a target, and helps with its work.
    #[track_caller]
    pub(crate) fn block_on(&self, target: Target<'_>) -> Result<()> {
        if let Some(outcome) = target.outcome() {
            return outcome;
        }
        wait::block_on(self, &mut self.lock(), target)
    }

    /// Runs the first job of the queue on this thread, and returns whether there was one.
    pub(crate) fn run_next_job(&self) -> bool {
        run::next(self, &mut self.lock(), None)
    }

    /// Changes what one request demands of a target, and starts that if need be.
    pub(crate) fn prioritise(
        &self,
        target: Target<'_>,
        requested: &RequestedPriority,
        to: Priority,
    ) {
        let mut guard = self.lock();
        let job = guard.start(target, to.into(), 0);
        requested.set(&mut guard.scheduler, job, to);
    }

    /// Withdraws a request's demand.
    #[inline]
    pub(crate) fn withdraw(slot: &Slot, requested: &mut RequestedPriority) {
        if !slot.state.get().is_done() {
            requested.withdraw(&mut Self::of(slot).lock().scheduler);
        }
    }

    /// Holds a referenced slot for `get`, so that what is asked for every frame is never evicted.
    #[cold]
    pub(crate) fn lease(&self, slot: &Arc<Slot>, found: State) {
        if slot.state.set(Flag::Requested).has(Flag::Leased) {
            return;
        }
        let (now, mut guard) = (self.now(), self.lock());
        if guard.pins.lease(slot) {
            self.hits.count(found);
            guard.requested(slot, now);
            guard.demand(Target::Slot(slot), Priority::NORMAL.into());
        }
    }

    /// One frame's work.
    pub(crate) fn update(&self) {
        let deadline = Instant::now() + self.time_slice;
        let no_longer_read = self.cache.sweep();
        let now = self.is_listening.load(Relaxed).then(|| self.now());
        let mut guard = self.lock();
        if !no_longer_read.is_empty() {
            guard.deferred.discard(no_longer_read);
        }
        if let Some(now) = now {
            guard.prefetcher.set_time(now);
        }
        if let Some(timeline) = guard.diagnostics.timeline() {
            timeline.begin_frame();
        }
        let ended_leases = guard.pins.next_frame();
        if !ended_leases.is_empty() {
            guard.deferred.drop(ended_leases);
        }
        if self.threads == 0 {
            // Earlier events go first, so that endless loading cannot starve them.
            guard.unlocked(|| self.deliver(deadline));
            guard.start_reload(false);
            while run::next(self, &mut guard, Some(deadline)) && Instant::now() < deadline {}
        }
        reloads::commit(&mut guard);
        guard.start_reload(false);
        drop(guard);
        if self.threads == 0 {
            self.evictor.run_for_frame(self, deadline);
            let mut guard = self.lock();
            while Instant::now() < deadline && run::prefetch(self, &mut guard, Some(deadline)) {}
        } else {
            self.evictor.run_for_frame(self, Instant::now() + self.time_slice / EVICTION_PART);
        }
        self.deliver(deadline);
    }

    /// Starts or stops prefetch or recording.
    pub(crate) fn configure_prefetcher<R>(&self, change: impl FnOnce(&mut Prefetcher) -> R) -> R {
        let prefetcher = &mut self.lock().prefetcher;
        let result = change(prefetcher);
        self.is_recording.store(prefetcher.is_recording(), Relaxed);
        self.is_listening.store(prefetcher.is_listening(), Relaxed);
        result
    }

    pub(crate) fn stats(&self) -> Stats {
        let stats = self.evictor.with_cached(self, |cached_of| {
            let slack = self.env.tree.pool().slack();
            let Coordinator { diagnostics, accounting, .. } = &mut *self.lock();
            diagnostics.stats(&self.hits, accounting, slack, cached_of)
        });
        stats.unwrap_or_default()
    }

    fn deliver(&self, deadline: Instant) {
        if let Some(spent) = self.observers.deliver(self, deadline) {
            self.lock().deferred.discard(spent);
        }
    }
}
