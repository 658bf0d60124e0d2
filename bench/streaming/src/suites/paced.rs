//! The suites that run at 60 frames a second, in which Sutler is alone.

use harness::race::{Results, race};
use harness::report::{Targets, print_figures};

use super::entrants::{Entrants, Pages};
use super::{judge_bytes, loading};
use crate::game::{BUDGET, TIME_SLICE_MS, mebibytes};

const MEMORY: [&str; 4] = ["device peak MiB", "peak MiB", "MB uploaded", "faults a MB"];
const DELAYS: [&str; 5] =
    ["misses", "% of misses met", "median delay ms", "p95 delay ms", "% of the worst view"];
const FRAMES: [&str; 3] = ["median frame ms", "p99 frame ms", "worst frame ms"];

pub fn flight(entrants: &Entrants, rounds: usize, targets: &mut Targets) {
    let flights = Pages::BOTH.map(|pages| entrants.sutler("the flight", "flight", pages));
    let results = race(flights.into(), rounds);
    print_flights(&results, &["MB read", "read calls", "MB wanted", "MB missed", "MB under LRU"]);
    for (name, _) in &results.0 {
        judge_flight(&results, name, targets);
        judge_bytes(&results, name, ["MB read", "MB under LRU"], targets);
    }
}

pub fn server(entrants: &Entrants, rounds: usize, targets: &mut Targets) {
    let entrant = |name, line| entrants.sutler(name, line, Pages::Small);
    let starts = vec![
        entrant("the coarse levels from a server", "drawable --server"),
        entrant("the first view from a server", "sharp --server"),
    ];
    let served = ["MB served", "requests", "MB wanted"];
    let results = race(starts, rounds);
    print_figures("From a server", &results, &[&["ms"], &served[..]].concat());
    judge_bytes(&results, &results.0[1].0, ["MB served", "MB wanted"], targets);

    let results = race(vec![entrant("the flight from a server", "flight --server")], rounds);
    print_flights(&results, &served);
    let name = &results.0[0].0;
    judge_flight(&results, name, targets);
    judge_bytes(&results, name, ["MB served", "MB wanted"], targets);
}

pub fn frames(entrants: &Entrants, rounds: usize, targets: &mut Targets) {
    let runs = [
        ("20,000 textures", "frames", Pages::Huge),
        ("20,000 textures", "frames", Pages::Small),
        ("20,000 textures and jumps", "jumps", Pages::Small),
        ("200,000 textures", "frames --textures 200000", Pages::Small),
    ];
    let results = race(runs.map(|run| entrants.sutler(run.0, run.1, run.2)).into(), rounds);
    let columns =
        [&FRAMES[..], &["budget MiB", "device peak MiB", "peak MiB", "processor ms"]].concat();
    print_figures("Every texture reported in each frame", &results, &columns);
    for (name, _) in results.0.iter().filter(|(name, _)| name.contains("20,000")) {
        let ms = results.median(name, "p99 frame ms");
        targets.at_most(&format!("{name}: 99% of frames, ms"), ms, TIME_SLICE_MS + 1.0);
    }
}

pub fn wgpu(entrants: &Entrants, rounds: usize) {
    let entrant = |work| entrants.sutler(work, &format!("{work} --wgpu"), Pages::Small);
    let results = race(["drawable", "sharp", "pinned"].map(entrant).into(), rounds);
    print_figures("From the start, on wgpu", &results, &loading::COLUMNS);
    let results = race(vec![entrant("flight")], rounds);
    print_figures("The flight on wgpu", &results, &[&DELAYS[..], &FRAMES, &["peak MiB"]].concat());
}

fn print_flights(results: &Results, bytes: &[&str]) {
    print_figures("The flight's memory and bytes", results, &[&MEMORY, bytes].concat());
    print_figures("The flight's delays and frames", results, &[&DELAYS[..], &FRAMES].concat());
}

/// Limits on memory hold for every round.
fn judge_flight(results: &Results, name: &str, targets: &mut Targets) {
    let most = |figure| results.sorted(name, figure).pop().unwrap();
    let work = |what| format!("{name}: {what}");
    targets.at_most(&work("video memory, MiB"), most("device peak MiB"), mebibytes(BUDGET));
    targets.at_most(&work("main memory, MiB"), most("peak MiB"), 96.0);
    for (what, figure) in [
        ("% of missing levels that come within 250 ms", "% of misses met"),
        ("% of the view that has not waited longer, in the worst frame", "% of the worst view"),
    ] {
        targets.at_least(&work(what), results.median(name, figure), 95.0);
    }
}
