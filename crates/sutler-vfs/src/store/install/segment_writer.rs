//! Adds blocks, tables and indexes to an install. Each thread has a writer, and so segments, of its
//! own. Heads and their tables go in other segments than the rest, so that they lie together.

use std::collections::{BTreeSet, HashSet};

use super::block_index::BlockIndex;
use super::output::FolderWriter;
use super::pack::segment_of;
use super::segment::{Appender, FLUSH_EVERY};
use super::{Pack, PackRoot, Wanted};
use crate::store::blocks::{Block, block_hash, file_hash, locate};
use crate::store::codec::Effort;
use crate::store::cutter::Cut;
use crate::store::format::{Hash, Location, Root};
use crate::store::plan::Plan;
use crate::store::record::{Key, Record};
use crate::store::reindex::reindex;
use crate::{Error, Fields, Result};

pub(super) struct SegmentWriter<'a> {
    output: &'a FolderWriter,
    heads: Appender<'a>,
    rest: Appender<'a>,
}

impl<'a> SegmentWriter<'a> {
    pub(super) fn new(output: &'a FolderWriter) -> Self {
        Self { output, heads: Appender::new(output), rest: Appender::new(output) }
    }

    /// Stores a block of a content, unless `old` holds it already.
    pub(super) fn block(
        &mut self,
        wanted: &Wanted,
        Cut { offset, len, has_head }: Cut,
        plain: &[u8],
        old: Option<(&BlockIndex, &Block)>,
    ) -> Result<Block> {
        let hash = block_hash(plain, offset, wanted.size);
        let codec = wanted.compression;
        let location = if let Some((index, old)) = old
            && old.hash == hash
            && index.plain_bytes(old.location, len).is_some_and(|own| own == plain)
        {
            old.location
        } else if let Some(packed) = codec.compress(plain, wanted.size, Effort::Download) {
            Location { codec, ..self.chunk(packed, 1, has_head)? }
        } else {
            self.chunk(plain.to_vec(), 1, has_head)?
        };
        self.add_to_journal(&wanted.hash, Block { location, hash, offset, len })
    }

    /// Copies a block out of a segment that is to be given up.
    pub(super) fn move_block(
        &mut self,
        content: &Hash,
        mut block: Block,
        bytes: &[u8],
    ) -> Result<Block> {
        block.location.address = self.appender(block.location.is_gathered).append(bytes, 1)?;
        self.add_to_journal(content, block)
    }

    /// Where a content is, which for several blocks is a new table of them. None if they do not have its hash.
    pub(super) fn content(&mut self, hash: &Hash, blocks: &[Block]) -> Result<Option<Location>> {
        if file_hash(blocks) != *hash {
            return Ok(None);
        }
        locate(blocks, |table, is_gathered| self.chunk(table, 1, is_gathered)).map(Some)
    }

    /// Writes the index of these records, but for the nodes that `base` has outside the `vacated`
    /// segments, and returns where its root is.
    pub(super) fn index(
        &mut self,
        base: Option<&Pack>,
        vacated: &BTreeSet<u32>,
        records: Vec<Record>,
        top: PackRoot,
    ) -> Result<Location> {
        let mut plan = Plan::of_records(records, Fields::new());
        let counts = plan.counts();
        // A node is written again if any record under it counts as changed.
        let nodes = base.map(|base| base.0.lower_nodes()).transpose()?.unwrap_or_default();
        let moving = nodes.into_iter().filter(|(_, node)| vacated.contains(&segment_of(node)));
        let moving: HashSet<_> = moving.map(|(key, _)| key.0).collect();
        for old in base.iter().flat_map(|base| base.0.records(Key::ALL)) {
            let (key, old) = old.map(|old| (old.key(), old))?;
            let is_same = |new: &Record| {
                (new.blob, new.kind, new.version) == (old.blob, old.kind, old.version)
                    && (new.path.as_str(), &new.fields) == (old.path.as_str(), &old.fields)
                    && !moving.contains(&key.0)
            };
            if plan.changes.entry(key).or_default().as_ref().is_some_and(|new| is_same(&new.record))
            {
                plan.changes.remove(&key);
            }
        }
        let (root, _) =
            reindex(base.map(|base| &*base.0), &plan, &mut |node| self.chunk(node, 2, false))?;
        let PackRoot { configuration, compression, digest, signature } = top;
        let root = Root { compression, signature, counts, configuration, ..root };
        if root.digest() != digest {
            return Err(Error::damaged("its list of files is not that of its pack"));
        }
        self.chunk(root.encode(), 2, false)
    }

    /// Makes all that it has written durable. What comes after goes in a new segment.
    pub(super) fn finish(&mut self) -> Result<()> {
        self.rest.finish().and_then(|()| self.heads.finish())
    }

    fn appender(&mut self, is_gathered: bool) -> &mut Appender<'a> {
        if is_gathered { &mut self.heads } else { &mut self.rest }
    }

    fn chunk(&mut self, mut bytes: Vec<u8>, copies: usize, is_gathered: bool) -> Result<Location> {
        if let Some(key) = &self.output.key {
            key.encrypt(&mut bytes);
        }
        let address = self.appender(is_gathered).append(&bytes, copies)?;
        Ok(Location { is_gathered, ..Location::new(address, &bytes) })
    }

    fn add_to_journal(&mut self, content: &Hash, block: Block) -> Result<Block> {
        self.appender(block.location.is_gathered).add_to_journal(content, &block);
        // Both at once, as a head that is lost has the bytes around it fetched again.
        if self.rest.unflushed() + self.heads.unflushed() >= FLUSH_EVERY {
            let durably = self.rest.needs_sync() || self.heads.needs_sync();
            self.rest.flush(durably)?;
            self.heads.flush(durably)?;
        }
        Ok(block)
    }
}
