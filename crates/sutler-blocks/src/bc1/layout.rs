//! The streams of BC1's blocks, and how they are joined.

#[cfg(feature = "encode")]
use super::split::ColorStreams;
use crate::s3tc::reference::{self, Reference};
#[cfg(feature = "encode")]
use crate::s3tc::split::split;
use crate::s3tc::transpose;
use crate::{Layout, bc4};

/// How BC1 blocks split. The [module](crate::bc1) defines it.
pub const LAYOUT: Layout = Layout {
    block_len: 8,
    #[cfg(feature = "encode")]
    split: |blocks, columns| split::<ColorStreams>(blocks, columns, 1, 0),
    join: join::<1>,
};

/// How BC2 blocks split: one stream of their first eight bytes, then [BC1's](LAYOUT) of the rest.
pub const BC2_LAYOUT: Layout = Layout {
    block_len: 16,
    #[cfg(feature = "encode")]
    split: |blocks, columns| {
        let alpha = blocks.chunks(16).flat_map(|block| &block[..8]).copied().collect();
        [alpha].into_iter().chain(split::<ColorStreams>(blocks, columns, 2, 1)).collect()
    },
    join: |streams, columns, blocks| {
        let (alpha, color) = streams.split_first()?;
        let alpha = alpha.get(..blocks.len() / 2)?.as_chunks::<8>().0;
        for (block, alpha) in blocks.as_chunks_mut::<16>().0.iter_mut().zip(alpha) {
            block[..8].copy_from_slice(alpha);
        }
        join::<2>(color, columns, blocks)
    },
};

/// How BC3 blocks split: [BC4's streams](bc4::LAYOUT) of their first eight bytes, then
/// [BC1's](LAYOUT) of the rest.
pub const BC3_LAYOUT: Layout = Layout {
    block_len: 16,
    #[cfg(feature = "encode")]
    split: |blocks, columns| {
        let mut streams = split::<bc4::split::ValueStreams>(blocks, columns, 2, 0);
        streams.extend(split::<ColorStreams>(blocks, columns, 2, 1));
        streams
    },
    join: |streams, columns, blocks| {
        let (alpha, color) = streams.split_at_checked(bc4::layout::STREAMS)?;
        bc4::layout::join::<2, 0>(alpha, columns, blocks)?;
        join::<2>(color, columns, blocks)
    },
};

/// The byte of chroma which says that its residuals are in the stream of escapes.
pub(super) const ESCAPE: u8 = 255;

/// Every other field of the endpoints is moved up by this much, so that each has room above it and
/// all six are added at once.
const SPACING: u32 = 26;
const UNMOVED: u64 = 0x07e0_f81f;
const MOVED: u64 = 0xf81f_07e0;
/// Where each endpoint's red, green and blue then lie.
const SHIFTS: [[u32; 3]; 2] = [[11, 5 + SPACING, 0], [27 + SPACING, 21, 16 + SPACING]];

#[inline(always)]
const fn spaced(part: u64) -> u64 {
    part & UNMOVED | (part & MOVED) << SPACING
}

/// What an endpoint's residuals add to the sum of its predictors. That sum is halved and then
/// wraps, so one bit more than a field's own matters.
#[inline(always)]
const fn addend(endpoint: usize, [red, green, blue]: [i32; 3]) -> u64 {
    let [r, g, b] = SHIFTS[endpoint];
    ((green + 2 * red) as u64 & 63) << r
        | ((2 * green) as u64 & 127) << g
        | ((green + 2 * blue) as u64 & 63) << b
}

#[inline(always)]
const fn chroma_addend([a, b, c, d]: [i32; 4]) -> u64 {
    addend(0, [1 - a, 0, 1 - b]) + addend(1, [1 - c, 0, 1 - d])
}

/// The addend of each mean, of each spread and of each byte of chroma.
static ADDENDS: [[u64; 256]; 3] = {
    const ROUNDING: u64 = spaced(0x0821_0821);
    let (mut addends, mut at) = ([[0; 256]; 3], 0);
    while at < 256 {
        let (byte, green) = (at as i32, (at as i32) << 26 >> 26);
        addends[0][at] = addend(0, [0, green, 0]) + addend(1, [0, green, 0]) + ROUNDING;
        addends[1][at] = addend(0, [0, green - (green >> 1), 0]) + addend(1, [0, -(green >> 1), 0]);
        addends[2][at] = chroma_addend([byte & 3, byte >> 2 & 3, byte >> 4 & 3, byte >> 6]);
        at += 1;
    }
    addends
};

/// Rebuilds the last part of each block.
fn join<const PARTS: usize>(streams: &[&[u8]], columns: usize, blocks: &mut [u8]) -> Option<()> {
    let &[references, means, spreads, chromas, escapes, quads] = streams else { return None };
    let mut endpoints = means.iter().zip(spreads).zip(chromas);
    let (mut escapes, mut quads) = (escapes.as_chunks::<4>().0.iter(), quads.as_chunks().0.iter());
    reference::join::<PARTS>(
        references,
        columns,
        blocks,
        PARTS - 1,
        spaced,
        #[inline(always)]
        |reference, [a, b], referred| {
            let ((&mean, &spread), &chroma) = endpoints.next()?;
            let chroma = match chroma {
                ESCAPE => chroma_addend(escapes.next()?.map(i32::from)),
                _ => ADDENDS[2][usize::from(chroma)],
            };
            let greens = ADDENDS[0][usize::from(mean)] + ADDENDS[1][usize::from(spread)];
            let fields = ((greens + chroma + b + a) >> 1) & spaced(u64::MAX);
            let indices = match reference {
                Reference::NONE => transpose(u32::from_le_bytes(*quads.next()?)),
                _ => (referred >> 32) as u32,
            };
            let endpoints = fields & UNMOVED | fields >> SPACING & MOVED;
            Some((endpoints | u64::from(indices) << 32, fields))
        },
    )
}
