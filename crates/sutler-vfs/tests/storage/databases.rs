//! A database as SQLite sees it.

use rusqlite::Connection;
use sutler_vfs::*;

use crate::desk::*;

fn ask<T: rusqlite::types::FromSql>(db: &Connection, sql: &str) -> Vec<T> {
    db.prepare(sql).unwrap().query_map([], |row| row.get(0)).unwrap().map(Result::unwrap).collect()
}

/// A tree that has read the file `a` so often that its reads now take no locks.
fn well_read(desk: &Desk, name: &str) -> Tree {
    let tree = desk.tree(&[name]);
    for _ in 0..40 {
        tree.file("a").unwrap().read().unwrap();
    }
    tree
}

#[test]
fn its_tables_answer_queries_and_follow_edits() {
    let (desk, big) = (Desk::new(), noise(1, 700_000));
    let files = [("it's; DROP TABLE files", b"x".to_vec()), ("music/theme.ogg", big.clone())];
    let db =
        Connection::open(desk.pack_with(Packer::new().author("Ada").version(2), "a.db", &files))
            .unwrap();
    let sql = "SELECT bytes FROM files JOIN data USING (content) WHERE path = 'music/theme.ogg' ORDER BY piece";
    let pieces: Vec<Vec<u8>> = ask(&db, sql);
    assert!(pieces.len() == 3 && pieces.concat() == big);

    let mut changes = Transaction::new();
    changes
        .put_deletion("music/theme.ogg")
        .set_field(files[0].0, "mood", "calm")
        .configure("title", "T");
    desk.store("a.db").commit(&changes).unwrap();
    let rows: Vec<String> = ask(
        &db,
        "
        SELECT concat_ws('|', path, size, version, author, deleted) FROM files UNION ALL
        SELECT key || '=' || value FROM fields UNION ALL
        SELECT key || '=' || value FROM config UNION ALL
        SELECT count(*) || ' piece' FROM data",
    );
    let expected = [
        "it's; DROP TABLE files|1|2|Ada|0",
        "music/theme.ogg|0|2|1",
        "mood=calm",
        "sutler.origin=whole",
        "title=T",
        "version=2",
        "1 piece",
    ];
    assert_eq!(rows, expected);
}

#[test]
fn rows_that_were_edited_by_hand_change_nothing_and_are_reported() {
    for (sql, blamed) in [
        (
            "UPDATE files SET content = (SELECT content FROM files WHERE path = 'b') WHERE path = 'a'",
            "a",
        ),
        ("DELETE FROM files WHERE path = 'b'", "b"),
        ("INSERT INTO files (path, size, version, deleted) VALUES ('c', 0, 1, 0)", "c"),
        ("UPDATE config SET value = '9'", "config"),
    ] {
        let desk = Desk::new();
        let db = Connection::open(desk.pack("a.db", &[("a", "1"), ("b", "2")])).unwrap();
        db.execute_batch(&format!("{sql}; CREATE TABLE notes AS SELECT 'mine'")).unwrap();
        let store = desk.store("a.db");
        assert_eq!(summary(&tree_of(store.clone())), "a=1 b=2");
        let problems = store.verify().problems;
        assert_eq!(problems.iter().map(Error::file).collect::<Vec<_>>(), [Some(blamed)]);
        store.compact().unwrap();
        assert!(store.verify().problems.is_empty());
        assert_eq!(ask::<String>(&db, "SELECT * FROM notes"), ["mine"]);
    }
}

#[test]
fn foreign_future_and_endless_databases_are_refused() {
    let desk = Desk::new();
    let open_after = |sql| {
        Connection::open(desk.pack_with(Packer::new().force(true), "a.db", &[("a", "1")]))
            .unwrap()
            .execute_batch(sql)
            .unwrap();
        OpenOptions::new().open(desk.at("a.db"))
    };
    assert_fails(
        open_after("PRAGMA application_id = 0"),
        ErrorKind::Unsupported,
        "not a Sutler database",
    );
    assert_fails(open_after("PRAGMA user_version = 3"), ErrorKind::Unsupported, "format version 3");
    let endless = "DROP TABLE structure; CREATE VIEW structure AS
        WITH RECURSIVE n(id) AS (SELECT 5 UNION ALL SELECT id + 1 FROM n) SELECT id, x'' AS bytes FROM n";
    assert_fails(open_after(endless), ErrorKind::Damaged, "a.db");
}

/// Nothing may be made beside it or written to it, as neither can be on a disc.
#[test]
fn reading_writes_nothing() {
    let desk = Desk::new();
    let file = desk.pack("disc/a.db", &[("a", "1")]);
    let times =
        || [&file, &desk.at("disc")].map(|path| path.metadata().unwrap().modified().unwrap());
    let before = times();
    let tree = desk.tree(&["disc/a.db"]);
    assert_eq!((&*summary(&tree), tree.mounts()[0].verify().files), ("a=1", 1));
    assert_eq!((std::fs::read_dir(desk.at("disc")).unwrap().count(), times()), (1, before));
}

