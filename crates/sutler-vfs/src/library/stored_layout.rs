//! A cooked entry's layout as its [`Entry`](crate::Entry) keeps it. It is checked once, so that
//! later questions ask no library and allocate nothing.

use std::ops::Range;
use std::sync::Arc;

use super::cooked::{EntryLayout, malformed, parse_variant};
use super::parts::{self, Part};
use crate::{Error, ErrorKind, Result};

#[derive(Debug)]
pub(crate) struct StoredLayout {
    /// The text of its layout, and then that of its parts.
    fields: String,
    layout_len: usize,
    /// None if the layout is malformed.
    source: Option<Source>,
}

#[derive(Debug)]
pub(crate) struct Source {
    pub(crate) digest: [u8; 32],
    pub(crate) size: u64,
    /// Where it starts in the entry, if it is kept.
    pub(crate) start: Option<u64>,
}

impl Source {
    pub(crate) fn range(&self) -> Result<Range<u64>> {
        self.start.map(|start| start..start + self.size).ok_or_else(|| {
            let cause = "it is cooked only, and its own bytes are not stored";
            let remedy = "to ship its own bytes too, build it with keep_source = true";
            Error::new(ErrorKind::CookedOnly, cause).with_remedy(remedy)
        })
    }
}

impl StoredLayout {
    #[cfg_attr(not(feature = "store"), expect(dead_code))]
    pub(crate) fn new(layout: &str, parts: &str) -> Arc<Self> {
        let source = EntryLayout::parse(layout).ok().map(|layout| Source {
            digest: layout.source_digest,
            size: layout.source_size,
            start: layout.has_source.then(|| layout.variants_len()),
        });
        Arc::new(Self { fields: [layout, parts].concat(), layout_len: layout.len(), source })
    }

    pub(crate) fn source(&self) -> Result<&Source> {
        self.source.as_ref().ok_or_else(malformed)
    }

    /// Each one's name and range. A malformed layout has none.
    pub(crate) fn variants(&self) -> impl Iterator<Item = (&str, Range<u64>)> + Clone {
        let text = if self.source.is_some() { &self.fields[..self.layout_len] } else { "" };
        text.split('\n').skip(1).filter_map(parse_variant).scan(0, |end: &mut u64, (name, size)| {
            *end += size;
            Some((name, *end - size..*end))
        })
    }

    /// Those of the entry's parts that start in a range of it.
    fn parts_from(&self, range: Range<u64>) -> impl Iterator<Item = Part> {
        let all = parts::parse(&self.fields[self.layout_len..]);
        all.skip_while(move |part| part.range.start < range.start)
            .take_while(move |part| part.range.start < range.end)
    }

    /// The last part of a variant, from the variant's start. None unless that is a head, and the
    /// variant is exactly some parts.
    pub(crate) fn head_of(&self, variant: &Range<u64>) -> Option<Range<u64>> {
        let mut parts = self.parts_from(variant.clone());
        let first = parts.next().filter(|first| first.range.start == variant.start)?;
        let Part { range, is_head } = parts.last().unwrap_or(first);
        (is_head && range.end == variant.end).then(|| relative(range, variant))
    }

    /// All the parts of a variant that has a [head](Self::head_of), from the variant's start.
    pub(crate) fn parts_of(&self, variant: &Range<u64>) -> Vec<Range<u64>> {
        if self.head_of(variant).is_none() {
            return Vec::new();
        }
        self.parts_from(variant.clone()).map(|part| relative(part.range, variant)).collect()
    }

    /// All of it, to make another entry from.
    #[cfg(feature = "store")]
    pub(crate) fn to_entry_layout(&self) -> Result<EntryLayout<'_>> {
        let (layout, parts) = self.fields.split_at(self.layout_len);
        let layout = EntryLayout::parse(layout)?;
        Ok(EntryLayout { parts: parts::of_entry(parts, layout.size()), ..layout })
    }
}

fn relative(range: Range<u64>, whole: &Range<u64>) -> Range<u64> {
    range.start - whole.start..range.end - whole.start
}
