//! A surface of blocks, [packed](sutler_blocks::packed) in the layout of its format.

use sutler_blocks::{Layout, astc, bc1, bc4, bc6h, bc7, etc, packed};
use sutler_core::vfs::decompress_zstd;
use sutler_core::wire::malformed;
use sutler_core::{Pool, Result};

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

#[cfg(feature = "cook")]
pub(super) fn pack(layout: &Layout, surface: crate::Surface<'_>, out: &mut Vec<u8>) {
    out.extend(packed::pack(layout, surface.pixels(), columns(surface.format(), surface.width())));
}

/// Fills `blocks` from the start of `bytes`, and moves that on past what it has read.
pub(super) fn unpack(
    bytes: &mut &[u8],
    format: PixelFormat,
    width: u32,
    blocks: &mut [u8],
    pool: &Pool,
) -> Result<()> {
    let (layout, mut refusal) = (layout(format).ok_or_else(malformed)?, None);
    let decompress = |frames: &[u8], len: usize| {
        let mut streams = pool.allocate(len as u64).map_err(|error| refusal = Some(error)).ok()?;
        decompress_zstd(frames, &mut streams).is_ok().then_some(streams)
    };
    let unpacked = packed::unpack(layout, bytes, columns(format, width), blocks, decompress);
    unpacked.ok_or_else(|| refusal.unwrap_or_else(malformed))
}
