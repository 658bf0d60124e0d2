//! Writes a new state through a sink: the content, then the index, then the root and the header.
//!
//! In a pack, the blocks of a file's heads and its table are held back, and follow those of many
//! other files. Such a file's location is known only once all content has been written.

use super::blocks::{BLOCK_BITS, Block, ROW_LEN, file_hash, locate};
use super::chunks::MAX_NODE_LEN;
use super::cutter::Cutter;
use super::encoding::{Encoder, NewFile, Piece};
use super::format::{Hash, Header, Location, OLDEST_VERSION, Root};
use super::held_heads::HeldHeads;
use super::node;
use super::plan::Plan;
use super::record::{Blob, Key, Kind, Record, field};
use super::reindex::reindex;
use super::snapshot::Snapshot;
use super::storage::{Area, Difference, Sink};
use crate::library::parts::PARTS;
use crate::path::split_last;
use crate::store::keys::{EncryptionKey, SEAL_LEN};
use crate::{Content, Error, InFile, Result};

/// Whether so many bytes of content justify going through the whole index, to find what is equal or
/// unused. A small edit to a large library must stay quick.
fn justifies_a_scan(base: &Snapshot, bytes: u64) -> bool {
    bytes / 64 >= base.root.counts.files
}

/// A new pack starts with its index, so that a file that is cut short loses only what was cut. The
/// tables follow. They hold addresses too, so content that has only moved keeps the same bytes.
fn reserve(sink: &mut dyn Sink, plan: &Plan<'_>, seal_len: usize) -> Result<()> {
    let root = Root { configuration: plan.configuration.clone(), ..Root::default() };
    let bodies = (plan.changes.iter())
        .filter_map(|(&key, planned)| Some((key, planned.as_ref()?.record.body_len())));
    let index = node::index_len(bodies, seal_len) + (root.encode().len() + seal_len) as u64;
    let table_len = |record: &Record| {
        let parts = field(&record.fields, PARTS).unwrap_or_default();
        let rows = Cutter::new(record.blob.size, parts).ok()?.rows_without_heads()?;
        Some(rows * ROW_LEN as u64 + seal_len as u64)
    };
    sink.reserve(2 * index, plan.records().filter_map(table_len).sum())
}

fn check_is_stored_alike(from: &Snapshot, encoder: Encoder<'_>) -> Result<()> {
    let key_check = encoder.cipher.map(EncryptionKey::fingerprint);
    if from.root.compression != encoder.codec || from.header.key_check != key_check {
        let name = &from.chunks.backing.name;
        return Err(Error::damaged(format!("{name} has it with another key or compression")));
    }
    Ok(())
}

