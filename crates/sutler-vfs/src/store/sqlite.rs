//! The storage backend of a database: SQLite, with content in `data` and the index in `structure`.
//!
//! SQLite has no checksums, so a flipped bit can hide a row, and with it a patch's file. Readers
//! therefore go by the same index as in a pack, and `config`, `files` and `fields` repeat it for
//! queries. The journal is the rollback one, as a write-ahead log cannot be read from read-only media.

mod editor;
mod schema;
mod sink;
mod tables;
mod unlocked;

use std::ops::Range;
use std::path::Path as OsPath;
use std::sync::{Arc, Mutex};

use editor::Editor;
use rusqlite::config::DbConfig;
use rusqlite::limits::Limit;
use rusqlite::{Connection, ErrorCode, OpenFlags, OptionalExtension};
use sink::SqliteSink;
pub(super) use sink::create;
use unlocked::UnlockedReaders;

use super::format::{Header, NEWEST_VERSION, from_the_future};
use super::record::{Blob, Key, Record};
use super::snapshot::Snapshot;
use super::storage::{Area, Sink, Storage};
use crate::disk::handles::Slot;
use crate::disk::lock::{LOCK_TIMEOUT, WriteLock};
use crate::disk::tracked::BackingFile;
use crate::parallel::lock;
use crate::parallel::weak_list::WeakList;
use crate::{Error, Fields, Handles, Result};

const APPLICATION_ID: i32 = i32::from_be_bytes(crate::disk::output::APPLICATION_ID);
const GET_DATA: &str = "SELECT bytes FROM data WHERE id = ?";
const GET_STRUCTURE: &str = "SELECT bytes FROM structure WHERE id = ?";
/// A longer chunk is read straight into its buffer, which saves a copy but takes longer to start.
const MAX_SELECTED_LEN: usize = 16 << 10;
/// SQLite has 512 bytes for a path, which must also hold the endings of a draft and its journal.
const SAFE_PATH: usize = 470;

/// The content that open streams are reading, which no commit of ours deletes.
type Pins = WeakList<Range<i64>>;

pub(super) struct Sqlite {
    backing: BackingFile,
    handles: Handles,
    /// Takes SQLite's locks, and so sees only what is committed.
    reader: Slot<Mutex<Connection>>,
    unlocked: UnlockedReaders,
    pins: Arc<Pins>,
}

impl Sqlite {
    pub(super) fn new(backing: &BackingFile, handles: &Handles) -> Self {
        Self {
            backing: backing.clone(),
            handles: handles.clone(),
            reader: Slot::new(handles),
            unlocked: UnlockedReaders::new(backing, handles),
            pins: Arc::default(),
        }
    }

    fn query<T>(&self, mut work: impl FnMut(&Connection) -> rusqlite::Result<T>) -> Result<T> {
        let explain = |cause| explain(&self.backing, "read", cause);
        let mut attempt = || {
            let open =
                || connect(&self.backing.path, OpenFlags::SQLITE_OPEN_READ_ONLY).map_err(explain);
            self.reader.with(|| open().map(Mutex::new), |connection| Ok(work(&lock(connection))))
        };
        match attempt()? {
            Err(error) if error.sqlite_error_code() == Some(ErrorCode::ReadOnly) => {
                self.reader.close();
                recover(&self.backing.path).map_err(explain)?;
                attempt()?.map_err(explain)
            }
            outcome => outcome.map_err(explain),
        }
    }
}

impl Storage for Sqlite {
    fn headers(&self) -> Result<[Vec<u8>; 2]> {
        let number = |name| self.query(|db| db.pragma_query_value(None, name, |row| row.get(0)));
        let (application, version): (i32, i32) =
            (number("application_id")?, number("user_version")?);
        if application != APPLICATION_ID {
            let cause = "this is not a Sutler database; `sutler pack` makes those";
            return Err(Error::unsupported(cause));
        }
        if version.cast_unsigned() > NEWEST_VERSION {
            return Err(from_the_future(version.cast_unsigned(), NEWEST_VERSION));
        }
        if let Some(how) = self.query(schema::unreadable)? {
            return Err(self.backing.damaged(&how));
        }
        let journal: String =
            self.query(|db| db.pragma_query_value(None, "journal_mode", |row| row.get(0)))?;
        if journal == "wal" {
            self.unlocked.disable();
        }

        let copy = |id: i64| {
            self.query(|db| db.query_one(GET_STRUCTURE, [id], |row| row.get(0)).optional())
        };
        Ok([copy(0)?, copy(1)?].map(Option::unwrap_or_default))
    }

