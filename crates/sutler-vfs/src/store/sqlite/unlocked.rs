//! Connections that take none of SQLite's locks, which cost far more than reading a small row.
//!
//! They open the file as immutable, though it is not. To SQLite, a file that changes under it is a
//! damaged one, so a read gives an error or some bytes. The index has the checksum of every chunk,
//! so bytes that pass are the committed ones, and any other outcome is left to a read with locks.

use std::cell::Cell;
use std::path::Path as OsPath;
use std::sync::atomic::{AtomicBool, AtomicU32, Ordering::Relaxed};
use std::sync::{Arc, Mutex, OnceLock};

use rusqlite::{Connection, OpenFlags};

use super::{connect, explain, schema};
use crate::disk::handles::Slot;
use crate::disk::tracked::BackingFile;
use crate::parallel::lock;
use crate::{Handles, Result};

/// How many threads can read one database at once.
const CONNECTIONS: usize = 8;
/// Opening a connection costs about as much as this many reads with locks.
const READS_BEFORE_OPENING: u32 = 16;

pub(super) struct UnlockedReaders {
    backing: BackingFile,
    handles: Handles,
    /// Each opens only once another is found in use.
    slots: OnceLock<[Slot<Mutex<Connection>>; CONNECTIONS]>,
    early_reads: AtomicU32,
    is_disabled: AtomicBool,
}

impl UnlockedReaders {
    pub(super) fn new(backing: &BackingFile, handles: &Handles) -> Self {
        let (slots, early_reads, is_disabled) = Default::default();
        Self { backing: backing.clone(), handles: handles.clone(), slots, early_reads, is_disabled }
    }

    /// For a database with a write-ahead log, which these would not see.
    pub(super) fn disable(&self) {
        self.is_disabled.store(true, Relaxed);
    }

    /// Whether `read` ran and says that it got the right bytes.
    pub(super) fn attempt(&self, mut read: impl FnMut(&Connection) -> bool) -> bool {
        // A thread keeps to one connection, whose memory is then in its own core's cache.
        thread_local!(static PREFERRED: Cell<usize> = const { Cell::new(0) });

        if self.is_disabled.load(Relaxed) || self.is_early() {
            return false;
        }
        let slots = self.slots.get_or_init(|| std::array::from_fn(|_| Slot::new(&self.handles)));
        let first = PREFERRED.get();
        for turn in 0..=CONNECTIONS {
            let at = (first + turn) % CONNECTIONS;
            let read_if_free = |db: &Arc<Mutex<Connection>>| {
                let db = if turn < CONNECTIONS { db.try_lock().ok() } else { Some(lock(db)) };
                Ok(db.map(|db| read(&db)))
            };
            match slots[at].with(|| self.open(), read_if_free) {
                Ok(None) => {}
                Ok(Some(true)) => {
                    PREFERRED.set(at);
                    return true;
                }
                // The pages that it remembers may be from before an edit.
                _ => {
                    slots[at].close();
                    self.early_reads.store(0, Relaxed);
                    break;
                }
            }
        }
        false
    }

    /// Counts a read, if too few have been made since the start or the last failure.
    fn is_early(&self) -> bool {
        let count = |reads| (reads < READS_BEFORE_OPENING).then_some(reads + 1);
        self.early_reads.fetch_update(Relaxed, Relaxed, count).is_ok()
    }

    fn open(&self) -> Result<Mutex<Connection>> {
        let open = || {
            let flags = OpenFlags::SQLITE_OPEN_READ_ONLY | OpenFlags::SQLITE_OPEN_URI;
            let db = connect(immutable_uri(&self.backing.path).as_ref(), flags)?;
            // One transaction for its whole life saves starting one for each read.
            db.execute_batch("BEGIN")?;
            schema::unreadable(&db).map(|fault| (db, fault))
        };
        match open().map_err(|cause| explain(&self.backing, "read", cause))? {
            (db, None) => Ok(Mutex::new(db)),
            (_, Some(how)) => Err(self.backing.damaged(&how)),
        }
    }

    pub(super) fn close(&self) {
        for slot in self.slots.get().into_iter().flatten() {
            slot.close();
        }
    }
}

/// SQLite decodes the path last, so with every byte escaped it needs no rule of any system.
fn immutable_uri(path: &OsPath) -> String {
    let bytes = path.as_os_str().as_encoded_bytes().iter();
    let escaped: String = bytes.map(|byte| format!("%{byte:02x}")).collect();
    format!("file:{escaped}?immutable=1")
}
