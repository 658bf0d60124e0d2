//! A text file, whichever editor saved it.

use std::borrow::Cow;
use std::ops::Deref;

use encoding_rs::{Encoding, UTF_8};

use sutler_core::{Context, Error, ErrorKind, Kind, LoadResult, Result};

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

/// Decodes a file as its byte order mark says or, with none, as `encoding`. CRLF becomes LF.
pub fn decode<'a>(
    bytes: &'a [u8],
    encoding: &'static Encoding,
    name: &str,
) -> Result<Cow<'a, str>> {
    let text = decode_as_it_is(bytes, encoding, name)?;
    Ok(if text.contains('\r') { text.replace("\r\n", "\n").into() } else { text })
}

/// The same with its line ends kept, which copies no UTF-8.
pub fn decode_as_it_is<'a>(
    bytes: &'a [u8],
    encoding: &'static Encoding,
    name: &str,
) -> Result<Cow<'a, str>> {
    let (text, encoding, had_errors) = encoding.decode(bytes);
    if let Some(at) = text.find('\0') {
        let line = text[..at].matches('\n').count() + 1;
        let cause = format!(
            "line {line}: it holds zero bytes, so it is not text, or is UTF-16 without a byte order mark"
        );
        return Err(Error::new(ErrorKind::Invalid, cause));
    }
    if had_errors {
        log::warn!(target: "sutler", "\"{name}\" is not all {}; save it as UTF-8", encoding.name());
    }
    Ok(text)
}

/// A number, which may have a decimal comma. A whole one may be written as `3.0`.
pub fn number<N: std::str::FromStr>(text: &str) -> Option<N> {
    let whole = || {
        // Three zeros may be thousands.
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
        Ok(Self::new(decode(&context.read()?, UTF_8, context.body())?))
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
