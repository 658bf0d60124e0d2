//! Appends to one new segment of an install at a time.
//!
//! Beside a segment is a journal of its blocks, so that a [`BlockIndex`](super::block_index::BlockIndex)
//! finds them when no pack's index does.

use std::fs;
use std::io::{self, BufWriter, Write};

use super::block_index::journal_entry;
use super::output::{FolderWriter, cannot_write};
use crate::Result;
use crate::store::blocks::Block;
use crate::store::format::Hash;

const MAX_SEGMENT_LEN: u64 = 256 << 20;
/// A power cut loses no more than this, and the last sync is short.
const SYNC_EVERY: u64 = 8 << 20;
/// A kill loses no more than this.
pub(super) const FLUSH_EVERY: u64 = 128 << 10;

pub(super) struct Appender<'a> {
    output: &'a FolderWriter,
    open: Option<OpenSegment>,
}

struct OpenSegment {
    number: u32,
    file: BufWriter<fs::File>,
    journal: Option<fs::File>,
    entries: Vec<u8>,
    len: u64,
    flushed: u64,
    synced: u64,
}

impl<'a> Appender<'a> {
    pub(super) fn new(output: &'a FolderWriter) -> Self {
        Self { output, open: None }
    }

    /// Returns the address of the first copy.
    pub(super) fn append(&mut self, bytes: &[u8], copies: usize) -> Result<u64> {
        if self.open.as_ref().is_some_and(|open| open.len >= MAX_SEGMENT_LEN) {
            self.finish()?;
        }
        let output = self.output;
        let open = self.segment()?;
        let address = u64::from(open.number) << 32 | open.len;
        for _ in 0..copies {
            open.file.write_all(bytes).map_err(|cause| cannot_write(&output.install, &cause))?;
            open.len += bytes.len() as u64;
            output.count_written(bytes.len());
        }
        Ok(address)
    }

    pub(super) fn add_to_journal(&mut self, content: &Hash, block: &Block) {
        // One that is kept from the old release is found by that one's index, so it is not worth
        // starting a segment for.
        if let Some(open) = &mut self.open {
            journal_entry(content, block, &mut open.entries);
        }
    }

    /// The bytes that a kill would lose.
    pub(super) fn unflushed(&self) -> u64 {
        self.open.as_ref().map_or(0, |open| open.len - open.flushed)
    }

    pub(super) fn needs_sync(&self) -> bool {
        self.open.as_ref().is_some_and(|open| open.len - open.synced >= SYNC_EVERY)
    }

    /// Makes all that it has written durable. What comes after goes in a new segment.
    pub(super) fn finish(&mut self) -> Result<()> {
        self.flush(true)?;
        self.open = None;
        Ok(())
    }

    fn segment(&mut self) -> Result<&mut OpenSegment> {
        let open = match self.open.take() {
            Some(open) => open,
            None => {
                let (install, number) = (&self.output.install, self.output.next_number());
                let file = fs::File::create_new(install.file(number, "segment"));
                let file = file.map_err(|cause| cannot_write(install, &cause))?;
                let file = BufWriter::with_capacity(FLUSH_EVERY as usize, file);
                OpenSegment {
                    number,
                    file,
                    journal: None,
                    entries: Vec::new(),
                    len: 0,
                    flushed: 0,
                    synced: 0,
                }
            }
        };
        Ok(self.open.insert(open))
    }

    /// The journal needs no sync, as nothing in it is believed unchecked.
    pub(super) fn flush(&mut self, durably: bool) -> Result<()> {
        let (Some(open), install) = (&mut self.open, &self.output.install) else { return Ok(()) };
        self.output.count_written(open.entries.len());
        let mut flush = || -> io::Result<()> {
            open.file.flush()?;
            open.flushed = open.len;
            if open.journal.is_none() && !open.entries.is_empty() {
                open.journal = Some(fs::File::create(install.file(open.number, "journal"))?);
            }
            if let Some(journal) = &mut open.journal {
                journal.write_all(&std::mem::take(&mut open.entries))?;
            }
            if durably {
                open.synced = open.len;
                crate::disk::sync::sync_data(open.file.get_ref())?;
            }
            Ok(())
        };
        flush().map_err(|cause| cannot_write(install, &cause))
    }
}
