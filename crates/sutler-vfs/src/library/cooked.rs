//! A cooked file: its variants one after another and then, if that is kept, its source.
//!
//! A field says where each lies. To a library it is one file like any other, so versions, patches,
//! signatures and mods treat a source and its variants as one.
//!
//! A variant that is named `KIND/TARGET`, before any space, is only for that *target*, such as one
//! family of GPUs. A program reads the variants of one target, and those that have none.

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

/// A range of an entry that a program needs all or none of: adjacent variants that have one target
/// or none, or else the source.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Section {
    /// The target of its variants, if they have one.
    pub target: Option<String>,
    /// Where it lies in the entry. It is not empty.
    pub range: Range<u64>,
}

impl Section {
    /// Those of an entry of `size` bytes, end to end. One with no sound `layout` is one section.
    #[cfg(feature = "install")]
    pub(crate) fn all(layout: Option<&str>, size: u64) -> Vec<Self> {
        let layout = layout.and_then(|text| EntryLayout::parse(text).ok());
        let layout = layout.filter(|layout| layout.start_of(layout.variants.len()) <= size);
        let mut sections = Vec::<Self>::new();
        for ((name, _), range) in layout.iter().flat_map(|it| it.variants.iter().zip(it.ranges())) {
            match sections.last_mut() {
                Some(last) if last.target.as_deref() == target_of(name) => {
                    last.range.end = range.end
                }
                _ => sections.push(Self { target: target_of(name).map(Into::into), range }),
            }
        }
        let source = sections.last().map_or(0, |last| last.range.end)..size;
        sections.push(Self { target: None, range: source });
        sections.retain(|section| !section.range.is_empty());
        sections
    }
}

/// The one of an entry's targets that a program reads: the first that it accepts, or else the first
/// of all. `accepts` is not asked if there is no choice.
pub fn choose_target<'a>(
    targets: impl Iterator<Item = &'a str> + Clone,
    mut accepts: impl FnMut(&str) -> bool,
) -> Option<&'a str> {
    let first = targets.clone().next()?;
    if targets.clone().all(|target| target == first) {
        return Some(first);
    }
    targets.clone().find(|target| accepts(target)).or(Some(first))
}

#[cfg(feature = "store")]
fn target_of(variant: &str) -> Option<&str> {
    let (kind, target) = variant.split(' ').next()?.split_once('/')?;
    (!kind.is_empty()).then_some(target)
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

    /// The layout without the variants of other targets, and the ranges that it keeps of this one.
    #[cfg(feature = "store")]
    pub(crate) fn for_target(&self, target: &str) -> (Self, Vec<Range<u64>>) {
        let targets = self.variants.iter().filter_map(|(name, _)| target_of(name));
        let kept = choose_target(targets, |own| own == target);
        let is_kept = |name: &str| target_of(name).is_none_or(|own| Some(own) == kept);
        let all = self.variants.iter().copied().zip(self.ranges());
        let (variants, mut ranges): (_, Vec<_>) =
            all.filter(|((name, _), _)| is_kept(name)).unzip();
        ranges.extend(self.source().ok());
        (Self { variants, ..*self }, ranges)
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

/// Parts of a stream, end to end, as a stream.
pub(crate) fn window(mut whole: Stream, ranges: &[Range<u64>]) -> Result<Stream> {
    if ranges.iter().any(|range| range.end > whole.size()) {
        return Err(malformed());
    }
    let (mut parts, mut size, mut next) = (Vec::new(), 0, None);
    for range in ranges {
        size += range.end - range.start;
        parts.push((size, range.end));
    }
    Ok(Stream::from_fn(size, move |position, into| {
        let index = parts.partition_point(|&(end, _)| end <= position);
        let Some(&(end, end_in_whole)) = parts.get(index) else { return Ok(0) };
        let (left, start) = (end - position, end_in_whole - (end - position));
        if next.take() != Some(start) {
            whole.seek(SeekFrom::Start(start))?;
        }
        let len = whole.by_ref().take(left).read(into)?;
        next = Some(start + len as u64);
        Ok(len)
    }))
}
