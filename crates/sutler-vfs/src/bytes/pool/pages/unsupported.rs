//! A system that gives no pages, such as the web, where the heap never gives memory back and so
//! uses it again by itself.

use std::ops::Range;

pub(crate) const IS_SUPPORTED: bool = false;

pub(crate) fn page_size() -> usize {
    super::HUGE_PAGE
}

pub(super) fn reserve(_len: usize) -> Option<usize> {
    None
}

pub(super) unsafe fn release(_range: Range<usize>) {}

pub(crate) fn commit(_range: Range<usize>) -> bool {
    false
}

pub(crate) fn prefault(_range: Range<usize>) -> bool {
    false
}

pub(crate) fn prefer_huge_pages(_range: Range<usize>, _huge: bool) {}

pub(crate) unsafe fn decommit(_range: Range<usize>) -> bool {
    false
}
