//! The 16 bits that describe a tile, or a run of tiles.

/// The bits of a difference, for each code. Three bits have no room for 7 too.
pub(super) const WIDTHS: [usize; 8] = [0, 1, 2, 3, 4, 5, 6, 8];

const FROM_LEFT: u16 = 1 << 12;
const LESS_GREEN: u16 = 1 << 13;
const RUN: u16 = 1 << 14;

#[derive(Clone, Copy)]
pub(super) struct Header(pub(super) u16);

impl Header {
    /// A run of one tile that repeats the row above it.
    pub(super) const SHORTEST_RUN: Self = Self(RUN);

    /// `codes` has each channel's index in [`WIDTHS`].
    pub(super) fn of_tile(codes: [u8; 4], is_from_left: bool, is_less_green: bool) -> Self {
        let codes = codes.iter().rev().fold(0, |all, &code| all << 3 | u16::from(code));
        Self(
            codes | (u16::from(is_from_left) * FROM_LEFT) | (u16::from(is_less_green) * LESS_GREEN),
        )
    }

    /// The number of tiles, if it is a run.
    #[inline(always)]
    pub(super) fn run(self) -> Option<usize> {
        self.0.checked_sub(RUN).map(|more| usize::from(more) + 1)
    }

    /// The same run with one more tile, if it is a run and that fits.
    pub(super) fn lengthened(self) -> Option<Self> {
        self.run().and(self.0.checked_add(1)).map(Self)
    }

    /// The codes of red and green, or of blue and alpha, with the first in the lowest three bits.
    #[inline(always)]
    pub(super) fn pair(self, index: usize) -> usize {
        usize::from(self.0) >> (6 * index) & 63
    }

    #[inline(always)]
    pub(super) fn is_from_left(self) -> bool {
        self.0 & FROM_LEFT != 0
    }

    /// Whether green's differences were taken from red's and blue's.
    #[inline(always)]
    pub(super) fn is_less_green(self) -> bool {
        self.0 & LESS_GREEN != 0
    }
}
