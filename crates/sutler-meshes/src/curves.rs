//! Packs the keys of animations without loss. They come out smallest where their values have been
//! [snapped](snap) to a grid, which the packer finds by itself.
//!
//! The stored form is the length of a header, the header, and then bits. The header is numbers of
//! seven bits a byte, which repeat from curve to curve and are left for a pack to compress. The bits
//! are Rice codes.
//!
//! | Part | In the header | In the bits |
//! |---|---|---|
//! | All | The counts of unpacked numbers and of clips | |
//! | A clip | The count of its distinct times, those as a column, and the count of its curves | |
//! | A curve's times | The number of an earlier array, or 0 and their count | The gaps between their places among the clip's times |
//! | Its values | The number of an earlier array, or 0, their count for each key, their grid, their prediction, their runs, and a column for each number of a key | |

mod column;
mod pack;
mod rice;
#[cfg(test)]
mod tests;
mod unpack;

pub use pack::{Curve, pack, snap, snap_rotation};
pub use unpack::{PackedCurves, Ranges};

/// How the whole numbers of a column stand for floats.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Grid {
    /// They are the floats' bits, changed so that they are in the same order.
    Bits,
    /// They count steps of this power of two.
    Steps(f32),
}

impl Grid {
    /// A code is the exponent's field in the step, or 0.
    fn from_code(code: u8) -> Self {
        if code == 0 { Self::Bits } else { Self::Steps(f32::from_bits(u32::from(code) << 23)) }
    }

    #[inline]
    fn value(self, number: i32) -> f32 {
        match self {
            Self::Bits => f32::from_bits(in_order(number) as u32),
            Self::Steps(step) => number as f32 * step,
        }
    }
}

/// Reverses the order of the negative numbers, and so is its own inverse.
#[inline]
fn in_order(bits: i32) -> i32 {
    bits ^ (bits >> 31 & i32::MAX)
}

/// Successive keys of a rotation that leave out the same number, as their length is 1.
#[derive(Clone, Copy, Debug, PartialEq)]
struct Run {
    omitted: usize,
    is_negative: bool,
    len: usize,
}

impl Run {
    /// The number that a key leaves out. Every processor rounds these operations alike.
    #[inline]
    fn missing(&self, mut key: [f32; 4]) -> f32 {
        key[self.omitted] = 0.0;
        let [x, y, z, w] = key;
        let size = (1.0 - (x * x + y * y + z * z + w * w)).max(0.0).sqrt();
        if self.is_negative { -size } else { size }
    }
}

/// The keys that store their number `column`. With no runs, all do.
fn stored_keys(runs: &[Run], count: usize, column: usize) -> impl Iterator<Item = usize> {
    let mut end = 0;
    let ranges = runs.iter().filter_map(move |run| {
        end += run.len;
        (run.omitted != column).then_some(end - run.len..end)
    });
    ranges.chain(runs.is_empty().then_some(0..count)).flatten()
}
