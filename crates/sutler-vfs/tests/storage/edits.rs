//! What every library that can be written must do alike.

use std::collections::BTreeSet;
use std::io::Read;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread;

use sutler_vfs::*;

use crate::desk::*;

const START: [(&str, &str); 2] = [("art/ship.png", "ship"), ("readme", "hello")];

fn on_every_writable(test: impl Fn(Arc<dyn Library>)) {
    let desk = Desk::new();
    desk.pack_with(Packer::new().options(all_keys()), "sealed.pak", &START);
    test(all_keys().open(desk.at("sealed.pak")).unwrap());
    test(Arc::new(memory(&START)));
    for source in
        [desk.folder("folder", &START), desk.pack("a.pak", &START), desk.pack("a.db", &START)]
    {
        test(OpenOptions::new().open(source).unwrap());
    }
}

/// Where the system cannot do that, it must be an error that says why.
#[track_caller]
fn assert_replaced_while_open<T>(outcome: Result<T>) {
    if Desk::can_replace_open_files() {
        outcome.unwrap();
    } else {
        assert_fails(outcome, ErrorKind::Io, "in use");
    }
}

#[test]
fn steps_are_made_in_order_and_by_any_spelling() {
    on_every_writable(|library| {
        let mut changes = Transaction::new();
        changes.put("new/a", "1").rename("NEW/A", "new/deep/b").put("readme", "bye");
        changes.put("gone", "2").remove("Gone").rename(r"ART\SHIP.png", "art/Ship.PNG");
        library.commit(&changes).unwrap();
        let (found, wanted) =
            (summary(&tree_of(library)), "art/Ship.PNG=ship new/deep/b=1 readme=bye");
        if Desk::can_respell_files() {
            assert_eq!(found, wanted);
        } else {
            assert_eq!(found.to_lowercase(), wanted.to_lowercase());
        }
    });
}

#[test]
fn a_transaction_with_one_bad_step_changes_nothing() {
    on_every_writable(|library| {
        let start = || Transaction::new().put("readme", "bye").remove("art/ship.png").clone();
        assert_fails(library.commit(start().remove("nothing")), ErrorKind::NotFound, "nothing");
        assert_fails(
            library.commit(start().rename("art/ship.png", "x")),
            ErrorKind::NotFound,
            "ship",
        );
        assert_fails(library.commit(start().put("../x", "")), ErrorKind::BadDescriptor, "../x");
        assert_fails(
            library.commit(start().put("/", "")),
            ErrorKind::BadDescriptor,
            "needs a name",
        );
        assert_fails(
            library.commit(start().put_from_disk("x", "no/such")),
            ErrorKind::NotFound,
            "no/such",
        );
        assert_eq!(summary(&tree_of(library)), "art/ship.png=ship readme=hello");
    });
}

#[test]
fn on_disk_a_name_is_a_file_or_a_folder_and_not_both() {
    on_every_writable(|library| {
        for path in ["ART", "readme/x"].into_iter().filter(|_| library.location().is_some()) {
            assert_fails(
                library.commit(Transaction::new().put(path, "")),
                ErrorKind::Ambiguous,
                "both",
            );
        }
    });
}

#[test]
fn a_folder_puts_a_file_in_the_directory_that_it_has_and_leaves_nothing_else() {
    let desk = Desk::new();
    let folder = Folder::open(desk.folder("f", &START)).unwrap();
    folder.commit(Transaction::new().put("ART/SHIP.PNG", "new").put("Art/b", "b")).unwrap();
    assert_eq!((desk.bytes("f/art/ship.png"), desk.bytes("f/art/b")), (b"new".into(), b"b".into()));
    assert_eq!(std::fs::read_dir(desk.at("f")).unwrap().count(), 2);
    assert_fails(
        folder.commit(Transaction::new().put_deletion("readme")),
        ErrorKind::Refused,
        "only a pack",
    );
}

#[test]
fn a_zip_is_read_only() {
    let desk = Desk::new();
    let zip = OpenOptions::new().open(desk.zip("a.zip", &START)).unwrap();
    assert_fails(zip.commit(Transaction::new().put("a", "")), ErrorKind::Refused, "read-only");
}

