//! Tells each subsystem what has happened to a slot or a job, and acts on its answer.
//!
//! It decides nothing that a subsystem can, and it cannot release the lock that it lives under.

use std::mem::take;
use std::sync::{Arc, Weak};
use std::task::Waker;
use std::time::Duration;

use sutler_vfs::Pool;

use super::deferred::Deferred;
use crate::cache::{Contents, Details, Flag, Record, Slot, Status, Value};
use crate::diagnostics::Diagnostics;
use crate::diagnostics::timeline::TimelineEventKind;
use crate::error::{Error, ErrorKind, Result};
use crate::events::{Callback, Event, EventQueue};
use crate::eviction::{Accounting, Pins};
use crate::plugin::{Info, Outcome, SlowFiles};
use crate::prefetch::Prefetcher;
use crate::priority::Priority;
use crate::progress::Tally;
use crate::reload::{self, Reloader, Staging};
use crate::scheduler::{Barrier, EffectivePriority, JobId, Scheduler, Target, Work};

/// Something to do when a job ends.
pub(crate) enum Listener {
    Future(Waker),
    Callback(Callback),
    /// Counts the asset, and this many bytes, towards a group's progress.
    Group(Arc<Tally>, u64),
}

/// What is kept with a job from run to run.
#[derive(Default)]
pub(crate) struct JobData {
    listeners: Vec<Listener>,
    pub(super) slow_files: SlowFiles,
    /// For a staged slot, the others that it is made from in place of their assets.
    pub(super) staging: Option<Arc<Staging>>,
}

#[derive(Default)]
#[repr(C)] // What every job changes comes first, to share cache lines with the lock.
pub(crate) struct Coordinator {
    pub(crate) scheduler: Scheduler<JobData>,
    pub(crate) deferred: Deferred,
    pub(super) is_closed: bool,
    pub(crate) events: EventQueue,
    pub(crate) accounting: Accounting,
    pub(crate) diagnostics: Diagnostics,
    pub(crate) pins: Pins,
    pub(crate) reloader: Reloader,
    pub(crate) prefetcher: Prefetcher,
}

impl Coordinator {
    pub(super) fn new(host: Weak<dyn reload::Host>, pool: Pool, has_workers: bool) -> Self {
        let (reloader, accounting) = (Reloader::new(host), Accounting::new(pool));
        let deferred = Deferred { has_workers, ..Deferred::default() };
        Self { reloader, accounting, deferred, ..Self::default() }
    }

    // Starting jobs.

    /// The target's job, which is started if need be. `None` when it is done.
    pub(crate) fn start(
        &mut self,
        target: Target<'_>,
        priority: EffectivePriority,
        depth: u16,
    ) -> Option<JobId> {
        match target {
            Target::Slot(slot) if slot.status() == Status::Unloaded => {
                self.submit(Work::Load(slot.clone()), priority, depth)
            }
            _ => self.scheduler.job_of(target),
        }
    }

    /// [Starts](Self::start) a job with a priority that is never withdrawn.
    pub(crate) fn demand(
        &mut self,
        target: Target<'_>,
        priority: EffectivePriority,
    ) -> Option<JobId> {
        let id = self.start(target, priority, 0)?;
        self.scheduler.change_priority(id, None, Some(priority));
        Some(id)
    }

    /// Starts a referenced slot's load ahead of need. It goes on without the reference.
    pub(crate) fn preload(
        &mut self,
        slot: &Arc<Slot>,
        priority: EffectivePriority,
    ) -> Option<JobId> {
        if slot.status() == Status::Unloaded {
            slot.state.set(Flag::Prefetched);
        }
        let id = self.demand(Target::Slot(slot), priority)?;
        self.scheduler.set_detached(id, true);
        Some(id)
    }

    /// Queues a job or, once the manager has been dropped, fails it.
    pub(crate) fn submit(
        &mut self,
        work: Work,
        priority: EffectivePriority,
        depth: u16,
    ) -> Option<JobId> {
        if self.is_closed {
            self.shut_down(work);
            return None;
        }
        if let Work::Load(slot) = &work {
            self.set_status(slot, Status::Queued);
        }
        Some(self.scheduler.submit(work, priority, depth, self.diagnostics.now()))
    }

