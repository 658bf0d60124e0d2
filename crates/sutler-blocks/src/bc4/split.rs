//! Turns a part of BC4 into the bytes of its streams.

use super::layout::{STREAMS, middle, spread, sum, with_indices};
use crate::s3tc::lanes::Integers;
use crate::s3tc::reference::Reference;
use crate::s3tc::split::{Context, Streams};
use crate::s3tc::transpose;

/// The first stream of each sort of part. It has the middles, and the next has the spreads.
pub(super) const REFERRING: usize = 1;
pub(super) const COARSE: usize = 3;
pub(super) const FINE: usize = 6;
pub(super) const COARSE_QUADS: usize = 5;
pub(super) const FINE_QUADS: usize = 8;
pub(super) const LOW_BITS: usize = 9;

/// For a row's four indices, a byte of its coarse indices and, above that, its four low bits.
static FIELDS: [u16; 4096] = {
    let (mut fields, mut at) = ([0; 4096], 0_u16);
    while at < 4096 {
        fields[(with_indices(at as u32 & 255, at >> 8) >> 16) as usize] = at;
        at += 1;
    }
    fields
};

/// A part's coarse indices and low bits, row by row.
#[inline]
fn indices(part: u64) -> (u32, u16) {
    (0..4).fold((0, 0), |(coarse, low), y| {
        let row = FIELDS[(part >> (16 + 12 * y)) as usize & 4095];
        (coarse | u32::from(row & 255) << (8 * y), low | row >> 8 << (4 * y))
    })
}

pub(crate) struct ValueStreams;

impl Streams for ValueStreams {
    const COUNT: usize = STREAMS;
    const INDEX_SHIFT: u32 = 16;

    #[inline]
    fn no_reference(part: u64) -> Reference {
        if indices(part).1 == 0 { Reference::NONE } else { Reference::NONE_FINE }
    }

    #[inline]
    fn split(part: u64, context: &Context, mut put: impl FnMut(usize, u8)) {
        let prediction = Prediction::new(context);
        let [middle, spread] = prediction.bytes(part as i32 & 255, part as i32 >> 8 & 255);
        put(prediction.stream, middle as u8);
        put(prediction.stream + 1, spread as u8);
        if prediction.stream == REFERRING {
            return;
        }
        let (coarse, low) = indices(part);
        for quad in transpose(coarse).to_le_bytes() {
            put(prediction.stream + 2, quad);
        }
        if prediction.stream == FINE {
            low.to_le_bytes().into_iter().for_each(|byte| put(LOW_BITS, byte));
        }
    }
}

/// What a part's endpoints are stored against.
pub(super) struct Prediction {
    /// The first of their two streams.
    pub(super) stream: usize,
    pub(super) middle: i32,
    pub(super) spread: i32,
}

impl Prediction {
    #[inline(always)]
    pub(super) fn new(context: &Context) -> Self {
        let (stream, spread) = match context.reference {
            Reference::NONE => (COARSE, 0),
            Reference::NONE_FINE => (FINE, 0),
            _ => (REFERRING, spread(context.referred)),
        };
        Self { stream, middle: middle(context.predictors.map(sum)).into(), spread: spread.into() }
    }

    /// The byte for each of the two streams, in the low bits.
    #[inline(always)]
    pub(super) fn bytes<T: Integers>(&self, first: T, second: T) -> [T; 2] {
        let spread = (first - second) & 255;
        [second + (spread >> 1) - self.middle, spread - self.spread]
    }
}
