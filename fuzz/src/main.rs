//! Hands libFuzzer the target that `SUTLER_FUZZ` names. `fuzz/run` builds and starts it.

#![no_main]

mod targets;

use std::path::PathBuf;
use std::sync::LazyLock;
use std::{env, fs};

use libfuzzer_sys::{Corpus, fuzz_target};
use targets::{Target, panics};

static TARGET: LazyLock<&Target> = LazyLock::new(|| {
    let name = env::var("SUTLER_FUZZ").unwrap_or_default();
    targets::ALL.iter().find(|target| target.name == name).unwrap_or_else(|| {
        let names: Vec<_> = targets::ALL.iter().map(|target| target.name).collect();
        eprintln!("SUTLER_FUZZ must be one of: {}", names.join(" "));
        std::process::exit(2)
    })
});

fn folder(variable: &str) -> Option<PathBuf> {
    env::var_os(variable).map(PathBuf::from)
}

fn write_seeds() {
    let Some(corpus) = folder("SUTLER_FUZZ_CORPUS") else { return };
    let tested = folder("SUTLER_SEEDS").and_then(|seeds| fs::read_dir(seeds).ok());
    let read = |file: std::io::Result<fs::DirEntry>| fs::read(file.unwrap().path()).unwrap();
    let tested: Vec<_> = tested.into_iter().flatten().map(read).collect();
    for seed in (TARGET.seeds)(&tested) {
        fs::write(corpus.join(format!("seed-{:.16}", blake3::hash(&seed).to_hex())), seed).unwrap();
    }
}

// With a folder for findings, the run keeps an input for each place that panics, and goes on.
fuzz_target!(init: write_seeds(), |input: &[u8]| -> Corpus {
    let Err(panic) = panics::watch(|| (TARGET.run)(input)) else { return Corpus::Keep };
    let Some(findings) = folder("SUTLER_FUZZ_FINDINGS") else {
        eprintln!("{panic}");
        std::process::abort()
    };
    let place = panic.lines().next().unwrap_or_default();
    let file = findings.join(format!("panic-{:.8}", blake3::hash(place.as_bytes()).to_hex()));
    if !file.exists() {
        eprintln!("{}: {panic}", file.display());
        fs::write(file, input).unwrap();
    }
    Corpus::Reject
});