    /// Makes a target a dependency of a running job, and starts it if need be.
    pub(super) fn depend(&mut self, parent: JobId, target: Target<'_>) -> Result<()> {
        let (priority, depth) = self.scheduler.check_dependency(parent, target)?;
        if let Target::Slot(slot) = target
            && !priority.is_prefetch()
        {
            self.used(slot);
        }
        self.start(target, priority, depth);
        self.scheduler.add_dependency(parent, target);
        Ok(())
    }

    /// Has a barrier's running job wait for a slot that the barrier has referenced.
    pub(crate) fn enlist(&mut self, barrier: JobId, slot: &Arc<Slot>) {
        let priority = self.scheduler.priority(barrier).unwrap_or_default();
        match self.start(Target::Slot(slot), priority, 0) {
            Some(member) => self.scheduler.link(barrier, member),
            None => self.references_changed(slot),
        }
    }

    /// Tells `listener` when a target is done, which may be now.
    pub(crate) fn listen(&mut self, target: Target<'_>, listener: Listener) {
        let Some(id) = self.scheduler.job_of(target) else { return self.notify(target, listener) };
        let listeners = &mut self.scheduler.data(id).listeners;
        if let Listener::Future(new) = &listener
            && listeners.iter().any(|it| matches!(it, Listener::Future(old) if old.will_wake(new)))
        {
            self.deferred.drop(listener);
        } else {
            listeners.push(listener);
        }
    }

    // Ending jobs.

    /// Ends a load whose run was not interrupted.
    pub(super) fn finish_load(&mut self, id: JobId, slot: &Arc<Slot>, mut outcome: Outcome) {
        let priority = self.scheduler.priority(id).unwrap_or_default();
        outcome.record.set_retry_priority(priority.clamped().get());
        if !outcome.slow_files.is_empty() {
            self.deferred.drop(outcome.slow_files);
        }
        let is_loaded = outcome.value.is_some();
        if !is_loaded && priority.is_prefetch() {
            // The game did not ask, so it is not told.
            self.events.skip(slot, Status::Failed);
            self.prefetcher.failed(slot);
        } else if let Some(error) = outcome.record.error()
            // A texture's error reads as its bitmap's does, which has been logged.
            && error.chain().nth(1) != error.chain().next()
        {
            self.deferred.log(log::Level::Error, error);
        }
        self.reloader.load_ended(id, slot, &outcome.record);
        self.settle(slot, outcome.value, outcome.record);
        if is_loaded {
            self.diagnostics.loaded(slot, self.accounting.own_bytes(slot));
            self.prefetcher.loaded(slot, priority.is_prefetch());
        }
    }

    pub(super) fn finish_barrier(&mut self, barrier: &Barrier, outcome: Result<()>) {
        barrier.end(outcome);
        if let Some(id) = self.scheduler.job_of(Target::Barrier(barrier)) {
            let dependencies = self.remove_job(id);
            self.release_all(dependencies);
        }
    }

    /// Stops a job from going on without a reference, which cancels it if it has none.
    pub(crate) fn abandon(&mut self, id: JobId) {
        self.scheduler.set_detached(id, false);
        self.cancel_if_unwanted(id);
    }

    pub(super) fn cancel_if_unwanted(&mut self, id: JobId) {
        let dependencies = self.try_cancel(id);
        self.release_all(dependencies);
    }

    /// Fails every job, and has the threads stop.
    pub(crate) fn close(&mut self) {
        (self.is_closed, self.deferred.has_workers) = (true, false);
        // All that refers to a slot, and so keeps the runtime alive.
        let leftovers = (
            (self.events.close(), take(&mut self.deferred.garbage), self.accounting.close()),
            (take(&mut self.pins), take(&mut self.reloader), take(&mut self.prefetcher)),
        );
        for id in self.scheduler.jobs() {
            // Ending one load cancels those that only it needed.
            if let Some(work) = self.scheduler.work(id) {
                self.shut_down(work);
            }
        }
        self.deferred.drop(leftovers);
    }

    /// Returns the dependencies that a cancelled job had retained.
    fn try_cancel(&mut self, id: JobId) -> Vec<Arc<Slot>> {
        let Some(work) = self.scheduler.cancellable(id) else { return Vec::new() };
        if let Work::Load(slot) = &work {
            let Some(contents) = self.try_unload(slot) else { return Vec::new() };
            self.deferred.dispose(contents);
        }
        self.remove_job(id)
    }

