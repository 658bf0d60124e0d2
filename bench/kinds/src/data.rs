//! Structured data, XML, text and shaders, as many small files and as one large one.

use std::borrow::Cow;
use std::fs;
use std::path::PathBuf;

use assets_manager::{AssetCache, BoxedError, FileAsset};
use harness::Figures;
use harness::report::Targets;
use serde::{Deserialize, Serialize};
use sutler::{Data, Element, Shader, Text, Xml};

use crate::Suite;
use crate::files::{Files, find, manager};
use crate::setup::{SUTLER, Setup};

const ALONE: &str = "The parser alone";
const FORMATS: [&str; 3] = ["json", "toml", "ron"];

#[derive(Deserialize, Serialize)]
struct Enemies {
    enemies: Vec<Enemy>,
}

#[derive(Deserialize, Serialize)]
struct Enemy {
    name: String,
    health: u32,
    speed: f32,
    can_fly: bool,
    position: [f32; 3],
    drops: Vec<String>,
}

/// For assets_manager, in one of [`FORMATS`].
struct InFormat<const FORMAT: usize>(Enemies);

impl<const FORMAT: usize> FileAsset for InFormat<FORMAT> {
    const EXTENSION: &str = FORMATS[FORMAT];

    fn from_bytes(bytes: Cow<[u8]>) -> Result<Self, BoxedError> {
        Ok(Self(parse(FORMATS[FORMAT], str::from_utf8(&bytes)?)))
    }
}

pub fn compare(setup: &Setup, targets: &mut Targets) {
    let mut judge = |work: &str, peers: &[&str], folder: PathBuf| {
        let lead = setup.race(Suite::Data, work, peers, &folder).lead();
        let name = folder.file_name().unwrap().display();
        targets.at_most(&format!("{name}: Sutler's time ÷ the best peer's"), 1.0 / lead, 1.25);
    };
    for format in FORMATS {
        for (size, files, enemies) in [("small", 2000, 3), ("large", 1, 30_000)] {
            let folder = setup.empty_folder(&format!("{format} {size}"));
            for number in 0..files {
                let text = write(format, number..number + enemies);
                fs::write(folder.join(format!("{number:04}.{format}")), text).unwrap();
            }
            judge(format, &[ALONE, "assets_manager"], folder);
        }
    }
    for (format, peer) in [("xml", "roxmltree"), ("txt", "fs::read")] {
        let mut files = Vec::from_iter(setup.games.iter().flat_map(|game| find(game, &[format])));
        let is_read = |text: String| format == "txt" || roxmltree::Document::parse(&text).is_ok();
        files.retain(|file| fs::read_to_string(file).is_ok_and(is_read));
        judge(format, &[peer], setup.folder_of(format, &files));
    }
    judge("glsl", &["Reading and joining"], shaders(setup));
}

fn write(format: &str, numbers: std::ops::Range<u32>) -> String {
    let enemy = |number: u32| Enemy {
        name: format!("Enemy number {number}"),
        health: number * 37 % 1000,
        speed: (number % 50) as f32 / 8.0,
        can_fly: number.is_multiple_of(3),
        position: [7, 11, 13].map(|by| (number * by % 4096) as f32 / 10.0),
        drops: (0..number % 4).map(|drop| format!("items/potion_{drop}")).collect(),
    };
    let value = Enemies { enemies: numbers.map(enemy).collect() };
    match format {
        "json" => serde_json::to_string_pretty(&value).unwrap(),
        "toml" => String::from_iter(value.enemies.iter().map(toml_table)),
        _ => ron::ser::to_string_pretty(&value, Default::default()).unwrap(),
    }
}

fn toml_table(enemy: &Enemy) -> String {
    let fields: serde_json::Map<_, _> =
        serde_json::from_str(&serde_json::to_string(enemy).unwrap()).unwrap();
    let lines = fields.iter().map(|(name, value)| format!("{name} = {value}\n"));
    format!("[[enemies]]\n{}\n", String::from_iter(lines))
}

fn parse(format: &str, text: &str) -> Enemies {
    match format {
        "json" => serde_json::from_str(text).unwrap(),
        "toml" => toml::from_str(text).unwrap(),
        _ => ron::from_str(text).unwrap(),
    }
}

/// Two hundred, which each include four of twenty files.
fn shaders(setup: &Setup) -> PathBuf {
    let folder = setup.empty_folder("glsl");
    let function = |name: String| {
        format!(
            "// Shades one light, in linear colour.\nvec3 {name}(vec3 normal, vec3 light) {{\n    \
            float facing = max(dot(normal, light), 0.0); /* Lambert */\n    \
            return vec3(facing * 0.318);\n}}\n\n"
        )
    };
    let functions =
        |file: usize| String::from_iter((0..20).map(|at| function(format!("f{file}_{at}"))));
    fs::create_dir(folder.join("lib")).unwrap();
    for number in 0..20 {
        fs::write(folder.join(format!("lib/{number}.glsl")), functions(number)).unwrap();
    }
    for number in 20..220 {
        let include = |at: usize| format!("#include \"lib/{}.glsl\"\n", (number + 3 * at) % 20);
        let text = format!(
            "#version 450\n{}{}",
            String::from_iter((0..4).map(include)),
            functions(number)
        );
        fs::write(folder.join(format!("{number}.frag")), text).unwrap();
    }
    folder
}

pub fn measure(format: &str, contestant: &str, files: &Files) -> Figures {
    match (format, contestant) {
        ("xml", SUTLER) => files.time_sutler(&files.folder, |xml: &Xml| elements(xml.root())),
        ("xml", _) => files.time(
            |name| roxmltree::Document::parse(files.read_text(name).leak()).unwrap(),
            |xml| xml.descendants().filter(|node| node.is_element()).count(),
        ),
        ("txt", SUTLER) => files.time_sutler(&files.folder, |text: &Text| text.lines().count()),
        ("txt", _) => files.time(|name| files.read_text(name), |text| text.lines().count()),
        ("glsl", SUTLER) => {
            let assets = manager(&files.folder);
            files.time(
                |name| assets.load::<Shader>(format!("{name}{{Unchecked}}")).unwrap(),
                |shader| shader.read().source().unwrap().len(),
            )
        }
        ("glsl", _) => files.time(|name| join(files, name), String::len),
        (_, SUTLER) => files.time_sutler(&files.folder, |data: &Data<Enemies>| data.enemies.len()),
        (_, ALONE) => {
            files.time(|name| parse(format, &files.read_text(name)), |it| it.enemies.len())
        }
        ("json", _) => with_assets_manager::<0>(files),
        ("toml", _) => with_assets_manager::<1>(files),
        _ => with_assets_manager::<2>(files),
    }
}

fn with_assets_manager<const FORMAT: usize>(files: &Files) -> Figures {
    let cache = AssetCache::new(&files.folder).unwrap();
    files.time(
        |name| cache.load::<InFormat<FORMAT>>(name.split_once('.').unwrap().0).unwrap(),
        |handle| handle.read().0.enemies.len(),
    )
}

fn elements(element: &Element) -> usize {
    1 + element.children().iter().map(elements).sum::<usize>()
}

/// The least that resolves includes: it knows no comments, conditions or guards.
fn join(files: &Files, name: &str) -> String {
    let mut joined = String::new();
    for line in files.read_text(name).split_inclusive('\n') {
        match line.strip_prefix("#include ") {
            Some(quoted) => joined += &join(files, quoted.trim_matches(['"', '\n'])),
            None => joined += line,
        }
    }
    joined
}
