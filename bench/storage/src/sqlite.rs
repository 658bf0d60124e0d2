//! Plain SQLite at its fastest, with one table of paths and bytes.

use std::path::Path;

use rusqlite::blob::Blob;
use rusqlite::{Connection, OpenFlags};

/// From this size, a blob is read straight into its buffer.
const LARGE: usize = 64 << 10;

/// It is immutable, so that it takes no locks and never looks for a journal, and it stays in one
/// transaction. It is never closed.
pub fn open(library: &Path, is_mapped: bool) -> &'static Connection {
    let flags = OpenFlags::SQLITE_OPEN_READ_ONLY
        | OpenFlags::SQLITE_OPEN_URI
        | OpenFlags::SQLITE_OPEN_NO_MUTEX;
    let uri = format!("file:{}?immutable=1", library.display());
    let db = Connection::open_with_flags(uri, flags).unwrap();
    if is_mapped {
        db.pragma_update(None, "mmap_size", i32::MAX).unwrap();
    }
    db.execute_batch("BEGIN").unwrap();
    Box::leak(Box::new(db))
}

/// Reads files of about `size` bytes whole.
pub fn reader(db: &'static Connection, size: usize) -> impl FnMut(&str) -> Vec<u8> {
    let mut select = db.prepare("SELECT bytes FROM files WHERE path = ?").unwrap();
    move |path| {
        if size < LARGE {
            return select.query_row([path], |row| row.get(0)).unwrap();
        }
        let blob = blob(db, path);
        let mut bytes = vec![0; blob.len()];
        blob.read_at_exact(&mut bytes, 0).unwrap();
        bytes
    }
}

pub fn blob(db: &'static Connection, path: &str) -> Blob<'static> {
    let row = db.query_row("SELECT rowid FROM files WHERE path = ?", [path], |row| row.get(0));
    db.blob_open(c"main", c"files", c"bytes", row.unwrap(), true).unwrap()
}

pub fn glob(db: &Connection, pattern: &str) -> Vec<String> {
    let mut select = db.prepare("SELECT path FROM files WHERE path GLOB ?").unwrap();
    select.query_map([pattern], |row| row.get(0)).unwrap().map(Result::unwrap).collect()
}
