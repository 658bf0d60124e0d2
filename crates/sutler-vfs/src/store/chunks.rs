//! Reads the chunks that a store is made of, and checks and decrypts each: index nodes, tables of
//! blocks, and blocks.

use std::cell::RefCell;
use std::ops::Range;
use std::sync::Arc;

use super::blocks::{self, BLOCK_LEN, Block, block_hash, file_hash};
use super::codec::Compression;
use super::format::{Location, checksum};
use super::keys::{EncryptionKey, SEAL_LEN};
use super::node::Node;
use super::record::Blob;
use super::storage::{Area, Storage};
use crate::disk::tracked::BackingFile;
use crate::{Error, ErrorKind, Result};

/// The most bytes in one node or root record.
pub(super) const MAX_NODE_LEN: usize = 16 << 20;
/// The table of the largest file is the longest.
const MAX_CHUNK_LEN: u32 = 256 << 20;
/// Beside compressed blocks, one that is stored as it is costs less to copy than to read apart, up
/// to this size.
const MAX_COPIED_LEN: usize = 16 << 10;

pub(super) struct ChunkReader {
    pub(super) backing: BackingFile,
    pub(super) storage: Arc<dyn Storage>,
    pub(super) cipher: Option<EncryptionKey>,
    /// Whether hashes are checked as well as checksums.
    pub(super) is_strict: bool,
}

impl ChunkReader {
    fn check(&self, area: Area, location: &Location, stored: &[u8]) -> Result<()> {
        if checksum(stored) != location.checksum {
            return Err(self.backing.damaged(match area {
                Area::Index(_) => "a part of the index fails its checksum",
                _ => "it fails its checksum",
            }));
        }
        Ok(())
    }

    /// A false length costs nothing, as new zeroed memory is not touched until it is read into.
    pub(super) fn stored_chunk(&self, area: Area, location: &Location) -> Result<Vec<u8>> {
        if location.len > MAX_CHUNK_LEN {
            return Err(self.malformed());
        }
        let mut bytes = vec![0; location.len as usize];
        let check = |stored: &[u8]| self.check(area, location, stored);
        self.storage.read_checked(area, location.address, &mut bytes, &check).map(|()| bytes)
    }

    /// A block as it is stored, for one who copies many in about their order. Small ones are read
    /// ahead, as heads are.
    pub(super) fn stored_block(&self, location: &Location) -> Result<Vec<u8>> {
        let area = if location.len <= 16 << 10 { Area::Gathered } else { Area::Block };
        self.stored_chunk(area, location)
    }

    /// Reads a chunk, and decrypts it.
    fn plain(&self, area: Area, location: &Location) -> Result<Vec<u8>> {
        let mut bytes = self.stored_chunk(area, location)?;
        match &self.cipher {
            Some(cipher) if !cipher.decrypt(&mut bytes) => Err(self.tampered()),
            _ => Ok(bytes),
        }
    }

    pub(super) fn tampered(&self) -> Error {
        let cause = format!("tampered with in {}: it is not what was stored", self.backing.name);
        Error::new(ErrorKind::Untrusted, cause)
    }

    pub(super) fn malformed(&self) -> Error {
        self.backing.damaged("a part of the index is malformed")
    }

    pub(super) fn index_copy(&self, location: &Location, copy: u8) -> Result<Vec<u8>> {
        if location.len as usize > MAX_NODE_LEN {
            return Err(self.malformed());
        }
        self.plain(Area::Index(copy), location)
    }

    pub(super) fn index_chunk(&self, location: &Location) -> Result<Vec<u8>> {
        self.index_copy(location, 0)
            .or_else(|error| self.index_copy(location, 1).map_err(|_| error))
    }

    pub(super) fn node(&self, location: &Location, level: usize, hash: &[u8]) -> Result<Node> {
        let node =
            Node::parse(self.index_chunk(location)?, level).ok_or_else(|| self.malformed())?;
        if self.is_strict && node.hash() != *hash {
            return Err(self.tampered());
        }
        Ok(node)
    }

    pub(super) fn blocks(&self, blob: &Blob) -> Result<Vec<Block>> {
        let seal_len = self.cipher.as_ref().map_or(0, |_| SEAL_LEN);
        let blocks = match blocks::count(blob, seal_len).map_err(|_| self.malformed())? {
            0 => Vec::new(),
            1 => vec![Block::only(blob)],
            _ => {
                let area = if blob.location.is_gathered { Area::Gathered } else { Area::Table };
                let table = self.plain(area, &blob.location)?;
                blocks::parse_table(blob, &table).map_err(|_| self.malformed())?
            }
        };
        if self.is_strict && file_hash(&blocks) != blob.hash {
            return Err(self.tampered());
        }
        Ok(blocks)
    }

