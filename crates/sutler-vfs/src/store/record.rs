//! What the index holds for one file, deletion or folder, and the key that it is found by.

use std::ops::RangeInclusive;

use super::blocks::UNEVEN;
use super::format::{
    Hash, Location, NEWEST_VERSION, OLDEST_VERSION, checksum, parse_fields, put_text,
};
use super::node::Item;
use crate::library::cooked::COOKED;
use crate::library::parts::PARTS;
use crate::library::stored_layout::StoredLayout;
use crate::path::split_last;
use crate::{ByteReader, Entry, Fields, Malformed, Path};

pub(super) const AUTHOR: &str = "author";
pub(super) const ORIGINAL_NAME: &str = "original_name";
/// Of a file and, in the configuration, of a library.
pub(crate) const VERSION: &str = "version";

/// The hash of a folded path's folder, above that of its name. So a folder's keys are neighbours.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Key(pub(super) u128);

impl Key {
    pub(super) const ALL: RangeInclusive<Self> = Self(0)..=Self(u128::MAX);

    pub(super) fn new(path: &Path, is_folder: bool) -> Self {
        let folded = path.folded();
        let folder = checksum(split_last(&folded).0.as_bytes());
        let own = match is_folder {
            true => checksum(format!("{folded}/").as_bytes()),
            false => checksum(folded.as_bytes()),
        };
        Self(u128::from(folder) << 64 | u128::from(own))
    }

    /// The keys of what is directly in `folder`.
    pub(super) fn inside(folder: &Path) -> RangeInclusive<Self> {
        let first = u128::from(checksum(folder.folded().as_bytes())) << 64;
        Self(first)..=Self(first | u128::from(u64::MAX))
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Kind {
    File = 0,
    Deletion = 1,
    Folder = 2,
}

impl Kind {
    pub(super) fn from_number(number: u8) -> Result<Self, Malformed> {
        let kinds = [Self::File, Self::Deletion, Self::Folder];
        kinds.get(usize::from(number)).copied().ok_or(Malformed)
    }
}

/// A file's content.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct Blob {
    pub(super) size: u64,
    pub(super) hash: Hash,
    /// Of its one block, or of the table of its blocks.
    pub(super) location: Location,
}

impl Blob {
    /// The oldest version of the format that can hold it.
    pub(super) fn format_version(&self) -> u32 {
        let is_uneven = self.size > 0 && self.location.block_bits == UNEVEN;
        if is_uneven || self.location.is_gathered { NEWEST_VERSION } else { OLDEST_VERSION }
    }

    /// In a database, the ids of its blocks. The first is that of its table too.
    #[cfg(feature = "database")]
    pub(super) fn ids(&self) -> std::ops::Range<i64> {
        let blocks = super::blocks::count(self, 0).unwrap_or(0) as u64;
        self.location.address.cast_signed()..(self.location.address + blocks).cast_signed()
    }
}

#[derive(Clone, Debug)]
pub(super) struct Record {
    pub(super) path: Path,
    pub(super) kind: Kind,
    pub(super) version: u64,
    pub(super) blob: Blob,
    /// Still encoded, as few readers want them.
    pub(super) fields: Box<[u8]>,
}

impl Record {
    pub(super) fn new(path: Path, kind: Kind) -> Self {
        Self { path, kind, version: 0, blob: Blob::default(), fields: Box::default() }
    }

    pub(super) fn key(&self) -> Key {
        Key::new(&self.path, self.kind == Kind::Folder)
    }

    pub(super) fn fields(&self) -> Fields {
        shown_fields(&self.fields, &self.path)
    }

    /// Of its [item](Self::to_item).
    pub(super) fn body_len(&self) -> usize {
        1 + 8 + 8 + size_of::<Hash>() + 4 + self.path.as_str().len() + self.fields.len()
    }

    pub(super) fn to_item(&self, key: Key) -> Item {
        let mut body = Vec::with_capacity(self.body_len());
        body.push(self.kind as u8);
        body.extend([self.version, self.blob.size].map(u64::to_le_bytes).as_flattened());
        body.extend(self.blob.hash);
        put_text(self.path.as_str(), &mut body);
        body.extend(&self.fields);
        Item { key, location: self.blob.location, body }
    }

    pub(super) fn parse(location: Location, body: &[u8]) -> Result<Self, Malformed> {
        let mut body = ByteReader::new(body);
        let kind = Kind::from_number(body.u8()?)?;
        let (version, size, hash) = (body.u64()?, body.u64()?, body.array()?);
        let spelling = body.text()?;
        // Only a path that resolves to itself is sure to stay under the root.
        let path = Path::of_file(spelling).ok().filter(|path| path.as_str() == spelling);
        let (blob, fields) = (Blob { size, hash, location }, body.rest().into());
        Ok(Self { path: path.ok_or(Malformed)?, kind, version, blob, fields })
    }
}

/// An original name is stored only where it is not the path.
pub(super) fn shown_fields(encoded: &[u8], path: &Path) -> Fields {
    let mut fields = parse_fields(encoded).unwrap_or_default();
    fields.entry(ORIGINAL_NAME.into()).or_insert_with(|| path.to_string());
    fields
}

/// What a library answers for a record with these encoded fields.
pub(super) fn entry(path: Path, kind: Kind, version: u64, fields: &[u8]) -> Entry {
    let mut entry = match kind {
        Kind::Folder => return Entry::folder(path),
        Kind::Deletion => Entry::deletion(path),
        Kind::File => Entry::file(path),
    };
    entry.layout = field(fields, COOKED)
        .map(|layout| StoredLayout::new(layout, field(fields, PARTS).unwrap_or_default()));
    entry.with_version(version)
}

/// The value of one of the encoded fields.
pub(super) fn field<'a>(encoded: &'a [u8], wanted: &str) -> Option<&'a str> {
    let mut fields = ByteReader::new(encoded);
    let mut pairs = std::iter::from_fn(|| fields.text().ok().zip(fields.text().ok()));
    pairs.find_map(|(key, value)| (key == wanted).then_some(value))
}
