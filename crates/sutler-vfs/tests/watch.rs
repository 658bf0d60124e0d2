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
    assert!(error.cause().contains("`watch` feature"), "{error}");
}

#[cfg(feature = "watch")]
mod on_disk {
    use std::cell::Cell;
    use std::fs;
    use std::io::Write;
    use std::path::PathBuf;
    use std::process::Command;
    use std::sync::atomic::{AtomicBool, Ordering};
    use std::sync::mpsc::RecvTimeoutError;

    use super::*;

    const MODES: [WatchMode; 2] = [WatchMode::Native, WatchMode::Poll(Duration::ZERO)];

    /// A watched folder. Paths are from its root, and `..` leads outside it.
    struct Site {
        tree: Tree,
        watch: Option<(Watch, Batches)>,
        sentinels: Cell<u32>,
        home: tempfile::TempDir,
    }

    impl Site {
        fn new(files: &[&str]) -> Self {
            let home = tempfile::tempdir().unwrap();
            let site = Self { tree: Tree::new(), watch: None, sentinels: Cell::new(0), home };
            fs::create_dir(site.at("")).unwrap();
            files.iter().for_each(|file| site.write(file, "old"));
            site.tree.mount_source(site.at("")).unwrap();
            site
        }

        /// Starts watching, and skips what is reported for having been written just before.
        fn watched(mut self, mode: WatchMode) -> Self {
            self.watch = Some(watch(&self.tree, mode));
            self.drain();
            self.drain();
            self
        }

        fn at(&self, path: &str) -> PathBuf {
            match path.strip_prefix("../") {
                Some(outside) => self.home.path().join(outside),
                None => self.home.path().join("assets").join(path),
            }
        }

        fn write(&self, path: &str, content: &str) {
            fs::create_dir_all(self.at(path).parent().unwrap()).unwrap();
            fs::write(self.at(path), content).unwrap();
        }

        fn rename(&self, from: &str, to: &str) {
            fs::rename(self.at(from), self.at(to)).unwrap();
        }

        /// All that is reported until each of `wanted` has been.
        #[track_caller]
        fn expect(&self, wanted: &[&str]) -> Vec<String> {
            self.until(|seen| wanted.iter().all(|wanted| seen.iter().any(|seen| seen == wanted)))
        }

        #[track_caller]
        fn until(&self, is_done: impl Fn(&[String]) -> bool) -> Vec<String> {
            let mut seen = Vec::new();
            while !is_done(&seen) {
                let Ok(batch) = self.watch.as_ref().unwrap().1.recv_timeout(TIME_OUT) else {
                    panic!("saw only {seen:?}");
                };
                seen.extend(batch);
            }
            seen
        }

        /// All that is reported up to a sentinel that is saved now.
        #[track_caller]
        fn drain(&self) -> Vec<String> {
            let sentinel = format!("sentinel-{}", self.sentinels.replace(self.sentinels.get() + 1));
            self.write(&sentinel, "");
            let mut seen = self.until(|seen| seen.iter().any(|seen| covers(seen, &sentinel)));
            seen.retain(|seen| !seen.starts_with("sentinel-"));
            seen
        }

        fn git(&self, arguments: &str) {
            let mut git = Command::new("git");
            git.env_clear().env("PATH", std::env::var_os("PATH").unwrap());
            git.args(["-c", "user.name=Test", "-c", "user.email=test@example.com"]);
            let output = git.args(arguments.split(' ')).current_dir(self.at("")).output().unwrap();
            assert!(output.status.success(), "{output:?}");
        }
    }

    fn covers(change: &str, path: &str) -> bool {
        change == path || change == "/" || (change.ends_with('/') && path.starts_with(change))
    }

    fn in_both_modes(files: &[&str], test: impl Fn(Site)) {
        for mode in MODES {
            println!("{mode:?}");
            test(Site::new(files).watched(mode));
        }
    }

