//! Updates through nginx, beside `xdelta3`, `zstd --patch-from` and `curl`. `bench/run` gives it a
//! network of its own, whose loopback it limits.

mod edits;
mod speed;
mod steam;
mod studio;
mod suites;

use std::path::PathBuf;

use clap::{Parser, ValueEnum};
use harness::report::Targets;
use studio::Studio;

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
        #[command(flatten)]
        common: Common,
        suites: Vec<Suite>,
    },
    /// Counts the chunks of a megabyte that a week's edits change in each game's pack
    Steam {
        #[command(flatten)]
        common: Common,
        /// Builds the games, instead of packing their source files
        #[arg(long)]
        cook: bool,
        /// Each game's data folder
        #[arg(required = true)]
        games: Vec<PathBuf>,
    },
    /// Times `pack`, `publish` and `update` on a game and on tiny files, and ages an install
    Speed {
        /// A game's data folder
        #[arg(long)]
        game: PathBuf,
        #[command(flatten)]
        common: Common,
        works: Vec<speed::Work>,
    },
}

#[derive(clap::Args)]
struct Common {
    /// Where generated files are kept
    #[arg(long)]
    data: PathBuf,
    /// The `sutler` command
    #[arg(long)]
    sutler: PathBuf,
    #[arg(long, default_value_t = 5)]
    rounds: usize,
}

fn or_all<T: ValueEnum>(named: &[T]) -> &[T] {
    if named.is_empty() { T::value_variants() } else { named }
}

fn main() {
    let mut targets = Targets::default();
    match Command::parse() {
        Command::Compare { game, common: Common { data, sutler, rounds }, suites } => {
            let bench = suites::Bench::new(&game, &data, &sutler, rounds);
            let all = [suites::patches, suites::insertion, suites::install, suites::cache];
            for &suite in or_all(&suites) {
                all[suite as usize](&bench, &mut targets);
            }
        }
        Command::Steam { common, cook, games } => {
            let studio = Studio::new(common.data.join("steam"), &common.sutler);
            steam::compare(&studio, &games, cook, &mut targets);
        }
        Command::Speed { game, common: Common { data, sutler, rounds }, works } => {
            let speed = speed::Speed::new(&data, &sutler, &game, rounds);
            for &work in or_all(&works) {
                speed.run(work, &mut targets);
            }
        }
    }
    if !targets.print() {
        std::process::exit(1);
    }
}
