//! Groups.

use std::sync::Arc;
use std::time::Duration;

use sutler::vfs::{self, Demand, Entry, Library, Path, Stream};
use sutler::{AnyKey, Bytes, ErrorKind, Key, Priority, Selection, Status};

use crate::rig::{Rig, Runs, Script, memory, rig, update_until};

const LEVEL: &[(&str, &str)] = &[
    ("forest/a.script", "1234"),
    ("forest/deep/B.SCRIPT", "123456"),
    ("forest/readme.unknown", "12"),
    ("forest/._a.script", "fail"),
    ("cave/c.script", ""),
];

#[test]
fn a_glob_loads_the_files_of_known_kinds_and_releases_them_together() {
    for threads in [0, 2] {
        let Rig { assets, .. } = rig(threads, LEVEL);
        let group = assets.group("Forest/**");
        pollster::block_on(&group).unwrap();
        let progress = group.progress();
        assert_eq!(
            (progress.total, progress.loaded, progress.skipped, progress.total_bytes),
            (2, 2, 2, 10)
        );
        assert!(assets.get::<Script>("forest/deep/b.script").is_some());
        assert_eq!(assets.clean_up(), 0);
        drop(group);
        assert_eq!(assets.clean_up(), 2);
    }
}

#[test]
fn progress_counts_bytes_and_is_one_only_at_the_end() {
    let builder = Arc::<Runs>::default().builder(0).time_slice(Duration::ZERO);
    let assets = builder.mount(memory(LEVEL)).build().unwrap();
    let group = assets.group("forest");
    let mut steps = vec![group.progress()];
    while !group.is_done() {
        assets.update();
        steps.push(group.progress());
    }
    assert!(steps.iter().map(|step| step.done_bytes).eq([0, 0, 4, 10, 10]));
    assert!(steps.is_sorted_by_key(|step| step.fraction()));
    assert!(steps.iter().all(|step| (step.fraction() == 1.0) == step.is_done));
}

#[test]
fn only_a_file_that_is_much_of_the_work_goes_out_of_order() {
    let sizes = (0..60).map(|n| if n == 40 { 1 << 20 } else { 140_000 + n % 2 * 140_000 });
    let files: Vec<_> =
        sizes.enumerate().map(|(n, size)| (format!("{n:02}"), "x".repeat(size))).collect();
    let Rig { assets, .. } =
        rig(0, &files.iter().map(|(name, text)| (&**name, &**text)).collect::<Vec<_>>());
    let group = assets.group(Selection::new().glob_as::<Bytes>("*"));
    group.wait().unwrap();
    let order: Vec<usize> =
        group.members().iter().map(|member| member.descriptor().parse().unwrap()).collect();
    assert_eq!(order, [40].into_iter().chain(0..40).chain(41..60).collect::<Vec<_>>());
}

#[test]
fn a_list_mixes_kinds_and_counts_an_asset_once() {
    let Rig { assets, .. } = rig(0, LEVEL);
    let _loaded = assets.load::<Script>("forest/a.script").unwrap();
    let keys: [AnyKey; 2] = [
        Key::<Script>::new("FOREST/A.script").into(),
        Key::<Bytes>::new("forest/a.script{Flag}").into(),
    ];
    let group = assets.group(Selection::from(keys).glob("a.script").glob_as::<Bytes>("*.unknown"));
    group.wait().unwrap();
    assert!(group.members().iter().map(|member| member.kind()).eq(["script", "bytes", "bytes"]));
    assert_eq!(group.progress().done_bytes, 6, "what was in memory weighs nothing");
}

#[test]
fn one_failure_does_not_stop_the_rest() {
    let Rig { assets, .. } = rig(1, &[("a.script", "fail"), ("b.script", "")]);
    let group = assets.group("*.script");
    assert_eq!(group.wait().unwrap_err().to_string(), "cannot load \"a.script\": scripted failure");
    assert_eq!((group.progress().loaded, group.progress().failed, group.errors().len()), (1, 1, 1));
}

#[test]
fn a_malformed_glob_fails_the_group_and_an_empty_one_is_done() {
    let Rig { assets, .. } = rig(0, LEVEL);
    assert_eq!(assets.group("[a").wait().unwrap_err().kind(), ErrorKind::BadDescriptor);
    let empty = assets.group("nothing/**");
    empty.wait().unwrap();
    assert_eq!((empty.progress().total, empty.progress().fraction()), (0, 1.0));
}

