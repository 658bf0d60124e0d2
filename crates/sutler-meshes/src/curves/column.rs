//! One number of each key, as its difference from what the two keys before it predict.
//!
//! The header has the first number, and then 0 if all are equal, or else the width of the first
//! differences plus 1. The differences are in the bits.

/// The farthest that a slope is followed, in spans as long as the one that it is taken from.
const MAX_REACH: f32 = 4.0;

/// Predicts along the last slope, times a trust from 0 to 1.
#[derive(Clone, Copy, Debug)]
pub(super) struct Predictor {
    trust: f32,
    time: f32,
    number: i32,
    span: f32,
    change: i32,
}

impl Predictor {
    /// How many values `trust` has.
    pub(super) const TRUSTS: u32 = 3;

    pub(super) fn new(trust: u32, time: f32, number: i32) -> Self {
        let trust = trust as f32 / (Self::TRUSTS - 1) as f32;
        Self { trust, time, number, span: 1.0, change: 0 }
    }

    #[inline(always)]
    pub(super) fn predict(&self, time: f32) -> i32 {
        // In whole numbers, so that each key does not wait for the last one's floats.
        let reach =
            (((time - self.time) / self.span).min(MAX_REACH) * self.trust * 256.0 + 0.5) as i32;
        let change = (i64::from(self.change) * i64::from(reach) + 128) >> 8;
        self.number.wrapping_add(change as i32)
    }

    #[inline(always)]
    pub(super) fn advance(&mut self, time: f32, number: i32) {
        (self.span, self.change) = (time - self.time, number.wrapping_sub(self.number));
        (self.time, self.number) = (time, number);
    }
}

/// Makes small numbers of either sign small.
pub(super) fn zigzag(number: i32) -> u32 {
    (number << 1 ^ number >> 31) as u32
}

#[inline(always)]
pub(super) fn from_zigzag(code: u32) -> i32 {
    (code >> 1) as i32 ^ -((code & 1) as i32)
}
