//! What is compared with what, and the target for each.

use std::path::{Path, PathBuf};

use clap::ValueEnum;

use crate::data;
use crate::race::{Entrant, race};
use crate::report::{Targets, print_figures};

const SUTLER: &str = "Sutler";
const AM: &str = "assets_manager";
const AM_HOT: &str = "assets_manager, hot reload";
const BEVY: &str = "bevy_asset";

#[derive(Clone, Copy, ValueEnum)]
pub enum Suite {
    /// A real game's images as RGBA8, on all cores
    Images,
    /// One urgent image behind a long queue
    Urgent,
    /// Reading loaded assets, and asking again by path
    Access,
    /// Very many small files at once
    Many,
}

#[derive(clap::Args)]
pub struct Setup {
    /// SuperTux's data folder
    #[arg(long)]
    game: PathBuf,
    /// Where generated files are kept
    #[arg(long)]
    data: PathBuf,
    /// The `sutler` command
    #[arg(long)]
    sutler: PathBuf,
    #[arg(long, default_value_t = 7)]
    rounds: usize,
    /// Leave Bevy out of the small-file suites, where it takes most of the time and sets no target
    #[arg(long)]
    quick: bool,
}

pub fn compare(setup: &Setup, chosen: &[Suite]) {
    let mut targets = Targets::default();
    for suite in if chosen.is_empty() { Suite::value_variants() } else { chosen } {
        let run = match suite {
            Suite::Images => images,
            Suite::Urgent => urgent,
            Suite::Access => access,
            Suite::Many => many,
        };
        run(setup, &mut targets);
    }
    if !targets.print() {
        std::process::exit(1);
    }
}

/// Makes entrants, from a name and a contestant, that run one suite on one folder.
fn entrants(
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
        (AM, "assets-manager"),
        (AM_HOT, "assets-manager-hot"),
        (BEVY, "bevy"),
    ];
    all.iter()
        .filter(|(name, _)| !(setup.quick && *name == BEVY))
        .map(|(name, contestant)| entrant(name, contestant))
        .collect()
}

fn images(setup: &Setup, targets: &mut Targets) {
    const COMMAND: &str = "`sutler load`";
    let entrant = entrants("images", &setup.game, 0, None);
    let load =
        ["load", setup.game.to_str().unwrap(), "--only", "*.png", "--only", "*.jpg", "--json"];
    let field = vec![
        entrant(SUTLER, "sutler"),
        Entrant::new(COMMAND, &setup.game, &setup.sutler, &load, None),
        entrant(AM, "assets-manager"),
        entrant("assets_manager, huge pages", "assets-manager").on_huge_pages(),
        entrant(BEVY, "bevy"),
        entrant("bevy_asset, huge pages", "bevy").on_huge_pages(),
    ];
    let results = race(field, setup.rounds);
    print_figures("SuperTux's images", &results, &["ms", "process ms", "loaded", "bytes"]);
    for ours in [SUTLER, COMMAND] {
        for same in ["loaded", "bytes"] {
            assert_eq!(results.median(ours, same), results.median(AM, same), "the work differs");
        }
    }
    let speed = |ours, figure| {
        results.best(AM, figure).min(results.best(BEVY, figure)) / results.median(ours, figure)
    };
    targets.at_least("SuperTux's images: speed ÷ the faster peer's", speed(SUTLER, "ms"), 1.2);
    targets.at_least(
        "The same through `sutler load`, as whole processes",
        speed(COMMAND, "process ms"),
        1.2,
    );
}

fn urgent(setup: &Setup, targets: &mut Targets) {
    let root = data::game_twice(&setup.data, &setup.game);
    let entrant = entrants("urgent", &root, 5000, None);
    let field = vec![
        entrant(SUTLER, "sutler"),
        entrant(BEVY, "bevy"),
        entrant("bevy_asset, huge pages", "bevy").on_huge_pages(),
    ];
    let results = race(field, setup.rounds);
    print_figures("An urgent image behind 5,000", &results, &["ms", "still queued"]);
    targets.at_least(
        "An urgent image: Bevy's wait ÷ ours",
        results.best(BEVY, "ms") / results.median(SUTLER, "ms"),
        100.0,
    );
}

fn access(setup: &Setup, targets: &mut Targets) {
    for (count, label, read_target) in [(1000, "1,000", 1.5), (100_000, "100,000", 1.0)] {
        let root = data::small_files(&setup.data, count);
        let results =
            race(small_file_field(setup, entrants("access", &root, count, None)), setup.rounds);
        print_figures(&format!("{label} assets in use"), &results, &["read ns", "ask ns"]);
        let read = results.median(SUTLER, "read ns") / results.median(AM_HOT, "read ns");
        targets.at_most(
            &format!("Reading one of {label}: time ÷ assets_manager's with hot reload"),
            read,
            read_target,
        );
        let ask = results.median(SUTLER, "ask ns") / results.best(AM, "ask ns");
        targets.at_most(
            &format!("Asking again for one of {label}: time ÷ assets_manager's best"),
            ask,
            1.25,
        );
    }
}

fn many(setup: &Setup, targets: &mut Targets) {
    const MILLION: &str = "Sutler, a million files";
    let [root, million] = [100_000, 1_000_000].map(|count| data::small_files(&setup.data, count));
    let mut field = small_file_field(setup, entrants("many", &root, 100_000, Some(64)));
    field.push(entrants("many", &million, 1_000_000, Some(64))(MILLION, "sutler"));
    let results = race(field, setup.rounds);
    let columns = ["ms", "failed", "resident MB", "bookkeeping bytes", "peak bookkeeping bytes"];
    print_figures("100,000 small files at once, under `ulimit -n 64`", &results, &columns);
    let failed = [SUTLER, MILLION].iter().flat_map(|ours| results.sorted(ours, "failed")).sum();
    targets.at_most("Small files that failed, in all rounds", failed, 0.0);
    targets.at_most(
        "100,000 small files: time ÷ assets_manager's best",
        results.median(SUTLER, "ms") / results.best(AM, "ms"),
        1.0,
    );
    targets.at_most(
        "Bytes of bookkeeping for each",
        results.median(SUTLER, "bookkeeping bytes"),
        400.0,
    );
    for (what, figure) in [("time", "ms"), ("memory", "resident MB")] {
        let ratio = results.median(MILLION, figure) / results.median(SUTLER, figure);
        targets.at_most(&format!("A million assets: {what} ÷ that of 100,000"), ratio, 12.0);
    }
}
