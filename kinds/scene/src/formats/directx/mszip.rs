//! MSZIP: blocks of deflate, each of which can refer back into those before it.

use miniz_oxide::inflate::TINFLStatus;
use miniz_oxide::inflate::core::inflate_flags::TINFL_FLAG_USING_NON_WRAPPING_OUTPUT_BUF;
use miniz_oxide::inflate::core::{DecompressorOxide, decompress};
use sutler_core::vfs::ByteReader;
use sutler_core::{Buffer, Error, Pool, Result};

/// Deflate's best: 258 bytes from two bits.
const MAX_RATIO: usize = 1032;

/// `file` is what follows the header: the whole file's size, and then the blocks.
pub(super) fn inflate(file: &[u8], pool: &Pool) -> Result<Buffer> {
    let damaged = || Error::invalid("the compressed data is damaged");
    let mut file = ByteReader::new(file);
    let size = (file.u32()? as usize).saturating_sub(super::HEADER_LEN);
    let (mut blocks, mut total) = (Vec::new(), 0);
    while total < size {
        let (len, stored) = (usize::from(file.u16()?), usize::from(file.u16()?));
        let block =
            file.take(stored)?.strip_prefix(b"CK").filter(|block| len <= block.len() * MAX_RATIO);
        blocks.push((block.ok_or_else(damaged)?, len));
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
