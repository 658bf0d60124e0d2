//! Every write and sync fails, tears or is dropped in turn, and leaves the old state or the new.
#![cfg(all(target_os = "linux", target_env = "gnu", target_pointer_width = "64"))]

mod disk;

use std::collections::BTreeMap;
use std::path::Path as OsPath;

use disk::{Fault, files_in, restore, strike_next, with_fault};
use sutler_vfs::*;

const FAULTS: [Fault; 8] = [
    Fault::Fails,
    Fault::Fills,
    Fault::Kills,
    Fault::CutsPower(0),
    Fault::CutsPower(1),
    Fault::CutsPower(2),
    Fault::CutsPower(3),
    Fault::CutsPower(4),
];

type State = BTreeMap<String, Buffer>;

fn noise(seed: u64, len: usize) -> Vec<u8> {
    let mut bytes = vec![0; len];
    fastrand::Rng::with_seed(seed).fill(&mut bytes);
    bytes
}

fn open(library: &OsPath) -> Result<Tree> {
    let tree = Tree::new();
    tree.mount_source(library).map(|_| tree)
}

fn state(library: &OsPath) -> Result<State> {
    open(library)?
        .files()
        .map(|file| file.and_then(|file| Ok((file.path().to_string(), file.read()?))))
        .collect()
}

fn commit(library: &OsPath, changes: &Transaction) -> Result<()> {
    OpenOptions::new().open(library)?.commit(changes)
}

fn edit(library: &OsPath) -> Result<()> {
    commit(library, Transaction::new().put("a", noise(3, 270_000)).put("d/new", "new").remove("b"))
}

/// Makes a library with some history, in a folder of its own.
fn start(folder: &OsPath, name: &str) -> std::path::PathBuf {
    let library = folder.join(name);
    match name.contains('.') {
        true => drop(Store::create(&library, &OpenOptions::new()).unwrap()),
        false => std::fs::create_dir(&library).unwrap(),
    }
    for seed in [1, 2] {
        commit(
            &library,
            Transaction::new().put("a", noise(seed, 20_000)).put("b", "b").put("d/c", "c"),
        )
        .unwrap();
    }
    library
}

/// Strikes each call of `work` with each fault, and calls `then` on what that leaves.
fn prove(folder: &OsPath, library: &OsPath, work: &dyn Fn(&OsPath) -> Result<()>, then: &dyn Fn()) {
    let (files, old) = (files_in(folder), state(library).unwrap());
    work(library).unwrap();
    let new = state(library).unwrap();
    for fault in FAULTS {
        for at in 0.. {
            restore(folder, &files);
            let Some(outcome) = with_fault(folder, fault, at, || work(library)) else {
                assert!(at >= 2, "the disk saw only {at} calls");
                break;
            };
            let case = format!("{fault:?} at call {at}: {outcome:?}");
            let now = state(library).unwrap_or_else(|error| panic!("{case}: {error}"));
            match &outcome {
                Some(Ok(())) => assert!(now == new, "{case}"),
                // SQLite can fail to sync a folder after its commit.
                Some(Err(_)) if library.extension().is_none_or(|end| end != "db") => {
                    assert!(now == old, "{case}");
                }
                _ => assert!(now == old || now == new, "{case}"),
            }
            then();
        }
    }
}

/// After any fault, the next writer succeeds and leaves nothing amiss.
fn prove_store(name: &str, work: &dyn Fn(&OsPath) -> Result<()>) {
    let folder = tempfile::tempdir().unwrap();
    let library = start(folder.path(), name);
    prove(folder.path(), &library, work, &|| {
        commit(&library, Transaction::new().put("later", "later")).unwrap();
        assert_eq!(format!("{:?}", open(&library).unwrap().mounts()[0].verify().problems), "[]");
        assert_eq!(files_in(folder.path()).len(), 1);
    });
}

fn compact(library: &OsPath) -> Result<()> {
    Store::open(library, &OpenOptions::new())?.compact()
}

fn pack_over(library: &OsPath) -> Result<()> {
    let (tree, files) = (Tree::new(), Memory::new("source"));
    files.insert("other", noise(4, 20_000))?;
    tree.mount(files);
    Packer::new().write(&tree, library).map(drop)
}

