//! The header, the root record and the small pieces that the other records are made of.
//! `docs/pack-format.md` gives every byte. Numbers are little-endian.

use twox_hash::XxHash3_64;

use super::codec::Compression;
use crate::disk::output::PACK_MAGIC as MAGIC;
use crate::disk::tracked::BackingFile;
use crate::{ByteReader, Counts, Error, Fields, Malformed, Result};

pub(super) const OLDEST_VERSION: u32 = 1;
/// Version 2 adds uneven tables and gathered chunks. A store that has neither stays at version 1.
pub(super) const NEWEST_VERSION: u32 = 2;
/// One disk sector, so that a torn write harms one copy.
pub(super) const HEADER_LEN: usize = 512;
/// The first address after the header's two copies.
pub(super) const START: u64 = 2 * HEADER_LEN as u64;
const MAX_ADDRESS: u64 = 1 << 62;
const ENCRYPTED: u32 = 1;
/// In the last byte of a location.
const GATHERED: u8 = 0x80;

/// A BLAKE3 hash or chaining value.
pub(super) type Hash = [u8; 32];

pub(super) fn checksum(bytes: &[u8]) -> u64 {
    XxHash3_64::oneshot(bytes)
}

pub(super) fn parse_fields(encoded: &[u8]) -> Result<Fields, Malformed> {
    let (mut reader, mut fields) = (ByteReader::new(encoded), Fields::new());
    while !reader.is_empty() {
        fields.insert(reader.text()?.into(), reader.text()?.into());
    }
    Ok(fields)
}

pub(super) fn put_text(text: &str, into: &mut Vec<u8>) {
    into.extend((text.len() as u32).to_le_bytes());
    into.extend(text.as_bytes());
}

pub(super) fn encode_fields(fields: &Fields) -> Vec<u8> {
    let mut bytes = Vec::new();
    for (key, value) in fields {
        put_text(key, &mut bytes);
        put_text(value, &mut bytes);
    }
    bytes
}

/// Where a chunk is and how it is stored. No signature covers this, so compacting can change it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Location {
    pub(super) address: u64,
    pub(super) len: u32,
    /// Of the bytes as they are stored.
    pub(super) checksum: u64,
    pub(super) codec: Compression,
    /// For a file: its blocks hold two to this power of bytes, unless they are [uneven](super::blocks::UNEVEN).
    pub(super) block_bits: u8,
    /// Whether it lies with the heads of other files, so that it pays to read ahead.
    pub(super) is_gathered: bool,
}

impl Default for Location {
    fn default() -> Self {
        Self {
            address: 0,
            len: 0,
            checksum: 0,
            codec: Compression::None,
            block_bits: 0,
            is_gathered: false,
        }
    }
}

impl Location {
    pub(super) const LEN: usize = 22;

    /// Of these bytes, stored at `address`.
    pub(super) fn new(address: u64, bytes: &[u8]) -> Self {
        Self { address, len: bytes.len() as u32, checksum: checksum(bytes), ..Self::default() }
    }

    pub(super) fn encode(&self, into: &mut Vec<u8>) {
        into.extend(self.address.to_le_bytes());
        into.extend(self.len.to_le_bytes());
        into.extend(self.checksum.to_le_bytes());
        into.extend([
            self.codec as u8,
            self.block_bits | if self.is_gathered { GATHERED } else { 0 },
        ]);
    }

    pub(super) fn parse(bytes: &mut ByteReader<'_>) -> Result<Self, Malformed> {
        let (address, len, checksum) = (bytes.u64()?, bytes.u32()?, bytes.u64()?);
        let (codec, last) = (Compression::from_number(bytes.u8()?)?, bytes.u8()?);
        let (block_bits, is_gathered) = (last & !GATHERED, last & GATHERED != 0);
        if address >= MAX_ADDRESS {
            return Err(Malformed);
        }
        Ok(Self { address, len, checksum, codec, block_bits, is_gathered })
    }
}

/// Says which state is the current one. Writing it is what commits.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct Header {
    pub(super) version: u32,
    /// Tells a wrong key from damage. Only an encrypted pack has one.
    pub(super) key_check: Option<[u8; 16]>,
    /// The first address that no state uses.
    pub(super) end: u64,
    pub(super) root: Location,
}

