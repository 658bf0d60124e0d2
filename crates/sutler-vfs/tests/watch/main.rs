//! Watching, with real files saved in the ways that real programs save them.
//!
//! Nothing here asserts on time. That something was *not* reported is shown by a later save, the
//! sentinel, being reported without it.

use std::sync::mpsc::{self, Receiver};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use sutler_vfs::{Change, Memory, Path, Tree, Watch, WatchMode, Watcher};

const TIME_OUT: Duration = Duration::from_secs(60);

/// Each batch, with a file as its path, a folder as `path/` and an error as `!message`.
type Batches = Receiver<Vec<String>>;

fn watch(tree: &Tree, mode: WatchMode) -> (Watch, Batches) {
    let (sender, batches) = mpsc::channel();
    let show = |change: &Change| match change {
        Change::File(path) => path.to_string(),
        Change::Folder(path) => format!("{path}/"),
        Change::Error(error) => format!("!{error}"),
        _ => unreachable!(),
    };
    let report = move |batch: Vec<Change>| drop(sender.send(batch.iter().map(show).collect()));
    (tree.watch(mode, report).unwrap(), batches)
}

fn find(tree: &Tree, path: &str) -> Option<String> {
    tree.find(&Path::new(path).unwrap()).unwrap().map(|file| file.path().to_string())
}

#[test]
fn handles_can_be_shared_between_threads() {
    fn shared<T: Send + Sync>() {}
    shared::<(Watch, Watcher, Change)>();
}

#[test]
fn memory_reports_each_edit_to_each_watch_before_it_returns() {
    let (tree, memory) = (Tree::new(), Memory::new("game"));
    tree.mount(Arc::new(memory.clone()));
    let (first, one) = watch(&tree, WatchMode::Native);
    let (_second, other) = watch(&tree, WatchMode::Native);
    memory.insert("A.txt", "1").unwrap();
    drop(first);
    assert!(memory.remove("a.txt") && !memory.remove("a.txt"));
    assert_eq!(one.iter().collect::<Vec<_>>(), [["A.txt"]]);
    assert_eq!(other.try_iter().collect::<Vec<_>>(), [["A.txt"], ["A.txt"]]);
}

#[test]
fn a_later_mount_is_reported_and_watched() {
    let (tree, memory) = (Tree::new(), Memory::new("game"));
    let (_watch, batches) = watch(&tree, WatchMode::Native);
    tree.mount(memory.clone());
    memory.insert("a", "1").unwrap();
    assert_eq!(batches.try_iter().collect::<Vec<_>>(), [["/"], ["a"]]);
}

#[test]
fn a_report_may_edit_mount_watch_and_drop_its_own_watch() {
    let (tree, memory) = (Tree::new(), Memory::new("game"));
    tree.mount(memory.clone());
    let (slot, (sender, done)) = (Arc::new(Mutex::new(None)), mpsc::channel());
    let (inner, edited, own) = (tree.clone(), memory.clone(), slot.clone());
    let report = move |_| {
        let Some(own) = own.lock().unwrap().take() else { return };
        edited.insert("b", "2").unwrap();
        inner.mount(Memory::new("more"));
        drop::<(Watch, _)>((own, watch(&inner, WatchMode::Native)));
        sender.send(find(&inner, "a")).unwrap();
    };
    *slot.lock().unwrap() = Some(tree.watch(WatchMode::Native, report).unwrap());
    memory.insert("a", "1").unwrap();
    assert_eq!(done.recv_timeout(TIME_OUT).unwrap().unwrap(), "a");
}

#[test]
fn only_a_folder_knows_when_a_file_was_modified() {
    let (folder, tree, memory) = (tempfile::tempdir().unwrap(), Tree::new(), Memory::new("game"));
    let time = std::time::UNIX_EPOCH + Duration::from_secs(1_000_000_000);
    std::fs::File::create(folder.path().join("a")).unwrap().set_modified(time).unwrap();
    memory.insert("b", "").unwrap();
    tree.mount(Arc::new(sutler_vfs::Folder::open(folder.path()).unwrap()));
    tree.mount(memory);
    assert_eq!(tree.file("a").unwrap().modified().unwrap(), Some(time));
    assert_eq!(tree.file("b").unwrap().modified().unwrap(), None);
}

#[cfg(not(feature = "watch"))]
#[test]
fn watching_a_folder_names_the_missing_feature() {
    let tree = Tree::new();
    tree.mount_source(".").unwrap();
    let error = tree.watch(WatchMode::Native, drop).unwrap_err();
    assert!(error.message().contains("`watch` feature"), "{error}");
}

#[cfg(feature = "watch")]
mod on_disk;
