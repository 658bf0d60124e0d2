//! The runtime as each subsystem sees it.

use std::any::Any;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Weak};
use std::time::Duration;

use sutler_vfs::Waiter;
use sutler_vfs::hash::HashMap;

use super::coordinator::Coordinator;
use super::{Runtime, unload, wait};
use crate::cache::{
    AnyKey, Cache, Contents, Flag, KindVtable, Owner, Slot, StableHash, State, Status, StrongRef,
};
use crate::diagnostics::timeline::TimelineEventKind;
use crate::error::{Error, Result};
use crate::events::{self, EventQueue};
use crate::eviction::{self, Accounting};
use crate::plugin;
use crate::prefetch;
use crate::priority::Priority;
use crate::reload::{self, Staging};
use crate::scheduler::{EffectivePriority, JobId, Pause, Target};
use crate::sync::catch_panic;

impl Owner for Runtime {
    fn cache(&self) -> &Cache {
        &self.cache
    }

    fn environment(&self) -> &dyn Any {
        &self.env
    }

    fn is_pinned(&self, slot: &Slot) -> bool {
        self.lock().pins.is_pinned(slot)
    }

    fn is_expected(&self, slot: &Slot) -> bool {
        self.evictor.is_expected(slot)
    }

    fn is_observed(&self) -> bool {
        self.observers.has_any()
    }

    fn is_recording(&self) -> bool {
        self.is_recording.load(Relaxed)
    }

    fn revived(&self, slot: &Arc<Slot>) {
        self.lock().references_changed(slot);
    }

    fn released(&self, slot: &Arc<Slot>, after: State) {
        let needs_rating = after.is_loaded() && (!after.has(Flag::Dirty) || self.clock.is_some());
        let is_news = if after.is_referenced() {
            after.has(Flag::Logged) && self.is_recording()
        } else {
            !after.is_done() || needs_rating || after.has(Flag::Logged) || self.is_observed()
        };
        if is_news {
            let (now, mut guard) = (self.clock.is_some().then(|| self.now()), self.lock());
            guard.prefetcher.released(slot);
            let dependencies = guard.unreferenced(slot);
            guard.release_all(dependencies);
            if let Some(now) = now {
                guard.accounting.set_release_time(slot, now);
            }
        }
    }

    fn load_copy(&self, original: &Slot) -> Result<StrongRef> {
        reload::refuse_if_inserted(original)?;
        let staging = Staging::new(false);
        let copy = staging.stage(&self.cache, &original.key());
        let mut guard = self.lock();
        guard.demand(Target::Slot(&copy), Priority::HIGH.into());
        set_staging(&mut guard, &copy, &staging);
        wait::block_on(self, &mut guard, Target::Slot(&copy))?;
        Ok(copy.clone())
    }
}

impl events::Host for Runtime {
    fn queue<R>(&self, work: impl FnOnce(&mut EventQueue) -> R) -> R {
        work(&mut self.lock().events)
    }
}

impl eviction::Host for Runtime {
    fn now(&self) -> Duration {
        Self::now(self)
    }

    fn accounting<R>(&self, work: impl FnOnce(&mut Accounting) -> R) -> R {
        work(&mut self.lock().accounting)
    }

    fn choose_victim(&self, choose: impl FnOnce(&Accounting) -> Option<usize>) -> Option<usize> {
        let mut guard = self.lock();
        if let Some(victim) = choose(&guard.accounting) {
            return Some(victim);
        }
        for event in guard.accounting.budget_changes() {
            if let Some(warning) = guard.diagnostics.budget_warning(&event) {
                guard.deferred.log(log::Level::Warn, warning);
            }
            guard.events.announce(|| event);
        }
        None
    }

    fn evict(&self, slot: &Arc<Slot>) -> Option<Contents> {
        let mut guard = unload::lock_for(self, slot);
        let state = slot.state.get();
        let contents =
            (state.is_loaded() && !state.has(Flag::Dirty)).then(|| guard.try_unload(slot))??;
        if !slot.is_staged {
            guard.diagnostics.count(slot, contents.bytes, TimelineEventKind::Evicted);
        }
        Some(contents)
    }

    fn discard(&self, garbage: impl Send + 'static) {
        self.lock().deferred.discard(garbage);
    }

    fn drop_garbage(&self) {
        let mut guard = self.lock();
        while let Some(garbage) = guard.deferred.garbage.pop_front() {
            guard.unlocked(|| catch_panic(|| drop(garbage)));
        }
    }

