//! Blocks of ASTC 4×4 with one partition and a weight for each pixel. Alpha has a second plane.

use std::array;

use super::line::{Line, ends, span, split};
use crate::astc::sequence::{ColorLevels, write};
use crate::decode::astc::sequence::Range;

/// The endpoint modes.
const LUMINANCE_ALPHA: usize = 4;
const RGB: usize = 8;
const RGBA: usize = 12;
/// The ranges of weights that have 4, 8 and 16 levels, whose integers are in order.
const FOUR: Range = Range(2);
const EIGHT: Range = Range(5);
const SIXTEEN: Range = Range(8);
/// Where a block with one partition has its endpoint mode, and its endpoints.
const MODE_START: usize = 13;
const ENDPOINTS_START: usize = 17;

pub(super) fn block(pixels: &[[u8; 4]; 16]) -> u128 {
    let (colors, alphas) = split(pixels);
    let color_ends = ends(&colors);
    let is_grey = || colors.iter().all(|&[red, green, blue]| red == green && red == blue);
    // Fewer bits for the weights leave more for the endpoints.
    let (mode, weights, planes) = match alphas == [[255]; 16] {
        true if span(color_ends) < 24 => (RGB, EIGHT, 1),
        true => (RGB, SIXTEEN, 1),
        false if is_grey() => (LUMINANCE_ALPHA, FOUR, 2),
        false => (RGBA, FOUR, 2),
    };
    let endpoints_end = 128 - weights.bit_len(16 * planes) - 2 * (planes - 1);
    let count = mode / 2 + 2;
    let range = Range::for_colors(count, endpoints_end - ENDPOINTS_START).expect("they fit");
    let (values, top) = (ColorLevels::of(range), weights.levels() as u8 - 1);
    let nearest = |value: u8| values.nearest[usize::from(value)];

    let mut color = Line::between(color_ends.map(|end| end.map(nearest)), &colors, top);
    // With the brighter endpoint first, a decoder would move both towards blue.
    let [first, second] = color.ends.map(|end| end.map(u32::from).iter().sum::<u32>());
    if first > second {
        color = color.reversed();
    }
    let alpha = Line::between(ends(&alphas).map(|end| end.map(nearest)), &alphas, top);
    let ([red, green, blue], [opacity]) = (pairs(&color), pairs(&alpha));
    let stored = if mode == LUMINANCE_ALPHA {
        [red, opacity, green, blue]
    } else {
        [red, green, blue, opacity]
    };
    let integers = stored.map(|pair| pair.map(|value| values.integers[usize::from(value)]));
    let levels: [u8; 32] =
        array::from_fn(|at| [&color.levels, &alpha.levels][at % planes][at / planes % 16]);

    let second_plane = if planes == 2 { 3 << endpoints_end } else { 0 };
    (block_mode(weights, planes) | mode << MODE_START) as u128
        | write(range, &integers.as_flattened()[..count]) << ENDPOINTS_START
        | second_plane
        | write(weights, &levels[..16 * planes]).reverse_bits()
}

/// Each channel's value at the two ends.
fn pairs<const N: usize>(line: &Line<N>) -> [[u8; 2]; N] {
    array::from_fn(|channel| line.ends.map(|end| end[channel]))
}

/// The first 11 bits of a block that has a grid of 4×4 weights.
fn block_mode(weights: Range, planes: usize) -> usize {
    let (selector, is_precise) = (weights.0 % 6 + 2, weights.0 / 6);
    selector >> 1 | (selector & 1) << 4 | 2 << 5 | is_precise << 9 | (planes - 1) << 10
}
