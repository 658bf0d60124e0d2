//! Splits blocks into streams. The encoder uses the same code to learn what blocks cost.

use std::cmp::Reverse;
use std::collections::HashMap;

use super::{Color, Fields, Stream, kind};
use crate::astc::header::{Colors, EndpointMode, HEADER_BITS, endpoint_room, grid_of, solid_block};

/// The furthest back that a pattern can be taken from, except the block above.
pub(in crate::astc) const MAX_DISTANCE: usize = 255;
const HASH_BITS: u32 = 15;

pub(super) fn split(blocks: &[u8], columns: usize) -> Vec<Vec<u8>> {
    let blocks = blocks.as_chunks().0.iter().map(|block| u128::from_le_bytes(*block));
    let mut streams = vec![Vec::new(); Stream::COUNT];
    let mut listed = HashMap::new();
    for (kind, header) in (kind::FIRST_HEADER..=u8::MAX).zip(commonest_headers(blocks.clone())) {
        streams[Stream::Headers as usize].extend(&header.to_le_bytes()[..3]);
        listed.insert(header, (kind, Fields::of(header)));
    }
    let mut splitter = Splitter::new(columns);
    for block in blocks {
        let header = header_of(block).and_then(|header| listed.get(&header));
        let (own_kind, fields) = header.copied().unwrap_or_default();
        let put = |stream, symbol| streams[stream as usize].push(symbol);
        let kind = splitter.push(block, fields.as_ref(), put);
        let kind = if kind == kind::FIRST_HEADER { own_kind } else { kind };
        streams[Stream::Kinds as usize].push(kind);
    }
    streams
}

fn header_of(block: u128) -> Option<u32> {
    let start = block as u32 % (1 << HEADER_BITS);
    let grid = grid_of(block)?;
    let channel = (block >> (HEADER_BITS + endpoint_room(&grid))) as u32 & 3;
    Some(if grid.planes == 2 { start | (channel << HEADER_BITS) } else { start })
}

fn commonest_headers(blocks: impl Iterator<Item = u128>) -> Vec<u32> {
    let mut headers: Vec<_> = blocks.filter_map(header_of).collect();
    headers.sort_unstable();
    let mut runs: Vec<_> = headers.chunk_by(|a, b| a == b).collect();
    runs.sort_by_key(|run| Reverse(run.len()));
    runs.iter().map(|run| run[0]).collect()
}

#[derive(Clone, Copy)]
struct Earlier {
    block: u128,
    pattern: Option<u128>,
    color: Color,
}

/// Splits blocks one after another.
pub(in crate::astc) struct Splitter {
    columns: usize,
    count: usize,
    /// A ring of the latest blocks, whose length is a power of two.
    earlier: Vec<Earlier>,
    /// By a pattern's hash, the low bits of the index of the last block that had it.
    last_seen: Vec<u16>,
}

impl Splitter {
    pub(in crate::astc) fn new(columns: usize) -> Self {
        let blank = Earlier { block: 0, pattern: None, color: Color::FIRST };
        let earlier = vec![blank; columns.max(MAX_DISTANCE).next_power_of_two()];
        Self { columns, count: 0, earlier, last_seen: vec![0; 1 << HASH_BITS] }
    }

    /// The next block's prediction.
    pub(in crate::astc) fn prediction(&self) -> [u8; 4] {
        let before = self.back(1).map_or(Color::FIRST, |before| before.color);
        Color::predicted(before, self.back(self.columns).map(|above| above.color)).channels()
    }

    /// Gives a block's symbols to `put`, and returns its kind, with every header as the first.
    /// `fields` are those of its header, if that is listed.
    pub(in crate::astc) fn push(
        &mut self,
        block: u128,
        fields: Option<&Fields>,
        put: impl FnMut(Stream, u8),
    ) -> u8 {
        let same = |distance| self.back(distance).copied().filter(|other| other.block == block);
        let (kind, earlier) = match (same(1), same(self.columns)) {
            (Some(before), _) => (kind::SAME_AS_BEFORE, before),
            (_, Some(above)) => (kind::SAME_AS_ABOVE, above),
            _ => self.split_new(block, fields, put),
        };
        if let Some(pattern) = earlier.pattern {
            self.last_seen[hash(pattern)] = self.count as u16;
        }
        let slot = self.count & (self.earlier.len() - 1);
        self.earlier[slot] = earlier;
        self.count += 1;
        kind
    }

