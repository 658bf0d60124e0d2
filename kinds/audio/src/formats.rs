//! Recognises a file's format by its content, and has that format's module scan it.
//! The errors and warnings that every format words alike are here too.

#[cfg(any(feature = "ogg", feature = "flac"))]
mod comments;
#[cfg(feature = "flac")]
mod flac;
#[cfg(feature = "mp3")]
mod mp3;
#[cfg(feature = "ogg")]
mod ogg;
mod sample;
#[cfg(any(feature = "ogg", feature = "mp3", feature = "flac"))]
mod seek_table;
mod tags;
#[cfg(feature = "ogg")]
mod vorbis;
#[cfg(feature = "wav")]
mod wav;

use sutler_core::{Error, Result};

use crate::track::Track;
use crate::track::input::Input;

#[cfg_attr(not(feature = "wav"), allow(unused, clippy::ptr_arg, reason = "there may be no format"))]
pub(crate) fn scan(input: &mut Input, warnings: &mut Vec<Error>) -> Result<Track> {
    if input.size() == 0 {
        return Err(Error::invalid("the file is empty"));
    }
    let is_tagged = tags::id3v2_len(input.at(0, tags::HEADER_LEN)?).is_some();
    let start = if is_tagged { tags::skip(input, 0)? } else { 0 };
    if start >= input.size() {
        return Err(cut_short("no audio follows its ID3 tag"));
    }

    macro_rules! scan_as {
        ($feature:literal, $scan:expr) => {{
            #[cfg(feature = $feature)]
            return $scan;
            #[cfg(not(feature = $feature))]
            return Err(Error::unsupported(concat!("it needs sutler's `", $feature, "` feature")));
        }};
    }
    let magic = input.at(start, 32)?;
    sutler_core::lfs::refuse_pointer(magic)?;
    if let Some(name) = foreign_format(magic) {
        return Err(not_supported(name));
    }
    match magic.first_chunk() {
        Some(b"RIFF" | b"RF64" | b"BW64") => scan_as!("wav", wav::scan(input, start, warnings)),
        Some(b"OggS") => scan_as!("ogg", ogg::scan(input, start, warnings)),
        Some(b"fLaC") => scan_as!("flac", flac::scan(input, start, warnings)),
        #[cfg(not(feature = "mp3"))]
        Some([0xff, 0xe0..=0xff, ..]) => scan_as!("mp3", ()),
        _ => {}
    }
    // MP3 has no signature, so it is tried last.
    #[cfg(feature = "mp3")]
    if let Some(track) = mp3::scan(input, start..input.size(), false, warnings)? {
        return Ok(track);
    }
    Err(Error::invalid("not a WAV, Ogg Vorbis, MP3 or FLAC file"))
}

fn foreign_format(magic: &[u8]) -> Option<&'static str> {
    const SIGNATURES: &[(usize, &[u8], &str)] = &[
        (0, b"RIFX", "big-endian WAV (RIFX)"),
        (0, b"riff", "Wave64"),
        (8, b"AIF", "AIFF"),
        (8, b"XWMA", "xWMA"),
        (4, b"ftyp", "MP4 (AAC or ALAC)"),
        (0, b"\xff\xf1", "AAC"),
        (0, b"\xff\xf9", "AAC"),
        (0, b"\x1a\x45\xdf\xa3", "Matroska or WebM"),
        (0, b"\x30\x26\xb2\x75", "Windows Media Audio"),
        (0, b"caff", "Core Audio Format"),
        (0, b".snd", "Sun AU"),
        (0, b"wvpk", "WavPack"),
        (0, b"qoaf", "QOA"),
        (0, b"MThd", "MIDI"),
        (0, b"IMPM", "tracker music (IT)"),
        (0, b"Extended Module", "tracker music (XM)"),
    ];
    let found = |at: usize, signature| magic.get(at..).is_some_and(|m| m.starts_with(signature));
    SIGNATURES.iter().find(|(at, signature, _)| found(*at, signature)).map(|entry| entry.2)
}

fn not_supported(what: impl std::fmt::Display) -> Error {
    Error::unsupported(format!("{what} is not supported"))
}

/// A defect that the scan worked around. In the message, `cause` follows the file's name.
#[cfg_attr(not(feature = "wav"), allow(dead_code, reason = "there may be no format"))]
fn warning(cause: impl std::fmt::Display) -> Error {
    Error::invalid(cause).with_remedy("listen for what may be missing, and encode it again")
}

#[cfg(any(feature = "wav", feature = "mp3", feature = "flac"))]
fn wrong_length(stated: u64, held: u64, units: &str) -> Error {
    let hint = if held < stated { ", so it may be cut short" } else { "" };
    warning(format!("says that it has {stated} {units}, and holds {held}{hint}"))
}

pub(crate) fn cut_short(detail: impl std::fmt::Display) -> Error {
    Error::invalid(format!("the file is cut short: {detail}"))
}
