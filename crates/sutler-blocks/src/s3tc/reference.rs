//! The byte by which a packed part refers to an earlier one. The [layout](crate::bc1#layout) of BC1
//! defines it.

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

    /// Whether the part has indices of its own.
    #[inline(always)]
    pub(crate) fn is_none(self) -> bool {
        self.place() == 0
    }

    /// Its place in the window.
    #[inline(always)]
    pub(crate) fn place(self) -> usize {
        usize::from(self.0 & !Self::COPY)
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
        let place = reference.place();
        self.row_start(place / ROW_LEN) - place % ROW_LEN
    }
}
