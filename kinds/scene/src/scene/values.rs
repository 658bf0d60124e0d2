//! Numbers in a shared buffer.

use std::marker::PhantomData;
use std::ops::Deref;

use bytemuck::Pod;
use sutler_core::wire::{Reader, Wire};
use sutler_core::{Buffer, Pool, Result};

/// A shared array of numbers or vectors. It dereferences to a slice.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Values<T> {
    /// Aligned for `T`, or empty.
    bytes: Buffer,
    element: PhantomData<T>,
}

impl<T: Pod> Values<T> {
    pub(crate) fn new(values: &[T], pool: &Pool) -> Result<Self> {
        if values.is_empty() {
            return Ok(Self { bytes: Buffer::default(), element: PhantomData });
        }
        let mut bytes = pool.allocate(size_of_val(values) as u64)?;
        bytes.copy_from_slice(bytemuck::cast_slice(values));
        Ok(Self { bytes: bytes.freeze(), element: PhantomData })
    }

    /// The same memory as bytes, with no gaps: what a GPU buffer takes.
    pub fn bytes(&self) -> &Buffer {
        &self.bytes
    }
}

impl<T: Pod> Wire for Values<T> {
    fn put(&self, out: &mut Vec<u8>) {
        self.bytes.put(out);
    }

    fn take(from: &mut Reader<'_>) -> Option<Self> {
        let mut bytes =
            Buffer::take(from).filter(|bytes| bytes.len().is_multiple_of(size_of::<T>()))?;
        if !bytes.as_ptr().cast::<T>().is_aligned() {
            bytes = Values::<u8>::new(&bytes, from.pool).ok()?.bytes;
        }
        Some(Self { bytes, element: PhantomData })
    }
}

impl<T: Pod> Deref for Values<T> {
    type Target = [T];

    #[inline]
    fn deref(&self) -> &[T] {
        if self.bytes.is_empty() { &[] } else { bytemuck::cast_slice(&self.bytes) }
    }
}
