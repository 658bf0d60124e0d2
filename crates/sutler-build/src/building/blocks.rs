//! Compresses pixels into the blocks that GPUs sample.

use block_compression::{BC6HSettings, CompressionVariant};
use dds::{ColorFormat, EncodeOptions, Format, ImageView, Size};
use half::f16;
use sutler::vfs::Path;
use sutler::{Buffer, ColorSpace, Error, ErrorKind, PixelFormat, Result, Settings, Surface};

#[derive(Clone, Copy)]
pub(super) struct Blocks {
    pub(super) format: PixelFormat,
    encoding: Format,
}

impl Blocks {
    pub(super) fn of(path: &Path, settings: &Settings) -> Option<Self> {
        let (format, encoding) = match settings.get(path, "compression")? {
            "bc1" => (PixelFormat::Bc1, Format::BC1_UNORM),
            "bc2" => (PixelFormat::Bc2, Format::BC2_UNORM),
            "bc3" => (PixelFormat::Bc3, Format::BC3_UNORM),
            "bc4" => (PixelFormat::Bc4, Format::BC4_UNORM),
            "bc5" => (PixelFormat::Bc5, Format::BC5_UNORM),
            "bc6h" => (PixelFormat::Bc6h, Format::BC6H_UF16),
            "bc7" => (PixelFormat::Bc7, Format::BC7_UNORM),
            _ => return None,
        };
        Some(Self { format, encoding })
    }

    pub(super) fn compress(self, surface: &Surface<'_>, space: ColorSpace) -> Result<Buffer> {
        if self.format == PixelFormat::Bc6h {
            return high_range(surface, space);
        }
        let (pixels, mut blocks) = (surface.to_rgba8(), Vec::new());
        let image = ImageView::new(
            &pixels,
            Size::new(surface.width(), surface.height()),
            ColorFormat::RGBA_U8,
        );
        let image = image.ok_or_else(|| failed("its size is wrong"))?;
        dds::encode(&mut blocks, image, self.encoding, None, &EncodeOptions::default())
            .map_err(failed)?;
        Ok(blocks.into())
    }
}

/// BC6H, which keeps what is brighter than white, is always linear, and has nothing negative.
fn high_range(surface: &Surface<'_>, space: ColorSpace) -> Result<Buffer> {
    let (floats, size) = (to_floats(surface)?, [surface.width(), surface.height()]);
    let linear = |value: f32| match (space, value) {
        (ColorSpace::Srgb, ..=0.04045) => value / 12.92,
        (ColorSpace::Srgb, _) => ((value + 0.055) / 1.055).powf(2.4),
        _ => value,
    };
    // The encoder takes whole blocks, so the last row and column are repeated.
    let [width, height] = size.map(|side| side.next_multiple_of(4));
    let pixel = |at: usize| {
        let (x, y) = (
            (at % width as usize).min(size[0] as usize - 1),
            (at / width as usize).min(size[1] as usize - 1),
        );
        let channels = floats[(y * size[0] as usize + x) * 16..][..16].as_chunks().0.iter();
        channels.map(|bytes| {
            f16::from_f32(linear(f32::from_ne_bytes(*bytes))).max(f16::ZERO).min(f16::MAX)
        })
    };
    let halves: Vec<_> = (0..width as usize * height as usize).flat_map(pixel).collect();
    let variant = CompressionVariant::BC6H(BC6HSettings::basic());
    let mut blocks = vec![0; variant.blocks_byte_size(width, height)];
    block_compression::encode::compress_rgba16(
        variant,
        &halves,
        &mut blocks,
        width,
        height,
        width * 4,
    );
    Ok(blocks.into())
}

/// Four of single precision for each pixel.
fn to_floats(surface: &Surface<'_>) -> Result<Vec<u8>> {
    let own = |format| (surface.pixels().clone(), format);
    let (pixels, format) = match surface.format() {
        PixelFormat::Rgba16 => own(Format::R16G16B16A16_UNORM),
        PixelFormat::Rgba16Float => own(Format::R16G16B16A16_FLOAT),
        PixelFormat::Rgba32Float => own(Format::R32G32B32A32_FLOAT),
        PixelFormat::Rg11b10Float => own(Format::R11G11B10_FLOAT),
        PixelFormat::Rgb9e5Float => own(Format::R9G9B9E5_SHAREDEXP),
        _ => (surface.to_rgba8(), Format::R8G8B8A8_UNORM),
    };
    let size = Size::new(surface.width(), surface.height());
    let mut floats = vec![0; size.pixels() as usize * 16];
    let image = dds::ImageViewMut::new(&mut floats, size, ColorFormat::RGBA_F32)
        .ok_or_else(|| failed("its size is wrong"))?;
    dds::decode(&mut &pixels[..], image, format, &dds::DecodeOptions::default()).map_err(failed)?;
    Ok(floats)
}

fn failed(cause: impl std::fmt::Display) -> Error {
    Error::new(ErrorKind::Invalid, format!("it cannot be compressed: {cause}"))
}
