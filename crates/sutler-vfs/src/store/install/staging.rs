//! The contents that an update brings, and which of their blocks are on disk so far.

use std::collections::{BTreeSet, HashMap};
use std::sync::{Arc, OnceLock};

use super::block_index::BlockIndex;
use super::output::FolderWriter;
use super::pack::segment_of;
use super::scan::{Release, Scan};
use super::segment_writer::SegmentWriter;
use super::{BLOCK_SIZE, IndexEntry, InstallLock, Interrupt};
use crate::library::parts::PARTS;
use crate::store::blocks::Block;
use crate::store::cutter::{Cut, Cutter};
use crate::store::record::field;
use crate::{Compression, Error, InFile, Path, Result, parallel};

/// A content to [stage](super::Installer::stage).
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Wanted {
    /// A file that will have it. Blocks that the installed file at this path shares are not written again.
    pub path: Path,
    /// Its size in bytes.
    pub size: u64,
    /// Its BLAKE3 hash.
    pub hash: [u8; 32],
    /// The index of its pack. Each pack has files of its own, so that removing it frees their room.
    pub pack: usize,
    /// How to store it.
    pub compression: Compression,
    /// Whether blocks that are on disk may be used. Clear it after a [`CommitError`](super::CommitError) names it.
    pub reuses_blocks: bool,
    /// Its entry's field of parts.
    parts: Box<str>,
}

impl Wanted {
    /// The content of an entry.
    pub fn new(entry: &IndexEntry, pack: usize, compression: Compression) -> Self {
        let IndexEntry { size, hash, .. } = *entry;
        let parts = field(&entry.encoded_fields, PARTS).unwrap_or_default().into();
        Self { path: entry.path.clone(), size, hash, pack, compression, reuses_blocks: true, parts }
    }
}

/// New contents on their way into an install. Each is known by its index among those that were wanted.
pub struct Staging {
    output: Arc<FolderWriter>,
    pub(super) block_index: BlockIndex,
    pub(super) contents: Vec<Staged>,
}

pub(super) struct Staged {
    pub(super) wanted: Wanted,
    /// As they are stored, which is finer than a [`BlockWriter`] takes them.
    blocks: Vec<(Cut, OnceLock<Block>)>,
    /// Those of the file that it replaces.
    old_blocks: Vec<Block>,
}

impl Staged {
    /// None unless all have been written.
    pub(super) fn written_blocks(&self) -> Option<Vec<Block>> {
        self.blocks.iter().map(|(_, block)| block.get().copied()).collect()
    }

    fn old_block_at(&self, offset: u64) -> Option<&Block> {
        let at = self.old_blocks.binary_search_by_key(&offset, |old| old.offset).ok()?;
        Some(&self.old_blocks[at])
    }
}

/// Stores blocks from one thread. Any number can be at work at once.
pub struct BlockWriter<'a> {
    staging: &'a Staging,
    segments: SegmentWriter<'a>,
    pack: usize,
}

impl Staging {
    pub(super) fn new(
        scan: &Scan,
        current: Option<&Release>,
        output: Arc<FolderWriter>,
        wanted: Vec<Wanted>,
        interrupt: Interrupt<'_>,
    ) -> Result<Self> {
        let reusable = wanted.iter().filter(|wanted| wanted.reuses_blocks);
        let mut block_index = BlockIndex::read(scan, &output, reusable.map(|wanted| &wanted.hash));
        let mut by_path = HashMap::new();
        for own in current.iter().flat_map(|current| &current.packs) {
            for (entry, content) in
                own.entries().into_iter().flatten().filter(|(entry, _)| entry.size > 0)
            {
                by_path.insert(&entry.path, content);
                if own.damaged.contains(&entry.hash) {
                    block_index.add(&entry.hash, &content.blocks().unwrap_or_default());
                }
            }
        }
        let stage = |wanted: Wanted| {
            let cutter = Cutter::new(wanted.size, &wanted.parts).in_file(&wanted.path)?;
            let mut blocks = Vec::new();
            for cut in cutter.blocks_from(0).filter(|cut| cut.len > 0) {
                interrupt()?;
                let found = wanted.reuses_blocks.then(|| block_index.find(&wanted, cut)).flatten();
                blocks.push((cut, found.map_or_else(OnceLock::new, OnceLock::from)));
            }
            let old =
                by_path.get(&wanted.path).filter(|_| wanted.reuses_blocks && blocks.len() > 1);
            let old_blocks = old.and_then(|old| old.blocks().ok()).unwrap_or_default();
            Ok(Staged { wanted, blocks, old_blocks })
        };
        let contents = parallel::try_map(parallel::cores(), wanted, stage)?;
        Ok(Self { output, block_index, contents })
    }

    /// The numbers of the blocks of a content that have yet to be written.
    pub fn missing_blocks(&self, content: usize) -> impl Iterator<Item = u32> {
        let number = |(cut, _): &(Cut, _)| (cut.offset / BLOCK_SIZE) as u32;
        let groups = self.contents[content].blocks.chunk_by(move |a, b| number(a) == number(b));
        groups
            .filter(|group| group.iter().any(|(_, block)| block.get().is_none()))
            .map(move |group| number(&group[0]))
    }

    /// A writer for this thread.
    pub fn block_writer<'a>(&'a self, _lock: &'a InstallLock) -> BlockWriter<'a> {
        BlockWriter { staging: self, segments: SegmentWriter::new(&self.output), pack: 0 }
    }

    /// Those that hold its blocks so far.
    pub(super) fn segments(&self) -> BTreeSet<u32> {
        let blocks = self.contents.iter().flat_map(|staged| &staged.blocks);
        blocks.filter_map(|(_, block)| Some(segment_of(&block.get()?.location))).collect()
    }
}

impl BlockWriter<'_> {
    /// Stores a block of a content. The commit checks that the blocks together have its hash.
    ///
    /// # Panics
    /// If there is no such content or block.
    pub fn write(&mut self, content: usize, block: u32, bytes: &[u8]) -> Result<()> {
        let staged @ Staged { wanted, blocks, .. } = &self.staging.contents[content];
        let start = u64::from(block) * BLOCK_SIZE;
        assert!(start < wanted.size, "there is no block {block}");
        if bytes.len() as u64 != BLOCK_SIZE.min(wanted.size - start) {
            return Err(Error::invalid(format!("its block {block} has the wrong size"))
                .in_file(&wanted.path));
        }
        if std::mem::replace(&mut self.pack, wanted.pack) != wanted.pack {
            self.segments.finish()?;
        }
        let rest = &blocks[blocks.partition_point(|(cut, _)| cut.offset < start)..];
        for (cut, slot) in rest.iter().take_while(|(cut, _)| cut.offset < start + BLOCK_SIZE) {
            if slot.get().is_none() {
                let old =
                    staged.old_block_at(cut.offset).map(|old| (&self.staging.block_index, old));
                let plain = &bytes[(cut.offset - start) as usize..][..cut.len];
                _ = slot.set(self.segments.block(wanted, *cut, plain, old)?);
            }
        }
        Ok(())
    }

    /// Makes all that it has written durable. It must come before the commit.
    pub fn finish(mut self) -> Result<()> {
        self.segments.finish()
    }
}

impl_debug!(Staging, contents.len());

impl_debug!(BlockWriter<'_>);
