//! Sounds, which are decoded whole, and music, which is streamed.
//!
//! A game uses these through the `sutler` crate.

#[cfg(feature = "sound")]
mod audio;

#[cfg(feature = "sound")]
pub use audio::{Looping, Music, MusicStream, Sound};
use sutler_core::{Registry, register_kind};

const EXTENSIONS: &[&str] = &["wav", "ogg", "oga", "mp3", "flac"];

/// Adds this crate's kinds. Where two read one extension, the later is its default.
pub fn register(registry: &mut Registry) {
    register_kind!(registry, Music, "music", EXTENSIONS, feature = "sound");
    register_kind!(registry, Sound, "sound", EXTENSIONS, feature = "sound");
}
