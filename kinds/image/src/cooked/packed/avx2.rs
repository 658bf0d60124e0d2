//! [Unpacking](super::unpack), eight pixels at a time.
#![allow(unsafe_code)]

use std::arch::x86_64::*;

use super::{Group, MAX_READ, Widths};

/// For each size of pixel: which bytes each of eight lies in, counted from the start of its four;
/// and how far into the first it starts.
static LAYOUTS: [[[u8; 32]; 2]; 33] = {
    let mut layouts = [[[0; 32]; 2]; 33];
    let mut at = 0;
    while at < 33 * 32 {
        let (total, byte) = (at / 32, at % 32);
        let start = byte / 4 * total - byte / 16 * (total / 2 * 8);
        layouts[total][0][byte] = (start / 8 + byte % 4) as u8;
        layouts[total][1][byte / 4 * 4] = (start % 8) as u8;
        at += 1;
    }
    layouts
};

/// None if the processor lacks the instructions.
pub(super) fn try_decode(packed: &[u8], width: u32, pixels: &mut [u8]) -> Option<Option<()>> {
    // SAFETY: the processor has them.
    is_x86_feature_detected!("avx2").then(|| unsafe { decode(packed, width, pixels) })
}

#[target_feature(enable = "avx2")]
fn decode(packed: &[u8], width: u32, pixels: &mut [u8]) -> Option<()> {
    super::decode_with(packed, width, pixels, |widths, bits, above, group| {
        unpack(widths, bits, above, group)
    })
}

#[inline]
#[target_feature(enable = "avx2")]
fn unpack(widths: Widths, bits: &[u8; MAX_READ], above: &Group, group: &mut Group) {
    let total = widths.total().min(32);
    let [bytes, skipped] = [load(&LAYOUTS[total][0]), load(&LAYOUTS[total][1])];
    let all = _mm256_set1_epi32(widths.0 as i32);
    let table = |low: u64, ninth: i64| _mm256_set_epi64x(ninth, low as i64, ninth, low as i64);
    let masks = _mm256_shuffle_epi8(table(0x7f3f_1f0f_0703_0100, 0xff), all);
    let bias = _mm256_shuffle_epi8(table(0x4020_1008_0402_0100, 0x80), all);
    let shifts = _mm256_set1_epi32((0x1810_0800 - (widths.ends() << 8)) as i32);
    let low = _mm256_set1_epi32(0xff);
    let [green, blue, alpha] = [
        _mm256_and_si256(_mm256_srli_epi32::<8>(shifts), low),
        _mm256_and_si256(_mm256_srli_epi32::<16>(shifts), low),
        _mm256_srli_epi32::<24>(shifts),
    ];
    let (odd, greens) = (_mm256_set1_epi16(-256), load(&GREENS));
    for half in 0..2 {
        let fours = [&bits[half * total..], &bits[half * total + total / 2..]];
        // SAFETY: each is at least 16 bytes, as `total` is at most 32.
        let packed =
            unsafe { _mm256_loadu2_m128i(fours[1].as_ptr().cast(), fours[0].as_ptr().cast()) };
        let pixels = _mm256_srlv_epi32(_mm256_shuffle_epi8(packed, bytes), skipped);
        let red_and_blue = _mm256_blend_epi16::<0xaa>(pixels, _mm256_sllv_epi32(pixels, blue));
        let others = _mm256_blend_epi16::<0xaa>(
            _mm256_sllv_epi32(pixels, green),
            _mm256_sllv_epi32(pixels, alpha),
        );
        let own = _mm256_sub_epi8(
            _mm256_and_si256(_mm256_blendv_epi8(red_and_blue, others, odd), masks),
            bias,
        );
        let differences = _mm256_add_epi8(own, _mm256_shuffle_epi8(own, greens));
        let sum = _mm256_add_epi8(differences, load(&above.as_chunks().0[half]));
        // SAFETY: a group has two halves of 32 bytes.
        unsafe { _mm256_storeu_si256(group[half * 32..].as_mut_ptr().cast(), sum) };
    }
}

/// Copies each pixel's green to its red and blue, and clears the rest.
static GREENS: [u8; 32] = {
    let (mut indices, mut at) = ([0x80; 32], 0);
    while at < 32 {
        indices[at] = (at as u8 & 12) + 1;
        at += 2;
    }
    indices
};

#[inline]
#[target_feature(enable = "avx2")]
fn load(bytes: &[u8; 32]) -> __m256i {
    // SAFETY: it reads those 32 bytes.
    unsafe { _mm256_loadu_si256(bytes.as_ptr().cast()) }
}
