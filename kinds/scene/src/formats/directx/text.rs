//! The text encoding.

use sutler_core::{Error, Result};

use super::tokens::{Child, Tokens};
use crate::import::numbers::{leading_integer, leading_real, quote};

pub(super) struct Text<'a> {
    whole: &'a [u8],
    rest: &'a [u8],
    has_decimal_commas: bool,
    has_unread: bool,
}

impl<'a> Text<'a> {
    pub(super) fn new(whole: &'a [u8]) -> Self {
        // Commas also separate numbers, but no number after one of those starts with three zeros.
        let has_zeros = |text: &[u8]| {
            memchr::memmem::find_iter(text, b",000")
                .any(|at| text[..at].last().is_some_and(u8::is_ascii_digit))
        };
        let lines = whole.split(|byte| matches!(byte, b'\n' | b'\r'));
        let mut outside_comments =
            lines.filter_map(|line| line.split(|byte| b"#/\"".contains(byte)).next());
        let has_decimal_commas = has_zeros(whole) && outside_comments.any(has_zeros);
        Self { whole, rest: whole, has_decimal_commas, has_unread: false }
    }

    /// Passes over spaces, separators, comments and GUIDs, and gives the byte after them.
    #[inline]
    fn peek(&mut self) -> Option<u8> {
        loop {
            match self.rest {
                [..=b' ' | b',' | b';', rest @ ..] => self.rest = rest,
                [b'#', ..] | [b'/', b'/', ..] => {
                    _ = self.take_until(|byte| matches!(byte, b'\n' | b'\r'))
                }
                [b'<', ..] => _ = self.enclosed(b'>'),
                rest => return rest.first().copied(),
            }
        }
    }

    fn take_until(&mut self, is_end: impl Fn(u8) -> bool) -> &'a [u8] {
        let taken;
        let len = self.rest.iter().position(|&byte| is_end(byte)).unwrap_or(self.rest.len());
        (taken, self.rest) = self.rest.split_at(len);
        taken
    }

    /// What lies between the next byte and `close`.
    fn enclosed(&mut self, close: u8) -> Result<&'a [u8]> {
        self.rest = &self.rest[1..];
        let inside = self.take_until(|byte| byte == close);
        self.rest = self.rest.get(1..).ok_or_else(|| self.truncated())?;
        Ok(inside)
    }

    fn unexpected(&self, wanted: &str) -> Error {
        match self.rest {
            [] => self.truncated(),
            rest => self.error(&format!("{} is where {wanted} should be", quote(rest))),
        }
    }
}

fn name(bytes: &[u8]) -> String {
    String::from_utf8_lossy(bytes.trim_ascii()).into_owned()
}

impl Tokens for Text<'_> {
    fn child(&mut self) -> Result<Child> {
        loop {
            match self.peek() {
                None => return Ok(Child::End),
                Some(b'}') => {
                    self.rest = &self.rest[1..];
                    return Ok(Child::Close);
                }
                Some(b'{') => {
                    let inside = self.enclosed(b'}')?;
                    return Ok(Child::Reference(name(
                        inside.split(|byte| b"<;".contains(byte)).next().unwrap_or(inside),
                    )));
                }
                Some(b'"') => {
                    self.keep_source();
                    self.enclosed(b'"')?;
                }
                Some(first) => {
                    let word = self.take_until(|byte| byte <= b' ' || b",;{}".contains(&byte));
                    if !first.is_ascii_alphabetic() {
                        self.keep_source();
                        continue;
                    }
                    // Names are not meant to have spaces, and exporters' do.
                    self.peek();
                    let own = self.take_until(|byte| b"{}\n\r".contains(&byte));
                    if self.peek() != Some(b'{') {
                        return Err(self.unexpected(&format!("the '{{' of {}", quote(word))));
                    }
                    self.rest = &self.rest[1..];
                    let own = own.split(|&byte| byte == b'<').next().unwrap_or(own);
                    let own = &own[..memchr::memmem::find(own, b"//").unwrap_or(own.len())];
                    return Ok(Child::Object(name(word).to_ascii_lowercase(), name(own)));
                }
            }
        }
    }

    fn has_unread(&mut self) -> &mut bool {
        &mut self.has_unread
    }

    fn pass(&mut self) -> Result<bool> {
        let (mut depth, has_more) = (1, self.peek() != Some(b'}'));
        while depth > 0 {
            match self.peek().ok_or_else(|| self.truncated())? {
                b'"' => _ = self.enclosed(b'"')?,
                brace @ (b'{' | b'}') => {
                    depth += if brace == b'{' { 1 } else { -1 };
                    self.rest = &self.rest[1..];
                }
                _ => _ = self.take_until(|byte| byte <= b' ' || b",;{}\"".contains(&byte)),
            }
        }
        Ok(has_more)
    }

    #[inline]
    fn integer(&mut self) -> Result<u32> {
        self.peek();
        let found =
            leading_integer(self.rest).filter(|&(_, len)| self.rest.get(len) != Some(&b'.'));
        let (number, len) = found.ok_or_else(|| self.unexpected("a whole number"))?;
        self.rest = &self.rest[len..];
        Ok(u32::try_from(number).unwrap_or(u32::MAX))
    }

    #[inline]
    fn real(&mut self) -> Result<f32> {
        self.peek();
        let (number, len) = leading_real(self.rest, self.has_decimal_commas)
            .ok_or_else(|| self.unexpected("a number"))?;
        self.rest = &self.rest[len..];
        Ok(number)
    }

    fn string(&mut self) -> Result<String> {
        match self.peek() {
            Some(b'"') => self.enclosed(b'"').map(name),
            _ => Err(self.unexpected("text in quotes")),
        }
    }

    fn room(&self) -> usize {
        self.rest.len() / 2
    }

    fn error(&self, cause: &str) -> Error {
        let before = &self.whole[..self.whole.len() - self.rest.len()];
        Error::invalid(format!("line {}: {cause}", memchr::memchr_iter(b'\n', before).count() + 1))
    }
}
