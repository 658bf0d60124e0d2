//! A cell that is loading or loaded, and what the game is told about it.

use super::reach::{Distance, Reach};
use crate::cache::Status;
use crate::error::Error;
use crate::group::Group;

/// What has happened to a [cell](crate::Cells), with the id that the game gave it.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum CellEvent<K> {
    /// All of its assets have loaded.
    Ready(K),
    /// Some of its assets have failed, and the rest have loaded. This is the first of
    /// [the errors](Group::errors).
    Failed(K, Error),
    /// A cell that was reported as ready or failed has been released.
    Dropped(K),
}

pub(super) struct Held {
    pub(super) group: Group,
    /// How far past the range it was when it was last wanted, as a lead allows. The margin starts
    /// there, so a viewer that stops or turns round drops nothing.
    overshoot: f32,
    /// Whether the end of its present load is yet to be reported.
    is_awaited: bool,
    pub(super) was_reported: bool,
}

impl Held {
    pub(super) fn new(group: Group, reach: &Reach, distance: Distance) -> Self {
        let mut held = Self { group, overshoot: 0.0, is_awaited: true, was_reported: false };
        held.keep(reach, distance, 0.0);
        held
    }

    /// Notes its new distance, and says whether it should stay.
    pub(super) fn keep(&mut self, reach: &Reach, distance: Distance, margin: f32) -> bool {
        let past_range = distance.now - reach.range();
        if reach.includes(distance) {
            self.overshoot = past_range.max(0.0);
            return true;
        }
        past_range <= self.overshoot + margin
    }

    /// The end of its load, once.
    pub(super) fn take_event<K: Clone>(&mut self, id: &K) -> Option<CellEvent<K>> {
        if !self.is_awaited || !self.group.is_done() {
            return None;
        }
        (self.is_awaited, self.was_reported) = (false, true);
        Some(match self.group.errors().into_iter().next() {
            Some(error) => CellEvent::Failed(id.clone(), error),
            None => CellEvent::Ready(id.clone()),
        })
    }

    pub(super) fn status(&self) -> Status {
        if !self.group.is_done() {
            Status::Loading
        } else if self.group.errors().is_empty() {
            Status::Loaded
        } else {
            Status::Failed
        }
    }

    pub(super) fn retry(&mut self) {
        self.group.retry();
        self.is_awaited = true;
    }
}
