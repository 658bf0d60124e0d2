//! The streams of BC4's blocks, and how they are joined.

#[cfg(feature = "encode")]
use super::split::ValueStreams;
use crate::Layout;
use crate::s3tc::reference::{self, Reference};
#[cfg(feature = "encode")]
use crate::s3tc::split::split;
use crate::s3tc::{LEVELS, transpose};

/// How BC4 blocks split. The [module](crate::bc4) defines it.
pub const LAYOUT: Layout = Layout {
    block_len: 8,
    #[cfg(feature = "encode")]
    split: |blocks, columns| split::<ValueStreams>(blocks, columns, 1, 0),
    join: join::<1, 0>,
};

/// How BC5 blocks split: [BC4's streams](LAYOUT) of their first eight bytes, then those of the rest.
pub const BC5_LAYOUT: Layout = Layout {
    block_len: 16,
    #[cfg(feature = "encode")]
    split: |blocks, columns| {
        (0..2).flat_map(|part| split::<ValueStreams>(blocks, columns, 2, part)).collect()
    },
    join: |streams, columns, blocks| {
        let (red, green) = streams.split_at_checked(STREAMS)?;
        join::<2, 0>(red, columns, blocks)?;
        join::<2, 1>(green, columns, blocks)
    },
};

pub(crate) const STREAMS: usize = 10;

/// A row's four indices, from a byte of its coarse indices and, above that, its four low bits.
pub(super) static ROWS: [u16; 4096] = {
    let (mut rows, mut at) = ([0; 4096], 0);
    while at < 4 * 4096 {
        let (row, pixel) = (at / 4, at % 4);
        let level = 2 * LEVELS[row >> (2 * pixel) & 3] as usize + (row >> (8 + pixel) & 1);
        rows[row] |= [0, 2, 3, 4, 5, 6, 7, 1][level] << (3 * pixel);
        at += 1;
    }
    rows
};

/// A part with these coarse indices and low bits, row by row, and endpoints of 0.
#[inline(always)]
pub(super) fn with_indices(coarse: u32, low: u16) -> u64 {
    let row = |y: u32| {
        let at = coarse >> (8 * y) & 255 | (u32::from(low) >> (4 * y) & 15) << 8;
        u64::from(ROWS[at as usize]) << (16 + 12 * y)
    };
    row(0) | row(1) | row(2) | row(3)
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

/// Rebuilds one part of each block.
pub(crate) fn join<const PARTS: usize, const PART: usize>(
    streams: &[&[u8]],
    columns: usize,
    blocks: &mut [u8],
) -> Option<()> {
    let streams: &[&[u8]; STREAMS] = streams.try_into().ok()?;
    let endpoints = |first: usize| streams[first].iter().zip(streams[first + 1]);
    let mut referring = endpoints(1);
    let mut coarse = endpoints(3).zip(streams[5].as_chunks().0);
    let mut fine = endpoints(6).zip(streams[8].as_chunks().0).zip(streams[9].as_chunks().0);
    let rows = |quads: &[u8; 4]| transpose(u32::from_le_bytes(*quads));
    reference::join::<PARTS>(
        streams[0],
        columns,
        blocks,
        PART,
        sum,
        #[inline(always)]
        |reference, predictors, referred| {
            let (change, spread, indices) = match reference {
                Reference::NONE => {
                    let ((&change, &spread), quads) = coarse.next()?;
                    (change, spread, with_indices(rows(quads), 0))
                }
                Reference::NONE_FINE => {
                    let (((&change, &spread), quads), low) = fine.next()?;
                    (change, spread, with_indices(rows(quads), u16::from_le_bytes(*low)))
                }
                _ => {
                    let (&change, &wider) = referring.next()?;
                    (change, spread(referred).wrapping_add(wider), referred & !0xffff)
                }
            };
            let second = middle(predictors).wrapping_add(change.wrapping_sub(spread / 2));
            let [first, second] = [second.wrapping_add(spread), second].map(u64::from);
            Some((indices | second << 8 | first, first + second))
        },
    )
}
