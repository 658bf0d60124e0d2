//! The surfaces from format 4 on, which go level by level so that a load can read only some levels.
//!
//! First come the *encoded* levels from the largest, each with all its layers. The rest are *plain*,
//! as they are in memory: those are so small that a codec would spend its time in starting. Then
//! come the offset at which each encoded level ends, as a `u64`, and the number of those, as a byte.

use sutler_core::cook::CookedParts;
use sutler_core::wire::malformed;
use sutler_core::{Context, Cooking, Kind, Result};

use super::encoding::Encoding;
use super::footer::Footer;
use super::take_last;
use crate::bitmap::{COARSE_SIZE, LevelRead, Whole};
use crate::{Bitmap, Surface};

/// Room for what follows the surfaces, so that adding it does not double a large form's memory.
const SPARE_LEN: usize = 512;

/// Stores a bitmap's surfaces. Each of its fine levels is a part, and the coarse ones start the head.
pub(super) fn write(
    bitmap: &Bitmap,
    cooking: &mut Cooking,
    encode: impl Fn(Surface<'_>, &mut Vec<u8>),
) -> Vec<u8> {
    let whole = Whole::new([bitmap.width, bitmap.height], bitmap.levels());
    let is_divisible = whole.is_divisible(bitmap.format, bitmap.shape);
    let (mut out, mut ends) = (Vec::with_capacity(bitmap.memory_size() + SPARE_LEN), Vec::new());
    for level in 0..whole.levels {
        let is_plain = is_divisible && whole.longer_side(level) <= COARSE_SIZE;
        for surface in (0..).map_while(|layer| bitmap.surface(level, layer)) {
            match is_plain {
                true => out.extend_from_slice(surface.pixels()),
                false => encode(surface, &mut out),
            }
        }
        if !is_plain {
            ends.push(out.len() as u64);
        }
    }
    let fine_levels = if is_divisible { whole.first_coarse_level() as usize } else { 0 };
    if fine_levels > 0 || whole.longer_side(0) <= COARSE_SIZE && !bitmap.shape.is_volume() {
        cooking.set_parts([0].into_iter().chain(ends[..fine_levels].iter().copied()));
    }
    out.extend(ends.iter().flat_map(|end| end.to_le_bytes()));
    out.push(ends.len() as u8);
    out.shrink_to(out.len() + SPARE_LEN);
    out
}

/// Reads the levels that the load wants from the first `len` bytes of a form.
pub(super) fn read(
    form: &CookedParts,
    mut len: u64,
    encoding: Encoding,
    footer: &Footer,
    context: &mut Context<'_>,
) -> Result<Bitmap> {
    let Footer { size, levels, shape, format, metadata } = *footer;
    let encoded_count = u32::from(take_last(form, &mut len, 1, context)?[0]);
    if encoded_count > levels {
        return Err(malformed());
    }
    let table = take_last(form, &mut len, u64::from(encoded_count) * 8, context)?;
    let start_of = |level: u32| match level.checked_sub(1) {
        Some(above) => u64::from_le_bytes(table.as_chunks().0[above as usize]),
        None => 0,
    };
    let plain_start = |level| {
        let lens = (encoded_count..level).map(|level| footer.level_len(level));
        lens.fold(start_of(encoded_count), u64::saturating_add)
    };
    if plain_start(levels) != len {
        return Err(malformed());
    }

    let read = LevelRead::whole(size, format, shape, levels).narrow(context)?;
    let wanted = read.levels();
    let encoded = wanted.start..wanted.end.min(encoded_count);
    let plain = wanted.start.max(encoded_count)..wanted.end;
    let mut surfaces = Vec::with_capacity(wanted.len());
    if !encoded.is_empty() {
        let mut rest = form.read(start_of(encoded.start)..start_of(encoded.end), context)?;
        // Pixels are used where they lie, which must not keep other levels in memory.
        if encoding == Encoding::Pixels && !read.is_whole() && form.memory_size() as u64 >= len {
            rest = context.pool().copy(&rest)?;
        }
        for size in footer.surface_sizes(encoded) {
            surfaces.push(encoding.take(&mut rest, format, size, context.pool())?);
        }
        if !rest.is_empty() {
            return Err(malformed());
        }
    }
    if !plain.is_empty() {
        let mut rest = form.read(plain_start(plain.start)..plain_start(plain.end), context)?;
        if encoding != Encoding::Pixels || !read.is_whole() {
            rest = context.pool().copy(&rest)?;
        }
        for size in footer.surface_sizes(plain) {
            surfaces.push(Encoding::Pixels.take(&mut rest, format, size, context.pool())?);
        }
    }
    if shape.layers() > 1 && !shape.is_volume() {
        let layers = shape.layers() as usize;
        let by_layer = (0..layers).flat_map(|layer| surfaces[layer..].iter().step_by(layers));
        surfaces = by_layer.cloned().collect();
    }
    read.bitmap_with(metadata, surfaces)
}
