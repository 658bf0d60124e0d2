//! Surfaces of blocks, each [packed](sutler_blocks::packed) alone. A table of their lengths follows
//! them, so that any one can be found without reading the others.

use sutler_blocks::{Layout, astc, bc1, bc4, bc6h, bc7, etc, packed};
use sutler_core::vfs::decompress_zstd;
use sutler_core::wire::malformed;
use sutler_core::{Buffer, Pool, Result};

use crate::PixelFormat;

pub(super) fn layout(format: PixelFormat) -> Option<&'static Layout> {
    use PixelFormat::*;
    Some(match format {
        Bc1 | Bc1Opaque => &bc1::LAYOUT,
        Bc2 => &bc1::BC2_LAYOUT,
        Bc3 => &bc1::BC3_LAYOUT,
        Bc4 | Bc4Signed => &bc4::LAYOUT,
        Bc5 | Bc5Signed => &bc4::BC5_LAYOUT,
        Bc6h | Bc6hSigned => &bc6h::LAYOUT,
        Bc7 => &bc7::LAYOUT,
        Etc2Rgb | Etc2RgbA1 => &etc::RGB_LAYOUT,
        Etc2Rgba => &etc::RGBA_LAYOUT,
        EacR11 | EacR11Signed => &etc::R11_LAYOUT,
        EacRg11 | EacRg11Signed => &etc::RG11_LAYOUT,
        _ if format.is_compressed() && format.block_len() == 16 => &astc::LAYOUT,
        _ => return None,
    })
}

fn columns(format: PixelFormat, width: u32) -> usize {
    width.div_ceil(format.block_size()[0]) as usize
}

/// Its surfaces and their table, unless its format has no layout.
#[cfg(feature = "cook")]
pub(super) fn pack(bitmap: &crate::Bitmap) -> Option<Vec<u8>> {
    let (layout, mut out, mut table) = (layout(bitmap.format)?, Vec::new(), Vec::new());
    for surface in bitmap.surfaces() {
        let bytes = packed::pack(layout, surface.pixels(), columns(bitmap.format, surface.width()));
        table.extend((bytes.len() as u64).to_le_bytes());
        out.extend(bytes);
    }
    out.extend(table);
    Some(out)
}

/// The surfaces of these sizes.
pub(super) fn unpack(
    bytes: &[u8],
    format: PixelFormat,
    sizes: impl Iterator<Item = (u32, u32)> + Clone,
    pool: &Pool,
) -> Result<Vec<Buffer>> {
    let layout = layout(format).ok_or_else(malformed)?;
    let count = sizes.clone().take(bytes.len()).count();
    let table_start = bytes.len().checked_sub(count.saturating_mul(8)).ok_or_else(malformed)?;
    let (mut rest, table) = bytes.split_at(table_start);
    let mut surfaces = Vec::new();
    for ((width, height), len) in sizes.zip(table.as_chunks().0) {
        let len = usize::try_from(u64::from_le_bytes(*len)).ok();
        let own = len.and_then(|len| rest.split_off(..len)).ok_or_else(malformed)?;
        let mut blocks = pool.allocate(format.image_len(width, height))?;
        unpack_surface(layout, own, columns(format, width), &mut blocks, pool)?;
        surfaces.push(blocks.freeze());
    }
    if rest.is_empty() { Ok(surfaces) } else { Err(malformed()) }
}

/// Fills `blocks` from the whole of `bytes`.
fn unpack_surface(
    layout: &Layout,
    mut bytes: &[u8],
    columns: usize,
    blocks: &mut [u8],
    pool: &Pool,
) -> Result<()> {
    let mut refusal = None;
    let decompress = |frames: &[u8], len: usize| {
        let mut streams = pool.allocate(len as u64).map_err(|error| refusal = Some(error)).ok()?;
        decompress_zstd(frames, &mut streams).is_ok().then_some(streams)
    };
    match packed::unpack(layout, &mut bytes, columns, blocks, decompress) {
        Some(()) if bytes.is_empty() => Ok(()),
        _ => Err(refusal.unwrap_or_else(malformed)),
    }
}