    /// Fills `into` with successive blocks of a file of `size` bytes. Those that are stored end to
    /// end are read at once, but not so many that they leave the processor's cache unchecked.
    pub(super) fn read_blocks(
        &self,
        blocks: &[Block],
        size: u64,
        mut into: &mut [u8],
    ) -> Result<()> {
        let is_worth_a_read =
            |block: &Block| self.is_stored_as_it_is(block) && block.len > MAX_COPIED_LEN;
        let are_one_read = |a: &Block, b: &Block| {
            a.location.address + u64::from(a.location.len) == b.location.address
                && a.location.is_gathered == b.location.is_gathered
                && (self.is_stored_as_it_is(a) == self.is_stored_as_it_is(b)
                    || !(is_worth_a_read(a) || is_worth_a_read(b)))
                && !b.offset.is_multiple_of(BLOCK_LEN as u64)
        };
        for run in blocks.chunk_by(are_one_read) {
            let area = match run[0] {
                first if first.location.is_gathered => Area::Gathered,
                first if first.len as u64 == size => Area::OnlyBlock,
                _ => Area::Block,
            };
            let own;
            (own, into) = into.split_at_mut(run.iter().map(|block| block.len).sum());
            match run.iter().all(|block| self.is_stored_as_it_is(block)) {
                true => self.read_in_place(area, run, own)?,
                false => self.read_and_decode(area, run, own)?,
            }
            let has_its_hash = |block: &Block| {
                block_hash(&own[range_in(run, block)], block.offset, size) == block.hash
            };
            if self.is_strict && !run.iter().all(has_its_hash) {
                return Err(self.tampered());
            }
        }
        Ok(())
    }

    fn is_stored_as_it_is(&self, block: &Block) -> bool {
        block.location.codec == Compression::None && self.cipher.is_none()
    }

    fn read_in_place(&self, area: Area, run: &[Block], into: &mut [u8]) -> Result<()> {
        if run.iter().any(|block| block.location.len as usize != block.len) {
            return Err(self.malformed());
        }
        self.read_stored(area, run, into)
    }

    /// Fills `into` with blocks as they are stored, end to end, and checks each.
    fn read_stored(&self, area: Area, run: &[Block], into: &mut [u8]) -> Result<()> {
        self.storage.read_checked(area, run[0].location.address, into, &|mut rest| {
            for Block { location, .. } in run {
                let stored;
                (stored, rest) = rest.split_at(location.len as usize);
                self.check(area, location, stored)?;
            }
            Ok(())
        })
    }

    fn read_and_decode(&self, area: Area, run: &[Block], into: &mut [u8]) -> Result<()> {
        thread_local!(static STORED: RefCell<Vec<u8>> = const { RefCell::new(Vec::new()) });
        if run.iter().any(|block| block.location.len as usize > block.len + SEAL_LEN) {
            return Err(self.malformed());
        }
        STORED.with_borrow_mut(|bytes| {
            let mut rest = scratch(bytes, run.iter().map(|it| it.location.len as usize).sum());
            self.read_stored(area, run, rest)?;
            for block @ Block { location, .. } in run {
                let stored;
                (stored, rest) = rest.split_at_mut(location.len as usize);
                let packed = match &self.cipher {
                    Some(cipher) => cipher.decrypt_slice(stored).ok_or_else(|| self.tampered())?,
                    None => stored,
                };
                if !location.codec.decompress(packed, &mut into[range_in(run, block)]) {
                    return Err(self.backing.damaged("it does not decompress"));
                }
            }
            Ok(())
        })
    }

    /// Reads every block, and keeps none.
    pub(super) fn check_content(&self, blob: &Blob) -> Result<()> {
        let mut bytes = Vec::new();
        for block in self.blocks(blob)? {
            self.read_blocks(&[block], blob.size, scratch(&mut bytes, block.len))?;
        }
        Ok(())
    }
}

/// Where a block's bytes are among those of its run.
fn range_in(run: &[Block], block: &Block) -> Range<usize> {
    let start = (block.offset - run[0].offset) as usize;
    start..start + block.len
}

/// So many bytes of a buffer that is used again, with whatever they held.
pub(super) fn scratch(buffer: &mut Vec<u8>, len: usize) -> &mut [u8] {
    if buffer.len() < len {
        *buffer = vec![0; len];
    }
    &mut buffer[..len]
}
