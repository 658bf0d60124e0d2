//! What a build does again, and what it leaves when it fails.

use std::fs;

use sutler::{Bitmap, Scene};

use crate::studio::*;

fn cached(studio: &Studio) -> Vec<std::path::PathBuf> {
    fs::read_dir(studio.at("cache/v1")).unwrap().map(|entry| entry.unwrap().path()).collect()
}

#[test]
fn only_what_changed_is_cooked_again() {
    let studio = Studio::with_game();
    assert_eq!(counts(&studio.build()), [3, 0, 2]);
    let written = || fs::metadata(studio.at("game.pak")).unwrap().modified().unwrap();
    let first = written();
    assert_eq!((counts(&studio.build()), written()), ([0, 3, 2], first));
    assert_eq!(
        counts(&studio.save("ship.png", png(24, 16, 1)).build()),
        [0, 3, 2],
        "the same bytes"
    );
    assert_eq!(
        counts(&studio.save("hut/wood.png", png(8, 8, 5)).build()),
        [1, 2, 2],
        "the hut only holds it"
    );
    assert_eq!(
        counts(&studio.save("hut/hut.mtl", "newmtl wood\nKd 0 1 0\n").build()),
        [1, 2, 2],
        "the hut is made from it"
    );
    assert_eq!(
        studio.shipped().load::<Scene>("hut/hut.obj").unwrap().read().materials[0].color[0],
        0.0
    );
    assert_eq!(counts(&studio.rules("filter = 'pixel'").build()), [0, 3, 2], "the game reads that");
    assert_eq!(
        counts(&studio.rules("[[rule]]\nfiles = 'ship.png'\nmax_size = 8").build()),
        [1, 2, 2]
    );
    let other_kinds = studio.project().kinds_version("2");
    assert_eq!(
        counts(&other_kinds.build(studio.at("game.pak")).cache(studio.at("cache")).run().unwrap()),
        [3, 0, 2]
    );
}

#[test]
fn an_edit_that_keeps_a_files_size_and_time_is_seen() {
    let studio = Studio::with_game();
    let _ = studio.build();
    let time = fs::metadata(studio.at("assets/notes.txt")).unwrap().modified().unwrap();
    let file = fs::File::options()
        .write(true)
        .open(studio.save("notes.txt", "Jello").at("assets/notes.txt"));
    file.unwrap().set_modified(time).unwrap();
    let _ = studio.build();
    assert_eq!(&studio.shipped().tree().file("notes.txt").unwrap().read().unwrap()[..], b"Jello");
}

#[test]
fn a_damaged_cache_entry_or_pack_is_made_again() {
    let studio = Studio::with_game();
    let _ = studio.build();
    let (good, mut cooked) = (studio.bytes("game.pak"), 0);
    for entry in cached(&studio) {
        for is_cut in [false, true] {
            let mut bytes = fs::read(&entry).unwrap();
            let middle = bytes.len() / 2;
            if is_cut {
                bytes.truncate(middle)
            } else {
                bytes[middle] ^= 1
            }
            fs::write(&entry, bytes).unwrap();
            cooked += studio.write("game.pak", &good[..good.len() / 2]).build().cooked;
            assert!(studio.bytes("game.pak") == good);
        }
    }
    assert_eq!(cooked, 12, "a record and an entry of three files, twice each");
}

#[test]
fn the_cache_keeps_to_its_size_and_drops_the_oldest() {
    let studio = Studio::with_game();
    studio.rules("cache_size = '20kB'");
    for seed in 0..30 {
        assert_eq!(
            studio.save("ship.png", png(24, 16, seed)).build().cooked,
            if seed == 0 { 3 } else { 1 }
        );
    }
    let size: u64 = cached(&studio).iter().map(|entry| fs::metadata(entry).unwrap().len()).sum();
    assert!((15_000..=20_000).contains(&size), "{size}");
}

#[test]
fn a_folder_with_other_files_is_refused_as_a_cache() {
    let studio = Studio::with_game();
    let error = studio
        .project()
        .build(studio.at("game.pak"))
        .cache(studio.at("assets/hut"))
        .run()
        .unwrap_err();
    assert!(error.to_string().contains("other files"), "{error}");
}

#[test]
fn one_run_names_every_file_that_fails_and_leaves_the_pack() {
    let studio = Studio::with_game();
    let _ = studio.build();
    let good = studio.bytes("game.pak");
    studio
        .save("a.png", &png(8, 8, 1)[..40])
        .save("b.json", "{")
        .save("c.obj", "f 1 2 3")
        .save("d.wav", "RIFF");
    for _ in 0..2 {
        let report = studio.try_build(|build| build);
        assert_findings(
            &report.findings,
            &[
                ("error", "a.png", ""),
                ("warning", "b.json", "line 1"),
                ("error", "c.obj", ""),
                ("error", "d.wav", ""),
            ],
        );
        assert!(report.has_failed() && report.packs.is_empty() && studio.bytes("game.pak") == good);
    }
    let _ = studio.rules("[[rule]]\nfiles = ['a.png', 'b.json']\nship = false\n[[rule]]\nfiles = ['c.*', 'd.*']\nkind = 'bytes'").build();
    assert!(
        studio.shipped().load::<Bitmap>("a.png").is_err()
            && studio.shipped().tree().file("c.obj").is_ok()
    );
}

#[test]
fn a_reference_that_cannot_be_found_is_a_warning_unless_strict() {
    let studio = Studio::with_game();
    fs::rename(studio.at("assets/hut/wood.png"), studio.at("wood.png")).unwrap();
    for _ in 0..2 {
        assert_findings(&studio.build().findings, &[("warning", "hut/hut.obj", "wood.png")]);
    }
    assert_findings(
        &studio.try_build(|build| build.strict(true)).findings,
        &[("error", "hut/hut.obj", "wood.png")],
    );
    fs::rename(studio.at("wood.png"), studio.at("assets/hut/wood.png")).unwrap();
    assert_findings(&studio.try_build(|build| build.strict(true)).findings, &[]);
}

#[test]
fn the_output_the_cache_and_clutter_are_never_assets() {
    let studio = Studio::with_game();
    studio.save(".git/config", "x").save("hut/Thumbs.db", "x").save("._ship.png", "x");
    for output in ["assets/game.pak", "assets/out/other.db", "assets/game.pak", "assets/last.pak"] {
        let report = studio
            .project()
            .build(studio.at(output))
            .cache(studio.at("assets/kept"))
            .run()
            .unwrap();
        assert_eq!((report.cooked + report.reused, report.copied), (3, 2));
        assert_eq!(studio.open(&[output]).tree().files().count(), 5);
    }
}
