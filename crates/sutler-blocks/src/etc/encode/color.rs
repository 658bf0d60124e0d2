//! Encodes ETC2 colour. Most blocks have two halves, each with a colour and a table of steps in
//! brightness.

use std::array;

use super::indices::cheapest;
use super::{Pixels, near_zero, transposed, whole};
use crate::decode::etc2::{STEPS, widen};
use crate::decode::etc2_rgb;
use crate::etc::layout::{COLOR_BASES, Predictor, WHOLE, color_symbols};
use crate::rate::ByteModel;

/// About what the eight bytes of a whole part cost.
const WHOLE_BITS: f32 = 58.0;
const DIFFERENTIAL: u8 = 2;

#[derive(Clone, Copy)]
struct Part {
    bits: u64,
    /// Each column's four indices, unless the part is whole.
    columns: [u8; 4],
    cost: f32,
}

/// A colour for one half, with its best table.
#[derive(Clone, Copy)]
struct Half {
    color: [i32; 3],
    table: u8,
    error: f32,
}

pub(super) struct ColorEncoder {
    predictor: Predictor<COLOR_BASES>,
    controls: ByteModel,
    greens: ByteModel,
    tints: ByteModel,
    /// Its symbols are the layout's with their bits in another order.
    columns: ByteModel,
}

impl ColorEncoder {
    pub(super) fn new(columns: usize) -> Self {
        let colors =
            ByteModel::new(|symbol| near_zero(symbol >> 3, 32) * near_zero(symbol & 7, 8).sqrt());
        Self {
            predictor: Predictor::new(columns),
            controls: ByteModel::new(|control| if control & DIFFERENTIAL == 0 { 0.2 } else { 1.0 }),
            greens: colors.clone(),
            tints: colors,
            columns: ByteModel::new(|_| 1.0),
        }
    }

    pub(super) fn next(&mut self, pixels: &Pixels, lambda: f32) -> u64 {
        let [beside, stacked] =
            [0, 1].map(|flip| self.with_indices(pixels, self.header(pixels, flip, lambda), lambda));
        let mut best = if stacked.cost < beside.cost { stacked } else { beside };
        let whole_cost = lambda * (self.controls.bits(WHOLE) + WHOLE_BITS);
        for encode in [whole::planar, whole::two_colors] {
            let Some(bits) = (whole_cost < best.cost).then(|| encode(pixels)).flatten() else {
                continue;
            };
            let cost = error_of(bits, pixels) + whole_cost;
            if cost < best.cost {
                best = Part { bits, columns: [0; 4], cost };
            }
        }
        let mut bases = self.predictor.next();
        if let Some((own, [red, green, blue])) = color_symbols(best.bits, bases) {
            bases = own;
            self.controls.add((best.bits >> 32) as u8);
            self.greens.add(green);
            [red, blue].into_iter().for_each(|tint| self.tints.add(tint));
            best.columns.into_iter().for_each(|column| self.columns.add(column));
        } else {
            self.controls.add(WHOLE);
        }
        self.predictor.push(bases);
        best.bits
    }

    /// The best colours and tables for halves that are side by side, or with `flip`, stacked.
    fn header(&self, pixels: &Pixels, flip: u8, lambda: f32) -> Header {
        let halves = [0, 1].map(|half| {
            let place =
                |at: usize| if flip == 1 { at / 2 * 4 + at % 2 + 2 * half } else { at + 8 * half };
            HalfPixels::new(array::from_fn(|at| pixels[place(at)]))
        });
        let predicted = [16, 8, 0].map(|shift| (self.predictor.next() >> shift) as i32 & 31);
        let mut best = (
            Header { halves: [Half { color: [0; 3], table: 0, error: 0.0 }; 2], flags: 0 },
            f32::MAX,
        );
        let mut consider = |halves: [Half; 2], flags: u8| {
            let (header, error) = (Header { halves, flags }, halves[0].error + halves[1].error);
            if error < best.1 {
                let cost = error + lambda * self.header_bits(header.to_bits());
                if cost < best.1 {
                    best = (header, cost);
                }
            }
        };
        let mut is_cramped = false;
        let [first, second] = halves.each_ref().map(|half| half.near(5));
        for first in first.into_iter().chain([halves[0].in_hue_of(predicted)]) {
            for second in second.into_iter().chain([halves[1].in_hue_of(first.color)]) {
                let color = array::from_fn(|c| {
                    second.color[c].clamp(first.color[c] - 4, first.color[c] + 3)
                });
                if color == second.color {
                    consider([first, second], DIFFERENTIAL | flip);
                } else {
                    is_cramped = true;
                }
            }
        }
        if is_cramped {
            let [first, second] = halves.each_ref().map(|half| half.near(4));
            first.into_iter().for_each(|first| {
                second.into_iter().for_each(|second| consider([first, second], flip))
            });
        }
        best.0
    }

    fn header_bits(&self, bits: u64) -> f32 {
        let Some((_, [red, green, blue])) = color_symbols(bits, self.predictor.next()) else {
            return WHOLE_BITS;
        };
        self.controls.bits((bits >> 32) as u8)
            + self.greens.bits(green)
            + self.tints.bits(red)
            + self.tints.bits(blue)
    }

