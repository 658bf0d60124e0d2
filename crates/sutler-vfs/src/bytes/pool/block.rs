//! Sole ownership of one run of initialised bytes, in a slab or on the heap.
#![allow(unsafe_code)]

use std::alloc::{self, Layout};
use std::ptr::NonNull;
use std::sync::Arc;

use super::slabs::GRAIN;
use super::{Allocator, Source, spares};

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
        let mut block = match &allocator.source {
            Source::Slabs(slabs) if len >= SMALLEST_IN_A_SLAB => {
                let capacity = len.next_multiple_of(GRAIN);
                let Some(start) = slabs.take(capacity) else { return Self::on_heap(len) };
                Self { start, capacity, allocator: None }
            }
            Source::Heap(spares) if len >= spares::SMALLEST && allocator.retained() > 0 => {
                spares.take(len).or_else(|| Self::on_heap(spares::size_class(len)))?
            }
            Source::Slabs(_) | Source::Heap(_) => return Self::on_heap(len),
            Source::Metered(meter) => {
                let bytes = len.max(1) as u64;
                if !meter.take(bytes) {
                    return None;
                }
                let Some(block) = Self::on_heap(len) else {
                    meter.give_back(bytes);
                    return None;
                };
                block
            }
        };
        block.allocator = Some(allocator.clone());
        Some(block)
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
        let capacity = match self.source() {
            // Once it is free, it is to serve the same request again, or else another size class.
            Some(Source::Heap(_)) if len > self.capacity / 4 * 3 => return,
            Some(Source::Heap(_)) => spares::size_class(len.max(1)),
            _ => len.max(1).next_multiple_of(GRAIN),
        };
        if capacity >= self.capacity {
            return;
        }
        if let Some(Source::Slabs(slabs)) = self.source() {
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
        match self.allocator.as_deref().map(|allocator| (allocator, &allocator.source)) {
            // SAFETY: the block took these bytes, and nothing refers to them any more.
            Some((_, Source::Slabs(slabs))) => unsafe {
                slabs.give_back(start.addr().get(), capacity, self.retained());
            },
            Some((allocator, Source::Heap(spares))) => {
                // The new block takes over the bytes. It is freed at once if nothing is retained.
                spares.add(Self { start, capacity, allocator: None });
                allocator.trim_excess();
            }
            // SAFETY: the block was allocated with this layout, and nothing refers to it any more.
            _ => unsafe { alloc::dealloc(start.as_ptr(), self.heap_layout()) },
        }
        self.report_freed(capacity);
    }
}
