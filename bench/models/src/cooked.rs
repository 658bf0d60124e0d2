//! Cooked packs beside `gltfpack -cc`: the size of the download, and the time to load it.
//!
//! Each model is cooked to the precision that gltfpack gives it, and both are then measured.

mod peer;
mod precision;

use std::fmt::Write;
use std::fs;
use std::path::{Path, PathBuf};
use std::time::Instant;

use harness::race::race;
use harness::report::{Targets, print_figures};
use harness::{figures, milliseconds};
use sutler::Scene;
use sutler_build::Project;

use crate::files::{Files, Folders};
use crate::measure::manager;
use precision::{Errors, Vertices};

const SUBCOMMAND: &str = "measure-cooked";
/// Without these, gltfpack leaves out names, nodes and attributes that a cooked scene has.
/// Missing normals are flat, as glTF asks. Only Sutler stores the tangents that normal maps need.
const SAME_CONTENT: &[&str] = &["-kn", "-km", "-ke", "-kv", "-gn", "1"];
/// From this many vertices, a model's arrays count for more than its nodes and materials.
const LARGE: usize = 2500;

#[derive(clap::Args)]
pub struct Setup {
    #[command(flatten)]
    folders: Folders,
    /// The program, which npm has
    #[arg(long, default_value = "gltfpack")]
    gltfpack: PathBuf,
    /// Where gltfpack's files are kept between runs, and the packs are written
    #[arg(long, default_value = concat!(env!("CARGO_MANIFEST_DIR"), "/../data/cooked"))]
    work: PathBuf,
}

#[derive(Clone, Copy, clap::ValueEnum)]
pub enum Loader {
    Quantized,
    Floats,
    /// gltfpack's file under zstd.
    Download,
    Unzipped,
}

/// A model that gltfpack packs, and that Sutler reads both before and after.
struct Model {
    name: String,
    source: Vertices,
    peer: Errors,
    /// After gltfpack has welded them.
    vertices: usize,
}

pub fn compare(setup: &Setup, targets: &mut Targets) {
    for folder in &setup.folders.folders {
        let title = folder.file_name().unwrap_or_default().display().to_string();
        let (work, sources) = (setup.work.join(&title), Files::find(folder, "glb"));
        let plain = peer::pack(&setup.gltfpack, &sources, &[], &work.join("plain"));
        let same =
            peer::pack(&setup.gltfpack, &plain.in_root(folder), SAME_CONTENT, &work.join("same"));
        let models = models(folder, &same);
        let same = same.filter(|name| models.iter().any(|model| model.name == name));
        let (title, plain) =
            (format!("{title}: {} models", models.len()), same.in_root(&plain.root));
        let project = ModelProject::new(folder, &models, work);
        let desktop = project.build("desktop", "lods = 0", true);
        let packs = [
            ("`desktop`, no levels of detail", true, desktop.clone()),
            ("`web`, no levels of detail", true, project.build("web", "lods = 0", true)),
            ("`desktop`", false, project.build("desktop", "", true)),
            ("`web`", false, project.build("web", "", true)),
            ("`web`, with its default errors", false, project.build("web", "", false)),
        ];
        let peer_size = peer::download_size(&same);
        println!("\n### {title}: the download\n\n| | Bytes | Against gltfpack |\n|---|---|---|");
        let row = |name: &str, size: u64| {
            println!("| {name} | {size} | {:.3} |", size as f64 / peer_size as f64);
        };
        row(&format!("`gltfpack -cc {}`, zstd -19", SAME_CONTENT.join(" ")), peer_size);
        row("`gltfpack -cc`, which keeps less, zstd -19", peer::download_size(&plain));
        for (name, is_target, pack) in &packs {
            let size = pack.metadata().unwrap().len();
            row(&format!("Sutler, {name}"), size);
            if *is_target {
                let work = format!("{title}: size of {name}, against gltfpack");
                targets.at_most(&work, size as f64 / peer_size as f64, 1.0);
            }
        }
        compare_precision(&title, &models, &desktop, targets);
        let is_large =
            |name: &str| models.iter().any(|own| own.name == name && own.vertices >= LARGE);
        let large = same.filter(is_large);
        for (sizes, files) in
            [("all".into(), &same), (format!("those of {LARGE} vertices or more"), &large)]
        {
            if !files.names.is_empty() {
                compare_loading(
                    &format!("{title}, {sizes}"),
                    files,
                    &desktop,
                    setup.folders.rounds,
                    targets,
                );
            }
        }
    }
}

fn models(folder: &Path, packed: &Files) -> Vec<Model> {
    let (sources, peers) = (manager(folder), manager(&packed.root));
    let model = |name: &String| {
        let source = Vertices::load(&sources, name)?;
        let packed = Vertices::load(&peers, name)?;
        let (peer, vertices) = (packed.errors_from(&source), packed.len());
        Some(Model { name: name.clone(), source, peer, vertices })
    };
    packed.names.iter().filter_map(model).collect()
}

/// A project of only the models, with no image.
struct ModelProject<'a> {
    models: &'a [Model],
    work: PathBuf,
}

impl<'a> ModelProject<'a> {
    fn new(folder: &Path, models: &'a [Model], work: PathBuf) -> Self {
        let _ = fs::remove_dir_all(work.join("assets"));
        for model in models {
            let copy = work.join("assets").join(&model.name);
            fs::create_dir_all(copy.parent().unwrap()).unwrap();
            fs::copy(folder.join(&model.name), copy).unwrap();
        }
        Self { models, work }
    }

