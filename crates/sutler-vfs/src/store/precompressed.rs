//! A file that is compressed and hashed ahead of time, so that packing it is only a copy.

use std::fs;
use std::io::{BufReader, Read, Seek, SeekFrom, Write};
use std::path::Path as OsPath;

use super::blocks::{BLOCK_LEN, block_hash};
use super::codec::{Compression, Effort};
use super::cutter::{Cut, Cutter};
use super::encoding::Piece;
use super::format::{checksum, encode_fields, parse_fields};
use super::precompressed_library::PrecompressedLibrary;
use crate::bytes::stream::blockwise;
use crate::library::cooked::{COOKED, EntryLayout};
use crate::library::parts::{PARTS, Part};
use crate::{Buffer, ByteReader, Error, Fields, InFile, Library, Path, Result, Stream};

const MAGIC: &[u8; 8] = b"Parcel\0\x02";
/// A block's codec, length, hash and checksum.
const BLOCK_HEADER_LEN: usize = 1 + 4 + 32 + 8;
/// A little under what a file's fields can hold.
const MAX_LAYOUT_LEN: usize = 60 << 10;
/// The same with the keys and lengths around the text.
const MAX_FIELDS_LEN: usize = MAX_LAYOUT_LEN + 64;

/// One file and its cooked variants in memory, to compress once and
/// [put](crate::Transaction::put_precompressed) in any number of packs. For content that is too large
/// for memory, see [`write`](Self::write).
#[derive(Clone, Debug)]
#[must_use]
pub struct PrecompressedEntry {
    source: Buffer,
    has_source: bool,
    variants: Vec<(String, Buffer)>,
    parts: Vec<Part>,
}

impl PrecompressedEntry {
    /// A file with no variants yet.
    pub fn new(source: Buffer) -> Self {
        Self { source, has_source: true, variants: Vec::new(), parts: Vec::new() }
    }

    /// Adds what [`File::variant`](crate::File::variant) will give for `name`.
    pub fn variant(mut self, name: impl Into<String>, bytes: impl Into<Buffer>) -> Self {
        self.variants.push((name.into(), bytes.into()));
        self
    }

    /// Says which ranges of the entry are read separately.
    pub fn parts(self, parts: impl IntoIterator<Item = Part>) -> Self {
        Self { parts: parts.into_iter().collect(), ..self }
    }

    /// Keeps only the source's size and hash. Reading it is then [an error](crate::ErrorKind::CookedOnly).
    pub fn without_source(self) -> Self {
        Self { has_source: false, ..self }
    }

    /// The bytes of the precompressed file. They are for a cache: another version may not read them.
    pub fn encode(&self, compression: Compression) -> Result<Vec<u8>> {
        let variants = self.variants.iter().map(|(name, bytes)| (&**name, bytes.len() as u64));
        let layout = EntryLayout {
            source_digest: blake3::hash(&self.source).into(),
            source_size: self.source.len() as u64,
            has_source: self.has_source,
            variants: variants.collect(),
            parts: self.parts.clone(),
        };
        let parts = self.variants.iter().map(|(_, bytes)| bytes).chain([&self.source]);
        let content = parts.map(|part| &part[..]).collect::<Vec<_>>().concat();
        let mut bytes = Vec::new();
        Self::write(&layout, &content[..], compression, &mut bytes).map(|_| bytes)
    }

    /// Opens one that was written to `file`, as a library that has only it, at `path`.
    pub fn open(file: &OsPath, path: Path) -> Result<impl Library + use<>> {
        PrecompressedLibrary::open(file, path)
    }

    /// Writes a precompressed entry with any layout, a block at a time. `content` has its variants
    /// and then its source. This is the slow part, as it compresses harder than packing does.
    ///
    /// It returns about how many bytes each variant takes when compressed.
    pub fn write(
        layout: &EntryLayout<'_>,
        mut content: impl Read,
        compression: Compression,
        mut output: impl Write,
    ) -> Result<Vec<u64>> {
        let (size, fields) = (layout.size(), to_fields(layout)?);
        let (mut bytes, mut block, encoded) = (MAGIC.to_vec(), Vec::new(), encode_fields(&fields));
        bytes.extend(size.to_le_bytes());
        bytes.extend((encoded.len() as u32).to_le_bytes());
        bytes.extend(encoded);
        let (ranges, mut stored_sizes) = (layout.ranges(), vec![0; layout.variants.len()]);
        for Cut { offset, len, .. } in cutter(size, &fields)?.blocks_from(0) {
            block.resize(len, 0);
            content.read_exact(&mut block)?;
            let packed = compression.compress(&block, size, Effort::Precompress);
            let (stored, codec) =
                packed.as_ref().map_or((&block, Compression::None), |packed| (packed, compression));
            let len = block.len() as u64;
            for (range, size) in ranges.iter().zip(&mut stored_sizes) {
                let shared = range.end.min(offset + len).saturating_sub(range.start.max(offset));
                *size += shared * stored.len() as u64 / len.max(1);
            }
            bytes.push(codec as u8);
            bytes.extend((stored.len() as u32).to_le_bytes());
            bytes.extend(block_hash(&block, offset, size));
            bytes.extend(checksum(stored).to_le_bytes());
            bytes.extend(stored);
            output.write_all(&bytes)?;
            bytes.clear();
        }
        Ok(stored_sizes)
    }
}

