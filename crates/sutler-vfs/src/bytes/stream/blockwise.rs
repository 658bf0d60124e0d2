//! A stream over content that can be read, and checked, only a whole block at a time.

use std::io;

use crate::{Result, Stream};

/// `fill` is given a block's number and exactly its room. A file of one block is read now, so that
/// it needs nothing kept open.
pub(crate) fn open(
    size: u64,
    block_size: usize,
    mut fill: impl FnMut(usize, &mut [u8]) -> Result<()> + Send + Sync + 'static,
) -> Result<Stream> {
    if size <= block_size as u64 {
        let mut bytes = vec![0; size as usize];
        if size > 0 {
            fill(0, &mut bytes)?;
        }
        return Ok(Stream::new(io::Cursor::new(bytes), size));
    }
    let (block_size, mut cached, mut bytes) = (block_size as u64, None, Vec::new());
    Ok(Stream::from_fn(size, move |position, into| {
        let (block, skip) = (position / block_size, (position % block_size) as usize);
        let block_len = block_size.min(size - block * block_size) as usize;
        let len = (block_len - skip).min(into.len());
        if len == block_len && cached != Some(block) {
            fill(block as usize, &mut into[..len])?;
        } else {
            if cached.take() != Some(block) {
                bytes.resize(block_len, 0);
                fill(block as usize, &mut bytes)?;
            }
            cached = Some(block);
            into[..len].copy_from_slice(&bytes[skip..][..len]);
        }
        Ok(len)
    }))
}
