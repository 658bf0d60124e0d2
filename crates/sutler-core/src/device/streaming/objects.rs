//! The streamed objects. This carries out the policy's decisions, and tells it how they went.

use std::any::Any;
use std::sync::Arc;
use std::task::Poll;

use super::changes::{Change, Changes, Sort, Stage};
use super::coarse_source::Coarse;
use super::handle::Residency;
use super::inbox::{Inbox, Notice};
use super::level_object::{Destination, LevelObject};
use super::policy::Policy;
use super::reports::Need;
use super::retries::{may_pass, report};
use super::size::{STEPS_PER_DOUBLING, ScreenSize};
use super::sparse_vec::SparseVec;
use crate::device::Written;
use crate::device::version::Version;
use crate::error::{Error, ErrorKind, Result};
use crate::plugin::LevelTable;
use crate::priority::Priority;
use crate::runtime::Runtime;

/// Levels load after all that the game has asked for, and before what it may need later.
const BASE_PRIORITY: i16 = -100;
/// Each doubling of blur adds one to that, up to this. A remote library can join loads of one priority.
const MAX_URGENCY: i16 = 4;

struct Entry<E> {
    object: Box<dyn LevelObject<E>>,
    resident: Option<u32>,
    /// With any new object that is part written.
    bytes: u64,
    revision: u64,
    /// After a range has failed, the finest level of it. Down to there, levels load one at a time.
    suspect: Option<u32>,
    error: Option<Error>,
    failures: u32,
    /// Whether it is waiting to be tried again.
    is_paused: bool,
}

/// Why a change has ended without a new object.
#[derive(Clone, Copy)]
pub(super) enum Setback {
    /// Its object is to be [resumed](Objects::resume) after a delay for so many failures in a row.
    Paused { failures: u32 },
    /// The same, and its asset's files are no longer those that the object was made from.
    Outdated { failures: u32 },
    /// The object stays as it is.
    Final,
}

pub(super) struct Objects<E> {
    pub(super) policy: Policy,
    pub(super) changes: Changes,
    /// By the policy's ids.
    entries: SparseVec<Entry<E>>,
    finished: usize,
    bytes: u64,
    revision: u64,
    runtime: Arc<Runtime>,
    inbox: Arc<Inbox>,
}

impl<E> Objects<E> {
    pub(super) fn new(runtime: Arc<Runtime>, inbox: Arc<Inbox>) -> Self {
        let (policy, changes, entries) = Default::default();
        Self { policy, changes, entries, finished: 0, bytes: 0, revision: 0, runtime, inbox }
    }

    pub(super) fn insert(&mut self, coarse: Coarse<E>) -> usize {
        let Coarse { object, costs, memory_size: bytes, .. } = coarse;
        let id = self.policy.insert(costs);
        let entry = Entry {
            object,
            resident: None,
            bytes: 0,
            revision: 0,
            suspect: None,
            error: None,
            failures: 0,
            is_paused: false,
        };
        self.entries.insert(id, entry);
        let level = self.policy.plan(id).coarse();
        self.changes.insert(id, Change { sort: Sort::Create, stage: Stage::Loaded, level, bytes });
        id
    }

    pub(super) fn remove(&mut self, id: usize, engine: &mut E) {
        self.end_change(id, engine);
        self.policy.remove(id);
        let mut entry = self.entries.remove(id);
        entry.object.destroy(engine);
        self.bytes -= entry.bytes;
        self.finished -= usize::from(entry.resident.is_some());
    }

    /// How many have an engine's object.
    pub(super) fn finished(&self) -> usize {
        self.finished
    }

    pub(super) fn bytes(&self) -> u64 {
        self.bytes
    }

    pub(super) fn get(&self, id: usize) -> Option<&dyn Any> {
        self.entries[id].object.get()
    }

    pub(super) fn error(&self, id: usize) -> Option<&Error> {
        self.entries[id].error.as_ref()
    }

    /// Whether it has all that it wants or, if the policy has no more to add, all that it gets.
    pub(super) fn is_at_rest(&self, id: usize, is_planned: bool) -> bool {
        let has_all = self.entries[id].resident <= Some(self.policy.plan(id).wanted());
        self.changes.get(id).is_none() && (has_all || is_planned)
    }

    pub(super) fn floor(&self, id: usize) -> ScreenSize {
        self.policy.plan(id).floor()
    }

    pub(super) fn table(&self, id: usize) -> &Arc<LevelTable> {
        self.entries[id].object.table()
    }