    fn read(&self, area: Area, address: u64, into: &mut [u8]) -> Result<()> {
        let is_there = self.query(|db| read_chunk(db, area, address, into))?;
        is_there.then_some(()).ok_or_else(|| self.backing.damaged("a row is gone or has changed"))
    }

    fn read_checked(
        &self,
        area: Area,
        address: u64,
        into: &mut [u8],
        check: &dyn Fn(&[u8]) -> Result<()>,
    ) -> Result<()> {
        let is_read = self.unlocked.attempt(|db| {
            read_chunk(db, area, address, into).unwrap_or(false) && check(into).is_ok()
        });
        if is_read { Ok(()) } else { self.read(area, address, into).and_then(|()| check(into)) }
    }

    fn pin(&self, blob: &Blob) -> Result<Box<dyn Send + Sync>> {
        Ok(Box::new(self.pins.join(blob.ids())))
    }

    fn reopen(&self) -> Arc<dyn Storage> {
        Arc::new(Self { pins: self.pins.clone(), ..Self::new(&self.backing, &self.handles) })
    }

    fn close(&self) {
        self.reader.close();
        self.unlocked.close();
    }

    fn append(&self, lock: &WriteLock, header: &Header) -> Result<Box<dyn Sink>> {
        let editor = Editor::open(&self.backing, lock, self.pins.clone())?;
        Ok(Box::new(SqliteSink::new(editor, header.end, None)))
    }

    fn compact(&self, held: &WriteLock, snapshot: &Snapshot) -> Result<()> {
        let records = snapshot.records(Key::ALL).into_iter().collect::<Result<Vec<_>>>()?;
        let editor = Editor::open(&self.backing, held, self.pins.clone())?;
        editor.transact(|db, pinned| {
            db.execute_batch("DELETE FROM files; DELETE FROM fields")?;
            tables::update(db, &[], &records, &snapshot.root.configuration)?;
            tables::drop_unfinished(db, snapshot.header.end)?;
            let used = records.iter().map(|record| record.blob.ids());
            tables::keep_only(db, used.chain(pinned).collect())
        })?;
        editor.retry_while_busy(|db| db.execute_batch("VACUUM")).map(|()| editor.checkpoint())
    }

    fn audit(&self, records: &[Record], configuration: &Fields) -> Vec<Error> {
        let differing = self.query(schema::fault).and_then(|fault| match fault {
            None => self.query(|db| tables::differing(db, records, configuration)),
            Some(fault) => Err(self.backing.damaged(&fault)),
        });
        let how = "its row is not what Sutler stored; `sutler compact` writes the rows again";
        let blame = |name| self.backing.damaged(how).in_file(name);
        differing.map_or_else(|error| vec![error], |names| names.into_iter().map(blame).collect())
    }
}

/// Fills `into`, and says whether there is a chunk of that length.
fn read_chunk(db: &Connection, area: Area, at: u64, into: &mut [u8]) -> rusqlite::Result<bool> {
    let (table, sql, id) = match area {
        Area::Block | Area::OnlyBlock | Area::Gathered => (c"data", GET_DATA, at),
        Area::Table => (c"structure", GET_STRUCTURE, at),
        Area::Index(copy) => (c"structure", GET_STRUCTURE, at + u64::from(copy)),
    };
    let id = id.cast_signed();
    // A blob does not open if its row is gone, and the query then tells that from a failure.
    if into.len() > MAX_SELECTED_LEN
        && let Ok(blob) = db.blob_open(c"main", table, c"bytes", id, true)
    {
        return Ok(blob.len() == into.len() && blob.read_at_exact(into, 0).map(|()| true)?);
    }
    let fill = |row: &rusqlite::Row<'_>| {
        let bytes = row.get_ref(0)?.as_bytes().ok().filter(|bytes| bytes.len() == into.len());
        Ok(bytes.map(|bytes| into.copy_from_slice(bytes)).is_some())
    };
    Ok(db.prepare_cached(sql)?.query_row([id], fill).optional()? == Some(true))
}

