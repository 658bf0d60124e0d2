//! Undoes PNG's filters on eight lines at once, with AVX2.
//!
//! A pixel depends on its left neighbour, so one line leaves a vector almost empty. But it depends
//! on nothing to the right in the line above, so lines can advance together along a diagonal, each
//! a little behind the last. Each 32-bit lane follows one line, with that line's own filter.

#![allow(unsafe_code)]

use std::arch::x86_64::*;
use std::array;

use super::filter::Filter;
use super::rows::{BAND, MARGIN, UndoBand};

/// How many pixels each line trails the first. Moving a value between the halves of a vector is
/// slow, so the fifth line waits three more steps for the fourth.
const LAG: [usize; BAND] = [0, 1, 2, 3, 7, 8, 9, 10];

/// The band routine, if this processor can run it.
pub(super) fn detect() -> Option<UndoBand> {
    is_x86_feature_detected!("avx2").then_some(|filters, above, lines| {
        // SAFETY: `undo_band` needs only AVX2, and this closure is handed out only if it is there.
        unsafe { undo_band(filters, above, lines) }
    })
}

/// A trailing line starts in its left margin, where zeros predict zeros: just what the first
/// pixel needs beside it. What a line writes in its right margin affects no pixel.
#[target_feature(enable = "avx2")]
fn undo_band(filters: &[Filter; BAND], above: &[u8], lines: &mut [&mut [u8]; BAND]) {
    let lanes = |wanted: &[Filter]| {
        let [a, b, c, d, e, f, g, h] = filters.map(|filter| -i32::from(wanted.contains(&filter)));
        _mm256_setr_epi32(a, b, c, d, e, f, g, h)
    };
    // Paeth with the unused neighbours zeroed is also the None, Left and Up filters.
    let uses_left = lanes(&[Filter::Left, Filter::Average, Filter::Paeth]);
    let uses_up = lanes(&[Filter::Up, Filter::Average, Filter::Paeth]);
    let uses_corner = lanes(&[Filter::Paeth]);
    let uses_average = lanes(&[Filter::Average]);

    // Four pixels of every line make a tile.
    let tiles = (above.len() - 2 * MARGIN + 4 * LAG[BAND - 1]).div_ceil(16);
    let above = &above[MARGIN..].as_chunks::<16>().0[..tiles];
    let mut lags = LAG.into_iter();
    let lines = lines.each_mut().map(|line| {
        let start = MARGIN - 4 * lags.next().unwrap_or_default();
        &mut line[start..].as_chunks_mut::<16>().0[..tiles]
    });

    let mut corner = _mm256_setzero_si256();
    // The results of the last four steps.
    let mut recent = [_mm256_setzero_si256(); 4];
    for tile in 0..tiles {
        let filtered = transpose(array::from_fn(|i| {
            _mm256_set_m128i(load(&lines[i + 4][tile]), load(&lines[i][tile]))
        }));
        let top = load(&above[tile]);
        let top =
            [_mm_slli_si128::<12>(top), _mm_slli_si128::<8>(top), _mm_slli_si128::<4>(top), top];
        for step in 0..4 {
            let last = recent[(step + 3) % 4];
            // Each half's first line takes the pixel above it from the top lane of this.
            let incoming = _mm256_set_m128i(_mm256_castsi256_si128(recent[step]), top[step]);
            let up = _mm256_and_si256(_mm256_alignr_epi8::<12>(last, incoming), uses_up);
            let left = _mm256_and_si256(last, uses_left);
            let prediction =
                _mm256_blendv_epi8(paeth(left, up, corner), average(left, up), uses_average);
            recent[step] = _mm256_add_epi8(filtered[step], prediction);
            corner = _mm256_and_si256(up, uses_corner);
        }
        for (i, pixels) in transpose(recent).into_iter().enumerate() {
            lines[i][tile] = bytes(_mm256_castsi256_si128(pixels));
            lines[i + 4][tile] = bytes(_mm256_extracti128_si256::<1>(pixels));
        }
    }
}

/// The same rule as the portable `paeth`.
#[target_feature(enable = "avx2")]
fn paeth(left: __m256i, up: __m256i, corner: __m256i) -> __m256i {
    let at_most_half = |a, b| _mm256_cmpeq_epi8(_mm256_min_epu8(a, _mm256_subs_epu8(b, a)), a);
    let (low, high) = (_mm256_min_epu8(left, up), _mm256_max_epu8(left, up));
    let (below, over) = (_mm256_subs_epu8(corner, low), _mm256_subs_epu8(high, corner));
    _mm256_blendv_epi8(
        _mm256_blendv_epi8(corner, low, at_most_half(over, below)),
        high,
        at_most_half(below, over),
    )
}

/// The instruction rounds up and PNG rounds down.
#[target_feature(enable = "avx2")]
fn average(left: __m256i, up: __m256i) -> __m256i {
    _mm256_sub_epi8(
        _mm256_avg_epu8(left, up),
        _mm256_and_si256(_mm256_xor_si256(left, up), _mm256_set1_epi8(1)),
    )
}

/// Transposes the 4×4 pixels in each half.
#[target_feature(enable = "avx2")]
fn transpose([a, b, c, d]: [__m256i; 4]) -> [__m256i; 4] {
    let (ab_low, ab_high) = (_mm256_unpacklo_epi32(a, b), _mm256_unpackhi_epi32(a, b));
    let (cd_low, cd_high) = (_mm256_unpacklo_epi32(c, d), _mm256_unpackhi_epi32(c, d));
    [
        _mm256_unpacklo_epi64(ab_low, cd_low),
        _mm256_unpackhi_epi64(ab_low, cd_low),
        _mm256_unpacklo_epi64(ab_high, cd_high),
        _mm256_unpackhi_epi64(ab_high, cd_high),
    ]
}

fn load(bytes: &[u8; 16]) -> __m128i {
    // SAFETY: both types are 16 bytes, and every bit pattern is valid for both.
    unsafe { std::mem::transmute(*bytes) }
}

fn bytes(vector: __m128i) -> [u8; 16] {
    // SAFETY: both types are 16 bytes, and every bit pattern is valid for both.
    unsafe { std::mem::transmute(vector) }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_band_matches_the_portable_filters() {
        let Some(undo_band) = detect() else { return };
        let mut rng = fastrand::Rng::with_seed(1);
        for _ in 0..300 {
            let inside = MARGIN..MARGIN + 4 * rng.usize(1..70);
            let filters = array::from_fn(|_| Filter::from_byte(rng.u8(..5)).unwrap());
            let mut random_line = || {
                let mut line = vec![0; inside.end.next_multiple_of(MARGIN) + MARGIN];
                rng.fill(&mut line[MARGIN..]);
                line
            };
            let mut above = random_line();
            let mut portable: [_; BAND] = array::from_fn(|_| random_line());
            let mut band = portable.clone();
            undo_band(&filters, &above, &mut band.each_mut().map(|line| &mut line[..]));
            for ((filter, portable), band) in filters.iter().zip(&mut portable).zip(&band) {
                filter.undo(4, &above[inside.clone()], &mut portable[inside.clone()]);
                assert_eq!(band[..inside.end], portable[..inside.end], "{filters:?}");
                above.clone_from(portable);
            }
        }
    }
}
