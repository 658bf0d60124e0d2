//! Which of the device's formats a texture gets, and how its pixels become that.

use sutler::{ColorSpace, Fallback, GpuFamily, PixelFormat, Sampling, Shape};
use wgpu::{AstcBlock, AstcChannel, Features, TextureFormat};

use crate::partial_blocks;

/// The families of block formats that a device with these features takes.
pub(crate) fn families(features: Features) -> Vec<GpuFamily> {
    let all = [
        (GpuFamily::Bc, Features::TEXTURE_COMPRESSION_BC),
        (GpuFamily::Astc, Features::TEXTURE_COMPRESSION_ASTC),
        (GpuFamily::Etc2, Features::TEXTURE_COMPRESSION_ETC2),
    ];
    all.into_iter().filter(|(_, needed)| features.contains(*needed)).map(|it| it.0).collect()
}

/// All that decides how a device stores a texture.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Image {
    pub(crate) size: [u32; 2],
    pub(crate) shape: Shape,
    pub(crate) format: PixelFormat,
    pub(crate) color_space: ColorSpace,
    pub(crate) sampling: Sampling,
}

/// How a device stores one texture's pixels.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Storage {
    pub(crate) format: TextureFormat,
    /// That of the pixels on the device.
    pub(crate) sampling: Sampling,
    /// None if the pixels go up as they are.
    pub(crate) fallback: Option<Fallback>,
}

impl Storage {
    pub(crate) fn choose(image: Image, device: &wgpu::Device) -> Self {
        let Image { color_space, sampling, .. } = image;
        let with_curve = |format: TextureFormat| match color_space {
            ColorSpace::Srgb => format.add_srgb_suffix(),
            _ => format,
        };
        match own_format(image.format).map(with_curve) {
            Some(format) if can_hold(device, format, image) => {
                Self { format, sampling, fallback: None }
            }
            _ => {
                let fallback = Fallback::narrowest(image.format, sampling, color_space);
                let (format, fallback) = fallback_format(fallback);
                let sampling = fallback.sampling(sampling);
                Self { format: with_curve(format), sampling, fallback: Some(fallback) }
            }
        }
    }
}

/// Whether the device can hold and filter the image in this format.
fn can_hold(device: &wgpu::Device, format: TextureFormat, image: Image) -> bool {
    let features = device.features();
    let is_filterable = format.sample_type(None, Some(features))
        == Some(wgpu::TextureSampleType::Float { filterable: true });
    // wgpu has no 16-bit sRGB.
    let has_curve = format.has_srgb_suffix() == (image.color_space == ColorSpace::Srgb);
    let [width, height] = image.size;
    let is_whole = image.format.is_block_aligned(width, height);
    let has_shape = match image.shape {
        Shape::Volume(_) => is_whole && has_volumes(features, format),
        shape => is_whole || partial_blocks::are_supported(device, [width, height, shape.layers()]),
    };
    features.contains(format.required_features()) && is_filterable && has_curve && has_shape
}

fn has_volumes(features: Features, format: TextureFormat) -> bool {
    !format.is_compressed()
        || format.is_bcn() && features.contains(Features::TEXTURE_COMPRESSION_BC_SLICED_3D)
        || format.is_astc() && features.contains(Features::TEXTURE_COMPRESSION_ASTC_SLICED_3D)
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

/// None for BC1 that stays opaque, which wgpu lacks.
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
        PixelFormat::Bc1 => Bc1RgbaUnorm,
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
