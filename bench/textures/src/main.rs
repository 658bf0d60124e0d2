//! Measures GPU textures: how small, how fast and how exact a build makes them, beside the peers.
//!
//! Builds run through the `sutler` command. Errors are measured here, from the packs.

mod android;
mod bc7;
mod curve;
mod desktop;
mod error;
mod project;
mod unpacking;

use std::path::PathBuf;
use std::process::ExitCode;

use clap::Parser;
use harness::process;
use harness::report::Targets;

#[derive(Parser)]
struct Options {
    /// The `sutler` command
    #[arg(long)]
    sutler: PathBuf,
    /// The command of version 0.1.0, whose BC7 is the baseline
    #[arg(long)]
    released: PathBuf,
    /// Where projects and packs go. What the baselines gave is kept there from run to run.
    #[arg(long)]
    data: PathBuf,
    /// Red Eclipse's data folder
    #[arg(long)]
    red_eclipse: PathBuf,
    /// SuperTuxKart's data folder
    #[arg(long)]
    kart: PathBuf,
    /// Arm's encoder. Give one that is built for AVX2, as Debian's is not.
    #[arg(long, default_value = "astcenc")]
    astcenc: PathBuf,
    /// The command of bc7enc_rdo. Without it, that comparison is left out.
    #[arg(long)]
    bc7enc: Option<PathBuf>,
    /// Runs only the game of this name
    #[arg(long, value_parser = ["red-eclipse", "kart"])]
    game: Option<String>,
    #[arg(value_parser = ["bc7", "desktop", "android"])]
    suites: Vec<String>,
}

fn main() -> ExitCode {
    let (options, mut targets) = (Options::parse(), Targets::default());
    let wants = |suite| options.suites.is_empty() || options.suites.iter().any(|own| own == suite);
    if wants("bc7") {
        bc7::run(&options, &mut targets);
    }
    for (name, folder) in [("red-eclipse", &options.red_eclipse), ("kart", &options.kart)] {
        if options.game.as_ref().is_some_and(|only| only != name) {
            continue;
        }
        if wants("desktop") {
            desktop::run(name, folder, &options, &mut targets);
        }
        if wants("android") {
            android::run(name, folder, &options, &mut targets);
        }
    }
    if targets.print() { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}
