//! Compresses colour that can be brighter than white.

use sutler_blocks::bc6h::{self, f16};
use sutler_blocks::{Image, Options};
use sutler_core::{Buffer, Pool, Result};

use crate::{Bitmap, ColorSpace, PixelFormat, Surface, linear_to_srgb, srgb_to_linear};

/// The most that both BC6H and a shared exponent hold.
const MAX_LIGHT: f32 = 65_408.0;
/// Filters leave values this far below zero, and clamping them cannot be seen.
const MIN_LIGHT: f32 = -0.002;

/// Why the formats for light cannot hold an uncompressed bitmap, if they cannot.
pub(super) fn misfit(bitmap: &Bitmap) -> Result<Option<&'static str>> {
    use PixelFormat::*;
    if !matches!(bitmap.format(), Rgba8 | Rgba16Float | Rgba32Float | Rg11b10Float | Rgb9e5Float) {
        return Ok(Some("its pixels are precise data"));
    }
    let (mut is_opaque, mut is_in_range) = (true, true);
    for surface in bitmap.surfaces().filter(|surface| surface.level() == 0) {
        surface.read_rows(|row| {
            for [color @ .., alpha] in row {
                is_opaque &= *alpha == 1.0;
                is_in_range &= color.iter().all(|value| (MIN_LIGHT..=MAX_LIGHT).contains(value));
            }
        })?;
    }
    Ok(match (is_opaque, is_in_range) {
        (false, _) => Some("it has alpha"),
        (_, false) => Some("it has values below 0 or above 65,408"),
        _ => None,
    })
}

/// BC6H is always linear, so colour that is in `space` loses its curve.
pub(super) fn to_bc6h(source: &Bitmap, space: ColorSpace) -> Result<Bitmap> {
    let linear = |value| if space == ColorSpace::Srgb { srgb_to_linear(value) } else { value };
    convert(source, PixelFormat::Bc6h, linear, |surface| {
        let (width, mut blocks) = (surface.width() as usize, Vec::new());
        let mut rows = Vec::with_capacity(4 * width);
        let mut encode = |rows: &mut Vec<_>| {
            blocks.extend(bc6h::encode(&Image::new(rows, width), &Options::default()));
            rows.clear();
        };
        surface.read_rows(|row| {
            if rows.len() == 4 * width {
                encode(&mut rows);
            }
            rows.extend(row.iter().map(|texel| texel.map(|value| f16::from_f32(linear(value)))));
        })?;
        encode(&mut rows);
        Ok(blocks.into())
    })
}

/// Four bytes a pixel, which every phone takes. Few take ASTC's blocks for light.
pub(super) fn to_shared_exponent(source: &Bitmap, pool: &Pool) -> Result<Bitmap> {
    let format = PixelFormat::Rgb9e5Float;
    let codec = format.pixel_codec()?;
    convert(source, format, std::convert::identity, |surface| {
        let mut pixels = pool.allocate(format.image_len(surface.width(), surface.height()))?;
        let mut at = 0;
        surface.read_rows(|row| {
            (codec.write)(format, row, &mut pixels[at..]);
            at += row.len() * format.block_len();
        })?;
        Ok(pixels.freeze())
    })
}

/// Encodes each surface, and records the error of the first as a screen would show it.
fn convert(
    source: &Bitmap,
    format: PixelFormat,
    linear: impl Fn(f32) -> f32,
    encode: impl Fn(Surface<'_>) -> Result<Buffer>,
) -> Result<Bitmap> {
    let surfaces = source.surfaces().map(encode).collect::<Result<Vec<_>>>()?;
    let (width, height) = (source.width(), source.height());
    let mut result = Bitmap::from_surfaces(width, height, format, source.shape(), surfaces)?
        .with_metadata_of(source);
    let (before, after) = (tone_mapped(source, linear)?, tone_mapped(&result, |value| value)?);
    let squares =
        before.iter().zip(&after).map(|(before, after)| f64::from(before - after).powi(2));
    let psnr = -10.0 * (squares.sum::<f64>() / before.len() as f64).log10() as f32;
    result.metadata.psnr = Some(psnr).filter(|psnr| psnr.is_finite());
    Ok(result)
}

/// Some of the first surface's colour values, through Reinhard's operator and the sRGB curve.
fn tone_mapped(bitmap: &Bitmap, linear: impl Fn(f32) -> f32) -> Result<Vec<f32>> {
    // It shares no factor with a block's side, so every place in a block is taken.
    const STRIDE: usize = 7;
    let (mut values, mut y) = (Vec::new(), 0);
    let shown = |value: &f32| linear_to_srgb(1.0 - 1.0 / (1.0 + linear(*value).max(0.0)));
    bitmap.surface(0, 0).expect("a bitmap has a surface").read_rows(|row| {
        for texel in row.iter().skip(y % STRIDE).step_by(STRIDE) {
            values.extend(texel[..3].iter().map(shown));
        }
        y += 1;
    })?;
    Ok(values)
}
