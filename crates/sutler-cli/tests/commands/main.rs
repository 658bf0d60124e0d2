//! The command, run as a user runs it, on a copy of the sample.

mod assets;
mod hosts;
mod interruptions;
mod limits;
#[cfg(target_os = "linux")]
mod manual;
mod mock_store;
mod profiles;
mod projects;
mod reports;
mod safety;
mod servers;
mod storage;
mod stored;
mod stores;
mod updates;

use std::fs;
use std::path::Path;
use std::process::{Command, Output};

use serde_json::Value;
use tempfile::TempDir;

fn game() -> TempDir {
    let game = tempfile::tempdir().unwrap();
    for folder in ["images", "sounds", "data"] {
        fs::create_dir(game.path().join(folder)).unwrap();
        for file in
            fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join("sample").join(folder)).unwrap()
        {
            let file = file.unwrap();
            fs::copy(file.path(), game.path().join(folder).join(file.file_name())).unwrap();
        }
    }
    game
}

fn command(folder: &TempDir, arguments: &[&str]) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_sutler"));
    command.current_dir(folder).args(arguments).env_remove("CLICOLOR_FORCE");
    command.env("XDG_CACHE_HOME", env!("CARGO_TARGET_TMPDIR"));
    command
}

struct Ran {
    code: i32,
    out: String,
    err: String,
}

fn run(folder: &TempDir, arguments: &[&str]) -> Ran {
    let Output { status, stdout, stderr } = command(folder, arguments).output().unwrap();
    Ran {
        code: status.code().unwrap(),
        out: String::from_utf8(stdout).unwrap(),
        err: String::from_utf8(stderr).unwrap(),
    }
}

impl Ran {
    fn objects(&self) -> Vec<Value> {
        self.out.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
    }

    fn last(&self, keys: &[&str]) -> Value {
        let last = self.objects().pop().unwrap();
        keys.iter().map(|&key| last[key].clone()).collect()
    }
}

/// Runs a command whose arguments hold no spaces, which must succeed.
#[track_caller]
fn done(folder: &TempDir, line: &str) -> Ran {
    let ran = run(folder, &line.split(' ').collect::<Vec<_>>());
    assert_eq!(ran.code, 0, "{line}: {}", ran.err);
    ran
}

#[track_caller]
fn fails(folder: &TempDir, line: &str, words: &str) -> Ran {
    let ran = run(folder, &line.split(' ').collect::<Vec<_>>());
    assert!(ran.code == 1 && ran.err.contains(words), "{line}: {} {}", ran.code, ran.err);
    ran
}

#[cfg(target_os = "linux")]
#[test]
fn every_command_has_an_example_and_is_completed_by_bash() {
    let game = game();
    fs::write(game.path().join("script"), done(&game, "completions bash").out).unwrap();
    let completed = |line: &str| {
        let ask = r#"source ./script; COMP_WORDS=("$@"); COMP_CWORD=$(($# - 1))
            _sutler sutler "${COMP_WORDS[-1]}" "${COMP_WORDS[-2]}"; echo "${COMPREPLY[*]}""#;
        let mut bash = Command::new("bash");
        bash.current_dir(&game).args(["-c", ask, "-"]).args(line.split(' '));
        String::from_utf8(bash.output().unwrap().stdout).unwrap()
    };
    assert_eq!(completed("sutler build --allow"), "--allow-converters\n");

    let commands = completed("sutler ");
    let commands: Vec<_> =
        commands.split_whitespace().filter(|it| !it.starts_with('-') && *it != "help").collect();
    assert!(commands.len() > 20);
    for name in commands {
        assert!(
            done(&game, &format!("{name} --help")).out.contains(&format!("\n  sutler {name}")),
            "{name}"
        );
    }
}