#[test]
fn editing_compacting_and_replacing_a_pack() {
    for work in [edit, compact, pack_over] {
        prove_store("a.pak", &work);
    }
}

#[test]
fn adding_a_file_whose_head_is_held_back() {
    let folder = tempfile::tempdir().unwrap();
    let (file, head) = (folder.path().join("entry"), packing::Part::new(9000..10_000, true));
    let entry = packing::PrecompressedEntry::new(noise(3, 10_000).into()).parts([head]);
    std::fs::write(&file, entry.encode(Compression::Lz4).unwrap()).unwrap();
    prove_store("a.pak", &|library| {
        commit(library, Transaction::new().put_precompressed("a", &file))
    });
}

#[test]
fn editing_a_database() {
    prove_store("a.db", &edit);
}

/// It has over a thousand calls, so only some are struck.
#[test]
fn editing_a_database_in_several_transactions() {
    let folder = tempfile::tempdir().unwrap();
    let library = start(folder.path(), "a.db");
    let (files, old, big) =
        (files_in(folder.path()), state(&library).unwrap(), Buffer::from(noise(5, 9 << 20)));
    let work = || commit(&library, Transaction::new().put("big", big.clone()));
    for (at, fault) in (500..).step_by(41).zip(FAULTS.into_iter().cycle()) {
        restore(folder.path(), &files);
        if with_fault(folder.path(), fault, at, work).is_none() {
            return assert!(at > 1100);
        }
        let mut now = state(&library).unwrap();
        assert!(
            now.remove("big").is_none_or(|read| read == big) && now == old,
            "{fault:?} at {at}"
        );
        edit(&library).unwrap();
        assert!(open(&library).unwrap().mounts()[0].verify().problems.is_empty());
    }
}

#[test]
fn compacting_and_replacing_a_database() {
    for work in [compact, pack_over] {
        prove_store("a.db", &work);
    }
}

#[test]
fn a_second_fault_in_the_edit_after_a_first() {
    let folder = tempfile::tempdir().unwrap();
    let library = start(folder.path(), "a.pak");
    let second = |library: &OsPath| commit(library, Transaction::new().put("second", "second"));
    prove(folder.path(), &library, &edit, &|| prove(folder.path(), &library, &second, &|| {}));
}

#[test]
fn replacing_a_file_in_a_folder() {
    let folder = tempfile::tempdir().unwrap();
    let library = start(folder.path(), "plain");
    let replace =
        |library: &OsPath| commit(library, Transaction::new().put("a", noise(3, 270_000)));
    prove(folder.path(), &library, &replace, &|| {
        replace(&library).unwrap();
        assert_eq!(files_in(folder.path()).len(), 3);
    });
}

#[test]
fn a_commit_that_has_returned_survives_a_power_cut() {
    let edits = ["a.pak", "a.db", "plain"].map(|name| (name, edit as fn(&OsPath) -> Result<()>));
    for (name, work) in
        edits.into_iter().chain(["a.pak", "a.db"].map(|name| (name, pack_over as _)))
    {
        let folder = tempfile::tempdir().unwrap();
        let library = start(folder.path(), name);
        let mut new = State::new();
        with_fault(folder.path(), Fault::CutsPower(0), isize::MAX, || {
            new = work(&library).and_then(|()| state(&library)).unwrap();
            strike_next();
            _ = std::fs::write(folder.path().join("anything"), "the next write");
        });
        assert!(state(&library).unwrap() == new && !new.contains_key("b"), "{name}");
    }
}

#[test]
fn extracting_to_a_disk_that_fails_replaces_nothing() {
    let (source, folder) = (tempfile::tempdir().unwrap(), tempfile::tempdir().unwrap());
    let (pack, out) = (start(source.path(), "a.pak"), start(folder.path(), "out"));
    edit(&pack).unwrap();
    let files = files_in(folder.path());
    for fault in [Fault::Fails, Fault::Fills] {
        let work = || Extractor::new().force(true).write(open(&pack)?.files(), &out);
        let strike = |at| {
            restore(folder.path(), &files);
            with_fault(folder.path(), fault, at, work)
        };
        let failures = (0..).map_while(strike).flatten().filter(Result::is_err);
        assert!(failures.inspect(|_| assert!(files_in(folder.path()) == files)).count() >= 3);
    }
}
