//! A cooked bitmap: its surfaces, as they are in memory or each [`packed`] after its length, and
//! then a footer. Or, for a sprite that has gone into an atlas, its page and rectangle.
//!
//! Format 2 has the bitmap's [`Metadata`] in both. Format 1 has two fields of it in the footer.

mod packed;

use sutler_core::wire::{self, Wire, malformed, wire_as, wire_structs};
use sutler_core::{Buffer, Context, Cook, Cooking, LoadResult, Pool, Result};

use crate::bitmap::{Metadata, full_level_count, level_size};
use crate::{Bitmap, ColorSpace, PixelFormat, Rect, Shape};

/// The last byte says which it is.
const PIXELS: u8 = 0;
const ATLAS_REGION: u8 = 1;
const PACKED: u8 = 2;

struct Footer {
    size: [u32; 2],
    levels: u32,
    shape: Shape,
    format: PixelFormat,
    metadata: Metadata,
}

struct FooterV1 {
    size: [u32; 2],
    original_size: [u32; 2],
    levels: u32,
    shape: Shape,
    format: PixelFormat,
    color_space: u8,
}

/// Where a sprite is in an atlas.
pub(crate) struct AtlasRegion {
    /// [Relative](wire::relative) to the sprite's file.
    pub(crate) page: String,
    pub(crate) rect: Rect,
    pub(crate) metadata: Metadata,
}

const COLOR_SPACES: [Option<ColorSpace>; 3] =
    [None, Some(ColorSpace::Srgb), Some(ColorSpace::Linear)];

