//! Packs that are written from an earlier one: by copying its blocks, and by following its layout.

use sutler_vfs::packing::{Part, PrecompressedEntry};
use sutler_vfs::*;

use crate::desk::*;

/// Files of up to three blocks. A few are equal, and those whose names end in `.k` have a head.
fn game(random: &mut fastrand::Rng) -> Contents {
    let file = |number: u64| {
        let len = random.usize(..if number.is_multiple_of(10) { 600_000 } else { 9000 });
        let name = format!("d{}/{number}.{}", number % 7, ["k", "bin"][number as usize % 3 % 2]);
        (name, [noise, compressible][random.usize(..2)](number, len))
    };
    let mut files: Contents = (0..40).map(file).collect();
    files.extend(["twin", "twin too", "z/twin"].map(|name| (name.into(), noise(99, 3000))));
    files.insert("empty".into(), Vec::new());
    files
}

/// Deletes, replaces, renames and adds a file.
fn edit(files: &mut Contents, random: &mut fastrand::Rng) {
    let mut take = |files: &mut Contents| {
        let name = random.choice(files.keys()).unwrap().clone();
        (files.remove(&name).unwrap(), name, random.u64(..))
    };
    let (_, _, seed) = take(files);
    files.insert(format!("new/{seed}.bin"), noise(seed, 7000));
    let (bytes, name, seed) = take(files);
    files.insert(name, noise(seed, bytes.len() + 10));
    let (bytes, name, _) = take(files);
    files.insert(format!("moved/{name}"), bytes);
}

/// Puts all `files`, and takes those that are as they were from an earlier pack.
fn transaction(desk: &Desk, files: &Contents, earlier: Option<(&Contents, &Store)>) -> Transaction {
    let mut all = Transaction::new();
    for (path, bytes) in files {
        let len = bytes.len() as u64;
        if let Some((_, store)) = earlier.filter(|(old, _)| old.get(path) == Some(bytes)) {
            all.put_stored(path, store);
        } else if path.ends_with(".k") && len > 100 {
            let parts = [Part::new(0..len - 100, false), Part::new(len - 100..len, true)];
            let entry = PrecompressedEntry::new("".into()).variant("k", bytes.clone()).parts(parts);
            let encoded = entry.encode(Compression::Lz4).unwrap();
            all.put_precompressed(path, desk.write(&format!("entries/{path}"), encoded));
        } else {
            all.put(path, bytes.clone());
        }
    }
    all
}

fn has(pack: &[u8], bytes: &[u8]) -> bool {
    memchr::memmem::find(pack, bytes).is_some()
}

#[test]
fn stored_files_give_the_bytes_that_packing_them_again_would() {
    let mut random = fastrand::Rng::with_seed(1);
    for options in [OpenOptions::new(), all_keys()] {
        let (desk, mut files) = (Desk::new(), game(&mut random));
        let write = |files: &Transaction, name, version| {
            let packer = Packer::new().options(options.clone()).version(version);
            _ = packer.write_in_order(files, desk.at(name)).unwrap();
        };
        write(&transaction(&desk, &files, None), "0.pak", 1);
        for (version, [from, to]) in [(1, ["0.pak", "1.pak"]), (2, ["1.pak", "2.pak"])] {
            let (old, store) = (files.clone(), Store::open(desk.at(from), &options).unwrap());
            edit(&mut files, &mut random);
            files.remove("twin");
            write(&transaction(&desk, &files, Some((&old, &store))), to, version);
            write(&transaction(&desk, &files, None), "fresh.pak", version);
            assert!(desk.bytes(to) == desk.bytes("fresh.pak"));
        }
    }
}

#[test]
fn a_stored_file_that_is_missing_damaged_or_stored_otherwise_is_refused() {
    let desk = Desk::new();
    desk.pack("old.pak", &[("a", "first"), ("b", "second")]);
    let mut bytes = desk.bytes("old.pak");
    *bytes.last_mut().unwrap() ^= 1;
    desk.write("old.pak", bytes);
    let write = |packer: Packer<'_>, path| {
        let mut files = Transaction::new();
        packer.write_in_order(files.put_stored(path, &desk.store("old.pak")), desk.at("new.pak"))
    };
    assert_fails(write(Packer::new(), "b"), ErrorKind::Damaged, "checksum");
    assert_fails(write(Packer::new(), "c"), ErrorKind::Damaged, "missing");
    assert_fails(write(Packer::new().options(all_keys()), "a"), ErrorKind::Damaged, "another key");
    assert!(!desk.at("new.pak").exists());
    assert_eq!(write(Packer::new(), "A").unwrap().files, 1);
    assert_eq!(summary(&desk.tree(&["new.pak"])), "A=first");
}

