//! The streams of BC4's blocks, and what splitting and joining them share.

use super::join::ValueBatch;
#[cfg(feature = "encode")]
use super::split::ValueStreams;
use crate::Layout;
use crate::s3tc::LEVELS;
use crate::s3tc::join::join;
#[cfg(feature = "encode")]
use crate::s3tc::split::split;

/// How BC4 blocks split. The [module](crate::bc4) defines it.
pub const LAYOUT: Layout = Layout {
    block_len: 8,
    #[cfg(feature = "encode")]
    split: |blocks, columns| split::<ValueStreams>(blocks, columns, 1, 0),
    join: join::<ValueBatch, 1, 0>,
};

/// How BC5 blocks split: [BC4's streams](LAYOUT) of their first eight bytes, then of the rest.
pub const BC5_LAYOUT: Layout = Layout {
    block_len: 16,
    #[cfg(feature = "encode")]
    split: |blocks, columns| {
        (0..2).flat_map(|part| split::<ValueStreams>(blocks, columns, 2, part)).collect()
    },
    join: |streams, columns, blocks| {
        let (red, green) = streams.split_at_checked(STREAMS)?;
        join::<ValueBatch, 2, 0>(red, columns, blocks)?;
        join::<ValueBatch, 2, 1>(green, columns, blocks)
    },
};

pub(crate) const STREAMS: usize = 10;

/// A table for the indices of two rows, which are two quads side by side. For each quad and each of
/// its bytes, it has in each pixel's place the entry of `by_level` for half of that pixel's level.
const fn quad_table(by_level: [u32; 4]) -> [[u32; 256]; 2] {
    let (mut table, mut at) = ([[0; 256]; 2], 0);
    while at < 2 * 256 * 4 {
        let (quad, byte, pixel) = (at / 1024, at / 4 % 256, at % 4);
        let place = 4 * (pixel / 2) + 2 * quad + pixel % 2;
        table[quad][byte] |= by_level[LEVELS[byte >> (2 * pixel) & 3] as usize] << (3 * place);
        at += 1;
    }
    table
}

/// The tables for two rows of indices, which one register reaches.
struct Tables {
    /// The indices of the even levels.
    even: [[u32; 256]; 2],
    /// The bits in which the index of the next level differs.
    changes: [[u32; 256]; 2],
    /// Each of eight bits, three times over.
    masks: [u32; 256],
}

static TABLES: Tables = {
    let (mut masks, mut at) = ([0; 256], 0);
    while at < 256 * 8 {
        let (byte, bit) = (at / 8, at % 8);
        masks[byte] |= (7 * (byte as u32 >> bit & 1)) << (3 * bit);
        at += 1;
    }
    Tables { even: quad_table([0, 3, 5, 7]), changes: quad_table([2, 3 ^ 4, 5 ^ 6, 7 ^ 1]), masks }
};

/// A part with these quads, these lowest bits of its levels, and endpoints of 0.
#[inline(always)]
pub(super) const fn with_quads(quads: &[u8; 4], low: &[u8; 2]) -> u64 {
    two_rows(quads[0], quads[1], low[0]) << 16 | two_rows(quads[2], quads[3], low[1]) << 40
}

#[inline(always)]
const fn two_rows(left: u8, right: u8, low: u8) -> u64 {
    let (left, right) = (left as usize, right as usize);
    let Tables { even, changes, masks } = &TABLES;
    let changes = (changes[0][left] | changes[1][right]) & masks[low as usize];
    ((even[0][left] | even[1][right]) ^ changes) as u64
}

/// A part with these coarse indices and low bits, row by row, and endpoints of 0.
#[cfg(feature = "encode")]
#[inline(always)]
pub(super) const fn with_indices(coarse: u32, low: u16) -> u64 {
    with_quads(&crate::s3tc::transpose(coarse).to_le_bytes(), &low.to_le_bytes())
}

/// The sum of a part's endpoints.
#[inline(always)]
pub(super) fn sum(part: u64) -> u64 {
    (part & 255) + (part >> 8 & 255)
}

/// The middle that the sums of two parts predict.
#[inline(always)]
pub(super) fn middle([a, b]: [u64; 2]) -> u8 {
    ((b + 2 + a) >> 2) as u8
}

/// The first endpoint less the second.
#[inline(always)]
pub(super) fn spread(part: u64) -> u8 {
    (part as u8).wrapping_sub((part >> 8) as u8)
}
