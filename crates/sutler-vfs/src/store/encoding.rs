//! Cuts files into blocks, and hashes, compresses and encrypts those on all cores.
//!
//! One thread reads and takes the results, in order, so the outcome does not depend on the number
//! of threads. It reads only a few batches ahead, which bounds the memory.

use std::collections::VecDeque;
use std::sync::Mutex;
use std::sync::mpsc::{self, Receiver, SyncSender};
use std::thread;

use super::blocks::{BLOCK_BITS, MAX_BLOCKS, block_hash};
use super::codec::{Compression, Effort};
use super::format::{Hash, checksum};
use super::precompressed::PrecompressedFile;
use crate::library::transaction::{Content, read_piece};
use crate::parallel::lock;
use crate::store::keys::EncryptionKey;
use crate::{Error, InFile, Path, Result, Stream};

const BATCH_BYTES: usize = 1 << 20;
const BATCH_PIECES: usize = 512;
/// Each may hold two batches, and zstd's tables.
const MAX_THREADS: usize = 32;

/// One block of a file. An empty file has one, with no bytes.
#[derive(Default)]
pub(super) struct Piece {
    /// The file's index among the contents.
    pub(super) file: usize,
    pub(super) size: u64,
    pub(super) offset: u64,
    pub(super) len: u64,
    pub(super) bytes: Vec<u8>,
    pub(super) hash: Hash,
    pub(super) codec: Compression,
    pub(super) checksum: u64,
    /// Whether it came hashed and compressed, from a precompressed entry.
    pub(super) is_encoded: bool,
}

#[derive(Clone, Copy)]
pub(super) struct Encoder<'a> {
    pub(super) codec: Compression,
    pub(super) cipher: Option<&'a EncryptionKey>,
    pub(super) threads: usize,
}

type Job = (Vec<Piece>, SyncSender<Vec<Piece>>);

impl Encoder<'_> {
    /// Hands `take` the encoded blocks of each content in turn.
    pub(super) fn run(
        self,
        contents: &[(&Content, &Path)],
        mut take: impl FnMut(Piece) -> Result<()>,
    ) -> Result<()> {
        let mut reader =
            BlockReader { contents, file: 0, open: None, is_raw: self.codec == Compression::None };
        let mut batch = reader.batch()?;
        let threads = if reader.is_done() { 1 } else { self.threads.min(MAX_THREADS) };
        let (jobs, inbox) = mpsc::channel::<Job>();
        let inbox = Mutex::new(inbox);
        let next_job = || lock(&inbox).recv().ok();
        let work = || {
            while let Some((batch, reply)) = next_job() {
                _ = reply.send(self.encode(batch));
            }
        };
        thread::scope(|scope| {
            // Dropped on every way out, which ends the workers.
            let jobs = jobs;
            let start = |_| thread::Builder::new().spawn_scoped(scope, work).ok();
            let workers = if threads > 1 { (0..threads).map_while(start).count() } else { 0 };
            let mut replies: VecDeque<Receiver<Vec<Piece>>> = VecDeque::new();
            while !batch.is_empty() {
                let (reply, encoded) = mpsc::sync_channel(1);
                match workers {
                    0 => _ = reply.send(self.encode(batch)),
                    _ => _ = jobs.send((batch, reply)),
                }
                replies.push_back(encoded);
                batch = reader.batch()?;
                let ahead = if batch.is_empty() { 0 } else { 2 * workers };
                for reply in replies.drain(..replies.len().saturating_sub(ahead)) {
                    for piece in reply.recv().expect("encoding does not panic") {
                        take(piece)?;
                    }
                }
            }
            Ok(())
        })
    }

    fn encode(self, mut batch: Vec<Piece>) -> Vec<Piece> {
        for piece in &mut batch {
            if !piece.is_encoded {
                piece.hash = block_hash(&piece.bytes, piece.offset, piece.size);
                if let Some(packed) = self.codec.compress(&piece.bytes, Effort::Pack) {
                    (piece.bytes, piece.codec) = (packed, self.codec);
                }
            }
            if let Some(cipher) = self.cipher {
                cipher.encrypt(&mut piece.bytes);
            }
            piece.checksum = checksum(&piece.bytes);
        }
        batch
    }
}

struct BlockReader<'a> {
    /// Each with its name, for errors.
    contents: &'a [(&'a Content, &'a Path)],
    file: usize,
    /// With the offset of its next block.
    open: Option<(Input, u64)>,
    /// Whether the store compresses nothing.
    is_raw: bool,
}

enum Input {
    Stream(Stream),
    Precompressed(PrecompressedFile),
}

impl BlockReader<'_> {
    fn is_done(&self) -> bool {
        self.file == self.contents.len()
    }

    fn batch(&mut self) -> Result<Vec<Piece>> {
        let (mut batch, mut bytes) = (Vec::new(), 0);
        while !self.is_done() && bytes < BATCH_BYTES && batch.len() < BATCH_PIECES {
            let (content, name) = &self.contents[self.file];
            let piece = self.piece(content).in_file(name)?;
            bytes += piece.bytes.len();
            batch.push(piece);
        }
        Ok(batch)
    }

    fn piece(&mut self, content: &Content) -> Result<Piece> {
        let (mut source, offset) = match (self.open.take(), content) {
            (Some(open), _) => open,
            (None, Content::Precompressed(file)) => {
                (Input::Precompressed(PrecompressedFile::new(file)?), 0)
            }
            (None, Content::Copy(file)) => (Input::Stream(file.stored().open()?), 0),
            (None, content) => (Input::Stream(content.open()?), 0),
        };
        let size = match &source {
            Input::Stream(stream) => stream.size(),
            Input::Precompressed(precompressed) => precompressed.size,
        };
        if size > MAX_BLOCKS << BLOCK_BITS {
            return Err(Error::too_large("a file can hold at most 1 TiB"));
        }
        let len = (size - offset).min(1 << BLOCK_BITS);
        let mut piece = Piece { file: self.file, size, offset, len, ..Piece::default() };
        match &mut source {
            Input::Stream(stream) => {
                (piece.bytes, piece.codec) = (vec![0; len as usize], Compression::None);
                read_piece(stream, &mut piece.bytes, offset + len == size)?;
            }
            Input::Precompressed(precompressed) => precompressed.fill(&mut piece, self.is_raw)?,
        }
        if offset + len == size {
            self.file += 1;
        } else {
            self.open = Some((source, offset + len));
        }
        Ok(piece)
    }
}