    fn shut_down(&mut self, work: Work) {
        let error = Error::new(ErrorKind::ShutDown, "its manager was dropped");
        match &work {
            Work::Load(slot) => {
                let error = Some(error.wanted_by(&slot.descriptor));
                self.settle(slot, None, Record::new(None, Details { error, ..Details::default() }));
            }
            Work::Barrier(barrier) => self.finish_barrier(barrier, Err(error)),
        }
        self.deferred.drop(work);
    }

    /// Gives a slot its value or, with none, the error in `record`; and ends its job.
    fn settle(&mut self, slot: &Arc<Slot>, value: Option<Value>, record: Record) {
        let status = if value.is_some() { Status::Loaded } else { Status::Failed };
        let old = self.replace(slot, value, record);
        self.deferred.dispose(old);
        // What the load consumed is released first, so whoever sees it done sees that as well.
        let job = self.scheduler.job_of(Target::Slot(slot));
        let dependencies = job.map(|id| self.scheduler.take_dependencies(id)).unwrap_or_default();
        self.release_all(dependencies);
        self.set_status(slot, status);
        if slot.status() == Status::Cached {
            self.accounting.mark_dirty(slot);
        }
        if let Some(id) = job {
            self.remove_job(id);
        }
    }

    /// Ends a job whose target has its outcome, and returns the dependencies that it had retained.
    fn remove_job(&mut self, id: JobId) -> Vec<Arc<Slot>> {
        let dependencies = self.scheduler.take_dependencies(id);
        let (work, data) = self.scheduler.remove(id);
        if self.scheduler.is_idle() {
            self.reloader.scheduler_is_idle();
        }
        if let Some(JobData { listeners, slow_files, staging }) = data {
            if !slow_files.is_empty() || staging.is_some() {
                self.deferred.drop((slow_files, staging));
            }
            for listener in listeners {
                self.notify(work.target(), listener);
            }
        }
        if let Work::Barrier(barrier) = work {
            self.deferred.drop(barrier);
        }
        dependencies
    }

    fn notify(&mut self, target: Target<'_>, listener: Listener) {
        match (listener, target.outcome()) {
            (Listener::Future(waker), _) => self.deferred.wake(waker),
            (Listener::Group(tally, bytes), Some(outcome)) => tally.count(bytes, outcome),
            (Listener::Callback(callback), Some(outcome)) if !self.is_closed => {
                self.events.call_back(callback, outcome);
            }
            (listener, _) => self.deferred.drop(listener),
        }
    }

    // References.

    /// The game has asked for an asset.
    pub(crate) fn requested(&mut self, slot: &Slot, now: Duration) {
        self.used(slot);
        self.prefetcher.requested(slot, now, self.pins.frame());
    }

    /// Keeps a referenced slot, and loads it if need be.
    pub(crate) fn pin(&mut self, slot: &Arc<Slot>) {
        if self.pins.pin(slot) {
            self.used(slot);
            self.demand(Target::Slot(slot), Priority::NORMAL.into());
        }
    }

    /// Returns whether it was pinned.
    pub(crate) fn unpin(&mut self, slot: &Slot) -> bool {
        let Some(slot) = self.pins.unpin(slot) else { return false };
        self.release_all(vec![slot]);
        true
    }

    /// A slot may have gone between loaded and cached.
    pub(crate) fn references_changed(&mut self, slot: &Arc<Slot>) {
        self.events.report(slot);
        if slot.state.get().is_loaded() {
            self.accounting.mark_dirty(slot);
        }
    }

    /// A slot has lost its last reference, which it may have regained since. Returns the
    /// dependencies to release, if that cancels its load.
    pub(super) fn unreferenced(&mut self, slot: &Arc<Slot>) -> Vec<Arc<Slot>> {
        if let Some(id) = self.scheduler.job_of(Target::Slot(slot)) {
            return self.try_cancel(id);
        }
        self.references_changed(slot);
        if slot.status() == Status::Unloaded {
            slot.owner().cache().remove(slot);
        }
        Vec::new()
    }

    /// Releases each retained slot, and so on down every load that this cancels.
    pub(crate) fn release_all(&mut self, mut slots: Vec<Arc<Slot>>) {
        while let Some(slot) = slots.pop() {
            let after = slot.state.release();
            self.prefetcher.released(&slot);
            if !after.is_referenced() {
                slots.extend(self.unreferenced(&slot));
            }
            self.deferred.drop_slot(slot);
        }
    }

