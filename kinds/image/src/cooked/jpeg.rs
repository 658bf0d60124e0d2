//! A JPEG file that `max_size` has shrunk, stored as a JPEG again. At half the size, lossless pixels
//! are usually larger than the whole source.

use sutler_core::{Buffer, Pool, Result};

use crate::Bitmap;
#[cfg(feature = "cook")]
use crate::{PixelFormat, Shape};

/// Its largest level, and the JPEG of that. A texture generates the others, as it would from the
/// source. None unless the build could ship the source, so that the game has the decoder.
#[cfg(feature = "cook")]
pub(super) fn encode(
    bitmap: &Bitmap,
    cooking: &mut sutler_core::Cooking,
) -> Option<(Bitmap, Vec<u8>)> {
    use jpeg_encoder::{ColorType, Encoder, SamplingFactor};
    use sutler_blocks::{Image, SquaredError};
    const QUALITY: u8 = 85;

    let (name, pixels) = (cooking.file().folded(), &bitmap.surfaces[0]);
    let is_suited = cooking.is_optional()
        && (name.ends_with(".jpg") || name.ends_with(".jpeg"))
        && (bitmap.format, bitmap.shape) == (PixelFormat::Rgba8, Shape::Single)
        && pixels.as_chunks().0.iter().all(|&[_, _, _, alpha]| alpha == u8::MAX);
    if !is_suited {
        return None;
    }
    let mut file = Vec::new();
    let mut encoder = Encoder::new(&mut file, QUALITY);
    // Shrinking has brought the source's colour up to full resolution, and it may be data.
    encoder.set_sampling_factor(SamplingFactor::R_4_4_4);
    let (width, height): (u16, u16) =
        (bitmap.width.try_into().ok()?, bitmap.height.try_into().ok()?);
    encoder.encode(pixels, width, height, ColorType::Rgba).ok()?;
    let decoded = decode(&file.clone().into(), &Pool::new()).ok()?;
    let [source, decoded] = [pixels, &decoded].map(|it| Image::new(it.as_chunks().0, width.into()));
    let psnr = SquaredError::between(&source, &decoded).psnr(3);
    if psnr.is_finite() {
        cooking.report("psnr", crate::steps::psnr_fact(psnr));
    }
    Some((Bitmap { surfaces: [pixels.clone()].into(), ..bitmap.clone() }, file))
}

pub(super) fn decode(file: &Buffer, pool: &Pool) -> Result<Buffer> {
    Ok(Bitmap::decode(file, "", pool)?.surfaces[0].clone())
}
