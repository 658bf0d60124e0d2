//! Encodes one channel as EAC.

use std::array;

use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch, f32x16};

use super::indices::cheapest;
use super::{Pixels, near_zero};
use crate::decode::eac::STEPS;
use crate::etc::layout::{EAC_BASE, Predictor};
use crate::rate::ByteModel;

/// The least multiplier of the table that has a step of 0.
const FLAT: u8 = 0x1d;
/// The palettes that are tried, by their range over the block's. A wide one uses few of its
/// indices, which then pack well.
const WIDTHS: [f32; 5] = [0.85, 1.0, 1.15, 1.6, 3.0];

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Precision {
    /// ETC2's alpha.
    Byte,
    /// R11, in which a multiplier of 0 means an eighth.
    Eleven,
}

impl Precision {
    /// What a base and a multiplied step decode to, from 0 to 255.
    #[inline(always)]
    fn value(self, base: f32, multiplier: f32, step: f32) -> f32 {
        let value = match self {
            Self::Byte => base + multiplier * step,
            Self::Eleven => (base + 0.5 + multiplier.max(0.125) * step) * (8.0 * 255.0 / 2047.0),
        };
        value.clamp(0.0, 255.0)
    }
}

#[derive(Clone, Copy)]
struct Part {
    base: u8,
    /// The multiplier above the table.
    control: u8,
    pairs: [u8; 8],
    cost: f32,
}

pub(super) struct EacEncoder {
    channel: usize,
    precision: Precision,
    /// For each index, its step in each table.
    steps: [[f32; 16]; 8],
    predictor: Predictor<EAC_BASE>,
    bases: ByteModel,
    controls: ByteModel,
    pairs: ByteModel,
}

impl EacEncoder {
    pub(super) fn new(columns: usize, channel: usize, precision: Precision) -> Self {
        let steps = array::from_fn(|index| {
            STEPS.map(|steps| if index < 4 { steps[index] } else { !steps[index - 4] } as f32)
        });
        Self {
            channel,
            precision,
            steps,
            predictor: Predictor::new(columns),
            bases: ByteModel::new(|symbol| near_zero(symbol, 256)),
            controls: ByteModel::new(|control| 1.0 / f32::from(1 + control / 16)),
            pairs: ByteModel::new(|pair| if pair < 64 { 1.0 } else { 1e-6 }),
        }
    }

    pub(super) fn next(&mut self, pixels: &Pixels, lambda: f32) -> u64 {
        let values = pixels.map(|pixel| f32::from(pixel[self.channel]));
        let bytes = pixels.map(|pixel| pixel[self.channel]);
        let (least, most) =
            bytes.iter().fold((255, 0), |(least, most), &it| (it.min(least), it.max(most)));
        let best = if least == most && (self.precision == Precision::Byte || lambda < 0.5) {
            self.exact(least)
        } else {
            let mean = (values.iter().sum::<f32>() / 16.0 + 0.5) as u8;
            let mut best = self.part(&values, mean, FLAT, lambda);
            for width in WIDTHS {
                let (base, control) =
                    self.palette(&values, [least, most].map(f32::from), width, lambda);
                let part = self.part(&values, base, control, lambda);
                if part.cost < best.cost {
                    best = part;
                }
            }
            best
        };
        self.bases.add(best.base.wrapping_sub(self.predictor.next() as u8));
        self.controls.add(best.control);
        best.pairs.iter().for_each(|&pair| self.pairs.add(pair));
        self.predictor.push(best.base.into());
        let start = u64::from(u16::from_be_bytes([best.base, best.control]));
        best.pairs.iter().fold(start, |part, &pair| (part << 6) | u64::from(pair))
    }

    /// A part whose pixels are all this value.
    fn exact(&self, value: u8) -> Part {
        // R11's bases stand for a little more than a dark value, and a little less than a bright
        // one.
        let (control, index) = match (self.precision, value) {
            (Precision::Byte, _) | (_, 64..192) => (FLAT, 4),
            (_, 0) => (FLAT, 0),
            (_, 255) => (FLAT, 5),
            (_, ..64) => (FLAT & 15, 2),
            _ => (FLAT & 15, 6),
        };
        Part { base: value, control, pairs: [index * 9; 8], cost: 0.0 }
    }

    /// The best base and control for a palette of about this width. Each lane tries one table.
    fn palette(
        &self,
        values: &[f32; 16],
        [least, most]: [f32; 2],
        width: f32,
        lambda: f32,
    ) -> (u8, u8) {
        let lowest = if self.precision == Precision::Byte { 1.0 } else { 0.0 };
        let (bases, multipliers, errors) = dispatch!(Level::new(), simd => {
            let ranges = f32x16::load_array(simd, self.steps[7]) - f32x16::load_array(simd, self.steps[3]);
            let multipliers = f32x16::splat(simd, (most - least) * width) / ranges;
            let multipliers = multipliers.round_ties_even().max(lowest).min(15.0);
            // Every table's steps are even about −0.5.
            let bases = ((multipliers + (least + most)) * 0.5).round_ties_even().min(255.0);
            let mut palette = [[0.0; 16]; 8];
            for (entries, steps) in palette.iter_mut().zip(&self.steps) {
                for table in 0..16 {
                    entries[table] = self.precision.value(bases[table], multipliers[table], steps[table]);
                }
            }
            let mut errors = f32x16::splat(simd, 0.0);
            for &value in values {
                let mut nearest = f32x16::splat(simd, 255.0);
                for entries in &palette {
                    nearest = nearest.min((f32x16::load_array_ref(simd, entries) - value).abs());
                }
                errors += nearest * nearest;
            }
            (bases.to_array(), multipliers.to_array(), errors.to_array())
        });
        let choice =
            |table: usize| (bases[table] as u8, multipliers[table] as u8 * 16 + table as u8);
        let cost =
            |&table: &usize| (errors[table] + lambda * self.header_bits(choice(table))).to_bits();
        choice((0..16).min_by_key(cost).unwrap_or_default())
    }

    /// Chooses the indices.
    fn part(&self, values: &[f32; 16], base: u8, control: u8, lambda: f32) -> Part {
        let (multiplier, table) = (f32::from(control / 16), usize::from(control % 16));
        let palette: [f32; 8] = array::from_fn(|index| {
            self.precision.value(base.into(), multiplier, self.steps[index][table])
        });
        let mut part =
            Part { base, control, pairs: [0; 8], cost: lambda * self.header_bits((base, control)) };
        for (pair, values) in part.pairs.iter_mut().zip(values.as_chunks::<2>().0) {
            let errors = values.map(|value| palette.map(|entry| (entry - value) * (entry - value)));
            let (symbol, cost) = cheapest(&errors, &self.pairs, lambda);
            *pair = symbol;
            part.cost += cost;
        }
        part
    }

    fn header_bits(&self, (base, control): (u8, u8)) -> f32 {
        self.bases.bits(base.wrapping_sub(self.predictor.next() as u8))
            + self.controls.bits(control)
    }
}
