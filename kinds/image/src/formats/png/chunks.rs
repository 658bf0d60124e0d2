//! Finds the chunks of a PNG that decide its pixels, and verifies their checksums.
//!
//! Damage to any other chunk, such as a colour profile or a comment, does no harm.

use sutler_core::vfs::Malformed;
use sutler_core::{Error, Pool};

use super::ancillary::Ancillary;
use crate::formats::inflate::{Checksum, inflate};
use crate::formats::validation::is_padding;

#[derive(Default)]
pub(super) struct Png<'a> {
    pub(super) width: u32,
    pub(super) height: u32,
    pub(super) depth: u8,
    pub(super) color_type: u8,
    pub(super) interlaced: bool,
    pub(super) palette: &'a [u8],
    pub(super) transparency: &'a [u8],
    pub(super) exif: Option<&'a [u8]>,
    pub(super) ancillary: Ancillary<'a>,
    /// The zlib stream, in a part for each chunk.
    stream: Vec<&'a [u8]>,
}

impl<'a> Png<'a> {
    pub(super) fn parse(file: &'a [u8]) -> Result<Self, Error> {
        let (signature, mut rest) = file.split_first_chunk::<8>().ok_or(Malformed)?;
        if signature != b"\x89PNG\r\n\x1a\n" {
            return Err(Error::invalid(
                "the PNG's signature is damaged, as by a conversion of line endings",
            ));
        }
        let mut png = Self::from_header(&Chunk::take(&mut rest).ok_or(Malformed)?)?;
        let mut parts = Vec::new();
        loop {
            let Some(chunk) = Chunk::take(&mut rest) else {
                // Some writers omit the end chunk. If pixels are missing too, inflating finds out.
                if parts.is_empty() || rest.get(4..8) == Some(b"IDAT") {
                    return Err(Malformed.into());
                }
                break;
            };
            match chunk.name() {
                b"IDAT" => parts.push(chunk.verified()?),
                b"PLTE" => png.palette = chunk.verified()?,
                b"tRNS" => png.transparency = chunk.verified()?,
                b"eXIf" => png.exif = Some(chunk.verified()?),
                b"IEND" => {
                    png.ancillary.has_content |= !is_padding(rest);
                    break;
                }
                // A capital marks a chunk that a reader must understand.
                name if parts.is_empty() && !name[0].is_ascii_lowercase() => {
                    chunk.verified()?;
                    return Err(Error::unsupported(format!(
                        "the PNG has an unexpected {} chunk",
                        name.escape_ascii()
                    )));
                }
                _ if chunk.is_damaged_transparency() => {
                    return Err(Error::invalid("the PNG is damaged: its tRNS chunk is misspelt"));
                }
                name => {
                    png.ancillary.read(name, &chunk.name_and_data[4..], || chunk.verified().ok())
                }
            }
        }
        if parts.is_empty() {
            return Err(Error::invalid("the PNG has no pixel data"));
        }
        Ok(Self { stream: parts, ..png })
    }

    pub(super) fn stream_len(&self) -> u64 {
        self.stream.iter().map(|part| part.len() as u64).sum()
    }

    /// Fills `rows` with the filtered rows.
    pub(super) fn inflate(&self, rows: &mut [u8], pool: &Pool) -> Result<(), Error> {
        if let [whole] = self.stream[..] {
            return inflate(whole, rows, Checksum::Skip);
        }
        let mut whole = pool.allocate(self.stream_len())?;
        let mut start = 0;
        for part in &self.stream {
            whole[start..][..part.len()].copy_from_slice(part);
            start += part.len();
        }
        inflate(&whole, rows, Checksum::Skip)
    }

    fn from_header(chunk: &Chunk<'_>) -> Result<Self, Error> {
        match (chunk.name(), chunk.verified()?) {
            (
                b"IHDR",
                &[w0, w1, w2, w3, h0, h1, h2, h3, depth, color_type, 0, 0, interlace @ (0 | 1)],
            ) => Ok(Self {
                width: u32::from_be_bytes([w0, w1, w2, w3]),
                height: u32::from_be_bytes([h0, h1, h2, h3]),
                depth,
                color_type,
                interlaced: interlace == 1,
                ..Self::default()
            }),
            (b"CgBI", _) => Err(Error::unsupported(
                "the PNG is in Apple's CgBI form; turn off Xcode's PNG compression",
            )),
            _ => Err(Error::invalid("the PNG's header is not valid")),
        }
    }
}

struct Chunk<'a> {
    name_and_data: &'a [u8],
    crc: u32,
}

impl<'a> Chunk<'a> {
    /// Removes a chunk from the front of `bytes`, if a whole one is there.
    fn take(bytes: &mut &'a [u8]) -> Option<Self> {
        let (len, rest) = bytes.split_first_chunk()?;
        let (name_and_data, rest) =
            rest.split_at_checked((u32::from_be_bytes(*len) as usize).checked_add(4)?)?;
        let (crc, rest) = rest.split_first_chunk()?;
        *bytes = rest;
        Some(Self { name_and_data, crc: u32::from_be_bytes(*crc) })
    }

    fn name(&self) -> &'a [u8] {
        &self.name_and_data[..4]
    }

    /// Whether this is a transparency chunk that damage to its name would have us skip.
    fn is_damaged_transparency(&self) -> bool {
        let data = &self.name_and_data[4..];
        let mut crc = crc32fast::Hasher::new();
        crc.update(b"tRNS");
        crc.update(&data[..data.len().min(256)]);
        crc.finalize() == self.crc
    }

    fn verified(&self) -> Result<&'a [u8], Error> {
        if crc32fast::hash(self.name_and_data) != self.crc {
            return Err(Error::invalid(format!(
                "the PNG is damaged: its {} chunk fails its checksum",
                self.name().escape_ascii()
            )));
        }
        Ok(&self.name_and_data[4..])
    }
}
