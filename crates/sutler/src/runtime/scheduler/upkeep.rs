//! What the game does to slots that are not loading: insert, free, retry and shut down.

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use super::job::Level;
use super::locked::{Later, Locked};
use crate::Status;
use crate::runtime::cache::{Record, Retired, Slot, Value};

impl Locked<'_> {
    /// Gives a claimed slot a value made in code, in place of any other value or load.
    pub(in crate::runtime) fn insert(&mut self, slot: &Arc<dyn Slot>, value: Value) {
        slot.head().inserted.store(true, Relaxed);
        self.settle(slot, Some(value), Record::default());
    }

    /// Takes a slot out of the cache, unless it is claimed or in flight. Returns its value, which
    /// a failed one lacks, for the caller to free.
    pub(in crate::runtime) fn unload(&mut self, slot: &Arc<dyn Slot>) -> Option<Option<Retired>> {
        let head = slot.head();
        (head.word.see().is_done() && self.try_unload(slot)).then(|| {
            head.inserted.store(false, Relaxed);
            slot.replace(None)
        })
    }

    /// Forgets a slot's failure and those that caused it, and loads again what is still claimed.
    /// Returns whether it had failed.
    pub(in crate::runtime) fn retry(&mut self, slot: &Arc<dyn Slot>) -> bool {
        let had_failed = slot.head().status() == Status::Failed;
        let mut open = vec![slot.clone()];
        while let Some(slot) = open.pop() {
            if slot.head().status() == Status::Failed {
                let edges = slot.head().record().dependencies().to_vec();
                let table = &self.manager.table;
                open.extend(
                    edges
                        .iter()
                        .filter_map(|edge| table.find(edge.key().class, edge.key().as_str())),
                );
                if !self.try_unload(&slot) {
                    let level = slot.head().record().level().min(Level::HIGHEST_PRIORITY);
                    self.begin(&slot, level, 0);
                }
            }
            self.later(Later::DropSlot(slot));
        }
        had_failed
    }

    /// Fails every load in flight, and tells the workers to stop.
    pub(in crate::runtime) fn close(&mut self) {
        self.closed = true;
        let slots: Vec<_> = self.jobs.iter().map(|(_, job)| job.slot.clone()).collect();
        for slot in slots {
            // Ending one load cancels those that only it needed.
            if self.job_of(slot.head()).is_some() {
                self.shut_down_load(&slot);
            }
            self.later(Later::DropSlot(slot));
        }
        let leftovers = (std::mem::take(&mut self.notices), std::mem::take(&mut self.garbage));
        self.later(Later::Drop(Box::new(leftovers)));
    }
}
