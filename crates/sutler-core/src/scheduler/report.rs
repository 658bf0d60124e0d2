//! Turns changes of status into events for the next `update()`.

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use super::locked::Locked;
use crate::cache::{Role, Slot};
use crate::events::Notice;
use crate::{Event, Status};

/// With this many notices waiting, an asset that flips between loaded and cached gets one event
/// for its net change. Asking every frame for what no one holds would otherwise fill memory.
const BACKLOG: usize = 4096;

impl Locked<'_> {
    /// Queues an event, if the slot's status is not the one that observers last heard.
    pub(crate) fn report(&mut self, slot: &Arc<dyn Slot>) {
        let head = slot.head();
        let is_flip = || {
            head.word.see().is_loaded()
                && has_value(Status::from_index(head.reported.load(Relaxed)))
        };
        if !self.runtime.is_observed() || self.notices.len() < BACKLOG || !is_flip() {
            self.report_now(slot);
        } else if !head.flipped.swap(true, Relaxed) {
            self.notices.push_back(Notice::Flipped(slot.clone()));
        }
    }

    /// Queues any other event, if anyone listens.
    pub(crate) fn announce(&mut self, event: impl FnOnce() -> Event) {
        if self.runtime.is_observed() && !self.closed {
            self.notices.push_back(Notice::Event(event()));
        }
    }

    /// As [`Self::report`], whatever the backlog.
    pub(crate) fn report_now(&mut self, slot: &Arc<dyn Slot>) {
        if self.runtime.is_observed() {
            self.report_as(slot, slot.head().status());
        }
    }

    pub(super) fn report_as(&mut self, slot: &Arc<dyn Slot>, status: Status) {
        let head = slot.head();
        if !self.runtime.is_observed() || head.role != Role::Asset || self.closed {
            return;
        }
        let before = Status::from_index(head.reported.swap(status as u8, Relaxed));
        if status == Status::Cached && !has_value(before) {
            self.notices.push_back(Notice::Event(Event::of_status(slot, Status::Loaded)));
        }
        if status != before {
            self.notices.push_back(Notice::Event(Event::of_status(slot, status)));
        }
    }
}

fn has_value(status: Status) -> bool {
    matches!(status, Status::Loaded | Status::Cached)
}
