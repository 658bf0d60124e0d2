//! What the game does to slots that are not loading: insert, free, retry and shut down.

use std::mem::take;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use super::job::Level;
use super::locked::{Later, Locked};
use super::store::Remains;
use crate::cache::{Record, Slot, Value};
use crate::{Event, Info, Status};

impl Locked<'_> {
    /// Gives a claimed slot a value made in code, in place of any other value or load.
    pub(crate) fn insert(&mut self, slot: &Arc<dyn Slot>, value: Value) {
        let head = slot.head();
        let (before, previous_size) = (head.word.see(), head.bytes());
        head.inserted.store(true, Relaxed);
        self.settle(slot, Some(value), Record::default());
        if before.is_loaded() {
            self.announce(|| Event::Reloaded { asset: Info::new(slot.clone()), previous_size });
        }
        self.outdate_readers(head.exact_name(), before.is_loaded());
        self.start_round(&head.runtime);
        self.wants_tending |= self.needs_tending();
    }

    /// Takes a slot out of the cache, unless it is claimed or in flight.
    pub(crate) fn unload(&mut self, slot: &Arc<dyn Slot>) -> Option<Remains> {
        slot.head().word.see().is_done().then(|| self.try_unload(slot)).flatten()
    }

    /// Forgets a slot's failure and those that caused it, and loads again what is still claimed.
    /// Returns whether it had failed.
    pub(crate) fn retry(&mut self, slot: &Arc<dyn Slot>) -> bool {
        let had_failed = slot.head().status() == Status::Failed;
        let mut open = vec![slot.clone()];
        while let Some(slot) = open.pop() {
            if slot.head().status() == Status::Failed {
                let edges = slot.head().record().dependencies().to_vec();
                open.extend(
                    edges.iter().filter_map(|edge| self.runtime.table.find_key(edge.key())),
                );
                if let Some(remains) = self.try_unload(&slot) {
                    self.dispose(remains);
                } else {
                    let level = slot.head().record().level();
                    self.begin(
                        &slot,
                        level.clamp(Level::LOWEST_PRIORITY, Level::HIGHEST_PRIORITY),
                        0,
                    );
                }
            }
            self.later(Later::DropSlot(slot));
        }
        had_failed
    }

    /// Fails every load in flight, and tells the workers to stop.
    pub(crate) fn close(&mut self) {
        self.closed = true;
        let slots: Vec<_> = self.jobs.iter().map(|(_, job)| job.slot.clone()).collect();
        for slot in slots {
            // Ending one load cancels those that only it needed.
            if self.job_of(slot.head()).is_some() {
                self.shut_down_load(&slot);
            }
            self.later(Later::DropSlot(slot));
        }
        // All that refers to a slot, and so keeps the manager alive.
        let state = &mut **self;
        let leftovers = (
            take(&mut state.notices),
            take(&mut state.garbage),
            take(&mut state.holds),
            take(&mut state.reloads),
            take(&mut state.guessing),
        );
        self.drop_later(leftovers);
    }
}