    #[test]
    fn every_way_of_saving_is_reported() {
        in_both_modes(&["art/a"], |site| {
            let saved = |content: &str| {
                site.expect(&["art/a"]);
                site.drain();
                assert_eq!(&*site.tree.file("art/a").unwrap().read().unwrap(), content.as_bytes());
            };
            site.write("art/a", "one");
            saved("one");

            site.write("art/a.tmp", "two");
            site.rename("art/a.tmp", "art/a");
            saved("two");

            site.rename("art/a", "art/a~");
            site.write("art/a", "vim");
            fs::remove_file(site.at("art/a~")).unwrap();
            saved("vim");

            fs::remove_file(site.at("art/a")).unwrap();
            site.write("art/a", "new");
            saved("new");
        });
    }

    #[test]
    fn a_save_just_after_the_start_is_not_lost_in_a_small_folder_or_a_large_one() {
        for (mode, count) in MODES.into_iter().flat_map(|mode| [(mode, 0), (mode, 1200)]) {
            let mut site = Site::new(&["a/b/c/file", "a/b/c/gone"]);
            (0..count).for_each(|file| site.write(&format!("a/b/c/{file}"), ""));
            site.watch = Some(watch(&site.tree, mode));
            site.write("a/b/c/file", "new");
            fs::remove_file(site.at("a/b/c/gone")).unwrap();
            let all = ["a/b/c/file", "a/b/c/gone"];
            site.until(|seen| all.iter().all(|path| seen.iter().any(|seen| covers(seen, path))));
        }
    }

    #[cfg(unix)]
    #[test]
    fn a_save_that_keeps_the_size_and_the_time_is_reported() {
        in_both_modes(&["a"], |site| {
            let time = fs::metadata(site.at("a")).unwrap().modified().unwrap();
            let mut file = fs::File::create(site.at("a")).unwrap();
            file.write_all(b"new").and_then(|()| file.set_modified(time)).unwrap();
            drop(file);
            site.expect(&["a"]);
        });
    }

    #[test]
    fn reading_opening_and_version_control_are_not_reported() {
        in_both_modes(&["a", ".git/index", "art/.svn/entries"], |site| {
            site.tree.file("a").unwrap().read().unwrap();
            site.tree.list(&Path::new("art").unwrap()).unwrap();
            fs::File::options().write(true).open(site.at("a")).unwrap();
            for file in [".git/index", "art/.svn/entries", ".hg/store"] {
                site.write(file, "new");
            }
            assert_eq!([site.drain(), site.drain()].concat(), [""; 0]);
        });
    }

    #[test]
    fn the_tree_knows_the_new_truth_when_it_is_reported() {
        in_both_modes(&["gone", "ship.png", "d/e/f/deep", "../next/e/f/other"], |site| {
            let known = ["gone", "ship.png", "d/e/f/deep"];
            assert!(known.iter().all(|path| find(&site.tree, path).is_some()));
            let time = fs::metadata(site.at("")).unwrap().modified().unwrap();
            fs::remove_file(site.at("gone")).unwrap();
            site.rename("ship.png", "Ship.PNG");
            // As `rsync` does. Windows cannot open a directory like this.
            let _ = fs::File::open(site.at("")).and_then(|root| root.set_modified(time));
            site.expect(&["gone", "Ship.PNG"]);
            assert_eq!(find(&site.tree, "gone"), None);
            assert_eq!(find(&site.tree, "ship.png").unwrap(), "Ship.PNG");

            site.rename("d", "../last");
            site.rename("../next", "d");
            site.until(|seen| seen.iter().any(|seen| covers(seen, "d/e/f/deep")));
            assert_eq!(find(&site.tree, "d/e/f/deep"), None);
        });
    }

    #[test]
    fn a_new_file_in_a_later_mount_hides_the_lower_one() {
        in_both_modes(&["d/a", "../mod/d/b"], |site| {
            site.tree.mount_source(site.at("../mod")).unwrap();
            site.expect(&["/"]);
            assert_eq!(&*site.tree.file("d/a").unwrap().read().unwrap(), b"old");
            site.write("../mod/d/a", "mod");
            site.expect(&["d/a"]);
            assert_eq!(&*site.tree.file("d/a").unwrap().read().unwrap(), b"mod");
        });
    }

