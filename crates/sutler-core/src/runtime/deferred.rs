//! Work that must not be done under the runtime's lock, as it may run the user's code or be slow.

use std::collections::VecDeque;
use std::sync::Arc;
use std::task::Waker;

use crate::cache::{Contents, Slot};

/// What the thread that has the lock does once it has released it.
pub(super) enum Action {
    Wake(Waker),
    Log(log::Level, String),
    DropSlot(Arc<Slot>),
    Drop(Box<dyn Send>),
}

#[derive(Default)]
pub(crate) struct Deferred {
    pub(super) actions: Vec<Action>,
    /// What a worker is to drop before it takes a job.
    pub(super) garbage: VecDeque<Box<dyn Send>>,
    /// Whether a worker is then to run the evictor.
    pub(super) wants_eviction: bool,
    /// False again once they have been told to stop.
    pub(super) has_workers: bool,
}

impl Deferred {
    pub(super) fn wake(&mut self, waker: Waker) {
        self.actions.push(Action::Wake(waker));
    }

    pub(super) fn log(&mut self, level: log::Level, message: impl ToString) {
        if level <= log::max_level() {
            self.actions.push(Action::Log(level, message.to_string()));
        }
    }

    /// Drops something that may own a strong reference or a value.
    pub(super) fn drop(&mut self, leftover: impl Send + 'static) {
        self.actions.push(Action::Drop(Box::new(leftover)));
    }

    /// As [`Self::drop`], without an allocation.
    pub(super) fn drop_slot(&mut self, slot: Arc<Slot>) {
        self.actions.push(Action::DropSlot(slot));
    }

    /// Has a worker drop something that may be slow to free or, with none, this thread.
    pub(crate) fn discard(&mut self, garbage: impl Send + 'static) {
        if self.has_workers {
            self.garbage.push_back(Box::new(garbage));
        } else {
            self.drop(garbage);
        }
    }

    /// Drops what has left a slot, and has a value freed off the game's thread.
    pub(super) fn dispose(&mut self, contents: Contents) {
        if contents.value.is_some() {
            self.discard(contents);
        } else if !contents.record.is_empty() {
            self.drop(contents);
        }
    }
}
