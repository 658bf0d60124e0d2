//! Joins the streams of parts.
//!
//! Each part waits for the one before it, so the loop over them is scalar, and its count of
//! instructions sets the speed. So whatever needs no earlier part is done first, for a batch at a
//! time, into arrays. The loop then has no stream's place to keep and no stream's end to check.
//!
//! It does branch on each reference. Without branches, every part would pay for every sort of
//! reference, and that costs more than the mispredictions.

use std::array;
use std::cell::Cell;

use super::reference::{ROW_LEN, ROWS, Reference, Window};

/// The most parts in a batch. It is whole vectors of references, and a byte can count them.
const BATCH_LEN: usize = 224;

/// An array with room for a batch.
pub(crate) type Array<T> = [T; 256];

/// Gives a cursor's place in an [`Array`], which needs no bounds check, and moves it on.
#[inline(always)]
pub(crate) fn advance(cursor: &mut usize) -> usize {
    *cursor += 1;
    (*cursor - 1) % 256
}

/// What the streams hold for a batch of one sort of part.
pub(crate) trait Batch {
    /// The streams that follow the references.
    type Streams<'a>: TryFrom<&'a [&'a [u8]]>;
    /// Where the next part is in its arrays.
    type Cursors;

    const EMPTY: Self;

    /// Takes from the streams all that the parts with these references have there.
    fn read(&mut self, references: &[u8], streams: &mut Self::Streams<'_>)
    -> Option<Self::Cursors>;

    /// What prediction needs of a part.
    fn predictor(part: u64) -> u64;

    /// The next part, which has indices of its own.
    fn own(&self, cursors: &mut Self::Cursors, reference: Reference, predictors: [u64; 2]) -> Part;

    /// The next part, which has the indices of `referred`.
    fn referring(&self, cursors: &mut Self::Cursors, referred: u64, predictors: [u64; 2]) -> Part;
}

/// A part that has been rebuilt.
pub(crate) struct Part {
    pub(crate) bits: u64,
    /// The next part waits for this, so it is not worked out again from the bits.
    pub(crate) predictor: u64,
}

/// How many of a batch's references pass a test.
#[inline(always)]
pub(crate) fn count(references: &[u8], test: impl Fn(Reference) -> bool) -> usize {
    let passes = references.iter().map(|&byte| u8::from(test(Reference(byte))));
    passes.fold(0, u8::wrapping_add).into()
}

/// Rebuilds part number `PART` of every block.
pub(crate) fn join<B: Batch, const PARTS: usize, const PART: usize>(
    streams: &[&[u8]],
    columns: usize,
    blocks: &mut [u8],
) -> Option<()> {
    let parts = Cell::from_mut(blocks.as_chunks_mut().0).as_slice_of_cells();
    let blocks = parts.as_chunks::<PARTS>().0;
    let (references, streams) = streams.split_first()?;
    let (mut references, mut streams) = (*references, streams.try_into().ok()?);
    let window = Window::new(columns);
    let stride = window.distance(Reference::ABOVE);
    let distances = array::from_fn(|place| window.distance(Reference(place as u8)));
    let (mut joiner, mut start) = (Joiner::<B, PARTS, PART> { batch: B::EMPTY, distances }, 0);
    while start < blocks.len() {
        let limit = if start < stride { stride.min(blocks.len()) } else { blocks.len() };
        let end = limit.min(start + BATCH_LEN);
        let references = references.split_off(..end - start)?;
        let cursors = joiner.batch.read(references, &mut streams)?;
        if start < stride {
            joiner.finish::<false>(references, cursors, &blocks[..end]);
        } else {
            joiner.finish::<true>(references, cursors, &blocks[..end]);
        }
        start = end;
    }
    Some(())
}

/// The arrays of the innermost loop, which one register reaches.
struct Joiner<B, const PARTS: usize, const PART: usize> {
    batch: B,
    /// How many blocks back each place in the window is.
    distances: [usize; ROWS * ROW_LEN],
}

impl<B: Batch, const PARTS: usize, const PART: usize> Joiner<B, PARTS, PART> {
    /// Rebuilds the batch, whose blocks are the last of `blocks`. They are cells because the batch
    /// may overlap the blocks above it. As a function of its own it has more registers.
    #[inline(never)]
    fn finish<const HAS_ABOVE: bool>(
        &self,
        references: &[u8],
        mut cursors: B::Cursors,
        blocks: &[[Cell<[u8; 8]>; PARTS]],
    ) {
        let read = |block: &[Cell<_>; PARTS]| u64::from_le_bytes(block[PART].get());
        let (len, start) = (references.len(), blocks.len() - references.len());
        let stride = if HAS_ABOVE { self.distances[Reference::ABOVE.place()] } else { 0 };
        let (batch, above) = (&blocks[start..][..len], &blocks[start - stride..][..len]);
        let neighbors =
            |left, at: usize| [left, if HAS_ABOVE { B::predictor(read(&above[at])) } else { left }];
        let (mut left, mut at) = (B::predictor(blocks[..start].last().map_or(0, read)), 0);
        while at < len {
            while at < len && Reference(references[at]).is_none() {
                let reference = Reference(references[at]);
                let part = self.batch.own(&mut cursors, reference, neighbors(left, at));
                batch[at][PART].set(part.bits.to_le_bytes());
                (left, at) = (part.predictor, at + 1);
            }
            while at < len && !Reference(references[at]).is_none() {
                let reference = Reference(references[at]);
                let source = (start + at).wrapping_sub(self.distances[reference.place()]);
                let referred = blocks.get(source).map_or(0, read);
                let part = if reference.is_copy() {
                    Part { bits: referred, predictor: B::predictor(referred) }
                } else {
                    let predictors = reference.predictors(neighbors(left, at));
                    self.batch.referring(&mut cursors, referred, predictors)
                };
                batch[at][PART].set(part.bits.to_le_bytes());
                (left, at) = (part.predictor, at + 1);
            }
        }
    }
}
