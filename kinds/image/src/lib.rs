//! Bitmaps, textures and sprites.
//!
//! A game uses these through the `sutler` crate.

#[cfg(feature = "bitmap")]
mod bitmap;
#[cfg(all(feature = "inspect", feature = "texture"))]
pub mod canvas;
#[cfg(feature = "bitmap")]
mod rect;
#[cfg(feature = "texture")]
mod sprite;
#[cfg(feature = "texture")]
mod texture;

#[cfg(feature = "bitmap")]
pub use bitmap::{Bitmap, ColorSpace, ImageUse, PixelFormat, Shape, Surface};
#[cfg(feature = "bitmap")]
pub use rect::Rect;
#[cfg(feature = "texture")]
pub use sprite::Sprite;
use sutler_core::{Registry, register_kind};
#[cfg(feature = "texture")]
pub use texture::{Filter, Strip, Texture, Wrap};

const EXTENSIONS: &[&str] = &["png", "jpg", "jpeg", "tga", "bmp", "webp", "dds", "ktx2"];

/// Adds this crate's kinds. Where two read one extension, the later is its default.
pub fn register(registry: &mut Registry) {
    register_kind!(registry, Sprite, "sprite", EXTENSIONS, feature = "texture");
    register_kind!(registry, Texture, "texture", EXTENSIONS, feature = "texture");
    register_kind!(registry, Bitmap, "bitmap", EXTENSIONS, feature = "bitmap");
    #[cfg(feature = "bitmap")]
    registry.cooked::<Bitmap>().wrap(bitmap::report_notes);
    #[cfg(feature = "texture")]
    registry.wrap(texture::shrink).cooked::<Sprite>();
}
