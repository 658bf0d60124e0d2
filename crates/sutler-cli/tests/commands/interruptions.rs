//! Real kills, a real limit on file size, and several processes at once.

use std::fs;
use std::process::Stdio;
use std::time::Instant;

use serde_json::json;
use tempfile::TempDir;

use crate::{command, done, game};

fn write_noise(game: &TempDir, name: &str, seed: u64) {
    let mut bytes = vec![0; 10 << 20];
    fastrand::Rng::with_seed(seed).fill(&mut bytes);
    fs::write(game.path().join(name), bytes).unwrap();
}

fn names(game: &TempDir) -> Vec<String> {
    let name =
        |entry: std::io::Result<fs::DirEntry>| entry.unwrap().file_name().into_string().unwrap();
    let mut names: Vec<_> = fs::read_dir(game.path()).unwrap().map(name).collect();
    names.sort();
    names
}

#[test]
fn a_kill_at_any_moment_leaves_the_old_state_or_the_new() {
    const KILLS: u32 = 10;
    for library in ["a.pak", "a.db"] {
        let game = game();
        write_noise(&game, "data/big", 1);
        write_noise(&game, "images/big", 2);
        done(&game, &format!("pack data -o {library}"));
        let (before, original) = (names(&game), fs::read(game.path().join(library)).unwrap());
        let state = || {
            let big = command(&game, &["cat", "big", "--from", library]).output().unwrap().stdout;
            (done(&game, &format!("verify {library}")).out, big)
        };
        let old = state();
        for line in ["put @ big images/big", "pack images -o @", "compact @"] {
            let line = line.replace('@', library);
            let started = Instant::now();
            done(&game, &line);
            let (whole_time, new) = (started.elapsed(), state());
            for kill in 0..KILLS {
                fs::write(game.path().join(library), &original).unwrap();
                let arguments: Vec<_> = line.split(' ').collect();
                let mut writer = command(&game, &arguments).stdout(Stdio::null()).spawn().unwrap();
                std::thread::sleep(whole_time * kill / KILLS);
                writer.kill().and_then(|()| writer.wait()).unwrap();
                let now = state();
                assert!(now == old || now == new, "{line}, kill {kill}");
                done(&game, &format!("put {library} later data/level.xml"));
                assert_eq!(names(&game), before, "the next writer clears up");
            }
            fs::write(game.path().join(library), &original).unwrap();
        }
    }
}

#[cfg(unix)]
#[test]
fn running_out_of_room_is_an_error_that_leaves_all_untouched() {
    for library in ["a.pak", "a.db"] {
        let game = game();
        write_noise(&game, "images/big", 1);
        done(&game, &format!("pack data -o {library}"));
        let state = || (names(&game), fs::read(game.path().join(library)).unwrap());
        let before = state();
        for line in ["put @ big images/big", "pack images -o @", "extract images -o out/deep"] {
            let script = format!("ulimit -f 2000; exec \"$0\" {}", line.replace('@', library));
            let mut shell = std::process::Command::new("sh");
            let output = shell
                .args(["-c", &script, env!("CARGO_BIN_EXE_sutler")])
                .current_dir(&game)
                .output()
                .unwrap();
            let message = String::from_utf8(output.stderr).unwrap();
            assert!(
                output.status.code() == Some(1) && message.contains("cannot write"),
                "{line}: {message}"
            );
            assert!(state() == before, "{line} with {library}");
        }
    }
}

#[cfg(unix)]
#[test]
fn a_build_that_is_killed_or_out_of_room_leaves_the_old_packs_and_a_usable_cache() {
    const BUILD: &str = "build images -o game.pak --cache cache";
    let game = game();
    let packs =
        || ["game.pak", "game-big.pak"].map(|name| fs::read(game.path().join(name)).unwrap());
    fs::write(game.path().join("images/sutler.toml"), "[[rule]]\nfiles = 'big'\npack = 'big'")
        .unwrap();
    write_noise(&game, "images/big", 1);
    let started = Instant::now();
    done(&game, BUILD);
    let (whole_time, before, old) = (started.elapsed(), names(&game), packs());
    write_noise(&game, "images/big", 2);
    fs::remove_file(game.path().join("images/coin.webp")).unwrap();

    let mut shell = std::process::Command::new("sh");
    shell.args([
        "-c",
        &format!("ulimit -f 2000; exec \"$0\" {BUILD}"),
        env!("CARGO_BIN_EXE_sutler"),
    ]);
    assert_eq!(shell.current_dir(&game).output().unwrap().status.code(), Some(1));
    assert!(packs() == old && names(&game) == before);

    fs::remove_dir_all(game.path().join("cache")).unwrap();
    let kill = |tenths: u32| {
        let mut build = command(&game, &Vec::from_iter(BUILD.split(' ')))
            .stdout(Stdio::null())
            .spawn()
            .unwrap();
        std::thread::sleep(whole_time * tenths / 10);
        build.kill().and_then(|()| build.wait()).unwrap();
        packs()
    };
    let seen: Vec<_> = (0..10).map(kill).collect();
    done(&game, BUILD);
    let new = packs();
    assert!(seen.iter().all(|packs| (0..2).all(|at| packs[at] == old[at] || packs[at] == new[at])));
    assert_eq!(names(&game), before, "the next build clears up");
    fs::remove_dir_all(game.path().join("cache")).unwrap();
    done(&game, BUILD);
    assert!(packs() == new);
}

#[test]
fn writers_in_many_processes_lose_nothing() {
    for library in ["a.pak", "a.db"] {
        let game = game();
        done(&game, &format!("pack data -o {library}"));
        let start = |number: usize| {
            let put = ["put", library, &number.to_string(), "images/ship.png"];
            let arguments = if number % 4 == 3 { &["compact", library][..] } else { &put };
            command(&game, arguments).stdout(Stdio::null()).spawn().unwrap()
        };
        let writers: Vec<_> = (0..16).map(start).collect();
        for mut writer in writers {
            assert!(writer.wait().unwrap().success());
        }
        assert_eq!(
            done(&game, &format!("verify {library} --json")).last(&["files"]),
            json!([2 + 12])
        );
    }
}
