//! Scenes beside assimp: real models, and a terrain of up to a million triangles in each format.

mod loaders;
mod suites;
mod terrain;

use std::path::PathBuf;
use std::time::Instant;

use clap::Parser;
use harness::{figures, milliseconds, status_bytes};
use loaders::Loader;

#[derive(Parser)]
enum Command {
    /// Runs the suites and prints each target beside its figure
    Compare(suites::Setup),
    /// Loads files one after another, and prints the figures as JSON
    Measure { loader: Loader, root: PathBuf, files: Vec<String> },
}

fn main() {
    match Command::parse() {
        Command::Compare(setup) => suites::compare(&setup),
        Command::Measure { loader, root, files } => {
            let load = loader.open(&root);
            let (resident, started) = (status_bytes("VmRSS:"), Instant::now());
            let triangles: usize = files.iter().map(|file| load(file).expect(file)).sum();
            let (ms, peak) = (milliseconds(started), (status_bytes("VmHWM:") - resident) / 1e6);
            println!(
                "{}",
                serde_json::json!(figures([
                    ("ms", ms),
                    ("peak MB", peak),
                    ("triangles", triangles as f64)
                ]))
            );
        }
    }
}
