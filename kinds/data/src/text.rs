//! A text file, whichever editor saved it.

use std::borrow::Cow;
use std::ops::Deref;

use sutler_core::{Context, Error, Kind, LoadResult, Result};

/// A text file. It dereferences to `str`.
///
/// The file is UTF-8, or UTF-16 with a byte order mark. The mark is dropped and CRLF becomes LF.
/// A byte that is not UTF-8 becomes U+FFFD, with a warning in the log.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Text(Box<str>);

impl Text {
    /// Text made in code.
    pub fn new(text: impl Into<Box<str>>) -> Self {
        Self(text.into())
    }

    /// The text.
    pub fn as_str(&self) -> &str {
        &self.0
    }
}

/// Decodes a file as [`Text`] does. `name` is for the warning about bytes that are not Unicode.
pub fn decode<'a>(bytes: &'a [u8], name: &str) -> Result<Cow<'a, str>> {
    let text = decode_keeping_crlf(bytes, name)?;
    Ok(if holds(&text, b'\r') { text.replace("\r\n", "\n").into() } else { text })
}

/// As [`decode`], but with line ends kept, so that UTF-8 is never copied.
pub fn decode_keeping_crlf<'a>(bytes: &'a [u8], name: &str) -> Result<Cow<'a, str>> {
    let decoded = match bytes {
        [0xff, 0xfe, rest @ ..] => utf16(rest, u16::from_le_bytes),
        [0xfe, 0xff, rest @ ..] => utf16(rest, u16::from_be_bytes),
        [0xef, 0xbb, 0xbf, rest @ ..] | rest => {
            str::from_utf8(rest).map(Cow::from).map_err(|_| String::from_utf8_lossy(rest))
        }
    };
    let text = decoded.unwrap_or_else(|lossy| {
        log::warn!(target: "sutler", "\"{name}\" is not all Unicode; save it as UTF-8");
        lossy
    });
    if holds(&text, 0)
        && let Some(offset) = text.find('\0')
    {
        let (line, _) = line_and_column(&text, offset);
        return Err(Error::invalid(format!(
            "line {line}: it holds zero bytes, so it is not text, or is UTF-16 without a byte order mark"
        )));
    }
    Ok(text)
}

/// With no early exit, this becomes vector code.
fn holds(text: &str, byte: u8) -> bool {
    text.bytes().fold(u8::MAX, |least, other| least.min(other ^ byte)) == 0
}

/// The error is the text with U+FFFD for what is not UTF-16.
fn utf16(bytes: &[u8], unit: fn([u8; 2]) -> u16) -> Result<Cow<'_, str>, Cow<'_, str>> {
    // An odd last byte becomes an unpaired surrogate.
    let units = bytes.chunks(2).map(|pair| pair.try_into().map_or(0xd800, unit));
    let units: Vec<_> = units.collect();
    String::from_utf16(&units).map(Cow::from).map_err(|_| String::from_utf16_lossy(&units).into())
}

/// Where a byte offset is. Both count from 1, the column in characters.
pub(crate) fn line_and_column(text: &str, offset: usize) -> (usize, usize) {
    let before = &text[..text.floor_char_boundary(offset)];
    let column = before.chars().rev().take_while(|&c| c != '\n').count();
    (before.matches('\n').count() + 1, column + 1)
}

/// A number, which may have a decimal comma. A whole one may be written as `3.0`.
pub fn number<N: std::str::FromStr>(text: &str) -> Option<N> {
    let whole = || {
        // `3,000` may mean three thousand, so it is not taken as 3.
        let (digits, fraction) = text.split_once(['.', ','])?;
        let is_zero = fraction.len() != 3 && fraction.bytes().all(|digit| digit == b'0');
        digits.parse().ok().filter(|_| is_zero)
    };
    text.replace(',', ".").parse().ok().or_else(whole)
}

impl Deref for Text {
    type Target = str;

    #[inline]
    fn deref(&self) -> &str {
        &self.0
    }
}

impl Kind for Text {
    const NAME: &'static str = "text";
    const EXTENSIONS: &'static [&'static str] = &["txt"];

    fn load(context: &mut Context<'_>) -> LoadResult<Self> {
        Ok(Self::new(decode(&context.read()?, context.body())?))
    }

    fn memory_size(&self) -> usize {
        self.len()
    }

    #[cfg(feature = "inspect")]
    fn describe(&self, facts: &mut sutler_core::Facts) {
        facts.add("lines", self.lines().count());
        facts.add("characters", self.chars().count());
    }
}
