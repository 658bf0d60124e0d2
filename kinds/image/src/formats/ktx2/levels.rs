//! The size and shape that a KTX2's header gives, and the bytes of each mip level.

use std::io::Read;

use ruzstd::decoding::BlockDecodingStrategy::UptoBytes;
use ruzstd::decoding::FrameDecoder;
use ruzstd::decoding::errors::FrameDecoderError;
use ruzstd::decoding::errors::ReadFrameHeaderError::SkipFrame;
use sutler_core::vfs::{ByteReader, Malformed};
use sutler_core::{Buffer, Error, Pool, Result};

use crate::bitmap::level_size;
use crate::formats::ImageNotes;
use crate::formats::inflate::{self, Checksum, inflate};
use crate::formats::storage::{MAX_LAYERS, Storage};
use crate::formats::validation::check_claim;
use crate::{Bitmap, PixelFormat, Shape};

const LEVEL_INDEX_AT: usize = 80;
const LEVEL_ENTRY_LEN: usize = 24;

// The schemes of supercompression.
const PLAIN: u32 = 0;
const ZSTD: u32 = 2;
const ZLIB: u32 = 3;

/// Zstandard's best: a block of 128 KiB from four bytes.
const MAX_ZSTD_RATIO: u64 = 1 << 15;

pub(super) struct Levels<'a> {
    file: &'a Buffer,
    width: u32,
    height: u32,
    pub(super) shape: Shape,
    pub(super) count: u32,
    pub(super) scheme: u32,
    /// A count of 0 asks for levels to be generated, and one of 1 forbids it.
    is_single: bool,
}

impl<'a> Levels<'a> {
    pub(super) fn of(file: &'a Buffer, notes: &mut ImageNotes) -> Result<Self> {
        let field = |at| ByteReader::new(file).at(at).u32();
        // A one-dimensional texture has height 0.
        let (width, height) = (field(20)?, field(24)?.max(1));
        let shape = match (field(28)?.max(1), field(32)?, field(36)?) {
            (1, 0, 1) => Shape::Single,
            (1, 0, 6) => Shape::Cube,
            (1, layers @ ..=MAX_LAYERS, 1) => Shape::Array(layers),
            (1, cubes, 6) if cubes <= MAX_LAYERS / 6 => Shape::CubeArray(cubes),
            (1, layers, faces) => {
                let cause = format!("the KTX2 claims {layers} layers of {faces} faces");
                return Err(Error::invalid(cause));
            }
            (depth @ ..=MAX_LAYERS, 0 | 1, 1) => Shape::Volume(depth),
            (depth, 0 | 1, faces) => {
                let cause = format!("the KTX2 claims {depth} slices of {faces} faces");
                return Err(Error::invalid(cause));
            }
            _ => return Err(Error::unsupported("arrays of volumes are not supported")),
        };
        let (claimed, most) = (field(40)?, shape.full_level_count(width, height));
        if claimed > most {
            notes.warn_of_fault(format!("counts {claimed} mip levels, and its size allows {most}"));
        }
        let (count, is_single) = (claimed.clamp(1, most), claimed == 1);
        Ok(Self { file, width, height, shape, count, scheme: field(44)?, is_single })
    }

    pub(super) fn size(&self, level: u32) -> (u32, u32) {
        level_size(self.width, self.height, level)
    }

    /// Checks the limits, for surfaces that are stored in this way.
    pub(super) fn check(&self, storage: Storage, pool: &Pool) -> Result<()> {
        storage.check(self.width, self.height, self.shape.layers(), pool)?;
        check_claim(self.width, self.height, 0, 0)
    }

    /// A level's bytes as the file has them.
    pub(super) fn stored(&self, level: u32) -> Result<Buffer> {
        let start = self.entry(level, 0)?;
        let end = start.saturating_add(self.entry(level, 8)?);
        if end > self.file.len() as u64 {
            return Err(Malformed.into());
        }
        Ok(self.file.slice(start as usize..end as usize))
    }

