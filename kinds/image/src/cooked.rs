//! A cooked bitmap: its surfaces, and then a [`footer`]. They are as in memory, or [`packed`] pixels
//! each after its length, or packed [`blocks`], or one [`jpeg`], or a file of Basis Universal. A
//! sprite that has gone into an atlas has only its page and rectangle.

mod blocks;
mod footer;
mod jpeg;
mod packed;

use footer::Footer;
use sutler_core::wire::{self, malformed, wire_structs};
use sutler_core::{Buffer, Context, Cook, Cooking, LoadResult, Pool, Result};

use crate::bitmap::{LEVEL_FLAGS, LevelRead, MAX_SIDE, Metadata, level_size};
use crate::settings::GpuFamily;
use crate::{Bitmap, PixelFormat, Rect};

/// The last byte says which it is.
const PIXELS: u8 = 0;
const ATLAS_REGION: u8 = 1;
const PACKED: u8 = 2;
const PACKED_BLOCKS: u8 = 3;
const JPEG: u8 = 4;
const BASIS: u8 = 5;

/// Where a sprite is in an atlas.
pub(crate) struct AtlasRegion {
    /// [Relative](wire::relative) to the sprite's file.
    pub(crate) page: String,
    pub(crate) rect: Rect,
    pub(crate) metadata: Metadata,
}

wire_structs! {
    AtlasRegion { page, rect, metadata }
    Rect { x, y, width, height }
}

impl Cook for Bitmap {
    const FORMAT: u32 = 3;
    const OLDEST_FORMAT: u32 = 1;
    const REPLACES_SOURCE: bool = true;
    const PART_FLAGS: &'static [&'static str] = LEVEL_FLAGS;

    #[cfg_attr(not(feature = "cook"), expect(unused_variables))]
    fn cook(&self, cooking: &mut Cooking) -> LoadResult<Option<Vec<u8>>> {
        #[cfg(feature = "cook")]
        if let Some(payload) = self.cook_compressed(cooking) {
            return Ok(Some(payload));
        }
        let mut out = Vec::with_capacity(sutler_core::Kind::memory_size(self) + 64);
        for surface in &self.surfaces {
            out.extend_from_slice(surface);
        }
        Ok(Some(self.with_footer(out, PIXELS)))
    }

    fn cook_compactly(&self, _: &mut Cooking) -> LoadResult<Option<Vec<u8>>> {
        if self.format != PixelFormat::Rgba8 || self.basis_file.is_some() {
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
        crate::steps::families::for_each(context, |context| crate::steps::store(self, context))
    }

    #[cfg(feature = "cook")]
    fn report(&self, context: &mut sutler_core::CookContext<'_>) {
        crate::steps::report(self, context);
    }

    fn accepts_target(context: &mut Context<'_>, target: &str) -> bool {
        GpuFamily::of_device(context).unwrap_or_default().iter().any(|own| own.name() == target)
    }

    fn from_cooked(context: &mut Context<'_>, bytes: Buffer, version: u32) -> LoadResult<Self> {
        let tag = *bytes.last().ok_or_else(malformed)?;
        let mut rest = bytes.slice(..bytes.len() - 1);
        if tag == ATLAS_REGION {
            return Ok(AtlasRegion::decode(&rest, version, context.pool())?.extract(context)?);
        }
        let Footer { size: [width, height], levels, shape, format, metadata } =
            Footer::take_from(&mut rest, version, context.pool())?;
        if tag == BASIS {
            return Ok(Self { metadata, ..Self::decode_in(context, &rest, "")? });
        }
        let most_levels = || shape.full_level_count(width, height);
        if width == 0 || height == 0 || !(1..=most_levels()).contains(&levels) {
            return Err(malformed().into());
        }
        // Packed, a few bytes can stand for many large layers.
        context
            .pool()
            .check(format.image_len(width, height).saturating_mul(shape.layers().into()))?;
        let sizes = shape.places(levels).map(|(level, _)| level_size(width, height, level));
        let (pool, len) = (context.pool(), |(width, height)| format.image_len(width, height));
        let surfaces = match tag {
            PIXELS => sizes.map(|size| take(&mut rest, len(size))).collect(),
            PACKED => sizes.map(|size| unpack(&mut rest, size.0, len(size), pool)).collect(),
            PACKED_BLOCKS if width <= MAX_SIDE => blocks::unpack(&rest, format, sizes, pool),
            JPEG => jpeg::decode(&rest, pool).map(|pixels| vec![pixels]),
            _ => Err(malformed()),
        };
        let read = LevelRead::whole([width, height], format, shape, levels);
        Ok(read.bitmap_with(metadata, surfaces?)?)
    }
}

impl Bitmap {
    /// Says what its form gains and loses against the source, and gives that form if it is one that
    /// the pack need not compress.
    #[cfg(feature = "cook")]
    fn cook_compressed(&self, cooking: &mut Cooking) -> Option<Vec<u8>> {
        use sutler_core::cook::Benefit;

        let is_shrunk = self.original_size() != [self.width, self.height];
        if is_shrunk || self.metadata.psnr.is_some() {
            cooking.set_lossy();
        }
        if self.format.is_compressed() {
            let packs = crate::steps::families::packs_blocks(cooking);
            return Some(self.with_footer(packs.then(|| blocks::pack(self))??, PACKED_BLOCKS));
        }
        cooking.set_benefit(if is_shrunk { Benefit::Size } else { Benefit::Speed });
        if let Some(file) = &self.basis_file {
            return Some(self.with_footer(file.to_vec(), BASIS));
        }
        let (largest, file) = is_shrunk.then(|| jpeg::encode(self, cooking))??;
        Some(largest.with_footer(file, JPEG))
    }

    fn with_footer(&self, mut out: Vec<u8>, tag: u8) -> Vec<u8> {
        Footer::append(self, &mut out);
        out.push(tag);
        out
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