    fn with_indices(&self, pixels: &Pixels, header: Header, lambda: f32) -> Part {
        let color_bits = if header.flags & DIFFERENTIAL == 0 { 4 } else { 5 };
        let palettes: [[[f32; 4]; 3]; 2] = header.halves.map(|half| {
            let [small, large] = STEPS[usize::from(half.table)];
            let entries = |value| {
                [small, large, -small, -large]
                    .map(|step| (widen(value, color_bits) + step).clamp(0, 255) as f32)
            };
            half.color.map(entries)
        });
        let errors = |at: usize| -> [f32; 4] {
            let [r, g, b] = palettes[if header.flags & 1 == 1 { at % 4 / 2 } else { at / 8 }];
            let square = |entry: f32, c: usize| {
                (entry - f32::from(pixels[at][c])) * (entry - f32::from(pixels[at][c]))
            };
            array::from_fn(|index| square(r[index], 0) + square(g[index], 1) + square(b[index], 2))
        };
        let bits = header.to_bits();
        let mut part = Part { bits, columns: [0; 4], cost: lambda * self.header_bits(bits) };
        for (x, column) in part.columns.iter_mut().enumerate() {
            let pairs: [[f32; 16]; 2] = [2, 0].map(|y| {
                let (low, high) = (errors(4 * x + y), errors(4 * x + y + 1));
                array::from_fn(|pair| low[pair % 4] + high[pair / 4])
            });
            let (symbol, cost) = cheapest(&pairs, &self.columns, lambda);
            for y in 0..4 {
                part.bits |= index_bits(4 * x + y, (symbol >> (2 * y)) & 3);
            }
            *column = symbol;
            part.cost += cost;
        }
        part
    }
}

/// One pixel's index, in its places in a part.
pub(super) fn index_bits(at: usize, index: u8) -> u64 {
    ((u64::from(index >> 1) << 16) | u64::from(index & 1)) << at
}

fn error_of(part: u64, pixels: &Pixels) -> f32 {
    let mut tile = [[0; 4]; 16];
    etc2_rgb(&part.to_be_bytes(), &mut tile);
    let square =
        |at: usize, c: usize| u32::from(tile[transposed(at)][c].abs_diff(pixels[at][c])).pow(2);
    (0..16).map(|at| square(at, 0) + square(at, 1) + square(at, 2)).sum::<u32>() as f32
}

/// The first four bytes of a part that has halves.
#[derive(Clone, Copy)]
struct Header {
    halves: [Half; 2],
    flags: u8,
}

impl Header {
    fn to_bits(self) -> u64 {
        let [first, second] = self.halves;
        let [r, g, b] = array::from_fn(|c| match (first.color[c], second.color[c]) {
            (first, second) if self.flags & DIFFERENTIAL == 0 => ((first << 4) | second) as u8,
            (first, second) => ((first << 3) | ((second - first) & 7)) as u8,
        });
        u64::from_be_bytes([
            r,
            g,
            b,
            (first.table << 5) | (second.table << 2) | self.flags,
            0,
            0,
            0,
            0,
        ])
    }
}

/// The eight pixels of one half.
struct HalfPixels {
    mean: [f32; 3],
    /// Each pixel's mean of red, green and blue.
    greys: [f32; 8],
}

impl HalfPixels {
    fn new(pixels: [[u8; 4]; 8]) -> Self {
        let mean = array::from_fn(|c| {
            f32::from(pixels.iter().map(|pixel| u16::from(pixel[c])).sum::<u16>()) / 8.0
        });
        Self {
            mean,
            greys: pixels
                .map(|[r, g, b, _]| f32::from(u16::from(r) + u16::from(g) + u16::from(b)) / 3.0),
        }
    }

    /// Colours of so many bits that are near the mean: a darker, the nearest and a brighter.
    fn near(&self, bits: u32) -> [Half; 3] {
        let top = (1 << bits) - 1;
        [-0.2, 0.5, 1.2].map(|bias| {
            self.with(
                self.mean.map(|mean| ((mean * top as f32 / 255.0 + bias) as i32).min(top)),
                bits,
            )
        })
    }

    /// The colour of five bits that differs from another only in brightness, and so packs best.
    fn in_hue_of(&self, other: [i32; 3]) -> Half {
        let brighter =
            self.mean.iter().sum::<f32>() * (31.0 / 255.0) - other.iter().sum::<i32>() as f32;
        let shift = (brighter / 3.0 + 32.5) as i32 - 32;
        self.with(other.map(|value| (value + shift).clamp(0, 31)), 5)
    }

    /// The error leaves out what is the same for every colour, and ignores clamping.
    fn with(&self, color: [i32; 3], bits: u32) -> Half {
        let wide = color.map(|value| widen(value, bits) as f32);
        let [r, g, b] = array::from_fn(|c| wide[c] - self.mean[c]);
        let tint = ((r - g) * (r - g) + (g - b) * (g - b) + (b - r) * (b - r)) * (8.0 / 3.0);
        let (grey, mut errors) = ((wide[0] + wide[1] + wide[2]) / 3.0, [0.0_f32; 8]);
        // A distance is nearer to the step on its own side of the middle of the two.
        let middles = STEPS.map(|[small, large]| (large + small) as f32 / 2.0);
        let radii = STEPS.map(|[small, large]| (large - small) as f32 / 2.0);
        for pixel in self.greys {
            for table in 0..8 {
                let error = ((pixel - grey).abs() - middles[table]).abs() - radii[table];
                errors[table] += error * error;
            }
        }
        let table = (0..8).min_by_key(|&table| errors[table].to_bits()).unwrap_or_default();
        Half { color, table: table as u8, error: tint + 3.0 * errors[table] }
    }
}