    fn used(&mut self, slot: &Slot) {
        if slot.state.get().has(Flag::Prefetched) {
            slot.state.clear(Flag::Prefetched);
            self.diagnostics.count(slot, slot.bytes(), TimelineEventKind::PrefetchUsed);
        }
    }

    // Contents and status.

    /// Gives a referenced slot a value made in code, in place of any other value or load.
    pub(crate) fn insert(&mut self, slot: &Arc<Slot>, value: Value) {
        let (had_value, previous_size) = (slot.state.get().is_loaded(), slot.bytes());
        slot.set_inserted(true);
        self.settle(slot, Some(value), Record::default());
        if had_value {
            let asset = Info::new(slot.clone());
            self.events.announce(|| Event::Reloaded { asset, previous_size });
        }
        let may_be_in_use = had_value && !self.scheduler.is_idle();
        self.reloader.inserted(slot, may_be_in_use.then(|| self.scheduler.last_serial()));
        self.start_reload(false);
        self.deferred.wants_eviction |= self.accounting.needs_evictor();
    }

    /// Forgets a slot's failure and those that caused it, and loads again what is still referenced.
    /// Returns whether it had failed.
    pub(crate) fn retry(&mut self, slot: &Arc<Slot>) -> bool {
        let had_failed = slot.status() == Status::Failed;
        let mut open = vec![slot.clone()];
        while let Some(slot) = open.pop() {
            if slot.status() == Status::Failed {
                let (cache, edges) = (slot.owner().cache(), slot.record().dependencies().to_vec());
                open.extend(edges.iter().filter_map(|edge| cache.find_key(edge.key())));
                if let Some(contents) = self.try_unload(&slot) {
                    self.deferred.dispose(contents);
                } else {
                    let priority = Priority::new(slot.record().retry_priority());
                    self.submit(Work::Load(slot.clone()), priority.into(), 0);
                }
            }
            self.deferred.drop_slot(slot);
        }
        had_failed
    }

    /// Takes a slot out of the cache, unless it is referenced. If it has a job, the caller ends that.
    pub(super) fn try_unload(&mut self, slot: &Arc<Slot>) -> Option<Contents> {
        // Observers hear of a release before the unloading that it allowed.
        self.events.report_now(slot);
        let before = slot.state.try_unload()?;
        if before.is_loaded() {
            // A release takes no lock, so it may have come since.
            self.events.report_as(slot, Status::Cached);
        }
        self.diagnostics.status_changed(slot, before.stored_status(), Status::Unloaded);
        if slot.state.clear(Flag::Prefetched).has(Flag::Prefetched) && before.is_loaded() {
            self.diagnostics.count(slot, slot.bytes(), TimelineEventKind::PrefetchWasted);
        }
        slot.set_inserted(false);
        self.prefetcher.unloaded(slot);
        let contents = self.replace(slot, None, Record::default());
        self.events.report(slot);
        slot.owner().cache().remove(slot);
        Some(contents)
    }

    pub(super) fn set_status(&mut self, slot: &Arc<Slot>, status: Status) {
        let before = slot.state.set_status(status);
        self.diagnostics.status_changed(slot, before.stored_status(), status);
        self.events.report(slot);
    }

    /// The one way to replace a slot's value and record.
    pub(super) fn replace(
        &mut self,
        slot: &Arc<Slot>,
        value: Option<Value>,
        record: Record,
    ) -> Contents {
        let old = slot.replace(value, record);
        self.accounting.replaced(slot, &old);
        self.reloader.replaced(slot, old.record.listed_inputs());
        old
    }

    // Reloads, warnings and prefetch.

    pub(super) fn start_reload(&mut self, is_forced: bool) {
        if let Some(batch) = self.reloader.next_batch(is_forced) {
            self.submit(Work::Barrier(batch.clone()), Priority::HIGH.into(), 0);
            self.demand(Target::Barrier(&*batch), Priority::HIGH.into());
        }
    }

    pub(crate) fn warn_of_size(&mut self, slot: &Slot) {
        if let Some(warning) = self.diagnostics.size_warning(slot.kind()) {
            self.deferred.log(log::Level::Warn, warning);
        }
    }

    /// Whether a prefetch could be run, or chosen, without being in the way of real work.
    pub(super) fn can_prefetch(&self) -> bool {
        self.prefetcher.is_on()
            && (self.scheduler.has_only_prefetches()
                || (self.scheduler.is_idle() && self.prefetcher.has_work()))
    }
}
