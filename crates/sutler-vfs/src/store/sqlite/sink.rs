//! Adds a state to a database.
//!
//! Chunks go in by many short transactions, under ids that no state names yet, so that readers
//! never wait long. The last transaction switches the header and the tables.

use std::fs;
use std::path::PathBuf;

use rusqlite::{Connection, params};

use super::{APPLICATION_ID, Editor, schema, tables};
use crate::Result;
use crate::disk::lock::WriteLock;
use crate::disk::tracked::BackingFile;
use crate::store::format::{Header, OLDEST_VERSION, START};
use crate::store::record::Blob;
use crate::store::storage::{Area, Difference, Sink};

const BYTES_IN_A_TRANSACTION: usize = 8 << 20;
const PUT_STRUCTURE: &str = "REPLACE INTO structure (id, bytes) VALUES (?, ?)";

pub(super) struct SqliteSink {
    editor: Editor,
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
        "PRAGMA application_id = {APPLICATION_ID}; PRAGMA user_version = {OLDEST_VERSION};"
    );
    editor.transact(|db, _| db.execute_batch(&[&marks, schema::SCHEMA].concat()))?;
    Ok(Box::new(SqliteSink::new(editor, START, Some(lock.draft()))))
}

impl SqliteSink {
    pub(super) fn new(editor: Editor, start: u64, draft: Option<PathBuf>) -> Self {
        Self {
            editor,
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
            self.editor.transact(|db, _| self.store_waiting(db))?;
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
            let id = id.cast_signed();
            match content {
                Some(content) => data.execute(params![id, content.cast_signed(), bytes])?,
                None => structure.execute(params![id, bytes])?,
            };
        }
        Ok(())
    }
}

impl Sink for SqliteSink {
    fn start_file(&mut self) {
        self.content = self.next;
    }

    fn put(&mut self, area: Area, bytes: &[u8]) -> Result<u64> {
        match area {
            Area::Block | Area::OnlyBlock | Area::Gathered => {
                self.add(self.next, Some(self.content), bytes)
            }
            Area::Table => self.add(self.content, None, bytes),
            Area::Index(_) => {
                let first = self.add(self.next, None, bytes)?;
                self.add(self.next, None, bytes).map(|_| first)
            }
        }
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
        let Difference { plan, old_index, old_content } = difference;
        // A commit that reports a failure may yet have been made, so its chunks must then stay.
        self.must_undo = false;
        self.editor.transact(|db, pinned| {
            self.store_waiting(db)?;
            for copy in 0..2 {
                db.execute(PUT_STRUCTURE, params![copy, header.encode()])?;
            }
            tables::update(db, &plan.old, plan.records(), &plan.configuration)?;
            let mut delete = db.prepare("DELETE FROM structure WHERE id IN (?1, ?1 + 1)")?;
            for node in old_index {
                delete.execute([node.address.cast_signed()])?;
            }
            for ids in old_content.iter().map(Blob::ids).filter(|ids| !pinned.contains(ids)) {
                tables::drop_blocks(db, ids)?;
            }
            Ok(())
        })?;
        self.editor.checkpoint();
        let Some(draft) = &self.draft else { return Ok(()) };
        let file = fs::File::options().write(true).open(draft);
        let synced = file.and_then(|file| crate::disk::sync_all(&file));
        synced.map_err(|cause| self.editor.backing.failed("write", &cause))
    }
}

impl Drop for SqliteSink {
    fn drop(&mut self) {
        if self.must_undo {
            _ = self.editor.transact(|db, _| tables::drop_unfinished(db, self.start));
        }
    }
}
