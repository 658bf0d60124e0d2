//! What packing makes.

use std::fs;
use std::io::{Read, Seek, SeekFrom, Write};

use sutler_vfs::*;

use crate::desk::*;

#[test]
fn the_same_input_gives_the_same_bytes_on_any_number_of_threads() {
    let desk = Desk::new();
    let files = [("a", compressible(1, 3 << 20)), ("b/c", noise(2, 2 << 20)), ("b/d", vec![])];
    for (name, options) in
        [("a.pak", OpenOptions::new()), ("b.pak", all_keys()), ("c.db", signed())]
    {
        let pack = |threads| {
            desk.pack_with(Packer::new().options(options.clone().threads(threads)), name, &files);
            desk.bytes(name)
        };
        assert!(pack(1) == pack(5), "{name}");
    }
}

#[test]
fn compressed_content_is_stored_as_it_is_and_the_rest_shrinks() {
    let desk = Desk::new();
    let photo = noise(1, 100_000);
    desk.pack("a.pak", &[("photo.jpg", photo.clone()), ("level.txt", compressible(2, 1 << 20))]);
    let pack = desk.bytes("a.pak");
    assert!(pack.ends_with(&photo) && pack.len() < 120_000, "{}", pack.len());
}

#[test]
fn equal_content_is_stored_once_and_outlives_one_of_its_names() {
    for name in STORES {
        let (desk, big) = (Desk::new(), noise(1, 1_000_000));
        desk.pack(name, &[("a", &big), ("b", &big)]);
        let store = desk.store(name);
        store.commit(Transaction::new().put("c", big.clone()).remove("a")).unwrap();
        store.commit(Transaction::new().remove("b")).unwrap();
        assert!(contents(&tree_of(store.clone())) == Contents::from([("c".into(), big)]));
        if name.ends_with(".db") {
            store.compact().unwrap(); // SQLite keeps the pages of the copy that was taken back.
        }
        assert!(desk.bytes(name).len() < 1_200_000, "{name}: {}", desk.bytes(name).len());
    }
}

#[test]
fn a_small_edit_appends_little_and_compacting_gives_room_back() {
    for name in STORES {
        let desk = Desk::new();
        let paths: Vec<_> = (0..5000).map(|number| format!("f/{number}")).collect();
        let mut files: Vec<_> =
            paths.iter().map(|path| (&**path, path.as_bytes().to_vec())).collect();
        files.push(("big", noise(1, 2_000_000)));
        desk.pack(name, &files);
        let (store, before) = (desk.store(name), desk.bytes(name).len());
        store.commit(Transaction::new().put("f/7", "new").remove("big")).unwrap();
        assert!(desk.bytes(name).len() < before + 100_000, "{name}");
        store.compact().unwrap();
        assert!(desk.bytes(name).len() < before - 1_900_000, "{name}");
    }
}

/// There are more of them than the pack keeps pages for.
#[test]
fn small_files_read_right_in_order_and_at_random() {
    let (desk, mut random) = (Desk::new(), fastrand::Rng::with_seed(1));
    let mut files: Vec<_> =
        (0..9000).map(|seed| (format!("{seed:04}"), noise(seed, random.usize(..1100)))).collect();
    desk.pack("a.pak", &files.iter().map(|(path, bytes)| (&**path, bytes)).collect::<Vec<_>>());
    let tree = desk.tree(&["a.pak"]);
    for _ in 0..2 {
        assert!(
            files.iter().all(|(path, bytes)| *tree.file(path).unwrap().read().unwrap() == **bytes)
        );
        random.shuffle(&mut files);
    }
}

#[test]
fn a_file_over_four_gibibytes_comes_back() {
    let (desk, end) = (Desk::new(), (4 << 30) + 100);
    let mut huge = fs::File::create(desk.write("source/huge", "")).unwrap();
    huge.seek(SeekFrom::Start(end)).unwrap();
    huge.write_all(b"the end").unwrap();
    _ = Packer::new().write(&desk.tree(&["source"]), desk.at("a.pak")).unwrap();

    let file = desk.tree(&["a.pak"]).file("huge").unwrap();
    let (mut stream, mut tail) = (file.open().unwrap(), Vec::new());
    stream.seek(SeekFrom::Start(end - 1)).unwrap();
    stream.read_to_end(&mut tail).unwrap();
    assert_eq!((file.size().unwrap(), &tail[..]), (end + 7, &b"\0the end"[..]));
}

#[test]
fn packing_leaves_out_its_own_output_and_signing_keys_and_warns_of_names() {
    let desk = Desk::new();
    desk.folder("game", &[("com10", ""), ("door.key", "brass")]);
    key(1).write(desk.at("game/studio.key"), desk.at("studio.pub")).unwrap();
    desk.zip("unfit.zip", &[("aux.txt", ""), ("ab?", ""), ("dot.", "")]);
    let sources = || desk.tree(&["game", "unfit.zip"]);
    let pack = || Packer::new().write(&sources(), desk.at("game/game.pak")).unwrap();
    _ = pack();
    let warned: Vec<_> =
        pack().warnings.iter().map(|warning| warning.file().unwrap().to_owned()).collect();
    assert_eq!(warned, ["ab?", "aux.txt", "dot.", "studio.key"]);
    assert_eq!(
        summary(&desk.tree(&["game/game.pak"])),
        "ab?= aux.txt= com10= door.key=brass dot.="
    );
}

