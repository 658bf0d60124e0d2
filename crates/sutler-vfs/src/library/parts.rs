//! The parts of an entry: ranges that loads read separately, such as a texture's levels.
//!
//! A field lists their sizes, end to end. It only guides how the bytes are stored and fetched, so a
//! list that is malformed, or is not of its entry's size, counts as no list.

use std::ops::Range;

/// The field that lists an entry's parts.
pub(crate) const PARTS: &str = "sutler.parts";
/// Follows the size of a head.
const HEAD_MARK: char = 'h';
/// An entry that would have more is stored with none. So many still fit in a file's fields.
#[cfg(feature = "store")]
const MAX_PARTS: usize = 4096;

/// A range of an entry that a load reads apart from the rest.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Part {
    /// Where it lies in the entry.
    pub range: Range<u64>,
    /// Whether it is a *head*, which every load reads first. The heads of many files are stored
    /// together.
    pub is_head: bool,
}

impl Part {
    /// A part at this range of its entry.
    pub fn new(range: Range<u64>, is_head: bool) -> Self {
        Self { range, is_head }
    }

    /// What lies in `range` of this part, if anything does.
    pub fn within(&self, range: &Range<u64>) -> Option<Self> {
        let range = self.range.start.max(range.start)..self.range.end.min(range.end);
        (!range.is_empty()).then_some(Self { range, ..*self })
    }

    /// The same part, once `offset` bytes have been put before it.
    #[must_use]
    pub fn shifted(&self, offset: u64) -> Self {
        let Range { start, end } = self.range;
        Self { range: start.saturating_add(offset)..end.saturating_add(offset), ..*self }
    }
}

/// The parts that a field lists, up to its first fault. None of them is empty.
pub(crate) fn parse(field: &str) -> impl Iterator<Item = Part> {
    field.split_ascii_whitespace().scan(0, |end: &mut u64, word| {
        let (size, is_head) = word.strip_suffix(HEAD_MARK).map_or((word, false), |it| (it, true));
        let start = *end;
        *end = start.checked_add(size.parse().ok().filter(|&size| size > 0)?)?;
        Some(Part { range: start..*end, is_head })
    })
}

/// The parts of an entry of `size` bytes, or none if the field is not for that size.
#[cfg(feature = "store")]
pub(crate) fn of_entry(field: &str, size: u64) -> Vec<Part> {
    let parts: Vec<_> = parse(field).collect();
    if parts.last().is_some_and(|last| last.range.end == size) { parts } else { Vec::new() }
}

/// The field for an entry of `size` bytes, which is empty if it needs none. The parts can be in any
/// order, overlap and leave gaps: the entry is cut wherever one of them starts or ends.
#[cfg(feature = "store")]
pub(crate) fn to_field(parts: &[Part], size: u64) -> String {
    let mut parts: Vec<_> = parts.iter().filter_map(|part| part.within(&(0..size))).collect();
    parts.sort_by_key(|part| part.range.start);
    let ends = parts.iter().flat_map(|part| [part.range.start, part.range.end]);
    let mut cuts: Vec<_> = ends.chain([0, size]).collect();
    cuts.sort_unstable();
    cuts.dedup();
    let is_needed = cuts.len() > 2 || parts.iter().any(|part| part.is_head);
    if !is_needed || cuts.len() > MAX_PARTS + 1 {
        return String::new();
    }
    let mut heads = parts.iter().filter(|part| part.is_head).peekable();
    let (mut words, mut end_of_heads) = (Vec::new(), 0);
    for (&start, end) in cuts.iter().zip(&cuts[1..]) {
        while let Some(head) = heads.next_if(|head| head.range.start <= start) {
            end_of_heads = head.range.end.max(end_of_heads);
        }
        let mut word = (end - start).to_string();
        word.extend((start < end_of_heads).then_some(HEAD_MARK));
        words.push(word);
    }
    words.join(" ")
}

#[cfg(all(test, feature = "store"))]
mod tests {
    use super::*;

    #[test]
    fn a_field_keeps_every_cut_and_head_of_any_parts() {
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..500 {
            let size = random.u64(1..40);
            let part = |_| Part::new(random.u64(..45)..random.u64(..45), random.bool());
            let given: Vec<_> = (0..6).map(part).collect();
            let listed = of_entry(&to_field(&given, size), size);
            for byte in 0..size {
                let is_in_head = |part: &Part| part.is_head && part.range.contains(&byte);
                assert_eq!(listed.iter().any(is_in_head), given.iter().any(is_in_head));
                let is_cut = |Part { range, .. }: &Part| {
                    byte > 0 && !range.is_empty() && [range.start, range.end].contains(&byte)
                };
                assert_eq!(listed.iter().any(is_cut), given.iter().any(is_cut));
            }
        }
    }

    #[test]
    fn a_field_that_is_malformed_or_of_another_size_lists_nothing() {
        assert_eq!(of_entry("7 3h", 10), [Part::new(0..7, false), Part::new(7..10, true)]);
        let overflow = format!("11 {}", u64::MAX);
        for field in ["", "7 2h", "7 4h", "7 0 3h", "7 x 3h", "7 3hh", "-1 11", "h", &overflow] {
            assert_eq!(of_entry(field, 10), [], "{field}");
        }
    }

    #[test]
    fn too_many_parts_are_not_listed() {
        let parts: Vec<_> = (0..MAX_PARTS as u64).map(|at| Part::new(at..at + 1, false)).collect();
        let count = |size| of_entry(&to_field(&parts, size), size).len();
        assert_eq!([count(MAX_PARTS as u64), count(MAX_PARTS as u64 + 1)], [MAX_PARTS, 0]);
    }
}
