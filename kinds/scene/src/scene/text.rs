//! The text of a scene's file. Exporters end it with zero bytes, and write names in their system's
//! code page, which the older formats do not state.

use std::borrow::Cow;

use encoding_rs::{
    BIG5, EUC_KR, Encoding, GBK, SHIFT_JIS, UTF_8, WINDOWS_1250, WINDOWS_1251, WINDOWS_1252,
};

use super::remarks::Remarks;
use sutler_core::vfs::Path;
use sutler_core::{Context, ErrorKind, Result};
use sutler_data::text::decode_as_it_is;

/// What DOS programs end a file with.
const END_OF_FILE: u8 = 0x1a;

/// A file's text, with its line ends as they are.
pub(super) fn decode<'a>(
    bytes: &'a [u8],
    file: &str,
    remarks: &mut Remarks,
) -> Result<Cow<'a, str>> {
    let bytes = without_padding(bytes, file, remarks);
    if !has_legacy_bytes(bytes) {
        return decode_as_it_is(bytes, UTF_8, file);
    }
    // By the line, as an editor that saves UTF-8 may have added to an exporter's file.
    let (mut text, mut first) = (String::with_capacity(bytes.len()), None);
    for (number, line) in bytes.split_inclusive(|&byte| byte == b'\n').enumerate() {
        let encoding = encoding_of(line);
        if encoding != UTF_8 && !line.trim_ascii_start().starts_with(b"#") {
            first.get_or_insert(number + 1);
        }
        text.push_str(&decode_as_it_is(line, encoding, file)?);
    }
    if let Some(line) = first {
        remarks.repair(format!(
            "has text that is not UTF-8 from line {line} of \"{file}\", which is read as Windows-1252"
        ));
    }
    Ok(text.into())
}

/// A name from a binary file or from a URI's escapes.
pub(super) fn name(bytes: &[u8]) -> Cow<'_, str> {
    encoding_of(bytes).decode_without_bom_handling(bytes).0
}

/// Windows-1252 has a character for every byte, so a name can be read again in another code page.
fn encoding_of(bytes: &[u8]) -> &'static Encoding {
    if Encoding::utf8_valid_up_to(bytes) == bytes.len() { UTF_8 } else { WINDOWS_1252 }
}

pub(super) fn has_legacy_bytes(bytes: &[u8]) -> bool {
    Encoding::for_bom(bytes).is_none() && encoding_of(bytes) != UTF_8
}

/// The bytes before any zeros or end-of-file marks that they end in.
pub(super) fn without_padding<'a>(bytes: &'a [u8], file: &str, remarks: &mut Remarks) -> &'a [u8] {
    let is_text = |byte: &u8| !matches!(*byte, 0 | END_OF_FILE) && !byte.is_ascii_whitespace();
    let is_wide = Encoding::for_bom(bytes).is_some_and(|(encoding, _)| encoding != UTF_8);
    let unit = if is_wide { 2 } else { 1 };
    let Some(last) = bytes.iter().rposition(is_text) else { return bytes };
    let (text, rest) = bytes.split_at((last + 1).next_multiple_of(unit).min(bytes.len()));
    if rest.chunks(unit).all(|character| character.iter().any(u8::is_ascii_whitespace)) {
        return bytes;
    }
    remarks.repair(format!("has padding after the text of \"{file}\", which is passed over"));
    text
}

/// Finds the file that a scene refers to, and gives the reference as it led there. Only the files
/// can tell which code page a name was in, so one that is not found is tried in the other usual ones.
pub(super) fn resolve(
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
