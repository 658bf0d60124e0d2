//! Writes a new pack, or adds to one.
//!
//! A commit appends and syncs, then writes and syncs each copy of the header in turn. The first of
//! those is the atomic step: if it tears, the second still names the old state. At rest the two are
//! equal, so damage to one can never bring an old state back.

use std::fs;
use std::io::{self, BufWriter, Seek, SeekFrom, Write};
use std::ops::Range;

use super::format::{HEADER_LEN, Header, START};
use super::storage::{Area, Difference, Sink};
use crate::Result;
use crate::disk::early_sync::EarlySync;
use crate::disk::lock::WriteLock;
use crate::disk::sync::{sync_all, sync_data};
use crate::disk::tracked::BackingFile;

fn write_header(file: &mut fs::File, copy: usize, header: &[u8]) -> io::Result<()> {
    file.seek(SeekFrom::Start((copy * HEADER_LEN) as u64))?;
    file.write_all(header)?;
    sync_data(file)
}

/// What to put back if an edit fails.
struct Old {
    header: Vec<u8>,
    len: u64,
}

pub(super) struct PackSink {
    backing: BackingFile,
    /// Taken only by the drop.
    file: Option<BufWriter<fs::File>>,
    position: u64,
    /// In a new pack whose index is being written: where the content ended.
    content_end: Option<u64>,
    /// In a new pack: the room for tables, and those that will be written there.
    table_room: Range<u64>,
    tables: Vec<u8>,
    early_sync: EarlySync,
    is_new: bool,
    old: Option<Old>,
}

impl PackSink {
    /// Starts a new pack in the lock's draft.
    pub(super) fn create(backing: &BackingFile, lock: &WriteLock) -> Result<Self> {
        let file =
            fs::File::create_new(lock.draft()).map_err(|cause| backing.failed("write", &cause))?;
        Ok(Self::new(backing, file, 0, None))
    }

    /// Starts adding to the state that `header` names. `copies` are the headers in the file.
    pub(super) fn append(
        backing: &BackingFile,
        lock: &WriteLock,
        header: &Header,
        copies: &[Vec<u8>; 2],
    ) -> io::Result<Self> {
        let mut file = fs::File::options().write(true).open(&lock.target)?;
        let current = header.encode();
        // An interrupted commit leaves the copies unequal. The next could then tear the only one
        // that is sound.
        for copy in (0..2).filter(|&copy| copies[copy] != current) {
            write_header(&mut file, copy, &current)?;
        }
        let len = file.metadata()?.len().min(header.end);
        file.seek(SeekFrom::Start(header.end))?;
        Ok(Self::new(backing, file, header.end, Some(Old { header: current, len })))
    }

    fn new(backing: &BackingFile, file: fs::File, position: u64, old: Option<Old>) -> Self {
        let file = Some(BufWriter::with_capacity(128 << 10, file));
        Self {
            backing: backing.clone(),
            file,
            position,
            content_end: None,
            table_room: 0..0,
            tables: Vec::new(),
            early_sync: EarlySync::default(),
            is_new: old.is_none(),
            old,
        }
    }

    fn io<T>(&mut self, work: impl FnOnce(&mut BufWriter<fs::File>) -> io::Result<T>) -> Result<T> {
        let file = self.file.as_mut().expect("it has not been dropped");
        work(file).map_err(|cause| self.backing.failed("write", &cause))
    }

    fn write(&mut self, bytes: &[u8]) -> Result<u64> {
        let file = self.file.as_mut().expect("it has not been dropped");
        let written = file.write_all(bytes);
        let written = written.and_then(|()| self.early_sync.add(bytes.len(), file.get_ref()));
        written.map_err(|cause| self.backing.failed("write", &cause))?;
        self.position += bytes.len() as u64;
        Ok(self.position - bytes.len() as u64)
    }

    /// In a new pack, what is never written reads as zeros.
    pub(super) fn write_at(&mut self, address: u64, bytes: &[u8]) -> Result<()> {
        if address != self.position {
            self.rewind(address)?;
        }
        self.write(bytes).map(drop)
    }

    /// Gives a new pack its headers and its length, and syncs it.
    pub(super) fn finish_new(&mut self, header: &Header) -> Result<()> {
        self.write_at(0, &header.encode().repeat(2))?;
        self.end_at(header.end)?;
        self.io(|file| sync_all(file.get_ref()))
    }

    fn end_at(&mut self, end: u64) -> Result<()> {
        self.early_sync.wait().map_err(|cause| self.backing.failed("write", &cause))?;
        self.io(|file| file.flush().and_then(|()| file.get_ref().set_len(end)))
    }

    /// None if its room is full, as when a file has grown since its size was asked.
    fn hold_table(&mut self, table: &[u8]) -> Option<u64> {
        let address = self.table_room.start + self.tables.len() as u64;
        (address + table.len() as u64 <= self.table_room.end).then(|| {
            self.tables.extend(table);
            address
        })
    }
}

impl Sink for PackSink {
    fn reserve(&mut self, index_bytes: u64, table_bytes: u64) -> Result<()> {
        self.table_room = START + index_bytes..START + index_bytes + table_bytes;
        self.rewind(self.table_room.end)
    }

    fn gathers_heads(&self) -> bool {
        true
    }

    fn put(&mut self, area: Area, bytes: &[u8]) -> Result<u64> {
        match area {
            Area::Index(_) => {}
            Area::Table => return self.hold_table(bytes).map_or_else(|| self.write(bytes), Ok),
            _ => return self.write(bytes),
        }
        if self.is_new && self.content_end.is_none() {
            self.content_end = Some(self.position);
            self.rewind(START)?;
        }
        let address = self.write(bytes)?;
        self.write(bytes).map(|_| address)
    }

    fn rewind(&mut self, address: u64) -> Result<()> {
        self.position = self.io(|file| file.seek(SeekFrom::Start(address)))?;
        Ok(())
    }

    fn end(&self) -> u64 {
        self.content_end.unwrap_or(self.position)
    }

    fn finish(mut self: Box<Self>, header: &Header, _: &Difference<'_>) -> Result<()> {
        if self.is_new {
            assert_eq!(self.position, self.table_room.start, "the index fills its room");
            let tables = std::mem::take(&mut self.tables);
            return self.write(&tables).and_then(|_| self.finish_new(header));
        }
        let bytes = header.encode();
        self.end_at(header.end)?;
        self.io(|file| sync_data(file.get_ref()))?;
        let old = self.old.take().expect("an edit has an old state");
        if let Err(error) = self.io(|file| write_header(file.get_mut(), 0, &bytes)) {
            // The new content must stay for as long as the header may name it.
            let is_undone = self.io(|file| write_header(file.get_mut(), 0, &old.header)).is_ok();
            self.old = is_undone.then_some(old);
            return Err(error);
        }
        // It has committed. If this fails, the next commit mends the copy.
        _ = self.io(|file| write_header(file.get_mut(), 1, &bytes));
        Ok(())
    }
}

impl Drop for PackSink {
    fn drop(&mut self) {
        if let (Some((file, _)), Some(old)) =
            (self.file.take().map(BufWriter::into_parts), &self.old)
        {
            _ = file.set_len(old.len);
        }
    }
}
