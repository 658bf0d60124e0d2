//! The built-in kinds. Each is written against the public loader API alone.

#[cfg(feature = "animation")]
pub mod animation;
#[cfg(feature = "aseprite")]
mod aseprite;
#[cfg(any(feature = "animation", feature = "scene"))]
mod attributes;
#[cfg(any(feature = "flac", feature = "mp3", feature = "ogg", feature = "wav"))]
mod audio;
#[cfg(feature = "bitmap")]
mod bitmap;
mod bytes;
#[cfg(all(
    feature = "inspect",
    any(feature = "animation", feature = "font", feature = "ldtk", feature = "scene")
))]
#[cfg_attr(not(feature = "animation"), allow(dead_code))]
mod canvas;
#[cfg(feature = "component")]
pub mod component;
#[cfg(feature = "data")]
mod data;
#[cfg(feature = "font")]
pub mod font;
#[cfg(feature = "ldtk")]
pub mod ldtk;
#[cfg(any(
    feature = "bitmap",
    feature = "flac",
    feature = "mp3",
    feature = "ogg",
    feature = "wav"
))]
mod lfs;
#[cfg(any(feature = "animation", feature = "font", feature = "ldtk", feature = "scene"))]
mod rect;
#[cfg(feature = "scene")]
pub mod scene;
#[cfg(feature = "shader")]
mod shader;
#[cfg(feature = "text")]
mod text;
#[cfg(feature = "texture")]
mod texture;
#[cfg(feature = "xml")]
mod xml;

#[cfg(feature = "animation")]
pub use animation::Animation;
#[cfg(any(feature = "flac", feature = "mp3", feature = "ogg", feature = "wav"))]
pub use audio::{Looping, Music, MusicStream, Sound};
#[cfg(feature = "bitmap")]
pub use bitmap::{Bitmap, ColorSpace, PixelFormat, Shape, Surface};
pub use bytes::Bytes;
#[cfg(feature = "component")]
pub use component::Component;
#[cfg(feature = "data")]
pub use data::Data;
#[cfg(feature = "font")]
pub use font::Font;
#[cfg(feature = "ldtk")]
pub use ldtk::Ldtk;
#[cfg(any(feature = "animation", feature = "font", feature = "ldtk", feature = "scene"))]
pub use rect::Rect;
#[cfg(feature = "scene")]
pub use scene::{Geometry, Scene};
#[cfg(feature = "shader")]
pub use shader::{Shader, ShaderLanguage, ShaderStage};
#[cfg(feature = "text")]
pub use text::Text;
#[cfg(feature = "texture")]
pub use texture::{Filter, Texture, Wrap};
#[cfg(feature = "xml")]
pub use xml::{Element, Xml};

use crate::Builder;

/// Where two kinds read one extension, the first here is its default.
const BUILT_IN: &[fn(Builder) -> Builder] = &[
    Builder::kind::<Bytes>,
    #[cfg(feature = "bitmap")]
    Builder::kind::<Bitmap>,
    #[cfg(feature = "texture")]
    Builder::kind::<Texture>,
    #[cfg(any(feature = "flac", feature = "mp3", feature = "ogg", feature = "wav"))]
    Builder::kind::<Sound>,
    #[cfg(any(feature = "flac", feature = "mp3", feature = "ogg", feature = "wav"))]
    Builder::kind::<Music>,
    #[cfg(feature = "text")]
    Builder::kind::<Text>,
    #[cfg(feature = "xml")]
    Builder::kind::<Xml>,
    #[cfg(feature = "data")]
    Builder::kind::<Data>,
    #[cfg(feature = "shader")]
    Builder::kind::<Shader>,
    #[cfg(feature = "animation")]
    Builder::kind::<Animation>,
    #[cfg(feature = "aseprite")]
    aseprite::register,
    #[cfg(feature = "ldtk")]
    Builder::kind::<Ldtk>,
    #[cfg(feature = "component")]
    Builder::kind::<Component>,
    #[cfg(feature = "scene")]
    scene::register,
    #[cfg(feature = "font")]
    Builder::kind::<Font>,
];

impl Default for Builder {
    fn default() -> Self {
        BUILT_IN.iter().rev().fold(Self::bare(), |builder, register| register(builder))
    }
}
