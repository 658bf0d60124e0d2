//! What each choice costs in the packed streams, learnt from the blocks so far.

use std::array;

use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch, f32x16};

use super::block::Block;
use super::catalog::{Catalog, Mode, Structure};
use super::lanes::{LANES, Lanes, NEVER, lane_numbers, tag_of, tagged};
use crate::astc::header::EndpointMode;
use crate::astc::layout::split::{Splitter, split_plain};
use crate::astc::layout::{Fields, Stream, kind};
use crate::astc::sequence::number;
use crate::rate::{ByteModel, log2};

/// The most blocks between two updates of what the modes cost.
const PERIOD: usize = 512;
/// About what a byte costs that is stored as it is.
const VERBATIM_BITS: f32 = 7.5;

pub(super) struct Rates {
    catalog: &'static Catalog,
    splitter: Splitter,
    streams: [ByteModel; Stream::COUNT],
    /// The mean cost of each stream's latest symbols.
    mean_bits: [f32; Stream::COUNT],
    /// How often the mode in each slot was used with weights of its own.
    uses: Vec<f32>,
    total_uses: f32,
    /// For each slot, what a block in its mode costs on average.
    typical_bits: Vec<Lanes>,

    blocks: usize,
}

impl Rates {
    /// `lambda` is the image's mean.
    pub(super) fn new(
        catalog: &'static Catalog,
        texels: usize,
        columns: usize,
        lambda: f32,
    ) -> Self {
        let streams = Stream::ALL.map(|stream| prior(stream, texels as f32, lambda));
        let mean_bits =
            Stream::ALL.map(|stream| if Stream::WEIGHTS.contains(&stream) { 7.7 } else { 4.0 });
        let mut rates = Self {
            catalog,
            splitter: Splitter::new(columns),
            streams,
            mean_bits,
            uses: vec![0.25; catalog.slot_vectors() * LANES],
            total_uses: 16.0,
            typical_bits: vec![[0.0; LANES]; catalog.slot_vectors()],

            blocks: 0,
        };
        rates.update_modes();
        rates
    }

    /// The colour that the next block's is stored as a difference from.
    pub(super) fn prediction(&self) -> [u8; 4] {
        self.splitter.prediction()
    }

    #[inline]
    pub(super) fn bits(&self, stream: Stream, symbol: u8) -> f32 {
        self.streams[stream as usize].bits(symbol)
    }

    pub(super) fn typical_bits(&self) -> &[Lanes] {
        &self.typical_bits
    }

    pub(super) fn kind_bits(&self, kind: u8) -> f32 {
        self.bits(Stream::Kinds, kind)
    }

    /// The cost of a block with two partitions, which is stored as it is.
    pub(super) fn parted_bits(&self) -> f32 {
        self.kind_bits(kind::VERBATIM) + 16.0 * VERBATIM_BITS
    }

    /// The cost of naming a mode.
    pub(super) fn mode_bits(&self, mode: &Mode) -> f32 {
        let any = self.kind_bits(kind::FIRST_HEADER) - 1.0;
        any + log2(self.total_uses) - log2(self.uses[mode.slot])
    }

    /// The cost of a mode's weights, at these levels.
    pub(super) fn weight_bits(&self, mode: &Mode, levels: &[u8]) -> f32 {
        let weights = mode.weights;
        let Some(group) = weights.group else {
            return mode.grid.bit_len().next_multiple_of(8) as f32;
        };
        let symbol = |levels: &[u8]| {
            weights.symbols[number(levels.iter().map(|&level| level.into()), weights.count)]
        };
        levels.chunks(group).map(|levels| self.bits(weights.stream, symbol(levels))).sum()
    }

