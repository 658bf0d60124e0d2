//! The compact form of one surface's blocks.
//!
//! The rows are cut into chunks, so that unpacking needs little memory. A chunk is a count of
//! streams, their lengths, the length of some zstd frames, and those frames, which hold the streams
//! one after another. The numbers are LEB128. A count of 0 is followed by plain blocks.

#[cfg(feature = "encode")]
mod effort;
#[cfg(feature = "encode")]
mod frames;

use std::ops::Deref;

use crate::Layout;

/// The most bytes of blocks in a chunk, unless one row has more. Smaller chunks spend much of their
/// time in building each stream's tables.
const CHUNK_LEN: usize = 1 << 20;
/// Fewer bytes of blocks than this cannot save what the headers of their streams would take.
#[cfg(feature = "encode")]
const MIN_SPLIT_LEN: usize = 48;
const MAX_STREAMS: usize = 64;
/// The most that a chunk's streams may come to, as a multiple of its blocks.
const MAX_GROWTH: usize = 8;

/// The bytes of blocks in every chunk but the last.
fn chunk_len(layout: &Layout, columns: usize) -> usize {
    let row_len = layout.block_len * columns;
    (CHUNK_LEN / row_len).max(1) * row_len
}

/// Packs whole rows of blocks, with `columns` blocks in each.
#[cfg(feature = "encode")]
pub fn pack(layout: &Layout, blocks: &[u8], columns: usize) -> Vec<u8> {
    let (mut out, mut compressor) = (Vec::new(), None);
    for chunk in blocks.chunks(chunk_len(layout, columns)) {
        let start = out.len();
        if chunk.len() >= MIN_SPLIT_LEN {
            let streams = (layout.split)(chunk, columns);
            let frames =
                compressor.get_or_insert_with(frames::Compressor::default).compress(&streams);
            put_number(streams.len(), &mut out);
            for len in streams.iter().map(Vec::len).chain([frames.len()]) {
                put_number(len, &mut out);
            }
            out.extend(frames);
            if out.len() - start <= chunk.len() {
                continue;
            }
        }
        out.truncate(start);
        out.push(0);
        out.extend(chunk);
    }
    out
}

/// Fills `blocks` from the start of `bytes`, and moves `bytes` on past what it has read. It gives
/// none if they are malformed.
///
/// `decompress` decodes a run of zstd frames that must hold so many bytes. It provides the buffer,
/// so that the memory can be used again.
pub fn unpack<B: Deref<Target = [u8]>>(
    layout: &Layout,
    bytes: &mut &[u8],
    columns: usize,
    blocks: &mut [u8],
    mut decompress: impl FnMut(&[u8], usize) -> Option<B>,
) -> Option<()> {
    for chunk in blocks.chunks_mut(chunk_len(layout, columns)) {
        let count = take_number(bytes)?;
        if count == 0 {
            chunk.copy_from_slice(bytes.split_off(..chunk.len())?);
            continue;
        }
        let mut lens = [0; MAX_STREAMS];
        for len in lens.get_mut(..count)? {
            *len = take_number(bytes)?;
        }
        let total = lens.iter().try_fold(0_usize, |sum, &len| sum.checked_add(len))?;
        let frames_len = take_number(bytes).filter(|_| total <= MAX_GROWTH * chunk.len())?;
        let decoded = decompress(bytes.split_off(..frames_len)?, total)?;
        let mut rest = decoded.get(..total)?;
        let streams = lens.map(|len| rest.split_off(..len).unwrap_or_default());
        (layout.join)(&streams[..count], columns, chunk)?;
    }
    Some(())
}

#[cfg(feature = "encode")]
fn put_number(mut number: usize, out: &mut Vec<u8>) {
    while number >= 0x80 {
        out.push(number as u8 | 0x80);
        number >>= 7;
    }
    out.push(number as u8);
}

fn take_number(bytes: &mut &[u8]) -> Option<usize> {
    let mut number = 0;
    for shift in (0..28).step_by(7) {
        let byte = *bytes.split_off_first()?;
        number |= usize::from(byte & 0x7f) << shift;
        if byte < 0x80 {
            return Some(number);
        }
    }
    None
}
