//! The modes that ETC2 adds to ETC1, which the layout stores whole. A part selects one by a sum of
//! base and offset that is out of range.

use std::array;

use super::Pixels;
use super::color::index_bits;
use crate::decode::etc2::{DISTANCES, widen};

const DIFFERENTIAL: u64 = 1 << 33;
/// Hues that are nearer than this, out of 255, are within the rounding of the T and H modes.
const MIN_HUE_RANGE: i32 = 16;

/// The planar mode, for gradients: the least-squares plane of each channel.
pub(super) fn planar(pixels: &Pixels) -> Option<u64> {
    let [[ro, rh, rv], [go, gh, gv], [bo, bh, bv]] =
        [(0, 63.0), (1, 127.0), (2, 63.0)].map(|(c, top)| {
            let (mut sum, mut across, mut down) = (0, 0, 0);
            for (at, pixel) in (0..).zip(pixels) {
                let value = i32::from(pixel[c]);
                (sum, across, down) = (
                    sum + value,
                    across + value * (at / 4 * 2 - 3),
                    down + value * (at % 4 * 2 - 3),
                );
            }
            let (across, down) = (across as f32 / 40.0, down as f32 / 40.0);
            let origin = sum as f32 / 16.0 - 1.5 * (across + down);
            [origin, origin + 4.0 * across, origin + 4.0 * down]
                .map(|value| (value * top / 255.0 + 0.5).clamp(0.0, top) as u64)
        });
    let origin = (ro << 57)
        | ((go >> 6) << 56)
        | ((go & 63) << 49)
        | ((bo >> 5) << 48)
        | (((bo >> 3) & 3) << 43)
        | ((bo & 7) << 39);
    let right = ((rh >> 1) << 34) | ((rh & 1) << 32) | (gh << 25) | (bh << 19);
    let part = origin | right | (rv << 13) | (gv << 6) | bv | DIFFERENTIAL;
    Some(overflowing(in_range(in_range(part, 56), 48), 40))
}

/// The T or the H mode, for a block of two hues. It gives none if the block has one.
pub(super) fn two_colors(pixels: &Pixels) -> Option<u64> {
    let colors = pixels.map(|[r, g, b, _]| [r, g, b].map(i32::from));
    let range_of = |hues: &[i32; 16]| {
        hues.iter().fold([255, -255], |[least, most], &hue| [hue.min(least), hue.max(most)])
    };
    let hues = [0, 1, 2].map(|c| colors.map(|color| color[c] - color[(c + 1) % 3]));
    let (hues, [least, most]) = hues
        .iter()
        .map(|hues| (hues, range_of(hues)))
        .max_by_key(|(_, [least, most])| most - least)?;
    if most - least < MIN_HUE_RANGE {
        return None;
    }
    let means = [false, true].map(|side| {
        let members =
            || colors.iter().zip(hues).filter(|&(_, hue)| (2 * hue > least + most) == side);
        let count = members().count() as i32;
        array::from_fn(|c| {
            (2 * members().map(|(color, _)| color[c]).sum::<i32>() + 17 * count) / (34 * count)
        })
    });
    // For each mean and pixel, the error of the mean, and how much brighter the pixel is.
    let offsets = means.map(|mean: [i32; 3]| {
        colors.map(|color| {
            let [r, g, b] = array::from_fn(|c| color[c] - widen(mean[c], 4));
            (r * r + g * g + b * b, r + g + b)
        })
    });
    let choices = (0..DISTANCES.len()).flat_map(|distance| {
        [(true, 0), (true, 1), (false, 0)].map(|(is_t, first)| (is_t, first, distance))
    });
    // In the H mode, the order of the colours holds the lowest bit of the distance.
    let choices = choices.map(|(is_t, first, distance)| {
        let is_swapped = !is_t && (means[0] >= means[1]) != (distance % 2 == 1);
        Choice { is_t, first: first + usize::from(is_swapped), distance }
    });
    let errors = |choice: &Choice, at: usize| {
        choice.palette().map(|(mean, step)| {
            let (error, brighter) = offsets[mean][at];
            error + step * (3 * step - 2 * brighter)
        })
    };
    let error = |choice: &Choice| {
        (0..16).map(|at| errors(choice, at).into_iter().fold(i32::MAX, i32::min)).sum::<i32>()
    };
    let best = choices.min_by_key(error)?;
    let index = |at| {
        (0..).zip(errors(&best, at)).min_by_key(|&(_, error)| error).map_or(0, |(index, _)| index)
    };
    Some((0..16).fold(best.header(means), |part, at| part | index_bits(at, index(at))))
}

struct Choice {
    is_t: bool,
    /// Which of the two means is the first colour.
    first: usize,
    distance: usize,
}

impl Choice {
    /// For each index, a mean and a step in brightness from it.
    #[inline]
    fn palette(&self) -> [(usize, i32); 4] {
        let (first, second, step) = (self.first, 1 - self.first, DISTANCES[self.distance]);
        if self.is_t {
            [(first, 0), (second, step), (second, 0), (second, -step)]
        } else {
            [(first, step), (first, -step), (second, step), (second, -step)]
        }
    }

    fn header(&self, means: [[i32; 3]; 2]) -> u64 {
        let [[r, g, b], [r2, g2, b2]] =
            [self.first, 1 - self.first].map(|at| means[at].map(|value| value as u64));
        let (second, distance) = ((r2 << 8) | (g2 << 4) | b2, self.distance as u64);
        if self.is_t {
            let first = ((r >> 2) << 59) | ((r & 3) << 56) | (g << 52) | (b << 48);
            return overflowing(
                first
                    | (second << 36)
                    | ((distance >> 1) << 34)
                    | ((distance & 1) << 32)
                    | DIFFERENTIAL,
                56,
            );
        }
        let first =
            (r << 59) | ((g >> 1) << 56) | ((g & 1) << 52) | ((b >> 3) << 51) | ((b & 7) << 47);
        let part = first
            | (second << 35)
            | ((distance >> 2) << 34)
            | (((distance >> 1) & 1) << 32)
            | DIFFERENTIAL;
        overflowing(in_range(part, 56), 48)
    }
}

/// Sets the unused top bit of the byte at bit `at`, so that its base and offset are in range.
fn in_range(part: u64, at: u32) -> u64 {
    part | (((!part >> (at + 6)) & 1) << (at + 7))
}

/// Sets the unused bits 2, 5, 6 and 7 of that byte, so that they are out of range.
fn overflowing(part: u64, at: u32) -> u64 {
    let (base, offset) = ((part >> (at + 3)) & 3, (part >> at) & 3);
    part | (if base + offset < 4 { 0x04 } else { 0xe0 } << at)
}
