//! A bitmap as the image that Bevy's loader would make with the same settings.

use bevy_image::{CompressedImageFormats, Image, ImageArrayLayout, ImageLoaderSettings};
use sutler::{Bitmap, LoadResult, PixelFormat, Shape};
use wgpu_types::{
    Extent3d, TextureDimension, TextureFormat, TextureViewDescriptor, TextureViewDimension,
};

pub(super) fn image(
    bitmap: &Bitmap,
    settings: &ImageLoaderSettings,
    gpu_formats: CompressedImageFormats,
) -> LoadResult<Image> {
    // Cutting into layers needs plain pixels, and would put the wrong ones in the lower levels.
    let is_cut = settings.array_layout.is_some();
    let levels = if is_cut { 1 } else { bitmap.levels() };
    let takes_blocks =
        !is_cut && settings.texture_format.is_none_or(|format| format.is_compressed());
    let stored = texture_format(bitmap.format())
        .filter(|&format| !format.is_compressed() || takes_blocks && gpu_formats.supports(format));

    let surfaces = bitmap.surfaces().filter(|surface| surface.level() < levels);
    let pixels = surfaces.map(|surface| match stored {
        Some(_) => Ok(surface.pixels().clone()),
        None => surface.try_to_rgba8(),
    });
    let pixels = pixels.collect::<sutler::Result<Vec<_>>>()?;
    let format = stored.unwrap_or(TextureFormat::Rgba8Unorm);
    let format = if settings.is_srgb && can_be_srgb(bitmap.format()) {
        format.add_srgb_suffix()
    } else {
        format
    };

    let (width, height) = (bitmap.width(), bitmap.height());
    let size = Extent3d { width, height, depth_or_array_layers: bitmap.shape().layers() };
    let format = settings.texture_format.unwrap_or(format);
    let mut image = Image::new_uninit(size, TextureDimension::D2, format, settings.asset_usage);
    image.data = Some(super::pixels::concat(&pixels));
    image.texture_descriptor.mip_level_count = levels;
    image.sampler = settings.sampler.clone();
    image.texture_view_descriptor = view_dimension(bitmap.shape()).map(|dimension| {
        TextureViewDescriptor { dimension: Some(dimension), ..Default::default() }
    });
    match settings.array_layout {
        Some(layout) => cut_into_layers(image, layout),
        None => Ok(image),
    }
}

fn cut_into_layers(mut image: Image, layout: ImageArrayLayout) -> LoadResult<Image> {
    let count = |side: u32, piece| side.checked_div(piece).ok_or("its layers have no pixels");
    let (rows, columns) = match layout {
        ImageArrayLayout::RowCount { rows } => (rows, None),
        ImageArrayLayout::RowHeight { pixels } => (count(image.height(), pixels)?, None),
        ImageArrayLayout::GridCount { columns, rows } => (rows, Some(columns)),
        ImageArrayLayout::GridSize { tile_width_pixels: width, tile_height_pixels: height } => {
            (count(image.height(), height)?, Some(count(image.width(), width)?))
        }
    };
    match columns {
        Some(columns) => image = image.create_stacked_array_from_2d_grid(rows, columns)?,
        None => image.reinterpret_stacked_2d_as_array(rows)?,
    }
    Ok(image)
}

fn view_dimension(shape: Shape) -> Option<TextureViewDimension> {
    match shape {
        Shape::Array(_) => Some(TextureViewDimension::D2Array),
        Shape::Cube => Some(TextureViewDimension::Cube),
        Shape::CubeArray(_) => Some(TextureViewDimension::CubeArray),
        _ => None,
    }
}

/// A format with no sRGB variant stays linear, even when it is decoded to RGBA8.
fn can_be_srgb(format: PixelFormat) -> bool {
    texture_format(format).is_none_or(|format| format.add_srgb_suffix() != format)
}

fn texture_format(format: PixelFormat) -> Option<TextureFormat> {
    Some(match format {
        PixelFormat::Rgba8 => TextureFormat::Rgba8Unorm,
        PixelFormat::R16 => TextureFormat::R16Unorm,
        PixelFormat::Rg16 => TextureFormat::Rg16Unorm,
        PixelFormat::Rgba16 => TextureFormat::Rgba16Unorm,
        PixelFormat::R16Float => TextureFormat::R16Float,
        PixelFormat::Rg16Float => TextureFormat::Rg16Float,
        PixelFormat::Rgba16Float => TextureFormat::Rgba16Float,
        PixelFormat::R32Float => TextureFormat::R32Float,
        PixelFormat::Rg32Float => TextureFormat::Rg32Float,
        PixelFormat::Rgba32Float => TextureFormat::Rgba32Float,
        PixelFormat::Rg11b10Float => TextureFormat::Rg11b10Ufloat,
        PixelFormat::Rgb9e5Float => TextureFormat::Rgb9e5Ufloat,
        PixelFormat::Bc1 | PixelFormat::Bc1Opaque => TextureFormat::Bc1RgbaUnorm,
        PixelFormat::Bc2 => TextureFormat::Bc2RgbaUnorm,
        PixelFormat::Bc3 => TextureFormat::Bc3RgbaUnorm,
        PixelFormat::Bc4 => TextureFormat::Bc4RUnorm,
        PixelFormat::Bc4Signed => TextureFormat::Bc4RSnorm,
        PixelFormat::Bc5 => TextureFormat::Bc5RgUnorm,
        PixelFormat::Bc5Signed => TextureFormat::Bc5RgSnorm,
        PixelFormat::Bc6h => TextureFormat::Bc6hRgbUfloat,
        PixelFormat::Bc6hSigned => TextureFormat::Bc6hRgbFloat,
        PixelFormat::Bc7 => TextureFormat::Bc7RgbaUnorm,
        _ => return None,
    })
}
