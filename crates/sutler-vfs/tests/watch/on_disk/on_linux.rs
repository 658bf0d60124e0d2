//! What only Linux tells, or limits.

use std::ffi::OsStr;
use std::io::Write;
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
    for file in 0..1200 {
        site.write(&format!("large/{file}"), "");
    }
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