#[cfg(target_os = "linux")] // Other systems' folders cannot hold both spellings.
#[test]
fn a_source_that_cannot_be_packed_leaves_the_old_pack() {
    let desk = Desk::new();
    let old = fs::read(desk.pack("out/a.pak", &[("old", "old")])).unwrap();
    desk.folder("game", &[("Ship.png", "1"), ("ship.png", "2")]);
    let outcome = Packer::new().write(&desk.tree(&["game"]), desk.at("out/a.pak"));
    assert_fails(outcome, ErrorKind::Ambiguous, r#""Ship.png" and "ship.png""#);
    assert_eq!((desk.bytes("out/a.pak"), fs::read_dir(desk.at("out")).unwrap().count()), (old, 1));
    assert_fails(
        Store::create(desk.at("out/a.pak"), &OpenOptions::new()),
        ErrorKind::Refused,
        "exists",
    );
}

#[test]
fn a_patch_keeps_its_deletions_versions_and_fields_as_a_database() {
    let desk = Desk::new();
    let patch = Store::create(desk.at("a.pak"), &OpenOptions::new()).unwrap();
    patch
        .commit(
            Transaction::new().set_version(2).set_author("Ada").put_deletion("old").put("a", "a"),
        )
        .unwrap();
    patch
        .commit(Transaction::new().set_version(4).put("b", "b").configure("protect", "*.lua"))
        .unwrap();
    patch.compact().unwrap();
    _ = Packer::new().write(&desk.tree(&["a.pak"]), desk.at("b.db")).unwrap();
    _ = Packer::new().write(&desk.tree(&["b.db"]), desk.at("c.pak")).unwrap();
    assert_eq!(desk.bytes("a.pak"), desk.bytes("c.pak"));
}

#[test]
fn content_decides_what_a_file_is() {
    let desk = Desk::new();
    for (made, renamed) in [
        (desk.pack("a.pak", &[("a", "1")]), "a.dat"),
        (desk.zip("b.zip", &[("a", "1")]), "b.pak"),
        (desk.pack("c.DB", &[("a", "1")]), "c"),
    ] {
        fs::rename(made, desk.at(renamed)).unwrap();
        assert_eq!(summary(&desk.tree(&[renamed])), "a=1");
    }
    let open = |name, bytes| OpenOptions::new().open(desk.write(name, bytes));
    assert_fails(open("x.pak", "some text"), ErrorKind::Unsupported, "x.pak\": this is not");
    assert_fails(open("y.pak", ""), ErrorKind::Damaged, "empty");
    assert_fails(open("z.db", "some text"), ErrorKind::Unsupported, "not a database");
    assert_fails(OpenOptions::new().open(desk.at("none.pak")), ErrorKind::NotFound, "no such file");
}

/// These files are never made again: what users stored must open for ever.
#[test]
fn files_of_format_version_1_open_whole() {
    for (name, options) in
        [("plain.pak", OpenOptions::new()), ("sealed.pak", all_keys()), ("signed.db", signed())]
    {
        let file = format!("{}/tests/storage/version-1/{name}", env!("CARGO_MANIFEST_DIR"));
        let store = Store::open(file, &options).unwrap();
        let tree = tree_of(store.clone());
        assert!(
            contents(&tree)
                == Contents::from([
                    ("Stra\u{df}e/Caf\u{e9}.txt".into(), b"open".to_vec()),
                    ("empty".into(), vec![]),
                    ("long".into(), b"0123456789".repeat(27_000)),
                ]),
            "{name}"
        );
        let cafe = tree.file("STRASSE/CAFE\u{301}.TXT").unwrap();
        assert_eq!((cafe.version(), &*cafe.fields().unwrap()["author"]), (Some(2), "Ada"));
        assert!(tree.offers("gone").unwrap()[0].file().is_none());
        assert_eq!(
            (&*store.configuration()["title"], store.verify().problems.len()),
            ("Version 1", 0)
        );
    }
}

#[test]
fn a_pack_in_memory_is_read_only_and_is_checked_as_a_file_is() {
    let desk = Desk::new();
    desk.pack("a.pak", &[("first", "intact"), ("last", "content")]);
    let bytes = desk.bytes("a.pak");
    let open = |bytes: &[u8]| Store::from_bytes("fetched.pak", bytes, &OpenOptions::new());

    let store = open(&bytes).unwrap();
    assert_fails(store.commit(Transaction::new().put("a", "")), ErrorKind::Refused, "read-only");
    assert_fails(store.compact(), ErrorKind::Refused, "read-only");
    assert!(store.location().is_none() && store.rescan().is_ok());

    let cut = tree_of(open(&bytes[..bytes.len() - 1]).unwrap());
    assert_eq!(&*cut.file("first").unwrap().read().unwrap(), b"intact");
    assert_fails(cut.file("last").unwrap().read(), ErrorKind::Damaged, "cut short");
    assert_fails(open(&bytes[..100]), ErrorKind::Damaged, "fetched.pak");
    assert_fails(open(b"<!doctype html>"), ErrorKind::Unsupported, "not a Sutler pack");
    assert_fails(Store::from_bytes("a", bytes, &signed()), ErrorKind::Untrusted, "not signed");
}
