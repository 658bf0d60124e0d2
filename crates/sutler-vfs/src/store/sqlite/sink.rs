//! Adds a state to a database.
//!
//! Chunks go in by many short transactions, under ids that no state names yet, so that readers
//! never wait long. The last transaction switches the header and the tables.

use std::fs;
use std::path::PathBuf;
use std::sync::Arc;

use rusqlite::{Connection, OpenFlags, params};

use super::{APPLICATION_ID, Pins, connect, explain, lock, tables};
use crate::Result;
use crate::disk::lock::WriteLock;
use crate::disk::tracked::Site;
use crate::store::format::{FORMAT_VERSION, Header, START};
use crate::store::medium::{Difference, Sink};

/// Under the size of the page cache: a transaction that spills it locks readers out until it ends.
const BYTES_IN_A_TRANSACTION: usize = 8 << 20;
const SETTINGS: &str = "PRAGMA cache_size = -32768; PRAGMA synchronous = EXTRA";

struct SqliteSink {
    site: Site,
    db: Connection,
    pins: Arc<Pins>,
    /// The file of a new database, which is synced once at the end.
    draft: Option<PathBuf>,
    /// The first id that this added, until it has finished.
    start: Option<u64>,
    next: u64,
    content: u64,
    uncommitted: usize,
}

/// Starts a new database in the lock's draft.
pub(in crate::store) fn create(site: &Site, lock: &WriteLock) -> Result<Box<dyn Sink>> {
    let begin = || {
        let flags = OpenFlags::SQLITE_OPEN_READ_WRITE | OpenFlags::SQLITE_OPEN_CREATE;
        let db = connect(&lock.draft(), flags)?;
        db.execute_batch(&format!(
            "PRAGMA page_size = 8192; PRAGMA journal_mode = OFF; {SETTINGS}; PRAGMA synchronous = OFF;
             BEGIN; PRAGMA application_id = {APPLICATION_ID}; PRAGMA user_version = {FORMAT_VERSION};{}",
            tables::SCHEMA
        ))?;
        Ok(db)
    };
    let db = begin().map_err(|cause| explain(site, "write", cause))?;
    let (site, pins, draft) = (site.clone(), Arc::default(), Some(lock.draft()));
    Ok(Box::new(SqliteSink {
        site,
        db,
        pins,
        draft,
        start: None,
        next: START,
        content: 0,
        uncommitted: 0,
    }))
}

pub(super) fn append(
    site: &Site,
    lock: &WriteLock,
    header: &Header,
    pins: Arc<Pins>,
) -> Result<Box<dyn Sink>> {
    let begin = || {
        let db = connect(&lock.target, OpenFlags::SQLITE_OPEN_READ_WRITE)?;
        db.execute_batch(&format!("{SETTINGS}; BEGIN IMMEDIATE"))?;
        tables::drop_unfinished(&db, header.end).map(|()| db)
    };
    let db = begin().map_err(|cause| explain(site, "write", cause))?;
    let (site, next) = (site.clone(), header.end);
    Ok(Box::new(SqliteSink {
        site,
        db,
        pins,
        draft: None,
        start: Some(next),
        next,
        content: 0,
        uncommitted: 0,
    }))
}

impl SqliteSink {
    fn run(&self, work: impl FnOnce(&Connection) -> rusqlite::Result<()>) -> Result<()> {
        work(&self.db).map_err(|cause| explain(&self.site, "write", cause))
    }

    fn structure(&self, id: u64, bytes: &[u8]) -> Result<()> {
        let sql = "REPLACE INTO structure (id, bytes) VALUES (?, ?)";
        self.run(|db| db.prepare_cached(sql)?.execute((id.cast_signed(), bytes)).map(drop))
    }

    /// Counts `chunks` of `len` bytes as added, and returns the id of the first.
    fn advance(&mut self, chunks: u64, len: usize) -> Result<u64> {
        self.uncommitted += chunks as usize * len;
        if self.uncommitted >= BYTES_IN_A_TRANSACTION {
            self.uncommitted = 0;
            self.run(|db| db.execute_batch("COMMIT; BEGIN IMMEDIATE"))?;
        }
        self.next += chunks;
        Ok(self.next - chunks)
    }
}

impl Sink for SqliteSink {
    fn block(&mut self, is_first: bool, bytes: &[u8]) -> Result<u64> {
        if is_first {
            self.content = self.next;
        }
        let [id, content] = [self.next, self.content].map(u64::cast_signed);
        let sql = "INSERT INTO data (id, content, piece, bytes) VALUES (?, ?, ?, ?)";
        self.run(|db| {
            db.prepare_cached(sql)?.execute(params![id, content, id - content, bytes]).map(drop)
        })?;
        self.advance(1, bytes.len())
    }

    fn table(&mut self, bytes: &[u8]) -> Result<u64> {
        self.structure(self.content, bytes).map(|()| self.content)
    }

    fn index(&mut self, bytes: &[u8]) -> Result<u64> {
        (0..2).try_for_each(|copy| self.structure(self.next + copy, bytes))?;
        self.advance(2, bytes.len())
    }

    fn rewind(&mut self, address: u64) -> Result<()> {
        self.next = address;
        self.run(|db| tables::drop_unfinished(db, address))
    }

    fn end(&self) -> u64 {
        self.next
    }

    fn finish(mut self: Box<Self>, header: &Header, difference: &Difference<'_>) -> Result<()> {
        let Difference { old, new, old_index, configuration } = difference;
        // A commit that reports a failure may yet have been made, so its chunks must then stay.
        let start = self.start.take();
        let switched =
            (0..2).try_for_each(|copy| self.structure(copy, &header.encode())).and_then(|()| {
                self.run(|db| {
                    tables::update(db, old, new.iter().copied(), configuration)?;
                    let mut delete =
                        db.prepare("DELETE FROM structure WHERE id IN (?1, ?1 + 1)")?;
                    old_index
                        .iter()
                        .try_for_each(|node| delete.execute([node.address.cast_signed()]).map(drop))
                })
            });
        switched.inspect_err(|_| self.start = start)?;
        self.run(|db| {
            // Held to the end, so that a stream that opens now finds its content whole or gone.
            let pins = lock(&self.pins);
            tables::drop_unused(db, old.iter().filter_map(tables::content).collect(), &pins)?;
            db.execute_batch("COMMIT")
        })?;
        let Some(draft) = &self.draft else { return Ok(()) };
        let synced = fs::File::options().write(true).open(draft).and_then(|file| file.sync_all());
        synced.map_err(|cause| self.site.failed("write", &cause))
    }
}

impl Drop for SqliteSink {
    fn drop(&mut self) {
        if let Some(start) = self.start {
            _ = self.db.execute_batch("ROLLBACK");
            _ = tables::drop_unfinished(&self.db, start);
        }
    }
}
