//! The built-in kinds. Each is written against the public loader API alone.

#[cfg(any(feature = "flac", feature = "mp3", feature = "ogg", feature = "wav"))]
mod audio;
#[cfg(feature = "bitmap")]
mod bitmap;
mod bytes;
#[cfg(feature = "text")]
mod text;
#[cfg(feature = "texture")]
mod texture;
#[cfg(feature = "xml")]
mod xml;

#[cfg(any(feature = "flac", feature = "mp3", feature = "ogg", feature = "wav"))]
pub use audio::{Looping, Music, MusicStream, Sound};
#[cfg(feature = "bitmap")]
pub use bitmap::{Bitmap, ColorSpace, PixelFormat, Shape, Surface};
pub use bytes::Bytes;
#[cfg(feature = "text")]
pub use text::Text;
#[cfg(feature = "texture")]
pub use texture::Texture;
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
];

impl Default for Builder {
    fn default() -> Self {
        BUILT_IN.iter().rev().fold(Self::bare(), |builder, register| register(builder))
    }
}
