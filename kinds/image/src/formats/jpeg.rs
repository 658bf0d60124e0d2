//! Decodes JPEG with `zune-jpeg`, in its strict mode, from a tidied copy of the file.

mod segments;

use sutler_core::{Buffer, Error, Pool};
use zune_jpeg::JpegDecoder;
use zune_jpeg::zune_core::bytestream::ZCursor;
use zune_jpeg::zune_core::colorspace::ColorSpace;
use zune_jpeg::zune_core::options::DecoderOptions;

use super::fault::{check_claim, invalid};
use super::masks;
use super::notes::Notes;
use super::profile::Profile;
use crate::bitmap::orientation;
use crate::{Bitmap, PixelFormat};
use segments::Jpeg;

/// An 8×8 block takes at least one bit.
const MAX_PIXELS_PER_BYTE: u64 = 8 * 64;

pub(super) fn decode(file: &Buffer, pool: &Pool, notes: &mut Notes) -> Result<Bitmap, Error> {
    let jpeg = Jpeg::tidy(file)?;
    let (width, height) = (jpeg.width, jpeg.height);
    let len = PixelFormat::Rgba8.image_len(width, height);
    pool.check(len)?;
    check_claim(width, height, len / 4, jpeg.coded_len as u64 * MAX_PIXELS_PER_BYTE)?;

    let damaged = |error| {
        invalid(format!(
            "the JPEG is damaged or cut short: {}",
            format!("{error}").trim().trim_matches('"')
        ))
    };
    let options = DecoderOptions::default()
        .set_strict_mode(true)
        .set_max_width(1 << 16)
        .set_max_height(1 << 16);
    let mut decoder = JpegDecoder::new_with_options(ZCursor::new(&jpeg.stream), options);
    decoder.decode_headers().map_err(damaged)?;
    // The decoder adds alpha to every colour space but RGB.
    let is_rgb = decoder.input_colorspace() == Some(ColorSpace::RGB);
    decoder.set_options(options.jpeg_set_out_colorspace(if is_rgb {
        ColorSpace::RGB
    } else {
        ColorSpace::RGBA
    }));
    let mut pixels = pool.allocate(len)?;
    let decoded_len = pixels.len() / 4 * if is_rgb { 3 } else { 4 };
    decoder.decode_into(&mut pixels[..decoded_len]).map_err(damaged)?;
    if is_rgb {
        masks::widen_rgb(&mut pixels);
    }
    if jpeg.has_other_content {
        notes.keep_source();
    }
    let profile = if jpeg.icc.is_empty() { Profile::Srgb } else { Profile::of_icc(&jpeg.icc) };
    let bitmap = Bitmap::new(width, height, PixelFormat::Rgba8, pixels.freeze())?;
    orientation::upright(profile.apply(bitmap, notes), jpeg.exif, pool)
}
