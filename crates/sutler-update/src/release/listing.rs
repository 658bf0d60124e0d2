//! A pack's files, and how to make each. A patch has the same form, with only what has changed.

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use sutler_vfs::install::{IndexEntry, Pack};
use sutler_vfs::{Compression, Fields, Path};

use super::{Hash, Id, Piece, id, malformed};
use crate::client::Client;
use crate::{Result, span};

/// A page ends after a key with this many low bits clear, so it lists 64 files on average and an
/// install can work out the same pages from its own index.
const ENDING_BITS: u32 = 6;

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Table {
    pub(crate) configuration: Fields,
    /// How the pack compresses: 0 not at all, 1 with LZ4 and 2 with zstd.
    pub(crate) codec: u8,
    /// Each with the [`page_id`] of its records.
    pub(crate) pages: Vec<(Id, Piece)>,
}

#[derive(Default, Serialize, Deserialize)]
pub(crate) struct Page {
    pub(crate) entries: Vec<Entry>,
    /// In a patch, the keys of the records that are gone.
    pub(crate) removed: Vec<u128>,
}

/// An empty file has no recipe. In a patch, neither has content that the old pack has.
pub(crate) type Entry = (Record, Option<Recipe>);

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Record {
    pub(crate) path: String,
    kind: u8,
    /// None for the pack's own, so that raising that changes no record.
    version: Option<u64>,
    pub(crate) size: u64,
    pub(crate) hash: Hash,
    fields: Vec<u8>,
}

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Recipe {
    /// Whether the pack compresses it. Some cooked forms load faster as they are.
    pub(crate) is_compressed: bool,
    /// The old content that copies and deltas are from.
    pub(crate) base: Option<Hash>,
    pub(crate) parts: Vec<Part>,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
pub(crate) enum Part {
    Chunk { id: Id, piece: Piece },
    Copy { offset: u64, size: u64 },
    Delta { offset: u64, base_size: u32, piece: Piece },
}

impl Part {
    pub(crate) fn piece(&self) -> Option<&Piece> {
        match self {
            Self::Chunk { piece, .. } | Self::Delta { piece, .. } => Some(piece),
            Self::Copy { .. } => None,
        }
    }

    pub(crate) fn size(&self) -> u64 {
        match *self {
            Self::Chunk { piece, .. } | Self::Delta { piece, .. } => piece.size.into(),
            Self::Copy { size, .. } => size,
        }
    }
}

impl Recipe {
    pub(crate) fn pieces(&self) -> impl Iterator<Item = &Piece> {
        self.parts.iter().filter_map(Part::piece)
    }

    fn makes(&self, size: u64) -> bool {
        let add = |sum: u64, part: &Part| sum.checked_add(part.size()).filter(|_| part.size() > 0);
        self.parts.iter().try_fold(0, add) == Some(size)
            && self.pieces().all(|piece| piece.checked_len().is_ok())
    }
}

impl Record {
    /// `usual` is the version of its pack.
    pub(crate) fn of(item: &IndexEntry, usual: u64) -> Self {
        let IndexEntry { path, kind, version, size, hash, encoded_fields: fields } = item.clone();
        let version = Some(version).filter(|&version| version != usual);
        Self { path: path.to_string(), kind, version, size, hash, fields: fields.into() }
    }

    pub(crate) fn item(&self, usual: u64) -> Result<IndexEntry> {
        let Self { path, kind, version, size, hash, fields } = self.clone();
        // Only a path that resolves to itself is sure to stay under the root.
        let path = Path::new(&path).ok().filter(|own| own.as_str() == path && !own.is_root());
        let (path, version) = (path.ok_or_else(malformed)?, version.unwrap_or(usual));
        Ok(IndexEntry { path, kind, version, size, hash, encoded_fields: fields.into() })
    }
}

impl Table {
    /// With no pages.
    pub(crate) fn of(pack: &Pack) -> Self {
        let codec = match pack.compression() {
            Compression::None => 0,
            Compression::Zstd => 2,
            _ => 1,
        };
        Self { configuration: pack.root().configuration, codec, pages: Vec::new() }
    }

    /// Those of its pages.
    pub(crate) fn pieces(&self) -> Vec<Piece> {
        self.pages.iter().map(|(_, piece)| *piece).collect()
    }

    pub(crate) fn version(&self) -> u64 {
        Pack::version_in(&self.configuration)
    }

    pub(crate) fn compression(&self) -> Compression {
        match self.codec {
            0 => Compression::None,
            2 => Compression::Zstd,
            _ => Compression::Lz4,
        }
    }

    pub(crate) fn fetch(piece: Piece, client: &Client) -> Result<Self> {
        decode(&piece, &span::fetch(&[piece], client)?[0], client)
    }
}

impl Page {
    pub(crate) fn fetch(pieces: &[Piece], client: &Client) -> Result<Vec<Self>> {
        let stored = pieces.iter().zip(span::fetch(pieces, client)?);
        stored.map(|(piece, stored)| Self::decode(piece, &stored, client)).collect()
    }

    pub(crate) fn decode(piece: &Piece, stored: &[u8], client: &Client) -> Result<Self> {
        let page: Self = decode(piece, stored, client)?;
        let is_whole = |(record, recipe): &Entry| {
            recipe.as_ref().is_none_or(|recipe| recipe.makes(record.size))
        };
        page.entries.iter().all(is_whole).then_some(page).ok_or_else(malformed)
    }
}

pub(crate) fn ends_a_page(item: &IndexEntry) -> bool {
    item.key().trailing_zeros() >= ENDING_BITS
}

pub(crate) fn page_id<'a>(records: impl Iterator<Item = &'a Record>) -> Id {
    id(&encode(&records.collect::<Vec<_>>()))
}

pub(crate) fn encode(value: &impl Serialize) -> Vec<u8> {
    postcard::to_stdvec(value).expect("these types have known lengths")
}

pub(crate) fn decode<T: DeserializeOwned>(
    piece: &Piece,
    stored: &[u8],
    client: &Client,
) -> Result<T> {
    postcard::from_bytes(&piece.decode(stored, &[], client.key.as_ref())?).map_err(|_| malformed())
}