#[test]
fn no_edit_by_hand_makes_a_commit_or_a_compaction_lose_anything() {
    let desk = Desk::new();
    let db =
        Connection::open(desk.pack("a.db", &[("a", "same"), ("b", "same"), ("c", "3")])).unwrap();
    db.execute_batch(
        "
        DELETE FROM files WHERE path = 'b';
        UPDATE data SET content = content + 64;
        CREATE TABLE notes (path REFERENCES files (path) ON DELETE CASCADE);
        INSERT INTO notes VALUES ('c')",
    )
    .unwrap();
    let store = desk.store("a.db");
    assert_eq!(store.verify().problems.len(), 3);
    store.commit(Transaction::new().remove("a").set_field("c", "author", "Ada")).unwrap();
    store.compact().unwrap();
    assert_eq!(
        (&*summary(&tree_of(store.clone())), store.verify().problems.len()),
        ("b=same c=3", 0)
    );
    assert_eq!(ask::<String>(&db, "SELECT * FROM notes"), ["c"]);
}

#[test]
fn a_writer_that_waits_for_someones_query_keeps_no_reader_out() {
    let desk = Desk::new();
    let shell = Connection::open(desk.pack("a.db", &[("a", "1")])).unwrap();
    shell.execute_batch("BEGIN").unwrap();
    assert_eq!(ask::<String>(&shell, "SELECT path FROM files"), ["a"]);
    let store = desk.store("a.db");
    let writer = std::thread::spawn(move || store.commit(Transaction::new().put("a", "2")));
    for _ in 0..100 {
        assert_eq!(summary(&desk.tree(&["a.db"])), "a=1");
    }
    shell.execute_batch("COMMIT").unwrap();
    writer.join().unwrap().unwrap();
    assert_eq!(summary(&desk.tree(&["a.db"])), "a=2");
}

#[test]
fn no_expression_in_a_database_is_evaluated_to_read_or_verify_it() {
    // It fails where a hostile one would take hours.
    const BOMB: &str = "abs(-9223372036854775807 - 1 + 0 * length(bytes))";
    let desk = Desk::new();
    let open_after = |sql: &str| {
        let db = Connection::open(desk.pack("a.db", &[("a", "1")])).unwrap();
        db.execute_batch(&format!("PRAGMA writable_schema = ON; {sql}")).unwrap();
        drop(db);
        Store::open(desk.at("a.db"), &OpenOptions::new())
    };
    let edit = |name, old, new: String| {
        format!(
            "UPDATE sqlite_schema SET sql = replace(sql, '{old}', '{new}') WHERE name = '{name}'"
        )
    };
    for table in ["structure", "data"] {
        let sql = edit(table, "bytes BLOB NOT NULL", "kept, bytes AS (kept)".into());
        assert_fails(
            open_after(&sql),
            ErrorKind::Damaged,
            &format!("`{table}` was dropped or altered"),
        );
    }

    let bomb = BOMB.replace("bytes", "path");
    let sql = edit("files", "content INTEGER", format!("content AS ({bomb})"));
    let problems = open_after(&sql).unwrap().verify().problems;
    assert!(problems[0].to_string().contains("`files` was dropped or altered"), "{problems:?}");

    for sql in [
        format!("CREATE INDEX mine ON data (+id); {}", edit("mine", "+id", BOMB.into())),
        format!(
            "CREATE TABLE mine (bytes, b AS (7) NOT NULL); INSERT INTO mine VALUES (''); {}",
            edit("mine", "7", BOMB.into())
        ),
        "ALTER TABLE files ADD COLUMN note; ANALYZE".into(),
    ] {
        let problems = open_after(&sql).unwrap().verify().problems;
        assert!(problems.is_empty(), "{sql}: {problems:?}");
    }
}

#[test]
fn an_edit_reaches_the_file_itself_after_a_tool_turns_on_the_write_ahead_log() {
    let desk = Desk::new();
    let file = desk.pack("a.db", &[("a", b"1".to_vec()), ("big", noise(1, 700_000))]);
    Connection::open(&file).unwrap().execute_batch("PRAGMA journal_mode = WAL").unwrap();
    let store = desk.store("a.db");
    store.commit(Transaction::new().put("a", "2").remove("big")).unwrap();
    std::fs::copy(&file, desk.at("copy.db")).unwrap();
    assert_eq!(summary(&desk.tree(&["copy.db"])), "a=2");
    store.compact().unwrap();
    assert!(file.metadata().unwrap().len() < 100_000);
}

