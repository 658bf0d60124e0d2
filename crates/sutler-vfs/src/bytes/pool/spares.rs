//! Freed heap blocks that a pool keeps for its next buffers, on systems that have no slabs.
//!
//! The heap gives a large block straight back to the system, so each new one is fresh pages.

use std::collections::VecDeque;
use std::sync::Mutex;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

use super::Block;
use crate::parallel::lock;

/// The heap uses smaller blocks again by itself.
pub(super) const SMALLEST: usize = 16 << 10;

#[derive(Default)]
pub(super) struct Spares {
    /// From the one that has been free for longest.
    blocks: Mutex<VecDeque<Block>>,
    /// Their size. It changes only under the lock.
    slack: AtomicUsize,
}

/// The capacity for a new block of `len` bytes, so that it can serve other sizes later. There are
/// four to each doubling.
pub(super) fn size_class(len: usize) -> usize {
    len.next_multiple_of((len.next_power_of_two() / 8).max(1))
}

impl Spares {
    /// The latest block that holds `len` bytes and is of their size class.
    pub(super) fn take(&self, len: usize) -> Option<Block> {
        let (fitting, mut blocks) = (len..=size_class(len), lock(&self.blocks));
        let index = blocks.iter().rposition(|block| fitting.contains(&block.capacity()))?;
        self.slack.fetch_sub(blocks[index].capacity(), Relaxed);
        blocks.remove(index)
    }

    /// The block must belong to no pool, or it would keep its pool alive.
    pub(super) fn add(&self, block: Block) {
        let mut blocks = lock(&self.blocks);
        self.slack.fetch_add(block.capacity(), Relaxed);
        blocks.push_back(block);
    }

    pub(super) fn trim_to(&self, kept: usize) {
        let (mut freed, mut blocks) = (Vec::new(), lock(&self.blocks));
        while self.slack() > kept
            && let Some(oldest) = blocks.pop_front()
        {
            self.slack.fetch_sub(oldest.capacity(), Relaxed);
            freed.push(oldest);
        }
        // Freeing is a call to the system, and other threads may be waiting for a block.
        drop(blocks);
    }

    pub(super) fn slack(&self) -> usize {
        self.slack.load(Relaxed)
    }
}

#[cfg(test)]
mod tests {
    use super::super::{Pool, Source};
    use super::*;

    fn pool_on_the_heap() -> Pool {
        Pool::of(Source::Heap(Spares::default()), Pool::DEFAULT_LIMIT)
    }

    #[test]
    fn freed_blocks_are_used_again_only_while_memory_is_retained() {
        let pool = pool_on_the_heap();
        drop(pool.allocate(1 << 20));
        assert_eq!(pool.slack(), 0);

        let retention = pool.retain(4 << 20);
        pool.allocate(1_000_000).unwrap().fill(7);
        assert_eq!(pool.slack(), 1 << 20);
        assert_eq!(pool.allocate(1_040_000).unwrap()[999_999], 7);
        assert_eq!(pool.allocate(500_000).unwrap()[0], 0);
        pool.trim_to(1 << 20);
        assert_eq!(pool.slack(), 1 << 19);
        pool.trim();
        assert_eq!(pool.slack(), 0);

        let late = pool.allocate(1 << 20).unwrap();
        drop(pool.allocate(1 << 20));
        drop((retention, late));
        assert_eq!(pool.slack(), 0);
    }

    #[test]
    fn a_truncated_block_is_used_again() {
        const MIB: u64 = 1 << 20;
        // The size that is allocated, the size that is kept, and the next request.
        for (len, kept, next) in [
            (MIB + 1024, MIB + 128, MIB + 1024),
            (MIB + 1024, MIB - 128, MIB + 1024),
            (4 * MIB, MIB + 128, MIB + 1024),
        ] {
            let pool = pool_on_the_heap();
            let (_retention, mut buffer) = (pool.retain(8 * MIB), pool.allocate(len).unwrap());
            buffer.fill(7);
            buffer.truncate(kept as usize);
            drop(buffer);
            assert_eq!(pool.slack(), MIB + MIB / 4);
            assert_eq!(pool.allocate(next).unwrap()[0], 7);
        }
    }

    #[test]
    fn blocks_keep_their_bytes_and_the_slack_stays_bounded() {
        let (pool, mut random) = (pool_on_the_heap(), fastrand::Rng::with_seed(1));
        let (_retention, mut live) = (pool.retain(1 << 20), Vec::new());
        for _ in 0..2000 {
            let most = 1 << random.u32(10..21);
            let (mut buffer, mark) = (pool.allocate(random.u64(..most)).unwrap(), random.u8(1..));
            buffer.fill(mark);
            buffer.truncate(random.usize(..=2 * buffer.len()));
            live.push((buffer.freeze(), mark));
            while live.len() > random.usize(..200) {
                let (buffer, mark) = live.swap_remove(random.usize(..live.len()));
                assert!(*buffer == *vec![mark; buffer.len()]);
            }
            assert!(pool.slack() <= 17 << 20);
        }
    }
}
