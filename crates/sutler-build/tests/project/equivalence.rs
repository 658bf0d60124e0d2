//! After any edits, an incremental build gives the bytes and the findings of a clean one.

use std::fs;

use sutler::{Buffer, Context, Cook, Cooking, Kind, LoadResult, Texture};
use sutler_build::{Finding, Project};

use crate::studio::*;

/// A game's own kind, which bakes in all that it can see of the textures that its lines name.
struct Baked(Vec<u8>);

impl Kind for Baked {
    const NAME: &'static str = "baked";
    const EXTENSIONS: &'static [&'static str] = &["baked"];

    fn load(context: &mut Context<'_>) -> LoadResult<Self> {
        let (text, mut bytes) = (context.read()?, Vec::new());
        bytes.extend(context.setting("filter").unwrap_or_default().bytes());
        for (verb, name) in str::from_utf8(&text)?.lines().filter_map(|it| it.split_once(' ')) {
            let texture = match verb {
                "nest" => {
                    bytes.extend(&context.consume::<Self>(name)?.0);
                    continue;
                }
                "hold" => context.hold::<Texture>(name)?.snapshot(),
                _ => context.consume::<Texture>(name)?,
            };
            bytes.extend(format!("{:?}{:?}", texture.filter(), texture.wrap()).bytes());
            bytes.extend(texture.surfaces().flat_map(|surface| surface.pixels().to_vec()));
        }
        bytes.extend(context.setting("custom.tint").unwrap_or_default().bytes());
        Ok(Self(bytes))
    }
}

impl Cook for Baked {
    fn cook(&self, _: &mut Cooking) -> LoadResult<Option<Vec<u8>>> {
        Ok(Some(self.0.clone()))
    }

    fn from_cooked(_: &mut Context<'_>, bytes: Buffer, _: u32) -> LoadResult<Self> {
        Ok(Self(bytes.to_vec()))
    }
}

/// The findings, and each pack's name and bytes.
type Built = (Vec<Finding>, Vec<(String, Vec<u8>)>);

/// Into `folder`, which has the cache too.
fn build(studio: &Studio, folder: &std::path::Path, threads: usize) -> Built {
    let project = Project::kinds(studio.project(), |builder| builder.cooked::<Baked>());
    let build = project.build(folder.join("out/game.pak")).cache(folder.join("cache"));
    let report = build.threads(threads).run().unwrap();
    let read = |file: std::io::Result<fs::DirEntry>| {
        let file = file.unwrap();
        (file.file_name().into_string().unwrap(), fs::read(file.path()).unwrap())
    };
    let mut packs: Vec<_> = fs::read_dir(folder.join("out")).unwrap().map(read).collect();
    // A build that fails leaves the packs of the one before.
    packs.retain(|_| !report.has_failed());
    packs.sort();
    (report.findings, packs)
}

#[track_caller]
fn assert_as_if_clean(studio: &Studio, when: &str) -> Built {
    let incremental = build(studio, &studio.at(""), 2);
    let clean = build(studio, tempfile::tempdir().unwrap().path(), 1);
    assert_eq!(incremental.0, clean.0, "{when}");
    assert!(incremental.1 == clean.1, "the packs differ {when}");
    clean
}

#[test]
fn a_setting_of_a_file_that_a_cooked_kind_used_cooks_it_again() {
    for line in ["consume ship.png", "hold ship.png", "nest inner.baked"] {
        let studio = Studio::with_game();
        studio.save("outer.baked", line).save("inner.baked", "hold ship.png");
        let baked = || {
            let _ = assert_as_if_clean(&studio, line);
            let file = studio.open(&["out/game.pak"]).tree().file("outer.baked").unwrap();
            file.variant("baked").unwrap().unwrap().read().unwrap()
        };
        let first = baked();
        for setting in ["color_space = 'linear'", "mips = 'none'", "filter = 'pixel'"] {
            studio.rules(&format!("[[rule]]\nfiles = 'ship.png'\n{setting}"));
            assert!(baked() != first, "{line} with {setting}");
            studio.rules("");
            assert!(baked() == first, "{line} after {setting}");
        }
    }
}

