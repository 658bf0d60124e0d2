//! One object's levels, its need, and the level that it is to have.

use std::ops::Range;

use super::{MARGIN, PINNED, UNWANTED};
use crate::device::streaming::reports::Need;
use crate::device::streaming::size::ScreenSize;

/// Far past any real size, and far from overflowing a sum of them.
const MAX_BYTES: u64 = 1 << 40;

/// What it costs and gives to have an object start at one level.
#[derive(Clone, Copy, Debug)]
pub(in crate::device::streaming) struct LevelCost {
    /// With all the coarser levels.
    pub(in crate::device::streaming) bytes: u64,
    pub(in crate::device::streaming) enough_for: ScreenSize,
}

#[derive(Debug)]
pub(in crate::device::streaming) struct Plan {
    /// From the finest. Neither field ever rises from one to the next.
    levels: Box<[LevelCost]>,
    pub(super) need: Need,
    /// The first level that the object has, or is on its way to.
    pub(super) target: u32,
    pub(super) is_busy: bool,
    /// The limits that failures have set on the target.
    pub(super) finest: u32,
    pub(super) coarsest: u32,
    /// The last frame in which one of its unwanted levels was still wanted.
    pub(super) last_wanted: u64,
}

impl Plan {
    pub(super) fn new(levels: Vec<LevelCost>) -> Self {
        let coarse = levels.len() as u32 - 1;
        let mut plan = Self {
            levels: levels.into(),
            need: Need::default(),
            target: coarse,
            is_busy: true,
            finest: 0,
            coarsest: coarse,
            last_wanted: 0,
        };
        plan.order_levels();
        plan
    }

    pub(in crate::device::streaming) fn target(&self) -> u32 {
        self.target
    }

    /// The first of the coarse levels.
    pub(in crate::device::streaming) fn coarse(&self) -> u32 {
        self.levels.len() as u32 - 1
    }

    /// The finest level that its size on screen or its pin calls for.
    pub(in crate::device::streaming) fn wanted(&self) -> u32 {
        (0..self.coarse()).find(|&level| self.score(level) > 0).unwrap_or(self.coarse())
    }

    /// The size of the object with this as its first level.
    pub(in crate::device::streaming) fn bytes(&self, level: u32) -> u64 {
        self.levels[level as usize].bytes
    }

    /// Of any level but the coarse ones.
    pub(in crate::device::streaming) fn score(&self, level: u32) -> i16 {
        if self.need.pin.is_some_and(|pin| level >= pin.into()) {
            return PINNED;
        }
        // The smallest size stands for being out of sight.
        if self.need.size == ScreenSize::MIN {
            return UNWANTED;
        }
        self.need.size.steps_above(self.levels[level as usize + 1].enough_for).max(UNWANTED)
    }

    /// The size on screen up to which all its scores are the lowest.
    pub(in crate::device::streaming) fn floor(&self) -> ScreenSize {
        self.levels[self.coarse() as usize].enough_for.less(MARGIN)
    }

    pub(super) fn rest(&mut self, level: u32, measured_bytes: u64) {
        (self.target, self.is_busy) = (level, false);
        // Only upwards, as a level that then seemed to fit could be dropped and loaded for ever.
        self.levels[level as usize].bytes = self.bytes(level).max(measured_bytes);
        self.order_levels();
    }

    /// The finest level that is wanted and can be loaded.
    pub(super) fn attainable(&self) -> u32 {
        self.wanted().max(self.finest)
    }

    pub(super) fn own_bytes(&self, level: u32) -> u64 {
        self.bytes(level) - self.bytes(level + 1)
    }

    pub(super) fn droppable(&self) -> Range<u32> {
        self.target..self.need.pin.map_or(self.coarsest, |pin| self.coarsest.min(pin.into()))
    }

    pub(super) fn is_target_wanted(&self) -> bool {
        self.target == self.coarse() || self.score(self.target) > UNWANTED
    }

    /// The most that it takes besides its target while it changes: an old, coarser object that has
    /// yet to be destroyed, or a new one while the old is still there.
    pub(super) fn spare_bytes(&self) -> Option<u64> {
        (self.target < self.coarse()).then(|| self.bytes(self.target + 1))
    }

    fn order_levels(&mut self) {
        let mut least = LevelCost { bytes: 0, enough_for: ScreenSize::MIN };
        for level in self.levels.iter_mut().rev() {
            level.bytes = level.bytes.clamp(least.bytes, MAX_BYTES);
            level.enough_for = level.enough_for.max(least.enough_for);
            least = *level;
        }
    }
}
