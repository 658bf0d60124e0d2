//! What follows a cooked bitmap's surfaces, in each format.
//!
//! Format 1 has two fields of the [`Metadata`]. Format 2 has what an atlas's sprites need of it too,
//! and formats 3 and 4 add the role and the sampling after that.

use std::ops::Range;

use sutler_core::wire::{self, Wire, malformed, wire_as, wire_enums, wire_structs};
use sutler_core::{Buffer, Pool, Result};

use crate::bitmap::{Metadata, level_size};
use crate::{Bitmap, ColorSpace, ImageRole, PixelFormat, Sampling, Shape};

pub(super) struct Footer {
    pub(super) size: [u32; 2],
    pub(super) levels: u32,
    pub(super) shape: Shape,
    pub(super) format: PixelFormat,
    pub(super) metadata: Metadata,
}

struct FooterV1 {
    size: [u32; 2],
    original_size: [u32; 2],
    levels: u32,
    shape: Shape,
    format: PixelFormat,
    color_space: u8,
}

const COLOR_SPACES: [Option<ColorSpace>; 3] =
    [None, Some(ColorSpace::Srgb), Some(ColorSpace::Linear)];

wire_structs! {
    Footer { size, levels, shape, format, metadata }
    FooterV1 { size, original_size, levels, shape, format, color_space }
}

wire_as! {
    PixelFormat as u8:
        |format| format.info().cooked_id,
        |id| PixelFormat::find(|info| info.cooked_id == id);
    Shape as (u8, u32):
        |shape| match *shape {
            Shape::Single => (0, 1),
            Shape::Array(layers) => (1, layers),
            Shape::Cube => (2, 1),
            Shape::CubeArray(cubes) => (3, cubes),
            Shape::Volume(depth) => (4, depth),
        },
        |(tag, count)| {
            use Shape::*;
            let shapes = [Single, Array(count), Cube, CubeArray(count), Volume(count)];
            shapes.get(usize::from(tag)).copied().filter(|_| (1..=1 << 24).contains(&count))
        };
    Metadata as ([u32; 2], ([u8; 4], [u8; 3])):
        |it| {
            let space = COLOR_SPACES.iter().position(|&space| space == it.color_space).unwrap_or(0);
            let (single, alpha) = (it.is_single_level.into(), it.is_alpha_data.into());
            (it.original_size, ([space as u8, it.exif_orientation, single, alpha], it.valid_levels))
        },
        |(original_size, ([space, exif_orientation, single, alpha], valid_levels))| {
            Some(Metadata {
                color_space: *COLOR_SPACES.get(usize::from(space))?,
                exif_orientation,
                is_single_level: single != 0,
                is_alpha_data: alpha != 0,
                valid_levels,
                ..Metadata::new(original_size)
            })
        };
}

/// Their places are stored, and so must never change.
const ROLES: [Option<ImageRole>; 8] = {
    use ImageRole::*;
    [
        None,
        Some(Color),
        Some(Cutout),
        Some(Normal),
        Some(OneChannel),
        Some(Packed),
        Some(Hdr),
        Some(Interface),
    ]
};

wire_enums! {
    Sampling { Direct, Grey, NormalRg, NormalGa }
}

impl Footer {
    pub(super) fn append(bitmap: &Bitmap, out: &mut Vec<u8>) {
        let (size, levels) = ([bitmap.width, bitmap.height], bitmap.levels());
        let Bitmap { shape, format, metadata, .. } = *bitmap;
        let role = ROLES.iter().position(|&role| role == metadata.role).unwrap_or(0) as u8;
        (Self { size, levels, shape, format, metadata }, (role, metadata.sampling)).put(out);
    }

    /// Its length in this format.
    pub(super) fn len(version: u32) -> u64 {
        match version {
            1 => 27,
            2 => 33,
            _ => 35,
        }
    }

    /// Checks that an image can be like this, and is within the pool's limit.
    pub(super) fn check(&self, pool: &Pool) -> Result<()> {
        let [width, height] = self.size;
        let most_levels = || self.shape.full_level_count(width, height);
        if width == 0 || height == 0 || !(1..=most_levels()).contains(&self.levels) {
            return Err(malformed());
        }
        // Packed, a few bytes can stand for many large layers.
        pool.check(self.level_len(0)).map(drop)
    }

    pub(super) fn size_of(&self, level: u32) -> [u32; 2] {
        level_size(self.size[0], self.size[1], level).into()
    }

    /// The bytes of a level in memory, with all its layers.
    pub(super) fn level_len(&self, level: u32) -> u64 {
        let [width, height] = self.size_of(level);
        self.format.image_len(width, height).saturating_mul(self.shape.layers_at(level).into())
    }

    /// The size of each surface of these levels, level by level.
    pub(super) fn surface_sizes(&self, levels: Range<u32>) -> impl Iterator<Item = [u32; 2]> {
        let layers = |level| self.shape.layers_at(level) as usize;
        levels.flat_map(move |level| std::iter::repeat_n(self.size_of(level), layers(level)))
    }

    /// The image with all its surfaces.
    pub(super) fn bitmap(&self, surfaces: impl IntoIterator<Item = Buffer>) -> Result<Bitmap> {
        let [width, height] = self.size;
        let bitmap = Bitmap::from_surfaces(width, height, self.format, self.shape, surfaces)?;
        Ok(Bitmap { metadata: self.metadata, ..bitmap })
    }

    pub(super) fn decode(bytes: &Buffer, version: u32, pool: &Pool) -> Result<Self> {
        match version {
            1 => {
                let FooterV1 { size, original_size, levels, shape, format, color_space } =
                    wire::decode(bytes, pool)?;
                let color_space =
                    *COLOR_SPACES.get(usize::from(color_space)).ok_or_else(malformed)?;
                let metadata = Metadata { color_space, ..Metadata::new(original_size) };
                Ok(Self { size, levels, shape, format, metadata })
            }
            2 => wire::decode(bytes, pool),
            _ => {
                let (footer, (role, sampling)): (Self, (u8, _)) = wire::decode(bytes, pool)?;
                let role = *ROLES.get(usize::from(role)).ok_or_else(malformed)?;
                Ok(Self { metadata: Metadata { role, sampling, ..footer.metadata }, ..footer })
            }
        }
    }
}
