//! Hands out the memory that files are read and decoded into.
//!
//! The first touch of a fresh 4 KiB page costs more than decoding into it. So buffers share slabs,
//! whose freed ranges are used again, and whose fresh pages are huge or are mapped in batches.

mod allocator;
mod block;
mod pages;
mod ranges;
mod slabs;

use std::sync::Arc;

pub use allocator::Retention;
use allocator::{Allocator, Source};
pub(crate) use block::Block;

use crate::{Buffer, BufferMut, Error, Result};

/// A source of buffers, with a limit on the size of any one. Clones share their memory.
#[derive(Clone)]
pub struct Pool {
    allocator: Arc<Allocator>,
    limit: u64,
}

/// Counts the bytes of a [metered](Pool::metered) pool's buffers.
pub trait Meter: Send + Sync + std::panic::RefUnwindSafe {
    /// Says whether this many more may be allocated and, if so, counts them.
    fn take(&self, bytes: u64) -> bool;

    /// Stops counting bytes that have been freed.
    fn give_back(&self, bytes: u64);
}

impl Pool {
    /// The limit unless another is set: 2 GiB, which holds a 16,384² RGBA8 texture with its mips.
    pub const DEFAULT_LIMIT: u64 = 2 << 30;

    /// A pool with the default limit. It takes no memory until it is used.
    pub fn new() -> Self {
        Self::with_limit(Self::DEFAULT_LIMIT)
    }

    /// A pool that refuses any buffer of more than `limit` bytes.
    pub fn with_limit(limit: u64) -> Self {
        Self::of(Source::Slabs(slabs::Slabs::default()), limit)
    }

    /// A pool that also refuses what `meter` does.
    pub fn metered(limit: u64, meter: Arc<dyn Meter>) -> Self {
        Self::of(Source::Metered(meter), limit)
    }

    fn of(source: Source, limit: u64) -> Self {
        Self { allocator: Allocator::new(source).into(), limit: limit.min(isize::MAX as u64 / 2) }
    }

    /// The size of the largest buffer that this pool gives.
    pub fn limit(&self) -> u64 {
        self.limit
    }

    /// Refuses a size that is past the limit, without allocating.
    pub fn check(&self, len: u64) -> Result<usize> {
        if len > self.limit {
            let cause = format!("it would take {len} bytes, and the limit is {}", self.limit);
            return Err(Error::too_large(cause));
        }
        Ok(len as usize)
    }

    /// A buffer for the caller to overwrite whole: it may hold what an earlier one held.
    pub fn allocate(&self, len: u64) -> Result<BufferMut> {
        self.check(len)?;
        self.scratch(len)
    }

    /// As [`allocate`](Self::allocate) with no limit, for the blocks that a read goes through.
    pub(crate) fn scratch(&self, len: u64) -> Result<BufferMut> {
        match Block::new(&self.allocator, len as usize) {
            Some(block) => Ok(BufferMut::new(block, len as usize)),
            None => Err(Error::too_large(format!("there is no memory for {len} bytes"))),
        }
    }

    /// A buffer of zeros.
    pub fn zeroed(&self, len: u64) -> Result<BufferMut> {
        let mut buffer = self.allocate(len)?;
        buffer.fill(0);
        Ok(buffer)
    }

    /// A copy of some bytes. Unlike a [slice](Buffer::slice), it keeps no others in memory.
    pub fn copy(&self, bytes: &[u8]) -> Result<Buffer> {
        let mut buffer = self.allocate(bytes.len() as u64)?;
        buffer.copy_from_slice(bytes);
        Ok(buffer.freeze())
    }

    /// Keeps this many bytes of freed memory for the next buffers until the result is dropped, so
    /// that a stream of loads touches no fresh pages. Ask for the most that is in use at once.
    ///
    /// It allocates nothing. Several add up, and the pool keeps up to 16 MiB more than their sum.
    /// [Trimming](Self::trim) still gives the memory back, and a [metered](Self::metered) pool
    /// keeps none. On the web, the heap keeps all freed memory anyway.
    pub fn retain(&self, bytes: u64) -> Retention {
        Retention::new(&self.allocator, bytes.try_into().unwrap_or(usize::MAX))
    }

    /// The bytes that it is asked to [retain](Self::retain) now.
    pub fn retained(&self) -> u64 {
        self.allocator.retained() as u64
    }

    /// Gives every free page back to the operating system. Until then, a few megabytes of them
    /// are kept for the next buffers.
    pub fn trim(&self) {
        self.allocator.trim();
    }

    /// Gives free pages back until the [slack](Self::slack) is at most `bytes` or only the gaps
    /// between buffers are left.
    pub fn trim_to(&self, bytes: u64) {
        self.allocator.trim_to(bytes.try_into().unwrap_or(usize::MAX));
    }

    /// The bytes that the pool keeps from the operating system and no buffer uses.
    pub fn slack(&self) -> u64 {
        self.allocator.slack() as u64
    }
}

impl Default for Pool {
    fn default() -> Self {
        Self::new()
    }
}

impl_debug!(Pool, limit);
