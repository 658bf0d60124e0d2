//! The text of a scene's file. Exporters end it with zero bytes, and write names in their system's
//! code page, which the older formats do not state.

use std::borrow::Cow;

use encoding_rs::{
    BIG5, EUC_KR, Encoding, GBK, SHIFT_JIS, UTF_8, WINDOWS_1250, WINDOWS_1251, WINDOWS_1252,
};
use sutler_core::vfs::Path;
use sutler_core::{Context, ErrorKind, Result};
use sutler_data::text::decode_keeping_crlf;

use super::report::Report;

/// What DOS programs end a file with.
const END_OF_FILE: u8 = 0x1a;

/// A file's text, with its line ends as they are.
pub(crate) fn decode<'a>(bytes: &'a [u8], file: &str, report: &mut Report) -> Result<Cow<'a, str>> {
    let bytes = without_padding(bytes, file, report);
    if Encoding::for_bom(bytes).is_some() || encoding_of(bytes) == UTF_8 {
        return decode_keeping_crlf(bytes, file);
    }
    // Each line is decoded by itself, as an editor that saves UTF-8 may have added some.
    let (mut text, mut first) = (String::with_capacity(bytes.len()), None);
    for (number, line) in bytes.split_inclusive(|&byte| byte == b'\n').enumerate() {
        if encoding_of(line) != UTF_8 && !line.trim_ascii_start().starts_with(b"#") {
            first.get_or_insert(number + 1);
        }
        text.push_str(&decode_keeping_crlf(name(line).as_bytes(), file)?);
    }
    if let Some(line) = first {
        report.repair(format!(
            "has text that is not UTF-8 from line {line} of \"{file}\", which is read as Windows-1252"
        ));
    }
    Ok(text.into())
}

/// Decodes a name or a line as UTF-8 if it is that, and otherwise as Windows-1252.
pub(crate) fn name(bytes: &[u8]) -> Cow<'_, str> {
    encoding_of(bytes).decode_without_bom_handling(bytes).0
}

/// Windows-1252 has a character for every byte, so a name can be read again in another code page.
fn encoding_of(bytes: &[u8]) -> &'static Encoding {
    if Encoding::utf8_valid_up_to(bytes) == bytes.len() { UTF_8 } else { WINDOWS_1252 }
}

/// The bytes before any zeros or end-of-file marks that they end in.
fn without_padding<'a>(bytes: &'a [u8], file: &str, report: &mut Report) -> &'a [u8] {
    let is_text = |byte: &u8| !matches!(*byte, 0 | END_OF_FILE) && !byte.is_ascii_whitespace();
    let is_wide = Encoding::for_bom(bytes).is_some_and(|(encoding, _)| encoding != UTF_8);
    let unit = if is_wide { 2 } else { 1 };
    let Some(last) = bytes.iter().rposition(is_text) else { return bytes };
    let (text, rest) = bytes.split_at((last + 1).next_multiple_of(unit).min(bytes.len()));
    if rest.chunks(unit).all(|character| character.iter().any(u8::is_ascii_whitespace)) {
        return bytes;
    }
    report.repair(format!("has padding after the text of \"{file}\", which is passed over"));
    text
}

/// Finds the file that a scene refers to, and gives the reference as it led there. Only the files
/// can tell which code page a name was in, so one that is not found is tried in the other usual ones.
pub(crate) fn resolve(
    reference: &str,
    referrers: &[&Path],
    context: &mut Context<'_>,
) -> Result<(Path, String)> {
    let error = match context.resolve_among(referrers, &[], reference) {
        Ok(path) => return Ok((path, reference.to_owned())),
        Err(error) => error,
    };
    let (bytes, _, is_other_script) = WINDOWS_1252.encode(reference);
    let is_missing = matches!(error.kind(), ErrorKind::NotFound | ErrorKind::BadDescriptor);
    if !is_missing || is_other_script || reference.is_ascii() {
        return Err(error);
    }
    for encoding in [WINDOWS_1250, WINDOWS_1251, SHIFT_JIS, GBK, BIG5, EUC_KR] {
        if let Some(other) = encoding.decode_without_bom_handling_and_without_replacement(&bytes)
            && let Ok(path) = context.resolve_among(referrers, &[], &other)
        {
            return Ok((path, other.into_owned()));
        }
    }
    Err(error)
}
