//! The `sutler` command: it parses arguments and prints, and leaves the work to the libraries.

mod failure;
mod inspect;
mod load;
mod output;
mod preview;
mod progress;
mod replay;
mod size;
mod sources;

use std::process::ExitCode;

use clap::{Parser, Subcommand};

/// Loads and inspects a game's assets, and tunes their cache.
#[derive(Parser)]
#[command(name = "sutler", version)]
struct Arguments {
    #[command(subcommand)]
    command: Command,

    /// Print one JSON object a line; a summary is the last
    #[arg(long, global = true)]
    json: bool,
}

#[derive(Subcommand)]
enum Command {
    Load(load::Load),
    Inspect(inspect::Inspect),
    Replay(replay::Replay),
}

fn main() -> ExitCode {
    let Arguments { command, json } = Arguments::parse();
    output::show_warnings();
    let outcome = match command {
        Command::Load(load) => load.run(json),
        Command::Inspect(inspect) => inspect.run(json),
        Command::Replay(replay) => replay.run(json),
    };
    outcome.map_or_else(failure::Failure::report, |()| ExitCode::SUCCESS)
}
