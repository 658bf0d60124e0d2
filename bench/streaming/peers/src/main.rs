//! The peers of `streaming-bench`. Each loads KTX2 files, gives them to a null device and frees them.

mod assets_manager;
mod bevy;

use std::path::PathBuf;

use clap::{Parser, ValueEnum};

#[derive(Clone, Copy, ValueEnum)]
enum Peer {
    Bevy,
    AssetsManager,
}

#[derive(Parser)]
struct Options {
    peer: Peer,
    /// The folder of KTX2 files
    folder: PathBuf,
    /// A file with a line for each one to load
    list: PathBuf,
    /// Has `malloc` keep what is freed, so that few fresh pages are touched
    #[arg(long)]
    keep_memory: bool,
    /// The most loads that Bevy is given at once
    #[arg(long, default_value_t = usize::MAX)]
    in_flight: usize,
}

fn main() {
    let options = Options::parse();
    let list = std::fs::read_to_string(&options.list).unwrap();
    let files: Vec<_> = list.lines().collect();
    if options.keep_memory {
        keep_memory();
    }
    let figures = match options.peer {
        Peer::Bevy => bevy::load(&options.folder, &files, options.in_flight),
        Peer::AssetsManager => assets_manager::load(&options.folder, &files),
    };
    println!("{}", serde_json::json!(figures));
}

fn keep_memory() {
    let settings = [
        (libc::M_MMAP_THRESHOLD, 32 << 20),
        (libc::M_TRIM_THRESHOLD, 1 << 30),
        (libc::M_TOP_PAD, 64 << 20),
    ];
    for (setting, bytes) in settings {
        // SAFETY: no other thread has started.
        assert_eq!(unsafe { libc::mallopt(setting, bytes) }, 1);
    }
}
