//! Decoders keep large buffers in the pool, which fails cleanly where the heap would abort.
#![allow(unsafe_code)]

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;

use image_webp::ColorType;

use crate::containers::set;
use crate::{decode, webp};

thread_local!(static REQUESTED: Cell<usize> = const { Cell::new(0) });

struct Counting;

#[global_allocator]
static ALLOCATOR: Counting = Counting;

// SAFETY: every call goes to `System` unchanged.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        // The pool's own blocks are aligned for vectors.
        if layout.align() < 16 {
            REQUESTED.set(REQUESTED.get().wrapping_add(layout.size()));
        }
        // SAFETY: the caller keeps the same contract.
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, start: *mut u8, layout: Layout) {
        // SAFETY: the caller keeps the same contract.
        unsafe { System.dealloc(start, layout) }
    }
}

#[test]
fn an_opaque_lossless_webp_takes_no_heap_for_the_size_that_it_claims() {
    let mut file = webp::encode(7, 5, &crate::noise(105), ColorType::Rgb8, &[]);
    set(&mut file, 21, 3999 | 3999 << 14);
    REQUESTED.set(0);
    assert!(decode(&file).is_err());
    assert!(REQUESTED.get() < 8 << 20, "{} bytes", REQUESTED.get());
}
