//! The binary encoding: tokens of 16 bits, some of which a record follows.

use sutler_core::{Error, Result};

use super::tokens::{Child, Tokens};

pub(super) struct Binary<'a> {
    len: usize,
    rest: &'a [u8],
    real_size: usize,
    /// What is left of the latest list. One list can span several members.
    integers: &'a [u8],
    reals: &'a [u8],
    keeps_source: bool,
}

enum Token<'a> {
    Name(&'a [u8]),
    Text(&'a [u8]),
    /// It is in `integers` or `reals`.
    List,
    Open,
    Close,
    Template,
    End,
}

impl<'a> Binary<'a> {
    pub(super) fn new(body: &'a [u8], is_wide: bool) -> Self {
        Self {
            len: body.len(),
            rest: body,
            real_size: if is_wide { 8 } else { 4 },
            integers: &[],
            reals: &[],
            keeps_source: false,
        }
    }

    fn take(&mut self, len: usize) -> Result<&'a [u8]> {
        self.rest.split_off(..len).ok_or_else(|| self.truncated())
    }

    /// A count, and that many items.
    fn counted(&mut self, size: usize) -> Result<&'a [u8]> {
        let count = u32::from_le_bytes(self.take(4)?.try_into().expect("four bytes"));
        self.take((count as usize).saturating_mul(size))
    }

    fn token(&mut self) -> Result<Token<'a>> {
        (self.integers, self.reals) = (&[], &[]);
        while let Some(&[low, high]) = self.rest.split_off(..2) {
            match u16::from_le_bytes([low, high]) {
                1 => return self.counted(1).map(Token::Name),
                2 => return self.counted(1).map(Token::Text),
                3 => self.integers = self.take(4)?,
                6 => self.integers = self.counted(4)?,
                7 => self.reals = self.counted(self.real_size)?,
                5 => _ = self.take(16)?,
                10 => return Ok(Token::Open),
                11 => return Ok(Token::Close),
                31 => return Ok(Token::Template),
                // Punctuation and templates' words. A 0 is the upper half of a string's terminator,
                // which the documentation gives 32 bits and writers 16.
                0 | 12..=20 | 40..=52 => {}
                other => return Err(self.error(&format!("{other} is not a token"))),
            }
            if self.has_numbers() {
                return Ok(Token::List);
            }
        }
        Ok(Token::End)
    }

    fn has_numbers(&self) -> bool {
        !(self.integers.is_empty() && self.reals.is_empty())
    }

    fn next_list(&mut self) -> Result<()> {
        match self.token()? {
            Token::List => Ok(()),
            Token::End => Err(self.truncated()),
            _ => Err(self.error("a list of numbers is shorter than its count")),
        }
    }

    /// The names up to the next brace, joined.
    fn names(&mut self) -> Result<String> {
        let mut names = Vec::new();
        loop {
            match self.token()? {
                Token::Name(name) => names.push(text(name)),
                Token::Open | Token::Close => return Ok(names.join(" ")),
                Token::End => return Err(self.truncated()),
                _ => {}
            }
        }
    }
}

fn text(bytes: &[u8]) -> String {
    crate::import::text::name(bytes).trim_end_matches('\0').to_owned()
}

impl Tokens for Binary<'_> {
    fn child(&mut self) -> Result<Child> {
        loop {
            self.keeps_source |= self.has_numbers();
            return Ok(match self.token()? {
                Token::Name(kind) => Child::Object(text(kind).to_ascii_lowercase(), self.names()?),
                Token::Template => Child::Object("template".into(), self.names()?),
                Token::Open => Child::Reference(self.names()?),
                Token::Close => Child::Close,
                Token::End => Child::End,
                Token::Text(_) | Token::List => {
                    self.keep_source();
                    continue;
                }
            });
        }
    }

    fn keep_source(&mut self) {
        self.keeps_source = true;
    }

    fn keeps_source(&self) -> bool {
        self.keeps_source
    }

    fn pass(&mut self) -> Result<bool> {
        let (mut depth, mut has_more) = (1, self.has_numbers());
        while depth > 0 {
            match self.token()? {
                Token::Open => depth += 1,
                Token::Close => depth -= 1,
                Token::End => return Err(self.truncated()),
                _ => {}
            }
            has_more |= depth > 0;
        }
        Ok(has_more)
    }

    #[inline]
    fn integer(&mut self) -> Result<u32> {
        if !self.has_numbers() {
            self.next_list()?;
        }
        let bytes = self.integers.split_off(..4).and_then(|bytes| bytes.try_into().ok());
        bytes
            .map(u32::from_le_bytes)
            .ok_or_else(|| self.error("a fraction is where a whole number should be"))
    }

    #[inline]
    fn real(&mut self) -> Result<f32> {
        if !self.has_numbers() {
            self.next_list()?;
        }
        match self.reals.split_off(..self.real_size) {
            Some(&[a, b, c, d]) => Ok(f32::from_le_bytes([a, b, c, d])),
            Some(wide) => Ok(f64::from_le_bytes(wide.try_into().expect("eight bytes")) as f32),
            None => Err(self.error("a whole number is where a fraction should be")),
        }
    }

    fn string(&mut self) -> Result<String> {
        match self.token()? {
            Token::Text(bytes) => Ok(text(bytes)),
            _ => Err(self.error("a name is missing")),
        }
    }

    fn room(&self) -> usize {
        (self.rest.len() + self.integers.len() + self.reals.len()) / 4
    }

    fn error(&self, cause: &str) -> Error {
        Error::invalid(format!("byte {}: {cause}", self.len - self.rest.len() + super::HEADER_LEN))
    }
}
