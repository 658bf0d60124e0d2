//! Blocks of BC7 in two of its modes: 6 for opaque colour in 16 steps, and 5 for colour and alpha
//! in 4 steps each.

use std::array;

use super::line::{Line, ends, span, split};
use crate::s3tc::LEVELS;

const OPAQUE: Line<1> = Line { ends: [[255]; 2], levels: [0; 16], top: 3 };

pub(super) fn block(pixels: &[[u8; 4]; 16]) -> u128 {
    let (colors, alphas) = split(pixels);
    let color_ends = ends(&colors);
    // An opaque block of mode 6 has only odd endpoints, and so no black.
    if alphas == [[255]; 16] && span(color_ends) > 3 {
        let odd = color_ends.map(|end| end.map(|value| value | 1));
        return mode_6(Line::between(odd, &colors, 15));
    }
    let seven_bits = color_ends.map(|end| end.map(|value| value & !1 | value >> 7));
    mode_5(Line::between(seven_bits, &colors, 3), Line::between(ends(&alphas), &alphas, 3))
}

/// Turns blocks of BC1 into BC7 with the same indices, which moves no value by more than 3. None
/// if a block has three colours or a transparent pixel.
pub fn bc7_from_bc1(blocks: &[u8]) -> Option<Vec<u8>> {
    let mut converted = Vec::with_capacity(2 * blocks.len());
    for &block in blocks.as_chunks().0 {
        let block = u64::from_le_bytes(block);
        let [first, second] = [block as u16, (block >> 16) as u16];
        let indices: [usize; 16] = array::from_fn(|at| (block >> (32 + 2 * at)) as usize & 3);
        if first < second || first == second && indices.contains(&3) {
            return None;
        }
        let ends = [first, second].map(|color| {
            let [red, green, blue] = [color >> 11, color >> 5 & 63, color & 31];
            [red << 3 | red >> 2, green << 2 | green >> 4, blue << 3 | blue >> 2].map(|it| it as u8)
        });
        let color = Line { ends, levels: indices.map(|index| LEVELS[index]), top: 3 };
        converted.extend(mode_5(color, OPAQUE).to_le_bytes());
    }
    Some(converted)
}

fn mode_5(color: Line<3>, alpha: Line<1>) -> u128 {
    let (color, alpha, mut fields) = (anchored(color), anchored(alpha), Fields::default());
    // The mode, and no rotation of the channels.
    fields.push(1 << 5, 8);
    fields.push_ends(&color, 7);
    fields.push_ends(&alpha, 8);
    fields.push_levels(&color);
    fields.push_levels(&alpha);
    fields.bits
}

fn mode_6(color: Line<3>) -> u128 {
    let (color, mut fields) = (anchored(color), Fields::default());
    fields.push(1 << 6, 7);
    fields.push_ends(&color, 7);
    fields.push_ends(&OPAQUE, 7);
    // The lowest bit of each endpoint.
    fields.push(0b11, 2);
    fields.push_levels(&color);
    fields.bits
}

/// The first pixel's highest bit is not stored, and so must be clear.
fn anchored<const N: usize>(line: Line<N>) -> Line<N> {
    if line.levels[0] > line.top / 2 { line.reversed() } else { line }
}

/// A block that is being written, from its lowest bit.
#[derive(Default)]
struct Fields {
    bits: u128,
    len: u32,
}

impl Fields {
    fn push(&mut self, value: u8, len: u32) {
        self.bits |= u128::from(value) << self.len;
        self.len += len;
    }

    /// The highest `len` bits of each value.
    fn push_ends<const N: usize>(&mut self, line: &Line<N>, len: u32) {
        for channel in 0..N {
            for end in line.ends {
                self.push(end[channel] >> (8 - len), len);
            }
        }
    }

    fn push_levels<const N: usize>(&mut self, line: &Line<N>) {
        for (at, &level) in line.levels.iter().enumerate() {
            self.push(level, line.top.count_ones() - u32::from(at == 0));
        }
    }
}
