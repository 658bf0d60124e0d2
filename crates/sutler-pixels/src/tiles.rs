//! An image as tiles of 4×4 pixels, each predicted from above or from the left, with its differences
//! in as few bits as each channel needs.
//!
//! A *line* is four pixels in one vector: a row of a tile that is predicted from above, or a column of
//! one that is predicted from the left. The layout needs only instructions that SSE4, NEON and
//! WebAssembly all have, and wider vectors take fewer of them.

mod decode;
mod encode;
mod header;

use fearless_simd::{Level, dispatch, prelude::*, u8x16, u32x4};

/// The bytes of a line.
type Line = [u8; 16];

/// Packs an image whose rows have `width` pixels.
///
/// # Panics
/// If `pixels` is not whole rows, or `width` is zero.
pub fn encode(pixels: &[u8], width: u32) -> Vec<u8> {
    let row_len = width as usize * 4;
    assert!(row_len > 0 && pixels.len().is_multiple_of(row_len), "the pixels must be whole rows");
    dispatch!(Level::new(), simd => encode::image(simd, pixels, row_len))
}

/// Fills `pixels`, whose rows have `width` pixels.
pub fn decode(packed: &[u8], width: u32, pixels: &mut [u8]) -> Option<()> {
    let row_len = (width as usize).checked_mul(4)?;
    if pixels.is_empty() || !pixels.len().is_multiple_of(row_len) {
        return (pixels.is_empty() && packed == [0; 4]).then_some(());
    }
    dispatch!(Level::new(), simd => decode::image(simd, packed, row_len, pixels))
}

/// Turns a tile's rows into its columns, or back.
#[inline(always)]
fn transpose<S: Simd>([a, b, c, d]: [u8x16<S>; 4]) -> [u8x16<S>; 4] {
    let [a, b, c, d]: [u32x4<S>; 4] = [a.bitcast(), b.bitcast(), c.bitcast(), d.bitcast()];
    let ((ac_low, ac_high), (bd_low, bd_high)) = (a.interleave(c), b.interleave(d));
    let ((a, b), (c, d)) = (ac_low.interleave(bd_low), ac_high.interleave(bd_high));
    [a.bitcast(), b.bitcast(), c.bitcast(), d.bitcast()]
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_baseline_instructions_agree_with_the_best_ones() {
        let mut random = fastrand::Rng::with_seed(1);
        for bits in 0..=8 {
            let pixels: Vec<_> = (0..4 * 19 * 10).map(|_| random.u16(..1 << bits) as u8).collect();
            let packed = dispatch!(Level::baseline(), simd => encode::image(simd, &pixels, 4 * 19));
            assert_eq!(packed, encode(&pixels, 19));
            let mut back = vec![1; pixels.len()];
            dispatch!(Level::baseline(), simd => decode::image(simd, &packed, 4 * 19, &mut back))
                .unwrap();
            assert_eq!(back, pixels);
        }
    }
}
