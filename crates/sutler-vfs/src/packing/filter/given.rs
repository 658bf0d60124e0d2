//! Knows the very keys that sign and encrypt an output. An encryption key may be any bytes.

use memchr::memmem;

/// A shorter key could be part of an innocent text, so only a copy of it counts.
const MIN_QUOTED_LEN: usize = 16;

/// Each key's bytes, and their [`normal`] form without the words that start a key file.
#[derive(Clone, Default, Hash)]
pub(super) struct GivenKeys(Vec<(Vec<u8>, Vec<u8>)>);

impl GivenKeys {
    #[cfg(feature = "crypto")]
    pub(super) fn add(&mut self, secret: &[u8]) {
        let text = normal(secret);
        let text = text.strip_prefix(crate::store::keys::ENCRYPTION.as_bytes()).unwrap_or(&text);
        self.0.push((secret.to_vec(), text.trim_ascii().to_vec()));
    }

    pub(super) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// The most bytes that a key takes, as UTF-16 with CRLF. It is even.
    pub(super) fn reach(&self) -> usize {
        self.0.iter().map(|(bytes, _)| 4 * bytes.len() + 64).max().unwrap_or(0)
    }

    /// Whether a whole file is a key, however an editor has saved it.
    pub(super) fn is_copy(&self, content: &[u8]) -> bool {
        if content.len() > self.reach() {
            return false;
        }
        let text = normal(content);
        self.0.iter().any(|(bytes, own)| bytes == content || (!text.is_empty() && *own == text))
    }

    /// Whether a key has been pasted into a text.
    pub(super) fn is_in(&self, content: &[u8]) -> bool {
        let mut keys = self.0.iter().filter(|(_, own)| own.len() >= MIN_QUOTED_LEN).peekable();
        if keys.peek().is_none() {
            return false;
        }
        let text = normal(content);
        keys.any(|(_, own)| memmem::find(&text, own).is_some())
    }
}

/// Text without what an editor may change: its encoding, line ends, case and outer spaces.
pub(super) fn normal(bytes: &[u8]) -> Vec<u8> {
    let decode = |units: &[u8], unit: fn([u8; 2]) -> u16| {
        let units: Vec<_> = units.as_chunks().0.iter().copied().map(unit).collect();
        String::from_utf16_lossy(&units).into_bytes()
    };
    let mut text = match bytes {
        [0xff, 0xfe, units @ ..] => decode(units, u16::from_le_bytes),
        [0xfe, 0xff, units @ ..] => decode(units, u16::from_be_bytes),
        [0xef, 0xbb, 0xbf, text @ ..] | text => text.to_vec(),
    };
    // The zeros are those of UTF-16 that has no mark, or whose mark was in an earlier piece.
    if memchr::memchr2(0, b'\r', &text).is_some() {
        text.retain(|byte| !matches!(byte, 0 | b'\r'));
    }
    text.trim_ascii().to_ascii_lowercase()
}
