//! Reads DDS, with the legacy or the DX10 header. Surfaces in a GPU format share the file's memory.

mod encoding;
mod formats;
mod layout;

use sutler_core::vfs::ByteReader;
use sutler_core::{Buffer, Pool, Result};

use super::ImageNotes;
use super::container::Container;
#[cfg(feature = "cook")]
use super::container::parts::Places;
use crate::Bitmap;
use crate::bitmap::level_size;
use formats::Format;
use layout::Layout;

pub(super) fn decode(file: &Buffer, pool: &Pool, notes: &mut ImageNotes) -> Result<Bitmap> {
    decode_levels(&mut Container::in_memory(file), pool, notes)
}

pub(super) fn decode_levels(
    file: &mut Container<'_, '_>,
    pool: &Pool,
    notes: &mut ImageNotes,
) -> Result<Bitmap> {
    let layout = Layout::of(ByteReader::new(&file.head()), file.size(), pool, notes)?;
    let Format { storage, color_space, encoding } = layout.format;
    let format = storage.format();
    let wanted = file.choose(layout.outline, format, encoding.decoded_format(format))?;
    let (levels, mut ranges): (Vec<_>, Vec<_>) =
        layout.surfaces(&wanted.levels()).into_iter().unzip();
    ranges.push(layout.palette);
    let mut stored = file.read_all(&ranges)?;
    let palette = stored.pop().unwrap_or_default();

    let mut surfaces = Vec::new();
    for (mut stored, level) in stored.into_iter().zip(levels) {
        let size = level_size(layout.outline.width, layout.outline.height, level);
        if layout.is_padded {
            let row_len = storage.len((size.0, 1)) as usize;
            let rows = stored.chunks_exact(row_len.next_multiple_of(4));
            stored = rows.flat_map(|row| &row[..row_len]).copied().collect::<Vec<u8>>().into();
        }
        surfaces.push(storage.load(stored, size, pool)?);
    }
    let mut bitmap = wanted.bitmap(surfaces)?;
    bitmap.metadata.color_space = color_space;
    encoding.decode(bitmap, &palette, pool, notes)
}

#[cfg(feature = "cook")]
pub(super) fn locate(head: Buffer, size: u64) -> Result<Places> {
    let layout =
        Layout::of(ByteReader::new(&head), size, &Pool::new(), &mut ImageNotes::default())?;
    let levels = layout.surfaces(&(0..layout.outline.levels));
    Ok(Places { outline: layout.outline, tables: vec![layout.palette], levels })
}
