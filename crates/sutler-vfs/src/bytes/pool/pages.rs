//! Anonymous memory from the Linux kernel.
#![allow(unsafe_code)]

use std::ops::Range;
use std::ptr::{self, NonNull};

pub(super) const HUGE_PAGE: usize = 2 << 20;

pub(super) fn page_size() -> usize {
    // SAFETY: `sysconf` has no preconditions.
    unsafe { libc::sysconf(libc::_SC_PAGESIZE) as usize }
}

/// Zeroed address space that starts on a huge page. At least one unusable page follows it, so
/// the ranges of two mappings never touch.
pub(super) struct Mapping {
    whole: Range<usize>,
    usable: Range<usize>,
}

impl Mapping {
    pub(super) fn new(len: usize) -> Option<Self> {
        let padded = len.checked_add(HUGE_PAGE)?;
        let access = libc::PROT_READ | libc::PROT_WRITE;
        // SAFETY: a new anonymous mapping at an address of the kernel's choice disturbs nothing.
        let start = unsafe {
            libc::mmap(
                ptr::null_mut(),
                padded,
                access,
                libc::MAP_PRIVATE | libc::MAP_ANONYMOUS,
                -1,
                0,
            )
        };
        if start == libc::MAP_FAILED {
            return None;
        }
        let start = start.expose_provenance();
        let aligned = start.next_multiple_of(HUGE_PAGE);
        let mapping = Self { whole: start..start + padded, usable: aligned..aligned + len };
        prefer_huge_pages(mapping.usable(), true);
        Some(mapping)
    }

    pub(super) fn usable(&self) -> Range<usize> {
        self.usable.clone()
    }
}

impl Drop for Mapping {
    fn drop(&mut self) {
        // SAFETY: the slabs drop a mapping only when no block lies in it.
        unsafe { libc::munmap(raw(self.whole.start), self.whole.len()) };
    }
}

/// The pointer to an address inside a mapping.
pub(super) fn pointer(address: usize) -> Option<NonNull<u8>> {
    NonNull::new(raw(address).cast())
}

/// A hint, which a kernel without huge pages refuses harmlessly.
pub(super) fn prefer_huge_pages(range: Range<usize>, huge: bool) {
    let advice = if huge { libc::MADV_HUGEPAGE } else { libc::MADV_NOHUGEPAGE };
    // SAFETY: neither advice changes what memory holds.
    unsafe { libc::madvise(raw(range.start), range.len(), advice) };
}

/// Gives pages back to the kernel. They stay mapped, and read as zeros.
///
/// # Safety
/// The range is whole pages of a live mapping, and no block lies in it.
pub(super) unsafe fn discard(range: Range<usize>) {
    // SAFETY: the caller promises that nothing refers to these bytes.
    unsafe { libc::madvise(raw(range.start), range.len(), libc::MADV_DONTNEED) };
}

fn raw(address: usize) -> *mut libc::c_void {
    ptr::with_exposed_provenance_mut(address)
}
