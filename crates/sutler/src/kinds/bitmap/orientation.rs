//! Turns an image upright according to its EXIF orientation.

use super::{Bitmap, PixelFormat};
use crate::{Error, Pool};

/// Rows copied together, so that a quarter turn uses whole cache lines of its source.
const STRIP: usize = 16;

/// Applies the orientation in `exif` to an RGBA8 or RGBA16 image. Unreadable EXIF data is ignored.
pub(super) fn upright(bitmap: Bitmap, exif: Option<&[u8]>, pool: &Pool) -> Result<Bitmap, Error> {
    let (width, height) = (bitmap.width() as isize, bitmap.height() as isize);
    let (right, bottom) = (width - 1, (height - 1) * width);
    let Some(orientation @ 2..=8) = exif.and_then(orientation) else { return Ok(bitmap) };
    // In stored pixels: where the upright image starts, and its steps across and down.
    let walk = match orientation {
        2 => [right, -1, width],
        3 => [bottom + right, -1, -width],
        4 => [bottom, 1, -width],
        5 => [0, width, 1],
        6 => [bottom, -width, 1],
        7 => [bottom + right, -width, -1],
        _ => [right, width, -1],
    };
    let (width, height) = if orientation < 5 { (width, height) } else { (height, width) };
    let mut turned = pool.allocate(bitmap.pixels().len() as u64)?;
    match bitmap.format() {
        PixelFormat::Rgba16 => copy::<8>(bitmap.pixels(), &mut turned, width as usize, walk),
        _ => copy::<4>(bitmap.pixels(), &mut turned, width as usize, walk),
    }
    Bitmap::new(width as u32, height as u32, bitmap.format(), turned.freeze())
}

fn copy<const N: usize>(
    stored: &[u8],
    turned: &mut [u8],
    width: usize,
    [start, across, down]: [isize; 3],
) {
    let stored = stored.as_chunks::<N>().0;
    for (index, strip) in turned.as_chunks_mut::<N>().0.chunks_mut(width * STRIP).enumerate() {
        let rows = strip.len() / width;
        for x in 0..width {
            for y in 0..rows {
                let source = start + x as isize * across + (index * STRIP + y) as isize * down;
                strip[y * width + x] = stored[source as usize];
            }
        }
    }
}

/// Finds the orientation tag in the first directory of a TIFF structure.
fn orientation(exif: &[u8]) -> Option<u32> {
    const TAG: u32 = 0x112;
    const LONG: u32 = 4;
    let tiff = exif.strip_prefix(b"Exif\0\0").unwrap_or(exif);
    let big_endian = match tiff.first_chunk()? {
        b"MM\0*" => true,
        b"II*\0" => false,
        _ => return None,
    };
    let number = |at: usize, len: usize| {
        let bytes = tiff.get(at..)?.get(..len)?.iter();
        let push = |value: u32, byte: &u8| value << 8 | u32::from(*byte);
        Some(if big_endian { bytes.fold(0, push) } else { bytes.rfold(0, push) })
    };
    let directory = number(4, 4)? as usize;
    let mut entries = (0..number(directory, 2)? as usize).map(|index| directory + 2 + index * 12);
    let entry = entries.find(|&entry| number(entry, 2) == Some(TAG))?;
    number(entry + 8, if number(entry + 2, 2)? == LONG { 4 } else { 2 })
}