    fn build(&self, profile: &str, settings: &str, is_like_peer: bool) -> PathBuf {
        // A profile goes before the project's own values, and a rule before both.
        let mut rules = format!("[[rule]]\nfiles = '*.glb'\nused = true\n{settings}\n");
        for Model { name, source, peer, .. } in self.models.iter().filter(|_| is_like_peer) {
            let (position, uv) =
                (source.step_of_14_bits() / 2.0, source.uv_step_of_12_bits() / 2.0);
            let uv = if peer.uv > 0.0 { peer.uv.max(uv / 4.0) } else { uv }.min(1.0);
            writeln!(
                rules,
                "[[rule]]\nfiles = {name:?}\nposition_error = {position}\nuv_error = {uv}"
            )
            .unwrap();
        }
        fs::write(self.work.join("assets/sutler.toml"), rules).unwrap();
        let pack = self.work.join(format!("{profile}-{}-{is_like_peer}.pak", settings.is_empty()));
        let project = Project::open(self.work.join("assets")).unwrap().profile(profile);
        let _ = fs::remove_dir_all(self.work.join("cache"));
        let report = project.build(&pack).cache(self.work.join("cache")).run().unwrap();
        assert!(!report.has_failed(), "{:#?}", report.findings);
        pack
    }
}

fn compare_precision(title: &str, models: &[Model], pack: &Path, targets: &mut Targets) {
    let assets = manager(pack);
    let errors = |model: &Model| {
        let own = Vertices::load(&assets, &model.name).unwrap().errors_from(&model.source);
        Errors { uv: if model.peer.uv > 0.0 { own.uv } else { 0.0 }, ..own }
    };
    let ours = Errors::median(models.iter().map(errors));
    let theirs = Errors::median(models.iter().map(|model| model.peer));
    println!("\n### {title}: the largest error of the median model\n");
    println!(
        "| | Position, in parts of its size | Normal, in degrees | Texture coordinate |\n|---|---|---|---|"
    );
    for (name, own) in [("Sutler", ours), ("gltfpack", theirs)] {
        println!("| {name} | {:.2e} | {:.2} | {:.2e} |", own.position, own.degrees, own.uv);
    }
    let ratios =
        [ours.position / theirs.position, ours.degrees / theirs.degrees, ours.uv / theirs.uv];
    let worst = ratios.into_iter().fold(0.0, f32::max);
    targets.at_most(
        &format!("{title}: error against gltfpack's, in the worst attribute"),
        worst.into(),
        1.0,
    );
}

fn compare_loading(title: &str, peer: &Files, pack: &Path, rounds: usize, targets: &mut Targets) {
    const QUANTIZED: &str = "Sutler, quantized";
    const FLOATS: &str = "Sutler, floats";
    const DOWNLOAD: &str = "zstd and meshoptimizer";
    const UNZIPPED: &str = "meshoptimizer, with no zstd";
    let ours = peer.in_root(pack);
    let entrants = vec![
        ours.entrant(QUANTIZED, SUBCOMMAND, "quantized"),
        ours.entrant(FLOATS, SUBCOMMAND, "floats"),
        peer.entrant(DOWNLOAD, SUBCOMMAND, "download"),
        peer.entrant(UNZIPPED, SUBCOMMAND, "unzipped"),
    ];
    let results = race(entrants, rounds);
    print_figures(&format!("{title}: loading"), &results, &["ms", "MB of vertices", "GB/s"]);
    for peer in [DOWNLOAD, UNZIPPED] {
        let speed = results.median(peer, "ms") / results.median(QUANTIZED, "ms");
        targets.at_least(&format!("{title}: times as fast as {peer}"), speed, 1.0);
    }
    targets.at_least(
        &format!("{title}: GB of float vertices a second"),
        results.median(FLOATS, "GB/s"),
        1.0,
    );
}

pub fn measure(loader: Loader, files: &Files) {
    let sutler = |layout: &str| {
        let assets = manager(&files.root);
        time(files, |name| {
            let asset = assets.load::<Scene>(format!("{name}{{Vertices={layout}}}")).unwrap();
            let scene = asset.snapshot();
            let primitives = scene.meshes.iter().flat_map(|mesh| &mesh.primitives);
            let buffers = primitives.flat_map(|own| own.geometry.vertex_buffers());
            (asset, buffers.map(|own| own.bytes.len()).sum())
        });
    };
    match loader {
        Loader::Quantized => sutler("quantized"),
        Loader::Floats => sutler("floats"),
        Loader::Download => {
            let mut zstd = zstd::bulk::Decompressor::new().unwrap();
            time(files, |name| {
                let bytes = fs::read(peer::zipped(&files.root.join(name))).unwrap();
                let len = zstd::zstd_safe::get_frame_content_size(&bytes).unwrap().unwrap();
                peer::decode(&zstd.decompress(&bytes, len as usize).unwrap())
            });
        }
        Loader::Unzipped => {
            time(files, |name| peer::decode(&fs::read(files.root.join(name)).unwrap()))
        }
    }
}

/// `load` gives what it has loaded, which is kept, and the bytes of its vertices.
fn time<T>(files: &Files, load: impl FnMut(&String) -> (T, usize)) {
    let started = Instant::now();
    let models = Vec::from_iter(files.names.iter().map(load));
    let ms = milliseconds(started);
    let megabytes = models.iter().map(|model| model.1).sum::<usize>() as f64 / 1e6;
    let all = figures([("ms", ms), ("MB of vertices", megabytes), ("GB/s", megabytes / ms)]);
    println!("{}", serde_json::json!(all));
}
