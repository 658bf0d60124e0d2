//! Publishing and updating through a folder, with real kills and a real limit on file size.

use std::fs;
use std::process::{Command, Stdio};
use std::time::Instant;

use serde_json::json;
use tempfile::TempDir;

use crate::{command, done, fails, game, run};

const PUBLISH: &str = "publish game.pak --to site --sign studio.key";
const UPDATE: &str = "update install --from site --trust studio.pub";

/// Packs `data` with a large file that differs with `seed`.
pub(crate) fn pack(game: &TempDir, seed: u64) -> Vec<u8> {
    let mut bytes = vec![0; 6 << 20];
    fastrand::Rng::with_seed(seed).fill(&mut bytes);
    fs::write(game.path().join("data/big"), &bytes).unwrap();
    done(game, "pack data -o game.pak");
    bytes
}

pub(crate) fn studio() -> TempDir {
    let game = game();
    done(&game, "keygen studio");
    game
}

/// Of an install that is whole.
pub(crate) fn big(game: &TempDir) -> Vec<u8> {
    done(game, "verify install --trust studio.pub");
    command(game, &["cat", "big", "--from", "install"]).output().unwrap().stdout
}

fn copy_install(game: &TempDir, from: &str, to: &str) {
    let [from, to] = [from, to].map(|name| game.path().join(name).join("sutler-install"));
    _ = fs::remove_dir_all(&to);
    fs::create_dir_all(&to).unwrap();
    for file in fs::read_dir(from).unwrap().map(Result::unwrap) {
        fs::copy(file.path(), to.join(file.file_name())).unwrap();
    }
}

#[test]
fn a_cooked_game_is_published_updated_rolled_back_and_withdrawn() {
    let game = studio();
    let briefing = || done(&game, "cat data/briefing.txt --from install --trust studio.pub").out;
    fs::create_dir(game.path().join("assets")).unwrap();
    for name in ["images", "data"] {
        fs::rename(game.path().join(name), game.path().join("assets").join(name)).unwrap()
    }
    for (text, release) in [("first", 1), ("second", 2)] {
        fs::write(game.path().join("assets/data/briefing.txt"), text).unwrap();
        done(&game, "build assets -o game.pak");
        assert_eq!(
            done(&game, &format!("{PUBLISH} --label {text} --json")).last(&["release"]),
            json!([release])
        );
        assert_eq!(
            done(&game, &format!("{UPDATE} --dry-run --json")).last(&["is_needed"]),
            json!([true])
        );
        let updated = done(&game, &format!("{UPDATE} --json")).last(&[
            "release",
            "downloaded_bytes",
            "written_bytes",
        ]);
        assert!(
            updated[0] == release && updated[1].as_u64() > Some(0) && updated[2].as_u64() > Some(0)
        );
        assert_eq!(briefing(), text);
    }
    assert_eq!(done(&game, "load install --json").last(&["loaded", "failed"]), json!([6, 0]));
    assert_eq!(done(&game, UPDATE).out, "up to date at release 2 (second) of stable\n");
    assert_eq!(done(&game, "rollback install --json").last(&["release"]), json!([1]));
    assert_eq!(briefing(), "first");
    fails(&game, "rollback install", "no earlier release");

    done(&game, "promote stable --release 1 --to site --sign studio.key");
    assert!(done(&game, UPDATE).out.starts_with("installed release 3 (first) of stable"));
    done(&game, "promote stable --release 2 --channel beta --to site --sign studio.key");
    assert_eq!(
        done(&game, "promote beta --release 1 --to site --sign studio.key --json")
            .last(&["channel"]),
        json!(["beta"])
    );
    fs::remove_file(game.path().join("site/channels/beta")).unwrap();
    assert_eq!(done(&game, "releases site --json").objects().len(), 3);
    assert_eq!(done(&game, "collect site --keep 1 --json").last(&["deleted"]), json!([0]));
    done(&game, "collect site --keep 1 --grace 0s");
    assert_eq!(done(&game, "releases site").out.lines().count(), 2);

    done(&game, "keygen next");
    fails(&game, "publish game.pak --to site --sign next.key", "--rotate-from OLD.key");
    fails(&game, "update other --from site --trust next.pub", "not trusted");
    assert_eq!(run(&game, &["update", "install", "--from", "site"]).code, 2);
}

#[test]
fn a_kill_at_any_moment_leaves_the_old_release_or_the_new() {
    const KILLS: u32 = 12;
    let game = studio();
    let old = pack(&game, 1);
    for line in [PUBLISH, UPDATE] {
        done(&game, line);
    }
    copy_install(&game, "install", "start");
    let new = pack(&game, 2);
    for line in [PUBLISH, UPDATE] {
        let started = Instant::now();
        done(&game, &line.replace("--to site", "--to elsewhere"));
        let whole_time = started.elapsed();
        for kill in 0..KILLS {
            copy_install(&game, "start", "install");
            let mut process = command(&game, &line.split(' ').collect::<Vec<_>>())
                .stdout(Stdio::null())
                .spawn()
                .unwrap();
            std::thread::sleep(whole_time * kill / (KILLS - 2));
            process.kill().and_then(|()| process.wait()).unwrap();
            assert!([&old, &new].contains(&&big(&game)), "{line}, kill {kill}");
            done(&game, UPDATE);
            assert!(
                big(&game) == new || (line == PUBLISH && big(&game) == old),
                "{line}, kill {kill}"
            );
        }
        done(&game, PUBLISH);
    }
}

