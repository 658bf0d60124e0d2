//! Splits blocks into streams.

use super::class::*;
use super::fields::{ALL, Color, Fields};
use super::layout::{FIRST_PREDICTION, Predictor, Row, half, minus};
use super::parse::parse;

pub(super) fn split(blocks: &[u8], columns: usize) -> Vec<Vec<u8>> {
    let mut streams = vec![Vec::new(); STREAMS];
    let (mut row, mut above) = (Row::new(columns), vec![FIRST_PREDICTION; columns]);
    let (mut heads, mut values) = (vec![0; columns], vec![[0; FIELDS]; columns]);
    for blocks in blocks.as_chunks::<16>().0.chunks(columns) {
        for (column, &block) in blocks.iter().enumerate() {
            heads[column] = OTHER as u8;
            if let Some((class, fields)) = parse(u128::from_le_bytes(block)) {
                heads[column] = head(class, fields.flags);
                values[column] = values_of(&CLASSES[class], &fields, &mut above[column]);
            }
        }
        streams[HEADS].extend(&heads);
        row.sort(&heads);
        for (number, class) in CLASSES.iter().enumerate() {
            for (field, width) in class.widths().into_iter().enumerate().filter(|it| it.1 > 0) {
                let stream = &mut streams[class.streams[field]];
                for &column in row.columns_of(number) {
                    // Quicker than a copy of any length.
                    stream.extend_from_slice(&values[column as usize][field].to_le_bytes());
                    stream.truncate(stream.len() - 8 + width);
                }
            }
        }
        for &column in row.columns_of(OTHER) {
            streams[OTHERS].extend(blocks[column as usize]);
        }
    }
    streams
}

/// A block's byte in the first stream.
pub(super) fn head(class: usize, flags: u8) -> u8 {
    class as u8 | flags << 4
}

/// What the streams hold for a block. It moves `prediction` on to the block below.
pub(super) fn values_of(class: &Class, fields: &Fields, prediction: &mut Color) -> [u64; FIELDS] {
    let (mut values, predictor) = ([0; FIELDS], Predictor::new(class, fields));
    values[PARTITION] = fields.partition.into();
    values[LEVELS..].copy_from_slice(&fields.levels);
    for (subset, &[low, high]) in fields.endpoints[..class.subsets].iter().enumerate() {
        let span = minus(high, low);
        let middle = (low + half(span)) & ALL;
        let mut without_green = |color: Color, field: usize| {
            let green = color >> 16 & 0xff;
            values[field] |= green << (8 * subset);
            minus(color, green * predictor.with_green)
        };
        let rest = without_green(minus(middle, predictor.narrow(*prediction)), GREEN_MIDDLE)
            | without_green(span, GREEN_SPAN) << 8;
        let blue_shift = if class.is_solid() { 8 } else { 16 };
        values[CHROMA] |= (rest & 0xffff | (rest >> 32 & 0xffff) << blue_shift) << (32 * subset);
        values[ALPHA] |= rest >> 48 << (16 * subset);
        *prediction = predictor.widen(middle);
    }
    values
}
