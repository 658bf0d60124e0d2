//! A member's bytes as the zip stores them, after the member's own header. A small member and its
//! header take one read.

use std::hash::BuildHasher;
use std::io::{self, BufReader, Read, Take};
use std::sync::Arc;

use rawzip::CompressionMethod;

use super::OpenFile;
use super::members::Member;
use crate::disk::handles::read_at;
use crate::{Error, Result};

/// The fixed part of a header. It ends in the lengths of the name and of the extra fields.
const HEADER_LEN: usize = 30;
/// Enough for the extra fields that the usual tools write. Longer ones cost another read.
const EXTRA_LEN: usize = 48;
/// A member that is not compressed costs less to copy than to read apart, up to this size.
const MAX_COPIED_LEN: u64 = 16 << 10;
/// A decoder is given this much at a time.
const MAX_BUFFER_LEN: u64 = 64 << 10;

pub(super) type StoredReader = Take<BufReader<Cursor>>;

pub(super) struct StoredBytes {
    file: Arc<OpenFile>,
    start: u64,
    len: u64,
    buffer_len: usize,
}

impl StoredBytes {
    /// Checks a member's header, and gives a reader of what follows it too.
    pub(super) fn find(file: Arc<OpenFile>, member: &Member) -> Result<(Self, StoredReader)> {
        let (start, len) = (member.start, member.stored_size);
        let buffer_len = match member.method {
            CompressionMethod::STORE if len > MAX_COPIED_LEN => 0,
            _ => len.clamp(1, MAX_BUFFER_LEN) as usize,
        };
        let mut stored = Self { file, start, len, buffer_len };
        let header_room = HEADER_LEN + usize::from(member.name_len) + EXTRA_LEN;
        let mut reader = stored.buffered(start, header_room + buffer_len);
        stored.start = start.saturating_add(stored.check_header(&mut reader, member)? as u64);
        Ok((stored, reader.take(len)))
    }

    /// Reads the header, and gives its length.
    fn check_header(&self, reader: &mut impl Read, member: &Member) -> Result<usize> {
        let mut fixed = [0; HEADER_LEN];
        reader.read_exact(&mut fixed).map_err(|cause| self.explain(&cause))?;
        if !fixed.starts_with(b"PK\x03\x04") {
            return Err(self.damaged("its header is not where the list of files says"));
        }
        let [name_len, extra_len] =
            [26, 28].map(|at| usize::from(u16::from_le_bytes([fixed[at], fixed[at + 1]])));
        let mut rest = vec![0; name_len + extra_len];
        reader.read_exact(&mut rest).map_err(|cause| self.explain(&cause))?;
        // No CRC covers a name, but it is stored twice.
        if name_hash(&rest[..name_len]) != member.name_hash {
            return Err(self.damaged("its two names differ"));
        }
        Ok(HEADER_LEN + rest.len())
    }

    /// A reader of all but the first `skip` bytes.
    pub(super) fn reader(&self, skip: u64) -> StoredReader {
        let start = self.start.saturating_add(skip);
        self.buffered(start, self.buffer_len).take(self.len.saturating_sub(skip))
    }

    fn buffered(&self, position: u64, capacity: usize) -> BufReader<Cursor> {
        BufReader::with_capacity(capacity, Cursor { file: self.file.clone(), position })
    }

    pub(super) fn damaged(&self, how: &str) -> Error {
        self.file.backing.damaged(how)
    }

    /// The error for a failure to read or to decode them.
    pub(super) fn explain(&self, cause: &io::Error) -> Error {
        match cause.raw_os_error() {
            Some(_) => self.file.backing.failed("read", cause),
            None if cause.kind() == io::ErrorKind::UnexpectedEof => self.damaged("it is cut short"),
            None => self.damaged(&cause.to_string()),
        }
    }
}

/// Reads the zip from a position of its own.
pub(super) struct Cursor {
    file: Arc<OpenFile>,
    position: u64,
}

impl Read for Cursor {
    fn read(&mut self, into: &mut [u8]) -> io::Result<usize> {
        let OpenFile { file, pages, .. } = &*self.file;
        let len = match pages.read(file, self.position, into) {
            Some(()) => into.len(),
            None => read_at(file, into, self.position)?,
        };
        self.position += len as u64;
        Ok(len)
    }
}

/// Some tools turn the separators in one of a name's two places only.
pub(super) fn name_hash(stored: &[u8]) -> u32 {
    let hash = |name: &[u8]| foldhash::quality::FixedState::default().hash_one(name) as u32;
    if !stored.contains(&b'\\') {
        return hash(stored);
    }
    hash(&Vec::from_iter(stored.iter().map(|&byte| if byte == b'\\' { b'/' } else { byte })))
}
