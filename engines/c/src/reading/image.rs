//! Bitmaps and textures.

use sutler::{
    AnyValue, Bitmap, ColorSpace, Filter, Kind, PixelFormat, Shape, Surface, Texture, Wrap,
};

use crate::abi::Image;
use crate::abi::numbers::*;
use crate::arguments::{Count, OutArray, SizeOf, Versioned};
use crate::entry::AssetEntry;
use crate::error::{CallError, Result, call};
use crate::handle::Handle;

const KINDS: &[&str] = &[Bitmap::NAME, Texture::NAME];

const FORMATS: &[(u32, PixelFormat)] = &[
    (RGBA8, PixelFormat::Rgba8),
    (R16, PixelFormat::R16),
    (RG16, PixelFormat::Rg16),
    (RGBA16, PixelFormat::Rgba16),
    (R16_FLOAT, PixelFormat::R16Float),
    (RG16_FLOAT, PixelFormat::Rg16Float),
    (RGBA16_FLOAT, PixelFormat::Rgba16Float),
    (R32_FLOAT, PixelFormat::R32Float),
    (RG32_FLOAT, PixelFormat::Rg32Float),
    (RGBA32_FLOAT, PixelFormat::Rgba32Float),
    (RG11B10_FLOAT, PixelFormat::Rg11b10Float),
    (RGB9E5_FLOAT, PixelFormat::Rgb9e5Float),
    (BC1, PixelFormat::Bc1),
    (BC1_OPAQUE, PixelFormat::Bc1Opaque),
    (BC2, PixelFormat::Bc2),
    (BC3, PixelFormat::Bc3),
    (BC4, PixelFormat::Bc4),
    (BC4_SIGNED, PixelFormat::Bc4Signed),
    (BC5, PixelFormat::Bc5),
    (BC5_SIGNED, PixelFormat::Bc5Signed),
    (BC6H, PixelFormat::Bc6h),
    (BC6H_SIGNED, PixelFormat::Bc6hSigned),
    (BC7, PixelFormat::Bc7),
];

pub(crate) fn pixel_format(number: u32) -> Result<PixelFormat> {
    let found = FORMATS.iter().find(|(own, _)| *own == number);
    found.map(|&(_, format)| format).ok_or_else(|| CallError::unknown("format", number))
}

/// What a bitmap and a texture have in common.
struct Parts<'a> {
    surface: Result<Surface<'a>>,
    levels: u32,
    shape: Shape,
    flags: u32,
}

impl<'a> Parts<'a> {
    fn of(value: &'a AnyValue, level: u32, layer: u32) -> Option<Self> {
        let (surface, levels, shape, flags) = if let Some(it) = value.downcast_ref::<Texture>() {
            let flags = flag(it.color_space() == ColorSpace::Srgb, IMAGE_SRGB)
                | flag(it.filter() == Filter::Pixel, IMAGE_PIXEL_FILTER)
                | flag(it.wrap() == Wrap::Repeat, IMAGE_REPEAT)
                | flag(it.wrap() == Wrap::Mirror, IMAGE_MIRROR);
            (it.surface(level, layer), it.levels(), it.shape(), flags)
        } else {
            let it = value.downcast_ref::<Bitmap>()?;
            let flags = flag(it.color_space() == Some(ColorSpace::Srgb), IMAGE_SRGB);
            (it.surface(level, layer), it.levels(), it.shape(), flags)
        };
        let surface =
            surface.ok_or_else(|| CallError::missing(format!("level {level} of layer {layer}")));
        Some(Self { surface, levels, shape, flags })
    }

    fn describe(self, revision: u32) -> Result<Image> {
        let (surface, shape) = (self.surface?, self.shape);
        let format = FORMATS.iter().find(|(_, format)| *format == surface.format());
        let is_array = matches!(shape, Shape::Array(_) | Shape::CubeArray(_));
        Ok(Image {
            reserved: 0,
            pixels: surface.pixels().as_ptr().cast(),
            bytes: surface.pixels().len(),
            bytes_per_row: surface.bytes_per_row(),
            width: surface.width(),
            height: surface.height(),
            format: format.map_or(0, |&(number, _)| number),
            levels: self.levels,
            layers: shape.layers(),
            flags: self.flags | flag(shape.is_cube(), IMAGE_CUBE) | flag(is_array, IMAGE_ARRAY),
            revision,
        })
    }
}

fn flag(is_set: bool, bit: u32) -> u32 {
    if is_set { bit } else { 0 }
}

#[unsafe(no_mangle)]
extern "C" fn sutler_read_image(
    asset: Handle<AssetEntry>,
    level: u32,
    layer: u32,
    image: Versioned<Image>,
    size: SizeOf<Image>,
) -> i32 {
    call(|| {
        image.fill(size, || {
            asset.read(KINDS, |view| {
                Some(Parts::of(&view.value, level, layer)?.describe(view.revision))
            })?
        })
    })
}

#[unsafe(no_mangle)]
extern "C" fn sutler_copy_rgba8(
    asset: Handle<AssetEntry>,
    level: u32,
    layer: u32,
    buffer: OutArray<u8>,
    capacity: Count<u8>,
) -> i32 {
    call(|| {
        // Decoding blocks is too slow to do under the handle's lock.
        let value =
            asset.read(KINDS, |view| Parts::of(&view.value, 0, 0).map(|_| view.value.clone()))?;
        let parts = Parts::of(&value, level, layer).expect("it was an image just now");
        buffer.write(capacity, "buffer", &parts.surface?.try_to_rgba8()?)
    })
}
