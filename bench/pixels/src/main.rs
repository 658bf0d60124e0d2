//! `pixels-bench BUILT GAME...` decodes each game's pixels from tiles and from LZ4: here, in Chromium
//! and, by counting instructions, on aarch64. `BUILT` is the folder that `run.sh` fills.

mod processors;
mod sample;

use std::path::PathBuf;
use std::process::ExitCode;

use harness::report::Targets;

use sample::Sample;

const PROCESSORS: [&str; 4] = ["This one", "wasm with SIMD", "wasm without", "aarch64"];

fn main() -> ExitCode {
    let mut folders = std::env::args_os().skip(1).map(PathBuf::from);
    let (built, mut ratios) = (folders.next().unwrap(), Vec::new());
    println!(
        "Each cell has tiles and LZ4: in GB a second, or on aarch64 in instructions a pixel.\n"
    );
    println!("| Game | Bits a pixel | {} |\n|---|---|---|---|---|---|", PROCESSORS.join(" | "));
    for game in folders {
        let sample = Sample::of(&game);
        let costs = [
            processors::native(&sample),
            processors::chromium(&sample, &built.join("guest+simd128.wasm")),
            processors::chromium(&sample, &built.join("guest-simd128.wasm")),
            processors::aarch64(&sample, &built),
        ];
        let per_pixel = |both: [f64; 2]| both.map(|amount| amount / sample.pixels);
        let speed = |column: usize| costs[column].map(|ms| sample.pixels * 4e-6 / ms);
        let cells = [per_pixel(sample.bits), speed(0), speed(1), speed(2), per_pixel(costs[3])];
        let cells = cells.map(|[tiles, lz4]| format!("{tiles:.1} and {lz4:.1}"));
        println!("| {} | {} |", game.file_name().unwrap().display(), cells.join(" | "));
        ratios.push(costs.map(|[tiles, lz4]| lz4 / tiles));
    }

    let mut targets = Targets::default();
    for (column, processor) in PROCESSORS.into_iter().enumerate() {
        let ratios = Vec::from_iter(ratios.iter().map(|game| game[column]));
        let mean = ratios.iter().product::<f64>().powf(1.0 / ratios.len() as f64);
        let worst = ratios.into_iter().fold(f64::INFINITY, f64::min);
        let work = format!("{processor}: times as fast as LZ4 (the worst game has {worst:.2})");
        targets.at_least(&work, mean, 1.0);
    }
    if targets.print() { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}
