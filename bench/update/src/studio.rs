//! A folder in which the `sutler` command and its peers are run.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Instant;

use harness::milliseconds;
use serde_json::Value;

pub struct Studio {
    pub folder: PathBuf,
    sutler: PathBuf,
}

impl Studio {
    /// The folder is emptied, and gets the key `studio`.
    pub fn new(folder: PathBuf, sutler: &Path) -> Self {
        _ = fs::remove_dir_all(&folder);
        fs::create_dir_all(folder.join("site")).unwrap();
        let studio = Self { folder, sutler: sutler.canonicalize().unwrap() };
        studio.sutler("keygen studio");
        studio
    }

    pub fn command(&self, program: impl AsRef<std::ffi::OsStr>, line: &str) -> Command {
        let mut command = Command::new(program);
        command.current_dir(&self.folder).args(line.split(' '));
        command.envs([("AWS_ACCESS_KEY_ID", "bench"), ("AWS_SECRET_ACCESS_KEY", "secret")]);
        command.env("AWS_ENDPOINT_URL_S3", "http://127.0.0.1:8333").env_remove("AWS_SESSION_TOKEN");
        command
    }

    /// What it prints, and its milliseconds.
    pub fn run(&self, program: impl AsRef<std::ffi::OsStr>, line: &str) -> (String, f64) {
        let started = Instant::now();
        let output = self.command(program, line).output().unwrap();
        assert!(output.status.success(), "{line}: {}", String::from_utf8_lossy(&output.stderr));
        (String::from_utf8_lossy(&output.stdout).into(), milliseconds(started))
    }

    pub fn sutler(&self, line: &str) -> (Value, f64) {
        let (printed, time) = self.run(&self.sutler, &format!("{line} --json"));
        // Some commands print nothing.
        (serde_json::from_str(printed.lines().last().unwrap_or("null")).unwrap(), time)
    }

    pub fn size(&self, file: &str) -> f64 {
        fs::metadata(self.folder.join(file)).unwrap().len() as f64
    }

    pub fn remove(&self, name: &str) {
        _ = fs::remove_dir_all(self.folder.join(name))
            .or_else(|_| fs::remove_file(self.folder.join(name)));
    }

    /// The stored bytes of the contents that `new` has and `old` has not, under any name.
    pub fn changed_bytes(&self, old: &str, new: &str) -> f64 {
        self.sutler(&format!("pack {new} --base {old} -o changed.pak"));
        let (listed, _) = self.run(&self.sutler, "ls changed.pak --json");
        let paths = listed.lines().map(|line| {
            serde_json::from_str::<Value>(line).unwrap()["path"].as_str().unwrap().to_owned()
        });
        assert_eq!(paths.filter(|path| path.contains("renamed-")).count(), 22);
        let (packed, _) =
            self.sutler(&format!("pack {new} --base {old} --exclude renamed-* -o changed.pak"));
        packed["bytes"].as_f64().unwrap()
    }
}
