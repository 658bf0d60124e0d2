//! Joins the streams of BC4's blocks, [a batch at a time](crate::s3tc::join).

use std::ops::Range;

use super::layout::{STREAMS, middle, spread, sum, with_quads};
use crate::s3tc::join::{Array, Batch, Part, advance, count};
use crate::s3tc::reference::Reference;

/// Coarse and fine parts are mixed with no pattern. So that no branch need choose between them,
/// they share arrays, in which the coarse ones are first.
pub(crate) struct ValueBatch {
    /// The indices of each coarse or fine part, in their place in it.
    indices: Array<u64>,
    /// Its endpoints, as they would be if its predicted middle were 0.
    firsts: Array<u8>,
    seconds: Array<u8>,
    /// What the streams hold for each part that has another's indices.
    middles: Array<u8>,
    spreads: Array<u8>,
}

pub(crate) struct Cursors {
    /// For coarse parts, and for fine ones.
    own: [usize; 2],
    referring: usize,
}

impl ValueBatch {
    /// Takes the endpoints of the coarse parts, or of the fine ones.
    #[inline(always)]
    fn read_endpoints(&mut self, places: Range<usize>, streams: [&mut &[u8]; 2]) -> Option<()> {
        let ([middles, spreads], len) = (streams, places.len());
        let (middles, spreads) = (middles.split_off(..len)?, spreads.split_off(..len)?);
        let (firsts, seconds) = (&mut self.firsts[places.clone()], &mut self.seconds[places]);
        for at in 0..len {
            [firsts[at], seconds[at]] = endpoints(middles[at], spreads[at]);
        }
        Some(())
    }
}

impl Batch for ValueBatch {
    type Streams<'a> = [&'a [u8]; STREAMS - 1];
    type Cursors = Cursors;

    const EMPTY: Self =
        Self { indices: [0; _], firsts: [0; _], seconds: [0; _], middles: [0; _], spreads: [0; _] };

    fn read(&mut self, references: &[u8], streams: &mut Self::Streams<'_>) -> Option<Cursors> {
        let [middles, spreads, own @ ..] = streams;
        let coarse = 0..count(references, |it| it == Reference::NONE);
        let fine = coarse.end..count(references, Reference::is_none);
        let len = references.len() - fine.end - count(references, Reference::is_copy);
        self.middles[..len].copy_from_slice(middles.split_off(..len)?);
        self.spreads[..len].copy_from_slice(spreads.split_off(..len)?);

        let [middles, spreads, quads, rest @ ..] = own;
        self.read_endpoints(coarse.clone(), [middles, spreads])?;
        let quads = quads.split_off(..4 * coarse.len())?.as_chunks().0;
        for (indices, quads) in self.indices.iter_mut().zip(quads) {
            *indices = with_quads(quads, &[0; 2]);
        }

        let [middles, spreads, quads, low] = rest;
        self.read_endpoints(fine.clone(), [middles, spreads])?;
        let quads = quads.split_off(..4 * fine.len())?.as_chunks().0;
        let low = low.split_off(..2 * fine.len())?.as_chunks().0;
        for ((indices, quads), low) in self.indices[fine.start..].iter_mut().zip(quads).zip(low) {
            *indices = with_quads(quads, low);
        }
        Some(Cursors { own: [coarse.start, fine.start], referring: 0 })
    }

    #[inline(always)]
    fn predictor(part: u64) -> u64 {
        sum(part)
    }

    #[inline(always)]
    fn own(&self, cursors: &mut Cursors, reference: Reference, predictors: [u64; 2]) -> Part {
        let at = advance(&mut cursors.own[usize::from(reference.0 / Reference::NONE_FINE.0)]);
        part(self.indices[at], [self.firsts[at], self.seconds[at]], predictors)
    }

    #[inline(always)]
    fn referring(&self, cursors: &mut Cursors, referred: u64, predictors: [u64; 2]) -> Part {
        let at = advance(&mut cursors.referring);
        let spread = spread(referred).wrapping_add(self.spreads[at]);
        part(referred & !0xffff, endpoints(self.middles[at], spread), predictors)
    }
}

/// The endpoints that have this middle and spread.
#[inline(always)]
fn endpoints(middle: u8, spread: u8) -> [u8; 2] {
    let second = middle.wrapping_sub(spread / 2);
    [second.wrapping_add(spread), second]
}

/// The part with these indices, and with these endpoints plus the predicted middle.
#[inline(always)]
fn part(indices: u64, endpoints: [u8; 2], predictors: [u64; 2]) -> Part {
    let [first, second] = endpoints.map(|it| u64::from(it.wrapping_add(middle(predictors))));
    Part { bits: indices | second << 8 | first, predictor: first + second }
}
