//! Rewrites a bitmap's channels into red, green, blue and straight alpha.
//!
//! A bitmap that already has them is left as it is, so its blocks stay compressed and shared.

use sutler_core::{Error, Pool};

use crate::PixelFormat::{self, *};
use crate::bitmap::opaque;
use crate::formats::notes::Notes;
use crate::pixel_format::texel::{self, Texel};
use crate::{Bitmap, ColorSpace, linear_to_srgb, srgb_to_linear};

/// How far block compression can raise a premultiplied colour above its alpha.
const BLOCK_NOISE: f32 = 8.0 / 255.0;

/// Changes every pixel of every surface. The result has four channels and no blocks.
pub(crate) fn map(
    bitmap: &Bitmap,
    pool: &Pool,
    mut change: impl FnMut(Texel) -> Texel,
) -> Result<Bitmap, Error> {
    let format = with_four_channels(bitmap.format);
    let layer_len = format.image_len(bitmap.width, bitmap.height);
    pool.check(layer_len.saturating_mul(bitmap.shape.layers().into()))?;
    let mut surfaces = Vec::new();
    for surface in bitmap.surfaces() {
        let mut pixels = pool.allocate(format.image_len(surface.width(), surface.height()))?;
        let mut at = 0;
        surface.read_rows(|texels| {
            for texel in &mut *texels {
                *texel = change(*texel);
            }
            texel::write(format, texels, &mut pixels[at..]);
            at += texels.len() * format.block_len();
        });
        surfaces.push(pixels.freeze());
    }
    Ok(Bitmap { format, surfaces: surfaces.into(), notes: None, ..*bitmap })
}

/// The narrowest such format that holds the values of this one.
fn with_four_channels(format: PixelFormat) -> PixelFormat {
    match format {
        Rgba8 | Bc1 | Bc1Opaque | Bc2 | Bc3 | Bc4 | Bc5 | Bc7 => Rgba8,
        R16 | Rg16 | Rgba16 => Rgba16,
        R32Float | Rg32Float | Rgba32Float => Rgba32Float,
        R16Float | Rg16Float | Rgba16Float | Rg11b10Float | Rgb9e5Float | Bc4Signed | Bc5Signed
        | Bc6h | Bc6hSigned => Rgba16Float,
    }
}

/// `sources` says where each channel comes from: `r`, `g`, `b`, `a`, `0` or `1`.
pub(crate) fn swizzle(bitmap: Bitmap, sources: [u8; 4], pool: &Pool) -> Result<Bitmap, Error> {
    const ZERO: usize = 4;
    const ONE: usize = 5;
    let index = |source: u8| match b"rgba01".iter().position(|&own| own == source) {
        Some(3) if bitmap.format.channels() < 4 => ONE,
        Some(color @ 0..3) if color >= bitmap.format.channels() => ZERO,
        other => other.unwrap_or(ZERO),
    };
    let (wanted, unchanged) = (sources.map(index), b"rgba".map(index));
    if wanted == unchanged {
        Ok(bitmap)
    } else if wanted[..3] == unchanged[..3] && wanted[3] == ONE {
        opaque::ignore_alpha(bitmap, pool)
    } else {
        map(&bitmap, pool, |[r, g, b, a]| wanted.map(|index| [r, g, b, a, 0.0, 1.0][index]))
    }
}

/// Divides colour by alpha.
pub(crate) fn unpremultiply(
    bitmap: Bitmap,
    pool: &Pool,
    notes: &mut Notes,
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
            surface.read_rows(|texels| is_in_linear_light |= texels.iter().any(exceeds));
        }
    }
    let is_bounded = bitmap.format.can_be_srgb();
    map(&bitmap, pool, |[r, g, b, alpha]| {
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

impl Bitmap {
    /// The same pixels in a format without blocks.
    pub(crate) fn decompress(&self, pool: &Pool) -> Result<Self, Error> {
        if self.format.is_compressed() { map(self, pool, |texel| texel) } else { Ok(self.clone()) }
    }

    /// The alpha of every pixel, if they all have the same.
    pub(crate) fn uniform_alpha(&self) -> Option<f32> {
        if self.format.channels() < 4 {
            return Some(1.0);
        }
        if self.format == Rgba8 {
            let first = self.pixels()[3];
            let mut pixels = self.surfaces.iter().flat_map(|surface| surface.as_chunks::<4>().0);
            return pixels.all(|pixel| pixel[3] == first).then(|| f32::from(first) / 255.0);
        }
        let (mut first, mut is_uniform) = (None, true);
        for surface in self.surfaces() {
            surface.read_rows(|texels| {
                let first = *first.get_or_insert(texels[0][3]);
                is_uniform &= texels.iter().all(|texel| texel[3] == first);
            });
        }
        first.filter(|_| is_uniform)
    }
}
