//! A reversible split of blocks into streams of like fields, which compress far better than blocks.
//!
//! Packs store the streams, so a layout must never change once it is released.

/// How one format's blocks split into streams of bytes. It is exact for any bytes, valid blocks or not.
#[derive(Clone, Copy, Debug)]
pub struct Layout {
    /// The bytes in a block.
    pub(crate) block_len: usize,
    /// Splits whole rows of blocks, with `columns` blocks in each. It always gives as many streams.
    #[cfg(feature = "encode")]
    pub(crate) split: fn(blocks: &[u8], columns: usize) -> Vec<Vec<u8>>,
    /// Undoes `split`, filling `blocks`. The streams may be damaged: it then gives none or other blocks.
    pub(crate) join: Join,
}

type Join = fn(streams: &[&[u8]], columns: usize, blocks: &mut [u8]) -> Option<()>;
