//! A rebuild copies unchanged files from the last packs, and still gives what a clean build does.

use std::fs;
use std::path::Path;

use serde_json::{Value, json};
use sutler::vfs::EncryptionKey;
use sutler_build::Build;

use crate::containers::dds;
use crate::scene_sources::save_model;
use crate::studio::*;

const RULES: &str = "profile = 'web'
[[rule]]\nfiles = 'ui/*'\natlas = 'ui'
[[rule]]\nfiles = 'far/*'\npack = 'far'
[[rule]]\nfiles = 'hut/*'\ngroup = 'hut'
[[rule]]\nfiles = 'kept.gltf'\nkeep_source = true
[[rule]]\nfiles = ['hut/*.png', '*.gltf']\ncompression = 'auto'\nrole = 'color'";

/// Files of one extension can take each other's names.
const NAMES: [&[&str]; 6] = [
    &["ship.png", "Zoo.png", "hut/wood.png", "hut/bark.png", "ui/a.png", "ui/b.png", "far/sky.png"],
    &["a.gltf", "b.gltf", "kept.gltf"],
    &["hut/hut.mtl", "far/hut.mtl"],
    &["notes.txt", "far/notes.txt", "new/deep/notes.txt", "broken.json"],
    &["a.dds", "far/a.dds"],
    &["0.raw", "z.raw", "far/z.raw"],
];

fn save(studio: &Studio, name: &str, random: &mut fastrand::Rng) {
    let variety = random.u32(..3);
    let texture = ["wood.png", "bark.png", "../ship.png"][variety as usize];
    match name.rsplit('.').next().unwrap() {
        "png" => _ = studio.save(name, png(8 + 4 * variety, 8, variety)),
        "gltf" => save_model(studio, name, &png(8, 8, variety / 2)),
        "mtl" => _ = studio.save(name, format!("newmtl wood\nmap_Kd {texture}")),
        "dds" | "raw" => _ = studio.save(name, dds()),
        _ => _ = studio.save(name, "Some words. ".repeat(variety as usize * 300)),
    }
}

fn edit(studio: &Studio, random: &mut fastrand::Rng) {
    let names = random.choice(NAMES).unwrap();
    let [name, other] = [(); 2].map(|()| *random.choice(names).unwrap());
    let [from, to] = [name, other].map(|name| studio.at("assets").join(name));
    match random.u8(..4) {
        0 => _ = fs::remove_file(from),
        1 => _ = fs::rename(from, to),
        _ => save(studio, name, random),
    }
}

/// The report without what tells of the cache, and the name and bytes of each pack.
type Built = (Value, Vec<(String, Vec<u8>)>);

