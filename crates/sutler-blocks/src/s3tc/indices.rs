//! Chooses two-bit indices by their error and their bits together, which is entropy-constrained
//! quantisation. The bits are those of each quad's byte.

use fearless_simd::prelude::*;
use fearless_simd::{f32x16, i32x16};

use super::lanes::{digits, least, look_up, nearest, numbers, vectorized};
use super::{LEVELS, transpose};

/// The pixels of each quad.
const QUADS: [[usize; 4]; 4] = [[0, 1, 4, 5], [2, 3, 6, 7], [8, 9, 12, 13], [10, 11, 14, 15]];
/// The index of each level, as digits.
const INDICES: u32 = 0x1320;

/// How likely a quad is before any has been seen: more so if its neighbouring levels are close.
pub(crate) fn prior(quad: u8) -> f32 {
    let [a, b, c, d] = [0, 2, 4, 6].map(|shift| LEVELS[usize::from(quad >> shift & 3)]);
    let steps = a.abs_diff(b) + c.abs_diff(d) + a.abs_diff(c) + b.abs_diff(d);
    1.0 / f32::from(2 + steps * steps)
}

/// The indices of least cost, row by row. `errors` has each pixel's error with each index.
pub(crate) fn cheapest(errors: &[[f32; 16]; 4], lambda: f32, bits: &[f32; 256]) -> u32 {
    transpose(u32::from_le_bytes(cheapest_bytes(errors, QUADS, lambda, bits)))
}

/// For each group of four two-bit fields, the cheapest of all 256 bytes. `errors` has each field's
/// error with each of its values.
#[inline]
pub(crate) fn cheapest_bytes<const N: usize>(
    errors: &[[f32; 16]; 4],
    groups: [[usize; 4]; N],
    lambda: f32,
    bits: &[f32; 256],
) -> [u8; N] {
    vectorized!(|simd| {
        let (scale, mut bytes) = (1.0 / lambda, [0; N]);
        for (byte, [a, b, c, d]) in bytes.iter_mut().zip(groups) {
            let low = of_nibbles(simd, errors, [a, b]) * scale;
            let high = of_nibbles(simd, errors, [c, d]) * scale;
            // Positive floats sort as their bits do, so the lowest bits can carry the byte.
            let mut best = i32x16::splat(simd, i32::MAX);
            for (nibble, bits) in bits.as_chunks::<16>().0.iter().enumerate() {
                let costs = f32x16::load_array_ref(simd, bits) + high[nibble];
                best = best.min(costs.bitcast::<i32x16<_>>() & !0xff | (nibble as i32) << 4);
            }
            let costs = (best.bitcast::<f32x16<_>>() + low).bitcast::<i32x16<_>>();
            *byte = (costs & !0xff | best & 0xf0 | numbers(simd)).reduce_min() as u8;
        }
        bytes
    })
}

/// The error of two fields with each value of their four bits.
#[inline(always)]
fn of_nibbles<S: Simd>(simd: S, errors: &[[f32; 16]; 4], [low, high]: [usize; 2]) -> f32x16<S> {
    f32x16::from_fn(simd, |i| errors[i % 4][low]) + f32x16::from_fn(simd, |i| errors[i / 4][high])
}

/// Indices for pixels that lie at these places on a line about their mean, before there are
/// endpoints. It tries 16 spacings of the levels, down to those that use only two.
pub(crate) fn for_line(line: &[f32; 16], lambda: f32, bits: &[f32; 256]) -> u32 {
    /// The level of the least pixel, and of the greatest.
    const ENDS: [[f32; 16]; 2] = [
        [0.0, -0.3, -0.6, 0.0, -0.3, 0.3, 0.4, -0.2, 0.8, 0.0, 1.0, 0.8, 1.0, 1.0, 0.0, 2.0],
        [3.0, 3.3, 3.0, 3.6, 2.6, 3.3, 2.6, 2.2, 3.2, 1.7, 2.7, 2.2, 1.7, 2.0, 1.0, 3.0],
    ];
    vectorized!(|simd| {
        let places = f32x16::load_array_ref(simd, line);
        let (low, high) = (places.reduce_min(), places.reduce_max());
        let first = f32x16::load_array(simd, ENDS[0]);
        let scale = (f32x16::load_array(simd, ENDS[1]) - first) * (1.0 / (high - low).max(0.01));
        let zero = f32x16::splat(simd, 0.0);
        let (mut sum, mut squares, mut products, mut rate) = (zero, zero, zero, zero);
        let mut quads = i32x16::splat(simd, 0);
        for (quad, shift) in QUADS.iter().zip([0_u32, 8, 16, 24]) {
            let mut byte = i32x16::splat(simd, 0);
            for &pixel in quad.iter().rev() {
                let level = nearest(first + scale * (line[pixel] - low), 3.0);
                (sum, squares) = (sum + level, squares + level * level);
                products += level * line[pixel];
                byte = byte << 2 | digits(INDICES, level.to_int());
            }
            rate += look_up(bits, byte);
            quads |= byte << shift;
        }
        let explained = products * products / (squares - sum * sum * (1.0 / 16.0) + 1e-3);
        transpose(quads[least(rate * lambda - explained).0] as u32)
    })
}
