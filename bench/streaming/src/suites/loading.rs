//! The suites that have peers. They are one race, as all three are judged by the same runs of Bevy.

use harness::cores;
use harness::race::{Entrant, Results, race};
use harness::report::{Targets, print_figures};

use super::entrants::{Entrants, Pages};
use super::{Options, Suite, judge_bytes};
use crate::catalog::Entry;
use crate::loading::first_view;

const DRAWABLE: &str = "Sutler, until all can be drawn";
const SHARP: &str = "Sutler, until the first view is sharp";
const EVERYTHING: &str = "Sutler, every level";
const BEVY: &str = "Bevy, every level";
const ASSETS_MANAGER: &str = "assets_manager, every level";

/// With few loads in flight, Bevy uses their memory again.
const BEVY_32: &str = "bevy --keep-memory --in-flight 32";
const BEVY_128: &str = "bevy --keep-memory --in-flight 128";

pub const COLUMNS: [&str; 7] =
    ["ms", "processor ms", "MB uploaded", "MB read", "read calls", "faults a MB", "peak MiB"];

pub fn run(entrants: &Entrants, catalog: &[Entry], options: &Options, targets: &mut Targets) {
    let mut all = Vec::new();
    for pages in Pages::BOTH {
        let ours = sutler(entrants, options, pages);
        if ours.is_empty() {
            return;
        }
        all.extend(ours);
        if !options.alone {
            all.extend(peers(entrants, catalog, options, pages));
        }
    }
    let results = race(all, options.rounds);
    print_figures("From the start", &results, &[&COLUMNS[..], &["MB wanted"]].concat());
    if options.wants(Suite::Sharp) {
        let name = Pages::Small.name(SHARP);
        targets.at_most("Textures left blurred", results.median(&name, "left blurred"), 0.0);
        judge_bytes(&results, &name, ["MB read", "MB wanted"], targets);
    }
    if !options.alone {
        for pages in Pages::BOTH {
            judge(&results, options, pages, targets);
        }
    }
    let bytes: u64 = catalog.iter().map(|entry| entry.bytes_from(0)).sum();
    for (name, _) in results.0.iter().filter(|(name, _)| name.contains("every level")) {
        assert_eq!((results.median(name, "MB uploaded") * 1e6).round(), bytes as f64, "{name}");
    }
}

fn sutler(entrants: &Entrants, options: &Options, pages: Pages) -> Vec<Entrant> {
    let whole = format!("whole --threads {}", cores());
    let runs = [
        (Suite::Drawable, DRAWABLE.to_owned(), "drawable"),
        (Suite::Sharp, SHARP.to_owned(), "sharp"),
        (Suite::Everything, format!("{EVERYTHING}, streamed"), "pinned"),
        (Suite::Everything, format!("{EVERYTHING}, requested whole"), &whole),
    ];
    let runs = runs.iter().filter(|(suite, ..)| options.wants(*suite));
    runs.map(|(_, name, line)| entrants.sutler(name, line, pages)).collect()
}

fn peers(entrants: &Entrants, catalog: &[Entry], options: &Options, pages: Pages) -> Vec<Entrant> {
    let all = entrants.list("all.txt", catalog.iter());
    let mut peers = vec![
        entrants.peer(&format!("{BEVY}, asked for at once"), "bevy", &all, pages),
        entrants.peer(&format!("{BEVY}, 32 at a time"), BEVY_32, &all, pages),
        entrants.peer(&format!("{BEVY}, 128 at a time"), BEVY_128, &all, pages),
    ];
    if options.wants(Suite::Sharp) {
        let in_view = first_view(catalog).into_iter().map(|(index, _)| &catalog[index]);
        let in_view = entrants.list("first-view.txt", in_view);
        peers.push(entrants.peer("Bevy, only the first view's files", BEVY_32, &in_view, pages));
    }
    if options.wants(Suite::Everything) {
        peers.push(entrants.peer(ASSETS_MANAGER, "assets-manager --keep-memory", &all, pages));
    }
    peers
}

/// Each side counts by the best of its settings.
fn judge(results: &Results, options: &Options, pages: Pages, targets: &mut Targets) {
    let ms = |entrant| results.best(&pages.name(entrant), "ms");
    for (suite, work, ours, theirs, times) in [
        (Suite::Drawable, "times sooner drawable than Bevy has loaded", DRAWABLE, BEVY, 20.0),
        (Suite::Sharp, "times sooner sharp than Bevy has loaded", SHARP, BEVY, 5.0),
        (Suite::Everything, "every level, times as fast as Bevy", EVERYTHING, BEVY, 2.0),
        (Suite::Everything, "and as assets_manager", EVERYTHING, ASSETS_MANAGER, 2.0),
    ] {
        if options.wants(suite) {
            targets.at_least(&pages.name(work), ms(theirs) / ms(ours), times);
        }
    }
}
