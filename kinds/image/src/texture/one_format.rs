//! Converts the blocks of a texture's files to one format, where automatic compression has given
//! them several. That is the format of their family that holds any image.

use sutler_blocks::{Image, quick};
use sutler_core::{Buffer, Pool, Result};

use super::{MipGenerator, Purpose};
use crate::PixelFormat::{self, Astc4x4, Bc1, Bc7, Etc2Rgb, Etc2Rgba, Rgba8};
use crate::settings::GpuFamily;
use crate::{Bitmap, Sampling, Surface};

/// A lossless image joins the others only if at most one value in so many changes by more than
/// [`UNSEEN`].
const VALUES_PER_FAULT: usize = 4000;
const UNSEEN: u8 = 4;

/// The bitmaps in one block format, unless that would spoil one of them.
pub(super) fn convert(
    bitmaps: &[&Bitmap],
    purpose: Purpose,
    pool: &Pool,
) -> Result<Option<Vec<Bitmap>>> {
    let Some(format) = shared_format(bitmaps) else { return Ok(None) };
    let is_shared = bitmaps.iter().all(|bitmap| bitmap.sampling() == bitmaps[0].sampling());
    let sampling = if is_shared { bitmaps[0].sampling() } else { Sampling::Direct };
    let mut all = Vec::new();
    for &bitmap in bitmaps {
        if (bitmap.format(), bitmap.sampling()) == (format, sampling) {
            all.push(bitmap.clone());
            continue;
        }
        let (width, height, shape) = (bitmap.width(), bitmap.height(), bitmap.shape());
        pool.check(Rgba8.image_len(width, height).saturating_mul(shape.layers().into()))?;
        let mut source = with_levels(bitmap, purpose, pool)?;
        if is_shared {
            // The stored channels stay where they are.
            source = source.with_sampling(Sampling::Direct);
        }
        let surfaces = source.surfaces().map(|surface| encode(&surface, format));
        let surfaces = surfaces.collect::<Result<Vec<_>>>()?;
        let blocks = Bitmap::from_surfaces(width, height, format, shape, surfaces)?;
        if bitmap.format() == Rgba8 && !is_faithful(&blocks, &source) {
            return Ok(None);
        }
        all.push(blocks.with_metadata_of(bitmap).with_sampling(sampling));
    }
    Ok(Some(all))
}

fn shared_format(bitmaps: &[&Bitmap]) -> Option<PixelFormat> {
    let family = bitmaps.iter().find_map(|bitmap| bitmap.format().info().family)?;
    let can_convert = |bitmap: &&Bitmap| match (bitmap.format(), family) {
        _ if bitmap.shape().is_volume() => false,
        (format, GpuFamily::Etc2) => matches!(format, Etc2Rgb | Etc2Rgba),
        // With no role, it is lossless by a rule or comes from a mod.
        (Rgba8, _) => bitmap.role().is_some(),
        (format, _) => format.info().family == Some(family) && format.info().expanded == Rgba8,
    };
    bitmaps.iter().all(can_convert).then_some(match family {
        GpuFamily::Bc => Bc7,
        GpuFamily::Astc => Astc4x4,
        GpuFamily::Etc2 => Etc2Rgba,
    })
}

/// Levels cannot be generated once an image is in blocks.
fn with_levels(bitmap: &Bitmap, purpose: Purpose, pool: &Pool) -> Result<Bitmap> {
    let (width, height, format) = (bitmap.width(), bitmap.height(), bitmap.format());
    if format.is_compressed() {
        return Ok(bitmap.clone());
    }
    let surfaces = MipGenerator { format, purpose }.complete_layers(bitmap, pool)?;
    Bitmap::from_surfaces(width, height, format, bitmap.shape(), surfaces)
}

fn encode(surface: &Surface<'_>, format: PixelFormat) -> Result<Buffer> {
    let converted = match surface.format() {
        Bc1 => quick::bc7_from_bc1(surface.pixels()),
        Etc2Rgb => Some(quick::etc2_rgba_from_rgb(surface.pixels())),
        _ => None,
    };
    if let Some(blocks) = converted {
        return Ok(blocks.into());
    }
    let pixels = surface.try_to_rgba8()?;
    let image = Image::new(pixels.as_chunks().0, surface.width() as usize);
    Ok(if format == Bc7 { quick::bc7(&image) } else { quick::astc(&image) }.into())
}

/// Goes by the two largest levels. In the second, colours that were apart have begun to mix.
fn is_faithful(blocks: &Bitmap, source: &Bitmap) -> bool {
    let mut pairs = blocks.surfaces().zip(source.surfaces()).filter(|(it, _)| it.level() < 2);
    pairs.all(|(blocks, source)| {
        let (decoded, source) = (blocks.to_rgba8(), source.pixels());
        let faults = decoded.iter().zip(source.iter()).filter(|(a, b)| a.abs_diff(**b) > UNSEEN);
        faults.count() <= source.len() / VALUES_PER_FAULT
    })
}