    /// Every surface without its supercompression, in a bitmap's order, and its size.
    pub(super) fn surfaces(
        &self,
        storage: Storage,
        pool: &Pool,
    ) -> Result<impl Iterator<Item = (Buffer, (u32, u32))>> {
        self.check(storage, pool)?;
        let levels = (0..self.count).map(|level| self.plain(level, storage, pool));
        let levels = levels.collect::<Result<Vec<_>>>()?;
        Ok(self.shape.places(self.count).map(move |(level, layer)| {
            let size = self.size(level);
            let len = storage.len(size) as usize;
            (levels[level as usize].slice(layer as usize * len..).slice(..len), size)
        }))
    }

    pub(super) fn bitmap(
        &self,
        format: PixelFormat,
        surfaces: impl Iterator<Item = Result<Buffer>>,
    ) -> Result<Bitmap> {
        let surfaces = surfaces.collect::<Result<Vec<_>>>()?;
        let mut bitmap =
            Bitmap::from_surfaces(self.width, self.height, format, self.shape, surfaces)?;
        bitmap.metadata.is_single_level = self.is_single;
        Ok(bitmap)
    }

    fn entry(&self, level: u32, offset: usize) -> Result<u64> {
        let at = LEVEL_INDEX_AT + LEVEL_ENTRY_LEN * level as usize + offset;
        Ok(ByteReader::new(self.file).at(at).u64()?)
    }

    fn plain(&self, level: u32, storage: Storage, pool: &Pool) -> Result<Buffer> {
        let max_ratio = match self.scheme {
            PLAIN => 1,
            ZSTD => MAX_ZSTD_RATIO,
            ZLIB => inflate::MAX_RATIO,
            scheme => {
                let cause = format!("KTX2 supercompression scheme {scheme} is not supported");
                return Err(Error::unsupported(cause));
            }
        };
        let stored = self.stored(level)?;
        let len = storage.len(self.size(level)) * u64::from(self.shape.layers_at(level));
        check_claim(self.width, self.height, len, stored.len() as u64 * max_ratio)?;
        let claimed =
            if self.scheme == PLAIN { stored.len() as u64 } else { self.entry(level, 16)? };
        if claimed != len {
            return Err(Error::invalid(format!(
                "level {level} of the {} KTX2 has {claimed} bytes instead of {len}",
                storage.format()
            )));
        }
        if self.scheme == PLAIN {
            return Ok(stored);
        }
        let mut plain = pool.allocate(len)?;
        if self.scheme == ZLIB {
            inflate(&stored, &mut plain, Checksum::Verify)?;
        } else {
            unzstd(&stored, &mut plain)
                .ok_or_else(|| Error::invalid("the compressed pixels are damaged"))?;
        }
        Ok(plain.freeze())
    }
}

/// Not `decode_all`, which fills a whole window before it looks at the room that it has, and keeps
/// only the last frame's checksum.
fn unzstd(mut stored: &[u8], mut room: &mut [u8]) -> Option<()> {
    while !stored.is_empty() {
        let mut decoder = FrameDecoder::new();
        // A new decoder takes memory only for what it has decoded.
        decoder.set_max_window_size(u64::MAX);
        match decoder.init(&mut stored) {
            Err(FrameDecoderError::ReadFrameHeaderError(SkipFrame { length, .. })) => {
                stored = stored.get(length as usize..)?;
                continue;
            }
            started => started.ok()?,
        }
        decoder.decode_blocks(&mut stored, UptoBytes(room.len() + 1)).ok().filter(|&ends| ends)?;
        let part = room.split_off_mut(..decoder.can_collect())?;
        decoder.read_exact(part).ok()?;
        let sum = decoder.get_checksum_from_data();
        if sum.is_some() && sum != decoder.get_calculated_checksum() {
            return None;
        }
    }
    room.is_empty().then_some(())
}
