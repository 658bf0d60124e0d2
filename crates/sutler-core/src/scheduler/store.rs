//! Every change to a slot's status or contents, and the books that follow from it.

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use super::locked::Locked;
use super::timeline::TimelineEventKind;
use crate::Status;
use crate::cache::{Mark, Record, Retired, Role, Slot, Value};

/// What has left a slot, to be dropped outside the lock.
pub(crate) struct Remains {
    pub(crate) value: Option<Retired>,
    pub(crate) record: Record,
}

impl Locked<'_> {
    pub(crate) fn set_status(&mut self, slot: &Arc<dyn Slot>, status: Status) {
        let before = slot.head().word.set(status);
        self.ledger.count_move(slot.head(), before.stored_status(), status);
        self.report(slot);
    }

    /// Replaces a slot's value and record. Its status is the caller's to set.
    pub(crate) fn store(
        &mut self,
        slot: &Arc<dyn Slot>,
        value: Option<Value>,
        record: Record,
    ) -> Remains {
        let head = slot.head();
        // Held throughout, so that whoever reads the new record then finds the new value.
        let mut stored = head.record();
        let is_replaced = slot.address() != 0 && value.is_some();
        self.ledger.leave(&**slot, &stored);
        self.reloads.readers.remove(head, &stored);
        let remains =
            Remains { value: slot.replace(value), record: std::mem::replace(&mut *stored, record) };
        self.ledger.enter(&**slot, &stored);
        if head.role == Role::Asset && !self.closed {
            self.reloads.readers.add(slot, &stored);
        }
        if is_replaced {
            head.revision.fetch_add(1, std::sync::atomic::Ordering::Release);
        }
        remains
    }

    /// Takes a slot out of the cache, unless it is claimed.
    pub(super) fn try_unload(&mut self, slot: &Arc<dyn Slot>) -> Option<Remains> {
        let head = slot.head();
        // Observers hear of a release before the unloading that it allowed.
        self.report_now(slot);
        let before = head.word.try_unload()?;
        if before.is_loaded() {
            // A release takes no lock, so it may have come since.
            self.report_as(slot, Status::Cached);
        }
        self.ledger.count_move(head, before.stored_status(), Status::Unloaded);
        if before.has(Mark::Prefetched) {
            head.word.unmark(Mark::Prefetched);
            if before.is_loaded() {
                self.ledger.tally.prefetches_wasted += 1;
                self.note(head, Duration::ZERO, TimelineEventKind::PrefetchWasted);
            }
        }
        head.inserted.store(false, Relaxed);
        if let Some(recorder) = self.recorder.as_mut().filter(|_| head.role == Role::Asset) {
            recorder.note_unloaded(head);
        }
        let remains = self.store(slot, None, Record::default());
        self.report(slot);
        self.runtime.table.remove(head);
        Some(remains)
    }

    /// Has a value freed off the game's thread.
    pub(crate) fn dispose(&mut self, remains: Remains) {
        if remains.value.is_some() {
            self.discard(remains);
        } else if !remains.record.is_empty() {
            self.drop_later(remains);
        }
    }
}