    #[test]
    fn directories_are_followed_as_they_are_made_moved_and_deleted() {
        in_both_modes(&["../outside/x/file"], |site| {
            let save = |path: &str| {
                site.drain();
                site.write(path, "again");
                site.expect(&[path])
            };
            site.write("new/x/file", "1");
            site.expect(&["new/"]);
            save("new/x/file");

            site.rename("new", "moved");
            site.expect(&["new/", "moved/"]);
            assert!(!save("moved/x/file").contains(&"new/x/file".into()));

            site.rename("../outside", "in");
            site.expect(&["in/"]);
            save("in/x/file");

            site.rename("moved", "../out");
            site.expect(&["moved/"]);
            site.drain();
            site.write("../out/x/file", "unseen");
            assert_eq!(site.drain(), [""; 0]);

            fs::remove_dir_all(site.at("in")).unwrap();
            site.expect(&["in/"]);
            assert_eq!(find(&site.tree, "in/x/file"), None);
        });
    }

    #[test]
    fn a_git_checkout_is_reported_whole() {
        for mode in MODES {
            let site = Site::new(&["same", "only-old/a", "swap"]);
            let mut changed: Vec<_> = (0..60).map(|n| format!("{}/{n}", n % 3)).collect();
            changed.iter().for_each(|file| site.write(file, "old"));
            for command in
                ["init -b old", "add .", "commit -m old", "checkout -b new", "rm -r only-old swap"]
            {
                site.git(command);
            }
            changed.extend(["only-new/x/a".into(), "swap/a".into()]);
            changed.iter().for_each(|file| site.write(file, "new"));
            for command in ["add .", "commit -m new"] {
                site.git(command);
            }
            changed.extend(["only-old/a".into(), "swap".into()]);

            let site = site.watched(mode);
            site.git("checkout old");
            let seen = site.until(|seen| {
                changed.iter().all(|path| seen.iter().any(|seen| covers(seen, path)))
            });
            assert!(!seen.iter().any(|seen| covers(seen, "same") || seen.contains(".git")));
            assert_eq!(find(&site.tree, "only-new/x/a"), None);
        }
    }

    #[test]
    fn a_file_that_never_rests_does_not_hold_back_the_others() {
        in_both_modes(&["log"], |site| {
            let (log, is_done) = (site.at("log"), AtomicBool::new(false));
            std::thread::scope(|scope| {
                scope.spawn(|| {
                    let start = std::time::Instant::now();
                    while !is_done.load(Ordering::Relaxed) && start.elapsed() < 2 * TIME_OUT {
                        fs::write(&log, "more").unwrap();
                        std::thread::sleep(Duration::from_millis(1));
                    }
                });
                (0..3).for_each(|_| drop(site.drain()));
                is_done.store(true, Ordering::Relaxed);
            });
        });
    }

    #[test]
    fn a_lost_root_is_one_error_and_watching_resumes_when_it_is_back() {
        in_both_modes(&["d/a"], |site| {
            for rename in [true, false] {
                assert!(find(&site.tree, "d/a").is_some());
                match rename {
                    true => site.rename("", "../away"),
                    false => fs::remove_dir_all(site.at("")).unwrap(),
                }
                let seen = site.until(|seen| seen.iter().any(|seen| seen.starts_with('!')));
                let [.., error, root] = &seen[..] else { panic!("{seen:?}") };
                assert!(error.contains("assets/") && error.contains("deleted or renamed"));
                assert_eq!((&**root, find(&site.tree, "d/a")), ("/", None));
                assert!(site.tree.watch(WatchMode::Native, drop).is_err());

                site.write("d/a", "back");
                assert!(!site.expect(&["/"]).iter().any(|seen| seen.starts_with('!')));
                site.drain();
                site.write("d/a", "again");
                site.expect(&["d/a"]);
            }
        });
    }

