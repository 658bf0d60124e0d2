//! Windows code pages, in which a BMFont can have its names and its ids.

use std::borrow::Cow;

use encoding_rs::{Encoding, UTF_8, WINDOWS_1252};

use super::MISSING;
use super::description::Description;

/// Each character set's number in Windows, its name in BMFont, and its encoding.
const CHARSETS: [(u8, &str, &str); 10] = [
    (0, "ANSI", "windows-1252"),
    (161, "GREEK", "windows-1253"),
    (162, "TURKISH", "windows-1254"),
    (163, "VIETNAMESE", "windows-1258"),
    (177, "HEBREW", "windows-1255"),
    (178, "ARABIC", "windows-1256"),
    (186, "BALTIC", "windows-1257"),
    (204, "RUSSIAN", "windows-1251"),
    (222, "THAI", "windows-874"),
    (238, "EASTEUROPE", "windows-1250"),
];

/// BMFont writes names in the system's code page and does not say which, so text that has no byte
/// order mark and is not UTF-8 is read as Windows-1252.
pub(super) fn decode(bytes: &[u8]) -> Cow<'_, str> {
    let encoding = if str::from_utf8(bytes).is_ok() { UTF_8 } else { WINDOWS_1252 };
    encoding.decode(bytes).0
}

pub(super) fn named(name: &str) -> Option<u8> {
    let known = CHARSETS.iter().find(|(_, known, _)| known.eq_ignore_ascii_case(name));
    known.map(|&(number, ..)| number).or(name.parse().ok())
}

pub(super) fn to_unicode(description: &mut Description) {
    let charset = CHARSETS.iter().find(|(number, ..)| Some(*number) == description.charset);
    let Some(encoding) = charset.and_then(|(.., label)| Encoding::for_label(label.as_bytes()))
    else {
        return;
    };
    // Some tools write code points whatever they declare.
    if description.chars.iter().any(|char| char.id > 255 && char.id != MISSING) {
        return;
    }
    let convert = |id: &mut u32| {
        let Ok(byte) = u8::try_from(*id) else { return };
        let bytes = [byte];
        let text = encoding.decode_without_bom_handling_and_without_replacement(&bytes);
        *id = text.and_then(|text| text.chars().next()).map_or(*id, u32::from);
    };
    for char in &mut description.chars {
        convert(&mut char.id);
    }
    for ((left, right), _) in &mut description.pairs {
        convert(left);
        convert(right);
    }
}
