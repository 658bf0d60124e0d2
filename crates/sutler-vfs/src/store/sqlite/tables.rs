//! The rows of the database's tables, and the keeping of those that repeat the index.

use std::collections::BTreeMap;
use std::ops::Range;

use rusqlite::types::Value;
use rusqlite::{Connection, Result, params_from_iter};

use crate::Fields;
use crate::store::record::{AUTHOR, Kind, ORIGINAL_NAME, Record};

type Row = Vec<Value>;

/// A record's row in `files`, and then those in `fields`.
fn rows(record: &Record) -> Vec<Row> {
    let Record { path, kind, version, blob, .. } = record;
    let (mut fields, is_file) = (record.fields(), *kind == Kind::File);
    let file = vec![
        path.to_string().into(),
        blob.size.cast_signed().into(),
        version.cast_signed().into(),
        fields.remove(AUTHOR).into(),
        fields.remove(ORIGINAL_NAME).into(),
        (!is_file).into(),
        is_file.then(|| blake3::Hash::from(blob.hash).to_string()).into(),
        // The `id` of its first piece, and of its table of blocks.
        (blob.size > 0).then_some(blob.location.address.cast_signed()).into(),
    ];
    let field =
        |(key, value): (String, String)| vec![path.to_string().into(), key.into(), value.into()];
    [file].into_iter().chain(fields.into_iter().map(field)).collect()
}

pub(super) fn update<'a>(
    db: &Connection,
    old: &[Record],
    new: impl IntoIterator<Item = &'a Record>,
    configuration: &Fields,
) -> Result<()> {
    for record in old.iter().filter(|record| record.kind != Kind::Folder) {
        db.prepare_cached("DELETE FROM files WHERE path = ?")?.execute([record.path.as_str()])?;
        db.prepare_cached("DELETE FROM fields WHERE path = ?")?.execute([record.path.as_str()])?;
    }
    let mut new: Vec<_> = new.into_iter().filter(|record| record.kind != Kind::Folder).collect();
    // In the tables' own order, which leaves their pages full.
    new.sort_unstable_by_key(|record| record.path.as_str());
    for (number, row) in new.into_iter().flat_map(|record| rows(record).into_iter().enumerate()) {
        let sql = match number {
            0 => {
                "REPLACE INTO files (path, size, version, author, original_name, deleted, blake3, content) \
                  VALUES (?, ?, ?, ?, ?, ?, ?, ?)"
            }
            _ => "REPLACE INTO fields (path, key, value) VALUES (?, ?, ?)",
        };
        db.prepare_cached(sql)?.execute(params_from_iter(row))?;
    }
    db.execute("DELETE FROM config", [])?;
    let mut insert = db.prepare("INSERT INTO config (key, value) VALUES (?, ?)")?;
    configuration.iter().try_for_each(|pair| insert.execute(pair).map(drop))
}

/// Deletes the chunks from `start` on, which no state names.
pub(super) fn drop_unfinished(db: &Connection, start: u64) -> Result<()> {
    db.prepare_cached("DELETE FROM data WHERE id >= ?")?.execute([start.cast_signed()])?;
    db.prepare_cached("DELETE FROM structure WHERE id >= ?")?
        .execute([start.cast_signed()])
        .map(drop)
}

/// Deletes some blocks, with the tables that share their ids.
pub(super) fn drop_blocks(db: &Connection, ids: Range<i64>) -> Result<()> {
    let sql = "DELETE FROM structure WHERE id IN (SELECT id FROM data WHERE id >= ? AND id < ?)";
    db.prepare_cached(sql)?.execute([ids.start, ids.end])?;
    db.prepare_cached("DELETE FROM data WHERE id >= ? AND id < ?")?
        .execute([ids.start, ids.end])
        .map(drop)
}

/// Deletes all blocks but those of these contents, and has each say again what it is a piece of.
pub(super) fn keep_only(db: &Connection, mut contents: Vec<Range<i64>>) -> Result<()> {
    let sql = "UPDATE data SET content = ?1, piece = id - ?1
               WHERE id >= ?1 AND id < ?2 AND (content IS NOT ?1 OR piece IS NOT id - ?1)";
    contents.sort_by_key(|ids| ids.start);
    let mut end = 0;
    for ids in contents.into_iter().filter(|ids| !ids.is_empty()) {
        if end < ids.start {
            drop_blocks(db, end..ids.start)?;
        }
        db.prepare_cached(sql)?.execute([ids.start, ids.end])?;
        end = end.max(ids.end);
    }
    drop_blocks(db, end..i64::MAX)
}

/// The names whose rows are not what the index says.
pub(super) fn differing(
    db: &Connection,
    records: &[Record],
    configuration: &Fields,
) -> Result<Vec<String>> {
    let mut found: BTreeMap<String, Vec<Row>> = BTreeMap::new();
    for sql in [
        "SELECT path, size, version, author, original_name, deleted, blake3, content FROM files",
        "SELECT path, key, value FROM fields ORDER BY path, key",
    ] {
        let mut select = db.prepare(sql)?;
        let columns = select.column_count();
        let mut rows = select.query([])?;
        while let Some(row) = rows.next()? {
            let values = (0..columns).map(|column| row.get(column)).collect::<Result<_>>()?;
            found.entry(row.get(0)?).or_default().push(values);
        }
    }
    let mut names = Vec::new();
    let sql = "SELECT 1 FROM data WHERE id >= ?1 AND id < ?2 AND (content IS NOT ?1 OR piece IS NOT id - ?1)";
    let mut mislabelled = db.prepare(sql)?;
    for record in records {
        let ids = record.blob.ids();
        if found.remove(record.path.as_str()) != Some(rows(record))
            || mislabelled.exists([ids.start, ids.end])?
        {
            names.push(record.path.to_string());
        }
    }
    names.extend(found.into_keys());
    let mut select = db.prepare("SELECT key, value FROM config")?;
    let stored = select.query_map([], |row| row.try_into())?.collect::<Result<Fields>>()?;
    if stored != *configuration {
        names.push("config".to_owned());
    }
    Ok(names)
}
