//! What the images of an ETC1S file share: its codebooks, and the table of their slices.

use basisu::basislz::etc1s::Etc1sTranscoder;
use sutler_core::vfs::{ByteReader, Malformed};
use sutler_core::{Buffer, Error, Result};

use super::{Levels, damaged};
use crate::formats::validation::catch_panic;

/// The scheme of supercompression that every such file has.
const BASIS_LZ: u32 = 1;
/// Where the header has the offset and length of the global data.
const GLOBAL_DATA_AT: usize = 64;
const IMAGE_ENTRY_LEN: usize = 20;
/// The flag of a video's frame that is predicted from the last.
const PREDICTED: u32 = 2;

pub(super) struct GlobalData<'a> {
    pub(super) codebooks: Etc1sTranscoder,
    /// An entry for each layer of the first level, then of the second, and so on.
    images: ByteReader<'a>,
}

impl<'a> GlobalData<'a> {
    pub(super) fn of(file: ByteReader<'a>, levels: &Levels<'_>) -> Result<Self> {
        if levels.scheme != BASIS_LZ {
            return Err(damaged());
        }
        let field = |at| usize::try_from(file.at(at).u64()?).map_err(|_| Malformed);
        let mut data =
            ByteReader::new(file.at(field(GLOBAL_DATA_AT)?).take(field(GLOBAL_DATA_AT + 8)?)?);
        let (endpoint_count, selector_count) = (data.u16()?.into(), data.u16()?.into());
        let lens = [data.u32()?, data.u32()?, data.u32()?, data.u32()?].map(|len| len as usize);
        let images =
            data.take(levels.shape.surface_count(levels.count) as usize * IMAGE_ENTRY_LEN)?;
        let [endpoints, selectors, tables] =
            [data.take(lens[0])?, data.take(lens[1])?, data.take(lens[2])?];
        let read = || {
            let mut codebooks = Etc1sTranscoder::new();
            let is_read =
                codebooks.decode_palettes(endpoint_count, endpoints, selector_count, selectors)
                    && codebooks.decode_tables(tables);
            is_read.then_some(codebooks)
        };
        let codebooks = catch_panic(read).flatten().ok_or_else(damaged)?;
        Ok(Self { codebooks, images: ByteReader::new(images) })
    }

    /// The colour and the alpha of one surface.
    pub(super) fn slices(
        &self,
        levels: &Levels<'_>,
        level: u32,
        layer: u32,
    ) -> Result<(Buffer, Buffer)> {
        let index = levels.shape.surface_count(level) as usize + layer as usize;
        let (mut entry, stored) = (self.images.at(index * IMAGE_ENTRY_LEN), levels.stored(level)?);
        if entry.u32()? & PREDICTED != 0 {
            return Err(Error::unsupported("Basis Universal video is not supported"));
        }
        let mut slice = || -> Result<Buffer> {
            let (start, len) = (entry.u32()? as usize, entry.u32()? as usize);
            let end = start.checked_add(len).filter(|&end| end <= stored.len()).ok_or(Malformed)?;
            Ok(stored.slice(start..end))
        };
        Ok((slice()?, slice()?))
    }
}
