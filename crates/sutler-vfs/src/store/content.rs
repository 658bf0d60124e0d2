//! Reads a file's content, or a range of it. No byte is handed on before its block has been checked.

use std::cell::RefCell;
use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use super::blocks::{BLOCK_LEN, Block, MIN_BLOCK_LEN};
use super::chunks::{ChunkReader, scratch};
use super::record::Blob;
use super::snapshot::Snapshot;
use crate::bytes::stream::blockwise;
use crate::{Buffer, Pool, Result, Stream, parallel};

/// A thread reads this much at a time. It is a huge page, so that two do not fault in the same one.
const SHARE: usize = 2 << 20;
/// Up to this size, a file costs less to copy from the stack than to allocate for in two steps.
const SMALL: usize = 512;
/// A range starts at a multiple of this in its buffer, so that it is aligned as a buffer is.
const ALIGN: u64 = 64;

/// A file whose table has been read.
struct Content {
    size: u64,
    blocks: Vec<Block>,
}

impl Content {
    fn new(chunks: &ChunkReader, blob: &Blob) -> Result<Self> {
        Ok(Self { size: blob.size, blocks: chunks.blocks(blob)? })
    }

    /// A length whose multiples are in the middle of no block.
    fn stride(&self) -> usize {
        self.blocks.first().map_or(0, |first| first.len).max(BLOCK_LEN)
    }

    fn blocks_in(&self, range: &Range<u64>) -> &[Block] {
        let rest = &self.blocks[self.blocks.partition_point(|block| block.end() <= range.start)..];
        &rest[..rest.partition_point(|block| block.offset < range.end)]
    }

    /// The range with the rest of its first and last blocks, where that is little.
    fn widen(&self, range: &Range<u64>) -> Range<u64> {
        let blocks = self.blocks_in(range);
        let nearby = |edge: Option<u64>, own: u64| {
            edge.filter(|edge| edge.abs_diff(own) < MIN_BLOCK_LEN as u64).unwrap_or(own)
        };
        nearby(blocks.first().map(|first| first.offset), range.start)
            ..nearby(blocks.last().map(Block::end), range.end)
    }

    /// Fills `into` with the bytes at `offset`.
    fn fill(&self, chunks: &ChunkReader, offset: u64, mut into: &mut [u8]) -> Result<()> {
        thread_local!(static WHOLE_BLOCK: RefCell<Vec<u8>> = const { RefCell::new(Vec::new()) });
        let range = offset..offset + into.len() as u64;
        let is_inside = |block: &Block| range.start <= block.offset && block.end() <= range.end;
        for run in self.blocks_in(&range).chunk_by(|a, b| is_inside(a) && is_inside(b)) {
            let (first, last) = (&run[0], &run[run.len() - 1]);
            let start = first.offset.max(range.start);
            let own;
            (own, into) = into.split_at_mut((last.end().min(range.end) - start) as usize);
            if is_inside(first) {
                chunks.read_blocks(run, self.size, own)?;
                continue;
            }
            WHOLE_BLOCK.with_borrow_mut(|bytes| -> Result<()> {
                let whole = scratch(bytes, first.len);
                chunks.read_blocks(run, self.size, whole)?;
                own.copy_from_slice(&whole[(start - first.offset) as usize..][..own.len()]);
                Ok(())
            })?;
        }
        Ok(())
    }

    /// The same, on several threads if there is enough for them.
    fn fill_in_parallel(&self, snapshot: &Snapshot, offset: u64, into: &mut [u8]) -> Result<()> {
        let share = SHARE.max(self.stride());
        let wanted = (into.len() / share).saturating_sub(1);
        if wanted == 0 {
            return self.fill(&snapshot.chunks, offset, into);
        }
        let max = snapshot.options.thread_count() - 1;
        let permits: Vec<_> = (0..wanted).map_while(|_| ThreadPermit::acquire(max)).collect();
        let fill = |(offset, bytes)| self.fill(&snapshot.chunks, offset, bytes);
        parallel::try_map(1 + permits.len(), cut(into, offset, share), fill).map(drop)
    }
}

pub(super) fn read_whole(snapshot: &Snapshot, blob: &Blob, pool: &Pool) -> Result<Buffer> {
    let len = pool.check(blob.size)?;
    if (1..=SMALL).contains(&len) {
        let mut bytes = [0; SMALL];
        snapshot.chunks.read_blocks(&[Block::only(blob)], blob.size, &mut bytes[..len])?;
        return Ok(Buffer::from(&bytes[..len]));
    }
    read_part(snapshot, blob, 0..blob.size, pool)
}

pub(super) fn read_part(
    snapshot: &Snapshot,
    blob: &Blob,
    part: Range<u64>,
    pool: &Pool,
) -> Result<Buffer> {
    if part.end > blob.size {
        return Err(crate::library::cooked::malformed());
    }
    let content = Content::new(&snapshot.chunks, blob)?;
    if part.is_empty() {
        return Ok(Buffer::default());
    }
    // Whole blocks are read straight into the buffer, so a few more bytes there save a copy.
    let wide = Some(content.widen(&part))
        .filter(|wide| wide.end - wide.start + ALIGN <= pool.limit())
        .unwrap_or_else(|| part.clone());
    let start = (part.start - wide.start).next_multiple_of(ALIGN);
    let padding = start - (part.start - wide.start);
    let mut buffer = pool.allocate(padding + wide.end - wide.start)?;
    content.fill_in_parallel(snapshot, wide.start, &mut buffer[padding as usize..])?;
    buffer.truncate((start + part.end - part.start) as usize);
    Ok(if start == 0 { buffer.freeze() } else { buffer.freeze().slice(start as usize..) })
}

pub(super) fn open(snapshot: &Arc<Snapshot>, blob: &Blob) -> Result<Stream> {
    let snapshot = snapshot.clone();
    let chunks = &snapshot.chunks;
    let pin = (blob.size > BLOCK_LEN as u64).then(|| chunks.storage.pin(blob)).transpose()?;
    let content = Content::new(chunks, blob)?;
    let stride = content.stride();
    blockwise::open(blob.size, stride, move |at, into| {
        let _held_by_this_closure = &pin;
        content.fill(&snapshot.chunks, at as u64 * stride as u64, into)
    })
}

/// Cuts the bytes that lie at `offset` in a file at each multiple of `step`, and gives their offsets.
fn cut(bytes: &mut [u8], offset: u64, step: usize) -> impl Iterator<Item = (u64, &mut [u8])> {
    let lead = (offset.next_multiple_of(step as u64) - offset) as usize;
    let (first, rest) = bytes.split_at_mut(lead.min(bytes.len()));
    let rest = (offset + lead as u64..).step_by(step).zip(rest.chunks_mut(step));
    (!first.is_empty()).then_some((offset, first)).into_iter().chain(rest)
}

/// The right to one of the few threads that help with large reads. They are counted for the whole process, so
/// that many readers do not each start their own.
struct ThreadPermit;

static PERMITS_IN_USE: AtomicUsize = AtomicUsize::new(0);

impl ThreadPermit {
    fn acquire(max: usize) -> Option<Self> {
        let more = |count| (count < max).then_some(count + 1);
        PERMITS_IN_USE.fetch_update(Ordering::Relaxed, Ordering::Relaxed, more).ok().map(|_| Self)
    }
}

impl Drop for ThreadPermit {
    fn drop(&mut self) {
        PERMITS_IN_USE.fetch_sub(1, Ordering::Relaxed);
    }
}
