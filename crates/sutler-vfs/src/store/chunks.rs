//! Reads the chunks that a store is made of, and checks and decrypts each: index nodes, tables of
//! blocks, and blocks.

use std::cell::RefCell;
use std::sync::Arc;

use super::blocks::{Block, MAX_BLOCKS, block_hash, file_hash};
use super::codec::Compression;
use super::format::{Location, checksum};
use super::keys::{EncryptionKey, SEAL_LEN};
use super::node::Node;
use super::record::Blob;
use super::storage::{Area, Storage};
use crate::disk::tracked::BackingFile;
use crate::{ByteReader, Error, ErrorKind, Result};

/// The most bytes in one node or root record.
pub(super) const MAX_NODE_LEN: usize = 16 << 20;
/// The table of the largest file is the longest.
const MAX_CHUNK_LEN: u32 = 256 << 20;
const READABLE_BLOCK_BITS: std::ops::RangeInclusive<u8> = 12..=22;

pub(super) struct ChunkReader {
    pub(super) backing: BackingFile,
    pub(super) storage: Arc<dyn Storage>,
    pub(super) cipher: Option<EncryptionKey>,
    /// Whether hashes are checked as well as checksums.
    pub(super) is_strict: bool,
}

impl ChunkReader {
    /// Fills `into` with a chunk as it is stored.
    pub(super) fn stored(&self, area: Area, location: &Location, into: &mut [u8]) -> Result<()> {
        self.storage.read(area, location.address, into)?;
        if checksum(into) != location.checksum {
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
        self.stored(area, location, &mut bytes).map(|()| bytes)
    }

    /// Reads a chunk into `bytes`, and decrypts it.
    pub(super) fn plain(&self, area: Area, location: &Location, bytes: &mut Vec<u8>) -> Result<()> {
        if location.len as usize <= bytes.capacity() {
            bytes.resize(location.len as usize, 0);
            self.stored(area, location, bytes)?;
        } else {
            *bytes = self.stored_chunk(area, location)?;
        }
        match &self.cipher {
            Some(cipher) if !cipher.decrypt(bytes) => Err(self.tampered()),
            _ => Ok(()),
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
        let mut bytes = Vec::new();
        self.plain(Area::Index(copy), location, &mut bytes).map(|()| bytes)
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

    pub(super) fn block_size(&self, blob: &Blob) -> Result<usize> {
        let bits = Some(blob.location.block_bits).filter(|bits| READABLE_BLOCK_BITS.contains(bits));
        bits.map(|bits| 1 << bits).ok_or_else(|| self.malformed())
    }

    pub(super) fn blocks(&self, blob: &Blob) -> Result<Vec<Block>> {
        let size = self.block_size(blob)?;
        let count = blob.size.div_ceil(size as u64);
        let mut blocks = Vec::new();
        if count > 1 {
            let len = count * (Location::LEN as u64 + 32)
                + self.cipher.as_ref().map_or(0, |_| SEAL_LEN as u64);
            if count > MAX_BLOCKS || u64::from(blob.location.len) != len {
                return Err(self.malformed());
            }
            let mut table = Vec::new();
            self.plain(Area::Table, &blob.location, &mut table)?;
            let mut table = ByteReader::new(&table);
            while let (Ok(location), Ok(hash)) = (Location::parse(&mut table), table.array()) {
                blocks.push(Block { location, hash });
            }
        } else if count == 1 {
            blocks.push(Block { location: blob.location, hash: blob.hash });
        }
        // A bomb would have one small block many times over. Only an install's are out of order.
        let mut seen = foldhash::HashSet::default();
        let are_distinct = blocks.is_sorted_by(|a, b| a.location.address < b.location.address)
            || blocks.iter().all(|block| seen.insert(block.location.address));
        if blocks.len() as u64 != count || !are_distinct {
            return Err(self.malformed());
        }
        if self.is_strict && file_hash(&blocks) != blob.hash {
            return Err(self.tampered());
        }
        Ok(blocks)
    }

    /// Fills `into` with the block at `offset`.
    pub(super) fn read_block(
        &self,
        blob: &Blob,
        block: &Block,
        offset: u64,
        into: &mut [u8],
    ) -> Result<()> {
        thread_local!(static PACKED: RefCell<Vec<u8>> = const { RefCell::new(Vec::new()) });
        let location = &block.location;
        if location.len as usize > into.len() + SEAL_LEN {
            return Err(self.malformed());
        }
        if location.codec == Compression::None && self.cipher.is_none() {
            self.stored(Area::Block, location, into)?;
        } else {
            PACKED.with_borrow_mut(|packed| {
                self.plain(Area::Block, location, packed)?;
                let is_whole = location.codec.decompress(packed, into);
                is_whole.then_some(()).ok_or_else(|| self.backing.damaged("it does not decompress"))
            })?;
        }
        if self.is_strict && block_hash(into, offset, blob.size) != block.hash {
            return Err(self.tampered());
        }
        Ok(())
    }

    /// Reads every block, and keeps none.
    pub(super) fn check_content(&self, blob: &Blob) -> Result<()> {
        let (size, mut bytes) = (self.block_size(blob)? as u64, Vec::new());
        for (block, offset) in self.blocks(blob)?.iter().zip((0..).map(|at| at * size)) {
            bytes.resize(size.min(blob.size - offset) as usize, 0);
            self.read_block(blob, block, offset, &mut bytes)?;
        }
        Ok(())
    }
}
