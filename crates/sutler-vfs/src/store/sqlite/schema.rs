//! The tables as Sutler declares them, and checks that run none of the SQL that a file declares.
//!
//! With views and triggers off, SQLite still evaluates generated columns, the expressions of indexes
//! and virtual tables. One expression can take hours, and cannot be interrupted.

use rusqlite::{Connection, Result};

/// Files are compared with this text, so it is part of the format.
pub(super) const SCHEMA: &str = "
CREATE TABLE config (key TEXT PRIMARY KEY, value TEXT NOT NULL) WITHOUT ROWID;
CREATE TABLE files (
  path TEXT PRIMARY KEY, size INTEGER NOT NULL, version INTEGER NOT NULL, author TEXT,
  original_name TEXT, deleted INTEGER NOT NULL, blake3 TEXT, content INTEGER
) WITHOUT ROWID;
CREATE TABLE fields (path TEXT, key TEXT, value TEXT NOT NULL, PRIMARY KEY (path, key)) WITHOUT ROWID;
CREATE TABLE data (
  id INTEGER PRIMARY KEY, content INTEGER NOT NULL, piece INTEGER NOT NULL, bytes BLOB NOT NULL
);
CREATE INDEX data_by_content ON data (content, piece);
CREATE TABLE structure (id INTEGER PRIMARY KEY, bytes BLOB NOT NULL);
";

/// Why content cannot be read, if so.
pub(super) fn unreadable(db: &Connection) -> Result<Option<String>> {
    for table in ["structure", "data"] {
        if !declaration(db, table)?.is_some_and(|sql| is_ours(&sql)) {
            return Ok(Some(altered(table)));
        }
    }
    Ok(None)
}

/// The first fault in the file's pages. If there is none, all five tables are safe to query.
pub(super) fn fault(db: &Connection) -> Result<Option<String>> {
    let check = |pragma: &str| {
        let verdict: String = db.query_row(&format!("PRAGMA {pragma}"), [], |row| row.get(0))?;
        Ok((verdict != "ok").then(|| verdict.replace('\n', " ")))
    };
    let mut declared = db.prepare("SELECT sql FROM sqlite_schema WHERE sql IS NOT NULL")?;
    if declared
        .query_map([], |row| row.get(0))?
        .all(|sql| sql.is_ok_and(|sql: String| is_ours(&sql)))
    {
        return check("integrity_check(1)");
    }
    for table in ["structure", "data", "files", "fields", "config"] {
        if !is_plain(db, table)? {
            return Ok(Some(altered(table)));
        }
        // Unlike the full check, it compares no index with its table.
        if let Some(fault) = check(&format!("quick_check({table})"))? {
            return Ok(Some(fault));
        }
    }
    Ok(None)
}

/// Whether a table holds its values, and does not work them out.
fn is_plain(db: &Connection, table: &str) -> Result<bool> {
    let mut is_plain = declaration(db, table)?.is_some_and(|sql| sql.starts_with("CREATE TABLE "));
    if is_plain {
        db.pragma(None, "table_xinfo", table, |column| {
            column.get("hidden").map(|hidden: u8| is_plain &= hidden == 0)
        })?;
    }
    Ok(is_plain)
}

/// SQLite refuses a schema in which a row's type and name are not those that its text declares.
fn declaration(db: &Connection, table: &str) -> Result<Option<String>> {
    let sql = "SELECT sql FROM sqlite_schema WHERE type = 'table' AND name = ?";
    db.prepare(sql)?.query_map([table], |row| row.get(0))?.next().transpose()
}

fn is_ours(sql: &str) -> bool {
    SCHEMA.split(';').any(|ours| ours.trim() == sql)
}

fn altered(table: &str) -> String {
    format!("its table `{table}` was dropped or altered")
}
