//! What the images of an ETC1S file share: its codebooks, and the table of their slices.

use basisu::basislz::etc1s::Etc1sTranscoder;
use sutler_core::vfs::{ByteReader, Malformed};
use sutler_core::{Buffer, Error, Result};

use super::{Container, Header, damaged};
use crate::Shape;
use crate::formats::validation::catch_panic;

/// The scheme of supercompression that every such file has.
const BASIS_LZ: u32 = 1;
const IMAGE_ENTRY_LEN: usize = 20;
/// The flag of a video's frame that is predicted from the last.
const PREDICTED: u32 = 2;

pub(super) struct GlobalData {
    pub(super) codebooks: Etc1sTranscoder,
    /// An entry for each layer of the first level, then of the second, and so on.
    images: Buffer,
    shape: Shape,
}

impl GlobalData {
    pub(super) fn read(file: &mut Container<'_, '_>, header: &Header) -> Result<Self> {
        if header.scheme != BASIS_LZ {
            return Err(damaged());
        }
        let (bytes, shape) = (file.read(&header.global_data)?, header.outline.shape);
        let mut data = ByteReader::new(&bytes);
        let (endpoint_count, selector_count) = (data.u16()?.into(), data.u16()?.into());
        let lens = [data.u32()?, data.u32()?, data.u32()?, data.u32()?].map(|len| len as usize);
        let images = bytes.slice(bytes.len() - data.rest().len()..);
        data.skip(shape.surface_count(header.outline.levels) as usize * IMAGE_ENTRY_LEN)?;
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
        Ok(Self { codebooks, images, shape })
    }

    /// The colour and the alpha of one surface, from the bytes of its level.
    pub(super) fn slices(
        &self,
        stored: &Buffer,
        level: u32,
        layer: u32,
    ) -> Result<(Buffer, Buffer)> {
        let index = self.shape.surface_count(level) as usize + layer as usize;
        let mut entry = ByteReader::new(&self.images).at(index * IMAGE_ENTRY_LEN);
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
