//! A pack's own records and blocks, read with every hash checked.

use std::sync::Arc;

use super::super::blocks::{self, Block};
use super::super::codec::Codec;
use super::super::format::{Hash, Place};
use super::super::install::ledger::{Generation, Lease, Ledger};
use super::super::node::Node;
use super::super::record::{self, Blob, Key, Kind, Record};
use super::super::snapshot::Snapshot;
use super::super::{Store, library_version, verify};
use crate::{Compression, Entry, Error, ErrorKind, Fields, OpenOptions, Path, Result, Stream};

/// One that is to be published, or one of an install.
#[derive(Clone)]
pub struct Pack(pub(super) Arc<Snapshot>);

/// A file, deletion or folder, without where it is stored.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Item {
    pub path: Path,
    /// As in a pack's record.
    pub kind: u8,
    pub version: u64,
    pub size: u64,
    pub hash: Hash,
    /// Still encoded.
    pub fields: Box<[u8]>,
}

/// A file's stored bytes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Content(pub(super) Blob);

/// One stored block of them.
#[derive(Clone, Copy)]
pub struct Stored(pub(super) Block);

/// A segment, and a number of its bytes.
type Extent = (u32, u64);

pub(super) fn extent(place: &Place) -> Extent {
    ((place.address >> 32) as u32, place.len.into())
}

impl Pack {
    pub fn of(store: &Store) -> Result<Self> {
        store.0.current().afresh().map(|snapshot| Self(snapshot.into()))
    }

    pub fn all_of(
        generation: &Generation,
        ledger: &Ledger,
        lease: Option<Lease>,
        options: &OpenOptions,
    ) -> Result<Vec<Self>> {
        let snapshots = generation.open(ledger, lease, options, true)?;
        Ok(snapshots.into_iter().map(|snapshot| Self(snapshot.into())).collect())
    }

    /// Stands for every name, field and byte, and is what a signature signs.
    pub fn digest(&self) -> Hash {
        self.0.root.digest()
    }

    pub fn signature(&self) -> Option<([u8; 32], [u8; 64])> {
        self.0.root.signature
    }

    pub fn configuration(&self) -> &Fields {
        &self.0.root.configuration
    }

    pub fn compression(&self) -> Compression {
        self.0.root.compression
    }

    pub fn key_check(&self) -> Option<[u8; 16]> {
        self.0.header.key_check
    }

    /// In order of their keys.
    pub fn items(&self) -> Result<Vec<(Item, Content)>> {
        let item = |record: Result<Record>| {
            let Record { path, kind, version, blob, fields } = record?;
            let Blob { size, hash, .. } = blob;
            Ok((Item { path, kind: kind as u8, version, size, hash, fields }, Content(blob)))
        };
        self.0.records(Key::ALL).into_iter().map(item).collect()
    }

    pub fn open(&self, content: &Content) -> Result<Stream> {
        blocks::open(&self.0, &content.0)
    }

    pub fn check(&self, content: &Content) -> Result<()> {
        self.0.source.check_content(&content.0)
    }

    pub fn blocks(&self, content: &Content) -> Result<Vec<Stored>> {
        Ok(self.0.source.blocks(&content.0)?.into_iter().map(Stored).collect())
    }

    /// Where its blocks and their table are.
    pub fn extents(&self, content: &Content) -> Result<Vec<Extent>> {
        let blocks = self.blocks(content)?;
        let table = (blocks.len() > 1).then(|| extent(&content.0.place));
        Ok(blocks.iter().map(|block| extent(&block.0.place)).chain(table).collect())
    }

    /// Where both copies of its nodes and its root are.
    pub fn index_extents(&self) -> Result<Vec<Extent>> {
        fn under(snapshot: &Snapshot, node: &Node, places: &mut Vec<Place>) -> Result<()> {
            for at in 0..node.len() {
                places.extend(node.place(at));
                if node.level > 1 {
                    under(snapshot, snapshot.child(node, at)?.as_ref(), places)?;
                }
            }
            Ok(())
        }
        let mut places = vec![self.0.header.root, self.0.root.index];
        under(&self.0, &self.0.top, &mut places)?;
        Ok(places.iter().map(extent).map(|(segment, len)| (segment, 2 * len)).collect())
    }

    pub fn has_both_copies_of_its_index(&self) -> bool {
        verify::index_has_both_copies(&self.0)
    }
}

impl Item {
    /// Items are in order of this.
    pub fn key(&self) -> u128 {
        Key::new(&self.path, self.kind == Kind::Folder as u8).0
    }

    pub fn entry(&self) -> Entry {
        let mut entry = match self.kind {
            kind if kind == Kind::Folder as u8 => return Entry::folder(self.path.clone()),
            kind if kind == Kind::Deletion as u8 => Entry::deletion(self.path.clone()),
            _ => Entry::file(self.path.clone()),
        };
        entry.is_cooked = record::is_cooked(&self.fields);
        entry.with_version(self.version)
    }

    pub(super) fn into_record(self, Content(stored): Content) -> Result<Record> {
        let Self { path, kind, version, size, hash, fields } = self;
        let unknown = || Error::new(ErrorKind::Damaged, "it is of no known sort").in_file(&path);
        let kind = Kind::from_number(kind).ok_or_else(unknown)?;
        let blob = Blob { size, hash, place: stored.place };
        Ok(Record { path, kind, version, blob, fields })
    }
}

impl Content {
    pub fn size(&self) -> u64 {
        self.0.size
    }

    pub fn hash(&self) -> Hash {
        self.0.hash
    }

    /// Contents that were stored later have a higher one.
    pub fn address(&self) -> u64 {
        self.0.place.address
    }
}

impl Stored {
    pub fn is_compressed(&self) -> bool {
        self.0.place.codec != Codec::Raw
    }

    pub fn segment(&self) -> u32 {
        extent(&self.0.place).0
    }
}

pub fn fields_of(item: &Item) -> Fields {
    record::shown_fields(&item.fields, &item.path)
}

pub fn version_of(configuration: &Fields) -> u64 {
    library_version(configuration)
}
