//! Audio: [`Sound`], decoded whole, and [`Music`], streamed.
//!
//! Both kinds take the same two steps, so they always agree. `track` walks a file once without
//! decoding it, which proves its framing, counts its frames and notes where decoding can start.
//! `decoder` then turns any range of it into samples. A format's module supplies its half of each.

#[cfg(any(feature = "ogg", feature = "flac"))]
mod comments;
mod decoder;
#[cfg(feature = "flac")]
mod flac;
mod input;
#[cfg(feature = "mp3")]
mod mp3;
mod music;
#[cfg(feature = "ogg")]
mod ogg;
#[cfg(any(feature = "wav", feature = "ogg", feature = "mp3"))]
mod sample;
#[cfg(any(feature = "ogg", feature = "mp3", feature = "flac"))]
mod seek_table;
mod sound;
mod stream;
mod tags;
mod track;
#[cfg(feature = "ogg")]
mod vorbis;
#[cfg(feature = "wav")]
mod wav;
#[cfg(feature = "inspect")]
mod waveform;

pub use music::Music;
pub use sound::Sound;
pub use stream::{Looping, MusicStream};

use sutler_core::{Error, ErrorKind, Result};

fn invalid(cause: impl std::fmt::Display) -> Error {
    Error::new(ErrorKind::Invalid, cause)
}

fn unsupported(what: impl std::fmt::Display) -> Error {
    Error::new(ErrorKind::Unsupported, format!("{what} is not supported"))
}

/// A fault of the file that the scan made up for. The cause follows the file's name.
fn finding(cause: impl std::fmt::Display) -> Error {
    invalid(cause).with_remedy("listen for what may be missing, and encode it again")
}

#[cfg(any(feature = "wav", feature = "mp3", feature = "flac"))]
fn wrong_length(stated: u64, held: u64, units: &str) -> Error {
    let doubt = if held < stated { ", so it may be cut short" } else { "" };
    finding(format!("says that it has {stated} {units}, and holds {held}{doubt}"))
}

fn cut_short(detail: impl std::fmt::Display) -> Error {
    invalid(format!("the file is cut short: {detail}"))
}