    pub(super) fn residency(&self, id: usize) -> Residency {
        let (entry, plan) = (&self.entries[id], self.policy.plan(id));
        Residency {
            levels: entry.object.level_count(),
            coarse: plan.coarse(),
            wanted: plan.wanted(),
            resident: entry.resident,
            bytes: entry.bytes,
            revision: entry.revision,
            error: entry.error.clone(),
        }
    }

    /// Gives up a load that the camera has left behind, and has any other follow the need.
    pub(super) fn set_need(&mut self, id: usize, need: Need, engine: &mut E) {
        self.policy.set_need(id, need);
        let is_growth_to_load = |it: &Change| it.sort == Sort::Grow && it.stage != Stage::Loaded;
        if self.changes.get(id).filter(is_growth_to_load).is_none() {
            return;
        }
        if Some(self.policy.plan(id).wanted()) >= self.entries[id].resident {
            self.rest(id, engine);
        } else {
            self.entries[id].object.set_priority(self.priority(id));
        }
    }

    /// Sets each object on its way to the target that the policy has given it.
    pub(super) fn follow_policy(&mut self, engine: &mut E) {
        while let Some(id) = self.policy.next_changed() {
            let (entry, target) = (&self.entries[id], self.policy.plan(id).target());
            let resident = entry.resident.expect("only an object that has been at rest is changed");
            let is_careful = entry.suspect.is_some_and(|suspect| suspect < resident);
            let level = if is_careful { target.max(resident - 1) } else { target };
            if level == resident {
                self.rest(id, engine);
            } else if self.changes.get(id).is_none_or(|change| change.level != level) {
                self.begin_change(id, level, resident, engine);
            }
        }
    }

    /// Starts the load of an object's change, as some levels of the asset with this descriptor.
    pub(super) fn start_load(&mut self, id: usize, descriptor: &str, engine: &E) {
        let (level, priority) = (self.change(id).level, self.priority(id));
        let Entry { object, resident, .. } = &mut self.entries[id];
        let copied = resident.filter(|_| object.can_copy_levels(engine, level));
        let levels = level..copied.unwrap_or(object.level_count());
        object.load(&self.runtime, descriptor, levels, priority);
        self.changes.advance(id, Stage::Loading);
    }

    pub(super) fn is_loading(&self, id: usize) -> bool {
        self.changes.get(id).is_some_and(|change| change.stage == Stage::Loading)
    }

    /// Says whether its load has ended, which must give the same version as its coarse levels.
    pub(super) fn poll(
        &mut self,
        id: usize,
        (descriptor, version): (&str, &Version),
        engine: &mut E,
    ) -> Result<bool, Setback> {
        match self.entries[id].object.poll(version, &self.inbox.waker(Notice::Object(id))) {
            Poll::Pending => return Ok(false),
            Poll::Ready(Ok(true)) => self.changes.advance(id, Stage::Loaded),
            Poll::Ready(Ok(false)) => return Err(self.mismatch(id, descriptor, engine)),
            Poll::Ready(Err(error)) => return Err(self.fail(id, error, engine)),
        }
        Ok(true)
    }

    pub(super) fn upload_piece(
        &mut self,
        id: usize,
        descriptor: &str,
        engine: &mut E,
    ) -> Result<(), Setback> {
        let level = self.change(id).level;
        let to = Destination { runtime: &self.runtime, engine, descriptor };
        let entry = &mut self.entries[id];
        match entry.object.upload_piece(to, level) {
            Ok(Written::All) => {
                self.revision += 1;
                self.finished += usize::from(entry.resident.is_none());
                (entry.resident, entry.revision, entry.failures) = (Some(level), self.revision, 0);
                entry.error.take_if(|error| may_pass(error));
                self.rest(id, engine);
            }
            Ok(Written::Part) => self.measure(id, engine),
            Err(error) => return Err(self.fail(id, error, engine)),
        }
        Ok(())
    }

    /// Gives up its change, and keeps it from another like that. Returns its failures in a row.
    pub(super) fn pause(&mut self, id: usize, engine: &mut E) -> u32 {
        let sort = self.change(id).sort;
        self.rest(id, engine);
        let (entry, coarse) = (&mut self.entries[id], self.policy.plan(id).coarse());
        match (sort, entry.resident) {
            (Sort::Grow, Some(resident)) => self.policy.limit(id, resident, coarse),
            (_, resident) => {
                let level = resident.unwrap_or(coarse);
                self.policy.limit(id, level, level);
            }
        }
        entry.failures = entry.failures.saturating_add(1);
        entry.failures
    }

