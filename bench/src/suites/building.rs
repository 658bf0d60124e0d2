//! SuperTux's images as a project, built whole and built again.

use std::fs;
use std::path::{Path, PathBuf};

use super::Setup;
use crate::data;
use crate::race::{Entrant, Results};
use crate::report::{Targets, print_figures};

/// A copy of the images alone.
pub(super) fn project(setup: &Setup) -> PathBuf {
    let root = setup.data.join("project");
    for path in data::images(&setup.game) {
        fs::create_dir_all(root.join(&path).parent().unwrap()).unwrap();
        fs::copy(setup.game.join(&path), root.join(&path)).unwrap();
    }
    root
}

pub(super) fn builder(setup: &Setup, project: &Path, pack: &Path) -> Entrant {
    let cache = pack.with_file_name("cache");
    let [project_name, pack, cache] = [project, pack, &cache].map(|path| path.to_str().unwrap());
    let arguments = ["build", project_name, "-o", pack, "--cache", cache, "--json"];
    Entrant::new("build", project, &setup.sutler, &arguments, None)
}

pub fn images(setup: &Setup, targets: &mut Targets) {
    let (project, output) = (project(setup), setup.data.join("built"));
    let mut builder = builder(setup, &project, &output.join("game.pak"));
    let edited = project.join(data::backlog_and_urgent(&project, 0).1);
    let mut results = Results(
        ["Everything", "Nothing changed", "One image edited"]
            .map(|name| (name.into(), Vec::new()))
            .into(),
    );
    for _ in 0..setup.rounds.min(3) {
        _ = fs::remove_dir_all(&output);
        results.0[0].1.push(builder.run());
        results.0[1].1.push(builder.run());
        let mut image = image::open(&edited).unwrap();
        image.invert();
        image.save(&edited).unwrap();
        results.0[2].1.push(builder.run());
    }
    print_figures("Building SuperTux's images", &results, &["process ms", "cooked", "reused"]);
    let share = results.median("Nothing changed", "process ms")
        / results.median("Everything", "process ms");
    targets.at_most("A build with nothing changed, % of a full one", share * 100.0, 2.0);
    targets.at_most(
        "Images cooked after one edit",
        results.median("One image edited", "cooked"),
        1.0,
    );
}
