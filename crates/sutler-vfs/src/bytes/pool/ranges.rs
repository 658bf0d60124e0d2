//! A set of free address ranges, in which neighbours are always merged.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

#[derive(Default)]
pub(super) struct Ranges {
    end_by_start: BTreeMap<usize, usize>,
    /// `(length, start)`
    by_length: BTreeSet<(usize, usize)>,
    total: usize,
}

impl Ranges {
    pub(super) fn total(&self) -> usize {
        self.total
    }

    /// Adds a range, and returns what it has become with its neighbours.
    pub(super) fn add(&mut self, mut range: Range<usize>) -> Range<usize> {
        if range.is_empty() {
            return range;
        }
        if let Some(before) = self.take_ending_at(range.start) {
            range.start = before.start;
        }
        if let Some(&end) = self.end_by_start.get(&range.end) {
            self.remove(range.end..end);
            range.end = end;
        }
        self.end_by_start.insert(range.start, range.end);
        self.by_length.insert((range.len(), range.start));
        self.total += range.len();
        range
    }

    /// Removes one whole range of the set.
    pub(super) fn remove(&mut self, range: Range<usize>) {
        self.end_by_start.remove(&range.start);
        self.by_length.remove(&(range.len(), range.start));
        self.total -= range.len();
    }

    /// Takes up to `most` bytes from the start of the shortest range that has `least`.
    pub(super) fn take(&mut self, least: usize, most: usize) -> Option<Range<usize>> {
        let &(length, start) = self.by_length.range((least, 0)..).next()?;
        let cut = start + length.min(most);
        self.remove(start..start + length);
        self.add(cut..start + length);
        Some(start..cut)
    }

    /// Takes the range that ends there, if there is one.
    pub(super) fn take_ending_at(&mut self, end: usize) -> Option<Range<usize>> {
        let (&start, _) =
            self.end_by_start.range(..end).next_back().filter(|(_, it)| **it == end)?;
        self.remove(start..end);
        Some(start..end)
    }

    /// The ranges, longest first.
    pub(super) fn longest(&self) -> impl Iterator<Item = Range<usize>> {
        self.by_length.iter().rev().map(|&(length, start)| start..start + length)
    }
}
