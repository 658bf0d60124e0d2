//! Writes a new state through a sink: the content, then the index, then the root and the header.

use super::blocks::{BLOCK_BITS, Block, encode_table, file_hash};
use super::chunks::MAX_NODE_LEN;
use super::encoding::{Encoder, Piece};
use super::format::{Hash, Header, Location, Root};
use super::plan::Plan;
use super::record::{Blob, Key, Kind, Record};
use super::reindex::reindex;
use super::snapshot::Snapshot;
use super::storage::{Area, Difference, Sink};
use crate::path::split_last;
use crate::store::keys::{EncryptionKey, SEAL_LEN};
use crate::{Error, InFile, Result};

/// Whether so many bytes of content justify going through the whole index, to find what is equal or
/// unused. A small edit to a large library must stay quick.
fn justifies_a_scan(base: &Snapshot, bytes: u64) -> bool {
    bytes / 64 >= base.root.counts.files
}

pub(super) struct Writer<'a> {
    sink: Box<dyn Sink>,
    base: Option<&'a Snapshot>,
    cipher: Option<&'a EncryptionKey>,
    /// The content that this commit can refer to.
    stored: foldhash::HashMap<Hash, Location>,
    /// The base's content, once it has been looked through. It has not been checked.
    inherited: Option<foldhash::HashMap<Hash, Blob>>,
    /// Of the file that is being written.
    blocks: Vec<Block>,
    new_bytes: u64,
}

impl<'a> Writer<'a> {
    pub(super) fn new(
        mut sink: Box<dyn Sink>,
        base: Option<&'a Snapshot>,
        cipher: Option<&'a EncryptionKey>,
        plan: &Plan<'_>,
    ) -> Result<Self> {
        if base.is_none() {
            // The index goes first, so that a file that is cut short loses only what was cut.
            let root = Root { configuration: plan.configuration.clone(), ..Root::default() };
            let room = |bytes: Vec<u8>| 2 * (bytes.len() + cipher.map_or(0, |_| SEAL_LEN)) as u64;
            let mut total = room(root.encode());
            reindex(None, plan, &mut |node| {
                total += room(node);
                Ok(Location::default())
            })?;
            sink.reserve(total)?;
        }
        let (stored, blocks) = Default::default();
        Ok(Self { sink, base, cipher, stored, inherited: None, blocks, new_bytes: 0 })
    }

    /// Stores the plan's new content, and tells `progress` the bytes of each block.
    pub(super) fn encode(
        &mut self,
        plan: &mut Plan<'_>,
        encoder: Encoder<'_>,
        progress: &dyn Fn(u64),
    ) -> Result<()> {
        let planned = plan.changes.values_mut().flatten();
        let mut new: Vec<_> =
            planned.filter_map(|it| Some((it.content?, &mut it.record))).collect();
        new.sort_unstable_by_key(|((step, _), _)| *step);
        let (contents, mut blobs): (Vec<_>, Vec<_>) = (new.into_iter())
            .map(|((_, content), Record { path, blob, .. })| ((content, &*path), blob))
            .unzip();
        encoder.run(&contents, |piece| {
            let Piece { file, size, offset, len, bytes, hash, codec, checksum, .. } = piece;
            progress(len);
            self.new_bytes += len;
            let location = Location { checksum, codec, ..Location::default() };
            if len == size
                && let Some(location) = self.equal_to(&hash, size)
            {
                *blobs[file] = Blob { size, hash, location };
                return Ok(());
            }
            self.add_block(Block { location, hash }, &bytes)?;
            if offset + len == size {
                *blobs[file] = self.end_file(size, BLOCK_BITS)?;
            }
            Ok(())
        })
    }

    /// Stores another snapshot's content as it is, in the order that packing a tree gives.
    pub(super) fn copy(&mut self, plan: &mut Plan<'_>, from: &Snapshot) -> Result<()> {
        let records = plan.changes.values_mut().flatten().map(|planned| &mut planned.record);
        let mut files: Vec<_> = records.filter(|record| record.kind == Kind::File).collect();
        files.sort_by_cached_key(|file| {
            let folded = file.path.folded();
            let (folder, name) = split_last(&folded);
            (folder.replace('/', "\0"), name.to_owned())
        });
        for Record { path, blob, .. } in files {
            if let Some(location) = self.equal_to(&blob.hash, blob.size) {
                blob.location = location;
                continue;
            }
            for block in from.chunks.blocks(blob).in_file(&path)? {
                let bytes = from.chunks.stored_chunk(Area::Block, &block.location);
                let bytes = bytes.in_file(&path)?;
                self.add_block(block, &bytes)?;
            }
            *blob = self.end_file(blob.size, blob.location.block_bits)?;
        }
        Ok(())
    }

