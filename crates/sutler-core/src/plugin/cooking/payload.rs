//! A kind's cooked bytes on their way into an entry, with the offsets at which their parts start.

use sutler_vfs::packing::Part;

/// What [`Cook::cook`](super::Cook::cook) gave.
#[derive(Clone, Debug, Default, PartialEq)]
pub(super) struct Payload {
    bytes: Vec<u8>,
    /// Ascending from 0, unless it has no parts.
    starts: Vec<u64>,
}

/// A [variant](super::Variant) as an entry stores it.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct EncodedVariant {
    /// Its payload and its conditions.
    pub bytes: Vec<u8>,
    /// The [parts](super::Cooking::set_parts) of those bytes, end to end, if they have any.
    pub parts: Vec<Part>,
}

impl Payload {
    /// Of the starts that a kind [has set](super::Cooking::set_parts), it keeps those that are sound.
    pub(super) fn new(bytes: Vec<u8>, given: Option<Vec<u64>>) -> Self {
        let mut starts = Vec::from_iter(given.is_some().then_some(0));
        for start in given.into_iter().flatten() {
            if starts.last() < Some(&start) && start < bytes.len() as u64 {
                starts.push(start);
            }
        }
        Self { bytes, starts }
    }

    /// The conditions become the end of its head.
    pub(super) fn encode(self, conditions: &[u8]) -> EncodedVariant {
        let Self { mut bytes, starts } = self;
        bytes.extend(conditions);
        let len = bytes.len() as u64;
        let ends = starts.iter().copied().skip(1).chain([len]);
        let parts = starts.iter().zip(ends).map(|(&start, end)| Part::new(start..end, end == len));
        EncodedVariant { parts: parts.collect(), bytes }
    }
}
