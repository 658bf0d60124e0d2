//! Real models beside the peers. Each suite is a module with two subcommands: one that compares,
//! and a hidden one that it runs for each measurement.

mod cooked;
mod fbx;
mod files;
mod glb;
mod measure;
mod shared;

use std::process::ExitCode;

use clap::Parser;
use harness::report::Targets;

#[derive(Parser)]
enum Command {
    /// Cooks GLB files, beside `gltfpack -cc` and meshoptimizer
    Cooked(cooked::Setup),
    #[command(hide = true)]
    MeasureCooked {
        loader: cooked::Loader,
        #[command(flatten)]
        files: files::Files,
    },
    /// Loads FBX files, beside assimp and ufbx alone
    Fbx(files::Folders),
    #[command(hide = true)]
    MeasureFbx {
        loader: fbx::Loader,
        #[command(flatten)]
        files: files::Files,
    },
    /// Loads GLB files from source, beside the `gltf` crate
    Glb(files::Folders),
    #[command(hide = true)]
    MeasureGlb {
        loader: glb::Loader,
        #[command(flatten)]
        files: files::Files,
    },
    /// Loads, builds and uploads 200 models that embed one image
    Shared,
}

fn main() -> ExitCode {
    match Command::parse() {
        Command::Cooked(setup) => return judge(|targets| cooked::compare(&setup, targets)),
        Command::MeasureCooked { loader, files } => cooked::measure(loader, &files),
        Command::Fbx(folders) => return judge(|targets| fbx::compare(&folders, targets)),
        Command::MeasureFbx { loader, files } => fbx::measure(loader, &files),
        Command::Glb(folders) => return judge(|targets| glb::compare(&folders, targets)),
        Command::MeasureGlb { loader, files } => glb::measure(loader, &files),
        Command::Shared => return judge(shared::compare),
    }
    ExitCode::SUCCESS
}

/// Runs a suite, and prints each of its targets beside the figure.
fn judge(suite: impl FnOnce(&mut Targets)) -> ExitCode {
    let mut targets = Targets::default();
    suite(&mut targets);
    if targets.print() { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}
