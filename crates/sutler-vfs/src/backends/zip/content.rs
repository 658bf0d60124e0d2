//! Reads a zip's member. A zip has one CRC for a whole file, so no byte is handed on until the
//! whole has been read through once.

use std::io::{self, Read};
use std::ops::Range;
use std::sync::Arc;

use rawzip::CompressionMethod;

use super::Archive;
use super::members::Member;
use super::stored::{StoredBytes, StoredReader};
use crate::backends::len_of_part;
use crate::bytes::stream::blockwise;
use crate::{Buffer, Pool, Result, Stream};

/// Windows Explorer uses Deflate64 for large files.
pub(super) const METHODS: [CompressionMethod; 3] =
    [CompressionMethod::STORE, CompressionMethod::DEFLATE, CompressionMethod::DEFLATE64];
/// A stream of up to this many bytes is read into memory, where seeking is free. In a longer one
/// that is compressed, a seek backwards decodes again from the start.
const MAX_BUFFERED_LEN: u64 = 16 << 20;
/// A file that is read in parts has a CRC noted for each block, so that one can be checked alone.
const BLOCK: usize = 8 << 10;
/// A stream reads this much at a time, which is a whole number of blocks.
const STEP: usize = 256 << 10;

pub(super) fn read(archive: &Archive, member: &Member, pool: &Pool) -> Result<Buffer> {
    let mut reader = Reader::new(archive, member)?;
    let mut buffer = pool.allocate(reader.size)?;
    reader.fill(&mut buffer)?;
    reader.check_end(crc32fast::hash(&buffer), member)?;
    Ok(buffer.freeze())
}

pub(super) fn open(archive: &Archive, member: &Member, pool: &Pool) -> Result<Stream> {
    let size = member.size;
    if size <= MAX_BUFFERED_LEN.min(pool.limit()) {
        return read(archive, member, pool).map(Stream::from);
    }
    let mut reader = Reader::new(archive, member)?;
    let crcs = reader.block_crcs(member, pool)?;
    blockwise::open(size, STEP, move |at, into| {
        reader.read_blocks(at * (STEP / BLOCK), into, &crcs)
    })
}

pub(super) fn read_part(
    archive: &Archive,
    member: &Member,
    part: &Range<u64>,
    pool: &Pool,
) -> Result<Buffer> {
    let mut reader = Reader::new(archive, member)?;
    let len = pool.check(len_of_part(part, reader.size)?)?;
    let crcs = reader.block_crcs(member, pool)?;
    let (first, skip) = (part.start / BLOCK as u64, part.start % BLOCK as u64);
    let end = part.end.next_multiple_of(BLOCK as u64).min(reader.size);
    let mut blocks = pool.scratch(end - (part.start - skip))?;
    reader.read_blocks(first as usize, &mut blocks, &crcs)?;
    Ok(blocks.freeze().slice(skip as usize..).slice(..len))
}

type Decoder = Box<dyn Read + Send + Sync>;

fn decoder(method: CompressionMethod, stored: StoredReader) -> Decoder {
    match method {
        CompressionMethod::STORE => Box::new(stored),
        CompressionMethod::DEFLATE => Box::new(flate2::bufread::DeflateDecoder::new(stored)),
        _ => Box::new(deflate64::Deflate64Decoder::with_buffer(stored)),
    }
}

struct Reader {
    stored: StoredBytes,
    method: CompressionMethod,
    size: u64,
    position: u64,
    /// With the position that it has reached.
    decoder: Option<(Decoder, u64)>,
}

impl Reader {
    fn new(archive: &Archive, member: &Member) -> Result<Self> {
        let file = archive.zip.get_ref().with(|file| Ok(file.clone()))?;
        let (stored, from_start) = StoredBytes::find(file, member)?;
        let decoder = Some((decoder(member.method, from_start), 0));
        Ok(Self { stored, method: member.method, size: member.size, position: 0, decoder })
    }

    /// Reads at the position, even past the size that the zip gave.
    fn decode(&mut self, into: &mut [u8]) -> io::Result<usize> {
        let can_seek = self.method == CompressionMethod::STORE;
        let (mut decoder, reached) = match self.decoder.take() {
            Some((decoder, reached)) if reached == self.position => (decoder, reached),
            Some((decoder, reached)) if reached < self.position && !can_seek => (decoder, reached),
            _ => {
                let start = if can_seek { self.position } else { 0 };
                (decoder(self.method, self.stored.reader(start)), start)
            }
        };
        if reached < self.position {
            io::copy(&mut decoder.by_ref().take(self.position - reached), &mut io::sink())?;
        }
        let len = decoder.read(into)?;
        self.decoder = Some((decoder, self.position + len as u64));
        Ok(len)
    }

    fn fill(&mut self, mut into: &mut [u8]) -> Result<()> {
        while !into.is_empty() {
            let len = self.decode(into).map_err(|cause| self.stored.explain(&cause))?;
            if len == 0 {
                return Err(self.stored.damaged("it is cut short"));
            }
            (self.position, into) = (self.position + len as u64, &mut into[len..]);
        }
        Ok(())
    }

    /// Reads from the start of a block to the end of one, and checks each.
    fn read_blocks(&mut self, first: usize, into: &mut [u8], crcs: &[u32]) -> Result<()> {
        self.position = first as u64 * BLOCK as u64;
        self.fill(into)?;
        let mut blocks = into.chunks(BLOCK).zip(&crcs[first..]);
        let is_same = blocks.all(|(block, &crc)| crc32fast::hash(block) == crc);
        is_same.then_some(()).ok_or_else(|| self.stored.damaged("it changed while it was read"))
    }

    /// The CRC of each block. The first call for a member checks the whole, and notes them.
    fn block_crcs(&mut self, member: &Member, pool: &Pool) -> Result<Arc<[u32]>> {
        if let Some(crcs) = member.block_crcs.get() {
            return Ok(crcs.clone());
        }
        let (mut whole, mut crcs) = (crc32fast::Hasher::new(), Vec::new());
        let mut room = pool.scratch(self.size.min(STEP as u64))?;
        while self.position < self.size {
            let step = &mut room[..(self.size - self.position).min(STEP as u64) as usize];
            self.fill(step)?;
            crcs.extend(step.chunks(BLOCK).map(crc32fast::hash));
            whole.update(step);
        }
        self.check_end(whole.finalize(), member)?;
        Ok(member.block_crcs.get_or_init(|| crcs.into()).clone())
    }

    fn check_end(&mut self, crc: u32, member: &Member) -> Result<()> {
        // Some tools give an empty file the method of the others, and no stream.
        if member.stored_size > 0
            && self.decode(&mut [0]).map_err(|cause| self.stored.explain(&cause))? > 0
        {
            return Err(self
                .stored
                .damaged("it expands past its stated size, as a decompression bomb does"));
        }
        (crc == member.crc)
            .then_some(())
            .ok_or_else(|| self.stored.damaged("it fails its checksum"))
    }
}
