//! The classes into which the layout sorts blocks: a mode, and which of its indices are in use.

/// A class of blocks, whose fields all have the same widths.
pub(super) struct Class {
    pub(super) mode: u32,
    pub(super) subsets: usize,
    /// The bits in each channel of an endpoint, without its p-bit.
    pub(super) color_bits: u32,
    /// Those in alpha, or in the channel that a rotation puts in its place. 0 if there is none.
    pub(super) alpha_bits: u32,
    /// The p-bits of each subset.
    pub(super) p_bits: u32,
    /// The bits that tell a pixel's level, in the first plane and the second. 0 if there is none.
    pub(super) level_bits: [u32; 2],
    /// The stream of each field.
    pub(super) streams: [usize; FIELDS],
}

pub(super) const PARTITION: usize = 0;
pub(super) const GREEN_MIDDLE: usize = 1;
pub(super) const GREEN_SPAN: usize = 2;
/// The middle and span of red, and those of blue.
pub(super) const CHROMA: usize = 3;
/// The middle and span of alpha.
pub(super) const ALPHA: usize = 4;
/// The first plane's. The second plane's are next.
pub(super) const LEVELS: usize = 5;
pub(super) const FIELDS: usize = 7;

/// The stream with a byte for each block: its class, and above that its flags.
pub(super) const HEADS: usize = 0;
/// The stream of the blocks that are of no class.
pub(super) const OTHERS: usize = 1;
pub(super) const STREAMS: usize = 14;
/// Stands for the stream of a field that a class lacks.
const NONE: usize = OTHERS;

#[cfg(feature = "encode")]
pub(super) const SOLID: usize = 0;
/// Mode 6 with 4 levels. Those with 8 and 16 are next.
#[cfg(feature = "encode")]
pub(super) const MODE_6: usize = 1;
/// The number of a block that is of no class.
pub(super) const OTHER: usize = CLASSES.len();

pub(super) const CLASSES: [Class; 10] = [
    class(5, 1, [8, 8, 0], [0, 0], [NONE, 4, NONE, 6, 3, NONE, NONE]),
    class(6, 1, [7, 7, 2], [2, 0], [NONE, 4, 5, 6, 3, 10, NONE]),
    class(6, 1, [7, 7, 2], [3, 0], [NONE, 7, 8, 9, 3, 11, NONE]),
    class(6, 1, [7, 7, 2], [4, 0], [NONE, 7, 8, 9, 3, 12, NONE]),
    class(5, 1, [7, 8, 0], [2, 2], [NONE, 7, 8, 9, 3, 13, 13]),
    class(4, 1, [5, 6, 0], [2, 3], [NONE, 7, 8, 9, 3, 13, 11]),
    class(4, 1, [5, 6, 0], [3, 2], [NONE, 7, 8, 9, 3, 11, 13]),
    class(3, 2, [7, 0, 2], [2, 0], [2, 7, 8, 9, NONE, 13, NONE]),
    class(1, 2, [6, 0, 1], [3, 0], [2, 7, 8, 9, NONE, 11, NONE]),
    class(7, 2, [5, 5, 2], [2, 0], [2, 7, 8, 9, 3, 13, NONE]),
];

const fn class(
    mode: u32,
    subsets: usize,
    [color_bits, alpha_bits, p_bits]: [u32; 3],
    level_bits: [u32; 2],
    streams: [usize; FIELDS],
) -> Class {
    Class { mode, subsets, color_bits, alpha_bits, p_bits, level_bits, streams }
}

impl Class {
    #[inline(always)]
    pub(super) const fn is_solid(&self) -> bool {
        self.level_bits[0] == 0
    }

    /// Whether one channel has indices of its own.
    #[inline(always)]
    pub(super) const fn has_two_planes(&self) -> bool {
        self.level_bits[1] > 0
    }

    /// The bits of an index in the block. Mode 6 has 4, however few levels are in use.
    #[inline(always)]
    pub(super) const fn index_bits(&self, plane: usize) -> u32 {
        if self.mode == 6 { 4 } else { self.level_bits[plane] }
    }

    /// The bytes in each field.
    pub(super) const fn widths(&self) -> [usize; FIELDS] {
        const LEVEL_BYTES: [usize; 5] = [0, 0, 4, 8, 8];
        let middles = self.subsets;
        let spans = if self.is_solid() { 0 } else { middles };
        let alpha = if self.alpha_bits == 0 { 0 } else { middles + spans };
        let first = LEVEL_BYTES[self.level_bits[0] as usize];
        let second = LEVEL_BYTES[self.level_bits[1] as usize];
        [self.subsets - 1, middles, spans, 2 * (middles + spans), alpha, first, second]
    }
}

/// Where a pixel's level is among the bytes of a plane's levels, in bits.
#[inline(always)]
pub(super) const fn level_position(level_bits: u32, pixel: usize) -> usize {
    match level_bits {
        // Squares of 2×2, whose levels are more alike than those of a row.
        2 => 2 * (pixel & 0b1001 | (pixel & 2) << 1 | (pixel & 4) >> 1),
        _ => 4 * pixel,
    }
}
