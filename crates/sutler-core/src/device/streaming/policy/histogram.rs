//! Bytes of levels by their score.

use std::ops::RangeInclusive;

use super::{PINNED, UNWANTED};

pub(super) struct Histogram([u64; (PINNED - UNWANTED + 1) as usize]);

impl Histogram {
    pub(super) fn bytes_at(&mut self, score: i16) -> &mut u64 {
        &mut self.0[index(score)]
    }

    pub(super) fn sum(&self, scores: RangeInclusive<i16>) -> u64 {
        self.0[index(*scores.start())..=index(*scores.end())].iter().sum()
    }

    /// The lowest positive score whose levels all fit in this room, when the highest go first.
    pub(super) fn lowest_score_within(&self, room: u64) -> i16 {
        let mut taken = 0;
        let overflows = |&score: &i16| {
            taken += self.0[index(score)];
            taken > room
        };
        (1..=PINNED).rev().find(overflows).map_or(1, |score| score + 1)
    }
}

impl Default for Histogram {
    fn default() -> Self {
        Self([0; _])
    }
}

fn index(score: i16) -> usize {
    (score - UNWANTED) as usize
}
