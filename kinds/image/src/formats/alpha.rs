//! Gives a bitmap straight alpha when its file says that alpha is unused or premultiplied.

#[cfg(any(feature = "dds", feature = "ktx2", feature = "tga"))]
mod unused;

use sutler_core::{Error, Pool};
#[cfg(any(feature = "dds", feature = "ktx2"))]
pub(super) use unused::format_without_alpha;
#[cfg(any(feature = "dds", feature = "ktx2", feature = "tga"))]
pub(super) use unused::ignore_alpha;

use super::ImageNotes;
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
