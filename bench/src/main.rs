//! Sutler beside its peers. Each measurement is a process of its own, so that none inherits
//! another's memory, and the contestants take turns, so that all meet the same noise.

mod contestants;
mod data;
mod measure;
mod player;
mod solo;
mod suites;
mod supertux;

use std::path::PathBuf;

use clap::Parser;
use harness::{race, report};

use contestants::Contestant;
use suites::{Setup, Suite};

#[derive(Parser)]
enum Command {
    /// Runs the suites and prints each target beside its figure
    Compare {
        #[command(flatten)]
        setup: Setup,
        suites: Vec<Suite>,
    },
    /// Takes one measurement and prints its figures as JSON
    Measure { contestant: Contestant, suite: Suite, root: PathBuf, count: usize },
    /// The same, for work that no peer does
    Solo { work: solo::Work, root: PathBuf, count: usize },
}

fn main() {
    match Command::parse() {
        Command::Compare { setup, suites } => suites::compare(&setup, &suites),
        Command::Measure { contestant, suite, root, count } => {
            let figures = contestant.measure(suite, &root, count);
            println!("{}", serde_json::json!(figures));
        }
        Command::Solo { work, root, count } => {
            println!("{}", serde_json::json!(work.measure(&root, count)))
        }
    }
}
