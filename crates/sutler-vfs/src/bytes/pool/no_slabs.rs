//! The slabs of a system without transparent huge pages: there are none, so the heap serves all.

use std::ptr::NonNull;

pub(super) const GRAIN: usize = 64;

pub(super) struct Slabs {}

impl Slabs {
    pub(super) fn new() -> Option<Self> {
        None
    }

    pub(super) fn take(&self, _len: usize) -> Option<NonNull<u8>> {
        None
    }

    #[expect(unsafe_code, reason = "as on other systems")]
    pub(super) unsafe fn give_back(&self, _start: usize, _len: usize, _retained: usize) {}

    pub(super) fn trim(&self) {}

    pub(super) fn trim_to(&self, _kept: usize, _retained: usize) {}

    pub(super) fn slack(&self) -> usize {
        0
    }
}
