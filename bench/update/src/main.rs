//! Updates through nginx, beside `xdelta3`, `zstd --patch-from` and `curl`. `bench/run` gives it a
//! network of its own, whose loopback it limits.

mod edits;
mod suites;

use std::path::PathBuf;

use clap::{Parser, ValueEnum};
use harness::report::Targets;

#[derive(Clone, Copy, ValueEnum)]
enum Suite {
    /// SuperTux after a week's edits, cooked and plain
    Patches,
    /// 800 bytes in the middle of a 20 MB file
    Insertion,
    /// A first install at 50 MB/s
    Install,
    /// A second machine's build from a cache in SeaweedFS
    Cache,
}

#[derive(Parser)]
enum Command {
    /// Runs the suites and prints each target beside its figure
    Compare {
        /// SuperTux's data folder
        #[arg(long)]
        game: PathBuf,
        /// Where generated files are kept
        #[arg(long)]
        data: PathBuf,
        /// The `sutler` command
        #[arg(long)]
        sutler: PathBuf,
        #[arg(long, default_value_t = 5)]
        rounds: usize,
        suites: Vec<Suite>,
    },
}

fn main() {
    let Command::Compare { game, data, sutler, rounds, suites } = Command::parse();
    let (bench, mut targets) =
        (suites::Bench::new(&game, &data, &sutler, rounds), Targets::default());
    for suite in if suites.is_empty() { Suite::value_variants() } else { &suites } {
        [suites::patches, suites::insertion, suites::install, suites::cache][*suite as usize](
            &bench,
            &mut targets,
        );
    }
    drop(bench);
    if !targets.print() {
        std::process::exit(1);
    }
}
