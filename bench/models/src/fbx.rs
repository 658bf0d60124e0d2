//! FBX files from source, beside assimp and beside ufbx alone.

use std::path::Path;

use assimp_peer::{JOIN_VERTICES, LIMIT_JOINTS, NORMALS, TRIANGULATE};
use harness::race::race;
use harness::report::{Targets, print_figures};

use crate::files::{Files, Folders};
use crate::measure;

const SUBCOMMAND: &str = "measure-fbx";
const SUTLER: &str = "Sutler";
const ASSIMP: &str = "assimp";
const UFBX: &str = "ufbx";
const BAKING: &str = "ufbx, with its clips baked";
const LOADERS: [(&str, &str); 4] =
    [(SUTLER, "sutler"), (ASSIMP, "assimp"), (UFBX, "ufbx"), (BAKING, "ufbx-baked")];

#[derive(Clone, Copy, clap::ValueEnum)]
pub enum Loader {
    Sutler,
    /// Indexed triangles with normals and four joints. It is not asked for the tangents that
    /// Sutler makes for some meshes.
    Assimp,
    /// Only the parse, with its default options: polygons with an index for each attribute
    Ufbx,
    /// The same, and the keys that a game can play
    UfbxBaked,
}

pub fn compare(setup: &Folders, targets: &mut Targets) {
    for folder in &setup.folders {
        let files = Files::find(folder, "fbx").loadable(SUBCOMMAND, &LOADERS.map(|(_, name)| name));
        let name = folder.file_name().unwrap_or_default().display();
        let title = format!("{name}: {} FBX files", files.names.len());
        let entrants = LOADERS.map(|(title, loader)| files.entrant(title, SUBCOMMAND, loader));
        let results = race(entrants.into(), setup.rounds);
        print_figures(&title, &results, measure::COLUMNS);
        let [sutler, assimp, ufbx] = [SUTLER, ASSIMP, UFBX].map(|own| results.median(own, "ms"));
        targets.at_least(&format!("{title}: times as fast as assimp"), assimp / sutler, 3.0);
        targets.at_most(&format!("{title}: times the time of ufbx alone"), sutler / ufbx, 1.3);
    }
}

pub fn measure(loader: Loader, files: &Files) {
    match loader {
        Loader::Sutler => measure::print_sutler(files),
        Loader::Assimp => {
            let steps = TRIANGULATE | NORMALS | JOIN_VERTICES | LIMIT_JOINTS;
            let load = |name: &str| assimp_peer::import(&files.root.join(name), steps).unwrap();
            measure::print(files, load, |counts| counts.vertices);
        }
        Loader::Ufbx | Loader::UfbxBaked => {
            let bakes = matches!(loader, Loader::UfbxBaked);
            let load = |name: &str| parse(&files.root.join(name), bakes);
            measure::print(files, load, |(scene, _)| {
                scene.meshes.iter().map(|mesh| mesh.num_vertices).sum()
            });
        }
    }
}

fn parse(path: &Path, bakes: bool) -> (ufbx::SceneRoot, Vec<ufbx::BakedAnimRoot>) {
    let scene = ufbx::load_file(path.to_str().unwrap(), Default::default()).unwrap();
    let stacks = scene.anim_stacks.iter().filter(|_| bakes);
    let clips =
        stacks.map(|stack| ufbx::bake_anim(&scene, &stack.anim, Default::default()).unwrap());
    let clips = clips.collect();
    (scene, clips)
}