    fn add_block(&mut self, mut block: Block, bytes: &[u8]) -> Result<()> {
        if self.blocks.is_empty() {
            self.sink.start_file();
        }
        block.location.address = self.sink.put(Area::Block, bytes)?;
        (block.location.len, block.location.block_bits) = (bytes.len() as u32, 0);
        self.blocks.push(block);
        Ok(())
    }

    fn end_file(&mut self, size: u64, block_bits: u8) -> Result<Blob> {
        let blocks = std::mem::take(&mut self.blocks);
        let hash = file_hash(&blocks);
        if let Some(location) = self.equal_to(&hash, size) {
            self.sink.rewind(blocks[0].location.address)?;
            return Ok(Blob { size, hash, location });
        }
        let location = match &blocks[..] {
            [block] => block.location,
            _ => self.chunk(Area::Table, encode_table(&blocks))?,
        };
        let location = Location { block_bits, ..location };
        self.stored.insert(hash, location);
        Ok(Blob { size, hash, location })
    }

    /// Where this content is stored already, if it is.
    fn equal_to(&mut self, hash: &Hash, size: u64) -> Option<Location> {
        if size == 0 {
            return Some(Location { block_bits: BLOCK_BITS, ..Location::default() });
        }
        if let Some(&location) = self.stored.get(hash) {
            return Some(location);
        }
        let base = self.base.filter(|base| justifies_a_scan(base, self.new_bytes))?;
        let inherited = self.inherited.get_or_insert_with(|| {
            let blobs = base.records(Key::ALL).into_iter().flatten().map(|record| record.blob);
            blobs.map(|blob| (blob.hash, blob)).collect()
        });
        // Putting a file again is how a damaged one is mended.
        let is_sound = |blob: &Blob| blob.size == size && base.chunks.check_content(blob).is_ok();
        let blob = inherited.remove(hash).filter(is_sound)?;
        self.stored.insert(*hash, blob.location);
        Some(blob.location)
    }

    fn chunk(&mut self, area: Area, mut bytes: Vec<u8>) -> Result<Location> {
        if let Some(cipher) = self.cipher {
            cipher.encrypt(&mut bytes);
        }
        Ok(Location::new(self.sink.put(area, &bytes)?, &bytes))
    }

    fn index_chunk(&mut self, bytes: Vec<u8>) -> Result<Location> {
        if bytes.len() + SEAL_LEN > MAX_NODE_LEN {
            let cause = "the names and fields of some files take more than 16 MiB together";
            return Err(Error::too_large(cause));
        }
        self.chunk(Area::Index(0), bytes)
    }

    /// The content that no file will have, if that is quick to be sure of. The rest waits for a
    /// compaction.
    fn freed_content(&self, plan: &Plan<'_>) -> Vec<Blob> {
        let blobs = plan.old.iter().map(|old| (old.blob.location.address, old.blob));
        let mut freed: foldhash::HashMap<_, _> = blobs.filter(|(_, blob)| blob.size > 0).collect();
        for new in plan.records() {
            _ = freed.remove(&new.blob.location.address);
        }
        let bytes = freed.values().fold(0, |sum, blob| blob.size.saturating_add(sum));
        let justifies_a_scan =
            |base: &&Snapshot| bytes > 0 && justifies_a_scan(base, bytes.saturating_add(128 << 10));
        let Some(base) = self.base.filter(|_| self.sink.frees_content()).filter(justifies_a_scan)
        else {
            return Vec::new();
        };
        for record in base.records(Key::ALL) {
            match record {
                Ok(record) if plan.changes.contains_key(&record.key()) => {}
                Ok(kept) => _ = freed.remove(&kept.blob.location.address),
                Err(_) => freed.clear(),
            }
        }
        let mut freed: Vec<_> = freed.into_values().collect();
        freed.sort_by_key(|blob| blob.location.address);
        freed
    }

    /// Writes the index and commits. `complete` adds the compression and any signature to the root.
    pub(super) fn finish(
        mut self,
        plan: &Plan<'_>,
        complete: impl FnOnce(&mut Root) -> Result<()>,
    ) -> Result<Header> {
        let old_content = self.freed_content(plan);
        let (mut root, mut old_index) =
            reindex(self.base, plan, &mut |node| self.index_chunk(node))?;
        root.counts = plan.counts();
        root.configuration = plan.configuration.clone();
        complete(&mut root)?;
        let root = self.index_chunk(root.encode())?;
        let header = Header {
            key_check: self.cipher.map(EncryptionKey::fingerprint),
            end: self.sink.end(),
            root,
        };
        old_index.extend(self.base.map(|base| base.header.root));
        let difference = Difference { plan, old_index, old_content };
        self.sink.finish(&header, &difference).map(|()| header)
    }
}
