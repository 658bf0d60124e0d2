//! Runs contestants in turn, round after round, and keeps each one's figures.

use std::collections::BTreeMap;
use std::fs;
use std::os::fd::AsRawFd;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::Instant;

use crate::{Figures, milliseconds};

/// A process that prints its figures as a JSON object, on its last line.
pub struct Entrant {
    name: String,
    command: Command,
    /// The folder or file that it loads from.
    root: PathBuf,
    is_cold: bool,
    most_rounds: usize,
}

impl Entrant {
    pub fn new(
        name: &str,
        root: &Path,
        program: &Path,
        arguments: &[&str],
        open_files: Option<u32>,
    ) -> Self {
        let limit = open_files.map_or("$(ulimit -Hn)".to_owned(), |limit| limit.to_string());
        let mut command = Command::new("sh");
        command
            .arg("-c")
            .arg(format!("ulimit -n {limit} && exec \"$@\""))
            .arg("sh")
            .arg(program)
            .args(arguments);
        command.stderr(Stdio::inherit());
        let (name, root) = (name.to_owned(), root.to_owned());
        Self { name, command, root, is_cold: false, most_rounds: usize::MAX }
    }

    /// Has glibc's `malloc` use huge pages, which is the most that a peer's user can do for it.
    pub fn on_huge_pages(mut self) -> Self {
        self.command.env("GLIBC_TUNABLES", "glibc.malloc.hugetlb=1");
        self
    }

    /// As on a system that has none.
    pub fn without_huge_pages(mut self) -> Self {
        // SAFETY: this is one system call, which touches no memory.
        let refuse = || match unsafe { libc::prctl(libc::PR_SET_THP_DISABLE, 1, 0, 0, 0) } {
            0 => Ok(()),
            _ => Err(std::io::Error::last_os_error()),
        };
        // SAFETY: it neither allocates nor locks.
        unsafe { self.command.pre_exec(refuse) };
        self
    }

    /// Whether its files' content is dropped from the system's cache before each run.
    pub fn cold(self, is_cold: bool) -> Self {
        Self { is_cold, ..self }
    }

    /// Leaves it out of the later rounds.
    pub fn at_most_rounds(self, most_rounds: usize) -> Self {
        Self { most_rounds, ..self }
    }

    pub fn run(&mut self) -> Figures {
        each_file(&self.root, if self.is_cold { chill } else { warm });
        wake_memory();
        let started = Instant::now();
        let output = self.command.output().unwrap();
        let process_ms = milliseconds(started);
        assert!(output.status.success(), "{} failed", self.name);
        let last_line = str::from_utf8(&output.stdout).unwrap().lines().last().unwrap();
        let printed: BTreeMap<String, serde_json::Value> = serde_json::from_str(last_line).unwrap();
        let numbers = printed.into_iter().filter_map(|(name, value)| Some((name, value.as_f64()?)));
        numbers.chain([("process ms".to_owned(), process_ms)]).collect()
    }
}

/// Each entrant's name and its figures from every round.
pub struct Results(pub Vec<(String, Vec<Figures>)>);

/// One round that is not counted warms up the machine, unless the work is so long that it has one round.
pub fn race(mut entrants: Vec<Entrant>, rounds: usize) -> Results {
    if rounds > 1 {
        take_turns(&mut entrants, 1);
    }
    take_turns(&mut entrants, rounds)
}

/// A race in which every round counts.
pub fn take_turns(entrants: &mut [Entrant], rounds: usize) -> Results {
    let mut results: Vec<_> =
        entrants.iter().map(|entrant| (entrant.name.clone(), Vec::new())).collect();
    for round in 0..rounds {
        for turn in 0..entrants.len() {
            // Each round starts one entrant later, so that none always goes first.
            let place = (turn + round) % entrants.len();
            if round < entrants[place].most_rounds {
                results[place].1.push(entrants[place].run());
            }
        }
    }
    Results(results)
}

impl Results {
    /// One figure from every round, lowest first.
    pub fn sorted(&self, entrant: &str, figure: &str) -> Vec<f64> {
        let rounds = &self.0.iter().find(|(name, _)| name == entrant).unwrap().1;
        let mut values: Vec<_> =
            rounds.iter().filter_map(|figures| figures.get(figure).copied()).collect();
        values.sort_by(f64::total_cmp);
        values
    }

    pub fn median(&self, entrant: &str, figure: &str) -> f64 {
        let values = self.sorted(entrant, figure);
        values[values.len() / 2]
    }

    /// Whether any entrant's name starts with `prefix`.
    pub fn has(&self, prefix: &str) -> bool {
        self.0.iter().any(|(name, _)| name.starts_with(prefix))
    }

    /// The lowest median among the entrants whose names start with `prefix`.
    pub fn best(&self, prefix: &str, figure: &str) -> f64 {
        let names = self.0.iter().map(|(name, _)| name).filter(|name| name.starts_with(prefix));
        names.map(|name| self.median(name, figure)).min_by(f64::total_cmp).unwrap()
    }
}

/// Some hosts drop idle pages within minutes, and whoever came next would pay for the disk.
fn warm(mut file: fs::File) {
    _ = std::io::copy(&mut file, &mut std::io::sink());
}

/// A virtual machine hands free pages to its host within seconds, and taking them back costs three
/// times as much as the fastest entrant's work. Only one that followed a large process would be spared.
fn wake_memory() {
    const LEN: usize = 1 << 30;
    let (access, flags) =
        (libc::PROT_READ | libc::PROT_WRITE, libc::MAP_PRIVATE | libc::MAP_ANONYMOUS);
    // SAFETY: the mapping is new, and nothing else refers to it.
    unsafe {
        let start = libc::mmap(std::ptr::null_mut(), LEN, access, flags, -1, 0);
        assert_ne!(start, libc::MAP_FAILED);
        libc::madvise(start, LEN, libc::MADV_HUGEPAGE);
        libc::madvise(start, LEN, libc::MADV_POPULATE_WRITE);
        libc::munmap(start, LEN);
    }
}

fn chill(file: fs::File) {
    file.sync_data().unwrap();
    // SAFETY: the file is open.
    assert_eq!(
        unsafe { libc::posix_fadvise(file.as_raw_fd(), 0, 0, libc::POSIX_FADV_DONTNEED) },
        0
    );
}

fn each_file(root: &Path, act: fn(fs::File)) {
    let walk = walkdir::WalkDir::new(root).follow_links(true).into_iter().flatten();
    let files: Vec<_> =
        walk.filter(|entry| entry.file_type().is_file()).map(|entry| entry.into_path()).collect();
    std::thread::scope(|scope| {
        for share in files.chunks(files.len().div_ceil(16)) {
            scope.spawn(move || share.iter().flat_map(fs::File::open).for_each(act));
        }
    });
}