impl Header {
    pub(super) fn encode(&self) -> Vec<u8> {
        let mut bytes = MAGIC.to_vec();
        bytes.extend(self.version.to_le_bytes());
        bytes.extend(self.key_check.map_or(0, |_| ENCRYPTED).to_le_bytes());
        bytes.extend(self.key_check.unwrap_or_default());
        bytes.extend(self.end.to_le_bytes());
        self.root.encode(&mut bytes);
        bytes.resize(HEADER_LEN - 8, 0);
        bytes.extend(checksum(&bytes).to_le_bytes());
        bytes
    }

    pub(super) fn parse(bytes: &[u8]) -> Result<Self, Malformed> {
        let mut body = ByteReader::new(checked(bytes).ok_or(Malformed)?);
        let (magic, version) = (body.array()?, body.u32()?);
        let is_known = magic == MAGIC && (OLDEST_VERSION..=NEWEST_VERSION).contains(&version);
        let (flags, key_check, end) = (body.u32()?, body.array()?, body.u64()?);
        if !is_known || flags > ENCRYPTED || !(START..MAX_ADDRESS).contains(&end) {
            return Err(Malformed);
        }
        let key_check = (flags == ENCRYPTED).then_some(key_check);
        Ok(Self { version, key_check, end, root: Location::parse(&mut body)? })
    }

    /// The first copy, unless it is broken. Each may be cut short.
    pub(super) fn choose(copies: &[Vec<u8>; 2], backing: &BackingFile) -> Result<Self> {
        let version = |copy: &Vec<u8>| ByteReader::new(copy.strip_prefix(&MAGIC)?).u32().ok();
        let sound = copies.iter().find(|copy| checked(copy).is_some());
        match sound.map_or_else(|| copies.iter().find_map(version), version) {
            Some(version) if version > NEWEST_VERSION => {
                Err(from_the_future(version, NEWEST_VERSION))
            }
            _ => sound
                .and_then(|copy| Self::parse(copy).ok())
                .ok_or_else(|| backing.damaged("its header is broken or cut short")),
        }
    }
}

/// A header or a record without its checksum, if that is right.
pub(super) fn checked(header: &[u8]) -> Option<&[u8]> {
    let (body, sum) = header.split_last_chunk()?;
    (checksum(body).to_le_bytes() == *sum).then_some(body)
}

pub(super) fn from_the_future(version: u32, newest: u32) -> Error {
    let cause = format!(
        "it is in format version {version}, and this Sutler reads up to {newest}; use a newer one"
    );
    Error::unsupported(cause)
}

/// One state of a library.
#[derive(Clone, Default)]
pub(super) struct Root {
    pub(super) index: Location,
    /// For the files that are added later.
    pub(super) compression: Compression,
    /// A public key, and its signature of the [digest](Self::digest).
    pub(super) signature: Option<([u8; 32], [u8; 64])>,
    pub(super) counts: Counts,
    pub(super) index_hash: Hash,
    pub(super) configuration: Fields,
}

impl Root {
    pub(super) fn encode(&self) -> Vec<u8> {
        let mut bytes = Vec::new();
        self.index.encode(&mut bytes);
        bytes.extend([self.compression as u8, self.signature.is_some().into()]);
        let (signer, signature) = self.signature.unwrap_or(([0; 32], [0; 64]));
        [&bytes[..], &signer, &signature, &self.signed_part()].concat()
    }

    pub(super) fn parse(bytes: &[u8]) -> Result<Self, Malformed> {
        let mut bytes = ByteReader::new(bytes);
        let index = Location::parse(&mut bytes)?;
        let compression = Compression::from_number(bytes.u8()?)?;
        let (is_signed, signer, signature) = (bytes.u8()? != 0, bytes.array()?, bytes.array()?);
        Ok(Self {
            index,
            compression,
            signature: is_signed.then_some((signer, signature)),
            counts: Counts { files: bytes.u64()?, deletions: bytes.u64()? },
            index_hash: bytes.array()?,
            configuration: parse_fields(bytes.rest())?,
        })
    }

    /// What is signed. It stands for every name, field and byte of content.
    pub(super) fn digest(&self) -> Hash {
        blake3::derive_key("Sutler 1 root", &self.signed_part())
    }

    fn signed_part(&self) -> Vec<u8> {
        let counts = [self.counts.files, self.counts.deletions].map(u64::to_le_bytes);
        [counts.as_flattened(), &self.index_hash, &encode_fields(&self.configuration)].concat()
    }
}
