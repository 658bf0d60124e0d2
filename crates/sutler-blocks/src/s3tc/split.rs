//! Turns parts into the bytes of their streams, for both a layout and an encoder's rate model.

use std::marker::PhantomData;

use fearless_simd::prelude::*;
use fearless_simd::u16x16;

use super::lanes::vectorized;
use super::reference::{ROW_LEN, ROWS, Reference, Window};

/// The first stream of every part.
pub(crate) const REFERENCES: usize = 0;

/// How one sort of part is stored.
pub(crate) trait Streams {
    /// How many streams it has.
    const COUNT: usize;
    /// The lowest bit of its indices.
    const INDEX_SHIFT: u32;

    /// The reference of a part whose indices have to be stored.
    fn no_reference(part: u64) -> Reference;

    /// Gives `put` the stream and value of each byte that a part has, other than its reference.
    fn split(part: u64, context: &Context, put: impl FnMut(usize, u8));
}

/// What a part that is no copy is stored against.
pub(crate) struct Context {
    pub(crate) reference: Reference,
    pub(crate) predictors: [u64; 2],
    pub(crate) referred: u64,
}

/// The streams of one part of each block.
pub(crate) fn split<P: Streams>(
    blocks: &[u8],
    columns: usize,
    parts: usize,
    part: usize,
) -> Vec<Vec<u8>> {
    let count = blocks.len() / (8 * parts);
    let (mut history, mut streams) =
        (History::<P>::new(columns, count), vec![Vec::new(); P::COUNT]);
    for bytes in blocks.as_chunks().0.iter().skip(part).step_by(parts) {
        let part = u64::from_le_bytes(*bytes);
        history.split(part, |stream, byte| streams[stream].push(byte));
        history.push(part);
    }
    streams
}

/// The parts so far, after as many zeros as a reference can reach.
pub(crate) struct History<P> {
    window: Window,
    parts: Vec<u64>,
    /// Hashes of whole parts and of their indices, which are quicker to search.
    hashes: [Vec<u16>; 2],
    streams: PhantomData<P>,
}

impl<P: Streams> History<P> {
    pub(crate) fn new(columns: usize, capacity: usize) -> Self {
        let window = Window::new(columns);
        let zeros = window.row_start(ROWS - 1);
        let mut history = Self {
            window,
            parts: vec![0; zeros],
            hashes: [vec![0; zeros], vec![0; zeros]],
            streams: PhantomData,
        };
        history.parts.reserve(capacity);
        history.hashes.iter_mut().for_each(|hashes| hashes.reserve(capacity));
        history
    }

    pub(crate) fn push(&mut self, part: u64) {
        self.parts.push(part);
        self.hashes[0].push(hash(part));
        self.hashes[1].push(hash(part >> P::INDEX_SHIFT));
    }

    /// The part that a reference from the next one reaches.
    #[inline]
    pub(crate) fn at(&self, reference: Reference) -> u64 {
        self.parts[self.parts.len() - self.window.distance(reference)]
    }

    /// What the next part is stored against, if it has this reference.
    #[inline]
    pub(crate) fn context(&self, reference: Reference) -> Context {
        let count = self.parts.len() - self.window.row_start(ROWS - 1);
        let has_above = count >= self.window.distance(Reference::ABOVE);
        let left = self.at(Reference::LEFT);
        let above = if has_above { self.at(Reference::ABOVE) } else { left };
        let predictors = reference.predictors([left, above]);
        Context { reference, predictors, referred: self.at(reference) }
    }

    /// Gives `put` the stream and value of each byte that `part` has if it comes next, and returns
    /// its reference.
    #[inline]
    pub(crate) fn split(&self, part: u64, mut put: impl FnMut(usize, u8)) -> Reference {
        let reference = self.reference(part);
        put(REFERENCES, reference.0);
        if !reference.is_copy() {
            P::split(part, &self.context(reference), put);
        }
        reference
    }

    fn reference(&self, part: u64) -> Reference {
        let copy = |place: Reference| Reference(place.0 | Reference::COPY);
        let neighbors = [Reference::LEFT, Reference::ABOVE];
        if let Some(place) = neighbors.into_iter().find(|&place| self.at(place) == part) {
            return copy(place);
        }
        let has_indices = |place| (self.at(place) ^ part) >> P::INDEX_SHIFT == 0;
        let alike = self.places(&self.hashes[1], hash(part >> P::INDEX_SHIFT));
        if alike == 0 {
            return P::no_reference(part);
        }
        let copies = alike & self.places(&self.hashes[0], hash(part));
        let same = nearest_first(copies).find(|&place| self.at(place) == part).map(copy);
        same.or_else(|| {
            neighbors.into_iter().chain(nearest_first(alike)).find(|&it| has_indices(it))
        })
        .unwrap_or_else(|| P::no_reference(part))
    }

    /// A bit for each reference that reaches a part with this hash.
    fn places(&self, hashes: &[u16], hash: u16) -> u128 {
        let window = self.window;
        vectorized!(|simd| {
            let mut places = 0;
            for row in 0..ROWS {
                let own = &hashes[hashes.len() - window.row_start(row)..][..ROW_LEN];
                let equal = u16x16::from_slice(simd, own).simd_eq(hash).to_bitmask();
                places |= u128::from(equal) << (row * ROW_LEN);
            }
            places & !(1 << Reference::NONE.0)
        })
    }
}

fn nearest_first(mut places: u128) -> impl Iterator<Item = Reference> {
    std::iter::from_fn(move || {
        let row_start = (places != 0).then(|| places.trailing_zeros() & !15)?;
        let place = row_start + ((places >> row_start) as u16).ilog2();
        places ^= 1 << place;
        Some(Reference(place as u8))
    })
}

#[inline]
fn hash(value: u64) -> u16 {
    (value.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 48) as u16
}
