//! Bitmaps and textures.

use sutler::{
    AnyValue, Bitmap, ColorSpace, Fallback, Filter, ImageRole, Kind, Shape, Surface, Texture, Wrap,
};

use crate::abi::Image;
use crate::abi::numbers::*;
use crate::abi::pixels::{FALLBACKS, FAMILIES, FORMATS, ROLES, SAMPLINGS};
use crate::arguments::{Count, OutArray, SizeOf, Versioned};
use crate::entry::{AssetEntry, View};
use crate::error::{CallError, Result, call, call_cold};
use crate::handle::Handle;
use crate::manager::ManagerHandle;

const KINDS: &[&str] = &[Bitmap::NAME, Texture::NAME];

/// What a bitmap and a texture have in common.
pub(crate) struct Parts<'a> {
    surface: Surface<'a>,
    levels: u32,
    shape: Shape,
    role: Option<ImageRole>,
    flags: u32,
}

impl<'a> Parts<'a> {
    /// None if the value is not an image.
    fn of(value: &'a AnyValue, level: u32, layer: u32) -> Option<Result<Self>> {
        let (surface, levels, shape, role, flags) =
            if let Some(it) = value.downcast_ref::<Texture>() {
                (it.surface(level, layer), it.levels(), it.shape(), it.role(), flags_of(it))
            } else {
                let it = value.downcast_ref::<Bitmap>()?;
                let flags = flag(it.color_space() == Some(ColorSpace::Srgb), IMAGE_SRGB);
                (it.surface(level, layer), it.levels(), it.shape(), it.role(), flags)
            };
        let surface =
            surface.ok_or_else(|| CallError::missing(format!("level {level} of layer {layer}")));
        Some(surface.map(|surface| Self { surface, levels, shape, role, flags }))
    }

    /// Of its largest level's first layer.
    pub(crate) fn of_texture(texture: &'a Texture) -> Self {
        Self {
            surface: texture.surface(0, 0).expect("a texture has a level"),
            levels: texture.levels(),
            shape: texture.shape(),
            role: texture.role(),
            flags: flags_of(texture),
        }
    }

    pub(crate) fn describe(&self, revision: u32) -> Image {
        let (surface, shape) = (self.surface, self.shape);
        let [block_width, block_height] = surface.format().block_size();
        let is_array = matches!(shape, Shape::Array(_) | Shape::CubeArray(_));
        Image {
            reserved: 0,
            pixels: surface.pixels().as_ptr().cast(),
            bytes: surface.pixels().len(),
            bytes_per_row: surface.bytes_per_row(),
            width: surface.width(),
            height: surface.height(),
            format: FORMATS.number(surface.format()),
            levels: self.levels,
            layers: shape.layers(),
            flags: self.flags
                | flag(shape.is_cube(), IMAGE_CUBE)
                | flag(is_array, IMAGE_ARRAY)
                | flag(shape.is_volume(), IMAGE_VOLUME),
            revision,
            depth: if shape.is_volume() { shape.layers_at(surface.level()) } else { 1 },
            sampling: SAMPLINGS.number(surface.sampling()),
            role: self.role.map_or(ROLE_UNKNOWN, |role| ROLES.number(role)),
            block_width,
            block_height,
            block_bytes: surface.format().block_len() as u32,
        }
    }

    /// As it is once it is decoded to its [fallback](Self::fallback), but with no pixels.
    pub(crate) fn describe_decoded(&self, revision: u32) -> Image {
        let (fallback, surface) = (self.fallback(), self.surface);
        let bytes_per_row = surface.width() as usize * fallback.pixel_len();
        Image {
            pixels: std::ptr::null(),
            bytes: bytes_per_row * surface.height() as usize,
            bytes_per_row,
            format: FALLBACKS.number(fallback),
            sampling: SAMPLINGS.number(fallback.sampling(surface.sampling())),
            block_width: 1,
            block_height: 1,
            block_bytes: fallback.pixel_len() as u32,
            ..self.describe(revision)
        }
    }

    pub(crate) fn fallback(&self) -> Fallback {
        let is_srgb = self.flags & IMAGE_SRGB != 0;
        let color_space = if is_srgb { ColorSpace::Srgb } else { ColorSpace::Linear };
        Fallback::narrowest(self.surface.format(), self.surface.sampling(), color_space)
    }
}

/// Gives `work` a surface and its revision. Decoding is too slow to do under the handle's lock.
fn unlocked<R>(
    asset: Handle<AssetEntry>,
    level: u32,
    layer: u32,
    work: impl FnOnce(Parts<'_>, u32) -> Result<R>,
) -> Result<R> {
    let (value, revision) = asset.read(KINDS, |view| {
        Parts::of(&view.value, 0, 0).map(|_| (view.value.clone(), view.revision))
    })?;
    work(Parts::of(&value, level, layer).expect("it was an image just now")?, revision)
}

fn describe(view: &View, level: u32, layer: u32) -> Option<Result<Image>> {
    Some(Parts::of(&view.value, level, layer)?.map(|parts| parts.describe(view.revision)))
}

fn flags_of(texture: &Texture) -> u32 {
    flag(texture.color_space() == ColorSpace::Srgb, IMAGE_SRGB)
        | flag(texture.filter() == Filter::Pixel, IMAGE_PIXEL_FILTER)
        | flag(texture.wrap() == Wrap::Repeat, IMAGE_REPEAT)
        | flag(texture.wrap() == Wrap::Mirror, IMAGE_MIRROR)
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
    if (level, layer) == (0, 0) {
        return asset.fill_memoised(KINDS, image, size, |view| describe(view, 0, 0));
    }
    call_cold(move || {
        image.fill(size, || asset.read(KINDS, |view| describe(view, level, layer))?)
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
        unlocked(asset, level, layer, |parts, _| {
            buffer.write(capacity, "buffer", &parts.surface.try_to_rgba8()?)
        })
    })
}

#[unsafe(no_mangle)]
extern "C" fn sutler_decode_image(
    asset: Handle<AssetEntry>,
    level: u32,
    layer: u32,
    buffer: OutArray<u8>,
    capacity: Count<u8>,
    image: Versioned<Image>,
    size: SizeOf<Image>,
) -> i32 {
    let decode = |parts: Parts<'_>, revision| {
        let pixels = buffer.address();
        if !pixels.is_null() {
            buffer.write(capacity, "buffer", &parts.fallback().decode(&parts.surface)?)?;
        }
        Ok(Image { pixels: pixels.cast(), ..parts.describe_decoded(revision) })
    };
    call(|| image.fill(size, || unlocked(asset, level, layer, decode)))
}

#[unsafe(no_mangle)]
extern "C" fn sutler_set_device_formats(manager: ManagerHandle, families: u32) -> i32 {
    call(|| {
        let (manager, families) = (manager.get()?, FAMILIES.values_in(families)?);
        let at_start = families.clone();
        match manager.before_start(move |builder| builder.device_formats(&at_start)) {
            Ok(()) => Ok(()),
            Err(_) => Ok(manager.assets()?.set_device_formats(&families)?),
        }
    })
}
