//! Frees what the game says to, whatever the strategy.

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use crate::cache::{Head, Mark, Slot};
use crate::runtime::Runtime;
use crate::scheduler::{Locked, Remains, survive};
use crate::{Pool, Relation, Status};

impl Locked<'_> {
    /// Unloads a slot that the keeper may have ranked.
    fn clear(&mut self, slot: &Arc<dyn Slot>) -> Option<Remains> {
        let remains = self.unload(slot)?;
        if remains.value.is_some() {
            self.touch(slot);
        }
        Some(remains)
    }
}

impl Runtime {
    pub(crate) fn unload(&self, slot: &Arc<dyn Slot>) -> bool {
        let mut locked = self.lock();
        if slot.head().word.see().has(Mark::Leased) {
            locked.end_leases(Some(slot.head().id));
        }
        let is_unloaded = locked.clear(slot).map(|remains| locked.dispose(remains)).is_some();
        let has_backlog = locked.needs_tending();
        drop(locked);
        if has_backlog {
            self.tend_soon();
        }
        is_unloaded
    }

    /// Frees an asset that a device has copied, and the assets whose memory it shares, unless
    /// something else keeps them.
    pub(crate) fn let_go(&self, slot: Arc<dyn Slot>) {
        let (mut locked, mut open) = (self.lock(), vec![slot]);
        while let Some(slot) = open.pop() {
            if slot.head().status() == Status::Cached
                && !slot.head().inserted.load(Relaxed)
                && let Some(remains) = locked.clear(&slot)
            {
                open.extend(
                    remains.record.shares().iter().flat_map(|share| share.source.upgrade()),
                );
                locked.dispose(remains);
            }
            locked.drop_later(slot);
        }
    }

    pub(crate) fn clean_up(&self) -> usize {
        self.lock().end_leases(None);
        let (freed, remains) =
            self.clear_all(|head| matches!(head.status(), Status::Cached | Status::Failed));
        self.lock().discard((remains, TrimOnDrop(self.tree.pool().clone())));
        self.tend_soon();
        freed
    }

    pub(crate) fn low_memory(&self) -> usize {
        let now = self.now();
        self.lock().pause_guessing(now);
        let (freed, remains) = self.clear_all(|head| head.status() == Status::Cached);
        survive(|| drop(remains));
        self.lock().drop_garbage();
        self.tend();
        self.tree.pool().trim();
        freed
    }

    /// Unloads the slots that pass a test, and returns how many had values and what is to be freed.
    fn clear_all(&self, test: impl Fn(&Head) -> bool) -> (usize, Vec<Remains>) {
        let (mut freed, mut leaves) = (0, Vec::new());
        loop {
            let mut holders = Vec::new();
            for slot in self.table.select(&test) {
                self.offer_to_new_groups(&slot);
                let mut locked = self.lock();
                if !slot.head().inserted.load(Relaxed)
                    && let Some(remains) = locked.clear(&slot)
                {
                    freed += usize::from(remains.value.is_some());
                    if remains.record.has_any(Relation::Holds) {
                        &mut holders
                    } else {
                        &mut leaves
                    }
                    .push(remains);
                }
            }
            // Those that hold others are dropped here, so that the next pass finds what they held.
            if holders.is_empty() {
                return (freed, leaves);
            }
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
