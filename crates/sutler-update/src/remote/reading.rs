//! Reads a cached file, checking and decoding a chunk at a time.

use std::fs;
use std::io::{self, Read, Seek, SeekFrom};
use std::sync::Arc;

use sutler_vfs::Stream;

use super::cache::Pin;
use super::extent::Extent;
use crate::release::id;
use crate::{EncryptionKey, Result};

struct Reader {
    extent: Arc<Extent>,
    pin: Pin,
    file: fs::File,
    key: Option<EncryptionKey>,
    /// Of each chunk, in the content and in the cache's file.
    starts: Vec<(u64, u64)>,
    /// With its index.
    chunk: (usize, Vec<u8>),
}

pub(super) fn open(extent: &Arc<Extent>, pin: Pin, key: Option<EncryptionKey>) -> Result<Stream> {
    if extent.pieces.is_empty() {
        return Ok(Stream::new(io::empty(), 0));
    }
    let mut starts = vec![(0, 0)];
    for piece in &extent.pieces {
        let (plain, stored) = starts[starts.len() - 1];
        starts.push((plain + u64::from(piece.size), stored + u64::from(piece.len)));
    }
    let is_whole =
        |file: &fs::File| file.metadata().is_ok_and(|it| it.len() == extent.stored_len());
    let file = pin.open().ok().filter(is_whole).ok_or_else(|| pin.discard())?;
    let mut reader =
        Reader { extent: extent.clone(), pin, file, key, starts, chunk: Default::default() };
    // Now, damage can still be met by fetching it again.
    reader.load(0)?;
    Ok(Stream::from_fn(extent.size(), move |position, into| reader.read_at(position, into)))
}

impl Reader {
    fn load(&mut self, index: usize) -> Result<()> {
        let piece = &self.extent.pieces[index];
        let mut stored = vec![0; piece.checked_len()?];
        let seek = self.file.seek(SeekFrom::Start(self.starts[index].1));
        let read = seek.and_then(|_| self.file.read_exact(&mut stored));
        if read.is_err() || id(&stored) != piece.check {
            return Err(self.pin.discard());
        }
        self.chunk = (index, piece.decode(&stored, &[], self.key.as_ref())?);
        Ok(())
    }

    fn read_at(&mut self, position: u64, into: &mut [u8]) -> Result<usize> {
        let index = self.starts.partition_point(|&(start, _)| start <= position) - 1;
        if self.chunk.0 != index {
            self.load(index)?;
        }
        Ok((&self.chunk.1[(position - self.starts[index].0) as usize..]).read(into)?)
    }
}
