//! A set of indexes that is looked at a few in each frame, so that its size does not cost a frame.

use std::collections::BTreeSet;

#[derive(Default)]
pub(super) struct RoundRobin {
    indexes: BTreeSet<usize>,
    next: usize,
}

impl RoundRobin {
    pub(super) fn insert(&mut self, index: usize) {
        self.indexes.insert(index);
    }

    pub(super) fn remove(&mut self, index: usize) {
        self.indexes.remove(&index);
    }

    /// Up to so many, from where the last call stopped.
    pub(super) fn next(&mut self, most: usize) -> Vec<usize> {
        let all = self.indexes.range(self.next..).chain(self.indexes.range(..self.next));
        let turn: Vec<_> = all.take(most).copied().collect();
        self.next = turn.last().map_or(0, |last| last + 1);
        turn
    }
}
