//! Times a read of a loaded asset from Rust and, by running `read.c`, through the C API.

use std::error::Error;
use std::hint::black_box;
use std::process::{Command, ExitCode};
use std::time::Instant;
use std::{env, fs};

use sutler::{Asset, Assets, Bytes};

type Result<T> = std::result::Result<T, Box<dyn Error>>;

// `read.c` has the same, and reads in the same order.
const ASSETS: usize = 1000;
const FILE_BYTES: usize = 100;
const READS: usize = 1_000_000;
const PASSES: usize = 3;

const ROUNDS: usize = 15;
const TARGET: f64 = 2.0;

fn nanoseconds_in_rust(folder: &str) -> Result<f64> {
    let assets = Assets::open(folder)?;
    let held = (0..ASSETS).map(|number| assets.load(format!("{number}.bin")));
    let held: Vec<Asset<Bytes>> = held.collect::<sutler::Result<_>>()?;
    let mut state = 1u32;
    let mut next = || {
        state = state.wrapping_mul(1_664_525).wrapping_add(1_013_904_223);
        (state >> 8) % ASSETS as u32
    };
    let order: Vec<_> = (0..READS).map(|_| next()).collect();
    let pass = |_| {
        let started = Instant::now();
        let bytes: usize = order.iter().map(|&place| held[place as usize].read().len()).sum();
        assert_eq!(black_box(bytes), READS * FILE_BYTES);
        started.elapsed().as_secs_f64() * 1e9 / READS as f64
    };
    Ok((0..PASSES).map(pass).fold(f64::MAX, f64::min))
}

fn nanoseconds_in(command: &mut Command) -> Result<f64> {
    let output = command.output()?;
    if !output.status.success() {
        return Err(String::from_utf8_lossy(&output.stderr).into());
    }
    Ok(String::from_utf8(output.stdout)?.trim().parse()?)
}

fn median(mut figures: Vec<f64>) -> f64 {
    figures.sort_by(f64::total_cmp);
    figures[figures.len() / 2]
}

fn compare(c_program: &str) -> Result<ExitCode> {
    let folder = tempfile::tempdir()?;
    for number in 0..ASSETS {
        fs::write(folder.path().join(format!("{number}.bin")), [0; FILE_BYTES])?;
    }
    let (mut rust, mut c) = (Vec::new(), Vec::new());
    for _ in 0..ROUNDS {
        rust.push(nanoseconds_in(
            Command::new(env::current_exe()?).arg("read").arg(folder.path()),
        )?);
        c.push(nanoseconds_in(Command::new(c_program).arg(folder.path()))?);
    }
    let (rust, c) = (median(rust), median(c));
    let holds = c / rust <= TARGET;
    println!("Reading one of {ASSETS} assets: {rust:.1} ns from Rust, {c:.1} ns through C");
    println!(
        "C ÷ Rust: {:.2}, at most {TARGET}: {}",
        c / rust,
        if holds { "holds" } else { "MISSED" }
    );
    Ok(if holds { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

fn main() -> Result<ExitCode> {
    match &env::args().skip(1).collect::<Vec<_>>()[..] {
        [verb, c_program] if verb == "compare" => compare(c_program),
        [verb, folder] if verb == "read" => {
            println!("{}", nanoseconds_in_rust(folder)?);
            Ok(ExitCode::SUCCESS)
        }
        _ => Err("run this with `bench/run c`".into()),
    }
}
