//! A cooked bitmap: its surfaces, a [`footer`] and a tag. The surfaces are in one [`encoding`], and go
//! by [`levels`]; or they are one [`jpeg`] or other embedded file, or a file of [Basis Universal](basis). A sprite that has gone into
//! an atlas has only its page and rectangle.

mod basis;
mod blocks;
mod encoding;
mod footer;
mod jpeg;
mod levels;

use encoding::Encoding;
use footer::Footer;
use sutler_core::cook::{CookedParts, Tradeoff};
use sutler_core::wire::{self, malformed, wire_structs};
use sutler_core::{Buffer, Context, Cook, Cooking, LoadResult, Pool, Result};

use crate::bitmap::{LEVEL_FLAGS, LevelRead, Metadata};
use crate::settings::GpuFamily;
use crate::{Bitmap, PixelFormat, Rect};

/// The last byte says which it is.
const PIXELS: u8 = 0;
const ATLAS_REGION: u8 = 1;
const ROWS: u8 = 2;
const PACKED_BLOCKS: u8 = 3;
const FILE: u8 = 4;
const BASIS: u8 = 5;
const TILES: u8 = 6;
const INDEXED: u8 = 7;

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
    const FORMAT: u32 = 5;
    const OLDEST_FORMAT: u32 = 1;
    const REPLACES_SOURCE: bool = true;
    const PART_FLAGS: &'static [&'static str] = LEVEL_FLAGS;

    fn cook(&self, cooking: &mut Cooking) -> LoadResult<Option<Vec<u8>>> {
        #[cfg(feature = "cook")]
        if let Some(payload) = self.cook_compressed(cooking) {
            return Ok(Some(payload));
        }
        let is_indexed = self.format == PixelFormat::Rgba8
            && cooking.tradeoff() != Tradeoff::Uncompressed
            && self.surfaces.iter().all(|surface| sutler_pixels::indexed::fits(surface));
        Ok(Some(match is_indexed {
            true => self.with_footer(levels::write(self, cooking, encoding::put_indexed), INDEXED),
            false => self.with_footer(levels::write(self, cooking, encoding::put_pixels), PIXELS),
        }))
    }

    fn cook_compactly(&self, cooking: &mut Cooking) -> LoadResult<Option<Vec<u8>>> {
        let is_wanted = cooking.tradeoff() != Tradeoff::Uncompressed && self.basis_file().is_none();
        if self.format != PixelFormat::Rgba8 || !is_wanted {
            return Ok(None);
        }
        Ok(Some(self.with_footer(levels::write(self, cooking, encoding::put_tiles), TILES)))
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

    fn wants_parts(context: &Context<'_>) -> bool {
        LevelRead::is_asked_for(context)
    }

    fn from_cooked(context: &mut Context<'_>, bytes: Buffer, version: u32) -> LoadResult<Self> {
        Self::from_parts(context, bytes.into(), version)
    }

    fn from_parts(context: &mut Context<'_>, form: CookedParts, version: u32) -> LoadResult<Self> {
        let (pool, mut len) = (context.pool(), form.size());
        let tag = take_last(&form, &mut len, 1, context)?[0];
        if tag == ATLAS_REGION {
            let region = AtlasRegion::decode(&form.read(0..len, context)?, version, pool)?;
            return Ok(region.extract(context)?);
        }
        let footer = take_last(&form, &mut len, Footer::len(version), context)?;
        let footer = Footer::decode(&footer, version, pool)?;
        if tag == BASIS {
            return Ok(Self {
                metadata: footer.metadata,
                ..basis::read(&form, len, version, context)?
            });
        }
        footer.check(pool)?;
        let is_rgba8 = footer.format == PixelFormat::Rgba8;
        let encoding = match tag {
            PIXELS => Encoding::Pixels,
            ROWS if is_rgba8 => Encoding::Rows,
            TILES if is_rgba8 => Encoding::Tiles,
            INDEXED if is_rgba8 => Encoding::Indexed,
            PACKED_BLOCKS => Encoding::PackedBlocks,
            FILE => return Ok(footer.bitmap([jpeg::decode(&form.read(0..len, context)?, pool)?])?),
            _ => return Err(malformed().into()),
        };
        if version >= 4 {
            return Ok(levels::read(&form, len, encoding, &footer, context)?);
        }
        // These formats go layer by layer. A table of lengths that follows packed blocks is not needed.
        let mut rest = form.read(0..len, context)?;
        let sizes = footer.shape.places(footer.levels).map(|(level, _)| footer.size_of(level));
        let surfaces = sizes.map(|size| encoding.take(&mut rest, footer.format, size, pool));
        Ok(footer.bitmap(surfaces.collect::<Result<Vec<_>>>()?)?)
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
            let layout = blocks::layout(self.format).filter(|_| packs)?;
            let out =
                levels::write(self, cooking, |surface, out| blocks::pack(layout, surface, out));
            return Some(self.with_footer(out, PACKED_BLOCKS));
        }
        if is_shrunk {
            cooking.set_benefit(Benefit::Size);
        } else if cooking.is_optional() || self.is_same_as(cooking.file()) {
            cooking.set_benefit(Benefit::Speed);
        }
        if let Some(file) = self.basis_file() {
            return Some(self.with_footer(basis::write(file, cooking), BASIS));
        }
        if let Some(file) = self.embedded_file().filter(|file| self.multiplies(file, cooking)) {
            return Some(self.with_footer(file.to_vec(), FILE));
        }
        let (largest, file) = is_shrunk.then(|| jpeg::encode(self, cooking))??;
        Some(largest.with_footer(file, FILE))
    }

    /// Whether its pixels would take too much more room than a file of a lossy format. Such pixels
    /// seldom repeat, so tiles are their smallest form.
    #[cfg(feature = "cook")]
    fn multiplies(&self, file: &[u8], cooking: &Cooking) -> bool {
        let tiles = || sutler_pixels::tiles::encode(self.pixels(), self.width).len() as u64;
        self.format == PixelFormat::Rgba8
            && cooking.max_len(file.len() as u64).is_some_and(|max_len| tiles() > max_len)
    }

    fn with_footer(&self, mut out: Vec<u8>, tag: u8) -> Vec<u8> {
        Footer::append(self, &mut out);
        out.push(tag);
        out
    }
}

/// Reads the last `count` of a form's first `len` bytes, and takes them off `len`.
fn take_last(
    form: &CookedParts,
    len: &mut u64,
    count: u64,
    context: &mut Context<'_>,
) -> Result<Buffer> {
    *len = len.checked_sub(count).ok_or_else(malformed)?;
    form.read(*len..*len + count, context)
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