/// Into `folder`, which has the cache too.
fn build(studio: &Studio, folder: &Path, set_up: impl Fn(Build<'_>) -> Build<'_>) -> Built {
    let project = studio.project();
    let build = project.build(folder.join("out/game.pak")).cache(folder.join("cache"));
    let mut report = set_up(build).run().unwrap();
    assert!(!report.has_failed(), "{:#?}", report.findings);
    report.cooked += std::mem::take(&mut report.reused);
    let of_targets = report.targets.iter_mut().flat_map(|target| &mut target.packs);
    for pack in report.packs.iter_mut().chain(of_targets) {
        pack.path = pack.path.file_name().unwrap().into();
    }
    let read = |file: fs::DirEntry| {
        (file.file_name().into_string().unwrap(), fs::read(file.path()).unwrap())
    };
    let mut packs = Vec::from_iter(fs::read_dir(folder.join("out")).unwrap().flatten().map(read));
    packs.sort();
    (json!(report), packs)
}

#[track_caller]
fn assert_as_if_clean(studio: &Studio, set_up: impl Fn(Build<'_>) -> Build<'_>, when: &str) {
    let clean = build(studio, tempfile::tempdir().unwrap().path(), &set_up);
    for sort in ["a rebuild", "a build with no change"] {
        let (report, packs) = build(studio, &studio.at(""), &set_up);
        assert_eq!(report, clean.0, "{sort} {when}");
        assert!(packs == clean.1, "the packs of {sort} differ {when}");
    }
}

#[test]
fn after_files_are_saved_renamed_and_deleted_the_packs_and_the_report_are_a_clean_builds() {
    for seed in 0..2 {
        let (studio, mut random) = (Studio::with_game(), fastrand::Rng::with_seed(seed));
        for name in NAMES.concat() {
            save(&studio, name, &mut random);
        }
        studio.rules(RULES);
        let key = (seed == 1).then(|| EncryptionKey::new("a secret of the studio").unwrap());
        for round in 0..25 {
            for _ in 0..random.u8(1..4) {
                edit(&studio, &mut random);
            }
            let version = random.bool().then(|| random.u64(1..4));
            assert_as_if_clean(
                &studio,
                |build| {
                    let build = version.into_iter().fold(build, Build::version);
                    key.iter().cloned().fold(build, Build::encryption_key)
                },
                &format!("at {seed}, {round}"),
            );
        }
    }
}

#[test]
fn a_file_is_stored_in_its_own_way_once_an_equal_one_has_gone() {
    let studio = Studio::new();
    studio.save("a.dds", dds()).save("b.raw", dds()).rules("cook = false");
    assert_as_if_clean(&studio, |build| build, "at first");
    fs::remove_file(studio.at("assets/a.dds")).unwrap();
    assert_as_if_clean(&studio, |build| build, "without the texture");
}

fn entries(studio: &Studio) -> Vec<std::path::PathBuf> {
    fs::read_dir(studio.at("cache/v1")).unwrap().map(|entry| entry.unwrap().path()).collect()
}

#[test]
fn a_rebuild_needs_no_cache_entry_of_an_unchanged_file() {
    let studio = Studio::with_game();
    let _ = studio.build();
    let is_cooked = |entry: &_| fs::read(entry).unwrap().starts_with(b"Parcel");
    let cooked = Vec::from_iter(entries(&studio).into_iter().filter(is_cooked));
    assert_eq!(cooked.len(), 3);
    for entry in cooked {
        fs::remove_file(entry).unwrap();
    }
    assert_eq!(counts(&studio.save("notes.txt", "Goodbye").build()), [0, 3, 2]);
    studio.assert_alike(&["bitmap ship.png", "bitmap hut/wood.png"]);
}

#[test]
fn a_game_that_is_larger_than_its_cache_is_not_cooked_again() {
    let studio = Studio::new();
    for seed in 0..8 {
        studio.save(&format!("{seed}.png"), crate::photos::photo_png(96, seed));
    }
    assert_eq!(counts(&studio.rules("cache_size = '30kB'").build()), [8, 0, 0]);
    assert_eq!(counts(&studio.save("notes.txt", "Hello").build()), [0, 8, 1]);
}

#[test]
fn a_pack_that_is_replaced_while_a_build_cooks_is_not_copied_from() {
    let studio = Studio::with_game();
    let _ = studio.build();
    let first = studio.bytes("game.pak");
    let _ = studio.save("ship.png", png(4, 4, 9)).build();
    let (project, once) = (studio.save("notes.txt", "Goodbye").project(), std::sync::Once::new());
    let build = project.build(studio.at("game.pak")).cache(studio.at("cache"));
    let replace = |_| once.call_once(|| _ = studio.write("game.pak", &first));
    assert!(!build.on_progress(replace).run().unwrap().has_failed());
    studio.assert_alike(&["bitmap ship.png", "text notes.txt"]);
}

#[test]
fn with_the_previous_packs_named_unchanged_files_stay_where_they_were() {
    let (studio, mut noise) = (Studio::new(), vec![0; 3 << 20]);
    fastrand::Rng::with_seed(1).fill(&mut noise);
    studio.save("a.raw", "first").save("b.raw", &noise).save("far/a.raw", "first");
    let _ =
        studio.save("far/b.raw", &noise).rules("[[rule]]\nfiles = 'far/*'\npack = 'far'").build();
    let offsets = || {
        ["game.pak", "game-far.pak"]
            .map(|pack| memchr::memmem::find(&studio.bytes(pack), &noise[..64]).unwrap())
    };
    let before = offsets();
    studio.save("a.raw", "a longer second").save("far/a.raw", "a longer second");
    assert!(!studio.try_build(|build| build.previous(studio.at("game.pak"))).has_failed());
    assert_eq!(offsets(), before);
    let _ = studio.build();
    assert!(offsets().iter().zip(before).all(|(now, before)| *now != before));

    let project = studio.project();
    let error = project.build(studio.at("game.pak")).previous(studio.at("gone.pak")).run();
    assert!(error.unwrap_err().to_string().contains("gone.pak"));
}
