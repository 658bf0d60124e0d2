//! Chooses the segments that an update moves everything out of, which bounds an install's size and
//! the number of its files.

use std::collections::{BTreeMap, BTreeSet};

use crate::store::installed::metadata::SegmentUse;

/// Small segments are merged when so many have about one size. As in size-tiered compaction, the
/// result is of the next size, so a byte is moved once for each power of this.
const MERGED_AT_ONCE: usize = 8;
/// All that hold less than [`MERGED_AT_ONCE`] times this count as one size.
const LEAST_SIZE: u64 = 2 << 10;
/// A segment is small if it holds less than one part in so many of the install, within these limits.
const PARTS: u64 = 64;
const SMALL_LIMITS: [u64; 2] = [256 << 10, 64 << 20];

/// Those that are less than half used, which costs less than what was written to make them so, and
/// the small ones that are due to be merged.
pub(super) fn segments_to_vacate(segments: &[SegmentUse]) -> BTreeSet<u32> {
    let total = segments.iter().fold(0, |sum, own| own.used.saturating_add(sum));
    let small = (total / PARTS).clamp(SMALL_LIMITS[0], SMALL_LIMITS[1]);
    let (mut vacated, mut tiers) = (BTreeSet::new(), BTreeMap::<_, Vec<_>>::new());
    for own in segments {
        if own.used < own.len / 2 {
            vacated.insert(own.segment);
        } else if own.used < small {
            let tier = (own.used / LEAST_SIZE).max(1).ilog(MERGED_AT_ONCE as u64);
            tiers.entry(tier).or_default().push(own.segment);
        }
    }
    vacated.extend(tiers.into_values().filter(|tier| tier.len() >= MERGED_AT_ONCE).flatten());
    vacated
}
