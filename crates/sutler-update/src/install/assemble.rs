//! Makes the missing blocks, from downloads and from what is installed, and stores them.
//!
//! Each thread reads its own request and stores blocks as they come, so a kill loses little.

use std::collections::{HashMap, HashSet};
use std::io::{Read, Seek, SeekFrom};
use std::ops::Range;
use std::sync::{Arc, Mutex, OnceLock};

use sutler_vfs::Stream;
use sutler_vfs::install::{BLOCK_SIZE, BlockWriter, InstallLock, Staging, StoredContent};
use sutler_vfs::parallel::{self, lock};

use crate::client::{CONNECTIONS, Client};
use crate::release::{Hash, Id, Piece, malformed};
use crate::span::{PieceRef, Spans};
use crate::{Error, Result};

/// Requests are planned for this many bytes at a time, which bounds what waits in memory.
const WINDOW: u64 = 64 << 20;
/// The most content, and the most requests, that one thread takes at a time.
const MAX_BATCH_SIZE: u64 = 16 << 20;
const MAX_BATCH_REQUESTS: usize = 4;
/// A publisher's deltas are made against at most half of this.
const MAX_BASE_LEN: u32 = 32 << 20;

/// Content that is to be installed.
pub(super) struct Want {
    pub(super) pack: usize,
    pub(super) size: u64,
    pub(super) hash: Hash,
    pub(super) parts: Vec<(Range<u64>, Source)>,
}

pub(super) enum Source {
    Piece(Piece),
    Copy { from: StoredContent, offset: u64 },
    Delta { from: StoredContent, offset: u64, base_size: u32, piece: Piece },
}

/// Why an update has stopped.
pub(super) enum Stop {
    Network(Error),
    /// This content could not be made from what is installed.
    Local(Hash, Error),
    Disk(Error),
}

#[derive(Default)]
pub(super) struct Schedule {
    batches: Vec<Batch>,
    pub(super) bytes: u64,
}

#[derive(Default)]
struct Batch {
    blocks: Vec<Block>,
    by_check: HashMap<Id, PieceRef>,
}

/// A want's index, and a block's number in it.
type Block = (usize, u32);

impl Want {
    fn range(&self, block: u32) -> Range<u64> {
        let start = u64::from(block) * BLOCK_SIZE;
        start..self.size.min(start + BLOCK_SIZE)
    }

    /// The indices of the parts that a block is made of.
    fn parts_of(&self, block: u32) -> Range<usize> {
        let Range { start, end } = self.range(block);
        self.parts.partition_point(|(part, _)| part.end <= start)
            ..self.parts.partition_point(|(part, _)| part.start < end)
    }

    fn pieces_of(&self, block: u32) -> impl Iterator<Item = &Piece> {
        self.parts[self.parts_of(block)].iter().filter_map(|(_, source)| match source {
            Source::Piece(piece) | Source::Delta { piece, .. } => Some(piece),
            Source::Copy { .. } => None,
        })
    }
}

impl Schedule {
    pub(super) fn of(wants: &[Want], staging: &Staging, client: &Client) -> Self {
        let (mut schedule, mut blocks) = (Self::default(), Vec::new());
        let (mut pieces, mut bytes) = (HashSet::new(), 0);
        for (index, want) in wants.iter().enumerate() {
            for number in staging.missing_blocks(index) {
                if bytes >= WINDOW {
                    schedule.add(wants, &std::mem::take(&mut blocks), client);
                    pieces.clear();
                    bytes = 0;
                }
                blocks.push((index, number));
                let new = want.pieces_of(number).filter(|piece| pieces.insert(piece.check));
                bytes += new.map(|piece| u64::from(piece.len)).sum::<u64>();
            }
        }
        schedule.add(wants, &blocks, client);
        schedule
    }