#[test]
fn a_change_of_letter_case_in_a_file_that_does_not_ship_is_seen() {
    let studio = Studio::with_game();
    studio.rules("[[rule]]\nfiles = 'wood.png'\nship = false");
    let before = assert_as_if_clean(&studio, "at first").0;
    fs::rename(studio.at("assets/hut/wood.png"), studio.at("assets/hut/Wood.png")).unwrap();
    let after = assert_as_if_clean(&studio, "after the rename").0;
    assert!(after.len() > before.len(), "{after:#?}");
}

const IMAGES: [&str; 6] =
    ["ship.png", "wood.png", "hut/wood.png", "hut/wood2.png", "hut/old/wood.png", "hut/old/x.png"];
const OTHERS: [&str; 7] =
    ["hut/hut.mtl", "a.wgsl", "b.wgsl", "a.baked", "b.baked", "run.anim.xml", "notes.json"];
const SETTINGS: [&str; 17] = [
    "mips = 'ready'",
    "mips = 'none'",
    "max_size = 4",
    "color_space = 'linear'",
    "filter = 'pixel'",
    "wrap = 'repeat'",
    "custom.tint = 'red'",
    "compression = 'bc1'",
    "compression = 'auto'",
    "role = 'cutout'",
    "atlas = 'all'",
    "keep_source = true",
    "cook = false",
    "ship = false",
    "group = 'hut'",
    "pack = 'more'",
    "allow = ['broken_reference']",
];

fn content(file: &str, random: &mut fastrand::Rng) -> Vec<u8> {
    let mut any = |choices: &[&'static str]| choices[random.usize(..choices.len())];
    let text = match file {
        "hut/hut.mtl" => format!(
            "newmtl wood\n{} {}",
            any(&["map_Kd", "norm", "map_Ks"]),
            any(&["wood.png", "old/wood.png", "../wood.png", "C:/art/wood.png"])
        ),
        "a.wgsl" => format!("#include \"b.wgsl\"\nconst a = {};", any(&["1", "2"])),
        "b.wgsl" => format!("const b = {};", any(&["1", "2"])),
        "a.baked" => format!("nest b.baked\n{} {}", any(&["hold", "consume"]), any(&IMAGES[..3])),
        "b.baked" => format!("{} {}", any(&["hold", "consume"]), any(&IMAGES[..3])),
        "run.anim.xml" => format!("<animations texture='{}'/>", any(&IMAGES)),
        "notes.json" => any(&["{}", "{"]).to_owned(),
        _ => return png(8, 8, random.u32(..3)),
    };
    text.into()
}

fn edit(studio: &Studio, random: &mut fastrand::Rng) {
    let files = [&IMAGES[..], &OTHERS].concat();
    let file = files[random.usize(..files.len())];
    let (lower, upper) = (studio.at(&format!("assets/{file}")), file.rsplit('/').next().unwrap());
    let upper = lower.with_file_name(upper.to_uppercase());
    match random.u8(..10) {
        0..3 => {
            let rule = |_| {
                let files = ["*", "*.png", "hut/*", files[random.usize(..files.len())]];
                let setting = random.choice(SETTINGS).unwrap();
                format!("[[rule]]\nfiles = '{}'\n{setting}\n", random.choice(files).unwrap())
            };
            studio.rules(&(0..2).map(rule).collect::<String>());
        }
        3 => {
            _ = (fs::remove_file(&lower), fs::remove_file(upper));
            _ = fs::remove_dir(studio.at("assets/hut/old"));
        }
        4 => _ = fs::rename(&lower, &upper).or_else(|_| fs::rename(&upper, &lower)),
        _ => {
            _ = fs::remove_file(upper);
            studio.save(file, content(file, random));
        }
    }
}

#[test]
fn after_any_edits_the_bytes_and_findings_are_those_of_a_clean_build() {
    let (mut built, mut with_findings) = (0, 0);
    for seed in 0..3 {
        let (studio, mut random) = (Studio::with_game(), fastrand::Rng::with_seed(seed));
        for file in IMAGES[..3].iter().chain(&OTHERS) {
            studio.save(file, content(file, &mut random));
        }
        for round in 0..50 {
            edit(&studio, &mut random);
            let (findings, packs) = assert_as_if_clean(&studio, &format!("at {seed}, {round}"));
            built += usize::from(!packs.is_empty());
            with_findings += usize::from(!findings.is_empty());
        }
    }
    assert!(built > 75 && with_findings > 50, "{built} built, {with_findings} had findings");
}
