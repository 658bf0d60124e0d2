//! Pages on Windows. Only committed ones count against the system's memory.

use std::ops::Range;
use std::ptr;
use std::sync::LazyLock;

use windows_sys::Win32::System::Memory::{
    MEM_COMMIT, MEM_DECOMMIT, MEM_RELEASE, MEM_RESERVE, PAGE_READWRITE, VirtualAlloc, VirtualFree,
};
use windows_sys::Win32::System::SystemInformation::{GetSystemInfo, SYSTEM_INFO};

use super::pointer;

pub(crate) const IS_SUPPORTED: bool = true;

pub(crate) fn page_size() -> usize {
    static SIZE: LazyLock<usize> = LazyLock::new(|| {
        let mut info = SYSTEM_INFO::default();
        // SAFETY: the pointer outlives the call.
        unsafe { GetSystemInfo(&mut info) };
        info.dwPageSize as usize
    });
    *SIZE
}

pub(super) fn reserve(len: usize) -> Option<usize> {
    // SAFETY: a new reservation at an address of the system's choice disturbs nothing.
    let start = unsafe { VirtualAlloc(ptr::null(), len, MEM_RESERVE, PAGE_READWRITE) };
    (!start.is_null()).then(|| start.expose_provenance())
}

/// # Safety
/// The range is all that one [`reserve`] gave, and nothing refers to it.
pub(super) unsafe fn release(range: Range<usize>) {
    // SAFETY: the caller promises that nothing refers to these bytes.
    unsafe { VirtualFree(pointer(range.start), 0, MEM_RELEASE) };
}

/// Makes pages usable, as zeros. Says false when the system has no memory to promise.
pub(crate) fn commit(range: Range<usize>) -> bool {
    // SAFETY: committing does not change what memory holds.
    !unsafe { VirtualAlloc(pointer(range.start), range.len(), MEM_COMMIT, PAGE_READWRITE) }
        .is_null()
}

/// Windows has no call for it: `PrefetchVirtualMemory` only reads ahead from a disk.
pub(crate) fn prefault(_range: Range<usize>) -> bool {
    false
}

/// Large pages need a privilege that players do not have.
pub(crate) fn prefer_huge_pages(_range: Range<usize>, _huge: bool) {}

/// Gives pages back, and says whether they can be committed again.
///
/// # Safety
/// The range is in a live mapping and is not empty, and nothing refers to it.
pub(crate) unsafe fn decommit(range: Range<usize>) -> bool {
    // SAFETY: the caller promises that nothing refers to these bytes.
    unsafe { VirtualFree(pointer(range.start), range.len(), MEM_DECOMMIT) != 0 }
}