#[test]
fn a_stream_keeps_the_content_that_it_opened() {
    on_every_writable(|library| {
        let (old, tree) = (noise(1, 900_000), tree_of(library.clone()));
        library.commit(Transaction::new().put("music", old.clone())).unwrap();
        let mut stream = tree.file("music").unwrap().open().unwrap();
        let replaced = library.commit(Transaction::new().put("music", noise(2, 900_000)));
        if library.location().is_some_and(|path| path.is_dir()) {
            assert_replaced_while_open(replaced);
        } else {
            replaced.unwrap();
        }
        library.commit(Transaction::new().remove("music")).unwrap();
        if let Some(file) =
            library.location().filter(|path| path.extension().is_some_and(|end| end == "pak"))
        {
            let options =
                if file.ends_with("sealed.pak") { all_keys() } else { OpenOptions::new() };
            assert_replaced_while_open(Store::open(file, &options).unwrap().compact());
        }
        let mut read = Vec::new();
        stream.read_to_end(&mut read).unwrap();
        assert!(read == old, "{}", library.name());
    });
}

#[test]
fn a_commit_is_reported_with_its_paths_in_the_tree() {
    on_every_writable(|library| {
        let (tree, (sender, batches)) = (Tree::new(), std::sync::mpsc::channel());
        tree.mount_with(library, Placement::new().prefix("dlc").label("it")).unwrap();
        let _watch = tree.watch(WatchMode::Edits, move |batch| _ = sender.send(batch)).unwrap();
        tree.commit("it", Transaction::new().rename("DLC/readme", "dlc/notes")).unwrap();
        let batches: Vec<_> = batches.try_iter().collect();
        assert_eq!(format!("{batches:?}"), r#"[[File("dlc/readme"), File("dlc/notes")]]"#);
        assert_fails(
            tree.commit("it", Transaction::new().put("x", "")),
            ErrorKind::BadDescriptor,
            "outside",
        );
    });
}

/// Enough files that nodes on every level of the index split, join and are shared.
#[test]
fn random_edits_give_what_packing_their_result_gives() {
    for (seed, name, first, rounds) in
        [(1, "a.pak", 0, 60), (2, "a.pak", 40_000, 12), (3, "a.db", 900, 20)]
    {
        let (desk, mut random) = (Desk::new(), fastrand::Rng::with_seed(seed));
        let store = Store::create(desk.at(name), &signed()).unwrap();
        let path = |number: usize| format!("{}/{}/{number}", number % 7, number % 31);
        let mut model = Contents::new();
        for round in 0..rounds {
            let mut changes = Transaction::new();
            let steps = if round == 0 { first } else { random.usize(..first / 20 + 30) };
            for step in 0..steps {
                let one = path(if round == 0 { step } else { random.usize(..first + 60) });
                match (model.remove(&one), random.u8(..4)) {
                    (Some(_), 0 | 1) => _ = changes.remove(&one),
                    (Some(bytes), 2) => {
                        let other = path(random.usize(..first + 60));
                        changes.rename(&one, &other).set_field(&other, "original_name", "");
                        model.insert(other, bytes);
                    }
                    _ => {
                        let bytes = noise(random.u64(..9), random.usize(..4));
                        changes.put(&one, bytes.clone());
                        model.insert(one, bytes);
                    }
                }
            }
            store.commit(&changes).unwrap();
        }
        let tree = tree_of(store.clone());
        assert!(contents(&tree) == model, "seed {seed}");
        assert_eq!(store.counts().unwrap().files, model.len() as u64);
        assert_eq!(format!("{:?}", store.verify().problems), "[]");
        let tops: BTreeSet<_> = model.keys().map(|path| &path[..1]).collect();
        assert_eq!(tree.root().subfolders().unwrap().len(), tops.len());

        store.compact().unwrap();
        assert!(contents(&tree) == model, "seed {seed}");
        if name == "a.pak" {
            let files: Vec<_> = model.iter().map(|(path, bytes)| (&**path, bytes)).collect();
            desk.pack_with(Packer::new().options(signed()), "fresh.pak", &files);
            assert!(desk.bytes(name) == desk.bytes("fresh.pak"), "seed {seed}");
        }
    }
}

#[test]
fn readers_go_on_while_other_writers_commit_and_compact() {
    for name in STORES {
        let desk = Desk::new();
        desk.pack(name, &[("big", vec![0; 600_000]), ("still", vec![7])]);
        // With one handle, the readers keep opening whichever file has the name now.
        let options = OpenOptions::new().handles(Handles::new(1));
        let trees = [0, 1].map(|_| tree_of(options.open(desk.at(name)).unwrap()));
        let is_done = AtomicBool::new(false);
        thread::scope(|scope| {
            scope.spawn(|| {
                for tree in trees.iter().cycle().take_while(|_| !is_done.load(Ordering::Relaxed)) {
                    let big = tree.file("big").unwrap().read().unwrap();
                    assert!(*big == *vec![big[0]; 600_000]);
                    assert_eq!(&*tree.file("still").unwrap().read().unwrap(), [7]);
                }
            });
            let write = |writer: u8| {
                let store = desk.store(name);
                for round in 0..12 {
                    let mut changes = Transaction::new();
                    changes
                        .put("big", vec![writer * 50 + round; 600_000])
                        .put(format!("{writer}/{round}"), "x");
                    store.commit(&changes)?;
                    if round % 4 == 0 {
                        store.compact()?;
                        store.verify().problems.pop().map_or(Ok(()), Err)?;
                    }
                }
                Ok::<_, Error>(())
            };
            let outcomes =
                [1, 2, 3].map(|writer| scope.spawn(move || write(writer))).map(|one| one.join());
            is_done.store(true, Ordering::Relaxed);
            for outcome in outcomes {
                outcome.unwrap().unwrap();
            }
        });
        let report = desk.store(name).verify();
        assert_eq!((report.files, report.problems.len()), (2 + 3 * 12, 0), "{report:?}");
    }
}

#[test]
fn files_keep_a_version_an_author_their_first_name_and_more() {
    for name in STORES {
        let desk = Desk::new();
        desk.pack_with(
            Packer::new().version(3).author("Ada").configure("title", "It's; --"),
            name,
            &START,
        );
        let store = desk.store(name);
        let mut changes = Transaction::new();
        changes.set_field("art/ship.png", "licence", "CC0").rename("art/ship.png", "boat.png");
        store.commit(changes.put("boat.png", "repainted")).unwrap();
        let disk = desk.write("final_v2.txt", "x");
        store
            .commit(Transaction::new().set_version(5).set_author("Bo").put_from_disk("new", disk))
            .unwrap();

        let tree = desk.tree(&[name]);
        let facts = |path| {
            tree.file(path).map(|file| format!("{:?} {:?}", file.version(), file.fields().unwrap()))
        };
        let boat =
            r#"Some(3) {"author": "Ada", "licence": "CC0", "original_name": "art/ship.png"}"#;
        assert_eq!(facts("boat.png").unwrap(), boat);
        assert_eq!(
            facts("new").unwrap(),
            r#"Some(5) {"author": "Bo", "original_name": "final_v2.txt"}"#
        );
        assert_eq!(
            format!("{:?}", store.configuration()),
            r#"{"sutler.origin": "whole", "title": "It's; --", "version": "5"}"#
        );

        let set = |key, value: &str| store.commit(Transaction::new().set_field("new", key, value));
        assert_fails(set("version", "-1"), ErrorKind::Invalid, "whole number");
        assert_fails(set("notes", &"x".repeat(65 << 10)), ErrorKind::TooLarge, "64 KiB");
        assert_fails(
            store.commit(Transaction::new().configure("protect", "[a")),
            ErrorKind::BadDescriptor,
            "glob",
        );
    }
}

#[test]
fn a_library_with_a_hard_link_is_not_edited() {
    for name in STORES {
        let desk = Desk::new();
        std::fs::hard_link(desk.pack(name, &START), desk.at("backup")).unwrap();
        assert_fails(
            desk.store(name).commit(Transaction::new().put("a", "")),
            ErrorKind::Io,
            "hard link",
        );
    }
}

#[test]
fn a_stream_outlives_a_rescan_and_the_replacing_of_its_pack() {
    let (desk, old) = (Desk::new(), noise(1, 900_000));
    let file = desk.pack("a.pak", &[("music", &old)]);
    let tree = desk.tree(&["a.pak"]);
    let (mut stream, mut read) = (tree.file("music").unwrap().open().unwrap(), Vec::new());
    let touch = |file: std::fs::File| file.set_modified(std::time::UNIX_EPOCH);
    std::fs::File::options().write(true).open(file).and_then(touch).unwrap();
    tree.rescan().unwrap();
    assert_replaced_while_open(Packer::new().write(&tree_of(memory(&START)), desk.at("a.pak")));
    assert!(stream.read_to_end(&mut read).is_ok() && read == old);
}

#[test]
fn a_mounted_library_can_be_packed_again() {
    for name in STORES {
        let desk = Desk::new();
        let options = OpenOptions::new().handles(Handles::new(4));
        let tree = tree_of(options.open(desk.pack(name, &[("a", "old")])).unwrap());
        assert_eq!(summary(&tree), "a=old");
        desk.pack(name, &[("a", "new")]);
        tree.rescan().unwrap();
        assert_eq!(summary(&tree), "a=new");
    }
}
