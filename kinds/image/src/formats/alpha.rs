//! Gives a bitmap straight alpha when its file says that alpha is unused or premultiplied.

use sutler_core::{Error, Pool};

use super::ImageNotes;
use crate::PixelFormat::*;
use crate::pixel_format::texel::Texel;
use crate::{Bitmap, ColorSpace, linear_to_srgb, srgb_to_linear};

/// How far block compression can raise a premultiplied colour above its alpha.
const BLOCK_NOISE: f32 = 8.0 / 255.0;

/// Divides colour by alpha.
pub(super) fn unpremultiply(
    bitmap: Bitmap,
    pool: &Pool,
    notes: &mut ImageNotes,
) -> Result<Bitmap, Error> {
    if bitmap.uniform_alpha() == Some(1.0) {
        return Ok(bitmap);
    }
    // Some tools multiply sRGB's bytes, and others the light that those stand for. Only the second
    // leaves a colour above its alpha.
    let mut is_in_linear_light = false;
    if bitmap.color_space() == Some(ColorSpace::Srgb) && bitmap.format.can_be_srgb() {
        let exceeds = |&[r, g, b, a]: &Texel| r.max(g).max(b) > a + BLOCK_NOISE;
        for surface in bitmap.surfaces().filter(|surface| surface.level() == 0) {
            surface.read_rows(|texels| is_in_linear_light |= texels.iter().any(exceeds))?;
        }
    }
    let is_bounded = bitmap.format.can_be_srgb();
    bitmap.map_pixels(pool, |[r, g, b, alpha]| {
        let [r, g, b] = [r, g, b].map(|value| match value {
            _ if alpha <= 0.0 => value,
            _ if is_in_linear_light => linear_to_srgb(srgb_to_linear(value) / alpha),
            _ => value / alpha,
        });
        // Straight alpha cannot hold a glow that is brighter than its coverage allows.
        if is_bounded && r.max(g).max(b) > 1.0 + BLOCK_NOISE {
            notes.keep_source();
        }
        [r, g, b, alpha]
    })
}

/// Tools mark every image without transparency in this way, so blocks are not decompressed, and
/// are copied only if one of them changes.
pub(super) fn ignore_alpha(bitmap: Bitmap, pool: &Pool) -> Result<Bitmap, Error> {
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
