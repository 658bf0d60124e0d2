//! The byte by which a packed part refers to an earlier one. The [layout](crate::bc1#layout) of BC1
//! defines it.

use std::array;
use std::hint::select_unpredictable;

/// The rows of blocks that a reference can reach, its own included.
pub(crate) const ROWS: usize = 8;
/// The blocks that it can reach in each.
pub(crate) const ROW_LEN: usize = 16;

/// A place among the earlier parts, and whether the endpoints are taken as well as the indices.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Reference(pub(crate) u8);

impl Reference {
    /// The indices are stored, with two bits each.
    pub(crate) const NONE: Self = Self(0);
    /// The indices are stored, with three bits each.
    pub(crate) const NONE_FINE: Self = Self(Self::COPY);
    pub(crate) const LEFT: Self = Self(15);
    pub(crate) const ABOVE: Self = Self(24);
    pub(crate) const COPY: u8 = 0x80;

    /// Whether it takes the whole part.
    #[inline(always)]
    pub(crate) fn is_copy(self) -> bool {
        self.0 > Self::COPY
    }

    /// The two parts that endpoints are predicted from.
    #[inline(always)]
    pub(crate) fn predictors(self, [left, above]: [u64; 2]) -> [u64; 2] {
        let first = select_unpredictable(self == Self::ABOVE, above, left);
        [first, select_unpredictable(self == Self::LEFT, left, above)]
    }
}

/// The places that references reach in rows of one length.
#[derive(Clone, Copy)]
pub(crate) struct Window {
    stride: usize,
}

impl Window {
    pub(crate) fn new(columns: usize) -> Self {
        // With shorter rows, some places would not be earlier.
        Self { stride: columns.max(ROW_LEN / 2) }
    }

    /// How many blocks back a row of the window starts.
    #[inline(always)]
    pub(crate) fn row_start(self, row: usize) -> usize {
        if row == 0 { ROW_LEN } else { row * self.stride + ROW_LEN / 2 }
    }

    /// How many blocks back a reference reaches.
    #[inline(always)]
    pub(crate) fn distance(self, reference: Reference) -> usize {
        let place = usize::from(reference.0 & !Reference::COPY);
        self.row_start(place / ROW_LEN) - place % ROW_LEN
    }
}

/// Rebuilds one part of every block. `as_predictor` gives what prediction needs of a part.
///
/// `rebuild` makes each part that is not a copy, from its reference, its two predictors and the
/// part that it refers to. It also returns it as a predictor, which the next part must wait for.
#[inline(always)]
pub(crate) fn join<const PARTS: usize>(
    references: &[u8],
    columns: usize,
    blocks: &mut [u8],
    part: usize,
    as_predictor: impl Fn(u64) -> u64,
    mut rebuild: impl FnMut(Reference, [u64; 2], u64) -> Option<(u64, u64)>,
) -> Option<()> {
    let blocks = blocks.as_chunks_mut::<8>().0.as_chunks_mut::<PARTS>().0;
    let references = references.get(..blocks.len())?;
    let window = Window::new(columns);
    // The left part is at hand, and loading it would wait for its store.
    let distances: [usize; ROWS * ROW_LEN] = array::from_fn(|place| match Reference(place as u8) {
        Reference::LEFT => window.stride,
        place => window.distance(place),
    });
    let (mut left, mut left_predictor) = (0, as_predictor(0));
    for at in 0..blocks.len() {
        let earlier =
            |distance| Some(u64::from_le_bytes(blocks.get(at.wrapping_sub(distance))?[part]));
        let reference = Reference(references[at]);
        let referred = || {
            let place = reference.0 & !Reference::COPY;
            let loaded = earlier(distances[usize::from(place)]).unwrap_or(0);
            select_unpredictable(place == Reference::LEFT.0, left, loaded)
        };
        (left, left_predictor) = if reference.is_copy() {
            let copy = referred();
            (copy, as_predictor(copy))
        } else {
            let above = earlier(window.stride).map_or(left_predictor, &as_predictor);
            let neighbors = [left_predictor, above];
            if reference == Reference::NONE {
                rebuild(Reference::NONE, neighbors, 0)?
            } else if reference == Reference::NONE_FINE {
                rebuild(Reference::NONE_FINE, neighbors, 0)?
            } else {
                rebuild(reference, reference.predictors(neighbors), referred())?
            }
        };
        blocks[at][part] = left.to_le_bytes();
    }
    Some(())
}
