//! The step that compresses pixels into the blocks that GPUs sample, for the setting `compression`.

mod losses;

use block_compression::{BC6HSettings, CompressionVariant};
use dds::{ColorFormat, EncodeOptions, Format, ImageView, Size};
use half::f16;
pub(super) use losses::Loss;
use sutler_core::{Buffer, CookContext, CookStep, Error, ErrorKind, LoadResult, Result};

use super::mips::with_levels;
use super::uses::current_use;
use super::{ENCODING, PixelSettings};
use crate::settings::{Compression, Mips};
use crate::{Bitmap, ColorSpace, PixelFormat, Surface, srgb_to_linear};

/// The encoder of BC1 to BC3 cannot tell apart two colours whose channels have the same sum, such as
/// red and green, and gives both their average. These factors part the sums, and are too near 1 to show.
const UNEQUAL_SCALES: [f32; 4] = [1.0, 0.9999, 0.999_827, 1.0];
const MAX_HALF: f32 = 65504.0;

pub(super) struct BlockCompression;

impl CookStep for BlockCompression {
    type Asset = Bitmap;
    type Settings = PixelSettings;

    const NAME: &'static str = "blocks";
    const VERSION: u32 = 1;
    const ORDER: i32 = 2 * ENCODING;

    fn run(
        &self,
        source: Bitmap,
        settings: &PixelSettings,
        context: &mut CookContext<'_>,
    ) -> LoadResult<Bitmap> {
        let Some(asked) = settings.blocks().filter(|_| !source.format().is_compressed()) else {
            return Ok(source);
        };
        let usage = current_use(&source, settings, context);
        let mut chosen = Some(asked);
        if let Some(loss) = asked.misfit(&source).or_else(|| asked.loss(&source, usage)) {
            loss.report(asked, "", context);
            chosen = loss.fallback;
        }
        Ok(match chosen {
            Some(blocks) => blocks
                .compress(
                    &with_levels(&source, settings, context)?,
                    usage.color_space(source.format()),
                )?
                .restricted_to(blocks.uses_kept(&source, usage)),
            None if settings.mips == Some(Mips::Ready) => with_levels(&source, settings, context)?,
            None => source,
        })
    }
}

/// A block format that a build can write.
#[derive(Clone, Copy)]
pub(super) struct Blocks {
    pub(super) format: PixelFormat,
    encoding: Format,
}

impl Blocks {
    const BC3: Self = Self { format: PixelFormat::Bc3, encoding: Format::BC3_UNORM };
    pub(super) const BC7: Self = Self { format: PixelFormat::Bc7, encoding: Format::BC7_UNORM };

    pub(super) fn of(compression: Compression) -> Option<Self> {
        let (format, encoding) = match compression {
            Compression::None | Compression::Auto => return None,
            Compression::Bc1 => (PixelFormat::Bc1, Format::BC1_UNORM),
            Compression::Bc2 => (PixelFormat::Bc2, Format::BC2_UNORM),
            Compression::Bc3 => return Some(Self::BC3),
            Compression::Bc4 => (PixelFormat::Bc4, Format::BC4_UNORM),
            Compression::Bc5 => (PixelFormat::Bc5, Format::BC5_UNORM),
            Compression::Bc6h => (PixelFormat::Bc6h, Format::BC6H_UF16),
            Compression::Bc7 => return Some(Self::BC7),
        };
        Some(Self { format, encoding })
    }

    /// Whether GPUs never read it as sRGB colour, and it does not hold light either.
    pub(super) fn is_for_data(self) -> bool {
        matches!(self.format, PixelFormat::Bc4 | PixelFormat::Bc5)
    }

    pub(super) fn compress(self, bitmap: &Bitmap, space: ColorSpace) -> Result<Bitmap> {
        let compress = |surface| match self.format {
            PixelFormat::Bc6h => compress_high_range(&surface, space),
            _ => self.compress_bytes(&surface),
        };
        let surfaces = bitmap.surfaces().map(compress).collect::<Result<Vec<_>>>()?;
        let (width, height) = (bitmap.width(), bitmap.height());
        let blocks = Bitmap::from_surfaces(width, height, self.format, bitmap.shape(), surfaces)?;
        Ok(blocks.with_metadata_of(bitmap))
    }

    /// One row of blocks at a time, as the encoder takes floats.
    fn compress_bytes(self, surface: &Surface<'_>) -> Result<Buffer> {
        let scales = match self.format {
            PixelFormat::Bc1 | PixelFormat::Bc2 | PixelFormat::Bc3 => UNEQUAL_SCALES,
            _ => [1.0; 4],
        };
        let failed = |cause: &dyn std::fmt::Display| {
            Error::new(ErrorKind::Invalid, format!("it cannot be compressed: {cause}"))
        };
        let (width, [_, block_height]) = (surface.width(), self.format.block_size());
        let row_len = PixelFormat::Rgba8.image_len(width, 1) as usize;
        let (mut blocks, mut floats) = (Vec::new(), Vec::new());
        for rows in surface.try_to_rgba8()?.chunks(row_len * block_height as usize) {
            floats.clear();
            for (&byte, scale) in rows.iter().zip(scales.iter().cycle()) {
                floats.extend((f32::from(byte) / 255.0 * scale).to_ne_bytes());
            }
            let size = Size::new(width, (rows.len() / row_len) as u32);
            let image = ImageView::new(&floats, size, ColorFormat::RGBA_F32)
                .ok_or_else(|| failed(&"its size is wrong"))?;
            dds::encode(&mut blocks, image, self.encoding, None, &EncodeOptions::default())
                .map_err(|cause| failed(&cause))?;
        }
        Ok(blocks.into())
    }
}

/// BC6H, which keeps what is brighter than white, is always linear, and has nothing negative.
fn compress_high_range(surface: &Surface<'_>, space: ColorSpace) -> Result<Buffer> {
    let linear = |value| if space == ColorSpace::Srgb { srgb_to_linear(value) } else { value };
    // The encoder takes whole blocks, so the last row and column are repeated.
    let [across, down] = PixelFormat::Bc6h.block_size();
    let width = surface.width().next_multiple_of(across);
    let height = surface.height().next_multiple_of(down);
    let row_len = width as usize * 4;
    let mut halves = Vec::with_capacity(row_len * height as usize);
    surface.read_rows(|row| {
        for x in 0..width as usize {
            let texel = row[x.min(row.len() - 1)];
            halves.extend(texel.map(|value| f16::from_f32(linear(value).clamp(0.0, MAX_HALF))));
        }
    })?;
    for _ in surface.height()..height {
        halves.extend_from_within(halves.len() - row_len..);
    }
    let variant = CompressionVariant::BC6H(BC6HSettings::basic());
    let (mut blocks, stride) = (vec![0; variant.blocks_byte_size(width, height)], row_len as u32);
    block_compression::encode::compress_rgba16(
        variant,
        &halves,
        &mut blocks,
        width,
        height,
        stride,
    );
    Ok(blocks.into())
}
