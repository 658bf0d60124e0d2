//! The lines of an OBJ or MTL file.

use sutler_core::{Error, Result};

use crate::import::numbers::{leading_real, quote};

/// A keyword and what follows it.
#[derive(Clone, Copy)]
pub(super) struct Statement<'a> {
    pub(super) line: usize,
    /// Without spaces at its ends. A name can hold a `#`, so comments are left on.
    pub(super) rest: &'a str,
}

/// A word that is one number.
#[inline]
pub(super) fn real(word: &str) -> Option<f32> {
    let (number, len) = leading_real(word.as_bytes(), true)?;
    (len == word.len()).then_some(number)
}

/// Calls `each` with every statement and its keyword in lower case. Lines can end in LF, CRLF or
/// CR, and one that ends in a backslash goes on in the next.
pub(super) fn read(
    text: &str,
    mut each: impl FnMut(&[u8], Statement<'_>) -> Result<()>,
) -> Result<()> {
    let (mut start, mut line, mut joined) = (0, 0, String::new());
    for end in memchr::memchr2_iter(b'\n', b'\r', text.as_bytes()).chain([text.len(); 2]) {
        let mut content = text[start.min(end)..end].trim_ascii();
        let is_second_half =
            start == end && text.as_bytes()[end.saturating_sub(1)..].starts_with(b"\r\n");
        start = end + 1;
        if is_second_half && end > 0 {
            continue;
        }
        line += 1;
        if let Some(first) = content.strip_suffix('\\').filter(|first| !first.contains('#')) {
            joined.extend([first, " "]);
            continue;
        }
        if !joined.is_empty() {
            joined.push_str(content);
            content = &joined;
        }
        let len =
            content.bytes().position(|byte| byte.is_ascii_whitespace()).unwrap_or(content.len());
        let mut keyword = [0; 16];
        // Longer than any that is known, so one that is cut here stays unknown.
        let keyword = &mut keyword[..len.min(16)];
        for (to, from) in keyword.iter_mut().zip(content.bytes()) {
            *to = from.to_ascii_lowercase();
        }
        each(keyword, Statement { line, rest: content[len..].trim_ascii() })?;
        joined.clear();
    }
    Ok(())
}

impl<'a> Statement<'a> {
    /// The rest, less a comment whose `#` stands alone, as that in `Material #25` does not.
    pub(super) fn name(self) -> &'a str {
        let is_alone = |&(at, _): &(usize, _)| {
            self.rest[..at].ends_with([' ', '\t']) && self.rest[at + 1..].starts_with([' ', '\t'])
        };
        self.rest
            .match_indices('#')
            .find(is_alone)
            .map_or(self.rest, |(at, _)| self.rest[..at].trim_ascii())
    }

    /// Those before any comment.
    pub(super) fn words(self) -> impl Iterator<Item = &'a str> {
        let end = memchr::memchr(b'#', self.rest.as_bytes())
            .filter(|&at| !self.rest[..at].ends_with('.'));
        self.rest[..end.unwrap_or(self.rest.len())].split_ascii_whitespace()
    }

    /// Up to `N` numbers, with zeros after them, and how many there are.
    pub(super) fn numbers<const N: usize>(self, min: usize) -> Result<([f32; N], usize)> {
        let (mut numbers, mut count) = ([0.0; N], 0);
        for (number, word) in numbers.iter_mut().zip(self.words()) {
            let parsed = real(word).or_else(|| real(word.strip_suffix(',')?));
            *number = parsed
                .ok_or_else(|| self.error(format!("{} is not a number", quote(word.as_bytes()))))?;
            count += 1;
        }
        if count < min {
            return Err(self.error(format!("it has {count} numbers, and needs {min}")));
        }
        Ok((numbers, count))
    }

    pub(super) fn error(self, cause: impl std::fmt::Display) -> Error {
        Error::invalid(format!("line {}: {cause}", self.line))
    }
}
