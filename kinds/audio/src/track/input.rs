//! A file's bytes by offset, whether it is all in memory or read through a small window.

use std::io::{Read, Seek, SeekFrom};

use sutler_core::{Buffer, Error, ErrorKind, Result, vfs};

use crate::formats::cut_short;

const READ_AHEAD: usize = 64 * 1024;

pub(crate) enum Input {
    Whole(Buffer),
    Streamed(Window),
}

pub(crate) struct Window {
    stream: vfs::Stream,
    start: u64,
    bytes: Vec<u8>,
}

impl Input {
    pub(crate) fn streamed(stream: vfs::Stream) -> Self {
        Self::Streamed(Window { stream, start: 0, bytes: Vec::new() })
    }

    pub(crate) fn size(&self) -> u64 {
        match self {
            Self::Whole(bytes) => bytes.len() as u64,
            Self::Streamed(window) => window.stream.size(),
        }
    }

    /// The `len` bytes at `offset`, or fewer where the file ends first.
    pub(crate) fn at(&mut self, offset: u64, len: usize) -> Result<&[u8]> {
        let len = self.size().saturating_sub(offset).min(len as u64) as usize;
        match self {
            _ if len == 0 => Ok(&[]),
            Self::Whole(bytes) => Ok(&bytes[offset as usize..][..len]),
            Self::Streamed(window) => window.at(offset, len),
        }
    }

    /// Exactly `len` bytes, which hold `what`.
    #[cfg_attr(not(feature = "wav"), allow(dead_code, reason = "there may be no format"))]
    pub(crate) fn exact(&mut self, offset: u64, len: usize, what: &str) -> Result<&[u8]> {
        let bytes = self.at(offset, len)?;
        if bytes.len() < len {
            return Err(cut_short(format_args!("it ends inside {what}")));
        }
        Ok(bytes)
    }
}

impl Window {
    fn at(&mut self, offset: u64, len: usize) -> Result<&[u8]> {
        if offset < self.start || offset + len as u64 > self.start + self.bytes.len() as u64 {
            self.slide(offset, len).map_err(|error| {
                self.bytes.clear();
                match error.kind() {
                    std::io::ErrorKind::UnexpectedEof => cut_short("it shrank while being read"),
                    _ => Error::new(ErrorKind::Io, error),
                }
            })?;
        }
        Ok(&self.bytes[(offset - self.start) as usize..][..len])
    }

    /// Keeps what overlaps, so that playing forwards reads each byte once and in order.
    fn slide(&mut self, offset: u64, len: usize) -> std::io::Result<()> {
        let held = self.bytes.len() as u64;
        let stale = offset.checked_sub(self.start).map_or(held, |passed| passed.min(held));
        self.bytes.drain(..stale as usize);
        self.start = offset;

        let kept = self.bytes.len();
        let wanted = (self.stream.size() - offset).min((len + READ_AHEAD) as u64);
        self.bytes.resize(wanted as usize, 0);
        self.stream.seek(SeekFrom::Start(offset + kept as u64))?;
        self.stream.read_exact(&mut self.bytes[kept..])
    }
}