    fn split_new(
        &self,
        block: u128,
        fields: Option<&Fields>,
        mut put: impl FnMut(Stream, u8),
    ) -> (u8, Earlier) {
        let prediction = self.prediction();
        let done = |kind, pattern, color: [u8; 4]| {
            let lanes = color.iter().rev().fold(0, |sum, &value| (sum << 16) | u64::from(value));
            (kind, Earlier { block, pattern, color: Color(lanes) })
        };
        let color = [64, 80, 96, 112].map(|shift| (block >> shift) as u8);
        if block == solid_block(color) {
            split_solid(color, prediction, put);
            return done(kind::SOLID, None, color);
        }
        let endpoints = |fields: &Fields| (block & fields.endpoint_mask) >> HEADER_BITS;
        let has_clear_room = |fields: &&Fields| {
            fields.plain.is_none_or(|mode| endpoints(fields) >> (8 * mode.value_count()) == 0)
        };
        let Some(fields) = fields.filter(has_clear_room) else {
            block.to_le_bytes().into_iter().for_each(|byte| put(Stream::Verbatim, byte));
            return done(kind::VERBATIM, None, prediction);
        };
        let pattern = block & !fields.endpoint_mask;
        let kind = if let Some(distance) = self.distance_to(pattern) {
            put(Stream::Distance, distance);
            kind::EARLIER_PATTERN
        } else {
            let (mut weights, bits) =
                (block & fields.weight_mask, fields.weight_stream.symbol_bits());
            for _ in 0..fields.weight_symbols {
                put(fields.weight_stream, (weights >> (128 - bits)) as u8);
                weights <<= bits;
            }
            kind::FIRST_HEADER
        };
        let Some(mode) = fields.plain else {
            for &byte in &endpoints(fields).to_le_bytes()[..fields.verbatim_len] {
                put(Stream::Verbatim, byte);
            }
            return done(kind, Some(pattern), prediction);
        };
        let values = (endpoints(fields) as u64).to_le_bytes();
        done(kind, Some(pattern), split_plain(mode, values, prediction, put))
    }

    /// The symbol for an earlier block with this pattern.
    fn distance_to(&self, pattern: u128) -> Option<u8> {
        let has_it = |distance| self.back(distance).is_some_and(|it| it.pattern == Some(pattern));
        if !has_it(1) && has_it(self.columns) {
            return Some(0);
        }
        let distance = (self.count as u16).wrapping_sub(self.last_seen[hash(pattern)]);
        u8::try_from(distance).ok().filter(|&distance| has_it(distance.into()))
    }

    fn back(&self, distance: usize) -> Option<&Earlier> {
        let index = self.count.checked_sub(distance).filter(|_| distance > 0)?;
        Some(&self.earlier[index & (self.earlier.len() - 1)])
    }
}

fn hash(pattern: u128) -> usize {
    const ODD: u64 = 0x9e37_79b9_7f4a_7c15;
    let folded = (pattern >> 64) as u64 ^ (pattern as u64).wrapping_mul(ODD);
    ((folded ^ (folded >> 32)).wrapping_mul(ODD) >> (64 - HASH_BITS)) as usize
}

/// Gives the symbols of a solid block.
pub(in crate::astc) fn split_solid(
    color: [u8; 4],
    prediction: [u8; 4],
    mut put: impl FnMut(Stream, u8),
) {
    put_differences(color, prediction, [Stream::Luma, Stream::Chroma], &mut put);
    put(Stream::Alpha, color[3].wrapping_sub(prediction[3]));
}

/// Gives the symbols of plain endpoints, and returns their block's colour.
#[inline]
pub(in crate::astc) fn split_plain(
    mode: EndpointMode,
    values: [u8; 8],
    prediction: [u8; 4],
    mut put: impl FnMut(Stream, u8),
) -> [u8; 4] {
    let mut high = match mode.colors {
        Colors::Direct => [values[1], values[3], values[5], u8::MAX],
        Colors::Scaled => [values[0], values[1], values[2], u8::MAX],
        Colors::Grey => [values[1], values[1], values[1], u8::MAX],
    };
    if mode.colors == Colors::Grey {
        put(Stream::Luma, high[0].wrapping_sub(prediction[0]));
        put(Stream::Span, high[0].wrapping_sub(values[0]));
    } else {
        put_differences(high, prediction, [Stream::Luma, Stream::Chroma], &mut put);
    }
    if mode.colors == Colors::Direct {
        let low = [values[0], values[2], values[4], 0];
        put_differences(high, low, [Stream::Span, Stream::ChromaSpan], &mut put);
    } else if mode.colors == Colors::Scaled {
        put(Stream::Scale, values[3]);
    }
    if mode.has_alpha {
        high[3] = values[mode.color_count() + 1];
        put(Stream::Alpha, high[3].wrapping_sub(prediction[3]));
        put(Stream::AlphaSpan, high[3].wrapping_sub(values[mode.color_count()]));
    }
    high
}

#[inline]
fn put_differences(
    color: [u8; 4],
    base: [u8; 4],
    [luma, chroma]: [Stream; 2],
    put: &mut impl FnMut(Stream, u8),
) {
    let difference = |channel: usize| color[channel].wrapping_sub(base[channel]);
    put(luma, difference(0));
    put(chroma, difference(1).wrapping_sub(difference(0)));
    put(chroma, difference(2).wrapping_sub(difference(1)));
}
