//! Sole ownership of one run of initialised bytes, in a slab or on the heap.
#![allow(unsafe_code)]

use std::alloc::{self, Layout};
use std::ptr::NonNull;
use std::sync::Arc;

use super::Allocator;
use super::slabs::{GRAIN, Slabs};

const ALIGN: usize = 16;
/// Smaller blocks share a page with their neighbours on the heap just as well.
const SMALLEST_IN_A_SLAB: usize = 2048;

pub(crate) struct Block {
    start: NonNull<u8>,
    capacity: usize,
    /// It is in a slab if this has slabs, and else on the heap.
    source: Option<Arc<Allocator>>,
}

// SAFETY: a block owns its bytes as a `Box<[u8]>` does, and `Allocator` is `Send` and `Sync`.
unsafe impl Send for Block {}
// SAFETY: as above.
unsafe impl Sync for Block {}

impl Block {
    /// A block of at least `len` bytes, or `None` when memory has run out.
    pub(super) fn new(source: &Arc<Allocator>, len: usize) -> Option<Self> {
        match &**source {
            Allocator::Slabs(slabs) if len >= SMALLEST_IN_A_SLAB => {
                let capacity = len.next_multiple_of(GRAIN);
                match slabs.take(capacity) {
                    Some(start) => Some(Self { start, capacity, source: Some(source.clone()) }),
                    None => Self::on_heap(len),
                }
            }
            Allocator::Slabs(_) => Self::on_heap(len),
            Allocator::Metered(meter) => {
                let bytes = len.max(1) as u64;
                if !meter.take(bytes) {
                    return None;
                }
                let mut block = Self::on_heap(len);
                match &mut block {
                    Some(block) => block.source = Some(source.clone()),
                    None => meter.give_back(bytes),
                }
                block
            }
        }
    }

    fn on_heap(len: usize) -> Option<Self> {
        let layout = Layout::from_size_align(len.max(1), ALIGN).ok()?;
        // SAFETY: the size is not zero.
        let start = NonNull::new(unsafe { alloc::alloc_zeroed(layout) })?;
        Some(Self { start, capacity: layout.size(), source: None })
    }

    fn slabs(&self) -> Option<&Slabs> {
        self.source.as_ref()?.slabs()
    }

    /// Tells its meter, if it has one, that bytes have been freed.
    fn report_freed(&self, bytes: usize) {
        if let Some(Allocator::Metered(meter)) = self.source.as_deref() {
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
        let freed = std::mem::replace(&mut self.capacity, capacity) - capacity;
        self.report_freed(freed);
    }

    fn heap_layout(&self) -> Layout {
        Layout::from_size_align(self.capacity, ALIGN).expect("checked when the block was made")
    }
}

impl Drop for Block {
    fn drop(&mut self) {
        match self.slabs() {
            // SAFETY: the block took these bytes, and nothing refers to them any more.
            Some(slabs) => unsafe { slabs.give_back(self.start.addr().get(), self.capacity) },
            // SAFETY: the block was allocated with this layout, and nothing refers to it any more.
            None => unsafe { alloc::dealloc(self.start.as_ptr(), self.heap_layout()) },
        }
        self.report_freed(self.capacity);
    }
}
