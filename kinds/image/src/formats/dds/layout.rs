//! What a DDS's header and length say of its surfaces, and where those lie.

use std::ops::Range;

use sutler_core::vfs::{ByteReader, Malformed};
use sutler_core::{Error, Pool};

use super::formats::{FOUR_CC, Format};
use crate::Shape;
use crate::bitmap::level_size;
use crate::formats::ImageNotes;
use crate::formats::container::Outline;
use crate::formats::storage::Storage::Packed;
use crate::formats::storage::{MAX_LAYERS, Storage};
use crate::formats::validation::check_claim;

const LEGACY_LEN: u64 = 128;
const DX10_LEN: u64 = 148;

// Flags of the second capabilities field.
const CUBE: u32 = 0x200;
const ALL_FACES: u32 = 0xfc00;
const VOLUME: u32 = 0x20_0000;

// Values in the DX10 header.
const DX10_VOLUME: u32 = 4;
const DX10_CUBE: u32 = 0x4;

/// The file is long enough for all that this describes.
pub(super) struct Layout {
    pub(super) outline: Outline,
    pub(super) format: Format,
    /// Empty unless the encoding has one. The surfaces follow it.
    pub(super) palette: Range<u64>,
    /// Whether rows are rounded up to four bytes.
    pub(super) is_padded: bool,
    /// With any that are past 1×1, which are left out.
    stored_levels: u32,
}

impl Layout {
    pub(super) fn of(
        header: ByteReader<'_>,
        file_len: u64,
        pool: &Pool,
        notes: &mut ImageNotes,
    ) -> Result<Self, Error> {
        let (height, width, pitch, depth) = (
            header.at(12).u32()?,
            header.at(16).u32()?,
            header.at(20).u32()?,
            header.at(24).u32()?,
        );
        let capabilities = header.at(112).u32()?;
        let is_dx10 = header.at(80).u32()? & FOUR_CC != 0 && header.at(84).array()? == *b"DX10";
        let is_volume =
            capabilities & VOLUME != 0 || is_dx10 && header.at(132).u32()? == DX10_VOLUME;
        let volume = (is_volume && depth > 1).then_some(Shape::Volume(depth));
        let is_cube = capabilities & CUBE != 0 || is_dx10 && header.at(136).u32()? & DX10_CUBE != 0;
        if is_cube && !matches!(capabilities & ALL_FACES, 0 | ALL_FACES) {
            return Err(Error::unsupported(
                "cube maps with fewer than six faces are not supported",
            ));
        }
        let format =
            if is_dx10 { Format::of_dx10(header)? } else { Format::of_legacy(header, notes)? };
        let storage = format.storage;
        let (header_len, mut count) =
            if is_dx10 { (DX10_LEN, header.at(140).u32()?.max(1)) } else { (LEGACY_LEN, 1) };
        let palette = header_len..header_len + format.encoding.palette_len() as u64;
        let holds = file_len.checked_sub(palette.end).ok_or(Malformed)?;
        // The flag that should accompany the level count is often missing, so it is not consulted.
        let mut levels = header.at(28).u32()?.clamp(1, u32::BITS);

        // Old writers round uncompressed rows up to four bytes, and say so only through the pitch.
        let tight_pitch = storage.len((width, 1));
        let padded = matches!(storage, Packed(_))
            && u64::from(pitch) > tight_pitch
            && u64::from(pitch) == tight_pitch.next_multiple_of(4);
        let level_len =
            |level, padded| stored_len(storage, level_size(width, height, level), padded);
        let chain_len = |levels, padded| {
            let slices = |level| volume.map_or(1, |volume| volume.layers_at(level).into());
            let lens =
                (0..levels).map(|level| level_len(level, padded).saturating_mul(slices(level)));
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

        let stored_levels = levels;
        let levels = levels.min(shape.full_level_count(width, height));
        let outline = Outline { width, height, shape, levels };
        Ok(Self { outline, format, palette, is_padded: padded, stored_levels })
    }

    /// The level and the bytes of each surface of these levels, in a bitmap's order.
    pub(super) fn surfaces(&self, levels: &Range<u32>) -> Vec<(u32, Range<u64>)> {
        let Outline { width, height, shape, .. } = self.outline;
        let (mut surfaces, mut start) = (Vec::new(), self.palette.end);
        for (level, _) in shape.places(self.stored_levels) {
            let size = level_size(width, height, level);
            let end = start + stored_len(self.format.storage, size, self.is_padded);
            if levels.contains(&level) {
                surfaces.push((level, start..end));
            }
            start = end;
        }
        surfaces
    }
}

fn stored_len(storage: Storage, (width, height): (u32, u32), is_padded: bool) -> u64 {
    if !is_padded {
        return storage.len((width, height));
    }
    storage.len((width, 1)).next_multiple_of(4).saturating_mul(height.into())
}
