//! Loads every asset in a folder or a pack, and prints what it found. With no argument, it loads
//! the sample game.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::process::ExitCode;
use std::time::Instant;

use sutler::{Assets, Status};

const SAMPLE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../sutler-cli/sample");

fn main() -> sutler::Result<ExitCode> {
    let source = std::env::args_os().nth(1).map_or(SAMPLE.into(), PathBuf::from);
    let started = Instant::now();
    let assets = Assets::open(source)?;

    // A game would draw frames and show `progress()` here, where this waits.
    let group = assets.group("**");
    let outcome = group.wait();
    let elapsed = started.elapsed();

    let mut totals = BTreeMap::<_, (usize, u64)>::new();
    for asset in group.members().iter().filter(|asset| asset.status() != Status::Failed) {
        let (count, bytes) = totals.entry(asset.kind()).or_default();
        *count += 1;
        *bytes += asset.memory_size();
    }
    for (kind, (count, bytes)) in totals {
        println!("{kind:<10} {count:>6} loaded {bytes:>12} bytes");
    }
    for error in group.errors() {
        eprintln!("error: {error}");
    }
    println!("in {elapsed:.1?}");
    Ok(if outcome.is_ok() { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}
