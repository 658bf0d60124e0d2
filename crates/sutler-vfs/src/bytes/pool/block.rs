//! Sole ownership of one run of initialised bytes, in a slab or on the heap.
#![allow(unsafe_code)]

use std::alloc::{self, Layout};
use std::ptr::NonNull;
use std::sync::Arc;

use super::slabs::{GRAIN, Slabs};
use super::{Allocator, Source};

const ALIGN: usize = 16;
/// Smaller blocks share a page with their neighbours on the heap just as well.
const SMALLEST_IN_A_SLAB: usize = 2048;

pub(crate) struct Block {
    start: NonNull<u8>,
    capacity: usize,
    /// What it goes back to. It is in a slab if this has slabs, and else on the heap.
    allocator: Option<Arc<Allocator>>,
}

// SAFETY: a block owns its bytes as a `Box<[u8]>` does, and `Allocator` is `Send` and `Sync`.
unsafe impl Send for Block {}
// SAFETY: as above.
unsafe impl Sync for Block {}

impl Block {
    /// A block of at least `len` bytes, or `None` when memory has run out.
    pub(super) fn new(allocator: &Arc<Allocator>, len: usize) -> Option<Self> {
        if let Source::Metered(meter) = &allocator.source {
            let bytes = len.max(1) as u64;
            if !meter.take(bytes) {
                return None;
            }
            let Some(mut block) = Self::on_heap(len) else {
                meter.give_back(bytes);
                return None;
            };
            block.allocator = Some(allocator.clone());
            return Some(block);
        }
        let capacity = len.next_multiple_of(GRAIN);
        let slabs = allocator.slabs().filter(|_| len >= SMALLEST_IN_A_SLAB);
        match slabs.and_then(|slabs| slabs.take(capacity)) {
            Some(start) => Some(Self { start, capacity, allocator: Some(allocator.clone()) }),
            None => Self::on_heap(len),
        }
    }

    fn on_heap(len: usize) -> Option<Self> {
        let layout = Layout::from_size_align(len.max(1), ALIGN).ok()?;
        // SAFETY: the size is not zero.
        let start = NonNull::new(unsafe { alloc::alloc_zeroed(layout) })?;
        Some(Self { start, capacity: layout.size(), allocator: None })
    }

    fn source(&self) -> Option<&Source> {
        self.allocator.as_ref().map(|allocator| &allocator.source)
    }

    fn slabs(&self) -> Option<&Slabs> {
        self.allocator.as_ref()?.slabs()
    }

    fn retained(&self) -> usize {
        self.allocator.as_ref().map_or(0, |allocator| allocator.retained())
    }

    /// Tells its meter, if it has one, that bytes have been freed.
    fn report_freed(&self, bytes: usize) {
        if let Some(Source::Metered(meter)) = self.source() {
            meter.give_back(bytes as u64);
        }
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
        if let Some(slabs) = self.slabs() {
            let end = self.start.addr().get() + capacity;
            // SAFETY: this is the end of what the block took, and `&mut self` shows that none is lent.
            unsafe { slabs.give_back(end, self.capacity - capacity, self.retained()) };
        } else {
            // SAFETY: the block was allocated with this layout, and the new size is smaller and not zero.
            let moved =
                unsafe { alloc::realloc(self.start.as_ptr(), self.heap_layout(), capacity) };
            let Some(moved) = NonNull::new(moved) else { return };
            self.start = moved;
        }
        let freed = std::mem::replace(&mut self.capacity, capacity) - capacity;
        self.report_freed(freed);
    }

    fn heap_layout(&self) -> Layout {
        Layout::from_size_align(self.capacity, ALIGN).expect("checked when the block was made")
    }
}

impl Drop for Block {
    fn drop(&mut self) {
        let Self { start, capacity, .. } = *self;
        match self.slabs() {
            // SAFETY: the block took these bytes, and nothing refers to them any more.
            Some(slabs) => unsafe {
                slabs.give_back(start.addr().get(), capacity, self.retained())
            },
            // SAFETY: the block was allocated with this layout, and nothing refers to it any more.
            None => unsafe { alloc::dealloc(start.as_ptr(), self.heap_layout()) },
        }
        self.report_freed(capacity);
    }
}
