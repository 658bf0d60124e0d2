//! Joins the streams of BC1's blocks, [a batch at a time](crate::s3tc::join).

use std::hint::cold_path;

use super::layout::ESCAPE;
use crate::s3tc::join::{Array, Batch, Part, advance, count};
use crate::s3tc::reference::Reference;
use crate::s3tc::transpose;

/// Every other field of the endpoints is moved up by this much, so that each has room above it and
/// all six are added at once. The moved ones lie wholly above the rest, so one shift undoes it.
const SPACING: u32 = 36;
/// The bits that the fields then have.
const FIELDS: u64 = 0xf81f_07e0 | 0x07e0_f81f << SPACING;
/// Where each endpoint's red, green and blue then lie.
const SHIFTS: [[u32; 3]; 2] = [[11 + SPACING, 5, SPACING], [27, 21 + SPACING, 16]];

#[inline(always)]
const fn spaced(endpoints: u32) -> u64 {
    // This is `endpoints | endpoints << SPACING` in one instruction.
    (endpoints as u64).wrapping_mul(1 + (1 << SPACING)) & FIELDS
}

/// What an endpoint's residuals add to the sum of its predictors. That sum is halved and then
/// wraps, so one bit more than a field's own matters.
#[inline(always)]
const fn addend(endpoint: usize, [red, green, blue]: [i32; 3]) -> u64 {
    let [r, g, b] = SHIFTS[endpoint];
    ((green + 2 * red) as u64 & 63) << r
        | ((2 * green) as u64 & 127) << g
        | ((green + 2 * blue) as u64 & 63) << b
}

#[inline(always)]
const fn chroma_addend([a, b, c, d]: [i32; 4]) -> u64 {
    addend(0, [1 - a, 0, 1 - b]) | addend(1, [1 - c, 0, 1 - d])
}

/// The addend of each mean, of each spread and of each byte of chroma. Their sums may overflow,
/// since the top field has only the one spare bit that matters.
static ADDENDS: [[u64; 256]; 3] = {
    const ROUNDING: u64 = spaced(0x0821_0821);
    let (mut addends, mut at) = ([[0; 256]; 3], 0);
    while at < 256 {
        let (byte, green) = (at as i32, (at as i32) << 26 >> 26);
        addends[0][at] = (addend(0, [0, green, 0]) | addend(1, [0, green, 0])) + ROUNDING;
        addends[1][at] = addend(0, [0, green - (green >> 1), 0]) | addend(1, [0, -(green >> 1), 0]);
        addends[2][at] = chroma_addend([byte & 3, byte >> 2 & 3, byte >> 4 & 3, byte >> 6]);
        at += 1;
    }
    addends
};

pub(super) struct ColorBatch {
    /// What each part that is no copy adds to the sum of its predictors.
    addends: Array<u64>,
    /// Those of each part that has its own.
    indices: Array<u32>,
}

pub(super) struct Cursors {
    addends: usize,
    indices: usize,
}

impl ColorBatch {
    #[inline(always)]
    fn part(&self, cursors: &mut Cursors, indices: u32, [left, above]: [u64; 2]) -> Part {
        let addend = self.addends[advance(&mut cursors.addends)];
        let fields = addend.wrapping_add(above).wrapping_add(left) >> 1 & FIELDS;
        let endpoints = (fields | fields >> SPACING) as u32;
        Part { bits: u64::from(endpoints) | u64::from(indices) << 32, predictor: fields }
    }
}

impl Batch for ColorBatch {
    type Streams<'a> = [&'a [u8]; 5];
    type Cursors = Cursors;

    const EMPTY: Self = Self { addends: [0; _], indices: [0; _] };

    fn read(&mut self, references: &[u8], streams: &mut Self::Streams<'_>) -> Option<Cursors> {
        let [means, spreads, chromas, escapes, quads] = streams;
        let len = references.len() - count(references, Reference::is_copy);
        let (means, spreads) = (means.split_off(..len)?, spreads.split_off(..len)?);
        let (chromas, addends) = (chromas.split_off(..len)?, &mut self.addends[..len]);
        for at in 0..len {
            let addend = |table: usize, stream: &[u8]| ADDENDS[table][usize::from(stream[at])];
            let chroma = if chromas[at] == ESCAPE {
                cold_path();
                chroma_addend(escapes.split_off(..4)?.as_array()?.map(i32::from))
            } else {
                addend(2, chromas)
            };
            addends[at] = chroma.wrapping_add(addend(0, means)).wrapping_add(addend(1, spreads));
        }
        let quads = quads.split_off(..4 * count(references, Reference::is_none))?;
        for (indices, &quads) in self.indices.iter_mut().zip(quads.as_chunks().0) {
            *indices = transpose(u32::from_le_bytes(quads));
        }
        Some(Cursors { addends: 0, indices: 0 })
    }

    #[inline(always)]
    fn predictor(part: u64) -> u64 {
        spaced(part as u32)
    }

    #[inline(always)]
    fn own(&self, cursors: &mut Cursors, _: Reference, predictors: [u64; 2]) -> Part {
        let indices = self.indices[advance(&mut cursors.indices)];
        self.part(cursors, indices, predictors)
    }

    #[inline(always)]
    fn referring(&self, cursors: &mut Cursors, referred: u64, predictors: [u64; 2]) -> Part {
        self.part(cursors, (referred >> 32) as u32, predictors)
    }
}