    fn request_eviction(&self) {
        self.lock().deferred.wants_eviction = true;
    }
}

impl reload::Host for Runtime {
    fn readers_of(&self, input: StableHash) -> Vec<Arc<Slot>> {
        self.lock().reloader.readers_of(input)
    }

    fn mark(&self, input: StableHash) {
        self.lock().reloader.mark(input);
    }

    fn unload_stale(&self, slot: &Arc<Slot>) {
        unload::one(self, slot);
    }

    fn retry_in(&self, batch: JobId, slot: &Arc<Slot>) {
        let mut guard = self.lock();
        if guard.scheduler.check_run(batch).is_ok()
            && guard.retry(slot)
            && slot.status() == Status::Queued
        {
            guard.enlist(batch, slot);
        }
    }

    fn load_in(&self, batch: JobId, slot: &Arc<Slot>, staging: &Arc<Staging>) {
        let mut guard = self.lock();
        if guard.scheduler.check_run(batch).is_ok() {
            guard.enlist(batch, slot);
            set_staging(&mut guard, slot, staging);
        }
    }
}

impl prefetch::Host for Runtime {
    fn kinds(&self) -> Vec<&'static KindVtable> {
        self.cache.kinds().chain(self.env.registry.kinds().iter().rev().copied()).collect()
    }

    fn max_load_time(&self) -> Duration {
        if self.threads == 0 { self.time_slice } else { Duration::MAX }
    }

    fn spare_budget(&self) -> u64 {
        self.evictor.spare_budget(self)
    }

    fn has_room(&self, kind: &'static KindVtable, bytes: u64, chance: f32) -> bool {
        self.evictor.room_for_prefetch(self, (kind, bytes, chance), false)
    }

    fn expect(&self, chances: HashMap<StableHash, f32>, slots: &[Arc<Slot>], step: u32) {
        self.evictor.expect(chances, slots, step);
    }
}

/// Has a staged slot's load consume the other slots of its `staging`.
fn set_staging(coordinator: &mut Coordinator, slot: &Arc<Slot>, staging: &Arc<Staging>) {
    if let Some(id) = coordinator.scheduler.job_of(Target::Slot(slot)) {
        coordinator.scheduler.data(id).staging.get_or_insert_with(|| staging.clone());
    }
}

/// One run of a job, as its loader's context sees it.
pub(super) struct RunningLoad<'a> {
    pub(super) runtime: &'a Runtime,
    pub(super) id: JobId,
    pub(super) staging: Option<Arc<Staging>>,
}

impl plugin::Host for RunningLoad<'_> {
    fn is_staged(&self) -> bool {
        self.staging.is_some()
    }

    fn substitute(&self, key: &AnyKey) -> Option<StrongRef> {
        self.staging.as_ref()?.substitute(&self.runtime.cache, key)
    }

    fn start(&self, slot: &Arc<Slot>) {
        // An error here is met again by whoever waits for the asset.
        _ = self.runtime.lock().depend(self.id, Target::Slot(slot));
    }

    fn wait_for(&self, slot: &Arc<Slot>) -> Result<()> {
        let mut guard = self.runtime.lock();
        guard.depend(self.id, Target::Slot(slot))?;
        if let Some(staging) = self.staging.as_ref().filter(|_| slot.is_staged) {
            set_staging(&mut guard, slot, staging);
        }
        wait::for_dependency(self.runtime, &mut guard, self.id, Target::Slot(slot))
    }

    fn check(&self) -> Result<()> {
        self.runtime.lock().scheduler.check_run(self.id)
    }

    fn waiter(&self) -> Arc<dyn Waiter> {
        Arc::new(ParkedLoad { runtime: self.runtime.this.clone(), id: self.id })
    }

    fn park(&self) -> Error {
        self.runtime.lock().scheduler.pause(self.id, Pause::Library)
    }
}

/// A job as a slow library sees it.
struct ParkedLoad {
    runtime: Weak<Runtime>,
    id: JobId,
}

impl ParkedLoad {
    fn job_priority(&self) -> Option<EffectivePriority> {
        self.runtime.upgrade()?.lock().scheduler.priority(self.id)
    }
}

impl Waiter for ParkedLoad {
    fn wake(&self) {
        if let Some(runtime) = self.runtime.upgrade() {
            runtime.lock().scheduler.wake(self.id);
        }
    }

    fn priority(&self) -> i32 {
        self.job_priority().map_or(i32::MIN, EffectivePriority::get)
    }

    fn is_wanted(&self) -> bool {
        self.job_priority().is_some()
    }
}
