//! The binary encoding: tokens of 16 bits, some of which a record follows.

use sutler_core::vfs::ByteReader;
use sutler_core::{Error, Result};

use super::tokens::{Child, Tokens};

pub(super) struct Binary<'a> {
    len: usize,
    rest: ByteReader<'a>,
    real_size: usize,
    /// What is left of the latest list. One list can span several members.
    integers: ByteReader<'a>,
    reals: ByteReader<'a>,
    has_unread: bool,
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
        let (rest, real_size) = (ByteReader::new(body), if is_wide { 8 } else { 4 });
        let [integers, reals] = [ByteReader::new(&[]); 2];
        Self { len: body.len(), rest, real_size, integers, reals, has_unread: false }
    }

    fn take(&mut self, len: usize) -> Result<&'a [u8]> {
        self.rest.take(len).map_err(|_| self.truncated())
    }

    /// A count, and that many items.
    fn counted(&mut self, size: usize) -> Result<&'a [u8]> {
        let count = self.rest.u32().map_err(|_| self.truncated())?;
        self.take((count as usize).saturating_mul(size))
    }

    fn token(&mut self) -> Result<Token<'a>> {
        (self.integers, self.reals) = (ByteReader::new(&[]), ByteReader::new(&[]));
        while let Ok(token) = self.rest.u16() {
            match token {
                1 => return self.counted(1).map(Token::Name),
                2 => return self.counted(1).map(Token::Text),
                3 => self.integers = ByteReader::new(self.take(4)?),
                6 => self.integers = ByteReader::new(self.counted(4)?),
                7 => self.reals = ByteReader::new(self.counted(self.real_size)?),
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
            self.has_unread |= self.has_numbers();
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

    fn has_unread(&mut self) -> &mut bool {
        &mut self.has_unread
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
        self.integers.u32().map_err(|_| self.error("a fraction is where a whole number should be"))
    }

    #[inline]
    fn real(&mut self) -> Result<f32> {
        if !self.has_numbers() {
            self.next_list()?;
        }
        let real = match self.real_size {
            4 => self.reals.f32(),
            _ => self.reals.u64().map(|bits| f64::from_bits(bits) as f32),
        };
        real.map_err(|_| self.error("a whole number is where a fraction should be"))
    }

    fn string(&mut self) -> Result<String> {
        match self.token()? {
            Token::Text(bytes) => Ok(text(bytes)),
            _ => Err(self.error("a name is missing")),
        }
    }

    fn room(&self) -> usize {
        [self.rest, self.integers, self.reals].iter().map(|bytes| bytes.rest().len()).sum::<usize>()
            / 4
    }

    fn error(&self, cause: &str) -> Error {
        Error::invalid(format!(
            "byte {}: {cause}",
            self.len - self.rest.rest().len() + super::HEADER_LEN
        ))
    }
}
