//! Reads a file's content. No byte is handed on before its block has been checked.
//!
//! A block's hash is its subtree's in the file's BLAKE3 tree. So a file's hash is plain BLAKE3
//! whatever its block size, and yet one block can be checked alone.

use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use blake3::hazmat::{HasherExt, Mode, merge_subtrees_non_root, merge_subtrees_root};

use super::format::{Hash, Location};
use super::record::Blob;
use super::snapshot::Snapshot;
use crate::bytes::stream::blockwise;
use crate::{Buffer, Pool, Result, Stream, parallel};

/// New files get blocks of 256 KiB: a seek decodes little, and compression loses little.
pub(super) const BLOCK_BITS: u8 = 18;
/// Which is a terabyte, in blocks of the usual size.
pub(super) const MAX_BLOCKS: u64 = 1 << 22;
/// A thread reads this much at a time. It is a huge page, so that two do not fault in the same one.
const SHARE: usize = 2 << 20;

/// Up to this size, a file costs less to copy from the stack than to allocate for in two steps.
const SMALL: usize = 512;

#[derive(Clone, Copy)]
pub(super) struct Block {
    pub(super) location: Location,
    pub(super) hash: Hash,
}

/// The hash of the block at `offset` in a file of `size` bytes.
pub(super) fn block_hash(bytes: &[u8], offset: u64, size: u64) -> Hash {
    match bytes.len() as u64 == size {
        true => blake3::hash(bytes).into(),
        false => blake3::Hasher::new().set_input_offset(offset).update(bytes).finalize_non_root(),
    }
}

pub(super) fn file_hash(blocks: &[Block]) -> Hash {
    fn halves(blocks: &[Block]) -> [Hash; 2] {
        let (left, right) = blocks.split_at(blocks.len().next_power_of_two() / 2);
        [left, right].map(|half| match half {
            [block] => block.hash,
            _ => {
                let [left, right] = halves(half);
                merge_subtrees_non_root(&left, &right, Mode::Hash)
            }
        })
    }
    match blocks {
        [] => blake3::hash(&[]).into(),
        [block] => block.hash,
        _ => {
            let [left, right] = halves(blocks);
            merge_subtrees_root(&left, &right, Mode::Hash).into()
        }
    }
}

pub(super) fn encode_table(blocks: &[Block]) -> Vec<u8> {
    let mut bytes = Vec::new();
    for block in blocks {
        block.location.encode(&mut bytes);
        bytes.extend(block.hash);
    }
    bytes
}

pub(super) fn read_whole(snapshot: &Snapshot, blob: &Blob, pool: &Pool) -> Result<Buffer> {
    let len = pool.check(blob.size)?;
    if (1..=SMALL).contains(&len) {
        let (mut bytes, block) = ([0; SMALL], Block { location: blob.location, hash: blob.hash });
        snapshot.chunks.read_block(blob, &block, 0, &mut bytes[..len])?;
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
    let chunks = &snapshot.chunks;
    let (size, blocks) = (chunks.block_size(blob)?, chunks.blocks(blob)?);
    let mut buffer = pool.allocate(part.end - part.start)?;
    let share = SHARE.max(size);
    let wanted = (buffer.len() / share).saturating_sub(1);
    let read_piece = |(offset, into): (u64, &mut [u8])| {
        let (at, skip) = (offset / size as u64, offset % size as u64);
        let (block, start) = (&blocks[at as usize], offset - skip);
        let len = (blob.size - start).min(size as u64) as usize;
        if into.len() == len {
            return chunks.read_block(blob, block, start, into);
        }
        let mut whole = vec![0; len];
        chunks.read_block(blob, block, start, &mut whole)?;
        into.copy_from_slice(&whole[skip as usize..][..into.len()]);
        Ok(())
    };
    let read_share = |(offset, bytes)| cut(bytes, offset, size).try_for_each(read_piece);
    let shares = cut(&mut buffer, part.start, share);
    if wanted == 0 {
        for share in shares {
            read_share(share)?;
        }
        return Ok(buffer.freeze());
    }
    let max = snapshot.options.thread_count() - 1;
    let permits: Vec<_> = (0..wanted).map_while(|_| ThreadPermit::acquire(max)).collect();
    parallel::try_map(1 + permits.len(), shares, read_share)?;
    Ok(buffer.freeze())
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

pub(super) fn open(snapshot: &Arc<Snapshot>, blob: &Blob) -> Result<Stream> {
    let (snapshot, blob) = (snapshot.clone(), *blob);
    let chunks = &snapshot.chunks;
    let size = chunks.block_size(&blob)?;
    let pin = (blob.size > size as u64).then(|| chunks.storage.pin(&blob)).transpose()?;
    let blocks = chunks.blocks(&blob)?;
    blockwise::open(blob.size, size, move |at, into| {
        let _held_by_this_closure = &pin;
        snapshot.chunks.read_block(&blob, &blocks[at], at as u64 * size as u64, into)
    })
}
