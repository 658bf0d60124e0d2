//! Sole ownership of one run of initialised bytes, in a slab or on the heap.
#![allow(unsafe_code)]

use std::alloc::{self, Layout};
use std::ptr::NonNull;
use std::sync::Arc;

use super::slabs::{GRAIN, Slabs};

const ALIGN: usize = 16;
/// Smaller blocks share a page with their neighbours on the heap just as well.
const SMALLEST_IN_A_SLAB: usize = 2048;

pub(crate) struct Block {
    start: NonNull<u8>,
    capacity: usize,
    /// `None` for a block on the heap.
    slabs: Option<Arc<Slabs>>,
}

// SAFETY: a block owns its bytes as a `Box<[u8]>` does, and `Slabs` is `Send` and `Sync`.
unsafe impl Send for Block {}
// SAFETY: as above.
unsafe impl Sync for Block {}

impl Block {
    /// A block of at least `len` bytes, or `None` when memory has run out.
    pub(super) fn new(slabs: &Arc<Slabs>, len: usize) -> Option<Self> {
        if len >= SMALLEST_IN_A_SLAB {
            let capacity = len.next_multiple_of(GRAIN);
            if let Some(start) = slabs.take(capacity) {
                return Some(Self { start, capacity, slabs: Some(slabs.clone()) });
            }
        }
        let layout = Layout::from_size_align(len.max(1), ALIGN).ok()?;
        // SAFETY: the size is not zero.
        let start = NonNull::new(unsafe { alloc::alloc_zeroed(layout) })?;
        Some(Self { start, capacity: layout.size(), slabs: None })
    }

    pub(crate) fn start(&self) -> NonNull<u8> {
        self.start
    }

    pub(crate) fn capacity(&self) -> usize {
        self.capacity
    }

    /// Gives back what lies past the first `len` bytes. The block may move.
    pub(crate) fn shrink(&mut self, len: usize) {
        let capacity = len.max(1).next_multiple_of(GRAIN);
        if capacity >= self.capacity {
            return;
        }
        if let Some(slabs) = &self.slabs {
            // SAFETY: this is the end of what the block took, and `&mut self` shows that none is lent.
            unsafe {
                slabs.give_back(self.start.addr().get() + capacity, self.capacity - capacity)
            };
        } else {
            // SAFETY: the block was allocated with this layout, and the new size is smaller and not zero.
            let moved =
                unsafe { alloc::realloc(self.start.as_ptr(), self.heap_layout(), capacity) };
            let Some(moved) = NonNull::new(moved) else { return };
            self.start = moved;
        }
        self.capacity = capacity;
    }

    fn heap_layout(&self) -> Layout {
        Layout::from_size_align(self.capacity, ALIGN).expect("checked when the block was made")
    }
}

impl Drop for Block {
    fn drop(&mut self) {
        match &self.slabs {
            // SAFETY: the block took these bytes, and nothing refers to them any more.
            Some(slabs) => unsafe { slabs.give_back(self.start.addr().get(), self.capacity) },
            // SAFETY: the block was allocated with this layout, and nothing refers to it any more.
            None => unsafe { alloc::dealloc(self.start.as_ptr(), self.heap_layout()) },
        }
    }
}
