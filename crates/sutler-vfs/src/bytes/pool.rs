//! Hands out the memory that files are read and decoded into.
//!
//! The first touch of a fresh 4 KiB page costs more than decoding into it. So on Linux, buffers
//! share huge-page slabs, and freed ranges are used again. Elsewhere they come from the heap.

mod block;
#[cfg(any(target_os = "linux", target_os = "android"))]
mod pages;
#[cfg(any(target_os = "linux", target_os = "android"))]
mod ranges;
#[cfg(any(target_os = "linux", target_os = "android"))]
mod slabs;
#[cfg(not(any(target_os = "linux", target_os = "android")))]
#[path = "pool/no_slabs.rs"]
mod slabs;

use std::sync::Arc;

pub(crate) use block::Block;
use slabs::Slabs;

use crate::{BufferMut, Error, Result};

/// A source of buffers, with a limit on the size of any one. Clones share their memory.
#[derive(Clone)]
pub struct Pool {
    source: Arc<Allocator>,
    limit: u64,
}

/// Counts the bytes of a [metered](Pool::metered) pool's buffers.
pub trait Meter: Send + Sync + std::panic::RefUnwindSafe {
    /// Says whether this many more may be allocated and, if so, counts them.
    fn take(&self, bytes: u64) -> bool;

    /// Stops counting bytes that have been freed.
    fn give_back(&self, bytes: u64);
}

/// Where a pool's memory comes from.
enum Allocator {
    Slabs(Slabs),
    /// The heap, so that the pool keeps nothing beyond what the meter counts.
    Metered(Arc<dyn Meter>),
}

impl Allocator {
    fn slabs(&self) -> Option<&Slabs> {
        if let Self::Slabs(slabs) = self { Some(slabs) } else { None }
    }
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
        Self::of(Allocator::Slabs(Slabs::default()), limit)
    }

    /// A pool that also refuses what `meter` does.
    pub fn metered(limit: u64, meter: Arc<dyn Meter>) -> Self {
        Self::of(Allocator::Metered(meter), limit)
    }

    fn of(source: Allocator, limit: u64) -> Self {
        Self { source: source.into(), limit: limit.min(isize::MAX as u64 / 2) }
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
        let len = self.check(len)?;
        match Block::new(&self.source, len) {
            Some(block) => Ok(BufferMut::new(block, len)),
            None => Err(Error::too_large(format!("there is no memory for {len} bytes"))),
        }
    }

    /// A buffer of zeros.
    pub fn zeroed(&self, len: u64) -> Result<BufferMut> {
        let mut buffer = self.allocate(len)?;
        buffer.fill(0);
        Ok(buffer)
    }

    /// Gives every free page back to the operating system. Until then, a few megabytes of them
    /// are kept for the next buffers.
    pub fn trim(&self) {
        if let Some(slabs) = self.source.slabs() {
            slabs.trim();
        }
    }

    /// Gives free pages back, longest runs first, until the [slack](Self::slack) is at most
    /// `bytes` or only the gaps between buffers are left.
    pub fn trim_to(&self, bytes: u64) {
        if let Some(slabs) = self.source.slabs() {
            slabs.trim_to(bytes.try_into().unwrap_or(usize::MAX));
        }
    }

    /// The bytes that the pool keeps from the operating system and no buffer uses.
    pub fn slack(&self) -> u64 {
        self.source.slabs().map_or(0, |slabs| slabs.slack() as u64)
    }
}

impl Default for Pool {
    fn default() -> Self {
        Self::new()
    }
}

impl_debug!(Pool, limit);