#[test]
fn members_follow_the_groups_priority_and_are_cancelled_with_it() {
    let Rig { assets, runs, .. } =
        rig(1, &[("a.script", ""), ("b.script", ""), ("c.script", ""), ("single", "")]);
    runs.shut("a.script");
    runs.shut("b.script");
    let group = assets.group("*.script");
    runs.await_start("a.script");
    let single = assets.request::<Script>("single", Priority::HIGH);
    group.set_priority(Priority::URGENT);
    runs.open("a.script");
    runs.await_start("b.script");
    drop(group);
    assert_eq!(assets.status::<Script>("c.script"), Status::Unloaded);
    runs.open("b.script");
    pollster::block_on(single).unwrap();
    assert_eq!(runs.all(), ["a.script", "b.script", "single"]);
}

#[test]
fn a_retry_loads_what_failed_and_keeps_the_rest() {
    let Rig { assets, files, runs } = rig(0, &[("a.script", "hold:late"), ("b.script", "")]);
    let mut group = assets.group(["a.script", "b.*"]);
    group.wait().unwrap_err();
    files.insert("late", "").unwrap();
    group.retry();
    assert_eq!((group.is_done(), assets.clean_up()), (false, 0));
    group.wait().unwrap();
    assert_eq!(
        (group.progress().loaded, group.progress().failed, runs.count("b.script")),
        (2, 0, 1)
    );
    drop(group);
    assert_eq!(assets.clean_up(), 3);
}

/// A library with no files, which calls this with each folder that it is asked to list.
struct Listed<F>(F);

impl<F: Fn(&str) + Send + Sync + 'static> Library for Listed<F> {
    fn name(&self) -> &str {
        "listed"
    }

    fn find(&self, _: &Path) -> vfs::Result<Option<Entry>> {
        Ok(None)
    }

    fn list(&self, folder: &Path) -> vfs::Result<Vec<Entry>> {
        self.0(folder.as_str());
        Ok(Vec::new())
    }

    fn size(&self, _: &Entry) -> vfs::Result<u64> {
        unreachable!("it has no files")
    }

    fn open(&self, _: &Entry, _: &Demand<'_>) -> vfs::Result<std::task::Poll<Stream>> {
        unreachable!("it has no files")
    }
}

/// 300 files in the folder `a` and one in `z`, whose listing waits at the gate "listing".
fn rig_with_a_long_listing() -> Rig {
    let names = (0..300).map(|n| format!("a/{n:03}.script")).chain(["z/0.script".to_owned()]);
    let (files, runs) = (memory(&[]), Arc::<Runs>::default());
    for name in names {
        files.insert(&name, "12").unwrap();
    }
    let gate = runs.clone();
    let slow = Listed(move |folder: &str| {
        if folder == "z" {
            gate.enter("listing");
        }
    });
    let assets = runs.builder(2).mount(files.clone()).mount(slow).build().unwrap();
    runs.shut("listing");
    Rig { assets, files, runs }
}

#[test]
fn members_load_while_the_rest_are_listed_and_count_once() {
    let Rig { assets, runs, .. } = rig_with_a_long_listing();
    let group = assets.group("*.script");
    runs.await_start("a/001.script");
    assert_eq!(group.progress().fraction(), 0.0);
    runs.open("listing");
    group.wait().unwrap();
    let (progress, stats) = (group.progress(), assets.stats());
    assert_eq!((progress.total, progress.loaded, progress.done_bytes), (301, 301, 602));
    assert_eq!((stats.hits, stats.misses, runs.all().len()), (0, 301, 302));
    assert!(group.members().is_sorted_by_key(|member| member.descriptor().to_owned()));
}

#[test]
fn a_group_that_is_dropped_while_it_is_listed_holds_nothing() {
    let Rig { assets, runs, .. } = rig_with_a_long_listing();
    let group = assets.group("*.script");
    runs.await_start("a/001.script");
    runs.await_start("listing");
    drop(group);
    runs.open("listing");
    update_until(&assets, || {
        assets.clean_up();
        assets.list().is_empty()
    });
    assert_eq!(runs.count("z/0.script"), 0);
}

#[test]
fn a_library_that_panics_while_a_group_is_listed_fails_the_group_and_no_more() {
    let unlistable = Listed(|folder: &str| assert!(folder != "level", "as scripted"));
    let files = [("level/a.script", "")];
    let Rig { assets, .. } = crate::rig::rig_with(1, &files, |builder| builder.mount(unlistable));
    let group = assets.group("level/*");
    assert_eq!(group.wait().unwrap_err().kind(), sutler::ErrorKind::Panicked);
    assert!(group.is_done() && group.errors().len() == 1);
    assert!(assets.load::<Script>("level/a.script").is_ok());
}
