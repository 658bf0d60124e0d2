//! GLB files from source, beside the `gltf` crate reading the same arrays.

use std::path::Path;

use gltf::animation::util::ReadOutputs;
use harness::race::race;
use harness::report::{Targets, print_figures};

use crate::files::{Files, Folders};
use crate::measure;

const SUBCOMMAND: &str = "measure-glb";
const SUTLER: &str = "Sutler";
const PEER: &str = "The gltf crate";
const LOADERS: [(&str, &str); 2] = [(SUTLER, "sutler"), (PEER, "gltf")];
/// Below this size, a file's JSON and the cost of each asset count for more than its arrays.
const LARGE: u64 = 100_000;

#[derive(Clone, Copy, clap::ValueEnum)]
pub enum Loader {
    Sutler,
    Gltf,
}

pub fn compare(setup: &Folders, targets: &mut Targets) {
    for folder in &setup.folders {
        let all = Files::find(folder, "glb").loadable(SUBCOMMAND, &LOADERS.map(|(_, name)| name));
        let small = all.filter(|name| all.size_of(name) < LARGE);
        let large = all.filter(|name| all.size_of(name) >= LARGE);
        for (sizes, files) in [("of any size", &all), ("under 100 kB", &small), ("larger", &large)]
        {
            if files.names.is_empty() {
                continue;
            }
            let name = folder.file_name().unwrap_or_default().display();
            let title = format!("{name}: {} GLB files, {sizes}", files.names.len());
            let entrants = LOADERS.map(|(title, loader)| files.entrant(title, SUBCOMMAND, loader));
            let results = race(entrants.into(), setup.rounds);
            print_figures(&title, &results, measure::COLUMNS);
            let speed = results.median(PEER, "ms") / results.median(SUTLER, "ms");
            targets.at_least(&format!("{title}: times as fast as the gltf crate"), speed, 1.0);
        }
    }
}

pub fn measure(loader: Loader, files: &Files) {
    match loader {
        Loader::Sutler => measure::print_sutler(files),
        Loader::Gltf => {
            measure::print(files, |name| Model::read(&files.root.join(name)), |own| own.vertices);
        }
    }
}

/// What the `gltf` crate gives: the JSON, and the arrays in the types that a `Scene` has.
struct Model {
    _document: gltf::Document,
    _arrays: Arrays,
    vertices: usize,
}

#[derive(Default)]
struct Arrays(Vec<Box<dyn std::any::Any>>);

impl Arrays {
    fn keep<T: 'static>(&mut self, elements: Option<impl Iterator<Item = T>>) {
        if let Some(elements) = elements {
            self.0.push(Box::new(elements.collect::<Vec<_>>()));
        }
    }
}

impl Model {
    fn read(path: &Path) -> Self {
        let file = std::fs::read(path).unwrap();
        // `Gltf::from_slice` would copy the binary chunk, and this only borrows it.
        let glb = gltf::Glb::from_slice(&file).unwrap();
        let root = gltf::json::Root::from_slice(&glb.json).unwrap();
        let document = gltf::Document::from_json(root).unwrap();
        let buffer = |_: gltf::Buffer<'_>| glb.bin.as_deref();
        let (mut arrays, mut vertices) = (Arrays::default(), 0);
        for primitive in document.meshes().flat_map(|mesh| mesh.primitives()) {
            let reader = primitive.reader(buffer);
            vertices += reader.read_positions().map_or(0, |positions| positions.len());
            arrays.keep(reader.read_indices().map(|indices| indices.into_u32()));
            arrays.keep(reader.read_positions());
            arrays.keep(reader.read_normals());
            arrays.keep(reader.read_tangents());
            for uvs in (0..).map_while(|set| reader.read_tex_coords(set)) {
                arrays.keep(Some(uvs.into_f32()));
            }
            arrays.keep(reader.read_colors(0).map(|colors| colors.into_rgba_f32()));
            arrays.keep(reader.read_joints(0).map(|joints| joints.into_u16()));
            arrays.keep(reader.read_weights(0).map(|weights| weights.into_f32()));
            for (positions, normals, tangents) in reader.read_morph_targets() {
                for offsets in [positions, normals, tangents] {
                    arrays.keep(offsets);
                }
            }
        }
        for skin in document.skins() {
            arrays.keep(skin.reader(buffer).read_inverse_bind_matrices());
        }
        for channel in document.animations().flat_map(|animation| animation.channels()) {
            let reader = channel.reader(buffer);
            arrays.keep(reader.read_inputs());
            match reader.read_outputs().unwrap() {
                ReadOutputs::Translations(keys) | ReadOutputs::Scales(keys) => {
                    arrays.keep(Some(keys));
                }
                ReadOutputs::Rotations(keys) => arrays.keep(Some(keys.into_f32())),
                ReadOutputs::MorphTargetWeights(keys) => arrays.keep(Some(keys.into_f32())),
            }
        }
        Self { _document: document, _arrays: arrays, vertices }
    }
}
