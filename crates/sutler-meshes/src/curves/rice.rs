//! Adaptive Rice codes: a number's high part as that many zeros and a one, and then its low bits.
//! How many bits count as low follows the size of the recent numbers.

use crate::bits::{BitReader, BitWriter, ones};

/// After this many zeros comes the whole number, in 32 bits.
const ESCAPE: u32 = 16;

#[derive(Clone, Copy, Debug)]
pub(super) struct Rice {
    /// Four times a running mean.
    sum: u64,
}

impl Rice {
    /// It first expects numbers of about `width` bits.
    pub(super) fn new(width: u32) -> Self {
        Self { sum: 3 << width.min(31) }
    }

    #[inline(always)]
    pub(super) fn take(&mut self, bits: &mut BitReader<'_>) -> u32 {
        let (width, high) = (self.width(), bits.peek().trailing_zeros());
        let number = if high < ESCAPE {
            bits.skip(high as usize + 1);
            high << width | bits.take(width) as u32
        } else {
            bits.skip(ESCAPE as usize);
            bits.take(32) as u32
        };
        self.adapt(number);
        number
    }

    pub(super) fn put(&mut self, number: u32, bits: &mut BitWriter) {
        let width = self.width();
        let high = number >> width;
        if high < ESCAPE {
            bits.put(1 << high, high + 1);
            bits.put(u64::from(number) & ones(width), width);
        } else {
            bits.put(u64::from(number) << ESCAPE, ESCAPE + 32);
        }
        self.adapt(number);
    }

    #[inline(always)]
    fn width(self) -> u32 {
        (self.sum / 4 + 1).ilog2().min(31)
    }

    #[inline(always)]
    fn adapt(&mut self, number: u32) {
        self.sum = self.sum - self.sum.div_ceil(4) + u64::from(number);
    }
}
