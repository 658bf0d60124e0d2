//! What the next `update()` will tell the game.

use std::collections::VecDeque;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use super::event::Event;
use super::hook::Callback;
use crate::cache::{Slot, Status};
use crate::error::Result;

/// With this many notices waiting, an asset that flips between loaded and cached gets one event
/// for its net change. Asking every frame for what no one holds would otherwise fill memory.
const MAX_BACKLOG: usize = 4096;

pub(super) enum Notice {
    Event(Event),
    /// It has gone between loaded and cached any number of times, none of them reported.
    Flipped(Arc<Slot>),
    Done(Callback, Result<()>),
}

#[derive(Default)]
pub(crate) struct EventQueue {
    pub(super) notices: VecDeque<Notice>,
    pub(super) is_observed: bool,
    is_closed: bool,
}

impl EventQueue {
    /// Queues an event, if the slot's status is not the one that observers last heard.
    pub(crate) fn report(&mut self, slot: &Arc<Slot>) {
        let is_flip = || {
            slot.state.get().is_loaded()
                && has_value(Status::from_index(slot.reported.load(Relaxed)))
        };
        if !self.is_observed || self.notices.len() < MAX_BACKLOG || !is_flip() {
            self.report_now(slot);
        } else if !slot.is_report_due.swap(true, Relaxed) {
            self.notices.push_back(Notice::Flipped(slot.clone()));
        }
    }

    /// As [`Self::report`], whatever the backlog.
    pub(crate) fn report_now(&mut self, slot: &Arc<Slot>) {
        if self.is_observed {
            self.report_as(slot, slot.status());
        }
    }

    pub(crate) fn report_as(&mut self, slot: &Arc<Slot>, status: Status) {
        if !self.is_observed || slot.is_staged || self.is_closed {
            return;
        }
        let before = Status::from_index(slot.reported.swap(status as u8, Relaxed));
        if status == Status::Cached && !has_value(before) {
            self.notices.push_back(Notice::Event(Event::of_status(slot, Status::Loaded)));
        }
        if status != before {
            self.notices.push_back(Notice::Event(Event::of_status(slot, status)));
        }
    }

    /// Takes observers to know of this status already, so that they are not told of it.
    pub(crate) fn skip(&self, slot: &Slot, status: Status) {
        slot.reported.store(status as u8, Relaxed);
    }

    /// Queues any other event, if anyone listens.
    pub(crate) fn announce(&mut self, event: impl FnOnce() -> Event) {
        if self.is_observed && !self.is_closed {
            self.push(event());
        }
    }

    /// Queues an event even if no one listens yet.
    pub(crate) fn push(&mut self, event: Event) {
        self.notices.push_back(Notice::Event(event));
    }

    pub(crate) fn call_back(&mut self, callback: Callback, outcome: Result<()>) {
        self.notices.push_back(Notice::Done(callback, outcome));
    }

    /// Returns the notices, which can keep the runtime alive.
    pub(crate) fn close(&mut self) -> impl Send + use<> {
        self.is_closed = true;
        std::mem::take(&mut self.notices)
    }
}

fn has_value(status: Status) -> bool {
    matches!(status, Status::Loaded | Status::Cached)
}
