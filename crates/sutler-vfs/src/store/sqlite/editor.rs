//! A connection that writes, without keeping readers out while it waits.
//!
//! SQLite lets no new reader in while a writer waits for an old one, such as someone's shell. So a
//! writer here waits briefly, gives up its turn, and tries again.

use std::ops::Range;
use std::sync::Arc;
use std::thread;
use std::time::{Duration, Instant};

use rusqlite::{Connection, ErrorCode, OpenFlags, Transaction, TransactionBehavior};

use super::{Pins, connect, explain};
use crate::Result;
use crate::disk::lock::{LOCK_TIMEOUT, WriteLock};
use crate::disk::tracked::BackingFile;

const TURN: Duration = Duration::from_millis(25);
const PAUSE: Duration = Duration::from_millis(75);

pub(super) struct Editor {
    pub(super) backing: BackingFile,
    pins: Arc<Pins>,
    db: Connection,
}

impl Editor {
    pub(super) fn open(backing: &BackingFile, lock: &WriteLock, pins: Arc<Pins>) -> Result<Self> {
        lock.check_one_name().map_err(|cause| backing.failed("write", &cause))?;
        // Only this level syncs the folder once the journal is gone, which is the commit. On
        // macOS a plain sync stops at the drive's cache.
        let settings = "PRAGMA synchronous = EXTRA; PRAGMA fullfsync = ON";
        let db = connect_to_write(backing, &lock.target, OpenFlags::empty(), settings)?;
        Ok(Self { backing: backing.clone(), pins, db })
    }

    /// A new database in the lock's draft, which is synced once at the end.
    pub(super) fn create(backing: &BackingFile, lock: &WriteLock) -> Result<Self> {
        let settings =
            "PRAGMA page_size = 8192; PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF";
        let db = connect_to_write(backing, &lock.draft(), OpenFlags::SQLITE_OPEN_CREATE, settings)?;
        Ok(Self { backing: backing.clone(), pins: Arc::default(), db })
    }

    pub(super) fn retry_while_busy(
        &self,
        work: impl Fn(&Connection) -> rusqlite::Result<()>,
    ) -> Result<()> {
        let started = Instant::now();
        let is_busy =
            |error: &rusqlite::Error| error.sqlite_error_code() == Some(ErrorCode::DatabaseBusy);
        loop {
            match work(&self.db) {
                Err(error) if is_busy(&error) && started.elapsed() < LOCK_TIMEOUT => {
                    thread::sleep(PAUSE)
                }
                outcome => return outcome.map_err(|cause| explain(&self.backing, "write", cause)),
            }
        }
    }

    /// Another tool may have turned on the write-ahead log, which lasts. What is only in that is
    /// seen by no watcher, and is not in a copy of the file. The commit stands if this fails.
    pub(super) fn checkpoint(&self) {
        _ = self.db.execute_batch("PRAGMA wal_checkpoint(TRUNCATE)");
    }

    /// Does `work` in one transaction, and gives it the blocks that streams are reading. A stream
    /// that opens later waits for the commit, and so finds its content whole or gone.
    pub(super) fn transact(
        &self,

        work: impl Fn(&Connection, Vec<Range<i64>>) -> rusqlite::Result<()>,
    ) -> Result<()> {
        self.retry_while_busy(|db| {
            let transaction = Transaction::new_unchecked(db, TransactionBehavior::Exclusive)?;
            let pinned = self.pins.members().into_iter().map(Arc::unwrap_or_clone).collect();
            work(db, pinned).and_then(|()| transaction.commit())
        })
    }
}

fn connect_to_write(
    backing: &BackingFile,
    path: &std::path::Path,
    flags: OpenFlags,
    settings: &str,
) -> Result<Connection> {
    let open = || {
        let db = connect(path, flags | OpenFlags::SQLITE_OPEN_READ_WRITE)?;
        db.execute_batch(&format!("{settings}; PRAGMA cache_size = -32768"))?;
        db.busy_timeout(TURN).map(|()| db)
    };
    open().map_err(|cause| explain(backing, "write", cause))
}
