//! What the game does to slots that are not loading: insert, free, retry and shut down.

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use super::job::Level;
use super::locked::{Later, Locked};
use crate::runtime::cache::{Record, Slot, Value};
use crate::{Kind, Pool, Relation, Status};

/// Garbage that trims a pool when it is freed.
struct Trim(Pool);

impl Kind for Trim {
    const NAME: &'static str = "trim";
}

impl Drop for Trim {
    fn drop(&mut self) {
        self.0.trim();
    }
}

impl Locked<'_> {
    /// Gives a claimed slot a value made in code, in place of any other value or load.
    pub(in crate::runtime) fn insert(&mut self, slot: &Arc<dyn Slot>, value: Value) {
        slot.head().inserted.store(true, Relaxed);
        self.settle(slot, Some(value), Record::default());
    }

    /// Frees a slot's value or forgets its failure, unless it is claimed or in flight.
    pub(in crate::runtime) fn unload(&mut self, slot: &Arc<dyn Slot>) -> bool {
        let head = slot.head();
        if !head.word.see().is_done() || !self.try_unload(slot) {
            return false;
        }
        head.inserted.store(false, Relaxed);
        let holds =
            head.record().dependencies().iter().any(|edge| edge.relation() == Relation::Holds);
        match slot.replace(None) {
            // One that holds others is dropped by the caller, who can then free those too.
            Some(value) if holds || self.manager.threads == 0 => {
                self.later(Later::DropValue(value))
            }
            Some(value) => self.garbage.push_back(value),
            None => {}
        }
        true
    }

    /// Gives the pool's free pages back to the system, once the garbage so far has been freed.
    pub(in crate::runtime) fn trim_pool(&mut self) {
        let trim = Value::new(Trim(self.manager.tree.pool().clone()));
        if self.manager.threads == 0 {
            self.later(Later::DropValue(trim));
        } else {
            self.garbage.push_back(trim);
        }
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
                    self.begin(&slot, Level::default(), 0);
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
