//! A stream over content that can be read, and checked, only a whole block at a time.

use std::io::{self, Read, Seek, SeekFrom};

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
    let (block_size, bytes) = (block_size as u64, Vec::new());
    Ok(Stream::new(Blockwise { fill, size, block_size, position: 0, held: None, bytes }, size))
}

struct Blockwise<F> {
    fill: F,
    size: u64,
    block_size: u64,
    position: u64,
    /// The block that is in `bytes`.
    held: Option<u64>,
    bytes: Vec<u8>,
}

impl<F: FnMut(usize, &mut [u8]) -> Result<()>> Read for Blockwise<F> {
    fn read(&mut self, into: &mut [u8]) -> io::Result<usize> {
        if self.position >= self.size || into.is_empty() {
            return Ok(0);
        }
        let (block, skip) = (self.position / self.block_size, self.position % self.block_size);
        let block_len = self.block_size.min(self.size - block * self.block_size) as usize;
        let len = (block_len - skip as usize).min(into.len());
        if len == block_len && self.held != Some(block) {
            (self.fill)(block as usize, &mut into[..len])?;
        } else {
            if self.held.take() != Some(block) {
                self.bytes.resize(block_len, 0);
                (self.fill)(block as usize, &mut self.bytes)?;
            }
            self.held = Some(block);
            into[..len].copy_from_slice(&self.bytes[skip as usize..][..len]);
        }
        self.position += len as u64;
        Ok(len)
    }
}

impl<F> Seek for Blockwise<F> {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        self.position = super::sought(to, self.position, self.size)?;
        Ok(self.position)
    }
}
