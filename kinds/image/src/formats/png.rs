//! Decodes PNG.
//!
//! The whole stream is inflated in one call into the end of the buffer that will hold the pixels,
//! which then replace it row by row from the front. So an image costs one allocation, and its
//! memory is first touched by the inflater.

mod ancillary;
mod band;
mod chunks;
mod color;
mod filter;
mod rows;

use sutler_core::{Buffer, BufferMut, Error, Pool};

use super::validation::check_claim;
use super::{ImageNotes, exif, inflate};
use crate::Bitmap;
use chunks::Png;
use color::Color;

/// The left, top, and steps across and down of each interlacing pass.
const ADAM7: [[u32; 4]; 7] = [
    [0, 0, 8, 8],
    [4, 0, 8, 8],
    [0, 4, 4, 8],
    [2, 0, 4, 4],
    [0, 2, 2, 4],
    [1, 0, 2, 2],
    [0, 1, 1, 2],
];

pub(super) fn decode(file: &Buffer, pool: &Pool, notes: &mut ImageNotes) -> Result<Bitmap, Error> {
    let png = Png::parse(file)?;
    let color = Color::new(&png)?;
    let (width, height) = (png.width, png.height);
    pool.check(color.format().image_len(width, height))?;
    check_claim(
        width,
        height,
        color.filtered_len(width, height),
        png.stream_len() * inflate::MAX_RATIO,
    )?;
    let pixels = if png.interlaced {
        interlaced(&png, &color, pool)?
    } else {
        sequential(&png, &color, pool)?
    };
    if png.ancillary.has_content {
        notes.keep_source();
    }
    let bitmap = Bitmap::new(width, height, color.format(), pixels.freeze())?;
    exif::upright(png.ancillary.profile().apply(bitmap, notes), png.exif, pool)
}

fn sequential(png: &Png<'_>, color: &Color, pool: &Pool) -> Result<BufferMut, Error> {
    decode_image(color, png.width, png.height, pool, |filtered| png.inflate(filtered, pool))
}

/// Decodes each pass as a small image of its own, and scatters its pixels.
fn interlaced(png: &Png<'_>, color: &Color, pool: &Pool) -> Result<BufferMut, Error> {
    let size = |[left, top, across, down]: [u32; 4]| {
        (
            png.width.saturating_sub(left).div_ceil(across),
            png.height.saturating_sub(top).div_ceil(down),
        )
    };
    let passes = ADAM7
        .into_iter()
        .map(|pass| (pass, size(pass)))
        .filter(|&(_, (width, height))| width > 0 && height > 0);
    let mut filtered = pool.allocate(
        passes.clone().map(|(_, (width, height))| color.filtered_len(width, height)).sum(),
    )?;
    png.inflate(&mut filtered, pool)?;

    let mut pixels = pool.allocate(color.format().image_len(png.width, png.height))?;
    let pixel_len = color.format().block_len();
    let mut rest = &filtered[..];
    for (pass, (width, height)) in passes {
        let image = decode_image(color, width, height, pool, |filtered| {
            filtered.copy_from_slice(&rest[..filtered.len()]);
            rest = &rest[filtered.len()..];
            Ok(())
        })?;
        let [left, top, across, down] = pass.map(|value| value as usize);
        let rows = pixels.chunks_exact_mut(png.width as usize * pixel_len).skip(top).step_by(down);
        for (row, source) in rows.zip(image.chunks_exact(width as usize * pixel_len)) {
            match pixel_len {
                4 => scatter::<4>(source, row, left, across),
                _ => scatter::<8>(source, row, left, across),
            }
        }
    }
    Ok(pixels)
}

fn scatter<const N: usize>(source: &[u8], row: &mut [u8], left: usize, step: usize) {
    for (pixel, source) in
        row.as_chunks_mut::<N>().0[left..].iter_mut().step_by(step).zip(source.as_chunks().0)
    {
        *pixel = *source;
    }
}

/// Makes the pixels of an image whose filtered rows `fill` supplies.
fn decode_image(
    color: &Color,
    width: u32,
    height: u32,
    pool: &Pool,
    fill: impl FnOnce(&mut [u8]) -> Result<(), Error>,
) -> Result<BufferMut, Error> {
    let (filtered_len, len) =
        (color.filtered_len(width, height), color.format().image_len(width, height));
    let mut buffer = pool.allocate(len.max(filtered_len))?;
    let start = buffer.len() - filtered_len as usize;
    fill(&mut buffer[start..])?;
    rows::reconstruct(color, width, &mut buffer, start)?;
    buffer.truncate(len as usize);
    Ok(buffer)
}
