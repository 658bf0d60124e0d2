//! One round of reloads: a job whose dependencies are the drafts.

use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Mutex, MutexGuard};

use super::drafts::refuse_if_inserted;
use super::order::{self, Swap};
use super::pending::{Changes, Reloads};
use super::{Drafts, stale};
use crate::cache::{Head, Name, Slot, Value};
use crate::runtime::Runtime;
use crate::scheduler::{JobId, Locked, Pause, survive};
use crate::sync::unpoisoned;
use crate::vfs::{Path, Tree};
use crate::{AnyKey, Context, LoadResult, Priority, Result, Status};

/// When more cached assets than this are stale, they are freed instead: their drafts would delay
/// real requests, and evict them in any case.
const MAX_CACHED_REDONE: usize = 32;

pub(super) struct Round {
    head: Head,
    pub(super) changes: Changes,
    drafts: Arc<Drafts>,
    /// `None` until its first run. This lock is taken last, and never across a wait.
    plan: Mutex<Option<Plan>>,
}

#[derive(Default)]
pub(super) struct Plan {
    pub(super) swaps: Vec<Swap>,
    pub(super) marked: Vec<Name>,
    changed_files: usize,
}

impl Round {
    pub(super) fn plan(&self) -> MutexGuard<'_, Option<Plan>> {
        unpoisoned(self.plan.lock())
    }

    fn start_drafts(&self, job: JobId) {
        let runtime = &self.head.runtime;
        let stale = stale::find(runtime, &self.changes);
        let cached: Vec<_> =
            stale.assets.iter().filter(|slot| slot.head().status() == Status::Cached).collect();
        if cached.len() > MAX_CACHED_REDONE {
            cached
                .into_iter()
                .filter(|slot| !slot.head().inserted.load(Relaxed))
                .for_each(|slot| _ = runtime.unload(slot));
        }
        // A failure has no value to keep, so it is simply retried.
        for slot in &stale.assets {
            let mut locked = runtime.lock();
            if locked.check_run(job).is_ok()
                && locked.retry(slot)
                && slot.head().status() == Status::Queued
            {
                locked.enlist(job, slot);
            }
        }
        let has_value = |head: &Head| head.word.see().is_loaded() && !head.inserted.load(Relaxed);
        let swap = |asset: &Arc<dyn Slot>| Swap {
            asset: asset.clone(),
            draft: self.drafts.of(runtime, &AnyKey::of(asset.head())),
            refusal: None,
        };
        // All are made before any starts, so that none consumes an old value.
        let swaps: Vec<_> =
            stale.assets.iter().filter(|slot| has_value(slot.head())).map(swap).collect();
        for draft in swaps.iter().map(|swap| swap.draft.slot()) {
            let mut locked = runtime.lock();
            if locked.check_run(job).is_ok() {
                locked.enlist(job, &draft);
                locked.set_drafts(draft.head(), &self.drafts);
            }
        }
        *self.plan() =
            Some(Plan { swaps, marked: stale.marked, changed_files: stale.changed_files });
    }
}

impl Slot for Round {
    fn head(&self) -> &Head {
        &self.head
    }

    fn erased(self: Arc<Self>) -> Arc<dyn Slot> {
        self
    }

    /// The first run starts the drafts and parks; the second comes when they have all ended.
    fn load(&self, context: &mut Context<'_>) -> LoadResult<Value> {
        let runtime = &self.head.runtime;
        let plan = self.plan().take();
        let Some(plan) = plan else {
            self.start_drafts(context.job);
            return Err(runtime.lock().pause(context.job, Pause::Dependencies).into());
        };
        let swaps = order::arrange(runtime, &self.drafts, plan.swaps);
        *self.plan() = Some(Plan { swaps, ..plan });
        Ok(Value::of_errand())
    }
}

