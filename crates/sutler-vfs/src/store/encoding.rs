//! Cuts files into blocks, and hashes, compresses and encrypts those on all cores.
//!
//! One thread hands out batches and takes the results, in order, so the outcome does not depend on
//! the number of threads. It reads large files itself, and leaves small ones to the others. It is
//! only a few batches ahead, which bounds the memory.

use std::collections::VecDeque;
use std::ops::Range;
use std::sync::Mutex;
use std::sync::mpsc::{self, Receiver, SyncSender};
use std::thread;

use super::blocks::block_hash;
use super::codec::{Compression, Effort};
use super::cutter::{Cut, Cutter};
use super::format::{Hash, checksum};
use super::precompressed::PrecompressedFile;
use crate::library::transaction::{Content, changed_size, read_piece};
use crate::parallel::lock;
use crate::store::keys::EncryptionKey;
use crate::{InFile, Path, Result, Stream};

const BATCH_BYTES: usize = 1 << 20;
const BATCH_FILES: usize = 512;
/// For each thread. Text takes many times as long as what is compressed already, and the other
/// threads need work meanwhile.
const BATCHES_AHEAD: usize = 4;
/// Each may hold its batches, and zstd's tables.
const MAX_THREADS: usize = 32;

/// A file to store.
pub(super) struct NewFile<'a> {
    pub(super) content: &'a Content,
    /// For errors.
    pub(super) path: &'a Path,
    /// What it had when it was planned.
    pub(super) size: u64,
    /// Its field of parts.
    pub(super) parts: &'a str,
}

/// One block of a file. An empty file has one, with no bytes.
#[derive(Default)]
pub(super) struct Piece {
    /// The file's index among those to store.
    pub(super) file: usize,
    pub(super) size: u64,
    pub(super) cut: Cut,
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

enum Batch {
    /// Whole files that are yet to be read, by their indices.
    Small(Range<usize>),
    /// Some blocks of a large file.
    Read(Vec<Piece>),
}

type Job = (Batch, SyncSender<Result<Vec<Piece>>>);

impl Encoder<'_> {
    /// Hands `take` the encoded blocks of each file in turn.
    pub(super) fn run(
        self,
        files: &[NewFile<'_>],
        mut take: impl FnMut(Piece) -> Result<()>,
    ) -> Result<()> {
        let is_raw = self.codec == Compression::None;
        let mut reader = BlockReader { files, file: 0, open: None, is_raw };
        let encode = |batch| -> Result<Vec<Piece>> {
            Ok(self.encode(match batch {
                Batch::Small(range) => {
                    let (files, file) = (&files[..range.end], range.start);
                    BlockReader { files, file, open: None, is_raw }.small_files()?
                }
                Batch::Read(pieces) => pieces,
            }))
        };
        let mut next = reader.batch()?;
        let threads = if reader.is_done() { 1 } else { self.threads.min(MAX_THREADS) };
        let (jobs, inbox) = mpsc::channel::<Job>();
        let inbox = Mutex::new(inbox);
        let next_job = || lock(&inbox).recv().ok();
        let work = || {
            while let Some((batch, reply)) = next_job() {
                _ = reply.send(encode(batch));
            }
        };
        thread::scope(|scope| {
            // Dropped on every way out, which ends the workers.
            let jobs = jobs;
            let start = |_| thread::Builder::new().spawn_scoped(scope, work).ok();
            let workers = if threads > 1 { (0..threads).map_while(start).count() } else { 0 };
            let mut replies: VecDeque<Receiver<Result<Vec<Piece>>>> = VecDeque::new();
            while let Some(batch) = next {
                let (reply, encoded) = mpsc::sync_channel(1);
                match workers {
                    0 => _ = reply.send(encode(batch)),
                    _ => _ = jobs.send((batch, reply)),
                }
                replies.push_back(encoded);
                next = reader.batch()?;
                let ahead = if next.is_none() { 0 } else { BATCHES_AHEAD * workers };
                for reply in replies.drain(..replies.len().saturating_sub(ahead)) {
                    for piece in reply.recv().expect("encoding does not panic")? {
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
                piece.hash = block_hash(&piece.bytes, piece.cut.offset, piece.size);
                if let Some(packed) = self.codec.compress(&piece.bytes, piece.size, Effort::Pack) {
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
    files: &'a [NewFile<'a>],
    file: usize,
    /// With the offset of its next block.
    open: Option<(Input, Cutter, u64)>,
    /// Whether the store compresses nothing.
    is_raw: bool,
}

enum Input {
    Stream(Stream),
    Precompressed(PrecompressedFile),
}

impl Input {
    fn open(file: &NewFile<'_>) -> Result<(Self, Cutter)> {
        let stream = match file.content {
            Content::Precompressed(path) => {
                let precompressed = PrecompressedFile::new(path)?;
                let cutter = precompressed.cutter()?;
                return Ok((Self::Precompressed(precompressed), cutter));
            }
            Content::Copy(file) => file.stored().open()?,
            content => content.open()?,
        };
        let cutter = Cutter::new(stream.size(), file.parts)?;
        Ok((Self::Stream(stream), cutter))
    }
}

impl BlockReader<'_> {
    fn is_done(&self) -> bool {
        self.file == self.files.len()
    }

    fn batch(&mut self) -> Result<Option<Batch>> {
        if self.is_done() {
            return Ok(None);
        }
        let (first, mut bytes) = (self.file, 0);
        while let Some(file) = self.files.get(self.file)
            && file.size <= (BATCH_BYTES - bytes) as u64
            && self.file - first < BATCH_FILES
        {
            (self.file, bytes) = (self.file + 1, bytes + file.size as usize);
        }
        if self.file > first {
            return Ok(Some(Batch::Small(first..self.file)));
        }
        let mut pieces = Vec::new();
        while self.file == first && bytes < BATCH_BYTES {
            let piece = self.piece()?;
            bytes += piece.cut.len;
            pieces.push(piece);
        }
        Ok(Some(Batch::Read(pieces)))
    }

    /// Reads all that is left.
    fn small_files(mut self) -> Result<Vec<Piece>> {
        let mut pieces = Vec::with_capacity(self.files.len() - self.file);
        while !self.is_done() {
            let piece = self.piece()?;
            if piece.size > BATCH_BYTES as u64 {
                return Err(changed_size().in_file(self.files[piece.file].path));
            }
            pieces.push(piece);
        }
        Ok(pieces)
    }

    fn piece(&mut self) -> Result<Piece> {
        let file = &self.files[self.file];
        self.piece_of(file).in_file(file.path)
    }

    fn piece_of(&mut self, file: &NewFile<'_>) -> Result<Piece> {
        let (mut input, cutter, offset) = match self.open.take() {
            Some(open) => open,
            None => Input::open(file).map(|(input, cutter)| (input, cutter, 0))?,
        };
        let (size, cut) = (cutter.size(), cutter.block_at(offset));
        let mut piece = Piece { file: self.file, size, cut, ..Piece::default() };
        match &mut input {
            Input::Stream(stream) => {
                (piece.bytes, piece.codec) = (vec![0; cut.len], Compression::None);
                read_piece(stream, &mut piece.bytes, cut.end() == size)?;
            }
            Input::Precompressed(precompressed) => precompressed.fill(&mut piece, self.is_raw)?,
        }
        if cut.end() == size {
            self.file += 1;
        } else {
            self.open = Some((input, cutter, cut.end()));
        }
        Ok(piece)
    }
}