#[test]
fn a_killed_download_goes_on_from_where_it_was() {
    let game = studio();
    let bytes = pack(&game, 1);
    done(&game, PUBLISH);
    let line = format!("{UPDATE} --rate-limit 3MB/s");
    let mut process =
        command(&game, &line.split(' ').collect::<Vec<_>>()).stdout(Stdio::null()).spawn().unwrap();
    let stored = || -> u64 {
        let files = fs::read_dir(game.path().join("install/sutler-install")).into_iter().flatten();
        files.filter_map(|file| Some(file.ok()?.metadata().ok()?.len())).sum()
    };
    while stored() < 3 << 20 {
        assert_eq!(process.try_wait().unwrap(), None);
        std::thread::sleep(std::time::Duration::from_millis(5));
    }
    process.kill().and_then(|()| process.wait()).unwrap();
    let downloaded = done(&game, &format!("{UPDATE} --json")).last(&["downloaded_bytes"]);
    assert!(downloaded[0].as_u64() < Some(4 << 20) && big(&game) == bytes, "{downloaded}");
}

#[cfg(unix)]
#[test]
fn a_disk_that_fills_leaves_the_old_release_and_gets_its_room_back() {
    let game = studio();
    let old = pack(&game, 1);
    for line in [PUBLISH, UPDATE] {
        done(&game, line);
    }
    let new = pack(&game, 2);
    let names = |folder: &str| fs::read_dir(game.path().join(folder)).unwrap().count();
    for (line, folder) in [(PUBLISH, "site/channels"), (UPDATE, "install/sutler-install")] {
        let before = names(folder);
        for blocks in [0, 1, 1000] {
            let script = format!("ulimit -f {blocks}; exec \"$0\" {line}");
            let mut limited = Command::new("sh");
            let output = limited
                .current_dir(&game)
                .args(["-c", &script, env!("CARGO_BIN_EXE_sutler")])
                .output()
                .unwrap();
            assert!(
                output.status.code() == Some(1)
                    && String::from_utf8_lossy(&output.stderr).contains("too large"),
                "{output:?}"
            );
            assert!(big(&game) == old && names(folder) == before);
        }
        done(&game, line);
    }
    assert!(big(&game) == new);
}

#[test]
fn several_updaters_at_once_all_end_at_the_release() {
    let game = studio();
    let bytes = pack(&game, 1);
    done(&game, PUBLISH);
    let start = |()| {
        command(&game, &UPDATE.split(' ').collect::<Vec<_>>())
            .stdout(Stdio::null())
            .spawn()
            .unwrap()
    };
    assert!([(); 4].map(start).iter_mut().all(|process| process.wait().unwrap().success()));
    assert!(big(&game) == bytes);
}

#[test]
fn verifying_a_hosts_folder_checks_its_release() {
    let game = studio();
    pack(&game, 1);
    done(&game, PUBLISH);
    let objects = fs::read_dir(game.path().join("site/objects")).unwrap().map(Result::unwrap);
    let largest = objects.max_by_key(|object| object.metadata().unwrap().len()).unwrap().path();
    let mut bytes = fs::read(&largest).unwrap();
    done(&game, "verify site --stream-cache before");
    bytes[1000] ^= 1;
    fs::write(largest, bytes).unwrap();
    fails(&game, "verify site --stream-cache after", "objects/");
}

#[test]
fn a_requirement_lasts_until_it_is_waived() {
    let game = game();
    for line in ["keygen a", "pack data -o a.pak"] {
        done(&game, line);
    }
    let publish = |flags: &str| {
        done(&game, &format!("publish a.pak --to site --sign a.key --json{flags}"))
            .last(&["requires"])
    };
    let stream = "ls site --trust a.pub --stream-cache cache";
    assert_eq!(publish(""), json!([[]]));
    done(&game, stream);
    assert_eq!(publish(" --requires Maps"), json!([["maps"]]));
    assert_eq!(publish(" --requires boats"), json!([["boats", "maps"]]));
    let said = done(&game, stream).err;
    assert!(said.contains("release 1 from the cache") && said.contains("newer game"), "{said}");
    assert_eq!(publish(" --waives MAPS"), json!([["boats"]]));
}

#[test]
fn a_folder_of_assets_is_not_taken_for_a_host() {
    let game = game();
    for folder in ["game", "channels", "objects"] {
        std::fs::create_dir(game.path().join("data").join(folder)).unwrap();
    }
    assert!(done(&game, "ls data").out.contains("level.xml"));
}
