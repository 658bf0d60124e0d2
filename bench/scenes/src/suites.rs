//! What is compared with what, and the target for each.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use harness::race::{Entrant, Results, race};
use harness::report::{Targets, print_figures};

use crate::terrain;

const SUTLER: &str = "Sutler";
const ASSIMP: &str = "assimp";
const COOKED: &str = "Sutler, cooked";
const TENTH: &str = "Sutler, a tenth of the triangles";
const LOADERS: [(&str, &str); 3] =
    [(SUTLER, "sutler"), (ASSIMP, "assimp"), ("assimp, triangles only", "assimp-bare")];
const COLUMNS: &[&str] = &["ms", "peak MB", "triangles"];

#[derive(clap::Args)]
pub struct Setup {
    /// A folder of real models
    #[arg(long)]
    models: PathBuf,
    /// Where generated files are kept
    #[arg(long)]
    data: PathBuf,
    #[arg(long, default_value_t = 5)]
    rounds: usize,
}

pub fn compare(setup: &Setup) {
    let mut targets = Targets::default();
    for extension in ["glb", "gltf", "dae", "obj", "x"] {
        let files = loadable(&setup.models, extension);
        let title = format!("{} real .{extension} files", files.len());
        judge(&title, &race(entrants(&setup.models, &files), setup.rounds), &mut targets);
    }
    for format in terrain::FORMATS {
        let (root, file) = terrain::file(&setup.data, format, 1000, 500);
        let (small_root, small) = terrain::file(&setup.data, format, 250, 200);
        let pack = setup.data.join("cooked").join(format!("{file}.pak"));
        std::fs::write(root.join("sutler.toml"), "vertices = 'tangents'").unwrap();
        let report = sutler_build::Project::open(&root).unwrap().build(&pack).run().unwrap();
        assert_eq!(report.cooked + report.reused, 1);
        let files = [file];
        let mut entrants = entrants(&root, &files);
        entrants.push(entrant(COOKED, "sutler", &pack, &files));
        entrants.push(entrant(TENTH, "sutler", &small_root, &[small]));
        let (title, results) =
            (format!("A million triangles, {format}"), race(entrants, setup.rounds));
        judge(&title, &results, &mut targets);
        let speed = results.median(SUTLER, "ms") / results.median(COOKED, "ms");
        targets.at_least(&format!("{title}: cooked, times as fast as from source"), speed, 10.0);
        for figure in ["ms", "peak MB"] {
            let growth = results.median(SUTLER, figure) / results.median(TENTH, figure);
            targets.at_most(&format!("{title} ÷ a tenth of them, {figure}"), growth, 12.0);
        }
    }
    if !targets.print() {
        std::process::exit(1);
    }
}

fn judge(title: &str, results: &Results, targets: &mut Targets) {
    print_figures(title, results, COLUMNS);
    let speed = results.median(ASSIMP, "ms") / results.median(SUTLER, "ms");
    targets.at_least(&format!("{title}: times as fast as assimp"), speed, 1.0);
}

fn arguments<'a>(loader: &'a str, root: &'a Path, files: &'a [String]) -> Vec<&'a str> {
    ["measure", loader, root.to_str().unwrap()]
        .into_iter()
        .chain(files.iter().map(String::as_str))
        .collect()
}

fn entrant(name: &str, loader: &str, root: &Path, files: &[String]) -> Entrant {
    Entrant::new(
        name,
        root,
        &std::env::current_exe().unwrap(),
        &arguments(loader, root, files),
        None,
    )
}

fn entrants(root: &Path, files: &[String]) -> Vec<Entrant> {
    LOADERS.iter().map(|(name, loader)| entrant(name, loader, root, files)).collect()
}

/// The files that every contestant loads. Some are broken on purpose, so each is tried in a process of its own.
fn loadable(root: &Path, extension: &str) -> Vec<String> {
    let paths = walkdir::WalkDir::new(root)
        .sort_by_file_name()
        .into_iter()
        .flatten()
        .map(|entry| entry.into_path());
    let paths = paths
        .filter(|path| path.extension().is_some_and(|own| own.eq_ignore_ascii_case(extension)));
    let loads = |file: &String| {
        LOADERS.iter().all(|(_, loader)| {
            let mut command = Command::new(std::env::current_exe().unwrap());
            command.args(arguments(loader, root, std::slice::from_ref(file)));
            command.stdout(Stdio::null()).stderr(Stdio::null()).status().unwrap().success()
        })
    };
    paths
        .map(|path| path.strip_prefix(root).unwrap().to_str().unwrap().to_owned())
        .filter(loads)
        .collect()
}
