//! The suites in which no peer can take part.

use std::path::Path;

use super::Setup;
use crate::data;
use crate::race::{Entrant, Results, race};
use crate::report::{Targets, print_figures};

const SUTLER: &str = "Sutler";
/// For work that takes up to a minute.
const FEW_ROUNDS: usize = 3;

fn entrant(name: &str, work: &str, root: &Path, count: usize) -> Entrant {
    let arguments = ["solo", work, root.to_str().unwrap(), &count.to_string()];
    Entrant::new(name, root, &std::env::current_exe().unwrap(), &arguments, None)
}

fn run(title: &str, entrant: Entrant, rounds: usize, columns: &[&str]) -> Results {
    let results = race(vec![entrant], rounds);
    print_figures(title, &results, columns);
    results
}

fn worst(results: &Results, figure: &str) -> f64 {
    results.sorted(SUTLER, figure).pop().unwrap()
}

pub fn memory(setup: &Setup, targets: &mut Targets) {
    let work = |work, count| entrant(SUTLER, work, &setup.game, count);
    let title = "SuperTux's images through a 64 MiB budget";
    let results = run(
        title,
        work("through-budget", 0),
        setup.rounds,
        &["ms", "loaded MB", "peak resident MiB"],
    );
    targets.at_most(
        &format!("{title}: peak resident MiB, worst round"),
        worst(&results, "peak resident MiB"),
        128.0,
    );

    let title = "Load all, release a random 90%, clean up";
    let results = run(
        title,
        work("release-most", 0),
        setup.rounds,
        &["held MiB", "resident MiB", "share of the limit"],
    );
    targets.at_most(
        &format!("{title}: resident ÷ (1.5 × held + 16 MiB), worst round"),
        worst(&results, "share of the limit"),
        1.0,
    );

    let title = "A million request, reload and release cycles";
    let results = run(
        title,
        work("cycles", 1_000_000),
        1,
        &["MiB after a tenth", "MiB at the end", "evictions"],
    );
    let growth = worst(&results, "MiB at the end") - worst(&results, "MiB after a tenth");
    targets.at_most(&format!("{title}: MiB of growth after the first tenth"), growth, 1.0);
}

pub fn frames(setup: &Setup, targets: &mut Targets) {
    let (title, root) = ("`update()` with 100,000 assets", data::small_files(&setup.data, 100_000));
    let columns = [
        "median µs",
        "99.9th percentile µs",
        "the same of a 50 µs spin",
        "worst µs",
        "in memory",
        "evictions",
        "reloads",
    ];
    let results = run(
        title,
        entrant(SUTLER, "frames", &root, 100_000),
        setup.rounds.min(FEW_ROUNDS),
        &columns,
    );
    let percent = results.median(SUTLER, "99.9th percentile µs") * 60.0 / 1e4;
    targets.at_most(&format!("{title}: 99.9th percentile, % of a 60 Hz frame"), percent, 3.0);
}

pub fn strategies(setup: &Setup, targets: &mut Targets) {
    let title = "The default's reload cost ÷ LRU's";
    let results = run(
        title,
        entrant(SUTLER, "strategies", &setup.game, 5),
        setup.rounds.min(FEW_ROUNDS),
        &["hub", "loop", "straight", "budget MB"],
    );
    for (play, target) in [("hub", 0.75), ("loop", 0.3), ("straight", 1.1)] {
        targets.at_most(&format!("{title}: {play}"), results.median(SUTLER, play), target);
    }
}

pub fn prefetch(setup: &Setup, targets: &mut Targets) {
    const WITHOUT: &str = "No prefetch";
    let learners = [("Learned from one playthrough", 1), ("Learned from three", 3)];
    let mut field = vec![entrant(WITHOUT, "unaided", &setup.game, 0)];
    field.extend(learners.map(|(name, count)| entrant(name, "prefetched", &setup.game, count)));
    let results = race(field, 1);
    let columns = [
        "waiting ms",
        "whole change ms",
        "changes",
        "asks",
        "misses",
        "guesses used",
        "guesses wasted",
        "peak MB",
    ];
    print_figures("Waiting at level changes on straight play", &results, &columns);
    for (name, _) in learners {
        let saved =
            1.0 - results.median(name, "waiting ms") / results.median(WITHOUT, "waiting ms");
        targets.at_least(&format!("{name}: % less waiting"), 100.0 * saved, 80.0);
    }
}

pub fn saves(setup: &Setup, targets: &mut Targets) {
    let title = "From saving an image to its new texture";
    let results =
        run(title, entrant(SUTLER, "saves", &setup.game, 40), 1, &["median ms", "worst ms"]);
    targets.at_most(&format!("{title}: ms, worst of 40"), worst(&results, "worst ms"), 100.0);
}
