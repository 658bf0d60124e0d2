//! Decodes JPEG with `zune-jpeg`, whose strict mode makes a scan that ends early an error.

use std::borrow::Cow;

use sutler_core::vfs::Malformed;
use sutler_core::{Buffer, Error, Pool};
use zune_jpeg::JpegDecoder;
use zune_jpeg::errors::DecodeErrors;
use zune_jpeg::zune_core::bytestream::ZCursor;
use zune_jpeg::zune_core::colorspace::ColorSpace;
use zune_jpeg::zune_core::options::DecoderOptions;

use super::profile::Profile;
use super::validation::{check_claim, is_padding};
use super::{ImageNotes, exif, rgba};
use crate::{Bitmap, PixelFormat};

/// An 8×8 block takes at least one bit.
const MAX_PIXELS_PER_BYTE: u64 = 8 * 64;

const BASELINE: u8 = 0xc0;
const PROGRESSIVE: u8 = 0xc2;
const END_OF_IMAGE: u8 = 0xd9;
const START_OF_SCAN: u8 = 0xda;
const ICC: u8 = 0xe2;
/// The application segments of JFIF, EXIF and XMP, Ducky, Photoshop and Adobe.
const METADATA: [u8; 5] = [0xe0, 0xe1, 0xec, 0xed, 0xee];

pub(super) fn decode(file: &Buffer, pool: &Pool, notes: &mut ImageNotes) -> Result<Bitmap, Error> {
    let stream = check_segments(file, notes)?;
    // The headers are read leniently, as stray bytes between them lose no pixels.
    let options = DecoderOptions::default().set_max_width(1 << 16).set_max_height(1 << 16);
    let mut decoder =
        JpegDecoder::new_with_options(ZCursor::new(&*stream), options.set_strict_mode(false));
    decoder.decode_headers().map_err(damaged)?;
    let (width, height) = decoder.dimensions().unwrap_or_default();
    let (width, height) = (width as u32, height as u32);
    let len = PixelFormat::Rgba8.image_len(width, height);
    pool.check(len)?;
    check_claim(width, height, len / 4, file.len() as u64 * MAX_PIXELS_PER_BYTE)?;

    // The decoder adds alpha to every colour space but RGB.
    let is_rgb = decoder.input_colorspace() == Some(ColorSpace::RGB);
    let output = if is_rgb { ColorSpace::RGB } else { ColorSpace::RGBA };
    decoder.set_options(options.set_strict_mode(true).jpeg_set_out_colorspace(output));
    let mut pixels = pool.allocate(len)?;
    let decoded_len = pixels.len() / 4 * output.num_components();
    decoder.decode_into(&mut pixels[..decoded_len]).map_err(damaged)?;
    if is_rgb {
        rgba::widen_rgb(&mut pixels);
    }

    let profile = decoder.icc_profile().map_or(Profile::Srgb, |icc| Profile::of_icc(&icc));
    let bitmap = Bitmap::new(width, height, PixelFormat::Rgba8, pixels.freeze())?;
    exif::upright(profile.apply(bitmap, notes), decoder.exif().map(Vec::as_slice), pool)
}

fn damaged(error: DecodeErrors) -> Error {
    let cause = error.to_string();
    Error::invalid(format!("the JPEG is damaged or cut short: {}", cause.trim().trim_matches('"')))
}

/// Finds what the decoder does not report: unsupported codings, missing scans, and data that a game
/// may read. Returns the file with the end marker that strict mode requires.
fn check_segments<'a>(file: &'a [u8], notes: &mut ImageNotes) -> Result<Cow<'a, [u8]>, Error> {
    let (mut rest, mut is_progressive) = (file, false);
    // Each component has 64 coefficients, and scans must bring all of them to full precision.
    let mut missing_coefficients = 0usize;
    let has_end_marker = loop {
        let marker = match next_marker(&mut rest) {
            Some(END_OF_IMAGE) => break true,
            Some(marker) => marker,
            None => break false,
        };
        let len = u16::from_be_bytes(*rest.first_chunk().ok_or(Malformed)?).max(2);
        match (marker, &rest.split_off(..len.into()).ok_or(Malformed)?[2..]) {
            (BASELINE..=PROGRESSIVE, [12, ..]) => {
                return Err(Error::unsupported("12-bit JPEGs are not supported"));
            }
            (BASELINE..=PROGRESSIVE, [_, _, _, _, _, components, sampling @ ..]) => {
                if sampling.iter().skip(1).step_by(3).any(|factors| factors >> 4 == 3) {
                    return Err(Error::unsupported(
                        "JPEGs with a horizontal sampling factor of 3 are not supported",
                    ));
                }
                is_progressive = marker == PROGRESSIVE;
                missing_coefficients = 64 * usize::from(*components);
            }
            (0xc3 | 0xc5..=0xc7 | 0xc9..=0xcf, _) => {
                return Err(Error::unsupported(
                    "lossless, hierarchical and arithmetic-coded JPEGs are not supported",
                ));
            }
            (START_OF_SCAN, &[components, .., first, last, precision]) => {
                let finished = match (is_progressive, precision & 0xf) {
                    (false, _) => 64,
                    (true, 0) => (first..=last).len(),
                    (true, _) => 0,
                };
                missing_coefficients =
                    missing_coefficients.saturating_sub(finished * usize::from(components));
            }
            (ICC, content) if content.starts_with(b"ICC_PROFILE\0") => {}
            (0xe0..=0xef, _) if !METADATA.contains(&marker) => notes.keep_source(),
            _ => {}
        }
    };
    // Strict mode notices an end marker that comes too soon only in a sequential scan.
    if missing_coefficients > 0 || is_progressive && !has_end_marker {
        return Err(Malformed.into());
    }
    if !has_end_marker {
        return Ok([file, &[0xff, END_OF_IMAGE]].concat().into());
    }
    if !is_padding(rest) {
        notes.keep_source();
    }
    Ok(file.into())
}

/// Advances past the next marker that starts a segment or ends the image, and returns it.
fn next_marker(rest: &mut &[u8]) -> Option<u8> {
    // In coded data, 0xff is followed by zero or by the number of a restart marker.
    let at = memchr::memchr_iter(0xff, rest)
        .find(|at| matches!(rest.get(at + 1), Some(0xc0..=0xcf | END_OF_IMAGE..=0xfe)))?;
    rest.split_off(..at + 2)?.last().copied()
}
