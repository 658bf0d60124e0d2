//! Decodes WebP with `image-webp`.
//!
//! A file states its size and whether it has alpha in several places, and tools that edit metadata
//! leave them at odds. So the decoder gets a new container around just the first frame's pixels.

use std::io::Cursor;

use image_webp::{DecodingError, WebPDecoder};
use sutler_core::{Buffer, BufferMut, Error, Pool};

use super::fault::{check_claim, cut_short, invalid};
use super::fields::{Fields, is_padding};
use super::masks;
use super::notes::Notes;
use super::profile::Profile;
use crate::bitmap::orientation;
use crate::{Bitmap, PixelFormat};

/// A lossy 16×16 macroblock takes at least one bit. Lossless coding has no such bound.
const MAX_LOSSY_PIXELS_PER_BYTE: u64 = 8 * 256;
/// An animation's canvas costs nothing to declare. More than this around a frame is not believed.
const MAX_BORDER_PIXELS: u64 = 4096 * 4096;

const LOSSY: &[u8; 4] = b"VP8 ";
const LOSSLESS: &[u8; 4] = b"VP8L";
const ALPHA: &[u8; 4] = b"ALPH";
const EXTENDED: &[u8; 4] = b"VP8X";
/// The chunks of one picture, and editors' records. Any other is content, such as a frame.
const STILL_CHUNKS: [&[u8; 4]; 8] =
    [LOSSY, LOSSLESS, ALPHA, EXTENDED, b"ICCP", b"EXIF", b"XMP ", b"PSAI"];
/// In the extended header's first byte, and also in a lossless picture's fifth.
const HAS_ALPHA: u8 = 0x10;
/// That fifth byte, in a file with no other chunk.
const LOSSLESS_FLAGS_AT: usize = 24;

pub(super) fn decode(file: &Buffer, pool: &Pool, notes: &mut Notes) -> Result<Bitmap, Error> {
    let riff_len = Fields(file).u32(4)? as usize;
    // Some writers count a final padding byte that they do not write.
    if riff_len > file.len() - 7 {
        return Err(cut_short());
    }
    let chunks = &file[12..file.len().min(riff_len + 8).max(12)];
    let animated = find(chunks, b"ANMF").map(Fields);
    let frame = Frame::parse(animated.map_or(Ok(chunks), |frame| frame.rest(16))?)?;
    let (width, height) = match find(chunks, EXTENDED).map(Fields) {
        Some(header) => (u24(header, 4)? + 1, u24(header, 7)? + 1),
        None => (frame.width, frame.height),
    };
    let len = PixelFormat::Rgba8.image_len(width, height);
    pool.check(len)?;

    let (left, top) = match animated {
        Some(header) => (u24(header, 0)? * 2, u24(header, 3)? * 2),
        None => (0, 0),
    };
    let pixels = if (left, top, frame.width, frame.height) == (0, 0, width, height) {
        frame.decode(pool)?
    } else if animated.is_some() && left + frame.width <= width && top + frame.height <= height {
        check_claim(
            width,
            height,
            len / 4,
            u64::from(frame.width * frame.height) + MAX_BORDER_PIXELS,
        )?;
        let (pixels, mut canvas) = (frame.decode(pool)?, pool.zeroed(len)?);
        let rows = canvas.chunks_exact_mut(width as usize * 4).skip(top as usize);
        for (row, source) in rows.zip(pixels.chunks_exact(frame.width as usize * 4)) {
            row[left as usize * 4..][..source.len()].copy_from_slice(source);
        }
        canvas
    } else {
        return Err(invalid("the WebP's headers disagree on its size"));
    };
    if split(chunks).any(|(name, _)| !STILL_CHUNKS.contains(&name))
        || !is_padding(&file[12 + chunks.len()..])
    {
        notes.keep_source();
    }
    let profile = find(chunks, b"ICCP").map_or(Profile::Srgb, Profile::of_icc);
    let bitmap = Bitmap::new(width, height, PixelFormat::Rgba8, pixels.freeze())?;
    orientation::upright(profile.apply(bitmap, notes), find(chunks, b"EXIF"), pool)
}

