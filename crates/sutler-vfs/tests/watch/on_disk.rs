//! Watching real folders, natively and by polling.

use std::cell::Cell;
use std::fs;
use std::path::PathBuf;
use std::process::Command;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::RecvTimeoutError;

use super::*;

const MODES: [WatchMode; 2] = [WatchMode::Native, WatchMode::Poll(Duration::ZERO)];

fn is_wine() -> bool {
    cfg!(windows) && std::env::var_os("WINEPREFIX").is_some()
}

/// For tests of directories. Wine 8 watches one only once it is made or opened, does not follow
/// one that moves, and keeps a watched one that is deleted.
fn modes_that_follow_directories() -> impl Iterator<Item = WatchMode> {
    MODES.into_iter().filter(|mode| !(is_wine() && matches!(mode, WatchMode::Native)))
}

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
        for file in files {
            site.write(file, "old");
        }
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

fn in_modes(modes: impl IntoIterator<Item = WatchMode>, files: &[&str], test: impl Fn(Site)) {
    for mode in modes {
        println!("{mode:?}");
        test(Site::new(files).watched(mode));
    }
}

fn in_both_modes(files: &[&str], test: impl Fn(Site)) {
    in_modes(MODES, files, test);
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
    for (mode, count) in modes_that_follow_directories().flat_map(|mode| [(mode, 0), (mode, 1200)])
    {
        let mut site = Site::new(&["a/b/c/file", "a/b/c/gone"]);
        for file in 0..count {
            site.write(&format!("a/b/c/{file}"), "");
        }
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
    use std::io::Write;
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
        // Wine 8 ignores a rename that changes only the case.
        if is_wine() {
            site.rename("ship.png", "../ship.png");
            site.rename("../ship.png", "Ship.PNG");
        } else {
            site.rename("ship.png", "Ship.PNG");
        }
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
    in_modes(modes_that_follow_directories(), &["../outside/x/file"], |site| {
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
        for file in &changed {
            site.write(file, "old");
        }
        for command in
            ["init -b old", "add .", "commit -m old", "checkout -b new", "rm -r only-old swap"]
        {
            site.git(command);
        }
        changed.extend(["only-new/x/a".into(), "swap/a".into()]);
        for file in &changed {
            site.write(file, "new");
        }
        for command in ["add .", "commit -m new"] {
            site.git(command);
        }
        changed.extend(["only-old/a".into(), "swap".into()]);

        let site = site.watched(mode);
        site.git("checkout old");
        let seen = site
            .until(|seen| changed.iter().all(|path| seen.iter().any(|seen| covers(seen, path))));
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
            for _ in 0..3 {
                drop(site.drain());
            }
            is_done.store(true, Ordering::Relaxed);
        });
    });
}

#[test]
fn a_lost_root_is_one_error_and_watching_resumes_when_it_is_back() {
    in_modes(modes_that_follow_directories(), &["d/a"], |site| {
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
mod on_linux;

#[cfg(unix)]
mod confined;
#[cfg(all(target_os = "linux", target_env = "gnu", target_pointer_width = "64"))]
mod network;
