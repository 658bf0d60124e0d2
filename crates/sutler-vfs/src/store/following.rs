//! Rearranges a new pack so that it differs from a previous one in few places.
//!
//! The previous pack only says where chunks go. Their bytes all come from the new one, so a wrong
//! match costs a larger update and nothing else. A table or a node that lists only chunks which have
//! stayed comes out as it was, and stays too.

mod matching;
mod space;

use std::sync::Arc;

use matching::{Contents, OldChunks};
use space::Space;

use super::Store;
use super::blocks::locate;
use super::format::{Header, Location, Root};
use super::pack_file::PackFile;
use super::pack_sink::PackSink;
use super::plan::Plan;
use super::record::{Key, Kind};
use super::reindex::reindex;
use super::snapshot::Snapshot;
use super::storage::Area;
use crate::disk::format::Format;
use crate::disk::tracked::BackingFile;
use crate::store::keys::EncryptionKey;
use crate::{Error, InFile, Library, OpenOptions, Result};

/// The pack that a new one follows.
#[derive(Clone, Copy)]
pub(crate) struct Previous<'a> {
    pub(crate) store: &'a Store,
    /// Whether the room that no chunk needs keeps its old bytes, and is not zeros.
    pub(crate) keeps_removed: bool,
}

impl Previous<'_> {
    /// Refuses an output that cannot follow it.
    pub(super) fn check(self, output: &BackingFile, options: &OpenOptions) -> Result<()> {
        let (old, name) = (self.store.0.current(), self.store.name());
        let backing = &old.chunks.backing;
        if Format::by_extension(&output.path) == Some(Format::Database)
            || (backing.is_on_disk() && Format::of(backing).in_file(name)? != Format::Pack)
        {
            return Err(Error::unsupported(
                "only a pack can follow a previous one, and only a pack",
            ));
        }
        if old.header.key_check != options.cipher.as_ref().map(EncryptionKey::fingerprint) {
            return Err(Error::invalid(format!(
                "{name} is not encrypted as this is, so none of it can be kept; leave it out this time"
            )));
        }
        // Its header is believed from here on.
        old.chunks.storage.read(Area::Block, old.header.end - 1, &mut [0]).in_file(name)
    }

    /// Replaces a pack that has just been written.
    pub(super) fn rearrange(self, pack: &BackingFile, options: &OpenOptions) -> Result<()> {
        let lock = pack.lock()?;
        let (old, name) = (Arc::clone(&self.store.0.current()), self.store.name());
        let new = Snapshot::load(pack, Arc::new(PackFile::new(pack, options)), options, false)?;
        let mut sink = PackSink::create(pack, &lock)?;
        if self.keeps_removed {
            copy_all(&old, &mut sink)?;
        }
        write(&new, &OldChunks::of(&old).in_file(name)?, sink)?;
        drop(new);
        lock.replace().map_err(|cause| pack.failed("replace", &cause))
    }
}

fn copy_all(from: &Snapshot, sink: &mut PackSink) -> Result<()> {
    let (mut buffer, end) = (vec![0; 256 << 10], from.header.end);
    for address in (0..end).step_by(buffer.len()) {
        let len = (end - address).min(buffer.len() as u64) as usize;
        from.chunks.storage.read(Area::Block, address, &mut buffer[..len])?;
        sink.write_at(address, &buffer[..len])?;
    }
    Ok(())
}

fn write(new: &Snapshot, old: &OldChunks, sink: PackSink) -> Result<()> {
    let records = new.records(Key::ALL).into_iter().collect::<Result<Vec<_>>>()?;
    let mut contents = Contents::of(new, &records)?;
    let matches = old.match_blocks(&contents);
    let space = Space::new(old.wanted_ranges(&matches), old.end, new.header.end);
    let mut placer = Placer { sink, space, old, cipher: new.chunks.cipher.as_ref() };

    // In the new pack's order, so that what has changed keeps its neighbours, and heads lie together.
    let mut blocks: Vec<_> = contents.blocks_mut().map(|block| &mut block.location).collect();
    blocks.sort_unstable_by_key(|block| block.address);
    for block in blocks {
        let wish = matches.get(&block.address).map(|old| old.address);
        block.address = placer.place(wish, &new.chunks.stored_block(block)?)?;
    }
    let mut moved = foldhash::HashMap::default();
    for (blob, blocks) in &contents.0 {
        moved.insert(blob.location.address, locate(blocks, |table, _| placer.encode(table, 1))?);
    }

    let mut plan = Plan::of_records(records, new.root.configuration.clone());
    for record in plan.changes.values_mut().flatten().map(|planned| &mut planned.record) {
        if record.kind == Kind::File && record.blob.size > 0 {
            record.blob.location = moved[&record.blob.location.address];
        }
    }
    let (Root { index, .. }, _) = reindex(None, &plan, &mut |node| placer.encode(node, 2))?;
    let root = placer.encode(Root { index, ..new.root.clone() }.encode(), 2)?;
    placer.sink.finish_new(&Header { root, end: placer.space.end(), ..new.header.clone() })
}

struct Placer<'a> {
    sink: PackSink,
    space: Space,
    old: &'a OldChunks,
    cipher: Option<&'a EncryptionKey>,
}

impl Placer<'_> {
    fn place(&mut self, wish: Option<u64>, bytes: &[u8]) -> Result<u64> {
        let address = self.space.take(wish, bytes.len() as u64);
        self.sink.write_at(address, bytes).map(|()| address)
    }

    /// Stores a table, a node or a root record.
    fn encode(&mut self, mut bytes: Vec<u8>, copies: usize) -> Result<Location> {
        if let Some(cipher) = self.cipher {
            cipher.encrypt(&mut bytes);
        }
        let location = Location::new(0, &bytes);
        let address = self.place(self.old.address_of(&location), &bytes.repeat(copies))?;
        Ok(Location { address, ..location })
    }
}
