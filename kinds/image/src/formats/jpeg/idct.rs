//! Turns blocks of coefficients into samples, by the inverse discrete cosine transform.
//!
//! The weights and roundings are those of Loeffler, Ligtenberg and Moschytz's algorithm in 13-bit
//! fixed point, which libjpeg has made the reference. They are applied here as a matrix, because
//! processors multiply and add pairs of 16-bit numbers in one step.

use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch, i16x16, i16x32, i32x8, u8x64, u32x8, u32x16};

use super::coefficients::{Block, PLACES};

/// For each of the first four outputs, the weights of inputs 0 and 4, 1 and 5, 2 and 6, and 3 and 7.
/// The last four outputs mirror them, with the odd inputs negated.
const WEIGHTS: [[[i16; 2]; 4]; 4] = [
    [[8192, 8192], [11363, 6437], [10703, 4433], [9633, 2260]],
    [[8192, -8192], [9633, -11362], [4433, -10704], [-2259, -6436]],
    [[8192, -8192], [6437, 2261], [-4433, 10704], [-11362, 9633]],
    [[8192, 8192], [2260, 9633], [-10703, -4433], [-6436, -11363]],
];
/// The first pass keeps two bits of fraction. The second drops them, and divides by 8.
const SHIFTS: [u32; 2] = [13 - 2, 13 + 2 + 3];

/// What each coefficient of a block is multiplied by.
#[derive(Clone, Copy)]
pub(super) struct Quantization([i16; 64]);

impl Quantization {
    /// Adds or replaces the tables that a segment defines.
    pub(super) fn read(mut segment: &[u8], tables: &mut [Option<Self>; 4]) -> Option<()> {
        while let Some(name) = segment.split_off_first() {
            let value_len @ (1 | 2) = usize::from(name >> 4) + 1 else { return None };
            let mut table = [0; 64];
            for (value, place) in segment.split_off(..64 * value_len)?.chunks(value_len).zip(PLACES)
            {
                table[usize::from(place)] =
                    value.iter().fold(0, |sum, &it| sum << 8 | i16::from(it));
            }
            *tables.get_mut(usize::from(name & 0xf))? = Some(Self(table));
        }
        Some(())
    }
}

/// Writes a row of blocks to eight lines of samples of equal length.
pub(super) fn transform_row(
    (blocks, nonzero): (&[Block], &[u64]),
    quantization: &Quantization,
    samples: &mut [u8],
) {
    let mut lines: [&mut [[u8; 8]]; 8] = Default::default();
    for (line, samples) in lines.iter_mut().zip(samples.chunks_exact_mut(samples.len() / 8)) {
        *line = samples.as_chunks_mut().0;
    }
    dispatch!(Level::new(), simd => transform_blocks(simd, blocks, nonzero, quantization, lines));
}

#[inline(always)]
fn transform_blocks<S: Simd>(
    simd: S,
    blocks: &[Block],
    nonzero: &[u64],
    quantization: &Quantization,
    mut lines: [&mut [[u8; 8]]; 8],
) {
    for line in &mut lines {
        *line = &mut std::mem::take(line)[..blocks.len()];
    }
    for (column, (block, &nonzero)) in blocks.iter().zip(nonzero).enumerate() {
        if nonzero == 0 {
            let dc = i32::from(i16::from_ne_bytes(block[0])) * i32::from(quantization.0[0]);
            let sample = (((dc + 4) >> 3) + 128).clamp(0, 255) as u8;
            for line in &mut lines {
                line[column] = [sample; 8];
            }
        } else {
            let samples = transform(simd, block, quantization);
            for (line, samples) in lines.iter_mut().zip(samples.as_array().as_chunks().0) {
                line[column] = *samples;
            }
        }
    }
}

#[inline(always)]
fn transform<S: Simd>(simd: S, block: &Block, quantization: &Quantization) -> u8x64<S> {
    let (coefficients, factors) = (block.as_flattened(), &quantization.0);
    let first: i16x32<S> = u8x64::from_slice(simd, &coefficients[..64]).bitcast();
    let second: i16x32<S> = u8x64::from_slice(simd, &coefficients[64..]).bitcast();
    let first = first * i16x32::from_slice(simd, &factors[..32]);
    let second = second * i16x32::from_slice(simd, &factors[32..]);
    let (top, bottom) = pass(simd, first, second, SHIFTS[0]);

    // Each row has four pairs of columns, and the second pass wants each pair's eight rows.
    let (even, odd) = top.bitcast::<u32x16<S>>().deinterleave(bottom.bitcast::<u32x16<S>>());
    let (first, second) = even.deinterleave(odd);
    let (left, right) = pass(simd, first.bitcast(), second.bitcast(), SHIFTS[1]);

    // Three perfect shuffles transpose 8×8 bytes.
    let mut halves = (left.saturating_narrow(right).to_bytes() ^ 0x80).split();
    for _ in 0..3 {
        halves = halves.0.interleave(halves.1);
    }
    halves.0.combine(halves.1)
}

/// Eight transforms of one dimension. Takes their inputs as pairs, in the order of [`WEIGHTS`], and
/// gives their outputs 0 to 3 and 4 to 7.
#[inline(always)]
fn pass<S: Simd>(
    simd: S,
    first: i16x32<S>,
    second: i16x32<S>,
    shift: u32,
) -> (i16x32<S>, i16x32<S>) {
    let (first, second) = (first.split(), second.split());
    let mut out = [i32x8::splat(simd, 0); 8];
    for (index, weights) in WEIGHTS.into_iter().enumerate() {
        let even = weigh(first.0, weights[0]) + (1 << (shift - 1)) + weigh(second.0, weights[2]);
        let odd = weigh(first.1, weights[1]) + weigh(second.1, weights[3]);
        (out[index], out[7 - index]) = ((even + odd) >> shift, (even - odd) >> shift);
    }
    (
        out[0].combine(out[1]).saturating_narrow(out[2].combine(out[3])),
        out[4].combine(out[5]).saturating_narrow(out[6].combine(out[7])),
    )
}

#[inline(always)]
fn weigh<S: Simd>(pairs: i16x16<S>, [first, second]: [i16; 2]) -> i32x8<S> {
    let weights = u32::from(first as u16) | u32::from(second as u16) << 16;
    pairs.pairwise_dot_product(u32x8::splat(pairs.token(), weights).bitcast::<i16x16<S>>())
}
