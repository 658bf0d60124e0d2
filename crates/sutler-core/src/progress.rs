//! A group's progress, and the tally that it is read from.

use std::sync::Mutex;

use crate::error::{Error, Result};
use crate::sync::unpoisoned;

/// How far a [`Group`](crate::Group) has come. The totals are zero until a worker has listed its files.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Progress {
    /// The members.
    pub total: usize,
    /// The members that have loaded.
    pub loaded: usize,
    /// The members that have failed. A bad glob or unreadable folder counts as one.
    pub failed: usize,
    /// The files that a glob selected and that are of no known kind.
    pub skipped: usize,
    /// The size of the members' files, without those of the members that were in memory already.
    pub total_bytes: u64,
    /// The size of the files of the members that have loaded or failed.
    pub done_bytes: u64,
    /// Whether nothing is left to do.
    pub is_done: bool,
}

impl Progress {
    /// From 0 to 1, by bytes, for a loading bar. It never falls, and is 1 only when all is done.
    pub fn fraction(&self) -> f32 {
        if self.is_done {
            return 1.0;
        }
        // A byte for each member, so that those without a file count too.
        let done = self.done_bytes.saturating_add((self.loaded + self.failed) as u64);
        let total = self.total_bytes.saturating_add(self.total as u64);
        (done as f32 / total.max(1) as f32).min(1.0f32.next_down())
    }
}

/// What the runtime adds to as a group's members end.
#[derive(Default)]
pub(crate) struct Tally(Mutex<(Progress, Vec<Error>)>);

impl Tally {
    /// `errors` are those of listing the members, and each counts as one that failed.
    pub(crate) fn start(
        &self,
        members: usize,
        total_bytes: u64,
        skipped: usize,
        errors: Vec<Error>,
    ) {
        let (total, failed) = (members + errors.len(), errors.len());
        let progress = Progress { total, failed, total_bytes, skipped, ..Progress::default() };
        *unpoisoned(self.0.lock()) = (progress, errors);
    }

    pub(crate) fn count(&self, bytes: u64, outcome: Result<()>) {
        let (progress, errors) = &mut *unpoisoned(self.0.lock());
        progress.done_bytes = progress.done_bytes.saturating_add(bytes);
        *if outcome.is_ok() { &mut progress.loaded } else { &mut progress.failed } += 1;
        errors.extend(outcome.err());
    }

    pub(crate) fn progress(&self) -> Progress {
        unpoisoned(self.0.lock()).0
    }

    /// The first `count` of them.
    pub(crate) fn errors(&self, count: usize) -> Vec<Error> {
        unpoisoned(self.0.lock()).1.iter().take(count).cloned().collect()
    }
}
