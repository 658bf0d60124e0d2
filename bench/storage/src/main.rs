//! The file system beside the `zip` crate, plain SQLite, PhysicsFS and loose files.

mod data;
mod heap;
mod measure;
mod physfs;
mod readers;
mod suites;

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
}

fn main() {
    match Command::parse() {
        Command::Compare { setup, suites } => suites::compare(&setup, &suites),
        Command::Measure(work) => println!("{}", serde_json::json!(work.measure())),
    }
}
