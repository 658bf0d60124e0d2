//! Adds a state to a database.
//!
//! Chunks go in by many short transactions, under ids that no state names yet, so that readers
//! never wait long. The last transaction switches the header and the tables.

use std::fs;
use std::path::PathBuf;
use std::sync::Arc;

use rusqlite::{Connection, params};

use super::{APPLICATION_ID, Editor, Pins, schema, tables};
use crate::Result;
use crate::disk::lock::WriteLock;
use crate::disk::tracked::BackingFile;
use crate::store::format::{FORMAT_VERSION, Header, START};
use crate::store::storage::{Difference, Sink};

const BYTES_IN_A_TRANSACTION: usize = 8 << 20;
const PUT_STRUCTURE: &str = "REPLACE INTO structure (id, bytes) VALUES (?, ?)";

struct SqliteSink {
    backing: BackingFile,
    editor: Editor,
    pins: Arc<Pins>,
    /// The file of a new database.
    draft: Option<PathBuf>,
    /// The first id that this adds, and whether some are in the database and must go if it fails.
    start: u64,
    must_undo: bool,
    /// Rows from this id on are not wanted: a killed writer left them, or they were taken back.
    unwanted: u64,
    next: u64,
    content: u64,
    waiting: Vec<Chunk>,
    waiting_bytes: usize,
}

struct Chunk {
    id: u64,
    /// Only a block has one.
    content: Option<u64>,
    bytes: Vec<u8>,
}

/// Starts a new database in the lock's draft.
pub(in crate::store) fn create(backing: &BackingFile, lock: &WriteLock) -> Result<Box<dyn Sink>> {
    let editor = Editor::create(backing, lock)?;
    let marks = format!(
        "PRAGMA application_id = {APPLICATION_ID}; PRAGMA user_version = {FORMAT_VERSION};"
    );
    editor
        .transact(&Pins::default(), |db, _| db.execute_batch(&[&marks, schema::SCHEMA].concat()))?;
    Ok(Box::new(SqliteSink::new(backing, editor, START, Arc::default(), Some(lock.draft()))))
}

pub(super) fn append(
    backing: &BackingFile,
    editor: Editor,
    header: &Header,
    pins: Arc<Pins>,
) -> Box<dyn Sink> {
    Box::new(SqliteSink::new(backing, editor, header.end, pins, None))
}

impl SqliteSink {
    fn new(
        backing: &BackingFile,
        editor: Editor,
        start: u64,
        pins: Arc<Pins>,
        draft: Option<PathBuf>,
    ) -> Self {
        Self {
            backing: backing.clone(),
            editor,
            pins,
            draft,
            start,
            must_undo: false,
            unwanted: start,
            next: start,
            content: 0,
            waiting: Vec::new(),
            waiting_bytes: 0,
        }
    }

    fn add(&mut self, id: u64, content: Option<u64>, bytes: &[u8]) -> Result<u64> {
        self.waiting.push(Chunk { id, content, bytes: bytes.into() });
        self.next = self.next.max(id + 1);
        self.waiting_bytes += bytes.len() + size_of::<Chunk>();
        if self.waiting_bytes >= BYTES_IN_A_TRANSACTION {
            self.must_undo = self.draft.is_none();
            self.editor.transact(&self.pins, |db, _| self.store_waiting(db))?;
            (self.waiting, self.waiting_bytes, self.unwanted) = (Vec::new(), 0, self.next);
        }
        Ok(id)
    }

    fn store_waiting(&self, db: &Connection) -> rusqlite::Result<()> {
        tables::drop_unfinished(db, self.unwanted)?;
        let mut structure = db.prepare(PUT_STRUCTURE)?;
        let mut data = db
            .prepare("INSERT INTO data (id, content, piece, bytes) VALUES (?1, ?2, ?1 - ?2, ?3)")?;
        for Chunk { id, content, bytes } in &self.waiting {
            match content {
                Some(content) => {
                    data.execute(params![id.cast_signed(), content.cast_signed(), bytes])
                }
                None => structure.execute(params![id.cast_signed(), bytes]),
            }?;
        }
        Ok(())
    }
}

impl Sink for SqliteSink {
    fn block(&mut self, is_first: bool, bytes: &[u8]) -> Result<u64> {
        if is_first {
            self.content = self.next;
        }
        self.add(self.next, Some(self.content), bytes)
    }

    fn table(&mut self, bytes: &[u8]) -> Result<u64> {
        self.add(self.content, None, bytes)
    }

    fn index(&mut self, bytes: &[u8]) -> Result<u64> {
        let first = self.add(self.next, None, bytes)?;
        self.add(self.next, None, bytes).map(|_| first)
    }

    fn rewind(&mut self, address: u64) -> Result<()> {
        while let Some(chunk) = self.waiting.pop_if(|chunk| chunk.id >= address) {
            self.waiting_bytes -= chunk.bytes.len();
        }
        (self.next, self.unwanted) = (address, self.unwanted.min(address));
        Ok(())
    }

    fn frees_content(&self) -> bool {
        true
    }

    fn end(&self) -> u64 {
        self.next
    }

    fn finish(mut self: Box<Self>, header: &Header, difference: &Difference<'_>) -> Result<()> {
        let Difference { old, new, old_index, old_content, configuration } = difference;
        // A commit that reports a failure may yet have been made, so its chunks must then stay.
        self.must_undo = false;
        self.editor.transact(&self.pins, |db, pinned| {
            self.store_waiting(db)?;
            for copy in 0..2 {
                db.execute(PUT_STRUCTURE, params![copy, header.encode()])?;
            }
            tables::update(db, old, new.iter().copied(), configuration)?;
            let mut delete = db.prepare("DELETE FROM structure WHERE id IN (?1, ?1 + 1)")?;
            for node in old_index {
                delete.execute([node.address.cast_signed()])?;
            }
            let mut unused =
                old_content.iter().map(|blob| blob.ids()).filter(|ids| !pinned.contains(ids));
            unused.try_for_each(|ids| tables::drop_blocks(db, ids))
        })?;
        self.editor.checkpoint();
        let Some(draft) = &self.draft else { return Ok(()) };
        let synced = fs::File::options()
            .write(true)
            .open(draft)
            .and_then(|file| crate::disk::sync_all(&file));
        synced.map_err(|cause| self.backing.failed("write", &cause))
    }
}

impl Drop for SqliteSink {
    fn drop(&mut self) {
        if self.must_undo {
            _ = self.editor.transact(&self.pins, |db, _| tables::drop_unfinished(db, self.start));
        }
    }
}
