//! What the first bits of an ASTC block say about the rest of it.

use crate::decode::astc::weights::Grid;

/// The bits of the block mode, the count of partitions and one endpoint mode.
pub(super) const HEADER_BITS: usize = 17;

/// The grid of a block that has one partition, and is legal at some block size.
pub(super) fn grid_of(block: u128) -> Option<Grid> {
    Grid::of(block, [12, 12]).filter(|_| (block >> 11) & 3 == 0)
}

/// The bits that endpoints have after the header. If there are two planes, the two bits after
/// those name the second one's channel.
pub(super) fn endpoint_room(grid: &Grid) -> usize {
    128 - HEADER_BITS - grid.bit_len() - 2 * (grid.planes - 1)
}

/// How endpoints give red, green and blue.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Colors {
    /// Two colours: the values are low and high red, green and blue.
    Direct,
    /// The high colour, then the 256ths of it that make the low one.
    Scaled,
    /// A low grey and a high one.
    Grey,
}

/// The six endpoint modes that store plain values. Low and high alpha come last, if at all.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct EndpointMode {
    pub(super) colors: Colors,
    pub(super) has_alpha: bool,
}

impl EndpointMode {
    pub(super) const ALL: [Self; 6] = [
        Self { colors: Colors::Direct, has_alpha: false },
        Self { colors: Colors::Direct, has_alpha: true },
        Self { colors: Colors::Scaled, has_alpha: false },
        Self { colors: Colors::Scaled, has_alpha: true },
        Self { colors: Colors::Grey, has_alpha: false },
        Self { colors: Colors::Grey, has_alpha: true },
    ];

    /// Its place in [`Self::ALL`].
    #[cfg(feature = "encode")]
    pub(super) fn index(self) -> usize {
        2 * self.colors as usize + usize::from(self.has_alpha)
    }

    /// Its number in bits 13 to 16 of a block.
    pub(super) fn number(self) -> u32 {
        let [opaque, with_alpha] = match self.colors {
            Colors::Direct => [8, 12],
            Colors::Scaled => [6, 10],
            Colors::Grey => [0, 4],
        };
        if self.has_alpha { with_alpha } else { opaque }
    }

    /// How many values come before alpha's.
    pub(super) fn color_count(self) -> usize {
        match self.colors {
            Colors::Direct => 6,
            Colors::Scaled => 4,
            Colors::Grey => 2,
        }
    }

    pub(super) fn value_count(self) -> usize {
        self.color_count() + 2 * usize::from(self.has_alpha)
    }
}

/// A block of one colour: a void extent with no bounds, whose channels are bytes twice over.
pub(super) fn solid_block(color: [u8; 4]) -> u128 {
    let channels = color.iter().rev().fold(0, |sum, &value| (sum << 16) | u128::from(value));
    ((channels * 257) << 64) | 0xffff_ffff_ffff_fdfc
}
