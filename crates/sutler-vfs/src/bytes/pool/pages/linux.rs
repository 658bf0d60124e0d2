//! Pages on Linux and Android.

use std::ops::Range;

use super::pointer;
use super::unix::advise;
pub(crate) use super::unix::{IS_SUPPORTED, commit, page_size};
pub(super) use super::unix::{release, reserve};

/// Maps pages without a fault for each, and says whether that is worth doing for the next ones.
///
/// It is not before Linux 5.14, which refuses. Nor is it if they came along in a huge page: those are
/// best zeroed just before they are written, while they fit the processor's cache.
pub(crate) fn prefault(range: Range<usize>) -> bool {
    // SAFETY: this advice does not change what memory holds.
    (unsafe { advise(range.clone(), libc::MADV_POPULATE_WRITE) }) && !is_resident(range.end)
}

fn is_resident(page: usize) -> bool {
    let mut flags = 0;
    // SAFETY: the call writes one byte for the one page.
    unsafe { libc::mincore(pointer(page), 1, &mut flags) == 0 && flags & 1 == 1 }
}

/// A hint, which a kernel without huge pages refuses harmlessly.
pub(crate) fn prefer_huge_pages(range: Range<usize>, huge: bool) {
    // SAFETY: neither advice changes what memory holds.
    unsafe { advise(range, if huge { libc::MADV_HUGEPAGE } else { libc::MADV_NOHUGEPAGE }) };
}

/// Gives pages back, and says whether they can be committed again.
///
/// # Safety
/// The range is in a live mapping, and nothing refers to it.
pub(crate) unsafe fn decommit(range: Range<usize>) -> bool {
    // SAFETY: the caller promises that nothing refers to these bytes.
    unsafe { advise(range, libc::MADV_DONTNEED) };
    // They stay mapped even if the kernel refuses, as it does for locked pages.
    true
}