    #[test]
    fn dropping_a_watch_ends_its_thread_even_from_that_thread() {
        for mode in MODES {
            let site = Site::new(&[]);
            let (slot, (sender, ended)) = (Arc::new(Mutex::new(None)), mpsc::channel::<()>());
            let own = slot.clone();
            let report = move |_| drop((own.lock().unwrap().take(), sender.clone()));
            *slot.lock().unwrap() = Some(site.tree.watch(mode, report).unwrap());
            site.write("a", "1");
            assert_eq!(ended.recv_timeout(TIME_OUT), Err(RecvTimeoutError::Disconnected));
        }
        for mode in [WatchMode::Native, WatchMode::Poll(Duration::MAX)] {
            let site = Site::new(&[]);
            let (_, batches) = watch(&site.tree, mode);
            assert_eq!(batches.recv_timeout(TIME_OUT), Err(RecvTimeoutError::Disconnected));
        }
    }

    #[cfg(target_os = "linux")]
    mod on_linux {
        use std::ffi::OsStr;
        use std::os::unix::ffi::OsStrExt;
        use std::os::unix::fs::symlink;
        use std::time::Instant;

        use super::*;

        #[test]
        fn a_slow_save_is_reported_once_it_is_closed() {
            let site = Site::new(&[]).watched(WatchMode::Native);
            let (mut file, mut early) = (fs::File::create(site.at("a")).unwrap(), Vec::new());
            let start = Instant::now();
            for _ in 0..3 {
                early.extend(site.drain());
                file.write_all(b"piece").unwrap();
            }
            // On a machine that stalls for seconds, the writer does look stuck.
            assert!(early.is_empty() || start.elapsed() > Duration::from_secs(3), "{early:?}");
            drop(file);
            site.expect(&["a"]);
        }

        #[test]
        fn a_file_that_is_never_closed_is_reported_in_the_end() {
            let site = Site::new(&[]).watched(WatchMode::Native);
            let mut file = fs::File::create(site.at("a")).unwrap();
            file.write_all(b"all").unwrap();
            site.expect(&["a"]);
        }

        #[test]
        fn odd_names_are_spelled_as_they_are_listed() {
            in_both_modes(&[], |site| {
                for name in [&b"caf\xe9"[..], b"back\\slash", b" ", b".. "] {
                    fs::write(site.at("").join(OsStr::from_bytes(name)), "").unwrap();
                }
                let listed = site.tree.list(&Path::root()).unwrap();
                let names = listed.iter().map(|entry| entry.path().as_str());
                let odd: Vec<_> = names.filter(|name| !name.starts_with("sentinel")).collect();
                assert_eq!(odd.len(), 4);
                site.expect(&odd);
            });
        }

        #[test]
        fn saves_behind_links_are_reported_under_each_path() {
            for mode in MODES {
                let site = Site::new(&["real/a", "../shared/x/b", "../loose/c", "../other/x/b"]);
                let link = |target: &str, path: &str| symlink(target, site.at(path)).unwrap();
                link("real", "alias");
                link("../shared", "linked");
                link("c", "../loose/hop");
                link("../loose/hop", "file");
                link("../not/yet/d", "broken");
                link("..", "real/loop");
                link("knot", "knot");
                let site = site.watched(mode);

                site.write("real/a", "new");
                site.write("../shared/x/b", "new");
                site.write("../not/yet/d", "new");
                site.expect(&["real/a", "alias/a", "linked/x/b", "broken"]);
                for content in ["one", "two"] {
                    site.drain();
                    site.write("../loose/tmp", content);
                    site.rename("../loose/tmp", "../loose/c");
                    site.write("../not/yet/d", content);
                    site.expect(&["file", "broken"]);
                }

                symlink("../other", site.at("../next")).unwrap();
                site.rename("../next", "linked");
                site.until(|seen| seen.iter().any(|seen| covers(seen, "linked/x/b")));
                site.drain();
                site.write("../other/x/b", "new");
                site.expect(&["linked/x/b"]);
            }
        }

        #[test]
        fn a_save_behind_a_link_that_the_start_put_off_is_not_lost() {
            let mut site = Site::new(&["../target"]);
            (0..1200).for_each(|file| site.write(&format!("large/{file}"), ""));
            symlink(site.at("../target"), site.at("large/link")).unwrap();
            site.watch = Some(watch(&site.tree, WatchMode::Native));
            for content in ["at once", "later"] {
                site.write("../target", content);
                site.expect(&["large/link"]);
                site.drain();
            }
        }

