//! The mip levels of a KTX2 that a load wants. No other level is read or checked.

use sutler_core::vfs::decompress_zstd;
use sutler_core::{Buffer, Error, Pool, Result};

use super::header::Header;
use crate::bitmap::LevelRead;
use crate::formats::container::{Container, Outline};
use crate::formats::inflate::{self, Checksum, inflate};
use crate::formats::storage::Storage;
use crate::formats::validation::check_claim;
use crate::{Bitmap, PixelFormat};

// The schemes of supercompression.
const PLAIN: u32 = 0;
const ZSTD: u32 = 2;
const ZLIB: u32 = 3;

/// Zstandard's best: a block of 128 KiB from four bytes.
const MAX_ZSTD_RATIO: u64 = 1 << 15;

pub(super) struct Levels<'a> {
    header: &'a Header,
    wanted: LevelRead,
    /// Those levels as the file has them, from the largest.
    stored: Vec<Buffer>,
}

impl<'a> Levels<'a> {
    /// `format` and `result` are as for [`Container::choose`].
    pub(super) fn read(
        file: &mut Container<'_, '_>,
        header: &'a Header,
        format: PixelFormat,
        result: Option<PixelFormat>,
    ) -> Result<Self> {
        let (wanted, mut ranges) = (file.choose(header.outline, format, result)?, Vec::new());
        for level in wanted.levels() {
            ranges.push(header.entry(level)?.stored);
        }
        Ok(Self { header, wanted, stored: file.read_all(&ranges)? })
    }

    /// A wanted level's bytes as the file has them.
    pub(super) fn stored(&self, level: u32) -> &Buffer {
        &self.stored[(level - self.wanted.levels().start) as usize]
    }

    /// The level and layer of each wanted surface, in a bitmap's order.
    pub(super) fn places(&self) -> impl Iterator<Item = (u32, u32)> {
        let levels = self.wanted.levels();
        self.header
            .outline
            .shape
            .places(levels.end)
            .filter(move |(level, _)| levels.contains(level))
    }

    /// Each wanted surface without its supercompression, in a bitmap's order, and its size.
    pub(super) fn surfaces(
        &self,
        storage: Storage,
        pool: &Pool,
    ) -> Result<impl Iterator<Item = (Buffer, (u32, u32))>> {
        let levels = self.wanted.levels().map(|level| self.plain(level, storage, pool));
        let (levels, first) = (levels.collect::<Result<Vec<_>>>()?, self.wanted.levels().start);
        Ok(self.places().map(move |(level, layer)| {
            let size = self.header.size(level);
            let len = storage.len(size) as usize;
            (levels[(level - first) as usize].slice(layer as usize * len..).slice(..len), size)
        }))
    }

    pub(super) fn bitmap(&self, surfaces: impl Iterator<Item = Result<Buffer>>) -> Result<Bitmap> {
        let mut bitmap = self.wanted.bitmap(surfaces.collect::<Result<Vec<_>>>()?)?;
        bitmap.metadata.is_single_level = self.header.is_single;
        Ok(bitmap)
    }

    fn plain(&self, level: u32, storage: Storage, pool: &Pool) -> Result<Buffer> {
        let Header { scheme, outline: Outline { width, height, shape, .. }, .. } = *self.header;
        let max_ratio = match scheme {
            PLAIN => 1,
            ZSTD => MAX_ZSTD_RATIO,
            ZLIB => inflate::MAX_RATIO,
            scheme => {
                let cause = format!("KTX2 supercompression scheme {scheme} is not supported");
                return Err(Error::unsupported(cause));
            }
        };
        let stored = self.stored(level);
        let len = storage.len(self.header.size(level)) * u64::from(shape.layers_at(level));
        check_claim(width, height, len, stored.len() as u64 * max_ratio)?;
        let claimed =
            if scheme == PLAIN { stored.len() as u64 } else { self.header.entry(level)?.plain_len };
        if claimed != len {
            return Err(Error::invalid(format!(
                "level {level} of the {} KTX2 has {claimed} bytes instead of {len}",
                storage.format()
            )));
        }
        if scheme == PLAIN {
            return Ok(stored.clone());
        }
        let mut plain = pool.allocate(len)?;
        if scheme == ZLIB {
            inflate(stored, &mut plain, Checksum::Verify)?;
        } else {
            decompress_zstd(stored, &mut plain)
                .map_err(|_| Error::invalid("the compressed pixels are damaged"))?;
        }
        Ok(plain.freeze())
    }
}
