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

use super::parts::Part;
#[cfg(feature = "store")]
use super::parts::{self, PARTS};
use crate::{Error, Result, Stream};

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
    /// The ranges of the entry that are read separately, in any order. They can overlap and leave
    /// gaps. A variant [has parts](crate::File::parts) if some fill it, and the last is a head.
    pub parts: Vec<Part>,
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
    /// Its parts, end to end. Without any in its entry, it is one part that is no head.
    pub parts: Vec<Part>,
}

impl Section {
    /// Those of an entry of `size` bytes, end to end. One with no sound `layout` is one section.
    #[cfg(feature = "install")]
    pub(crate) fn all(layout: Option<&str>, parts: &str, size: u64) -> Vec<Self> {
        let layout = layout.and_then(|text| EntryLayout::parse(text).ok());
        let layout = layout.filter(|layout| layout.variants_len() <= size);
        let new = |target: Option<&str>, range| Self {
            target: target.map(Into::into),
            range,
            parts: Vec::new(),
        };
        let mut sections = Vec::<Self>::new();
        for ((name, _), range) in layout.iter().flat_map(|it| it.variants.iter().zip(it.ranges())) {
            match sections.last_mut() {
                Some(last) if last.target.as_deref() == target_of(name) => {
                    last.range.end = range.end
                }
                _ => sections.push(new(target_of(name), range)),
            }
        }
        sections.push(new(None, sections.last().map_or(0, |last| last.range.end)..size));
        sections.retain(|section| !section.range.is_empty());
        let mut all = parts::of_entry(parts, size);
        if all.is_empty() {
            all.push(Part::new(0..size, false));
        }
        for section in &mut sections {
            section.parts = parts_within(&all, &section.range).collect();
        }
        sections
    }
}

/// What lies in a range of parts that are end to end.
#[cfg(feature = "store")]
fn parts_within(parts: &[Part], range: &Range<u64>) -> impl Iterator<Item = Part> {
    let rest = &parts[parts.partition_point(|part| part.range.end <= range.start)..];
    rest.iter().map_while(|part| part.within(range))
}

/// A variant's name and size, from its line of a layout.
pub(super) fn parse_variant(line: &str) -> Option<(&str, u64)> {
    let (size, name) = line.split_once(' ')?;
    Some((name, size.parse().ok()?))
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
            let layout = Self {
                source_digest: parse_digest(words.next()?)?,
                source_size: words.next()?.parse().ok()?,
                has_source: words.next()? == "kept",
                variants: lines.map(parse_variant).collect::<Option<_>>()?,
                parts: Vec::new(),
            };
            let mut sizes = layout.variants.iter().map(|(_, size)| *size);
            sizes.try_fold(layout.source_size, u64::checked_add)?;
            Some(layout)
        };
        parse().ok_or_else(malformed)
    }

    /// Where each variant lies.
    pub fn ranges(&self) -> Vec<Range<u64>> {
        let range = |end: &mut u64, (_, size): &(_, u64)| {
            *end += size;
            Some(*end - size..*end)
        };
        self.variants.iter().scan(0, range).collect()
    }

    pub(super) fn variants_len(&self) -> u64 {
        self.variants.iter().map(|(_, size)| size).sum()
    }

    /// The size of the entry.
    #[cfg(feature = "store")]
    pub(crate) fn size(&self) -> u64 {
        self.variants_len() + if self.has_source { self.source_size } else { 0 }
    }

    /// The fields that an entry with this layout has.
    #[cfg(feature = "store")]
    pub(crate) fn to_fields(&self) -> crate::Fields {
        let fields =
            [(COOKED, self.to_string()), (PARTS, parts::to_field(&self.parts, self.size()))];
        let given = fields.into_iter().filter(|(_, value)| !value.is_empty());
        given.map(|(key, value)| (key.into(), value)).collect()
    }

    /// The layout without the variants of other targets, and the ranges that it keeps of this one.
    /// Its parts must be end to end.
    #[cfg(feature = "store")]
    pub(crate) fn for_target(&self, target: &str) -> (Self, Vec<Range<u64>>) {
        let targets = self.variants.iter().filter_map(|(name, _)| target_of(name));
        let kept = choose_target(targets, |own| own == target);
        let is_kept = |name: &str| target_of(name).is_none_or(|own| Some(own) == kept);
        let all = self.variants.iter().copied().zip(self.ranges());
        let (variants, mut ranges): (_, Vec<_>) =
            all.filter(|((name, _), _)| is_kept(name)).unzip();
        ranges.extend(self.has_source.then(|| self.variants_len()..self.size()));
        let (mut parts, mut kept_len) = (Vec::new(), 0);
        for range in &ranges {
            let removed = range.start - kept_len;
            for Part { range, is_head } in parts_within(&self.parts, range) {
                parts.push(Part::new(range.start - removed..range.end - removed, is_head));
            }
            kept_len += range.end - range.start;
        }
        (Self { variants, parts, ..*self }, ranges)
    }
}

fn parse_digest(hex: &str) -> Option<[u8; 32]> {
    let (pairs, []) = hex.as_bytes().as_chunks::<2>() else { return None };
    let (pairs, mut digest) = (<&[_; 32]>::try_from(pairs).ok()?, [0; 32]);
    for (byte, pair) in digest.iter_mut().zip(pairs) {
        let [high, low] = pair.map(|digit| char::from(digit).to_digit(16));
        *byte = (high? << 4 | low?) as u8;
    }
    Some(digest)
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
