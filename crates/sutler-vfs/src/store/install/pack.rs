//! A pack's index and contents as they are stored, read with every hash checked.

use std::sync::Arc;

use crate::library::cooked::COOKED;
use crate::library::parts::PARTS;
use crate::packing::Section;
use crate::store::blocks::Block;
use crate::store::format::{Hash, Location};
use crate::store::record::{self, Blob, Key, Kind, Record};
use crate::store::snapshot::Snapshot;
use crate::store::{Store, content, library_version};
use crate::{Buffer, Compression, Entry, Error, Fields, Path, Result, Stream};

/// One state of a pack or database, to publish, or of a pack in an install. Its
/// [root](Self::root), its [entries](Self::entries) and their contents are all that it takes to
/// install it elsewhere.
#[derive(Clone)]
pub struct Pack(pub(super) Arc<Snapshot>);

/// What a pack has besides its entries.
#[derive(Clone, Debug)]
pub struct PackRoot {
    /// The library's own settings.
    pub configuration: Fields,
    /// How its content is stored.
    pub compression: Compression,
    /// Stands for every name, field and byte, wherever they are stored.
    pub digest: [u8; 32],
    /// A public key, and its [signature](crate::SigningKey::sign) of the digest.
    pub signature: Option<([u8; 32], [u8; 64])>,
}

/// A file, deletion or folder in a pack's index, without where it is stored.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct IndexEntry {
    /// Its path in the pack.
    pub path: Path,
    /// 0 for a file, 1 for a deletion and 2 for a folder.
    pub kind: u8,
    /// Its version.
    pub version: u64,
    /// The size of its content.
    pub size: u64,
    /// The BLAKE3 hash of its content.
    pub hash: [u8; 32],
    /// Its [fields](Self::fields), as the pack encodes them.
    pub encoded_fields: Box<[u8]>,
}

/// A file's content in a [`Pack`].
#[derive(Clone)]
pub struct StoredContent {
    snapshot: Arc<Snapshot>,
    pub(super) blob: Blob,
    /// Those of its entry, encoded.
    fields: Box<[u8]>,
}

/// A segment, and a number of its bytes.
type Extent = (u32, u64);

pub(super) fn segment_of(location: &Location) -> u32 {
    (location.address >> 32) as u32
}

fn sections(fields: &[u8], size: u64) -> Vec<Section> {
    Section::all(
        record::field(fields, COOKED),
        record::field(fields, PARTS).unwrap_or_default(),
        size,
    )
}

impl Pack {
    /// The state that a store's file has now.
    pub fn of(store: &Store) -> Result<Self> {
        store.0.current().reload_strictly().map(|snapshot| Self(snapshot.into()))
    }

    /// The version of a pack that has this configuration.
    pub fn version_in(configuration: &Fields) -> u64 {
        library_version(configuration)
    }

    /// Its configuration, digest and signature.
    pub fn root(&self) -> PackRoot {
        PackRoot {
            configuration: self.0.root.configuration.clone(),
            compression: self.compression(),
            digest: self.digest(),
            signature: self.0.root.signature,
        }
    }

    /// Its root's [digest](PackRoot::digest).
    pub fn digest(&self) -> [u8; 32] {
        self.0.root.digest()
    }

    /// How its content is stored.
    pub fn compression(&self) -> Compression {
        self.0.root.compression
    }

    /// The [fingerprint](crate::EncryptionKey::fingerprint) of its key, if it is encrypted.
    pub fn key_fingerprint(&self) -> Option<[u8; 16]> {
        self.0.header.key_check
    }

    /// All of its index, in order of the [keys](IndexEntry::key).
    pub fn entries(&self) -> Result<Vec<(IndexEntry, StoredContent)>> {
        let entry = |record: Result<Record>| {
            let Record { path, kind, version, blob, fields: encoded_fields } = record?;
            let (kind, Blob { size, hash, .. }) = (kind as u8, blob);
            let fields = encoded_fields.clone();
            let content = StoredContent { snapshot: self.0.clone(), blob, fields };
            Ok((IndexEntry { path, kind, version, size, hash, encoded_fields }, content))
        };
        self.0.records(Key::ALL).into_iter().map(entry).collect()
    }

