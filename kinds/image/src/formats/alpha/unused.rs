//! Makes a bitmap opaque, without decompressing its blocks where that can be done.

use sutler_core::{Error, Pool};

use crate::Bitmap;
use crate::PixelFormat::*;

/// Tools mark every image without transparency in this way, so blocks are not decompressed, and
/// are copied only if one of them changes.
pub(in crate::formats) fn ignore_alpha(bitmap: Bitmap, pool: &Pool) -> Result<Bitmap, Error> {
    match bitmap.format {
        Bc1 => {
            let mut blocks = bitmap.surfaces.iter().flat_map(|surface| surface.as_chunks().0);
            let format = if blocks.any(has_transparent_pixel) { Bc1Opaque } else { Bc1 };
            Ok(Bitmap { format, ..bitmap })
        }
        // The low half of these blocks is alpha: sixteen values, or two endpoints and indices.
        Bc2 => map_blocks(bitmap, pool, |block| block | ones(0, 64)),
        Bc3 => map_blocks(bitmap, pool, |block| block & !ones(0, 64) | ones(0, 16)),
        Bc7 => map_blocks(bitmap, pool, opaque_bc7),
        _ if bitmap.uniform_alpha() == Some(1.0) => Ok(bitmap),
        _ => bitmap.map_pixels(pool, |[r, g, b, _]| [r, g, b, 1.0]),
    }
}

/// The format that [`ignore_alpha`] gives, or none if what it does to one level goes by the others.
#[cfg(any(feature = "dds", feature = "ktx2"))]
pub(in crate::formats) fn format_without_alpha(
    format: crate::PixelFormat,
) -> Option<crate::PixelFormat> {
    // Other blocks change their format if any level has alpha, and halves lose their infinities.
    let is_kept = matches!(format, Bc2 | Bc3 | Bc7 | Rgba8 | Rgba16 | Rgba32Float);
    (is_kept || format.info().channels < 4).then_some(format)
}

/// In a BC1 block whose endpoints are not in falling order, index 3 is transparent.
fn has_transparent_pixel(block: &[u8; 8]) -> bool {
    let block = u64::from_le_bytes(*block);
    let indices = (block >> 32) as u32;
    block as u16 <= (block >> 16) as u16 && indices & indices >> 1 & 0x5555_5555 != 0
}

/// Raises the endpoints that decode to alpha to their highest value.
fn opaque_bc7(block: u128) -> u128 {
    // In modes 4 and 5, a rotation from 1 to 3 has alpha change places with red, green or blue.
    let rotated = |rotation_at: u32, color_bits: u32, alpha_bits: u32| match (block >> rotation_at
        & 3) as u32
    {
        0 => ones(8 + 6 * color_bits, 2 * alpha_bits),
        rotation => ones(8 + 2 * (rotation - 1) * color_bits, 2 * color_bits),
    };
    // In modes 6 and 7, all the channels of an endpoint share their lowest bit.
    let (alpha, shared) = match block.trailing_zeros() {
        4 => (rotated(5, 5, 6), 0),
        5 => (rotated(6, 7, 8), 0),
        6 => (ones(49, 14), ones(63, 2)),
        7 => (ones(74, 20), ones(94, 4)),
        _ => (0, 0),
    };
    if block & alpha == alpha { block } else { block | alpha | shared }
}

const fn ones(first: u32, count: u32) -> u128 {
    ((1 << count) - 1) << first
}

fn map_blocks(
    mut bitmap: Bitmap,
    pool: &Pool,
    change: impl Fn(u128) -> u128,
) -> Result<Bitmap, Error> {
    let change = |block: &[u8; 16]| change(u128::from_le_bytes(*block)).to_le_bytes();
    for surface in &mut bitmap.surfaces {
        let blocks = surface.as_chunks().0;
        if blocks.iter().any(|block| change(block) != *block) {
            let mut copy = pool.allocate(surface.len() as u64)?;
            for (new, old) in copy.as_chunks_mut().0.iter_mut().zip(blocks) {
                *new = change(old);
            }
            *surface = copy.freeze();
        }
    }
    Ok(bitmap)
}
