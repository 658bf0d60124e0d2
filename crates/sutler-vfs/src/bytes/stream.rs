//! An open file.

#[cfg(any(feature = "store", feature = "zip"))]
pub(crate) mod blockwise;

use std::io::{self, Cursor, Read, Seek, SeekFrom};

use crate::{Buffer, Error, Path, Pool, Result};

/// An open file that reads and seeks. It does no buffering of its own.
pub struct Stream {
    source: Box<dyn ReadSeek>,
    size: u64,
    path: Option<Path>,
}

trait ReadSeek: Read + Seek + Send + Sync {}

impl<S: Read + Seek + Send + Sync> ReadSeek for S {}

impl Stream {
    /// Wraps a source of `size` bytes that stands at its start.
    pub fn new(source: impl Read + Seek + Send + Sync + 'static, size: u64) -> Self {
        Self { source: Box::new(source), size, path: None }
    }

    /// A stream of `size` bytes over a function that reads at an offset, and says how many bytes it
    /// read. The function is never asked for no bytes, or for any past the end.
    pub fn from_fn(
        size: u64,
        read_at: impl FnMut(u64, &mut [u8]) -> Result<usize> + Send + Sync + 'static,
    ) -> Self {
        Self::new(Positional { read_at, size, position: 0 }, size)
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

/// Keeps the position for a source that reads at offsets.
struct Positional<F> {
    read_at: F,
    size: u64,
    position: u64,
}

impl<F: FnMut(u64, &mut [u8]) -> Result<usize>> Read for Positional<F> {
    fn read(&mut self, into: &mut [u8]) -> io::Result<usize> {
        let len = self.size.saturating_sub(self.position).min(into.len() as u64) as usize;
        if len == 0 {
            return Ok(0);
        }
        let len = (self.read_at)(self.position, &mut into[..len])?;
        self.position += len as u64;
        Ok(len)
    }
}

impl<F> Seek for Positional<F> {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        let target = match to {
            SeekFrom::Start(offset) => Some(offset),
            SeekFrom::Current(offset) => self.position.checked_add_signed(offset),
            SeekFrom::End(offset) => self.size.checked_add_signed(offset),
        };
        let too_early = || io::Error::new(io::ErrorKind::InvalidInput, "a seek before the start");
        self.position = target.ok_or_else(too_early)?;
        Ok(self.position)
    }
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

impl_debug!(Stream, size);
