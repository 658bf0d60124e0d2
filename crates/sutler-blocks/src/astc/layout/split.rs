//! Splits blocks into streams. The encoder uses the same code to learn what blocks cost.

use std::cmp::Reverse;
use std::collections::HashMap;

use super::{Color, Fields, Stream, kind};
use crate::astc::header::{Colors, EndpointMode, HEADER_BITS, endpoint_room, grid_of, solid_block};

pub(super) fn split(blocks: &[u8], columns: usize) -> Vec<Vec<u8>> {
    let blocks = blocks.as_chunks().0.iter().map(|block| u128::from_le_bytes(*block));
    let mut streams = vec![Vec::new(); Stream::COUNT];
    let mut listed = HashMap::new();
    for (kind, header) in (kind::FIRST_HEADER..=u8::MAX).zip(commonest_headers(blocks.clone())) {
        streams[Stream::Headers as usize].extend(&header.to_le_bytes()[..3]);
        listed.insert(header, (kind, Fields::of(header)));
    }
    let (mut splitter, mut groups) =
        (Splitter::new(columns), [(); 4].map(|()| vec![Vec::new(); Stream::COUNT]));
    for block in blocks {
        let header = header_of(block).and_then(|header| listed.get(&header));
        let (own_kind, fields) = header.copied().unwrap_or_default();
        let group =
            &mut groups[fields.and_then(|it| it.plain).map_or(3, |mode| mode.colors as usize)];
        let kind = splitter.push(block, fields.as_ref(), |stream, symbol| {
            let is_grouped =
                matches!(stream, Stream::Luma | Stream::Chroma | Stream::Span | Stream::ChromaSpan);
            let streams = if is_grouped { &mut *group } else { &mut streams };
            streams[stream as usize].push(symbol);
        });
        let kind = if kind == kind::FIRST_HEADER { own_kind } else { kind };
        streams[Stream::Kinds as usize].push(kind);
    }
    for group in groups {
        streams.iter_mut().zip(group).for_each(|(stream, symbols)| stream.extend(symbols));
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
    let mut counts = HashMap::new();
    for header in blocks.filter_map(header_of) {
        *counts.entry(header).or_insert(0) += 1;
    }
    let mut headers = Vec::from_iter(counts.keys().copied());
    headers.sort_by_key(|header| (Reverse(counts[header]), *header));
    headers
}

#[derive(Clone, Copy)]
struct Earlier {
    block: u128,
    pattern: Option<u128>,
    color: Color,
}

/// Splits blocks one after another.
pub(in crate::astc) struct Splitter {
    before: Option<Earlier>,
    /// The latest block in each column.
    row: Vec<Option<Earlier>>,
    column: usize,
}

impl Splitter {
    pub(in crate::astc) fn new(columns: usize) -> Self {
        Self { before: None, row: vec![None; columns], column: 0 }
    }

    /// The next block's prediction.
    pub(in crate::astc) fn prediction(&self) -> [u8; 4] {
        let before = self.before.map_or(Color::FIRST, |before| before.color);
        Color::predicted(before, self.row[self.column].map(|above| above.color)).channels()
    }

    /// Gives a block's symbols to `put`, and returns its kind, with every header as the first.
    /// `fields` are those of its header, if that is listed.
    pub(in crate::astc) fn push(
        &mut self,
        block: u128,
        fields: Option<&Fields>,
        put: impl FnMut(Stream, u8),
    ) -> u8 {
        let same = |other: Option<Earlier>| other.filter(|other| other.block == block);
        let (kind, earlier) = match (same(self.before), same(self.row[self.column])) {
            (Some(before), _) => (kind::SAME_AS_BEFORE, before),
            (_, Some(above)) => (kind::SAME_AS_ABOVE, above),
            _ => self.split_new(block, fields, put),
        };
        (self.before, self.row[self.column]) = (Some(earlier), Some(earlier));
        self.column = if self.column + 1 == self.row.len() { 0 } else { self.column + 1 };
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
        let endpoints = |fields: &Fields| (block >> HEADER_BITS) & ((1 << fields.room) - 1);
        let has_clear_room = |fields: &&Fields| {
            fields.plain.is_none_or(|mode| endpoints(fields) >> (8 * mode.value_count()) == 0)
        };
        let Some(fields) = fields.filter(has_clear_room) else {
            block.to_le_bytes().into_iter().for_each(|byte| put(Stream::Verbatim, byte));
            return done(kind::VERBATIM, None, prediction);
        };
        let pattern = block ^ (endpoints(fields) << HEADER_BITS);
        let has_it =
            |other: Option<Earlier>| other.is_some_and(|other| other.pattern == Some(pattern));
        let kind = if has_it(self.before) {
            kind::PATTERN_BEFORE
        } else if has_it(self.row[self.column]) {
            kind::PATTERN_ABOVE
        } else {
            let weights = (block & !(u128::MAX >> fields.weight_bits)).to_le_bytes();
            for &byte in &weights[16 - fields.weight_bits.div_ceil(8)..] {
                put(fields.weight_stream, byte);
            }
            kind::FIRST_HEADER
        };
        let Some(mode) = fields.plain else {
            for &byte in &endpoints(fields).to_le_bytes()[..fields.room.div_ceil(8)] {
                put(Stream::Verbatim, byte);
            }
            return done(kind, Some(pattern), prediction);
        };
        let values = (endpoints(fields) as u64).to_le_bytes();
        done(kind, Some(pattern), split_plain(mode, values, prediction, put))
    }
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
