//! Holds back the heads of the files that are being written, so that many can be stored together.

use super::blocks::Block;
use super::format::Hash;

/// They are stored once they take this much memory. That is the heads of some thousands of textures.
const DUE_BYTES: usize = 16 << 20;

#[derive(Default)]
pub(super) struct HeldHeads {
    /// The held blocks, end to end. Until one is stored, its address is its offset here.
    bytes: Vec<u8>,
    /// Where those of the file that is being written start.
    file_start: usize,
    /// Each file's hash and all of its blocks.
    files: Vec<(Hash, Vec<Block>)>,
    block_count: usize,
}

impl HeldHeads {
    /// Keeps a block of the file that is being written and gives its offset, unless that file has
    /// too many to keep.
    pub(super) fn hold(&mut self, block: &[u8]) -> Option<u64> {
        let offset = self.bytes.len();
        (offset - self.file_start < DUE_BYTES).then(|| {
            self.bytes.extend(block);
            offset as u64
        })
    }

    /// Forgets the blocks of the file that is being written.
    pub(super) fn discard_file(&mut self) {
        self.bytes.truncate(self.file_start);
    }

    pub(super) fn end_file(&mut self, hash: Hash, blocks: Vec<Block>) {
        self.file_start = self.bytes.len();
        self.block_count += blocks.len();
        self.files.push((hash, blocks));
    }

    pub(super) fn are_due(&self) -> bool {
        self.bytes.len() + self.block_count * size_of::<Block>() >= DUE_BYTES
    }

    /// The held bytes and the files, which leaves it empty.
    pub(super) fn take(&mut self) -> (Vec<u8>, Vec<(Hash, Vec<Block>)>) {
        let Self { bytes, files, .. } = std::mem::take(self);
        (bytes, files)
    }
}
