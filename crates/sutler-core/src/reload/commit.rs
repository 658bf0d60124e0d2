//! Swaps a finished round's values in, all under one hold of the lock.

use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use super::order::Swap;
use crate::cache::{Record, Slot};
use crate::scheduler::TimelineEventKind;
use crate::scheduler::{Locked, Remains};
use crate::{Event, Info, Priority, Status};

impl Locked<'_> {
    /// Ends the round, if it is done.
    pub(crate) fn commit_round(&mut self) {
        let Some(round) = self.reloads.round.take_if(|round| round.head().word.see().is_done())
        else {
            return;
        };
        let mut plan = round.plan();
        let (mut swaps, marked) = plan
            .as_mut()
            .map(|plan| (std::mem::take(&mut plan.swaps), std::mem::take(&mut plan.marked)))
            .unwrap_or_default();
        drop(plan);
        let remains: Vec<_> = swaps.iter_mut().filter_map(|swap| self.swap(swap)).collect();
        let serial = self.last_serial();
        for name in round.changes.marked().chain(marked) {
            self.reloads.close_mark(name, serial);
        }
        if self.is_idle() {
            self.reloads.forget_closed_marks();
        }
        self.discard((remains, swaps, round));
    }

    fn swap(&mut self, Swap { asset, draft, refusal }: &mut Swap) -> Option<[Remains; 2]> {
        let head = asset.head();
        if !head.word.see().is_loaded() || head.inserted.load(Relaxed) {
            return None;
        }
        if let Some((error, inputs)) = refusal.take() {
            let mut record = head.record();
            self.reloads.readers.remove(head, &record);
            record.note_failed_reload(&head.descriptor, inputs, error.clone());
            self.reloads.readers.add(asset, &record);
            drop(record);
            self.announce(|| Event::ReloadFailed { asset: Info::new(asset.clone()), error });
            return None;
        }
        let (value, previous_size) = (draft.value()?, head.bytes());
        let mut vacated = self.store(&draft.slot(), None, Record::default());
        self.set_status(&draft.slot(), Status::Unloaded);
        let old = self.store(asset, Some(value), std::mem::take(&mut vacated.record));
        head.load_micros.store(draft.head().load_micros.load(Relaxed), Relaxed);
        self.touch(asset);
        self.journal_load(head, Priority::HIGH.into());
        self.ledger.tally.reloads += 1;
        self.note(head, Duration::ZERO, TimelineEventKind::Reloaded);
        self.announce(|| Event::Reloaded { asset: Info::new(asset.clone()), previous_size });
        Some([vacated, old])
    }
}
