//! The compact form of one surface's blocks.
//!
//! The rows are cut into chunks, each small enough to unpack within the processor's cache. A chunk
//! is a count of streams, their lengths, the length of a zstd frame, and that frame, which holds the
//! streams one after another. The numbers are LEB128. A count of 0 is followed by plain blocks.

use crate::Layout;

/// The most bytes of blocks in a chunk, unless one row has more.
const CHUNK_LEN: usize = 256 << 10;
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
    let (mut out, mut zstd) = (Vec::new(), zstd_safe::CCtx::create());
    for chunk in blocks.chunks(chunk_len(layout, columns)) {
        let (streams, start) = ((layout.split)(chunk, columns), out.len());
        let frame = compress(&streams, &mut zstd).expect("the frame has room");
        put_number(streams.len(), &mut out);
        for len in streams.iter().map(Vec::len).chain([frame.len()]) {
            put_number(len, &mut out);
        }
        out.extend(frame);
        if out.len() - start > chunk.len() {
            out.truncate(start);
            out.push(0);
            out.extend(chunk);
        }
    }
    out
}

/// Each stream ends a block of the frame, so that it has entropy tables of its own.
#[cfg(feature = "encode")]
fn compress(streams: &[Vec<u8>], zstd: &mut zstd_safe::CCtx<'_>) -> Result<Vec<u8>, usize> {
    use zstd_safe::{CParameter, InBuffer, OutBuffer};
    const LEVEL: i32 = 9;

    let len: usize = streams.iter().map(Vec::len).sum();
    zstd.set_parameter(CParameter::CompressionLevel(LEVEL))?;
    zstd.set_parameter(CParameter::ContentSizeFlag(false))?;
    zstd.set_pledged_src_size(Some(len as u64))?;
    let mut frame = Vec::with_capacity(zstd_safe::compress_bound(len) + 16 * streams.len());
    let mut output = OutBuffer::around(&mut frame);
    for stream in streams {
        let mut input = InBuffer::around(stream);
        while input.pos() < stream.len() {
            zstd.compress_stream(&mut output, &mut input)?;
        }
        zstd.flush_stream(&mut output)?;
    }
    zstd.end_stream(&mut output)?;
    Ok(frame)
}

/// Fills `blocks` from the start of `bytes`, and moves `bytes` on past what it has read. It gives
/// none if they are malformed.
///
/// `decompress` decodes one zstd frame, and says whether that filled its buffer exactly.
pub fn unpack(
    layout: &Layout,
    bytes: &mut &[u8],
    columns: usize,
    blocks: &mut [u8],
    mut decompress: impl FnMut(&[u8], &mut [u8]) -> bool,
) -> Option<()> {
    let mut joined = Vec::new();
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
        let frame_len = take_number(bytes).filter(|_| total <= MAX_GROWTH * chunk.len())?;
        joined.resize(total, 0);
        decompress(bytes.split_off(..frame_len)?, &mut joined).then_some(())?;
        let mut rest = &joined[..];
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
