//! What Linux and Apple's systems share: a mapping is usable at once, and gets each page when that
//! is first touched.

use std::ops::Range;

use libc::c_int;

use super::pointer;

pub(crate) const IS_SUPPORTED: bool = true;

pub(crate) fn page_size() -> usize {
    // SAFETY: `sysconf` has no preconditions.
    unsafe { libc::sysconf(libc::_SC_PAGESIZE) as usize }
}

pub(super) fn reserve(len: usize) -> Option<usize> {
    // SAFETY: a new mapping at an address of the kernel's choice disturbs nothing.
    unsafe { map_zeros(0, len, 0) }
}

/// # Safety
/// The range is all that one [`reserve`] gave, and nothing refers to it.
pub(super) unsafe fn release(range: Range<usize>) {
    // SAFETY: the caller promises that nothing refers to these bytes.
    unsafe { libc::munmap(pointer(range.start), range.len()) };
}

pub(crate) fn commit(_range: Range<usize>) -> bool {
    true
}

/// # Safety
/// If `flags` replace what is at `address`, nothing may refer to that.
pub(super) unsafe fn map_zeros(address: usize, len: usize, flags: c_int) -> Option<usize> {
    let access = libc::PROT_READ | libc::PROT_WRITE;
    let flags = flags | libc::MAP_PRIVATE | libc::MAP_ANONYMOUS;
    // SAFETY: the caller promises that nothing in use is replaced.
    let start = unsafe { libc::mmap(pointer(address), len, access, flags, -1, 0) };
    (start != libc::MAP_FAILED).then(|| start.expose_provenance())
}

/// # Safety
/// If `advice` changes what the range holds, nothing may refer to that.
pub(super) unsafe fn advise(range: Range<usize>, advice: c_int) -> bool {
    // SAFETY: the caller promises that nothing in use is changed.
    unsafe { libc::madvise(pointer(range.start), range.len(), advice) == 0 }
}