#[test]
fn the_manuals_queries_give_what_it_says() {
    let (desk, files) = (Desk::new(), [("readme.txt", "Hi"), ("long", "Hello")]);
    let db = Connection::open(desk.pack_with(Packer::new().author("Ada"), "a.db", &files)).unwrap();
    let manual = include_str!("../../../../docs/pack-format.md");
    let queries: Vec<_> = manual.lines().filter(|line| line.starts_with("SELECT ")).collect();
    assert_eq!(ask::<String>(&db, queries[0]), ["long", "readme.txt"]);
    assert_eq!(ask::<Vec<u8>>(&db, queries[1]), [b"Hi"]);
}

#[cfg(target_os = "linux")]
#[test]
fn opening_a_database_of_any_name_keeps_the_locks_that_the_process_has_on_it() {
    use std::os::unix::fs::MetadataExt;
    for name in ["data.bin", "game.pak"] {
        let desk = Desk::new();
        std::fs::rename(desk.pack("a.db", &[("a", "1")]), desk.at(name)).unwrap();
        let inode = format!(":{} ", desk.at(name).metadata().unwrap().ino());
        let is_locked = || std::fs::read_to_string("/proc/locks").unwrap().contains(&inode);
        let db = Connection::open(desk.at(name)).unwrap();
        db.execute_batch("BEGIN IMMEDIATE").unwrap();
        // The list can skip a line while other locks come and go.
        assert!((0..20).any(|_| is_locked()));
        assert_eq!(summary(&well_read(&desk, name)), "a=1");
        assert!((0..20).any(|_| is_locked()), "{name}");
    }
}

#[test]
fn reads_go_on_while_someone_holds_the_exclusive_lock() {
    let (desk, big) = (Desk::new(), noise(1, 300_000));
    let name = if cfg!(windows) { "é 100%41 #&.db" } else { "é 100%41 #&?.db" };
    let file = desk.pack(name, &[("a", &b"1"[..]), ("big", &big)]);
    let (tree, shell) = (well_read(&desk, name), Connection::open(file).unwrap());
    shell.execute_batch("BEGIN EXCLUSIVE; UPDATE data SET bytes = x'32'").unwrap();
    assert!(contents(&tree) == Contents::from([("a".into(), b"1".into()), ("big".into(), big)]));
}

#[test]
fn a_row_that_is_damaged_or_gone_is_an_error_after_any_number_of_reads() {
    for (sql, words) in [
        ("UPDATE data SET bytes = zeroblob(length(bytes))", "fails its checksum"),
        ("UPDATE data SET bytes = zeroblob(length(bytes) + 1)", "gone or has changed"),
        ("DELETE FROM data", "gone or has changed"),
    ] {
        for len in [100, 100_000] {
            let desk = Desk::new();
            let file = desk.pack("a.db", &[("a", vec![1]), ("b", noise(1, len))]);
            let sql = format!("{sql} WHERE length(bytes) > 1");
            Connection::open(file).unwrap().execute_batch(&sql).unwrap();
            let read = well_read(&desk, "a.db").file("b").unwrap().read();
            assert_fails(read, ErrorKind::Damaged, words);
        }
    }
}

/// The readers remember pages that each edit moves, frees or fills with other rows.
#[test]
fn busy_readers_get_only_committed_content_while_another_store_edits_and_compacts() {
    const FILES: u64 = 60;
    let content = |file: u64, round: u64| {
        let len = [30, 3000, 40_000][((file + round) % 3) as usize];
        [&[round as u8][..], &noise(file << 8 | round, len)].concat()
    };
    let (desk, mut random) = (Desk::new(), fastrand::Rng::with_seed(1));
    let writer = Store::create(desk.at("a.db"), &OpenOptions::new()).unwrap();
    let (tree, mut rounds) = (desk.tree(&["a.db"]), [0; FILES as usize]);
    let read = |file: u64| tree.file(file.to_string()).unwrap().read().unwrap();
    for round in 0..8 {
        let (mut changes, before) = (Transaction::new(), rounds);
        for file in (0..FILES).filter(|_| round == 0 || random.bool()) {
            changes.put(file.to_string(), content(file, round));
            rounds[file as usize] = round;
        }
        let read_all = || {
            for file in 0..FILES {
                let bytes = read(file);
                let allowed = [before, rounds].map(|rounds| rounds[file as usize]);
                assert!(allowed.contains(&bytes[0].into()));
                assert!(*bytes == *content(file, bytes[0].into()));
            }
        };
        std::thread::scope(|scope| {
            for _ in 0..if round == 0 { 0 } else { 10 } {
                scope.spawn(read_all);
            }
            writer.commit(&changes).unwrap();
            if round % 3 == 2 {
                writer.compact().unwrap();
            }
        });
        tree.rescan().unwrap();
        assert!((0..FILES).all(|file| *read(file) == *content(file, rounds[file as usize])));
    }
}
