//! Reads little-endian values from a slice, with every read checked.

use std::fmt;

use crate::Error;

/// A cursor over bytes, for parsing a binary format. Each method takes a little-endian value from
/// the front. It is `Copy`, so a copy looks ahead.
///
/// ```
/// use sutler_vfs::{ByteReader, Result};
///
/// fn size(header: &[u8]) -> Result<(u16, u16)> {
///     let mut reader = ByteReader::new(header);
///     Ok((reader.skip(4)?.u16()?, reader.u16()?))
/// }
///
/// assert_eq!(size(b"IMG1\x40\x01\xf0\x00")?, (320, 240));
/// assert!(size(b"IMG1\x40\x01").unwrap_err().message().contains("cut short"));
/// # Ok::<(), sutler_vfs::Error>(())
/// ```
#[derive(Clone, Copy, Debug)]
pub struct ByteReader<'a>(&'a [u8]);

/// The bytes ran out, or break their format. It has no size, and `?` turns it into an
/// [`Invalid`](crate::ErrorKind::Invalid) error.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Malformed;

macro_rules! numbers {
    ($($number:ident)*) => {$(
        #[doc = concat!("Takes one `", stringify!($number), "`.")]
        #[inline]
        pub fn $number(&mut self) -> Result<$number, Malformed> {
            self.array().map($number::from_le_bytes)
        }
    )*};
}

impl<'a> ByteReader<'a> {
    /// Starts at the first of `bytes`.
    #[inline]
    pub fn new(bytes: &'a [u8]) -> Self {
        Self(bytes)
    }

    /// The bytes that have not been taken.
    #[inline]
    pub fn rest(&self) -> &'a [u8] {
        self.0
    }

    /// Whether all have been taken.
    #[inline]
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Another reader, `offset` bytes ahead of this one: `header.at(12).u32()`. Past the end, it is
    /// empty.
    #[inline]
    #[must_use]
    pub fn at(&self, offset: usize) -> Self {
        Self(self.0.get(offset..).unwrap_or_default())
    }

    /// Passes over `len` bytes.
    #[inline]
    pub fn skip(&mut self, len: usize) -> Result<&mut Self, Malformed> {
        self.take(len).map(|_| self)
    }

    /// Takes `len` bytes.
    #[inline]
    pub fn take(&mut self, len: usize) -> Result<&'a [u8], Malformed> {
        self.0.split_off(..len).ok_or(Malformed)
    }

    /// Takes `N` bytes.
    #[inline]
    pub fn array<const N: usize>(&mut self) -> Result<[u8; N], Malformed> {
        let (bytes, rest) = self.0.split_first_chunk().ok_or(Malformed)?;
        self.0 = rest;
        Ok(*bytes)
    }

    numbers!(u8 u16 u32 u64 i16 i32 f32);

    /// Takes a `u32` length, and so many bytes of UTF-8.
    #[inline]
    pub fn text(&mut self) -> Result<&'a str, Malformed> {
        let len = self.u32()? as usize;
        str::from_utf8(self.take(len)?).map_err(|_| Malformed)
    }

    /// Takes a `u32` count of at most `max_len`, and so many items. The list grows as they are
    /// read, so a false count allocates nothing.
    #[inline]
    pub fn list<T>(
        &mut self,
        max_len: usize,
        mut item: impl FnMut(&mut Self) -> Result<T, Malformed>,
    ) -> Result<Vec<T>, Malformed> {
        match self.u32()? as usize {
            len if len <= max_len => (0..len).map(|_| item(self)).collect(),
            _ => Err(Malformed),
        }
    }
}

impl fmt::Display for Malformed {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("the file is cut short or damaged")
    }
}

impl std::error::Error for Malformed {}

impl From<Malformed> for Error {
    #[cold]
    fn from(cause: Malformed) -> Self {
        Self::invalid(cause)
    }
}
