//! MSZIP: blocks of deflate, each of which can refer back into those before it.

use miniz_oxide::inflate::TINFLStatus;
use miniz_oxide::inflate::core::inflate_flags::TINFL_FLAG_USING_NON_WRAPPING_OUTPUT_BUF;
use miniz_oxide::inflate::core::{DecompressorOxide, decompress};
use sutler_core::{Buffer, Error, Pool, Result};

/// Deflate's best: 258 bytes from two bits.
const MAX_RATIO: usize = 1032;

/// `file` is what follows the header: the whole file's size, and then the blocks.
pub(super) fn inflate(file: &[u8], pool: &Pool) -> Result<Buffer> {
    let cut = || Error::invalid("the compressed data is cut short");
    let damaged = || Error::invalid("the compressed data is damaged");
    let (size, mut rest) = file.split_first_chunk().ok_or_else(cut)?;
    let size = (u32::from_le_bytes(*size) as usize).saturating_sub(super::HEADER_LEN);
    let (mut blocks, mut total) = (Vec::new(), 0);
    while total < size {
        let &[a, b, c, d] = rest.split_off(..4).ok_or_else(cut)? else {
            unreachable!("four bytes")
        };
        let [len, stored] = [[a, b], [c, d]].map(|bytes| usize::from(u16::from_le_bytes(bytes)));
        let block = rest.split_off(..stored).ok_or_else(cut)?.strip_prefix(b"CK");
        blocks
            .push((block.filter(|block| len <= block.len() * MAX_RATIO).ok_or_else(damaged)?, len));
        total += len;
    }
    let (mut out, mut at) = (pool.allocate(total as u64)?, 0);
    let mut inflater = DecompressorOxide::new();
    for (block, len) in blocks {
        inflater.init();
        let flags = TINFL_FLAG_USING_NON_WRAPPING_OUTPUT_BUF;
        let (status, _, written) =
            decompress(&mut inflater, block, &mut out[..at + len], at, flags);
        if status != TINFLStatus::Done || written != len {
            return Err(damaged());
        }
        at += len;
    }
    Ok(out.freeze())
}