fn to_fields(layout: &EntryLayout<'_>) -> Result<Fields> {
    let mut fields = layout.to_fields();
    if layout.variants.is_empty() && layout.has_source {
        fields.remove(COOKED);
    }
    if fields.values().map(String::len).sum::<usize>() > MAX_LAYOUT_LEN {
        fields.remove(PARTS);
    }
    if fields.get(COOKED).is_some_and(|text| text.len() > MAX_LAYOUT_LEN) {
        return Err(Error::too_large("the names of its cooked variants take more than 60 KiB"));
    }
    if layout.variants.iter().any(|(name, _)| name.contains('\n')) {
        return Err(Error::invalid("a variant's name cannot have a line break"));
    }
    Ok(fields)
}

fn cutter(size: u64, fields: &Fields) -> Result<Cutter> {
    Cutter::new(size, fields.get(PARTS).map_or("", String::as_str))
}

/// A precompressed entry's file, whose blocks are read in turn.
pub(super) struct PrecompressedFile {
    file: BufReader<fs::File>,
    pub(super) size: u64,
    /// Its layout and its parts, if it has those.
    pub(super) fields: Fields,
}

struct BlockHeader {
    codec: Compression,
    len: u32,
    hash: [u8; 32],
    checksum: u64,
}

impl BlockHeader {
    fn read(file: &mut impl Read) -> Result<Self> {
        let header: [u8; BLOCK_HEADER_LEN] = array(file)?;
        let mut header = ByteReader::new(&header);
        let codec = Compression::from_number(header.u8()?).map_err(|_| damaged())?;
        Ok(Self { codec, len: header.u32()?, hash: header.array()?, checksum: header.u64()? })
    }
}

fn damaged() -> Error {
    Error::damaged("its precompressed entry is damaged")
}

fn array<const N: usize>(file: &mut impl Read) -> Result<[u8; N]> {
    let mut bytes = [0; N];
    file.read_exact(&mut bytes).map(|()| bytes).map_err(|_| damaged())
}

fn bytes(file: &mut impl Read, len: u32, max: usize) -> Result<Vec<u8>> {
    let mut bytes = vec![0; Some(len as usize).filter(|&len| len <= max).ok_or_else(damaged)?];
    file.read_exact(&mut bytes).map(|()| bytes).map_err(|_| damaged())
}

impl PrecompressedFile {
    pub(super) fn new(path: &OsPath) -> Result<Self> {
        let mut file = BufReader::new(fs::File::open(path).in_file(path.display())?);
        if array(&mut file)? != *MAGIC {
            return Err(damaged());
        }
        let (size, len) =
            (u64::from_le_bytes(array(&mut file)?), u32::from_le_bytes(array(&mut file)?));
        let fields =
            parse_fields(&bytes(&mut file, len, MAX_FIELDS_LEN)?).map_err(|_| damaged())?;
        if fields.keys().any(|key| key != COOKED && key != PARTS) {
            return Err(damaged());
        }
        Ok(Self { file, size, fields })
    }

    /// How it was cut into blocks.
    pub(super) fn cutter(&self) -> Result<Cutter> {
        cutter(self.size, &self.fields)
    }

    /// Its content. Call it before any block is read.
    pub(super) fn into_stream(mut self) -> Result<Stream> {
        let (cutter, mut starts) = (self.cutter()?, Vec::new());
        for cut in cutter.blocks_from(0) {
            if cut.offset.is_multiple_of(BLOCK_LEN as u64) {
                starts.push(self.file.stream_position()?);
            }
            let header = BlockHeader::read(&mut self.file)?;
            self.file.seek_relative(header.len.into())?;
        }
        blockwise::open(self.size, BLOCK_LEN, move |number, mut into| {
            self.file.seek(SeekFrom::Start(starts[number]))?;
            for cut in cutter.blocks_from(number as u64 * BLOCK_LEN as u64) {
                let Some(block) = into.split_off_mut(..cut.len) else { break };
                let (header, stored) = self.next_block(cut.len)?;
                if !header.codec.decompress(&stored, block) {
                    return Err(damaged());
                }
            }
            Ok(())
        })
    }

    /// Its checked bytes, which are never more than the `raw_len` that they stand for.
    fn next_block(&mut self, raw_len: usize) -> Result<(BlockHeader, Vec<u8>)> {
        let header = BlockHeader::read(&mut self.file)?;
        let stored = bytes(&mut self.file, header.len, raw_len)?;
        if checksum(&stored) == header.checksum { Ok((header, stored)) } else { Err(damaged()) }
    }

    /// Fills in the next block, compressed unless `is_wanted_raw`.
    pub(super) fn fill(&mut self, piece: &mut Piece, is_wanted_raw: bool) -> Result<()> {
        let (header, stored) = self.next_block(piece.cut.len)?;
        (piece.codec, piece.hash, piece.checksum) = (header.codec, header.hash, header.checksum);
        (piece.bytes, piece.is_encoded) = (stored, true);
        if is_wanted_raw {
            let mut raw = vec![0; piece.cut.len];
            if !piece.codec.decompress(&piece.bytes, &mut raw) {
                return Err(damaged());
            }
            (piece.bytes, piece.codec) = (raw, Compression::None);
        }
        Ok(())
    }
}
