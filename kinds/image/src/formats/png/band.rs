//! Undoes PNG's filters on sixteen lines at once, with vectors.
//!
//! A pixel depends on its left neighbour, so one line leaves a vector almost empty. But it depends
//! on nothing to the right in the line above, so lines can advance together along a diagonal, each
//! a little behind the last. Each 32-bit lane follows one line, with that line's own filter.

use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch, u8x16, u8x64, u32x16};

use super::filter::Filter;

/// The lines that are unfiltered together.
pub(super) const BAND: usize = 16;

/// The bytes on each side of a line that a band runs over. Those on the left stay zero.
pub(super) const MARGIN: usize = 128;

/// Four pixels of one line.
type Quad = [u8; 16];

/// How many pixels a line trails the first. Moving a value between the 128-bit blocks of a vector
/// is slow, so every fourth line waits three more steps for the one above.
const fn lag(line: usize) -> usize {
    line + line / 4 * 3
}

/// Unfilters lines of 4-byte pixels, given the line above them. All include their margins.
///
/// A trailing line starts in its left margin, where zeros predict zeros: just what the first
/// pixel needs beside it. What a line writes in its right margin affects no pixel.
pub(super) fn undo(
    level: Level,
    filters: &[Filter; BAND],
    above: &[u8],
    lines: &mut [&mut [u8]; BAND],
) {
    dispatch!(level, simd => undo_with(simd, filters, above, lines));
}

#[inline(always)]
fn undo_with<S: Simd>(
    simd: S,
    filters: &[Filter; BAND],
    above: &[u8],
    lines: &mut [&mut [u8]; BAND],
) {
    // Paeth with the unused neighbours zeroed is also the None, Left and Up filters.
    let uses_left = lanes_of(simd, filters, &[Filter::Left, Filter::Average, Filter::Paeth]);
    let uses_up = lanes_of(simd, filters, &[Filter::Up, Filter::Average, Filter::Paeth]);
    let uses_corner = lanes_of(simd, filters, &[Filter::Paeth]);
    let uses_average = lanes_of(simd, filters, &[Filter::Average]).simd_eq(u8::MAX);

    // A quad of every line makes a tile.
    let tiles = (above.len() - 2 * MARGIN + 4 * lag(BAND - 1)).div_ceil(16);
    let above = &above[MARGIN..].as_chunks::<16>().0[..tiles];
    let mut quads: [&mut [Quad]; BAND] = Default::default();
    for (index, (quads, line)) in quads.iter_mut().zip(lines).enumerate() {
        *quads = &mut line[MARGIN - 4 * lag(index)..].as_chunks_mut().0[..tiles];
    }

    let mut corner = u8x64::splat(simd, 0);
    // The results of the last four steps.
    let mut recent = [u32x16::splat(simd, 0); 4];
    for (tile, above) in above.iter().enumerate() {
        let filtered = load_tile(simd, &quads, tile);
        for (step, top) in above.as_chunks::<4>().0.iter().enumerate() {
            let last = recent[(step + 3) % 4];
            // Each block's first line takes the pixel above it from the block's top lane of this.
            let incoming = u32x16::splat(simd, u32::from_ne_bytes(*top)).slide::<12>(recent[step]);
            let up = incoming.slide_within_blocks::<3>(last).to_bytes() & uses_up;
            let left = last.to_bytes() & uses_left;
            let average = (left & up) + ((left ^ up) >> 1);
            let prediction = uses_average.select(average, paeth(left, up, corner));
            recent[step] = (filtered[step].to_bytes() + prediction).bitcast();
            corner = up & uses_corner;
        }
        store_tile(recent, &mut quads, tile);
    }
}

/// Ones in the lanes of the lines that have a `wanted` filter.
#[inline(always)]
fn lanes_of<S: Simd>(simd: S, filters: &[Filter; BAND], wanted: &[Filter]) -> u8x64<S> {
    let set = wanted.iter().fold(0_u32, |set, &filter| set | 1 << filter as u32);
    u32x16::from_fn(simd, |line| (set >> filters[line] as u32 & 1).wrapping_neg()).to_bytes()
}

/// The same rule as the `paeth` for one byte.
#[inline(always)]
fn paeth<S: Simd>(left: u8x64<S>, up: u8x64<S>, corner: u8x64<S>) -> u8x64<S> {
    let (low, high) = (left.min(up), left.max(up));
    let (below, over) = (corner.saturating_sub(low), high.saturating_sub(corner));
    let unless_high = over.simd_le(below.saturating_sub(over)).select(low, corner);
    below.simd_le(over.saturating_sub(below)).select(high, unless_high)
}

/// Gives a vector for each of the tile's four columns.
#[inline(always)]
fn load_tile<S: Simd>(simd: S, quads: &[&mut [Quad]; BAND], tile: usize) -> [u32x16<S>; 4] {
    let mut blocks = [u32x16::splat(simd, 0); 4];
    for (block, [a, b, c, d]) in blocks.iter_mut().zip(quads.as_chunks().0) {
        let upper = u8x16::load_array(simd, a[tile]).combine(b[tile]);
        let lower = u8x16::load_array(simd, c[tile]).combine(d[tile]);
        *block = upper.combine(lower).bitcast();
    }
    let (upper_even, upper_odd) = blocks[0].deinterleave(blocks[1]);
    let (lower_even, lower_odd) = blocks[2].deinterleave(blocks[3]);
    let (first, third) = upper_even.deinterleave(lower_even);
    let (second, fourth) = upper_odd.deinterleave(lower_odd);
    [first, second, third, fourth]
}

#[inline(always)]
fn store_tile<S: Simd>(columns: [u32x16<S>; 4], quads: &mut [&mut [Quad]; BAND], tile: usize) {
    let (upper_even, lower_even) = columns[0].interleave(columns[2]);
    let (upper_odd, lower_odd) = columns[1].interleave(columns[3]);
    let (first, second) = upper_even.interleave(upper_odd);
    let (third, fourth) = lower_even.interleave(lower_odd);
    for (block, [a, b, c, d]) in [first, second, third, fourth].iter().zip(quads.as_chunks_mut().0)
    {
        let (upper, lower) = block.to_bytes().split();
        let (upper, lower) = (upper.split(), lower.split());
        (a[tile], b[tile]) = (upper.0.to_array(), upper.1.to_array());
        (c[tile], d[tile]) = (lower.0.to_array(), lower.1.to_array());
    }
}

#[cfg(test)]
mod tests {
    use std::array;

    use super::*;

    #[test]
    fn a_band_matches_the_filters_for_one_line() {
        let mut rng = fastrand::Rng::with_seed(1);
        for level in [Level::new(), Level::baseline()].repeat(40) {
            let inside = MARGIN..MARGIN + 4 * rng.usize(1..70);
            let filters = array::from_fn(|_| Filter::from_byte(rng.u8(..5)).unwrap());
            let mut random_line = || {
                let mut line = vec![0; inside.end + MARGIN];
                rng.fill(&mut line[MARGIN..]);
                line
            };
            let mut above = random_line();
            let mut singly: [_; BAND] = array::from_fn(|_| random_line());
            let mut band = singly.clone();
            undo(level, &filters, &above, &mut band.each_mut().map(|line| &mut line[..]));
            for ((filter, singly), band) in filters.iter().zip(&mut singly).zip(&band) {
                filter.undo(4, &above[inside.clone()], &mut singly[inside.clone()]);
                assert_eq!(band[..inside.end], singly[..inside.end], "{filters:?}");
                above.clone_from(singly);
            }
        }
    }
}
