//! Turns and flips an image. Orientations have the numbers that EXIF gives them, from 1 to 8.

use sutler_core::{Error, Pool};

use crate::Bitmap;

/// Rows copied together, so that a quarter turn uses whole cache lines of its source.
const STRIP: usize = 16;

/// Undoes the EXIF orientation that decoding applied.
pub(crate) fn as_stored(mut bitmap: Bitmap, pool: &Pool) -> Result<Bitmap, Error> {
    // All but the two quarter turns undo themselves.
    let inverse = match std::mem::replace(&mut bitmap.metadata.exif_orientation, 1) {
        6 => 8,
        8 => 6,
        other => other,
    };
    turn(bitmap, inverse, pool)
}

/// Turns every surface. Blocks are decompressed, unless there is nothing to do.
pub(crate) fn turn(bitmap: Bitmap, orientation: u8, pool: &Pool) -> Result<Bitmap, Error> {
    if !(2..=8).contains(&orientation) {
        return Ok(bitmap);
    }
    let mut bitmap = bitmap.decompress(pool)?;
    let exchanges_sides = orientation >= 5;
    let mut surfaces = Vec::new();
    for surface in bitmap.surfaces() {
        let (width, height) = (surface.width() as isize, surface.height() as isize);
        let (right, bottom) = (width - 1, (height - 1) * width);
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
        let copy = match bitmap.format.block_len() {
            2 => copy::<2>,
            4 => copy::<4>,
            8 => copy::<8>,
            _ => copy::<16>,
        };
        let mut turned = pool.allocate(surface.pixels().len() as u64)?;
        let turned_width = if exchanges_sides { height } else { width };
        copy(surface.pixels(), &mut turned, turned_width as usize, walk);
        surfaces.push(turned.freeze());
    }
    (bitmap.surfaces, bitmap.source_file) = (surfaces.into(), None);
    if exchanges_sides {
        (bitmap.width, bitmap.height) = (bitmap.height, bitmap.width);
        bitmap.metadata.original_size.reverse();
        if let Some(whole) = &mut bitmap.whole {
            whole.size.reverse();
        }
    }
    Ok(bitmap)
}

/// Flips a volume from back to front.
#[cfg(feature = "ktx2")]
pub(crate) fn reverse_slices(volume: &mut Bitmap) {
    for level in 0..volume.levels() {
        let [start, end] =
            [level, level + 1].map(|level| volume.shape.surface_count(level) as usize);
        volume.surfaces[start..end].reverse();
    }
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
