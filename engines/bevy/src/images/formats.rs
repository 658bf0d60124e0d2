//! Which of the GPU's formats a bitmap gets, so that Bevy's own shaders read it rightly.
//!
//! Bevy's views have no swizzle. Its `StandardMaterial` rebuilds a normal's z from red and green if
//! the format has two channels or is ASTC, and reads other data from any of the four channels.

use bevy_image::{CompressedImageFormats, ImageLoaderSettings};
use sutler::{Bitmap, Buffer, ColorSpace, Fallback, GpuFamily, PixelFormat, Sampling, Surface};
use wgpu_types::{AstcBlock, AstcChannel, TextureFormat};

/// The families of block formats that such a GPU takes.
pub(super) fn families(gpu_formats: CompressedImageFormats) -> Vec<GpuFamily> {
    let all = [
        (GpuFamily::Bc, CompressedImageFormats::BC),
        (GpuFamily::Astc, CompressedImageFormats::ASTC_LDR),
        (GpuFamily::Etc2, CompressedImageFormats::ETC2),
    ];
    all.into_iter().filter(|(_, needed)| gpu_formats.contains(*needed)).map(|it| it.0).collect()
}

/// How an image stores one bitmap's pixels.
pub(super) struct Storage {
    pub(super) format: TextureFormat,
    /// None if the pixels stay as they are.
    fallback: Option<Fallback>,
}

impl Storage {
    pub(super) fn choose(
        bitmap: &Bitmap,
        settings: &ImageLoaderSettings,
        gpu_formats: CompressedImageFormats,
    ) -> Self {
        let (own, sampling) = (own_format(bitmap.format()), bitmap.sampling());
        let is_expanded =
            has_automatic_channels(bitmap) && (settings.is_srgb || sampling == Sampling::Grey);
        // A format with no sRGB variant stays linear, even when it is decoded.
        let has_curve = own.is_none_or(|format| format.add_srgb_suffix() != format)
            && matches!(sampling, Sampling::Direct | Sampling::Grey);
        let is_srgb = settings.is_srgb && (has_curve || is_expanded);
        // Layers and other formats are asked for with the pixels of a file in mind.
        let needs_rgba = is_expanded
            || settings.array_layout.is_some()
            || settings.texture_format.is_some_and(|format| !format.is_compressed());
        let takes_blocks = |format| {
            !needs_rgba
                && gpu_formats.supports(format)
                && bitmap.format().is_block_aligned(bitmap.width(), bitmap.height())
                // Bevy does not say whether the GPU takes blocks in a volume.
                && !bitmap.shape().is_volume()
        };
        let kept = own
            .filter(|&format| !format.is_compressed() || takes_blocks(format))
            .filter(|&format| is_understood(sampling, format));
        let (format, fallback) = match kept {
            Some(format) => (format, None),
            None => {
                let color_space = if is_srgb { ColorSpace::Srgb } else { ColorSpace::Linear };
                let (format, fallback) = fallback_format(if needs_rgba {
                    Fallback::Rgba8
                } else {
                    Fallback::narrowest(bitmap.format(), sampling, color_space)
                });
                (format, Some(fallback))
            }
        };
        Self { format: if is_srgb { format.add_srgb_suffix() } else { format }, fallback }
    }

    pub(super) fn pixels(&self, surface: &Surface<'_>) -> sutler::Result<Buffer> {
        match self.fallback {
            Some(fallback) => fallback.decode(surface),
            None => Ok(surface.pixels().clone()),
        }
    }
}

/// Whether `compression = "auto"` left out some of its channels. The build could not see how Bevy
/// loads it, so a use that needs them must get them back.
fn has_automatic_channels(bitmap: &Bitmap) -> bool {
    let is_narrow = |format: TextureFormat| format.is_compressed() && format.components() <= 2;
    bitmap.role().is_some()
        && (bitmap.sampling() != Sampling::Direct
            || own_format(bitmap.format()).is_some_and(is_narrow))
}

/// False for normals that `StandardMaterial` would misread in this format.
fn is_understood(sampling: Sampling, format: TextureFormat) -> bool {
    use TextureFormat::*;
    match sampling {
        Sampling::Direct | Sampling::Grey => true,
        Sampling::NormalRg => matches!(format, Rg16Unorm | Bc5RgUnorm | EacRg11Unorm | Astc { .. }),
        _ => false,
    }
}

