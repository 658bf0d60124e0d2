//! Fills fresh memory on all cores, from the pool and from the heap. No load that keeps what it
//! decodes can be faster than this.

use std::hint::black_box;
use std::process::ExitCode;

use harness::race::{Entrant, race};
use harness::report::{Targets, print_figures};
use harness::usage::Usage;
use harness::{Figures, cores};
use sutler_vfs::{Buffer, Pool, parallel};

const TOTAL: usize = 400_000_000;
/// The pixels of a small sprite, of a texture and of a background.
const SIDES: [usize; 3] = [72, 512, 2048];
const ROUNDS: usize = 5;

fn main() -> ExitCode {
    let arguments: Vec<_> = std::env::args().skip(1).collect();
    let [source, len] = &arguments[..] else { return compare() };
    let (pool, len) = (Pool::new(), len.parse().unwrap());
    let figures = match source.as_str() {
        "pool" => fill(len, || {
            let mut buffer = pool.allocate(len as u64).unwrap();
            buffer.fill(1);
            buffer.freeze()
        }),
        _ => fill(len, || vec![1; len].into()),
    };
    println!("{}", serde_json::json!(figures));
    ExitCode::SUCCESS
}

fn fill(len: usize, filled_buffer: impl Fn() -> Buffer + Sync) -> Figures {
    let usage = Usage::start();
    let _kept = black_box(parallel::map(cores(), 0..TOTAL / len, |_| filled_buffer()));
    usage.stop(0)
}

fn compare() -> ExitCode {
    let (program, mut targets) = (std::env::current_exe().unwrap(), Targets::default());
    for side in SIDES {
        let len = (4 * side * side).to_string();
        let entrant = |name, source| Entrant::new(name, &program, &program, &[source, &len], None);
        let entrants = vec![
            entrant("Pool, huge pages on", "pool"),
            entrant("Heap, huge pages on", "heap").on_huge_pages(),
            entrant("Pool, huge pages off", "pool").without_huge_pages(),
            entrant("Heap, huge pages off", "heap").without_huge_pages(),
        ];
        let (title, results) = (format!("400 MB as images of {side}²"), race(entrants, ROUNDS));
        print_figures(&title, &results, &["ms", "peak MiB"]);
        for pages in ["huge pages on", "huge pages off"] {
            let ms = |source| results.median(&format!("{source}, {pages}"), "ms");
            let work = format!("{title}, {pages}: times as fast as the heap");
            targets.at_least(&work, ms("Heap") / ms("Pool"), 1.0);
        }
    }
    if targets.print() { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}
