//! Decides where a file is cut into blocks.
//!
//! A block must be a subtree of the file's BLAKE3 tree, so its size is a power of two that divides
//! its offset. A block in which a [part](crate::packing::Part) ends is halved, down to one BLAKE3
//! chunk. So a part is read with under 1 KiB more at each end, and yet most of its bytes are in
//! large blocks, which compress well and need few rows in the table.

use super::blocks::{BLOCK_BITS, BLOCK_LEN, MAX_BLOCKS, MIN_BLOCK_LEN};
use crate::library::parts::{self, Part};
use crate::{Error, Result};

/// A longer head is worth a read of its own, and stays with the rest of its file.
const MAX_GATHERED_LEN: u64 = 64 << 10;

pub(super) struct Cutter {
    size: u64,
    parts: Vec<Part>,
}

/// The place of one block in its file.
#[derive(Clone, Copy, Default)]
pub(super) struct Cut {
    pub(super) offset: u64,
    pub(super) len: usize,
    /// Whether it has some of a head, and so belongs with the heads of other files.
    pub(super) has_head: bool,
}

impl Cut {
    pub(super) fn end(&self) -> u64 {
        self.offset + self.len as u64
    }
}

impl Cutter {
    /// For a file of `size` bytes, whose field of parts is `parts`.
    pub(super) fn new(size: u64, parts: &str) -> Result<Self> {
        const MAX_SIZE: u64 = MAX_BLOCKS << BLOCK_BITS;
        if size > MAX_SIZE {
            return Err(Error::too_large("a file can hold at most 1 TiB"));
        }
        // The table of a larger one may have no room for further rows.
        let parts = if size <= MAX_SIZE / 2 { parts::of_entry(parts, size) } else { Vec::new() };
        Ok(Self { size, parts })
    }

    pub(super) fn size(&self) -> u64 {
        self.size
    }

    /// The block that starts at `offset`, which is 0 or the end of another. An empty file has one
    /// empty block.
    pub(super) fn block_at(&self, offset: u64) -> Cut {
        let rest = &self.parts[self.parts.partition_point(|part| part.range.end <= offset)..];
        let mut len = BLOCK_LEN.min(1 << offset.trailing_zeros().min(BLOCK_BITS.into()));
        if let [part, _, ..] = rest {
            while len > MIN_BLOCK_LEN && offset + len as u64 > part.range.end {
                len /= 2;
            }
        }
        let end = self.size.min(offset + len as u64);
        let has_head = (rest.iter().take_while(|part| part.range.start < end))
            .any(|part| part.is_head && part.range.end - part.range.start <= MAX_GATHERED_LEN);
        Cut { offset, len: (end - offset) as usize, has_head }
    }

    /// How many blocks its table lists, unless it needs none or has one that lies with its heads.
    pub(super) fn rows_without_heads(&self) -> Option<u64> {
        let count = |count: u64, cut: Cut| (!cut.has_head).then_some(count + 1);
        self.blocks_from(0).try_fold(0, count).filter(|&rows| rows > 1)
    }

    /// The blocks from `offset`, which is a multiple of [`BLOCK_LEN`], to the file's end.
    pub(super) fn blocks_from(&self, offset: u64) -> impl Iterator<Item = Cut> {
        let next = |cut: &Cut| (cut.end() < self.size).then(|| self.block_at(cut.end()));
        std::iter::successors(Some(self.block_at(offset)), next)
    }
}