/// A connection that does not trust the file, which may be a mod's. [`schema`] does the rest.
fn connect(path: &OsPath, flags: OpenFlags) -> rusqlite::Result<Connection> {
    let db = Connection::open_with_flags(path, flags | OpenFlags::SQLITE_OPEN_NO_MUTEX)?;
    db.busy_timeout(LOCK_TIMEOUT)?;
    db.set_db_config(DbConfig::SQLITE_DBCONFIG_ENABLE_VIEW, false)?;
    db.set_db_config(DbConfig::SQLITE_DBCONFIG_ENABLE_TRIGGER, false)?;
    db.set_db_config(DbConfig::SQLITE_DBCONFIG_TRUSTED_SCHEMA, false)?;
    db.set_db_config(DbConfig::SQLITE_DBCONFIG_ENABLE_FKEY, false)?;
    db.set_limit(Limit::SQLITE_LIMIT_LENGTH, 256 << 20)?;
    db.execute_batch("PRAGMA cell_size_check = ON")?;
    Ok(db)
}

/// Whether SQLite takes a file for one of its own, even one that it cannot read just now.
#[cfg(unix)]
pub(crate) fn is_sqlite(path: &OsPath) -> bool {
    let read_header = || {
        let db = connect(path, OpenFlags::SQLITE_OPEN_READ_ONLY)?;
        db.busy_timeout(std::time::Duration::ZERO)?;
        db.pragma_query(None, "application_id", |_| Ok(()))
    };
    let Err(error) = read_header() else { return true };
    matches!(error.sqlite_error_code(), Some(ErrorCode::DatabaseBusy | ErrorCode::ReadOnly))
}

/// Rolls back what a killed writer left, which takes a connection that may write.
fn recover(path: &OsPath) -> rusqlite::Result<()> {
    connect(path, OpenFlags::SQLITE_OPEN_READ_WRITE)?
        .pragma_query(None, "schema_version", |_| Ok(()))
}

/// Makes ready to replace a database: its journal, if left, would be played into the new one.
pub(super) fn clear_journal(backing: &BackingFile, lock: &WriteLock) -> Result<()> {
    for suffix in ["-journal", "-wal"] {
        let mut journal = lock.target.clone().into_os_string();
        journal.push(suffix);
        if OsPath::new(&journal).exists() {
            if !may_be_a_journal(journal.as_ref()) {
                let cause =
                    format!("SQLite would delete \"{}\", which is not its own", journal.display());
                return Err(Error::refused(cause));
            }
            _ = recover(&lock.target);
            match std::fs::remove_file(journal) {
                Err(cause) if cause.kind() != std::io::ErrorKind::NotFound => {
                    return Err(backing.failed("replace", &cause));
                }
                _ => {}
            }
        }
    }
    Ok(())
}

/// It starts with the magic number of a rollback journal or a write-ahead log, or with zeros if it
/// was never synced.
fn may_be_a_journal(file: &OsPath) -> bool {
    let mut start = [0; 3];
    _ = std::fs::File::open(file)
        .and_then(|mut file| std::io::Read::read_exact(&mut file, &mut start));
    matches!(start, [0xd9, 0xd5, 0x05] | [0x37, 0x7f, 0x06] | [0, 0, 0])
}

fn explain(backing: &BackingFile, verb: &str, cause: rusqlite::Error) -> Error {
    match cause.sqlite_error_code() {
        Some(ErrorCode::NotADatabase) => {
            Error::unsupported("this is not a database, or its start is damaged")
        }
        // `Unknown` is SQLite's plain error, such as for a table that is not there.
        None | Some(ErrorCode::DatabaseCorrupt | ErrorCode::Unknown) => {
            backing.damaged(&cause.to_string())
        }
        Some(ErrorCode::CannotOpen) if cfg!(unix) && backing.path.as_os_str().len() > SAFE_PATH => {
            let hint = "SQLite takes a full path of about 500 bytes at most";
            backing.failed(verb, &format!("{cause}; {hint}"))
        }
        Some(_) => backing.failed(verb, &cause),
    }
}
