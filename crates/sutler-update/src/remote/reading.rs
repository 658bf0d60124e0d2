//! Reads from the cache, checking and decoding a chunk at a time.

use std::cell::RefCell;
use std::io::Read;
use std::ops::Range;
use std::sync::Arc;

use sutler_vfs::{Buffer, Pool, Stream};

use super::cache::{OpenChunks, Pin};
use crate::release::Piece;
use crate::{EncryptionKey, Error, ErrorKind, Result};

/// A chunk's stored bytes, and its content where only some of that is wanted.
#[derive(Default)]
struct Scratch {
    stored: Vec<u8>,
    plain: Vec<u8>,
}

thread_local!(static SCRATCH: RefCell<Scratch> = RefCell::default());

/// A range of a file, which the pinned extent covers. None if the cache had damage, and has dropped it.
pub(super) fn read(
    pin: &Pin,
    range: &Range<u64>,
    key: Option<&EncryptionKey>,
    pool: &Pool,
) -> Result<Option<Buffer>> {
    let (mut buffer, mut is_whole) = (pool.allocate(range.end - range.start)?, true);
    // It goes on after damage, so that all of that is fetched again at once.
    for (start, piece) in pin.extent().chunks() {
        let (first, end) = (start.max(range.start), range.end.min(start + u64::from(piece.size)));
        if first >= end {
            continue;
        }
        let into = &mut buffer[(first - range.start) as usize..(end - range.start) as usize];
        let read = |into: &mut [u8]| pin.read(piece, into);
        is_whole &= SCRATCH.with_borrow_mut(|Scratch { stored, plain }| {
            if into.len() == piece.size as usize {
                return decode(read, piece, key, stored, into);
            }
            plain.resize(piece.size as usize, 0);
            let is_right = decode(read, piece, key, stored, plain)?;
            into.copy_from_slice(&plain[(first - start) as usize..(end - start) as usize]);
            Ok(is_right)
        })?;
    }
    Ok(is_whole.then(|| buffer.freeze()))
}

/// Says whether the cached copy, which `read` gives, was right.
fn decode(
    read: impl FnOnce(&mut [u8]) -> Result<bool>,
    piece: &Piece,
    key: Option<&EncryptionKey>,
    stored: &mut Vec<u8>,
    into: &mut [u8],
) -> Result<bool> {
    if key.is_none() && piece.len == piece.size {
        return read(into);
    }
    stored.resize(piece.checked_len()?, 0);
    if !read(stored)? {
        return Ok(false);
    }
    Piece::decode_into(stored, key, into).map(|()| true)
}

/// An open file.
struct Reader {
    chunks: OpenChunks,
    key: Option<EncryptionKey>,
    scratch: Scratch,
    /// The part of the file that the scratch has.
    decoded: Range<u64>,
}

/// A file of `size` bytes, all of which is pinned. None as for [`read`].
pub(super) fn open(pin: Arc<Pin>, size: u64, key: Option<EncryptionKey>) -> Result<Option<Stream>> {
    let Some(chunks) = OpenChunks::new(pin) else { return Ok(None) };
    let mut reader = Reader { chunks, key, scratch: Scratch::default(), decoded: 0..0 };
    // Now, damage can still be met by fetching it again.
    if size > 0 && !reader.load(0)? {
        return Ok(None);
    }
    Ok(Some(Stream::from_fn(size, move |position, into| reader.read_at(position, into))))
}

pub(super) fn damaged() -> Error {
    Error::new(ErrorKind::Damaged, "its copy in the cache was damaged, and will be fetched again")
}

impl Reader {
    /// Decodes the chunk that has `position`, and says whether its cached copy was right.
    fn load(&mut self, position: u64) -> Result<bool> {
        let (start, &piece) = self.chunks.extent().chunk_at(position);
        let Scratch { stored, plain } = &mut self.scratch;
        self.decoded = 0..0;
        plain.resize(piece.size as usize, 0);
        let read = |into: &mut [u8]| self.chunks.read(&piece, into);
        let is_right = decode(read, &piece, self.key.as_ref(), stored, plain)?;
        if is_right {
            self.decoded = start..start + u64::from(piece.size);
        }
        Ok(is_right)
    }

    fn read_at(&mut self, position: u64, into: &mut [u8]) -> Result<usize> {
        if !self.decoded.contains(&position) && !self.load(position)? {
            return Err(damaged());
        }
        Ok((&self.scratch.plain[(position - self.decoded.start) as usize..]).read(into)?)
    }
}
