//! Decodes WebP with `image-webp`.
//!
//! The decoder trusts a file's flags, which tools that edit metadata leave at odds with its chunks.
//! So it gets a copy whose flags are corrected.

use std::io::Cursor;

use image_webp::{DecodingError, WebPDecoder};
use sutler_core::vfs::{ByteReader, Malformed};
use sutler_core::{Buffer, Error, Pool};

use super::profile::Profile;
use super::validation::{check_claim, is_padding};
use super::{ImageNotes, exif, rgba};
use crate::{Bitmap, PixelFormat};

/// A lossy 16×16 macroblock takes at least one bit. Lossless coding has no such bound.
const MAX_LOSSY_PIXELS_PER_BYTE: u64 = 8 * 256;
/// An animation's canvas costs nothing to declare. More than this around a frame is not believed.
const MAX_BORDER_PIXELS: u64 = 4096 * 4096;

const LOSSY: &[u8; 4] = b"VP8 ";
const LOSSLESS: &[u8; 4] = b"VP8L";
/// The chunks of one picture, and editors' records. Any other is content, such as a frame.
const STILL_CHUNKS: [&[u8; 4]; 8] =
    [LOSSY, LOSSLESS, b"ALPH", b"VP8X", b"ICCP", b"EXIF", b"XMP ", b"PSAI"];
/// In the first byte of the extended header, and in the fifth of a lossless picture.
const HAS_ALPHA: u8 = 0x10;
const IS_ANIMATED: u8 = 0x02;
/// In the last byte of a frame's header.
const NO_BLENDING: u8 = 0x02;
const FIRST_CHUNK_AT: usize = 20;

pub(super) fn decode(file: &Buffer, pool: &Pool, notes: &mut ImageNotes) -> Result<Bitmap, Error> {
    let riff_len = ByteReader::new(file).at(4).u32()? as usize;
    // Some writers count a final padding byte that they do not write.
    if riff_len > file.len() - 7 {
        return Err(Malformed.into());
    }
    let (chunks, trailer) = file[12..].split_at(riff_len.saturating_sub(4).min(file.len() - 12));
    let is_extended = chunks.starts_with(b"VP8X");
    let frame = find(chunks, b"ANMF").filter(|_| is_extended).map(ByteReader::new);
    let (coding, coded) = match frame.map(|frame| frame.at(16).rest()) {
        Some(frame) if frame.starts_with(b"ALPH") => {
            split(frame).nth(1).filter(|(name, _)| *name == LOSSY)
        }
        Some(frame) => split(frame).next(),
        None => split(chunks).find(|(name, _)| [LOSSY, LOSSLESS].contains(name)),
    }
    .unwrap_or((&[0; 4], &[]));
    let coded_size = coded_size(coding, coded, pool)?;

    let mut copy = file.to_vec();
    if let Some(flags) = frame.and_then(|frame| file.element_offset(frame.rest().get(15)?)) {
        // Blending onto the clear canvas would only lose the colours of transparent pixels.
        copy[flags] |= NO_BLENDING;
        copy[FIRST_CHUNK_AT] = IS_ANIMATED | HAS_ALPHA;
    } else if is_extended {
        // For a lossless picture with no alpha, the decoder would work in a second buffer on the heap.
        let has_alpha = coding == LOSSLESS || find(chunks, b"ALPH").is_some();
        copy[FIRST_CHUNK_AT] = if has_alpha { HAS_ALPHA } else { 0 };
    } else if chunks.starts_with(LOSSLESS) {
        copy[FIRST_CHUNK_AT + 4] |= HAS_ALPHA;
    }

    let mut decoder = WebPDecoder::new(Cursor::new(copy)).map_err(damaged)?;
    let (width, height) = decoder.dimensions();
    let len = PixelFormat::Rgba8.image_len(width, height);
    pool.check(len)?;
    // The decoder panics on an animation whose frame is not the size of its coded data.
    let side = |frame: ByteReader<'_>, at| frame.at(at).u32().map(|bits| (bits & 0xff_ffff) + 1);
    let stated_size = match frame {
        Some(frame) => (side(frame, 6)?, side(frame, 9)?),
        None => (width, height),
    };
    if stated_size != coded_size {
        return Err(Error::invalid("the WebP's headers disagree on its size"));
    }
    let max_pixels = u64::from(coded_size.0 * coded_size.1) + MAX_BORDER_PIXELS;
    check_claim(width, height, len / 4, max_pixels)?;
    let mut pixels = pool.allocate(len)?;
    let decoded_len = pixels.len() / 4 * if decoder.has_alpha() { 4 } else { 3 };
    decoder.read_image(&mut pixels[..decoded_len]).map_err(damaged)?;
    if !decoder.has_alpha() {
        rgba::widen_rgb(&mut pixels);
    } else if frame.is_none() && coding == LOSSLESS && coded[4] & HAS_ALPHA == 0 {
        for pixel in pixels.as_chunks_mut::<4>().0 {
            pixel[3] = 255;
        }
    }

    if split(chunks).any(|(name, _)| !STILL_CHUNKS.contains(&name)) || !is_padding(trailer) {
        notes.keep_source();
    }
    let profile = find(chunks, b"ICCP").map_or(Profile::Srgb, Profile::of_icc);
    let bitmap = Bitmap::new(width, height, PixelFormat::Rgba8, pixels.freeze())?;
    exif::upright(profile.apply(bitmap, notes), find(chunks, b"EXIF"), pool)
}

fn damaged(error: DecodingError) -> Error {
    match error {
        DecodingError::IoError(_) => Malformed.into(),
        error => Error::invalid(format!("the WebP is damaged: {error}")),
    }
}

/// The size that the coded data claims, checked against the limit. The decoder allocates for it
/// before it compares it with the canvas.
fn coded_size(coding: &[u8; 4], coded: &[u8], pool: &Pool) -> Result<(u32, u32), Error> {
    let (width, height, holds) = if coding == LOSSLESS {
        let bits = ByteReader::new(coded).at(1).u32()?;
        ((bits & 0x3fff) + 1, (bits >> 14 & 0x3fff) + 1, u64::MAX)
    } else if coding == LOSSY {
        let bits = ByteReader::new(coded).at(6).u32()?;
        (bits & 0x3fff, bits >> 16 & 0x3fff, coded.len() as u64 * MAX_LOSSY_PIXELS_PER_BYTE)
    } else {
        return Err(Error::invalid("the WebP is damaged: it has no pixel data"));
    };
    let count = u64::from(width * height);
    pool.check(count * 4)?;
    check_claim(width, height, count, holds)?;
    Ok((width, height))
}

/// The name and content of each whole chunk.
fn split(mut chunks: &[u8]) -> impl Iterator<Item = (&[u8; 4], &[u8])> {
    std::iter::from_fn(move || {
        let (name, rest) = chunks.split_first_chunk()?;
        let (len, rest) = rest.split_first_chunk()?;
        let (content, rest) = rest.split_at_checked(u32::from_le_bytes(*len) as usize)?;
        chunks = rest.get(content.len() % 2..).unwrap_or_default();
        Some((name, content))
    })
}

fn find<'a>(chunks: &'a [u8], wanted: &[u8; 4]) -> Option<&'a [u8]> {
    split(chunks).find_map(|(name, content)| (name == wanted).then_some(content))
}
