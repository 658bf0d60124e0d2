//! Adds segments to an install. Each thread has a writer, and so segments, of its own.
//!
//! Beside a segment is a journal of its blocks, so that [`BlockIndex`] finds them when no pack's index does.

use std::fs;
use std::io::{self, BufWriter, Write};

use super::block_index::{BlockIndex, journal_entry};
use super::output::{FolderWriter, cannot_write};
use super::{BLOCK_SIZE, Pack, PackRoot, Wanted};
use crate::store::blocks::{BLOCK_BITS, Block, block_hash, encode_table, file_hash};
use crate::store::codec::Effort;
use crate::store::format::{Hash, Location, Root};
use crate::store::plan::Plan;
use crate::store::record::{Key, Record};
use crate::store::reindex::reindex;
use crate::{Error, Fields, Result};

const MAX_SEGMENT_LEN: u64 = 256 << 20;
/// A power cut loses no more than this, and the last sync is short.
const SYNC_EVERY: u64 = 8 << 20;
/// A kill loses no more than this.
const FLUSH_EVERY: u64 = 128 << 10;

pub(super) struct SegmentWriter<'a> {
    output: &'a FolderWriter,
    open: Option<OpenSegment>,
}

struct OpenSegment {
    number: u32,
    file: BufWriter<fs::File>,
    journal: Option<fs::File>,
    entries: Vec<u8>,
    len: u64,
    flushed: u64,
    synced: u64,
}

impl<'a> SegmentWriter<'a> {
    pub(super) fn new(output: &'a FolderWriter) -> Self {
        Self { output, open: None }
    }

    /// Stores block `number` of a content, unless `old` holds it already.
    pub(super) fn block(
        &mut self,
        wanted: &Wanted,
        number: u32,
        plain: &[u8],
        old: Option<(&BlockIndex, &Block)>,
    ) -> Result<Block> {
        let hash = block_hash(plain, u64::from(number) * BLOCK_SIZE, wanted.size);
        let codec = wanted.compression;
        let location = if let Some((index, old)) = old
            && old.hash == hash
            && index.plain_bytes(old.location, plain.len()).is_some_and(|own| own == plain)
        {
            old.location
        } else if let Some(packed) = codec.compress(plain, Effort::Download) {
            Location { codec, ..self.chunk(packed, 1)? }
        } else {
            self.chunk(plain.to_vec(), 1)?
        };
        self.add_to_journal(&wanted.hash, number, Block { location, hash })
    }

    /// Copies a block out of a segment that is to be given up.
    pub(super) fn move_block(
        &mut self,
        content: &Hash,
        number: u32,
        mut block: Block,
        bytes: &[u8],
    ) -> Result<Block> {
        block.location.address = self.append(bytes, 1)?;
        self.add_to_journal(content, number, block)
    }

    /// Where a content is, which for several blocks is a new table of them. None if they do not have its hash.
    pub(super) fn content(
        &mut self,
        hash: &Hash,
        mut blocks: Vec<Block>,
    ) -> Result<Option<Location>> {
        for block in &mut blocks {
            block.location.block_bits = 0;
        }
        let location = match &blocks[..] {
            _ if file_hash(&blocks) != *hash => return Ok(None),
            [] => Location::default(),
            [block] => block.location,
            _ => self.chunk(encode_table(&blocks), 1)?,
        };
        Ok(Some(Location { block_bits: BLOCK_BITS, ..location }))
    }

    /// Writes the index of these records, but for the nodes that `base` has, and returns where its root is.
    pub(super) fn index(
        &mut self,
        base: Option<&Pack>,
        records: Vec<Record>,
        top: PackRoot,
    ) -> Result<Location> {
        let mut plan = Plan::of_records(records, Fields::new());
        let counts = plan.counts();
        for old in base.iter().flat_map(|base| base.0.records(Key::ALL)) {
            let (key, old) = old.map(|old| (old.key(), old))?;
            let is_same = |new: &Record| {
                new.blob.location == old.blob.location
                    && new.to_item(key).body == old.to_item(key).body
            };
            if plan.changes.entry(key).or_default().as_ref().is_some_and(|new| is_same(&new.record))
            {
                plan.changes.remove(&key);
            }
        }
        let (root, _) = reindex(base.map(|base| &*base.0), &plan, &mut |node| self.chunk(node, 2))?;
        let PackRoot { configuration, compression, digest, signature } = top;
        let root = Root { compression, signature, counts, configuration, ..root };
        if root.digest() != digest {
            return Err(Error::damaged("its list of files is not that of its pack"));
        }
        self.chunk(root.encode(), 2)
    }

    /// Makes all that it has written durable. What comes after goes in a new segment.
    pub(super) fn finish(&mut self) -> Result<()> {
        self.flush(true)?;
        self.open = None;
        Ok(())
    }

    fn chunk(&mut self, mut bytes: Vec<u8>, copies: usize) -> Result<Location> {
        if let Some(key) = &self.output.key {
            key.encrypt(&mut bytes);
        }
        Ok(Location::new(self.append(&bytes, copies)?, &bytes))
    }

    fn append(&mut self, bytes: &[u8], copies: usize) -> Result<u64> {
        if self.open.as_ref().is_some_and(|open| open.len >= MAX_SEGMENT_LEN) {
            self.finish()?;
        }
        let output = self.output;
        let open = self.segment()?;
        let address = u64::from(open.number) << 32 | open.len;
        for _ in 0..copies {
            open.file.write_all(bytes).map_err(|cause| cannot_write(&output.install, &cause))?;
            open.len += bytes.len() as u64;
            output.count_written(bytes.len());
        }
        Ok(address)
    }

    fn add_to_journal(&mut self, content: &Hash, number: u32, block: Block) -> Result<Block> {
        // One that is kept from the old release is found by that one's index, so it is not worth
        // starting a segment for.
        if let Some(open) = &mut self.open {
            journal_entry(content, number, &block.location, &mut open.entries);
            if open.len - open.flushed >= FLUSH_EVERY {
                let is_due = open.len - open.synced >= SYNC_EVERY;
                self.flush(is_due)?;
            }
        }
        Ok(block)
    }

    fn segment(&mut self) -> Result<&mut OpenSegment> {
        let open = match self.open.take() {
            Some(open) => open,
            None => {
                let (install, number) = (&self.output.install, self.output.next_number());
                let file = fs::File::create_new(install.file(number, "segment"));
                let file = file.map_err(|cause| cannot_write(install, &cause))?;
                let file = BufWriter::with_capacity(FLUSH_EVERY as usize, file);
                OpenSegment {
                    number,
                    file,
                    journal: None,
                    entries: Vec::new(),
                    len: 0,
                    flushed: 0,
                    synced: 0,
                }
            }
        };
        Ok(self.open.insert(open))
    }

    /// The journal needs no sync, as nothing in it is believed unchecked.
    fn flush(&mut self, durably: bool) -> Result<()> {
        let (Some(open), install) = (&mut self.open, &self.output.install) else { return Ok(()) };
        self.output.count_written(open.entries.len());
        let mut flush = || -> io::Result<()> {
            open.file.flush()?;
            open.flushed = open.len;
            if open.journal.is_none() && !open.entries.is_empty() {
                open.journal = Some(fs::File::create(install.file(open.number, "journal"))?);
            }
            if let Some(journal) = &mut open.journal {
                journal.write_all(&std::mem::take(&mut open.entries))?;
            }
            if durably {
                open.synced = open.len;
                crate::disk::sync::sync_data(open.file.get_ref())?;
            }
            Ok(())
        };
        flush().map_err(|cause| cannot_write(install, &cause))
    }
}
