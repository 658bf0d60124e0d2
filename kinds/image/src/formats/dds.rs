//! Reads DDS, with the legacy or the DX10 header. Surfaces in a GPU format share the file's memory.

mod encoding;
mod formats;

use sutler_core::vfs::ByteReader;
use sutler_core::{Buffer, Error, Pool};

use super::ImageNotes;
use super::storage::MAX_LAYERS;
use super::storage::Storage::Packed;
use super::validation::check_claim;
use crate::bitmap::level_size;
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

pub(super) fn decode(file: &Buffer, pool: &Pool, notes: &mut ImageNotes) -> Result<Bitmap, Error> {
    let header = ByteReader::new(file);
    let (height, width, pitch, depth) =
        (header.at(12).u32()?, header.at(16).u32()?, header.at(20).u32()?, header.at(24).u32()?);
    let capabilities = header.at(112).u32()?;
    let is_dx10 = header.at(80).u32()? & FOUR_CC != 0 && header.at(84).array()? == *b"DX10";
    let is_volume = capabilities & VOLUME != 0 || is_dx10 && header.at(132).u32()? == DX10_VOLUME;
    let volume = (is_volume && depth > 1).then_some(Shape::Volume(depth));
    let is_cube = capabilities & CUBE != 0 || is_dx10 && header.at(136).u32()? & DX10_CUBE != 0;
    if is_cube && !matches!(capabilities & ALL_FACES, 0 | ALL_FACES) {
        return Err(Error::unsupported("cube maps with fewer than six faces are not supported"));
    }
    let Format { storage, color_space, encoding } =
        if is_dx10 { Format::of_dx10(header)? } else { Format::of_legacy(header, notes)? };
    let (header_len, mut count) =
        if is_dx10 { (DX10_LEN, header.at(140).u32()?.max(1)) } else { (LEGACY_LEN, 1) };
    let palette = header.at(header_len).take(encoding.palette_len())?;
    let start = header_len + palette.len();
    let holds = header.at(start).rest().len() as u64;
    // The flag that should accompany the level count is often missing, so it is not consulted.
    let mut levels = header.at(28).u32()?.clamp(1, u32::BITS);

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
        let slices = |level| volume.map_or(1, |volume| volume.layers_at(level).into());
        let lens = (0..levels).map(|level| level_len(level, padded).saturating_mul(slices(level)));
        lens.fold(0, u64::saturating_add)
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
        notes.warn_of_fault("counts the faces of its cubes where it should count the cubes");
        count /= 6;
    } else if !is_cube
        && count == 1
        && let Some(fewer) = (1..levels).find(|&fewer| chain_len(fewer, padded) == holds)
    {
        notes.warn_of_fault(format!("counts {levels} mip levels, and holds {fewer}"));
        levels = fewer;
    }
    let shape = match (is_cube, count) {
        (false, 1) => volume.unwrap_or(Shape::Single),
        _ if volume.is_some() => {
            return Err(Error::invalid(
                "the DDS claims to be a volume, and an array or a cube too",
            ));
        }
        (false, _) => Shape::Array(count),
        (true, 1) => Shape::Cube,
        (true, _) => Shape::CubeArray(count),
    };
    storage.check(width, height, shape.layers(), pool)?;
    let chains = if shape.is_volume() { 1 } else { shape.layers() };
    let needs = chain_len(levels, padded).saturating_mul(chains.into());
    check_claim(width, height, needs, holds)?;
    // Levels or layers that the header does not count, or a game's own data.
    if holds > needs.next_multiple_of(4) {
        notes.keep_source();
    }
    if shape.layers() > MAX_LAYERS {
        return Err(Error::invalid(format!("the DDS claims {} layers", shape.layers())));
    }

    let (mut surfaces, mut at) = (Vec::new(), start);
    for (level, _) in shape.places(levels) {
        let size = level_size(width, height, level);
        let mut stored = file.slice(at..at + level_len(level, padded) as usize);
        at += stored.len();
        if level >= shape.full_level_count(width, height) {
            continue;
        }
        if padded {
            let row_len = storage.len((size.0, 1)) as usize;
            let rows = stored.chunks_exact(row_len.next_multiple_of(4));
            stored = rows.flat_map(|row| &row[..row_len]).copied().collect::<Vec<u8>>().into();
        }
        surfaces.push(storage.load(stored, size, pool)?);
    }
    let mut bitmap = Bitmap::from_surfaces(width, height, storage.format(), shape, surfaces)?;
    bitmap.metadata.color_space = color_space;
    encoding.decode(bitmap, palette, pool, notes)
}
