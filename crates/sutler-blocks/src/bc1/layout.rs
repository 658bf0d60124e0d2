//! The streams of BC1's blocks.

use super::join::ColorBatch;
#[cfg(feature = "encode")]
use super::split::ColorStreams;
use crate::s3tc::join::join;
#[cfg(feature = "encode")]
use crate::s3tc::split::split;
use crate::{Layout, bc4};

/// How BC1 blocks split. The [module](crate::bc1) defines it.
pub const LAYOUT: Layout = Layout {
    block_len: 8,
    #[cfg(feature = "encode")]
    split: |blocks, columns| split::<ColorStreams>(blocks, columns, 1, 0),
    join: join::<ColorBatch, 1, 0>,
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
        join::<ColorBatch, 2, 1>(color, columns, blocks)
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
        join::<bc4::join::ValueBatch, 2, 0>(alpha, columns, blocks)?;
        join::<ColorBatch, 2, 1>(color, columns, blocks)
    },
};

/// The byte of chroma which says that its residuals are in the stream of escapes.
pub(super) const ESCAPE: u8 = 255;
