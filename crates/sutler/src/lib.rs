//! An asset system for games on any engine.
//!
//! A game names an asset; Sutler finds it, loads it by priority off the frame thread, and shares
//! it. Its goals, in order:
//!
//! 1. **Never hurt the game.** Every request ends, in a value or an [`Error`]. The frame thread
//!    waits only when it asks to.
//! 2. **Load fast.**
//! 3. **Be a library:** no engine, no async runtime and no required global.
//! 4. **Behave the same** on every operating system.
//!
//! ```
//! use sutler::{Assets, Bytes, Key, Priority, vfs::Memory};
//!
//! const INTRO: Key<Bytes> = Key::new("story/intro.bin");
//!
//! # let files = Memory::new("game");
//! # files.insert("story/intro.bin", "Once")?;
//! # files.insert("story/ending.bin", "Fin")?;
//! let assets = Assets::builder().mount(files).build()?; // or Assets::open("assets")?
//!
//! let intro = assets.load(INTRO)?; // blocks
//! assert_eq!(intro.read().len(), 4);
//!
//! let ending = assets.request::<Bytes>("story/ending.bin", Priority::LOW); // does not
//! loop {
//!     assets.update();
//!     if let Some(ending) = ending.ready() {
//!         assert_eq!(&ending.read()[..], b"Fin");
//!         break;
//!     }
//! }
//! # Ok::<(), sutler::Error>(())
//! ```
//!
//! Start at [`Assets`]. To load a type of your own, see [`Kind`]; to add a format to a kind that
//! exists, see [`Builder::format`].

mod assets;
mod builder;
pub mod settings;

pub use assets::Assets;
pub use builder::Builder;
pub use settings::{BuildSettings, GpuFamily, ProjectSettings};
#[cfg(any(feature = "animation", feature = "aseprite"))]
pub use sutler_2d::{Animation, animation};
#[cfg(feature = "component")]
pub use sutler_2d::{Component, component};
#[cfg(feature = "ldtk")]
pub use sutler_2d::{Ldtk, ldtk};
#[cfg(feature = "sound")]
pub use sutler_audio::{Looping, Music, MusicStream, Sound};
pub use sutler_core::*;
pub use sutler_data::Bytes;
#[cfg(any(feature = "json", feature = "ron", feature = "toml"))]
pub use sutler_data::Data;
#[cfg(feature = "text")]
pub use sutler_data::Text;
#[cfg(feature = "xml")]
pub use sutler_data::{Element, Xml};
#[cfg(feature = "shader")]
pub use sutler_data::{Shader, ShaderLanguage, ShaderStage};
#[cfg(any(feature = "bmfont", feature = "truetype"))]
pub use sutler_font::{Font, font};
#[cfg(feature = "bitmap")]
pub use sutler_image::{
    Bitmap, ColorSpace, Fallback, ImageFormat, ImageNotes, ImageRole, ImageUse, PixelFormat, Rect,
    Sampling, Shape, Surface, linear_to_srgb, srgb_to_linear,
};
#[cfg(feature = "texture")]
pub use sutler_image::{Filter, Sprite, Strip, Texture, Wrap};
#[cfg(feature = "scene")]
pub use sutler_scene::{Geometry, Scene, StreamedScene, scene};
#[cfg(feature = "embed")]
pub use sutler_vfs::embed;

/// An engine's copies of assets, such as textures on a GPU. See [`sutler_core::Device`].
pub type Device<E> = sutler_core::Device<E, Assets>;

/// Has the manual's examples compiled and run as tests.
#[cfg(all(doctest, feature = "full"))]
#[doc = include_str!("../../../README.md")]
#[doc = include_str!("../../../docs/start.md")]
#[doc = include_str!("../../../docs/migrating.md")]
#[doc = include_str!("../../../docs/loading.md")]
#[doc = include_str!("../../../docs/memory.md")]
#[doc = include_str!("../../../docs/prefetch.md")]
#[doc = include_str!("../../../docs/reloading.md")]
#[doc = include_str!("../../../docs/settings.md")]
#[doc = include_str!("../../../docs/images.md")]
#[doc = include_str!("../../../docs/audio.md")]
#[doc = include_str!("../../../docs/2d.md")]
#[doc = include_str!("../../../docs/3d.md")]
#[doc = include_str!("../../../docs/models.md")]
#[doc = include_str!("../../../docs/materials.md")]
#[doc = include_str!("../../../docs/fonts.md")]
#[doc = include_str!("../../../docs/data.md")]
#[doc = include_str!("../../../docs/files.md")]
#[doc = include_str!("../../../docs/protection.md")]
#[doc = include_str!("../../../docs/devices.md")]
#[doc = include_str!("../../../docs/streaming.md")]
#[doc = include_str!("../../../docs/platforms.md")]
#[doc = include_str!("../../../docs/extending.md")]
struct Manual;
