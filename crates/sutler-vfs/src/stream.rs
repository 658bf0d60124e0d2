//! An open file.

#[cfg(any(feature = "pack", feature = "zip"))]
pub(crate) mod blockwise;

use std::fmt;
use std::io::{self, Cursor, Read, Seek, SeekFrom};

use crate::{Buffer, Error, Path, Pool, Result};

/// An open file that reads and seeks. It does no buffering of its own.
pub struct Stream {
    source: Box<dyn Source>,
    size: u64,
    path: Option<Path>,
}

trait Source: Read + Seek + Send + Sync {}

impl<S: Read + Seek + Send + Sync> Source for S {}

impl Stream {
    /// Wraps a source of `size` bytes that stands at its start.
    pub fn new(source: impl Read + Seek + Send + Sync + 'static, size: u64) -> Self {
        Self { source: Box::new(source), size, path: None }
    }

    /// Has its errors name the file.
    pub(crate) fn named(self, path: &Path) -> Self {
        Self { path: Some(path.clone()), ..self }
    }

    fn blame(&self, error: io::Error) -> io::Error {
        match &self.path {
            Some(path) => io::Error::new(error.kind(), Error::from(error).in_file(path)),
            None => error,
        }
    }

    /// The file's size in bytes when it was opened.
    pub fn size(&self) -> u64 {
        self.size
    }

    pub(crate) fn of_file(file: std::fs::File) -> Result<Self> {
        let size = file.metadata()?.len();
        Ok(Self::new(file, size))
    }

    /// Reads a newly opened stream to its end.
    pub(crate) fn read_whole(mut self, pool: &Pool) -> Result<Buffer> {
        let mut buffer = pool.allocate(self.size)?;
        self.read_exact(&mut buffer)?;
        Ok(buffer.freeze())
    }
}

/// Where a seek leads, from `position` in `size` bytes.
#[cfg_attr(not(feature = "__update"), allow(unreachable_pub))]
pub fn sought(to: SeekFrom, position: u64, size: u64) -> io::Result<u64> {
    let target = match to {
        SeekFrom::Start(offset) => Some(offset),
        SeekFrom::Current(offset) => position.checked_add_signed(offset),
        SeekFrom::End(offset) => size.checked_add_signed(offset),
    };
    target.ok_or_else(|| io::Error::new(io::ErrorKind::InvalidInput, "a seek before the start"))
}

impl From<Buffer> for Stream {
    fn from(bytes: Buffer) -> Self {
        let size = bytes.len() as u64;
        Self::new(Cursor::new(bytes), size)
    }
}

impl Read for Stream {
    fn read(&mut self, into: &mut [u8]) -> io::Result<usize> {
        self.source.read(into).map_err(|error| self.blame(error))
    }
}

impl Seek for Stream {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        self.source.seek(to).map_err(|error| self.blame(error))
    }
}

impl fmt::Debug for Stream {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Stream").field("size", &self.size).finish_non_exhaustive()
    }
}