wire_structs! {
    Footer { size, levels, shape, format, metadata }
    FooterV1 { size, original_size, levels, shape, format, color_space }
    AtlasRegion { page, rect, metadata }
    Rect { x, y, width, height }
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
        },
        |(tag, count)| {
            let shapes = [Shape::Single, Shape::Array(count), Shape::Cube, Shape::CubeArray(count)];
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

impl Cook for Bitmap {
    const FORMAT: u32 = 2;
    const OLDEST_FORMAT: u32 = 1;
    const REPLACES_SOURCE: bool = true;

    fn cook(&self, _: &mut Cooking) -> LoadResult<Option<Vec<u8>>> {
        let mut out = Vec::with_capacity(sutler_core::Kind::memory_size(self) + 64);
        for surface in &self.surfaces {
            out.extend_from_slice(surface);
        }
        Ok(Some(self.with_footer(out, PIXELS)))
    }

    fn cook_compactly(&self) -> LoadResult<Option<Vec<u8>>> {
        if self.format != PixelFormat::Rgba8 {
            return Ok(None);
        }
        let mut out = Vec::new();
        for surface in self.surfaces() {
            let bytes = packed::encode(surface.pixels(), surface.width());
            out.extend((bytes.len() as u64).to_le_bytes());
            out.extend(bytes);
        }
        Ok(Some(self.with_footer(out, PACKED)))
    }

    #[cfg(feature = "cook")]
    fn store(&self, context: &mut sutler_core::BuildContext<'_>) -> LoadResult<bool> {
        crate::steps::store(self, context)
    }

    fn from_cooked(context: &mut Context<'_>, bytes: Buffer, version: u32) -> LoadResult<Self> {
        let tag = *bytes.last().ok_or_else(malformed)?;
        let mut rest = bytes.slice(..bytes.len() - 1);
        let is_packed = match tag {
            PIXELS => false,
            PACKED => true,
            ATLAS_REGION => {
                return Ok(AtlasRegion::decode(&rest, version, context.pool())?.extract(context)?);
            }
            _ => return Err(malformed().into()),
        };
        let Footer { size: [width, height], levels, shape, format, metadata } =
            Footer::take_from(&mut rest, version, context.pool())?;
        if width == 0 || height == 0 || levels > full_level_count(width, height) {
            return Err(malformed().into());
        }
        // Packed, a few bytes can stand for many large layers.
        context
            .pool()
            .check(format.image_len(width, height).saturating_mul(shape.layers().into()))?;
        let surface = |level| {
            let (width, height) = level_size(width, height, level);
            let len = format.image_len(width, height);
            if is_packed {
                unpack(&mut rest, width, len, context.pool())
            } else {
                take(&mut rest, len)
            }
        };
        let surfaces = (0..shape.layers()).flat_map(|_| 0..levels).map(surface);
        let bitmap = Self::from_surfaces(
            width,
            height,
            format,
            shape,
            surfaces.collect::<Result<Vec<_>>>()?,
        )?;
        Ok(Self { metadata, ..bitmap })
    }
}

impl Bitmap {
    fn with_footer(&self, mut out: Vec<u8>, tag: u8) -> Vec<u8> {
        let (size, levels) = ([self.width, self.height], self.levels());
        let Self { shape, format, metadata, .. } = *self;
        Footer { size, levels, shape, format, metadata }.put(&mut out);
        out.push(tag);
        out
    }
}

impl Footer {
    /// Removes it from the end of `bytes`.
    fn take_from(bytes: &mut Buffer, version: u32, pool: &Pool) -> Result<Self> {
        let len = if version == 1 { 27 } else { 33 };
        let start = bytes.len().checked_sub(len).ok_or_else(malformed)?;
        let footer = bytes.slice(start..);
        *bytes = bytes.slice(..start);
        if version > 1 {
            return wire::decode(&footer, pool);
        }
        let FooterV1 { size, original_size, levels, shape, format, color_space } =
            wire::decode(&footer, pool)?;
        let color_space = *COLOR_SPACES.get(usize::from(color_space)).ok_or_else(malformed)?;
        let metadata = Metadata { color_space, ..Metadata::new(original_size) };
        Ok(Self { size, levels, shape, format, metadata })
    }
}

fn take(rest: &mut Buffer, len: u64) -> Result<Buffer> {
    let len = usize::try_from(len).ok().filter(|&len| len <= rest.len()).ok_or_else(malformed)?;
    let taken = rest.slice(..len);
    *rest = rest.slice(len..);
    Ok(taken)
}

fn unpack(rest: &mut Buffer, width: u32, len: u64, pool: &Pool) -> Result<Buffer> {
    let stored = u64::from_le_bytes(take(rest, 8)?[..].try_into().map_err(|_| malformed())?);
    let (bytes, len) = (take(rest, stored)?, pool.check(len)?);
    let mut pixels = pool.allocate(len.next_multiple_of(packed::GROUP) as u64)?;
    packed::decode(&bytes, width, &mut pixels).ok_or_else(malformed)?;
    pixels.truncate(len);
    Ok(pixels.freeze())
}

impl AtlasRegion {
    pub(crate) fn decode(bytes: &Buffer, version: u32, pool: &Pool) -> Result<Self> {
        if version > 1 {
            return wire::decode(bytes, pool);
        }
        let (page, rect): (String, Rect) = wire::decode(bytes, pool)?;
        Ok(Self { page, rect, metadata: Metadata::new([rect.width, rect.height]) })
    }

    /// As a bitmap's payload.
    #[cfg(feature = "cook")]
    pub(crate) fn cook(&self) -> Vec<u8> {
        [wire::encode(self), vec![ATLAS_REGION]].concat()
    }

    fn extract(&self, context: &mut Context<'_>) -> Result<Bitmap> {
        let page = context.consume::<Bitmap>(&wire::absolute(&self.page, context)?)?;
        let Rect { x, y, width, height } = self.rect;
        let fits = |start: i32, len: u32, side: u32| {
            start >= 0 && i64::from(start) + i64::from(len) <= i64::from(side)
        };
        if !fits(x, width, page.width) || !fits(y, height, page.height) || width == 0 {
            return Err(malformed());
        }
        let (pixels, mut own) = (
            page.try_to_rgba8()?,
            context.pool().allocate(PixelFormat::Rgba8.image_len(width, height))?,
        );
        let rows = pixels.chunks_exact(page.width as usize * 4).skip(y as usize);
        for (own, row) in own.chunks_exact_mut(width as usize * 4).zip(rows) {
            own.copy_from_slice(&row[x as usize * 4..][..own.len()]);
        }
        let bitmap = Bitmap::new(width, height, PixelFormat::Rgba8, own)?;
        Ok(Bitmap { metadata: self.metadata, ..bitmap })
    }
}
