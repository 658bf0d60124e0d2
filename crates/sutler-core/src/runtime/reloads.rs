//! Starts reloads, for a watcher's report or a call of the game's, and swaps their values in.

use std::sync::Arc;

use sutler_vfs::{Change, Path, Tree};

use super::coordinator::Coordinator;
use super::lock::Guard;
use super::{Runtime, wait};
use crate::cache::{Contents, Record, Slot, Status};
use crate::diagnostics::timeline::TimelineEventKind;
use crate::error::Result;
use crate::events::Event;
use crate::plugin::Info;
use crate::reload::{Reloader, Swap, refuse_if_inserted};
use crate::scheduler::Target;
use crate::settings::Settings;
use crate::sync::catch_panic;

/// Takes a watcher's report.
pub(crate) fn notice(runtime: &Runtime, mut changes: Vec<Change>) {
    let may_be_settings = |change: &Change| match change {
        Change::File(path) => path.name().eq_ignore_ascii_case(Settings::FILE),
        Change::Folder(path) => {
            path.is_root() || runtime.env.tree.mounts().iter().any(|mount| mount.prefix() == path)
        }
        _ => false,
    };
    if changes.iter().any(may_be_settings) {
        runtime.env.live_settings.invalidate();
        // Every setting is an input by this name, whichever mount's file it is from.
        changes.extend(Path::new(Settings::FILE).map(Change::File));
    }
    queue(runtime, changes);
}

/// Has the next batch check all that depends on these.
pub(crate) fn queue(runtime: &Runtime, mut changes: Vec<Change>) {
    if runtime.env.on_demand.invalidate(&changes) {
        // Any file can change how another is cooked, by using it. That is checked with the settings.
        changes.extend(Path::new(Settings::FILE).map(Change::File));
    }
    let mut guard = runtime.lock();
    if guard.is_closed {
        return;
    }
    if let Some(timeline) = guard.diagnostics.timeline() {
        timeline.count_change();
    }
    for change in changes {
        match change {
            Change::File(path) => guard.reloader.file_changed(path),
            Change::Folder(path) => guard.reloader.folder_changed(path),
            Change::Error(error) => {
                guard.deferred.log(log::Level::Warn, &error);
                // Kept with no observer too: one cannot be added before watching starts.
                guard.events.push(Event::WatchFailed { error });
            }
            _ => guard.reloader.folder_changed(Path::root()),
        }
    }
    guard.start_reload(false);
}

/// Reloads every file that has changed, and returns how many had.
#[track_caller]
pub(crate) fn changed(runtime: &Runtime) -> usize {
    run_batch(runtime, &runtime.env.tree, |it| it.folder_changed(Path::root())).unwrap_or(0)
}

/// Makes a referenced asset again, after any of its sources whose files have changed.
#[track_caller]
pub(crate) fn one(runtime: &Runtime, slot: &Arc<Slot>) -> Result<()> {
    refuse_if_inserted(slot)?;
    // Even a first load may be made from cached sources whose files have changed.
    let was_done = slot.state.get().is_done();
    _ = runtime.block_on(Target::Slot(slot));
    run_batch(runtime, &library_of(slot), |reloader| reloader.invalidate(slot, was_done))?;
    runtime.block_on(Target::Slot(slot))?;
    slot.record().error().cloned().map_or(Ok(()), Err)
}

/// As [`one`], but the new value comes with an `update()`, as that of a save does.
pub(crate) fn soon(runtime: &Runtime, slot: &Arc<Slot>) -> Result<()> {
    refuse_if_inserted(slot)?;
    library_of(slot).rescan()?;
    let mut guard = runtime.lock();
    guard.reloader.invalidate(slot, slot.state.get().is_done());
    guard.start_reload(false);
    Ok(())
}

fn library_of(slot: &Slot) -> Tree {
    slot.record().source(&slot.descriptor).map(|(_, mount)| mount.alone()).unwrap_or_default()
}

/// Sees the running batch through, and then one with more changes. Returns its changed files.
#[track_caller]
fn run_batch(
    runtime: &Runtime,
    rescanned: &Tree,
    add_changes: impl FnOnce(&mut Reloader),
) -> Result<usize> {
    // What the rescan reports must wait for this batch, to be counted.
    runtime.lock().reloader.begin_rescan();
    if let Some(Err(error)) = catch_panic(|| rescanned.rescan()) {
        log::warn!(target: "sutler", "{error}");
    }
    let (mut guard, mut outcome) = (runtime.lock(), Ok(0));
    while outcome.is_ok() && guard.reloader.running_batch().is_some() {
        outcome = finish_batch(runtime, &mut guard);
    }
    guard.reloader.end_rescan();
    outcome?;
    add_changes(&mut guard.reloader);
    guard.start_reload(true);
    let changed_files = finish_batch(runtime, &mut guard);
    guard.start_reload(false);
    changed_files
}

#[track_caller]
fn finish_batch(runtime: &Runtime, guard: &mut Guard<'_>) -> Result<usize> {
    let Some(batch) = guard.reloader.running_batch() else { return Ok(0) };
    let outcome = wait::block_on(runtime, guard, Target::Barrier(&*batch));
    commit(guard);
    let changed_files = batch.task.changed_files();
    guard.deferred.drop(batch);
    outcome.map(|()| changed_files)
}

/// Swaps in all the values of the running batch, if it is done.
pub(super) fn commit(coordinator: &mut Coordinator) {
    let finished = coordinator.reloader.take_finished(coordinator.scheduler.last_serial());
    let Some((batch, mut swaps)) = finished else { return };
    for pending in &mut swaps {
        // One by one, as an allocation over 1 KiB can have glibc tidy its heap for a millisecond.
        if let Some(old) = swap(coordinator, pending) {
            coordinator.deferred.discard(old);
        }
    }
    if coordinator.scheduler.is_idle() {
        coordinator.reloader.scheduler_is_idle();
    }
    coordinator.deferred.discard((swaps, batch));
}

fn swap(coordinator: &mut Coordinator, swap: &mut Swap) -> Option<[Contents; 2]> {
    let Swap { asset, staged, refusal } = swap;
    if !asset.state.get().is_loaded() || asset.is_inserted() {
        return None;
    }
    let info = || Info::new(asset.clone());
    if let Some((error, inputs)) = refusal.take() {
        coordinator.reloader.refused(asset, error.clone(), inputs);
        coordinator.events.announce(|| Event::ReloadFailed { asset: info(), error });
        return None;
    }
    let value = staged.value()?;
    let mut vacated = coordinator.replace(staged, None, Record::default());
    coordinator.set_status(staged, Status::Unloaded);
    let old = coordinator.replace(asset, Some(value), std::mem::take(&mut vacated.record));
    asset.set_load_time(staged.load_time());
    coordinator.accounting.mark_dirty(asset);
    coordinator.prefetcher.loaded(asset, false);
    coordinator.diagnostics.count(asset, asset.bytes(), TimelineEventKind::Reloaded);
    coordinator.events.announce(|| Event::Reloaded { asset: info(), previous_size: old.bytes });
    Some([vacated, old])
}
