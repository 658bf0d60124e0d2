//! Frees what the game says to, whatever the strategy.

use std::sync::Arc;

use sutler_vfs::Pool;

use super::Runtime;
use super::lock::Guard;
use crate::cache::{Contents, Flag, Relation, Slot, Status};
use crate::eviction::{Host, Mode};
use crate::sync::catch_panic;

/// Frees one asset, or forgets its failure, and says whether it did.
pub(crate) fn one(runtime: &Runtime, slot: &Arc<Slot>) -> bool {
    if slot.state.get().has(Flag::Leased) {
        let leases = runtime.lock().pins.end_leases(Some(slot.id));
        drop(leases);
    }
    let mut guard = runtime.lock();
    let Some(contents) = take(&mut guard, slot) else { return false };
    guard.deferred.dispose(contents);
    if guard.accounting.needs_evictor() {
        drop(guard);
        runtime.evictor.run_soon(runtime);
    }
    true
}

/// Frees a cached asset and the assets whose memory it shares, unless something else keeps them.
pub(crate) fn with_sources(runtime: &Runtime, slot: Arc<Slot>) {
    let (mut guard, mut open) = (runtime.lock(), vec![slot]);
    while let Some(slot) = open.pop() {
        if slot.status() == Status::Cached
            && !slot.is_inserted()
            && let Some(contents) = take(&mut guard, &slot)
        {
            open.extend(contents.record.shared_sources());
            guard.deferred.dispose(contents);
        }
        guard.deferred.drop_slot(slot);
    }
}

pub(crate) fn clean_up(runtime: &Runtime) -> usize {
    let leases = runtime.lock().pins.end_leases(None);
    drop(leases);
    let (freed, contents) = take_all(runtime, &[Status::Cached, Status::Failed]);
    runtime.discard((contents, TrimOnDrop(runtime.env.tree.pool().clone())));
    runtime.evictor.run_soon(runtime);
    freed
}

pub(crate) fn low_memory(runtime: &Runtime) -> usize {
    let (now, mut guard) = (runtime.now(), runtime.lock());
    if let Some(id) = guard.prefetcher.pause(now).filter(|&id| guard.scheduler.is_prefetch(id)) {
        guard.abandon(id);
    }
    drop(guard);
    let (freed, contents) = take_all(runtime, &[Status::Cached]);
    catch_panic(|| drop(contents));
    runtime.drop_garbage();
    runtime.evictor.run(runtime, Mode::Free);
    runtime.env.tree.pool().trim();
    freed
}

/// Takes the lock to unload a slot, once any group that will have it as a member has referenced it.
pub(super) fn lock_for<'a>(runtime: &'a Runtime, slot: &Arc<Slot>) -> Guard<'a> {
    let mut guard = runtime.lock();
    let groups = guard.pins.groups();
    if !groups.is_empty() {
        guard.unlocked(|| groups.into_iter().any(|group| group.adopt(slot)));
    }
    guard
}

/// Unloads a slot that is done, and has the evictor drop its entry.
fn take(guard: &mut Guard<'_>, slot: &Arc<Slot>) -> Option<Contents> {
    let contents = slot.state.get().is_done().then(|| guard.try_unload(slot))??;
    if contents.value.is_some() {
        guard.accounting.mark_dirty(slot);
    }
    Some(contents)
}

/// Unloads the slots with these statuses, and returns how many had values and what is to be freed.
fn take_all(runtime: &Runtime, statuses: &[Status]) -> (usize, Vec<Contents>) {
    let (mut freed, mut leaves) = (0, Vec::new());
    loop {
        let mut holders = Vec::new();
        for slot in runtime.cache.select(|slot| statuses.contains(&slot.status())) {
            let mut guard = lock_for(runtime, &slot);
            if !slot.is_inserted()
                && let Some(contents) = take(&mut guard, &slot)
            {
                freed += usize::from(contents.value.is_some());
                let is_holder = contents.record.has_any(Relation::Holds);
                if is_holder { holders.push(contents) } else { leaves.push(contents) }
            }
        }
        // Those that hold others are dropped here, so that the next pass finds what they held.
        if holders.is_empty() {
            return (freed, leaves);
        }
    }
}

/// Gives a pool's free pages back to the system, after the garbage that goes before it.
struct TrimOnDrop(Pool);

impl Drop for TrimOnDrop {
    fn drop(&mut self) {
        self.0.trim();
    }
}
