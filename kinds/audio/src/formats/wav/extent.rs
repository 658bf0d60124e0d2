//! Where a WAV's audio ends, when the size of its `data` chunk cannot be taken on trust.

use sutler_core::{Error, Result};

use super::{chunk_len, starts_chunk};
use crate::formats::{cut_short, tags, warning, wrong_length};
use crate::track::input::Input;

/// Writers that count headers as audio overstate it by less than this many bytes.
const MAX_MISCOUNT: u64 = 128;
/// How far from the file's end the chunks after the audio are looked for, and how many.
const MAX_TRAILER: u64 = 64 * 1024;
const MAX_TRAILER_CHUNKS: usize = 32;
const TRAILER_IDS: [&[u8]; 10] =
    [b"LIST", b"smpl", b"cue ", b"inst", b"acid", b"id3 ", b"ID3 ", b"bext", b"iXML", b"_PMX"];

/// Returns the bytes of audio, and where the next chunk may start.
/// `body` is where the audio starts, and `stated` the size of its chunk.
pub(super) fn measure(
    input: &mut Input,
    body: u64,
    stated: u64,
    riff_end: u64,
    warnings: &mut Vec<Error>,
) -> Result<(u64, u64)> {
    let size = input.size();
    if let Some(next) = next_after(input, body, stated)? {
        if stated % 2 == 1 && next == body + stated && next < size {
            warnings.push(warning("lacks the pad byte after its audio"));
        }
        // The last pad byte is often counted and not written.
        if !(body + stated..=size + 1).contains(&riff_end) {
            warnings.push(warning(format!("has a RIFF size that does not fit its {size} bytes")));
        }
        return Ok((stated, next));
    }

    let next = trailer_start(input, body)?;
    let held = next - body;
    // Some writers count the RIFF header in its own size.
    let riff_is_right = riff_end.abs_diff(size) <= 8
        || (riff_end > body && tags::len(input.at(riff_end, tags::HEADER_LEN)?).is_some());
    // Written to a pipe: 0, or about the largest signed or unsigned number, in whole frames.
    let is_placeholder = matches!(stated, 0x7fff_0000..=0x8000_0000 | 0xffff_0000..=0xffff_ffff);
    if stated == 0 || (is_placeholder && stated > held) {
        warnings.push(warning("does not state the length of its audio"));
        return Ok((held, next));
    }
    if stated > held && !riff_is_right && stated - held > MAX_MISCOUNT.min(held / 2) {
        return Err(cut_short(format_args!("it holds {held} of its {stated} bytes of audio")));
    }
    if stated <= held {
        if is_text(input, body + stated, next)? {
            return Ok((stated, next));
        }
        if !riff_is_right {
            let extra = held - stated;
            warnings.push(warning(format!("has {extra} bytes after its audio, which are ignored")));
            return Ok((stated, next));
        }
    }
    warnings.push(wrong_length(stated, held, "bytes of audio"));
    Ok((held, next))
}

/// The offset after audio of the stated size, if a chunk or the file's end confirms that size.
fn next_after(input: &mut Input, body: u64, stated: u64) -> Result<Option<u64>> {
    let size = input.size();
    if stated > size - body {
        return Ok(None);
    }
    if stated == 0 {
        let is_empty = body == size || chunks_reach_end(input, body)?;
        return Ok(is_empty.then_some(body));
    }
    for end in [body + stated, body + stated + stated % 2] {
        let next = tags::skip(input, end)?;
        let id = input.at(next, 4)?;
        // A size that is a little too large leads into a later chunk, where names abound.
        if id.is_empty()
            || TRAILER_IDS.contains(&id)
            || (starts_chunk(id) && trailer_start(input, body)? >= end)
        {
            return Ok(Some(next));
        }
    }
    Ok(None)
}

/// Where the chunks and the ID3v1 tag at the end of the file start.
fn trailer_start(input: &mut Input, body: u64) -> Result<u64> {
    let size = input.size();
    let start = body.max(size.saturating_sub(MAX_TRAILER));
    let ids = input.at(start, MAX_TRAILER as usize)?.windows(4).zip(start..);
    let offsets: Vec<_> =
        ids.filter(|(id, _)| TRAILER_IDS.contains(id)).map(|(_, at)| at).collect();
    for at in offsets {
        if chunks_reach_end(input, at)? {
            return Ok(at);
        }
    }
    let is_tagged = size - body >= 128 && input.at(size - 128, 3)? == b"TAG";
    Ok(if is_tagged { size - 128 } else { size })
}

fn chunks_reach_end(input: &mut Input, mut offset: u64) -> Result<bool> {
    for _ in 0..MAX_TRAILER_CHUNKS {
        let header = input.at(offset, 8)?;
        if header.len() < 8 || !starts_chunk(&header[..4]) {
            break;
        }
        let end = offset + 8 + chunk_len(header)?;
        offset = tags::skip(input, end)?;
        if offset >= input.size() {
            return Ok(end <= input.size());
        }
    }
    Ok(false)
}

/// Some programs sign their name after the audio, outside any chunk.
fn is_text(input: &mut Input, start: u64, end: u64) -> Result<bool> {
    let is_letter = |byte: &u8| matches!(byte, 0 | b'\t' | b'\n' | b'\r' | b' '..=b'~');
    Ok(end - start <= 4096 && input.at(start, (end - start) as usize)?.iter().all(is_letter))
}