impl Locked<'_> {
    /// Starts a round, if there is something to do and none is running.
    pub(crate) fn start_round(&mut self, runtime: &Arc<Runtime>) {
        if self.reloads.rescans == 0 {
            self.start_round_now(runtime);
        }
    }

    fn start_round_now(&mut self, runtime: &Arc<Runtime>) {
        if self.reloads.round.is_none() && !self.reloads.pending.is_empty() && !self.closed {
            let round = Arc::new(Round {
                head: Head::of_errand(runtime, "a reload"),
                changes: std::mem::take(&mut self.reloads.pending),
                drafts: Drafts::new(true),
                plan: Mutex::default(),
            });
            round.head.word.claim();
            self.vote_for_good(&round.clone().erased(), Priority::HIGH.into());
            self.reloads.round = Some(round);
        }
    }
}

fn library_of(head: &Head) -> Tree {
    head.record().source(&head.descriptor).map(|(_, mount)| mount.alone()).unwrap_or_default()
}

/// Has the next round look at an asset's files, and make it again if it has been made.
fn outdate(reloads: &mut Reloads, slot: &Arc<dyn Slot>, is_made: bool) {
    let head = slot.head();
    let inputs = head.record().inputs(&head.descriptor).into_owned();
    inputs.into_iter().filter_map(|input| input.file).for_each(|(path, _)| reloads.add_file(path));
    reloads.pending.outdated.extend(is_made.then(|| slot.clone()));
}

impl Runtime {
    /// Reloads every file that has changed, and returns how many had.
    #[track_caller]
    pub(crate) fn reload_changed(self: &Arc<Self>) -> usize {
        self.run_round(&self.tree, |reloads| reloads.add_folder(Path::root())).unwrap_or(0)
    }

    /// Makes a claimed asset again, after any of its sources whose files have changed.
    #[track_caller]
    pub(crate) fn reload(self: &Arc<Self>, slot: &Arc<dyn Slot>) -> Result<()> {
        let head = slot.head();
        refuse_if_inserted(head)?;
        // Even a first load may be made from cached sources whose files have changed.
        let was_done = head.word.see().is_done();
        _ = self.lock().block_on(slot);
        self.run_round(&library_of(head), |reloads| outdate(reloads, slot, was_done))?;
        self.lock().block_on(slot)?;
        head.record().error().cloned().map_or(Ok(()), Err)
    }

    /// As [`Self::reload`], but the new value comes with an `update()`, as that of a save does.
    #[cfg(feature = "inspect")]
    pub(crate) fn reload_soon(self: &Arc<Self>, slot: &Arc<dyn Slot>) -> Result<()> {
        refuse_if_inserted(slot.head())?;
        library_of(slot.head()).rescan()?;
        let mut locked = self.lock();
        outdate(&mut locked.reloads, slot, slot.head().word.see().is_done());
        locked.start_round(self);
        Ok(())
    }

    /// Sees the running round through, and then one with more changes. Returns its changed files.
    #[track_caller]
    fn run_round(
        self: &Arc<Self>,
        rescanned: &Tree,
        add_changes: impl FnOnce(&mut Reloads),
    ) -> Result<usize> {
        // What the rescan reports must wait for this round, to be counted.
        self.lock().reloads.rescans += 1;
        if let Some(Err(error)) = survive(|| rescanned.rescan()) {
            log::warn!(target: "sutler", "{error}");
        }
        let mut locked = self.lock();
        let mut outcome = Ok(0);
        while outcome.is_ok() && locked.reloads.round.is_some() {
            outcome = locked.finish_round();
        }
        locked.reloads.rescans -= 1;
        outcome?;
        add_changes(&mut locked.reloads);
        locked.start_round_now(self);
        let changed_files = locked.finish_round();
        locked.start_round(self);
        changed_files
    }
}

impl Locked<'_> {
    #[track_caller]
    fn finish_round(&mut self) -> Result<usize> {
        let Some(round) = self.reloads.round.clone() else { return Ok(0) };
        let outcome = self.block_on(&round.clone().erased());
        self.commit_round();
        let changed_files = round.plan().as_ref().map_or(0, |plan| plan.changed_files);
        self.drop_later(round);
        outcome.map(|()| changed_files)
    }
}
