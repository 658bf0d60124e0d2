//! Sounds, which are decoded whole, and music, which is streamed.
//!
//! A game uses these through the `sutler` crate.
//!
//! Both kinds take the same two steps, so they always agree. `track` scans a file once without
//! decoding it, which checks its framing, counts its frames and notes where decoding can start.
//! `decoder` then turns any range of it into samples. Each format supplies its half of both.

#[cfg(feature = "sound")]
mod formats;
#[cfg(feature = "sound")]
mod music;
#[cfg(all(feature = "sound", feature = "inspect"))]
mod preview;
#[cfg(feature = "sound")]
mod sound;
#[cfg(feature = "sound")]
mod track;

#[cfg(feature = "sound")]
pub use self::{music::Looping, music::Music, music::MusicStream, sound::Sound};
use sutler_core::{Registry, register_kind};

/// The same whatever the features, so that a file is always of one kind.
const EXTENSIONS: &[&str] = &["wav", "ogg", "oga", "mp3", "flac"];

/// Adds this crate's kinds. Where two read one extension, the later is its default.
pub fn register(registry: &mut Registry) {
    register_kind!(registry, Music, "music", EXTENSIONS, feature = "sound");
    register_kind!(registry, Sound, "sound", EXTENSIONS, feature = "sound");
    registry.hints("sound").foreign_formats = &[
        ("AAC", &["aac", "m4a"], "ogg"),
        ("AIFF", &["aif", "aiff"], "ogg"),
        ("Opus", &["opus"], "ogg"),
        ("Windows Media", &["wma"], "ogg"),
    ];
    // The headers that a stream reads are enough to find a fault.
    for kind in ["music", "sound"] {
        let hints = registry.hints(kind);
        hints.build_as = Some("music");
        hints.load_memory = Some(|_, _| Some(0));
    }
}
