//! Bitmaps, textures and sprites.
//!
//! A game uses these through the `sutler` crate.

#[cfg(feature = "bitmap")]
mod bitmap;
#[cfg(all(feature = "inspect", feature = "texture"))]
pub mod canvas;
#[cfg(feature = "cook")]
mod channels;
mod color;
#[cfg(feature = "bitmap")]
mod cooked;
#[cfg(feature = "bitmap")]
mod fallback;
mod family;
mod formats;
#[cfg(feature = "bitmap")]
mod pixel_format;
#[cfg(all(feature = "inspect", feature = "bitmap"))]
mod preview;
#[cfg(feature = "bitmap")]
mod rect;
mod role;
#[cfg(feature = "bitmap")]
mod sampling;
pub mod settings;
#[cfg(feature = "texture")]
mod sprite;
#[cfg(feature = "cook")]
mod steps;
#[cfg(feature = "texture")]
mod texture;

#[cfg(feature = "bitmap")]
pub use bitmap::{Bitmap, ImageUse, Shape, Surface};
pub use color::{ColorSpace, linear_to_srgb, srgb_to_linear};
#[cfg(feature = "bitmap")]
pub use fallback::Fallback;
use formats::EXTENSIONS;
#[cfg(feature = "bitmap")]
pub use formats::{ImageNotes, detect::ImageFormat};
#[cfg(feature = "bitmap")]
pub use pixel_format::PixelFormat;
#[cfg(feature = "bitmap")]
pub use rect::Rect;
pub use role::ImageRole;
#[cfg(feature = "bitmap")]
pub use sampling::Sampling;
#[cfg(feature = "texture")]
pub use sprite::Sprite;
use sutler_core::{Registry, register_kind};
#[cfg(feature = "texture")]
pub use texture::{Filter, Strip, Texture, Wrap};

/// Adds this crate's kinds. Where two read one extension, the later is its default.
pub fn register(registry: &mut Registry) {
    registry.settings::<settings::TextureSettings>();
    registry.settings::<settings::BitmapSettings>();
    registry.settings::<settings::AtlasSettings>();
    register_kind!(registry, Sprite, "sprite", EXTENSIONS, feature = "texture");
    register_kind!(registry, Texture, "texture", EXTENSIONS, feature = "texture");
    register_kind!(registry, Bitmap, "bitmap", EXTENSIONS, feature = "bitmap");
    #[cfg(feature = "bitmap")]
    for format in formats::BUILT_IN {
        format.register(registry);
    }
    #[cfg(feature = "bitmap")]
    registry.cooked::<Bitmap>().wrap(formats::report_notes);
    #[cfg(feature = "texture")]
    registry.wrap(texture::shrink).wrap_outermost(texture::select_levels).cooked::<Sprite>();
    #[cfg(feature = "bitmap")]
    registry.wrap_outermost(bitmap::select_levels);
    registry.hints("bitmap").usual_kind = Some("texture");
    #[cfg(feature = "cook")]
    steps::register(registry);
}
