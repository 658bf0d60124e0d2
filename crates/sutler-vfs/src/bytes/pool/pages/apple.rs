//! Pages on macOS and iOS. They have 16 KiB on ARM, and are never huge.

use std::ops::Range;

pub(crate) use super::unix::{IS_SUPPORTED, commit, page_size};
use super::unix::{advise, map_zeros};
pub(super) use super::unix::{release, reserve};

/// Maps pages without a trap for each, which is what XNU does with this advice for anonymous memory.
pub(crate) fn prefault(range: Range<usize>) -> bool {
    // SAFETY: this advice does not change what memory holds.
    unsafe { advise(range, libc::MADV_WILLNEED) }
}

pub(crate) fn prefer_huge_pages(_range: Range<usize>, _huge: bool) {}

/// Gives pages back, and says whether they can be committed again.
///
/// It maps new ones over them, because `MADV_DONTNEED` and `MADV_FREE` leave them in the footprint
/// by which iOS ends a process, and `MADV_FREE_REUSABLE` is undocumented.
///
/// # Safety
/// The range is in a live mapping, and nothing refers to it.
pub(crate) unsafe fn decommit(range: Range<usize>) -> bool {
    // SAFETY: the caller promises that nothing refers to these bytes.
    unsafe { map_zeros(range.start, range.len(), libc::MAP_FIXED) }.is_some()
}