    /// The integer near `target` with the least `curvature × error² + lambda × bits`.
    pub(super) fn quantise(&self, stream: Stream, target: f32, curvature: f32, lambda: f32) -> i32 {
        let table = self.streams[stream as usize].table();
        let first = (target + 1024.5) as i32 - 1024 - LANES as i32;
        let start = first as usize % 256;
        let bits: [f32; 2 * LANES] = match table[start..].first_chunk() {
            Some(bits) => *bits,
            None => array::from_fn(|at| table[(start + at) % 256]),
        };
        let best = dispatch!(Level::new(), simd => {
            let mut best = f32x16::splat(simd, NEVER);
            for at in [0, LANES] {
                let error = lane_numbers(simd).cast_signed().to_float::<f32x16<_>>()
                    + ((first + at as i32) as f32 - target);
                let rate = f32x16::from_slice(simd, &bits[at..at + LANES]) * lambda;
                best = best.min(tagged(simd, error * error * curvature + rate, at));
            }
            best.reduce_min()
        });
        first + tag_of(best) as i32
    }

    /// Learns from the next block.
    pub(super) fn add(&mut self, block: &Block, bits: u128) {
        let mode = if let Block::Whole(pattern, _) = block { Some(pattern.mode) } else { None };
        let fields = mode.and_then(|mode| Fields::of(mode.header));
        let kind = self.splitter.push(bits, fields.as_ref(), |stream, symbol| {
            let (model, mean) =
                (&mut self.streams[stream as usize], &mut self.mean_bits[stream as usize]);
            *mean += (model.bits(symbol) - *mean) / 512.0;
            model.add(symbol);
        });
        self.streams[Stream::Kinds as usize].add(kind);
        if let Some(mode) = mode.filter(|_| kind == kind::FIRST_HEADER) {
            self.uses[mode.slot] += 1.0;
            self.total_uses += 1.0;
        }
        self.blocks += 1;
        if self.blocks.is_multiple_of(PERIOD) || self.blocks >= 32 && self.blocks.is_power_of_two()
        {
            self.update_modes();
        }
    }

    fn update_modes(&mut self) {
        let plain_bits = EndpointMode::ALL.map(|mode| {
            // Rounding a value to a cheap one adds an error that is worth about half a bit.
            let mut bits = 0.0;
            split_plain(mode, [0; 8], [0; 4], |stream, _| {
                bits += self.mean_bits[stream as usize] + 0.5
            });
            bits
        });
        for mode in &self.catalog.modes {
            let stream = mode.weights.stream;
            let symbols = mode.grid.bit_len().div_ceil(8) as f32;
            let endpoints = match mode.coarse_colors() {
                Some(_) => mode.room as f32,
                None => plain_bits[mode.endpoints.index()],
            };
            let bits = match mode.structure {
                Structure::TwoParts => self.parted_bits(),
                _ => self.mode_bits(mode) + symbols * self.mean_bits[stream as usize] + endpoints,
            };
            self.typical_bits.as_flattened_mut()[mode.slot] = bits;
        }
    }
}

/// A stream's costs before any block is seen. Endpoints start out cheap only at multiples of the
/// step that suits `lambda`, as the encoder would otherwise be slow to settle on a few values.
fn prior(stream: Stream, texels: f32, lambda: f32) -> ByteModel {
    // The squared error in each texel from an error of 1 in the symbol, and the symbols' spread.
    let (curvature, spread) = match stream {
        Stream::Luma => (3.0, 12.0),
        Stream::Chroma => (0.6, 3.0),
        Stream::Span => (0.2, 48.0),
        Stream::ChromaSpan => (0.05, 6.0),
        Stream::Scale => (0.04, 48.0),
        Stream::Alpha => (1.0, 16.0),
        Stream::AlphaSpan => (0.08, 48.0),
        Stream::Kinds => {
            return ByteModel::new(|kind| match kind {
                kind::FIRST_HEADER => 12.0,
                ..kind::FIRST_HEADER => 1.0,
                _ => 1e-6,
            });
        }
        _ => return ByteModel::new(|_| 1.0),
    };
    // Rounding is cheapest when its squared error, a twelfth of a step's, is about 0.7 of a bit.
    let step = (((8.0 * lambda / (curvature * texels)).sqrt() + 0.5) as i32).clamp(1, 16);
    ByteModel::new(|symbol| {
        let value = match stream {
            Stream::Scale => 255 - i32::from(symbol),
            Stream::Span => i32::from(symbol),
            _ => i32::from(symbol.cast_signed()),
        };
        let nearness = 1.0 / (1.0 + (value * value) as f32 / (spread * spread));
        if value % step == 0 { nearness } else { nearness * 0.03 }
    })
}