        #[test]
        fn directories_that_all_link_to_each_other_do_not_hang() {
            for mode in MODES {
                let site = Site::new(&[]);
                for from in 0..12 {
                    site.write(&format!("{from}/a"), "");
                    for to in 0..12 {
                        symlink(format!("../{to}"), site.at(&format!("{from}/{to}"))).unwrap();
                    }
                }
                let site = site.watched(mode);
                site.write("3/a", "new");
                site.expect(&["3/a"]);
            }
        }

        /// Runs `test` again in a user namespace of its own, where limits bind nobody else.
        /// Says whether this is that run.
        fn is_in_namespace(test: &str) -> bool {
            const MARK: &str = "SUTLER_TEST_IN_NAMESPACE";
            if std::env::var_os(MARK).is_some() {
                let ids = fs::read_to_string("/proc/self/uid_map").unwrap();
                assert_eq!(ids.split_whitespace().nth(2), Some("1"), "not a private namespace");
                return true;
            }
            let probe = ["-Ur", "test", "-w", "/proc/sys/user/max_inotify_watches"];
            if !Command::new("unshare").args(probe).status().is_ok_and(|status| status.success()) {
                eprintln!("skipped: no user namespace can be made");
                return false;
            }
            let mut unshare = Command::new("unshare");
            unshare.arg("-Ur").arg(std::env::current_exe().unwrap()).arg(test).env(MARK, "1");
            let output = unshare.output().unwrap();
            let log = String::from_utf8_lossy(&output.stdout);
            assert!(output.status.success() && log.contains("1 passed"), "{log}");
            false
        }

        #[test]
        fn lost_events_are_a_change_to_the_root() {
            // For the process of its own, which is paused while the kernel's queue overflows.
            if !is_in_namespace("lost_events_are_a_change_to_the_root") {
                return;
            }
            let site = Site::new(&["a", "b"]).watched(WatchMode::Native);
            let flood = "kill -STOP $PPID; n=$(cat /proc/sys/fs/inotify/max_queued_events); \
                while [ $n -gt 0 ]; do : >>a; : >>b; n=$((n-1)); done; mkdir new; kill -CONT $PPID";
            Command::new("sh").args(["-c", flood]).current_dir(site.at("")).status().unwrap();
            site.expect(&["/"]);
            site.write("new/file", "1");
            site.expect(&["new/file"]);
        }

        #[test]
        fn an_exhausted_limit_is_an_error_with_its_remedy() {
            if !is_in_namespace("an_exhausted_limit_is_an_error_with_its_remedy") {
                return;
            }
            let limit = |what: &str, count: u32| {
                fs::write(format!("/proc/sys/user/max_inotify_{what}"), count.to_string()).unwrap();
            };
            let check = |error: &str, what: &str| {
                let parts = ["assets/", &format!("fs.inotify.max_user_{what}"), "WatchMode::Poll"];
                assert!(parts.iter().all(|part| error.contains(part)), "{error}");
            };
            let site = Site::new(&["a/file", ".git/x/y/file"]);
            for what in ["instances", "watches"] {
                limit(what, 0);
                check(&site.tree.watch(WatchMode::Native, drop).unwrap_err().to_string(), what);
                limit(what, 2);
            }

            // Two are enough, since `.git` takes none.
            let site = site.watched(WatchMode::Native);
            site.write("b/c/file", "1");
            let seen = site.until(|seen| seen.iter().any(|seen| seen.starts_with('!')));
            check(seen.last().unwrap(), "watches");
            site.write("d/file", "1");
            assert!(!site.expect(&["d/"]).iter().any(|seen| seen.starts_with('!')));

            limit("watches", 10);
            site.write("b/c/file", "2");
            site.until(|seen| seen.iter().any(|seen| covers(seen, "b/c/file")));
            site.drain();
            site.write("b/c/file", "3");
            site.expect(&["b/c/file"]);
        }
    }
}
