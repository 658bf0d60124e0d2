//! The suites in which Sutler races its peers.

use std::path::Path;

use super::Setup;
use crate::data;
use crate::race::{Entrant, race};
use crate::report::{Targets, print_figures};

const SUTLER: &str = "Sutler";
const HOT: &str = "Sutler, budget and watching";
const ALSO: &str = "… with budget and watching on";
const AM: &str = "assets_manager";
const AM_HOT: &str = "assets_manager, hot reload";
const BEVY: &str = "bevy_asset";

/// Makes entrants, from a name and a contestant, that run one suite on one folder.
pub(super) fn entrants(
    suite: &str,
    root: &Path,
    count: usize,
    open_files: Option<u32>,
) -> impl Fn(&str, &str) -> Entrant {
    move |name, contestant| {
        let arguments = ["measure", contestant, suite, root.to_str().unwrap(), &count.to_string()];
        Entrant::new(name, root, &std::env::current_exe().unwrap(), &arguments, open_files)
    }
}

fn small_file_field(setup: &Setup, entrant: impl Fn(&str, &str) -> Entrant) -> Vec<Entrant> {
    let all = [
        (SUTLER, "sutler"),
        (HOT, "sutler-hot"),
        (AM, "assets-manager"),
        (AM_HOT, "assets-manager-hot"),
        (BEVY, "bevy"),
    ];
    let has_bevy = cfg!(feature = "bevy") && !setup.quick;
    all.iter()
        .filter(|(name, _)| has_bevy || *name != BEVY)
        .map(|(name, contestant)| entrant(name, contestant))
        .collect()
}

pub fn urgent(setup: &Setup, targets: &mut Targets) {
    let root = data::game_twice(&setup.data, &setup.game);
    let entrant = entrants("urgent", &root, 5000, None);
    let field = vec![
        entrant(SUTLER, "sutler"),
        entrant(HOT, "sutler-hot"),
        entrant(BEVY, "bevy"),
        entrant("bevy_asset, huge pages", "bevy").on_huge_pages(),
    ];
    let results = race(field, setup.rounds);
    print_figures("An urgent image behind 5,000", &results, &["ms", "still queued"]);
    for (ours, work) in [(SUTLER, "An urgent image: Bevy's wait ÷ ours"), (HOT, ALSO)] {
        targets.at_least(work, results.best(BEVY, "ms") / results.median(ours, "ms"), 100.0);
    }
}

pub fn access(setup: &Setup, targets: &mut Targets) {
    for (count, label, read_target) in [(1000, "1,000", 1.5), (100_000, "100,000", 1.0)] {
        let root = data::small_files(&setup.data, count);
        let results =
            race(small_file_field(setup, entrants("access", &root, count, None)), setup.rounds);
        print_figures(&format!("{label} assets in use"), &results, &["read ns", "ask ns"]);
        let reading = format!("Reading one of {label}: time ÷ assets_manager's with hot reload");
        for (ours, work) in [(SUTLER, &*reading), (HOT, ALSO)] {
            targets.at_most(
                work,
                results.median(ours, "read ns") / results.median(AM_HOT, "read ns"),
                read_target,
            );
        }
        let asking = format!("Asking again for one of {label}: time ÷ assets_manager's best");
        for (ours, work) in [(SUTLER, &*asking), (HOT, ALSO)] {
            targets.at_most(
                work,
                results.median(ours, "ask ns") / results.best(AM, "ask ns"),
                1.25,
            );
        }
    }
}

pub fn many(setup: &Setup, targets: &mut Targets) {
    const MILLION: &str = "Sutler, a million files";
    const HOT_MILLION: &str = "Sutler, budget and watching, a million files";
    let [root, million] = [100_000, 1_000_000].map(|count| data::small_files(&setup.data, count));
    // Bevy's tasks panic under the limit, and it then never ends.
    let limit = |name: &str| (name != BEVY).then_some(64);
    let mut field = small_file_field(setup, |name, contestant| {
        entrants("many", &root, 100_000, limit(name))(name, contestant)
    });
    let entrant = entrants("many", &million, 1_000_000, Some(64));
    field.extend([entrant(MILLION, "sutler"), entrant(HOT_MILLION, "sutler-hot")]);
    let results = race(field, setup.rounds);
    let columns =
        ["ms", "failed", "resident MB", "code MB", "bookkeeping bytes", "peak bookkeeping bytes"];
    print_figures("100,000 small files at once, under `ulimit -n 64`", &results, &columns);
    let failed = [SUTLER, HOT, MILLION, HOT_MILLION]
        .iter()
        .flat_map(|ours| results.sorted(ours, "failed"))
        .sum();
    targets.at_most("Small files that failed, in all rounds", failed, 0.0);
    targets.at_most(
        "100,000 small files: time ÷ assets_manager's best",
        results.median(SUTLER, "ms") / results.best(AM, "ms"),
        1.0,
    );
    targets.at_most(ALSO, results.median(HOT, "ms") / results.best(AM, "ms"), 1.0);
    targets.at_most(
        "… and ÷ assets_manager's with hot reload",
        results.median(HOT, "ms") / results.median(AM_HOT, "ms"),
        1.0,
    );
    for (ours, work) in [(SUTLER, "Bytes of bookkeeping for each"), (HOT, ALSO)] {
        targets.at_most(work, results.median(ours, "bookkeeping bytes"), 400.0);
    }
    for (what, figure) in [("time", "ms"), ("memory", "resident MB")] {
        let work = format!("A million assets: {what} ÷ that of 100,000");
        for (many, few, work) in [(MILLION, SUTLER, &*work), (HOT_MILLION, HOT, ALSO)] {
            targets.at_most(work, results.median(many, figure) / results.median(few, figure), 12.0);
        }
    }
}
