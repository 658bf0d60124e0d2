//! Sutler beside its peers. Each measurement is a process of its own, so that none inherits
//! another's memory, and the contestants take turns, so that all meet the same noise.

mod contestants;
mod data;
mod games;
mod measure;
mod player;
mod solo;
mod suites;
mod supertux;

use std::path::PathBuf;
use std::process::ExitCode;

use clap::Parser;
use harness::{race, report};

use contestants::{Contestant, ImageLoader};
use report::Targets;
use suites::{Setup, Suite};

#[derive(Parser)]
enum Command {
    /// Runs the suites and prints each target beside its figure
    Compare {
        #[command(flatten)]
        setup: Setup,
        suites: Vec<Suite>,
    },
    /// Loads several games' images beside the peers, and measures their packs
    Games(games::Options),
    /// Takes one measurement and prints its figures as JSON
    Measure { contestant: Contestant, suite: Suite, root: PathBuf, count: usize },
    /// The same, for a game's images, of which `pngs` are PNG files
    Images { loader: ImageLoader, root: PathBuf, pngs: usize },
    /// The same, for work that no peer does
    Solo { work: solo::Work, root: PathBuf, count: usize },
}

fn main() -> ExitCode {
    let figures = match Command::parse() {
        Command::Compare { setup, suites } => {
            return judge(|targets| suites::compare(&setup, &suites, targets));
        }
        Command::Games(options) => return judge(|targets| games::compare(&options, targets)),
        Command::Measure { contestant, suite, root, count } => {
            contestant.measure(suite, &root, count)
        }
        Command::Images { loader, root, pngs } => loader.measure(&root, pngs),
        Command::Solo { work, root, count } => work.measure(&root, count),
    };
    println!("{}", serde_json::json!(figures));
    ExitCode::SUCCESS
}

fn judge(run: impl FnOnce(&mut Targets)) -> ExitCode {
    let mut targets = Targets::default();
    run(&mut targets);
    if targets.print() { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}