    /// A batch ends where a request begins, so that each is mostly read by one thread.
    fn add(&mut self, wants: &[Want], blocks: &[Block], client: &Client) {
        let pieces = blocks.iter().flat_map(|&(index, number)| wants[index].pieces_of(number));
        let spans = Spans::of(pieces, client);
        self.bytes += spans.bytes;
        let (mut batch, mut begun) = (Batch::default(), HashSet::new());
        let (mut size, mut requests, mut stored) = (0, 0, 0);
        for &(index, number) in blocks {
            let want = &wants[index];
            let first = want.pieces_of(number).next().map(|piece| &spans.by_check[&piece.check]);
            let begins = first.is_some_and(|piece| begun.insert(Arc::as_ptr(&piece.0)));
            let is_other_pack =
                batch.blocks.last().is_some_and(|&(last, _)| wants[last].pack != want.pack);
            let has_enough = requests >= MAX_BATCH_REQUESTS || stored >= 1 << 20;
            if is_other_pack || size >= MAX_BATCH_SIZE || (begins && has_enough) {
                self.batches.push(std::mem::take(&mut batch));
                (size, requests, stored) = (0, 0, 0);
            }
            batch.blocks.push((index, number));
            for piece in want.pieces_of(number) {
                if batch
                    .by_check
                    .insert(piece.check, spans.by_check[&piece.check].clone())
                    .is_none()
                {
                    stored += u64::from(piece.len);
                }
            }
            size += want.range(number).end - want.range(number).start;
            requests += usize::from(begins);
        }
        if !batch.blocks.is_empty() {
            self.batches.push(batch);
        }
    }

    /// Writes every missing block.
    pub(super) fn run(
        self,
        wants: &[Want],
        staging: &Staging,
        install_lock: &InstallLock,
        client: &Client,
    ) -> Result<(), Stop> {
        let (threads, stop) = (CONNECTIONS.min(self.batches.len()), OnceLock::new());
        let batches = Mutex::new(self.batches.into_iter());
        parallel::map(threads, 0..threads, |_| {
            let writer = staging.block_writer(install_lock);
            let mut worker = Worker { wants, client, writer, part: None, stream: None };
            while let Some(batch) = { lock(&batches).next().filter(|_| stop.get().is_none()) } {
                for &block in batch.blocks.iter().take_while(|_| stop.get().is_none()) {
                    if let Err(why) = worker.store(block, &batch) {
                        _ = stop.set(why);
                    }
                }
            }
            if let Err(error) = worker.writer.finish() {
                _ = stop.set(Stop::Disk(error));
            }
        });
        stop.into_inner().map_or(Ok(()), Err)
    }
}

struct Worker<'a> {
    wants: &'a [Want],
    client: &'a Client,
    writer: BlockWriter<'a>,
    /// The last that was decoded, as the next block may start in it.
    part: Option<((usize, usize), Vec<u8>)>,
    stream: Option<(Hash, Stream)>,
}

impl Worker<'_> {
    fn store(&mut self, (index, number): Block, batch: &Batch) -> Result<(), Stop> {
        self.client.control.check().map_err(Stop::Network)?;
        let want = &self.wants[index];
        let (range, local) = (want.range(number), |error| Stop::Local(want.hash, error));
        let mut plain = Vec::with_capacity((range.end - range.start) as usize);
        for at in want.parts_of(number) {
            let (part, source) = &want.parts[at];
            let (skip, end) =
                (range.start.saturating_sub(part.start), range.end.min(part.end) - part.start);
            let (piece, base) = match source {
                Source::Copy { from, offset } => {
                    self.copy(from, offset.saturating_add(skip), end - skip, &mut plain)
                        .map_err(local)?;
                    continue;
                }
                Source::Piece(piece) => (piece, None),
                Source::Delta { from, offset, base_size, piece } => {
                    (piece, Some((from, *offset, *base_size)))
                }
            };
            let decoded = match self.part.take().filter(|(own, _)| *own == (index, at)) {
                Some((_, decoded)) => decoded,
                None => {
                    let stored =
                        batch.by_check[&piece.check].bytes(self.client).map_err(Stop::Network)?;
                    let mut old = Vec::new();
                    if let Some((from, offset, size)) = base {
                        self.copy(from, offset, size.min(MAX_BASE_LEN).into(), &mut old)
                            .map_err(local)?;
                    }
                    piece.decode(&stored, &old, self.client.key.as_ref()).map_err(local)?
                }
            };
            plain.extend(&decoded[skip as usize..end as usize]);
            self.part = Some(((index, at), decoded));
        }
        self.writer.write(index, number, &plain).map_err(Stop::Disk)
    }

    fn copy(
        &mut self,
        content: &StoredContent,
        offset: u64,
        len: u64,
        into: &mut Vec<u8>,
    ) -> Result<()> {
        let (_, stream) = match self.stream.take().filter(|(own, _)| *own == content.hash()) {
            Some(open) => self.stream.insert(open),
            None => self.stream.insert((content.hash(), content.open()?)),
        };
        stream.seek(SeekFrom::Start(offset))?;
        (stream.take(len).read_to_end(into)? as u64 == len).then_some(()).ok_or_else(malformed)
    }
}