/// One picture, at the size that its own coded data gives.
struct Frame<'a> {
    width: u32,
    height: u32,
    coding: &'static [u8; 4],
    coded: &'a [u8],
    /// A lossy picture's alpha, which is stored apart.
    alpha: Option<&'a [u8]>,
}

impl<'a> Frame<'a> {
    fn parse(chunks: &'a [u8]) -> Result<Self, Error> {
        if let Some(coded) = find(chunks, LOSSLESS) {
            let bits = Fields(coded).u32(1)?;
            let (width, height) = ((bits & 0x3fff) + 1, (bits >> 14 & 0x3fff) + 1);
            return Ok(Self { width, height, coding: LOSSLESS, coded, alpha: None });
        }
        let coded = find(chunks, LOSSY)
            .ok_or_else(|| invalid("the WebP is damaged: it has no pixel data"))?;
        let (width, height) =
            (u32::from(Fields(coded).u16(6)? & 0x3fff), u32::from(Fields(coded).u16(8)? & 0x3fff));
        check_claim(
            width,
            height,
            (width * height).into(),
            coded.len() as u64 * MAX_LOSSY_PIXELS_PER_BYTE,
        )?;
        Ok(Self { width, height, coding: LOSSY, coded, alpha: find(chunks, ALPHA) })
    }

    fn decode(&self, pool: &Pool) -> Result<BufferMut, Error> {
        let damaged = |error| match error {
            DecodingError::IoError(_) => cut_short(),
            error => invalid(format!("the WebP is damaged: {error}")),
        };
        let mut decoder = WebPDecoder::new(Cursor::new(self.to_file())).map_err(damaged)?;
        let mut pixels = pool.allocate(PixelFormat::Rgba8.image_len(self.width, self.height))?;
        if decoder.has_alpha() {
            decoder.read_image(&mut pixels).map_err(damaged)?;
            if self.coding == LOSSLESS && self.coded[4] & HAS_ALPHA == 0 {
                pixels.as_chunks_mut::<4>().0.iter_mut().for_each(|pixel| pixel[3] = 255);
            }
        } else {
            let rgb_len = pixels.len() / 4 * 3;
            decoder.read_image(&mut pixels[..rgb_len]).map_err(damaged)?;
            masks::widen_rgb(&mut pixels);
        }
        Ok(pixels)
    }

    fn to_file(&self) -> Vec<u8> {
        let mut file = b"RIFF\0\0\0\0WEBP".to_vec();
        let mut push = |name: &[u8; 4], content: &[u8]| {
            file.extend(name);
            file.extend((content.len() as u32).to_le_bytes());
            file.extend(content);
            file.resize(file.len().next_multiple_of(2), 0);
        };
        if let Some(alpha) = self.alpha {
            let ([w0, w1, ..], [h0, h1, ..]) =
                ((self.width - 1).to_le_bytes(), (self.height - 1).to_le_bytes());
            push(EXTENDED, &[HAS_ALPHA, 0, 0, 0, w0, w1, 0, h0, h1, 0]);
            push(ALPHA, alpha);
        }
        push(self.coding, self.coded);
        if self.coding == LOSSLESS {
            // Told that there is no alpha, the decoder would work in a second buffer on the heap.
            file[LOSSLESS_FLAGS_AT] |= HAS_ALPHA;
        }
        let riff_len = file.len() as u32 - 8;
        file[4..8].copy_from_slice(&riff_len.to_le_bytes());
        file
    }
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

fn u24(fields: Fields<'_>, at: usize) -> Result<u32, Error> {
    fields.array(at).map(|[low, middle, high]| u32::from_le_bytes([low, middle, high, 0]))
}
