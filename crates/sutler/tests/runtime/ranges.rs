//! Loaders that read only some ranges of their file.

use std::ops::Range;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::sync::{Arc, Mutex};
use std::task::Poll;

use sutler::vfs::{self, Demand, Entry, Folder, Library, Memory, Path, Stream, Ticket};
use sutler::{Assets, Buffer, ErrorKind, Priority};

use crate::rig::{Script, memory};

/// A manager whose scripts are bytes 0, 4 and 8 of their file. `between` runs after the first read.
fn assets_with(library: impl Library, between: impl Fn() + Send + Sync + 'static) -> Assets {
    let builder = Assets::builder().threads(0).mount(library).kind::<Script>();
    let builder = builder.time_slice(std::time::Duration::MAX).wrap::<Script>(move |context, _| {
        let file = context.ranges()?;
        let mut pieces = vec![file.read(0..1, context)?];
        between();
        pieces.extend(file.read_all(&[4..5, 8..9], context)?);
        Ok(Script::of(&String::from_iter(pieces.iter().map(|piece| char::from(piece[0])))))
    });
    builder.build().unwrap()
}

fn folder_with(text: &str) -> (tempfile::TempDir, std::path::PathBuf, Folder) {
    let root = tempfile::tempdir().unwrap();
    let (path, folder) = (root.path().join("a"), Folder::open(root.path()).unwrap());
    std::fs::write(&path, text).unwrap();
    (root, path, folder)
}

#[test]
fn a_file_that_is_saved_between_two_reads_gives_no_mix() {
    for saved in ["ABCDEFGHI", "ABCDEFGHIJKL"] {
        let ((_root, path, folder), runs) = (folder_with("abcdefghi"), AtomicUsize::new(0));
        let assets = assets_with(folder, move || {
            if runs.fetch_add(1, SeqCst) == 0 {
                std::fs::write(&path, saved).unwrap();
            }
        });
        assert_eq!(assets.load::<Script>("a").unwrap().read().text, "AEI");
    }
    let files = memory(&[("a", "abcdefghi")]);
    let assets = assets_with(files.clone(), move || files.insert("a", "ABCDEFGHI").unwrap());
    assert_eq!(assets.load::<Script>("a").unwrap().read().text, "aei");
}

#[test]
fn a_range_past_the_end_is_an_error_that_names_the_file() {
    let (_root, _, folder) = folder_with("abcdefgh");
    for assets in [assets_with(folder, || ()), assets_with(memory(&[("a", "abcdefgh")]), || ())] {
        let error = assets.load::<Script>("a").unwrap_err();
        assert_eq!((error.kind(), error.file()), (ErrorKind::Invalid, Some("a")));
    }
}

#[test]
fn a_save_outside_the_ranges_that_keeps_the_size_and_time_is_still_a_change() {
    let (_root, path, folder) = folder_with("abcdefghi");
    let runs = Arc::new(AtomicUsize::new(0));
    let counted = runs.clone();
    let assets = assets_with(folder, move || _ = counted.fetch_add(1, SeqCst));
    let _held = assets.load::<Script>("a").unwrap();
    assets.reload_changed();
    assets.update();
    assert_eq!(runs.load(SeqCst), 1);

    let time = std::fs::metadata(&path).unwrap().modified().unwrap();
    std::fs::write(&path, "aBcdefghi").unwrap();
    // Only Unix keeps a time that cannot be set back.
    if cfg!(unix) {
        std::fs::File::options().write(true).open(&path).unwrap().set_modified(time).unwrap();
    }
    assets.reload_changed();
    assets.update();
    assert_eq!(runs.load(SeqCst), 2);
}

/// Each range is pending until the test delivers it, and is then given once.
struct SlowParts {
    files: Memory,
    arrived: Mutex<Vec<u64>>,
    tickets: Mutex<Vec<(u64, Ticket)>>,
    stamp: AtomicUsize,
}

impl SlowParts {
    fn new() -> Arc<Self> {
        let (arrived, tickets, stamp) = Default::default();
        Arc::new(Self { files: memory(&[("a", "abcdefghi")]), arrived, tickets, stamp })
    }

    fn asked(&self) -> Vec<u64> {
        self.tickets.lock().unwrap().iter().map(|(start, _)| *start).collect()
    }

    fn deliver_one(&self, assets: &Assets) {
        let (start, ticket) = self.tickets.lock().unwrap().remove(0);
        self.arrived.lock().unwrap().push(start);
        ticket.wake();
        assets.update();
    }
}

impl Library for SlowParts {
    fn name(&self) -> &str {
        "slow"
    }

    fn find(&self, path: &Path) -> vfs::Result<Option<Entry>> {
        self.files.find(path)
    }

    fn list(&self, folder: &Path) -> vfs::Result<Vec<Entry>> {
        self.files.list(folder)
    }

    fn size(&self, file: &Entry) -> vfs::Result<u64> {
        self.files.size(file)
    }

    fn stamp(&self, _: &Entry) -> vfs::Result<Option<u64>> {
        Ok(Some(self.stamp.load(SeqCst) as u64))
    }

    fn open(&self, _: &Entry, _: &Demand<'_>) -> vfs::Result<Poll<Stream>> {
        unreachable!("only parts are read")
    }

    fn read_part(
        &self,
        file: &Entry,
        part: Range<u64>,
        demand: &Demand<'_>,
    ) -> vfs::Result<Poll<Buffer>> {
        if self.arrived.lock().unwrap().extract_if(.., |start| *start == part.start).count() > 0 {
            return self.files.read_part(file, part, demand);
        }
        self.tickets.lock().unwrap().push((part.start, demand.ticket()));
        Ok(Poll::Pending)
    }
}

#[test]
fn a_slow_library_is_asked_for_ranges_together_and_delivers_each_once() {
    let slow = SlowParts::new();
    let assets = assets_with(slow.clone(), || ());
    let request = assets.request::<Script>("a", Priority::NORMAL);
    assets.update();
    for asked in [&[0][..], &[4, 8], &[8]] {
        assert_eq!(slow.asked(), asked);
        slow.deliver_one(&assets);
    }
    assert_eq!(request.ready().unwrap().read().text, "aei");
}

#[test]
fn ranges_from_before_a_save_are_not_used_when_the_load_runs_again() {
    let slow = SlowParts::new();
    let assets = assets_with(slow.clone(), || ());
    let request = assets.request::<Script>("a", Priority::NORMAL);
    assets.update();
    slow.deliver_one(&assets);
    slow.files.insert("a", "ABCDEFGHI").unwrap();
    slow.stamp.store(1, SeqCst);
    while !slow.asked().is_empty() {
        slow.deliver_one(&assets);
    }
    assert_eq!(request.ready().unwrap().read().text, "AEI");
}

#[test]
fn a_file_that_never_stops_changing_fails_its_load() {
    let slow = SlowParts::new();
    slow.arrived.lock().unwrap().push(0);
    let library = slow.clone();
    let assets = assets_with(slow, move || {
        library.stamp.fetch_add(1, SeqCst);
        *library.arrived.lock().unwrap() = vec![0, 4, 8];
    });
    let error = assets.load::<Script>("a").unwrap_err();
    assert!(
        error.kind() == ErrorKind::Io && error.to_string().contains("keeps changing"),
        "{error}"
    );
}
