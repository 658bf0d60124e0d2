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
        writers.into_iter().for_each(|mut writer| assert!(writer.wait().unwrap().success()));
        assert_eq!(
            done(&game, &format!("verify {library} --json")).last(&["files"]),
            json!([2 + 12])
        );
    }
}
