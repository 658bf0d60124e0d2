//! A cooked file: its variants one after another and then, if that is kept, its source.
//!
//! A field says where each lies. To a library it is one file like any other, so versions, patches,
//! signatures and mods treat a source and its variants as one.

use std::fmt;
use std::io::{Read, Seek, SeekFrom};
use std::ops::Range;

use crate::{Error, ErrorKind, Result, Stream};

/// The field that holds an [`EntryLayout`].
pub(crate) const COOKED: &str = "sutler.cooked";

/// What a cooked entry is made of: its variants, one after another, and then its source.
#[derive(Clone, Debug)]
pub struct EntryLayout<'a> {
    /// The source's BLAKE3 hash.
    pub source_digest: [u8; 32],
    /// The source's size.
    pub source_size: u64,
    /// Whether the source follows the variants.
    pub has_source: bool,
    /// Each one's name, which has no line break, and its size.
    pub variants: Vec<(&'a str, u64)>,
}

impl<'a> EntryLayout<'a> {
    pub(crate) fn parse(text: &'a str) -> Result<Self> {
        let parse = || {
            let mut lines = text.split('\n');
            let mut words = lines.next()?.split(' ');
            let (high, low) = words.next()?.split_at_checked(32)?;
            let halves =
                [u128::from_str_radix(high, 16).ok()?, u128::from_str_radix(low, 16).ok()?];
            let variant = |line: &'a str| {
                line.split_once(' ').and_then(|(size, name)| Some((name, size.parse().ok()?)))
            };
            let layout = Self {
                source_digest: halves.map(u128::to_be_bytes).as_flattened().try_into().ok()?,
                source_size: words.next()?.parse().ok()?,
                has_source: words.next()? == "kept",
                variants: lines.map(variant).collect::<Option<_>>()?,
            };
            let mut sizes = layout.variants.iter().map(|(_, size)| *size);
            sizes.try_fold(layout.source_size, u64::checked_add)?;
            Some(layout)
        };
        parse().ok_or_else(malformed)
    }

    pub(crate) fn variant(&self, name: &str) -> Option<Range<u64>> {
        let index = self.variants.iter().position(|(own, _)| *own == name)?;
        Some(self.start_of(index)..self.start_of(index + 1))
    }

    /// Where each variant lies.
    pub fn ranges(&self) -> Vec<Range<u64>> {
        let range = |end: &mut u64, (_, size): &(_, u64)| {
            *end += size;
            Some(*end - size..*end)
        };
        self.variants.iter().scan(0, range).collect()
    }

    pub(crate) fn source(&self) -> Result<Range<u64>> {
        if !self.has_source {
            let cause = "it is cooked only, and its own bytes are not stored";
            let remedy = "to ship its own bytes too, build it with keep_source = true";
            return Err(Error::new(ErrorKind::CookedOnly, cause).with_remedy(remedy));
        }
        let start = self.start_of(self.variants.len());
        Ok(start..start + self.source_size)
    }

    fn start_of(&self, index: usize) -> u64 {
        self.variants[..index].iter().map(|(_, size)| size).sum()
    }
}

impl fmt::Display for EntryLayout<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for byte in &self.source_digest {
            write!(f, "{byte:02x}")?;
        }
        write!(f, " {} {}", self.source_size, if self.has_source { "kept" } else { "dropped" })?;
        self.variants.iter().try_for_each(|(name, size)| write!(f, "\n{size} {name}"))
    }
}

pub(crate) fn malformed() -> Error {
    Error::damaged("its list of cooked variants is malformed")
}

/// A part of a stream, as a stream.
pub(crate) fn window(mut whole: Stream, range: Range<u64>) -> Result<Stream> {
    if range.end > whole.size() {
        return Err(malformed());
    }
    let mut next = None;
    Ok(Stream::from_fn(range.end - range.start, move |position, into| {
        if next.take() != Some(position) {
            whole.seek(SeekFrom::Start(range.start + position))?;
        }
        let len = whole.read(into)?;
        next = Some(position + len as u64);
        Ok(len)
    }))
}