#[test]
fn a_pack_that_follows_another_has_the_same_files_and_differs_from_it_only_by_the_edits() {
    let mut random = fastrand::Rng::with_seed(2);
    for (options, keeps_removed) in [(OpenOptions::new(), true), (all_keys(), false)] {
        let (desk, mut files) = (Desk::new(), game(&mut random));
        let open = |name: &str| Store::open(desk.at(name), &options).unwrap();
        let write = |files: &Contents, previous: Option<&str>, name: &str| {
            let packer = Packer::new().options(options.clone()).keep_removed(keeps_removed);
            let packer = previous.map(open).iter().fold(packer, Packer::previous);
            _ = packer.write_in_order(&transaction(&desk, files, None), desk.at(name)).unwrap();
            desk.bytes(name)
        };
        let mut old = write(&files, None, "0.pak");
        for round in 0..3 {
            let (before, [from, to]) =
                (files.clone(), [0, 1].map(|it| format!("{}.pak", round + it)));
            assert!(write(&files, Some(&from), "same.pak") == old, "nothing has changed");
            edit(&mut files, &mut random);
            let new = write(&files, Some(&from), &to);
            assert!(open(&to).verify().problems.is_empty());

            let is_new = |bytes: &&Vec<u8>| before.values().all(|own| own != *bytes);
            let changed: usize = files.values().filter(is_new).map(Vec::len).sum();
            let is_written = |at: &usize| new[*at] != 0 && old.get(*at) != Some(&new[*at]);
            assert!((0..new.len()).filter(is_written).count() < changed + 20_000);
            if keeps_removed {
                assert!(new[1024..old.len()] == old[1024..]);
            }

            desk.write("compacted.pak", &new);
            open("compacted.pak").compact().unwrap();
            write(&files, None, "fresh.pak");
            open("fresh.pak").compact().unwrap();
            assert!(desk.bytes("compacted.pak") == desk.bytes("fresh.pak"));
            old = new;
        }
    }
}

#[test]
fn what_is_deleted_or_replaced_is_erased_unless_it_is_asked_to_stay() {
    let desk = Desk::new();
    let [song, draft, last] = [1, 2, 3].map(|seed| noise(seed, 4000));
    desk.pack("1.pak", &[("licensed-song", &song), ("map", &draft), ("z", &last)]);
    let files = [("map", noise(4, 4000)), ("z", last)];
    let follow = |previous, keeps, name| {
        let packer = Packer::new().previous(&desk.store(previous)).keep_removed(keeps);
        desk.pack_with(packer, name, &files);
        assert_eq!(contents(&desk.tree(&[name])).len(), 2);
        [&song[..], &draft, b"licensed-song"].map(|bytes| has(&desk.bytes(name), bytes))
    };
    assert_eq!(follow("1.pak", false, "erased.pak"), [false; 3]);
    assert_eq!(follow("1.pak", true, "kept.pak"), [true; 3]);
    let later = if Desk::can_replace_open_files() { "kept.pak" } else { "later.pak" };
    assert_eq!(follow("kept.pak", false, later), [false; 3]);
}

#[test]
fn only_a_whole_pack_with_the_same_key_is_followed() {
    let (desk, files) = (Desk::new(), [("a", "content")]);
    desk.pack("old.pak", &files);
    desk.pack("old.db", &files);
    desk.write("cut.pak", desk.bytes("old.pak").split_last().unwrap().1);
    let write = |previous, options, name| {
        let packer = Packer::new().options(options).previous(&desk.store(previous));
        packer.keep_removed(true).write(&tree_of(memory(&files)), desk.at(name))
    };
    let plain = OpenOptions::new;
    assert_fails(write("old.pak", all_keys(), "new.pak"), ErrorKind::Invalid, "not encrypted as");
    assert_fails(write("old.db", plain(), "new.pak"), ErrorKind::Unsupported, "only a pack");
    assert_fails(write("old.pak", plain(), "new.db"), ErrorKind::Unsupported, "only a pack");
    assert_fails(write("cut.pak", plain(), "new.pak"), ErrorKind::Damaged, "cut short");
    assert!(!desk.at("new.pak").exists());
}

#[test]
fn with_no_previous_pack_content_that_moves_keeps_its_bytes_on_any_number_of_threads() {
    let desk = Desk::new();
    let mut files = vec![("a".to_owned(), noise(0, 10)), ("b".into(), noise(1, 1_300_000))];
    files.extend((0..600).map(|number| (format!("c/{number}"), noise(number + 2, 50))));
    let pack = |files: &[(String, Vec<u8>)], threads| {
        let files: Vec<_> = files.iter().map(|(path, bytes)| (&**path, bytes)).collect();
        desk.pack_with(Packer::new().options(OpenOptions::new().threads(threads)), "a.pak", &files);
        desk.bytes("a.pak")
    };
    let old = pack(&files, 1);
    assert!(pack(&files, 5) == old);
    files[0].1 = noise(0, 20);
    assert!(pack(&files, 2).ends_with(&old[old.len() - 1_330_000..]));
}