    /// Lets a paused object change again. Says whether it must instead be made anew, as it has no levels.
    pub(super) fn resume(&mut self, id: usize) -> bool {
        let Some(entry) = self.entries.get_mut(id).filter(|it| it.is_paused) else { return false };
        entry.is_paused = false;
        if entry.resident.is_some() {
            self.policy.limit(id, 0, self.policy.plan(id).coarse());
        }
        entry.resident.is_none()
    }

    /// Forgets its load and its failures, as its levels are to come from another file from now on.
    /// With no such file it can only lose levels.
    pub(super) fn change_source(&mut self, id: usize, has_source: bool, engine: &mut E) {
        let Some(resident) = self.entries.get(id).and_then(|entry| entry.resident) else { return };
        self.rest(id, engine);
        let entry = &mut self.entries[id];
        (entry.suspect, entry.error, entry.failures, entry.is_paused) = Default::default();
        self.policy.limit(id, if has_source { 0 } else { resident }, self.policy.plan(id).coarse());
    }

    fn fail(&mut self, id: usize, error: Error, engine: &mut E) -> Setback {
        let change = self.change(id);
        // The budget needs a shrink, so that is never given up.
        let will_pass = may_pass(&error) || change.sort == Sort::Shrink;
        let entry = &mut self.entries[id];
        if !will_pass && entry.resident.is_some_and(|resident| change.level + 1 < resident) {
            // The levels that are coarser than the one at fault are still to be had.
            entry.suspect = Some(change.level);
            self.rest(id, engine);
            return Setback::Final;
        }
        report(&mut entry.error, error);
        let failures = self.pause(id, engine);
        self.entries[id].is_paused = will_pass;
        if will_pass { Setback::Paused { failures } } else { Setback::Final }
    }

    /// The first time, loading the coarse levels again is expected to mend it.
    fn mismatch(&mut self, id: usize, descriptor: &str, engine: &mut E) -> Setback {
        let failures = self.pause(id, engine);
        self.entries[id].is_paused = true;
        if failures > 1 {
            let error =
                Error::new(ErrorKind::Io, "it has changed since its coarse levels were loaded");
            let remedy = "watch for changes, or call reload_changed";
            report(&mut self.entries[id].error, error.with_remedy(remedy).wanted_by(descriptor));
        }
        Setback::Outdated { failures }
    }

    fn begin_change(&mut self, id: usize, level: u32, resident: u32, engine: &mut E) {
        self.end_change(id, engine);
        let (plan, object) = (self.policy.plan(id), &self.entries[id].object);
        let can_copy = object.can_copy_levels(engine, level);
        let copied = if can_copy { plan.bytes(resident) } else { 0 };
        let sort = if level < resident { Sort::Grow } else { Sort::Shrink };
        let is_copy = sort == Sort::Shrink && can_copy;
        let stage = if is_copy { Stage::Loaded } else { Stage::Unstarted };
        let bytes = plan.bytes(level).saturating_sub(copied);
        self.changes.insert(id, Change { sort, stage, level, bytes });
    }

    fn end_change(&mut self, id: usize, engine: &mut E) {
        self.changes.remove(id);
        self.entries[id].object.end_change(engine);
        self.measure(id, engine);
    }

    fn rest(&mut self, id: usize, engine: &mut E) {
        self.end_change(id, engine);
        let entry = &self.entries[id];
        self.policy.rest(id, entry.resident.unwrap_or(self.policy.plan(id).coarse()), entry.bytes);
    }

    fn measure(&mut self, id: usize, engine: &E) {
        let entry = &mut self.entries[id];
        let bytes = entry.object.bytes(engine);
        self.bytes = self.bytes - std::mem::replace(&mut entry.bytes, bytes) + bytes;
    }

    fn change(&self, id: usize) -> Change {
        self.changes.get(id).expect("the object is changing")
    }

    /// By how blurred it is now. Others wait for a shrink, so that is as urgent as any.
    fn priority(&self, id: usize) -> Priority {
        let next = self.entries[id].resident.filter(|_| self.change(id).sort == Sort::Grow);
        let urgency = next.map(|it| self.policy.plan(id).score(it - 1) / STEPS_PER_DOUBLING);
        Priority::new(BASE_PRIORITY + urgency.unwrap_or(MAX_URGENCY).min(MAX_URGENCY))
    }
}
