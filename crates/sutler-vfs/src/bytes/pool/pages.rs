//! Memory from the operating system, by the page.
//!
//! A page of a [`Mapping`] may be used only between its [`commit`] and its [`decommit`]. Each
//! system's module has the same functions, on ranges of addresses that are whole pages of a mapping.
#![allow(unsafe_code)]

use std::ops::Range;
use std::ptr;

cfg_select! {
    any(target_os = "linux", target_os = "android") => {
        mod linux;
        mod unix;
        use linux as system;
    }
    target_vendor = "apple" => {
        mod apple;
        mod unix;
        use apple as system;
    }
    windows => {
        mod windows;
        use windows as system;
    }
    _ => {
        mod unsupported;
        use unsupported as system;
    }
}

pub(super) use system::{IS_SUPPORTED, commit, decommit, page_size, prefault, prefer_huge_pages};

pub(super) const HUGE_PAGE: usize = 2 << 20;

/// Address space that starts on a huge page. At least one unusable page follows it, so the ranges
/// of two mappings never touch.
pub(super) struct Mapping {
    whole: Range<usize>,
    usable: Range<usize>,
}

impl Mapping {
    pub(super) fn new(len: usize) -> Option<Self> {
        let padded = len.checked_add(HUGE_PAGE)?;
        let start = system::reserve(padded)?;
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
        unsafe { system::release(self.whole.clone()) };
    }
}

/// The pointer to an address inside a mapping.
pub(super) fn pointer<T>(address: usize) -> *mut T {
    ptr::with_exposed_provenance_mut(address)
}
