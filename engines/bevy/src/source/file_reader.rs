//! One file as Bevy reads it.

use std::io::{self, Read, Seek, SeekFrom};
use std::pin::Pin;
use std::task::{Context, Poll};

use bevy_asset::io::{
    Reader, ReaderNotSeekableError, STACK_FUTURE_SIZE, SeekableReader, StackFuture,
};
use futures_lite::{AsyncRead, AsyncSeek};
use sutler::vfs::{File, Stream};

/// It opens its file at the first read, because Bevy asks for a reader of a cooked image too, which
/// has no bytes. It never yields, so thousands of loads at once have few files open.
pub(super) struct FileReader {
    file: File,
    stream: Option<Stream>,
}

impl FileReader {
    pub(super) fn new(file: File) -> Self {
        Self { file, stream: None }
    }

    fn stream(&mut self) -> io::Result<&mut Stream> {
        Ok(match &mut self.stream {
            Some(stream) => stream,
            closed => closed.insert(self.file.open()?),
        })
    }

    fn read_rest(&mut self, bytes: &mut Vec<u8>) -> io::Result<usize> {
        if let Some(stream) = &mut self.stream {
            return stream.read_to_end(bytes);
        }
        // Unlike a stream, this obeys the size limit, and passes through a zip's file only once.
        let whole = self.file.read()?;
        bytes.extend_from_slice(&whole);
        Ok(self.stream.insert(whole.into()).seek(SeekFrom::End(0))? as usize)
    }
}

impl AsyncRead for FileReader {
    fn poll_read(
        self: Pin<&mut Self>,
        _: &mut Context<'_>,
        into: &mut [u8],
    ) -> Poll<io::Result<usize>> {
        Poll::Ready(self.get_mut().stream()?.read(into))
    }
}

impl AsyncSeek for FileReader {
    fn poll_seek(self: Pin<&mut Self>, _: &mut Context<'_>, to: SeekFrom) -> Poll<io::Result<u64>> {
        Poll::Ready(self.get_mut().stream()?.seek(to))
    }
}

impl Reader for FileReader {
    fn read_to_end<'a>(
        &'a mut self,
        bytes: &'a mut Vec<u8>,
    ) -> StackFuture<'a, io::Result<usize>, STACK_FUTURE_SIZE> {
        StackFuture::from(async { self.read_rest(bytes) })
    }

    fn seekable(&mut self) -> Result<&mut dyn SeekableReader, ReaderNotSeekableError> {
        Ok(self)
    }
}