pub(super) struct Writer<'a> {
    sink: Box<dyn Sink>,
    base: Option<&'a Snapshot>,
    cipher: Option<&'a EncryptionKey>,
    /// The content that this commit can refer to.
    stored: foldhash::HashMap<Hash, Location>,
    /// The base's content, once it has been looked through. It has not been checked.
    inherited: Option<foldhash::HashMap<Hash, Blob>>,
    /// The blocks of the file that is being written, and where the sink was before them.
    blocks: Vec<Block>,
    file_start: u64,
    heads: HeldHeads,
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
            reserve(&mut *sink, plan, cipher.map_or(0, |_| SEAL_LEN))?;
        }
        let stored = foldhash::HashMapExt::with_capacity(plan.changes.len());
        let (inherited, blocks, file_start, heads, new_bytes) = Default::default();
        Ok(Self { sink, base, cipher, stored, inherited, blocks, file_start, heads, new_bytes })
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
        let (files, mut blobs): (Vec<_>, Vec<_>) = (new.into_iter())
            .map(|((_, content), Record { path, blob, fields, .. })| {
                let parts = field(fields, PARTS).unwrap_or_default();
                (NewFile { content, path, size: blob.size, parts }, blob)
            })
            .unzip();
        let is_new = |file: &NewFile<'_>| !matches!(file.content, Content::Stored(_));
        let mut start = 0;
        for run in files.chunk_by(|a, b| is_new(a) && is_new(b)) {
            let blobs = &mut blobs[start..][..run.len()];
            start += run.len();
            if let Content::Stored(from) = run[0].content {
                let from = from.0.current();
                check_is_stored_alike(&from, encoder).in_file(run[0].path)?;
                self.copy_file(blobs[0], &from).in_file(run[0].path)?;
                progress(run[0].size);
            } else {
                self.encode_files(run, blobs, encoder, progress)?;
            }
        }
        self.end_content(blobs)
    }

    fn encode_files(
        &mut self,
        files: &[NewFile<'_>],
        blobs: &mut [&mut Blob],
        encoder: Encoder<'_>,
        progress: &dyn Fn(u64),
    ) -> Result<()> {
        encoder.run(files, |piece| {
            let Piece { file, size, cut, bytes, hash, codec, checksum, .. } = piece;
            progress(cut.len as u64);
            self.new_bytes += cut.len as u64;
            if cut.len as u64 == size
                && let Some(location) = self.equal_to(&hash, size)
            {
                *blobs[file] = Blob { size, hash, location };
                return Ok(());
            }
            let location =
                Location { checksum, codec, is_gathered: cut.has_head, ..Location::default() };
            self.add_block(Block { location, hash, offset: cut.offset, len: cut.len }, &bytes)?;
            if cut.end() == size {
                *blobs[file] = self.end_file(size)?;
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
        for Record { path, blob, .. } in &mut files {
            self.copy_file(blob, from).in_file(&path)?;
        }
        self.end_content(files.into_iter().map(|file| &mut file.blob))
    }

    fn copy_file(&mut self, blob: &mut Blob, from: &Snapshot) -> Result<()> {
        if let Some(location) = self.equal_to(&blob.hash, blob.size) {
            blob.location = location;
            return Ok(());
        }
        for block in from.chunks.blocks(blob)? {
            self.add_block(block, &from.chunks.stored_block(&block.location)?)?;
        }
        *blob = self.end_file(blob.size)?;
        Ok(())
    }

    /// Stores a block or, if its location asks to be gathered and that can be done, holds it back.
    fn add_block(&mut self, mut block: Block, bytes: &[u8]) -> Result<()> {
        if self.blocks.is_empty() {
            self.sink.start_file();
            self.file_start = self.sink.end();
        }
        let location = &mut block.location;
        let held = (location.is_gathered && self.sink.gathers_heads())
            .then(|| self.heads.hold(bytes))
            .flatten();
        location.address = held.map_or_else(|| self.sink.put(Area::Block, bytes), Ok)?;
        (location.len, location.is_gathered) = (bytes.len() as u32, held.is_some());
        self.blocks.push(block);
        Ok(())
    }

    fn end_file(&mut self, size: u64) -> Result<Blob> {
        let blocks = std::mem::take(&mut self.blocks);
        let hash = file_hash(&blocks);
        if let Some(location) = self.equal_to(&hash, size) {
            self.heads.discard_file();
            self.sink.rewind(self.file_start)?;
            return Ok(Blob { size, hash, location });
        }
        if !blocks.iter().any(|block| block.location.is_gathered) {
            return Ok(Blob { size, hash, location: self.store_table(hash, &blocks)? });
        }
        let pending = Location { is_gathered: true, ..Location::default() };
        self.stored.insert(hash, pending);
        self.heads.end_file(hash, blocks);
        if self.heads.are_due() {
            self.store_heads()?;
        }
        Ok(Blob { size, hash, location: pending })
    }

    /// Stores the table of a content if it needs one, and notes where the content is.
    fn store_table(&mut self, hash: Hash, blocks: &[Block]) -> Result<Location> {
        let location = locate(blocks, |table, is_gathered| {
            self.chunk(if is_gathered { Area::Gathered } else { Area::Table }, table)
        })?;
        self.stored.insert(hash, location);
        Ok(location)
    }

    fn store_heads(&mut self) -> Result<()> {
        let (held, files) = self.heads.take();
        for (hash, mut blocks) in files {
            for Block { location, .. } in blocks.iter_mut().filter(|it| it.location.is_gathered) {
                let bytes = &held[location.address as usize..][..location.len as usize];
                location.address = self.sink.put(Area::Gathered, bytes)?;
            }
            self.store_table(hash, &blocks)?;
        }
        Ok(())
    }

    /// Stores the last heads, and gives each content that has any its location.
    fn end_content<'b>(&mut self, blobs: impl IntoIterator<Item = &'b mut Blob>) -> Result<()> {
        self.store_heads()?;
        for blob in blobs.into_iter().filter(|blob| blob.location.is_gathered) {
            blob.location = self.stored.get(&blob.hash).copied().unwrap_or(blob.location);
        }
        Ok(())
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
        let versions = plan.records().map(|record| record.blob.format_version());
        let header = Header {
            version: versions
                .fold(self.base.map_or(OLDEST_VERSION, |base| base.header.version), u32::max),
            key_check: self.cipher.map(EncryptionKey::fingerprint),
            end: self.sink.end(),
            root,
        };
        old_index.extend(self.base.map(|base| base.header.root));
        let difference = Difference { plan, old_index, old_content };
        self.sink.finish(&header, &difference).map(|()| header)
    }
}