    /// Where both copies of its nodes and its root are.
    pub(super) fn index_extents(&self) -> Result<Vec<Extent>> {
        let extent = |location: &Location| (segment_of(location), 2 * u64::from(location.len));
        Ok(self.0.index_locations()?.iter().map(extent).collect())
    }
}

impl IndexEntry {
    /// A hash of its path, by which the index is ordered.
    pub fn key(&self) -> u128 {
        Key::new(&self.path, self.kind == Kind::Folder as u8).0
    }

    /// What a [`Library`](crate::Library) that serves it answers for its path.
    pub fn entry(&self) -> Entry {
        let kind = Kind::from_number(self.kind).unwrap_or(Kind::File);
        record::entry(self.path.clone(), kind, self.version, &self.encoded_fields)
    }

    /// What such a library answers for its [fields](crate::Library::fields).
    pub fn fields(&self) -> Fields {
        record::shown_fields(&self.encoded_fields, &self.path)
    }

    /// The sections of its content, end to end. A file that is not cooked has one, unless it is empty.
    pub fn sections(&self) -> Vec<Section> {
        sections(&self.encoded_fields, self.size)
    }

    pub(super) fn into_record(self, location: Location) -> Result<Record> {
        let Self { path, kind, version, size, hash, encoded_fields: fields } = self;
        let unknown = |_| Error::damaged("it is of no known sort").in_file(&path);
        let kind = Kind::from_number(kind).map_err(unknown)?;
        Ok(Record { path, kind, version, blob: Blob { size, hash, location }, fields })
    }
}

impl StoredContent {
    /// Its size in bytes.
    pub fn size(&self) -> u64 {
        self.blob.size
    }

    /// Its BLAKE3 hash.
    pub fn hash(&self) -> Hash {
        self.blob.hash
    }

    /// Where its earliest block is, which tells the order in which contents were stored. It reads the
    /// table of its blocks.
    pub fn position(&self) -> u64 {
        let blocks = self.blocks().unwrap_or_default();
        blocks.iter().map(|block| block.location.address).min().unwrap_or(self.address())
    }

    /// Where its table or its only block is, which no other content shares.
    pub fn address(&self) -> u64 {
        self.blob.location.address
    }

    /// Its entry's [sections](IndexEntry::sections).
    pub fn sections(&self) -> Vec<Section> {
        sections(&self.fields, self.size())
    }

    /// Starts reading it.
    pub fn open(&self) -> Result<Stream> {
        // A folder and a deletion have no blocks to open.
        if self.size() == 0 {
            return Ok(Buffer::default().into());
        }
        content::open(&self.snapshot, &self.blob)
    }

    /// Whether any of its blocks is stored compressed.
    pub fn is_compressed(&self) -> Result<bool> {
        Ok(self.size() > 0
            && self.blocks()?.iter().any(|block| block.location.codec != Compression::None))
    }

    pub(super) fn check(&self) -> Result<()> {
        self.snapshot.chunks.check_content(&self.blob)
    }

    pub(super) fn blocks(&self) -> Result<Vec<Block>> {
        self.snapshot.chunks.blocks(&self.blob)
    }

    /// Where its blocks and their table are.
    pub(super) fn extents(&self) -> Result<Vec<Extent>> {
        let blocks = self.blocks()?;
        let table = (blocks.len() > 1).then_some(&self.blob.location);
        let locations = blocks.iter().map(|block| &block.location).chain(table);
        Ok(locations.map(|location| (segment_of(location), location.len.into())).collect())
    }
}

impl_debug!(Pack, 0.chunks.backing.name);

impl_debug!(StoredContent, size());
