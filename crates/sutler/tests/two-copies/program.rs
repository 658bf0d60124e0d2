//! A program that hands its manager to the library in `library.rs`, which it really loads.
#![allow(unsafe_code)]

use std::collections::HashSet;
use std::env::consts::{DLL_PREFIX, DLL_SUFFIX};
use std::sync::{Arc, OnceLock};

use sutler::vfs::{Memory, Packer, Tree};
use sutler::{Assets, Bytes, ErrorKind};
use two_copies::{Game, Link, Marked};

fn library() -> &'static Game {
    let name = format!("{DLL_PREFIX}two_copies{DLL_SUFFIX}");
    let file = std::env::current_exe().unwrap().with_file_name(name);
    // SAFETY: Cargo built it with this test, so its types are the same, and it is never unloaded.
    unsafe {
        let library = Box::leak(Box::new(libloading::Library::new(file).unwrap()));
        &**library.get::<*const Game>(b"GAME").unwrap()
    }
}

fn with_files(files: &[(&str, &str)]) -> sutler::Builder {
    let memory = Memory::new("game");
    for (path, text) in files.iter() {
        memory.insert(path, *text).unwrap();
    }
    Assets::builder().threads(0).mount(memory)
}

#[test]
fn the_library_has_statics_of_its_own() {
    with_files(&[]).build().unwrap().into_global().unwrap();
    assert!(Assets::global().is_some() && (library().global)().is_none());
}

#[test]
fn the_library_reads_a_replaced_value_and_its_borrow_keeps_the_old_one() {
    let (assets, old) = (with_files(&[]).build().unwrap(), Arc::new(()));
    let asset = assets.insert("a", Marked(1, old.clone())).unwrap();
    (library().read)(&asset, &mut |value| {
        assets.insert("a", Marked(2, Arc::new(()))).unwrap();
        assets.update();
        assert_eq!(Arc::strong_count(&old), 2, "it was freed while it was borrowed");
        assert_eq!(value.0, 1);
    });
    assets.update();
    assert_eq!(Arc::strong_count(&old), 1);
    let mut seen = 0;
    (library().read)(&asset, &mut |value| seen = value.0);
    assert_eq!(seen, 2);
}

#[test]
fn both_find_the_same_assets_and_give_each_its_own_id() {
    let names: Vec<_> = (0..200).map(|number| number.to_string()).collect();
    let assets = with_files(&Vec::from_iter(names.iter().map(|name| (&**name, "0"))));
    let (assets, mut ids) = (assets.build().unwrap(), HashSet::new());
    for name in &names {
        let ours = assets.load::<Bytes>(name).unwrap();
        assert_eq!((library().load_bytes)(&assets, name).unwrap(), ours);
        let theirs = (library().load_link)(&assets, name).unwrap();
        assert_eq!(assets.load::<Link>(name).unwrap(), theirs);
        assert!(ids.insert(ours.id()) && ids.insert(theirs.id()));
    }
    assert_eq!(assets.list().len(), 400);
}

#[test]
fn a_cycle_through_the_librarys_code_is_refused() {
    static ASSETS: OnceLock<Assets> = OnceLock::new();
    let builder = with_files(&[]).procedural("again", |_, _| {
        let again = (library().load_bytes)(ASSETS.wait(), "again:")?;
        Ok(Bytes::clone(&again.read()))
    });
    let assets = ASSETS.get_or_init(|| builder.build().unwrap());
    assert_eq!(assets.load::<Bytes>("again:").unwrap_err().kind(), ErrorKind::Cycle);
}

#[test]
fn the_library_finds_files_in_a_tree_of_many_mounts() {
    let (folder, tree) = (tempfile::tempdir().unwrap(), Tree::new());
    for number in 0..8 {
        let (memory, source) = (Memory::new("files"), Tree::new());
        memory.insert(&format!("{number}.bin"), vec![number]).unwrap();
        source.mount(memory);
        let pack = folder.path().join(format!("{number}.pak"));
        _ = Packer::new().write(&source, &pack).unwrap();
        tree.mount_source(pack).unwrap();
    }
    assert_eq!(tree.files().count(), 8);
    for number in 0..8 {
        assert_eq!((library().read_file)(&tree, &format!("{number}.bin")), Some(vec![number]));
    }
}