/// With the fallback that it is for, which is RGBA8 in place of one that is not known here.
fn fallback_format(fallback: Fallback) -> (TextureFormat, Fallback) {
    let format = match fallback {
        Fallback::R8 => TextureFormat::R8Unorm,
        Fallback::Rg8 => TextureFormat::Rg8Unorm,
        Fallback::R8Signed => TextureFormat::R8Snorm,
        Fallback::Rg8Signed => TextureFormat::Rg8Snorm,
        Fallback::R16Float => TextureFormat::R16Float,
        Fallback::Rg16Float => TextureFormat::Rg16Float,
        Fallback::Rgba16Float => TextureFormat::Rgba16Float,
        _ => return (TextureFormat::Rgba8Unorm, Fallback::Rgba8),
    };
    (format, fallback)
}

fn own_format(format: PixelFormat) -> Option<TextureFormat> {
    use TextureFormat::*;
    let astc = |block| Astc { block, channel: AstcChannel::Unorm };
    Some(match format {
        PixelFormat::Rgba8 => Rgba8Unorm,
        PixelFormat::R16 => R16Unorm,
        PixelFormat::Rg16 => Rg16Unorm,
        PixelFormat::Rgba16 => Rgba16Unorm,
        PixelFormat::R16Float => R16Float,
        PixelFormat::Rg16Float => Rg16Float,
        PixelFormat::Rgba16Float => Rgba16Float,
        PixelFormat::R32Float => R32Float,
        PixelFormat::Rg32Float => Rg32Float,
        PixelFormat::Rgba32Float => Rgba32Float,
        PixelFormat::Rg11b10Float => Rg11b10Ufloat,
        PixelFormat::Rgb9e5Float => Rgb9e5Ufloat,
        PixelFormat::Bc1 | PixelFormat::Bc1Opaque => Bc1RgbaUnorm,
        PixelFormat::Bc2 => Bc2RgbaUnorm,
        PixelFormat::Bc3 => Bc3RgbaUnorm,
        PixelFormat::Bc4 => Bc4RUnorm,
        PixelFormat::Bc4Signed => Bc4RSnorm,
        PixelFormat::Bc5 => Bc5RgUnorm,
        PixelFormat::Bc5Signed => Bc5RgSnorm,
        PixelFormat::Bc6h => Bc6hRgbUfloat,
        PixelFormat::Bc6hSigned => Bc6hRgbFloat,
        PixelFormat::Bc7 => Bc7RgbaUnorm,
        PixelFormat::Etc2Rgb => Etc2Rgb8Unorm,
        PixelFormat::Etc2RgbA1 => Etc2Rgb8A1Unorm,
        PixelFormat::Etc2Rgba => Etc2Rgba8Unorm,
        PixelFormat::EacR11 => EacR11Unorm,
        PixelFormat::EacR11Signed => EacR11Snorm,
        PixelFormat::EacRg11 => EacRg11Unorm,
        PixelFormat::EacRg11Signed => EacRg11Snorm,
        PixelFormat::Astc4x4 => astc(AstcBlock::B4x4),
        PixelFormat::Astc5x4 => astc(AstcBlock::B5x4),
        PixelFormat::Astc5x5 => astc(AstcBlock::B5x5),
        PixelFormat::Astc6x5 => astc(AstcBlock::B6x5),
        PixelFormat::Astc6x6 => astc(AstcBlock::B6x6),
        PixelFormat::Astc8x5 => astc(AstcBlock::B8x5),
        PixelFormat::Astc8x6 => astc(AstcBlock::B8x6),
        PixelFormat::Astc8x8 => astc(AstcBlock::B8x8),
        PixelFormat::Astc10x5 => astc(AstcBlock::B10x5),
        PixelFormat::Astc10x6 => astc(AstcBlock::B10x6),
        PixelFormat::Astc10x8 => astc(AstcBlock::B10x8),
        PixelFormat::Astc10x10 => astc(AstcBlock::B10x10),
        PixelFormat::Astc12x10 => astc(AstcBlock::B12x10),
        PixelFormat::Astc12x12 => astc(AstcBlock::B12x12),
        _ => return None,
    })
}
