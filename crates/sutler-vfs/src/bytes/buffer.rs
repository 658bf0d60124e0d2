//! Shared bytes whose memory may come from a pool, the heap or the binary.
//!
//! A buffer's pointer and length always lie inside what its owner keeps alive, and that memory is
//! initialised. Only a [`BufferMut`] writes to it, and is then the only one to refer to it.
#![allow(unsafe_code)]

use std::ops::{Bound, Deref, DerefMut, RangeBounds};
use std::ptr::NonNull;
use std::sync::Arc;

use crate::bytes::pool::Block;

/// Immutable bytes, shared by cloning and freed with the last clone.
#[derive(Clone)]
pub struct Buffer {
    bytes: NonNull<[u8]>,
    owner: Owner,
}

#[derive(Clone)]
#[expect(dead_code, reason = "an owner is kept only to be dropped")]
enum Owner {
    Binary,
    Block(Arc<Block>),
    Vec(Arc<Vec<u8>>),
    Copy(Arc<[u8]>),
}

// SAFETY: the bytes are immutable, and every owner is `Send` and `Sync`.
unsafe impl Send for Buffer {}
// SAFETY: as above.
unsafe impl Sync for Buffer {}

impl Buffer {
    /// Bytes that live as long as the program, without a copy.
    pub const fn from_static(bytes: &'static [u8]) -> Self {
        Self { bytes: NonNull::from_ref(bytes), owner: Owner::Binary }
    }

    /// A part of this buffer, which keeps the whole of it alive.
    ///
    /// # Panics
    /// If the range is out of bounds, as slicing does.
    #[must_use]
    pub fn slice(&self, range: impl RangeBounds<usize>) -> Self {
        let range: (Bound<usize>, Bound<usize>) =
            (range.start_bound().cloned(), range.end_bound().cloned());
        Self { bytes: NonNull::from_ref(&self[range]), owner: self.owner.clone() }
    }
}

impl Deref for Buffer {
    type Target = [u8];

    #[inline]
    fn deref(&self) -> &[u8] {
        // SAFETY: `owner` keeps the bytes alive, and nothing writes to them.
        unsafe { self.bytes.as_ref() }
    }
}

impl AsRef<[u8]> for Buffer {
    fn as_ref(&self) -> &[u8] {
        self
    }
}

impl Default for Buffer {
    fn default() -> Self {
        Self::from_static(&[])
    }
}

impl From<Vec<u8>> for Buffer {
    fn from(bytes: Vec<u8>) -> Self {
        let owner = Arc::new(bytes);
        Self { bytes: NonNull::from_ref(owner.as_slice()), owner: Owner::Vec(owner) }
    }
}

impl From<String> for Buffer {
    fn from(text: String) -> Self {
        text.into_bytes().into()
    }
}

impl From<&[u8]> for Buffer {
    fn from(bytes: &[u8]) -> Self {
        let owner = Arc::<[u8]>::from(bytes);
        Self { bytes: NonNull::from_ref(&*owner), owner: Owner::Copy(owner) }
    }
}

impl From<&str> for Buffer {
    fn from(text: &str) -> Self {
        text.as_bytes().into()
    }
}

impl From<BufferMut> for Buffer {
    fn from(buffer: BufferMut) -> Self {
        buffer.freeze()
    }
}

impl PartialEq for Buffer {
    fn eq(&self, other: &Self) -> bool {
        **self == **other
    }
}

impl Eq for Buffer {}

impl_debug!(Buffer, len());

/// Bytes from a [`Pool`](crate::Pool) that are still being written. They start at a multiple of 16.
pub struct BufferMut {
    block: Block,
    len: usize,
}

impl BufferMut {
    pub(crate) fn new(block: Block, len: usize) -> Self {
        assert!(len <= block.capacity());
        Self { block, len }
    }

    /// Keeps the first `len` bytes and gives the rest back. A greater `len` changes nothing.
    pub fn truncate(&mut self, len: usize) {
        if len < self.len {
            self.len = len;
            self.block.shrink(len);
        }
    }

    /// Makes the bytes immutable and shareable, without a copy.
    pub fn freeze(self) -> Buffer {
        let bytes = NonNull::slice_from_raw_parts(self.block.start(), self.len);
        Buffer { bytes, owner: Owner::Block(Arc::new(self.block)) }
    }
}

impl Deref for BufferMut {
    type Target = [u8];

    #[inline]
    fn deref(&self) -> &[u8] {
        // SAFETY: the block holds at least `len` initialised bytes, and is ours alone.
        unsafe { std::slice::from_raw_parts(self.block.start().as_ptr(), self.len) }
    }
}

impl DerefMut for BufferMut {
    #[inline]
    fn deref_mut(&mut self) -> &mut [u8] {
        // SAFETY: as above, and `&mut self` rules out any other reference.
        unsafe { std::slice::from_raw_parts_mut(self.block.start().as_ptr(), self.len) }
    }
}

impl_debug!(BufferMut, len);
