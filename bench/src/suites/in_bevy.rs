//! SuperTux's images in a Bevy app: from a cooked pack, and from Bevy's own folder source.

use super::Setup;
use super::building::{builder, project};
use super::with_peers::entrants;
use crate::race::race;
use crate::report::{Targets, print_figures};

const PACK: &str = "Cooked pack";
const FOLDER: &str = "Bevy's folder source";

pub fn images(setup: &Setup, targets: &mut Targets) {
    let (project, pack) = (project(setup), setup.data.join("cooked/game.pak"));
    builder(setup, &project, &pack).run();
    let field = [(PACK, &pack), (FOLDER, &project)].into_iter().flat_map(|(name, root)| {
        let entrant = entrants("bevy", root, 0, None);
        [entrant(name, "bevy"), entrant(&format!("{name}, huge pages"), "bevy").on_huge_pages()]
    });
    let results = race(field.collect(), setup.rounds);
    print_figures("Images in a Bevy app", &results, &["ms", "process ms", "loaded", "bytes"]);
    for figure in ["loaded", "bytes"] {
        assert_eq!(
            results.median(PACK, figure),
            results.median(FOLDER, figure),
            "the work differs"
        );
    }
    let speed = results.median(FOLDER, "ms") / results.median(PACK, "ms");
    targets.at_least("A Bevy app: speed from a cooked pack ÷ from its folder", speed, 3.0);
    let speed = results.best(FOLDER, "ms") / results.best(PACK, "ms");
    targets.at_least("… each with its better `malloc`", speed, 3.0);
}
