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
        Self::filled(values.len(), pool, |own| own.copy_from_slice(values))
    }

    pub(crate) fn empty() -> Self {
        Self { bytes: Buffer::default(), element: PhantomData }
    }

    /// What `fill` writes, which must be all of them.
    pub(crate) fn filled(len: usize, pool: &Pool, fill: impl FnOnce(&mut [T])) -> Result<Self> {
        if len == 0 {
            return Ok(Self::empty());
        }
        let mut bytes = pool.allocate(len as u64 * size_of::<T>() as u64)?;
        fill(bytemuck::cast_slice_mut(&mut bytes));
        Ok(Self { bytes: bytes.freeze(), element: PhantomData })
    }

    /// The same from the heap, for a call that has no pool and cannot fail.
    pub(crate) fn unpooled(len: usize, fill: impl FnOnce(&mut [T])) -> Self {
        let mut bytes = vec![0u8; len * size_of::<T>() + align_of::<T>()];
        let start = bytes.as_ptr().align_offset(align_of::<T>());
        let range = start..start + len * size_of::<T>();
        fill(bytemuck::cast_slice_mut(&mut bytes[range.clone()]));
        Self { bytes: Buffer::from(bytes).slice(range), element: PhantomData }
    }

    pub(crate) fn mapped<S: Copy>(from: &[S], map: impl Fn(S) -> T, pool: &Pool) -> Result<Self> {
        Self::filled(from.len(), pool, |own| {
            for (own, &other) in own.iter_mut().zip(from) {
                *own = map(other);
            }
        })
    }

    /// These bytes with no copy, if they are aligned and a whole number of `T`.
    pub(crate) fn sharing(bytes: &Buffer) -> Option<Self> {
        bytemuck::try_cast_slice::<u8, T>(bytes).ok()?;
        Some(Self { bytes: bytes.clone(), element: PhantomData })
    }

    /// Some of them, with no copy.
    pub(crate) fn slice(&self, range: std::ops::Range<usize>) -> Self {
        let bytes = self.bytes.slice(range.start * size_of::<T>()..range.end * size_of::<T>());
        Self { bytes, element: PhantomData }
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
