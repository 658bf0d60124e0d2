//! Reads DDS, with the legacy or the DX10 header. Surfaces in a GPU format share the file's memory.

mod encoding;
mod formats;

use sutler_core::{Buffer, Error, Pool};

use super::fault::{check_claim, invalid, unsupported};
use super::fields::Fields;
use super::notes::Notes;
use super::storage::MAX_LAYERS;
use super::storage::Storage::Packed;
use crate::bitmap::{full_level_count, level_size};
use crate::{Bitmap, Shape};
use formats::{FOUR_CC, Format};

const LEGACY_LEN: usize = 128;
const DX10_LEN: usize = 148;

// Flags of the second capabilities field.
const CUBE: u32 = 0x200;
const ALL_FACES: u32 = 0xfc00;
const VOLUME: u32 = 0x20_0000;

// Values in the DX10 header.
const DX10_VOLUME: u32 = 4;
const DX10_CUBE: u32 = 0x4;

pub(super) fn decode(file: &Buffer, pool: &Pool, notes: &mut Notes) -> Result<Bitmap, Error> {
    let header = Fields(file);
    let (height, width, pitch, depth) =
        (header.u32(12)?, header.u32(16)?, header.u32(20)?, header.u32(24)?);
    let capabilities = header.u32(112)?;
    let is_dx10 = header.u32(80)? & FOUR_CC != 0 && header.array(84)? == *b"DX10";
    let is_volume = capabilities & VOLUME != 0 || is_dx10 && header.u32(132)? == DX10_VOLUME;
    if is_volume && depth > 1 {
        return Err(unsupported("volume textures are not supported"));
    }
    let is_cube = capabilities & CUBE != 0 || is_dx10 && header.u32(136)? & DX10_CUBE != 0;
    if is_cube && !matches!(capabilities & ALL_FACES, 0 | ALL_FACES) {
        return Err(unsupported("cube maps with fewer than six faces are not supported"));
    }
    let Format { storage, color_space, encoding } =
        if is_dx10 { Format::of_dx10(header)? } else { Format::of_legacy(header, notes)? };
    let (header_len, mut count) =
        if is_dx10 { (DX10_LEN, header.u32(140)?.max(1)) } else { (LEGACY_LEN, 1) };
    let palette = header.bytes(header_len, encoding.palette_len())?;
    let start = header_len + palette.len();
    let holds = header.rest(start)?.len() as u64;
    // The flag that should accompany the level count is often missing, so it is not consulted.
    let mut levels = header.u32(28)?.clamp(1, u32::BITS);

    // Old writers round uncompressed rows up to four bytes, and say so only through the pitch.
    let tight_pitch = storage.len((width, 1));
    let padded = matches!(storage, Packed(_))
        && u64::from(pitch) > tight_pitch
        && u64::from(pitch) == tight_pitch.next_multiple_of(4);
    let level_len = |level, padded| match level_size(width, height, level) {
        (width, height) if padded => {
            storage.len((width, 1)).next_multiple_of(4).saturating_mul(height.into())
        }
        size => storage.len(size),
    };
    let chain_len = |levels, padded| {
        (0..levels).map(|level| level_len(level, padded)).fold(0, u64::saturating_add)
    };
    // Others state that pitch and pad nothing. Only an exact length tells them from a cut file.
    let layers = u64::from(count) * if is_cube { 6 } else { 1 };
    let is_tight = |levels| chain_len(levels, false).saturating_mul(layers) == holds;
    let padded = padded && !(1..=levels).any(is_tight);

    // Two miscounts that the file's length gives away: faces for cubes, and levels never written.
    if is_cube
        && count.is_multiple_of(6)
        && chain_len(levels, padded).saturating_mul(count.into()) == holds
    {
        notes.fault("counts the faces of its cubes where it should count the cubes");
        count /= 6;
    } else if !is_cube
        && count == 1
        && let Some(fewer) = (1..levels).find(|&fewer| chain_len(fewer, padded) == holds)
    {
        notes.fault(format!("counts {levels} mip levels, and holds {fewer}"));
        levels = fewer;
    }
    let shape = match (is_cube, count) {
        (false, 1) => Shape::Single,
        (false, _) => Shape::Array(count),
        (true, 1) => Shape::Cube,
        (true, _) => Shape::CubeArray(count),
    };
    storage.check(width, height, shape.layers(), pool)?;
    let needs = chain_len(levels, padded).saturating_mul(shape.layers().into());
    check_claim(width, height, needs, holds)?;
    // Levels or layers that the header does not count, or a game's own data.
    if holds > needs.next_multiple_of(4) {
        notes.keep_source();
    }
    if shape.layers() > MAX_LAYERS {
        return Err(invalid(format!("the DDS claims {} layers", shape.layers())));
    }

    let mut surfaces = Vec::new();
    for layer in 0..shape.layers() as usize {
        let mut at = start + layer * chain_len(levels, padded) as usize;
        for level in 0..levels.min(full_level_count(width, height)) {
            let size = level_size(width, height, level);
            let mut stored = file.slice(at..at + level_len(level, padded) as usize);
            at += stored.len();
            if padded {
                let row_len = storage.len((size.0, 1)) as usize;
                let rows = stored.chunks_exact(row_len.next_multiple_of(4));
                stored = rows.flat_map(|row| &row[..row_len]).copied().collect::<Vec<u8>>().into();
            }
            surfaces.push(storage.load(stored, size, pool)?);
        }
    }
    let mut bitmap = Bitmap::from_surfaces(width, height, storage.format(), shape, surfaces)?;
    bitmap.metadata.color_space = color_space;
    encoding.decode(bitmap, palette, pool, notes)
}
