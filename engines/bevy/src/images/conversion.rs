//! A bitmap as the image that Bevy's loader would make with the same settings.

use bevy_image::{CompressedImageFormats, Image, ImageArrayLayout, ImageLoaderSettings};
use sutler::{Bitmap, LoadResult, Shape};
use wgpu_types::{Extent3d, TextureDimension, TextureViewDescriptor, TextureViewDimension};

use super::formats::Storage;

pub(super) fn image(
    bitmap: &Bitmap,
    settings: &ImageLoaderSettings,
    gpu_formats: CompressedImageFormats,
) -> LoadResult<Image> {
    // Cutting into layers would put the wrong pixels in the lower levels.
    let levels = if settings.array_layout.is_some() { 1 } else { bitmap.levels() };
    let surfaces = bitmap.surfaces().filter(|surface| surface.level() < levels);
    let storage = Storage::choose(bitmap, settings, gpu_formats);
    let pixels = surfaces.map(|surface| storage.pixels(&surface));
    let pixels = pixels.collect::<sutler::Result<Vec<_>>>()?;

    let (width, height, shape) = (bitmap.width(), bitmap.height(), bitmap.shape());
    let size = Extent3d { width, height, depth_or_array_layers: shape.layers() };
    let dimension = if shape.is_volume() { TextureDimension::D3 } else { TextureDimension::D2 };
    let format = settings.texture_format.unwrap_or(storage.format);
    let mut image = Image::new_uninit(size, dimension, format, settings.asset_usage);
    image.data = Some(super::pixels::concat(&pixels));
    image.texture_descriptor.mip_level_count = levels;
    image.sampler = settings.sampler.clone();
    image.texture_view_descriptor = view_dimension(shape).map(|dimension| TextureViewDescriptor {
        dimension: Some(dimension),
        ..Default::default()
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
