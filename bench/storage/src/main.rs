//! The file system beside the `zip` crate, plain SQLite, PhysicsFS and loose files.

mod data;
mod heap;
mod measure;
mod physfs;
mod readers;
mod sqlite;
mod suites;

use std::path::PathBuf;

use clap::Parser;

#[derive(Parser)]
enum Command {
    /// Runs the suites and prints each target beside its figure
    Compare {
        #[command(flatten)]
        setup: suites::Setup,
        suites: Vec<suites::Suite>,
    },
    /// Takes one measurement and prints its figures as JSON
    #[command(subcommand)]
    Measure(measure::Work),
    /// Writes one of the generated libraries, to measure or profile it alone
    Generate { data: PathBuf, count: usize, size: usize, extension: String },
}

fn main() {
    match Command::parse() {
        Command::Compare { setup, suites } => suites::compare(&setup, &suites),
        Command::Measure(work) => println!("{}", serde_json::json!(work.measure())),
        Command::Generate { data, count, size, extension } => {
            println!("{}", data::library(&data, count, size, &extension).display())
        }
    }
}
