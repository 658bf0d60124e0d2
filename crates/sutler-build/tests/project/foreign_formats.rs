//! `check` and `build` name the files of well-known formats that nothing reads.

use sutler::{Context, Kind, LoadResult};

use crate::studio::*;

/// A check, a build and a build with nothing to do must agree.
#[track_caller]
fn assert_named(studio: &Studio, expected: &[(&str, &str)]) {
    let expected = Vec::from_iter(expected.iter().map(|&(path, words)| ("warning", path, words)));
    assert_findings(&studio.project().check().run().unwrap(), &expected);
    for _ in 0..2 {
        assert_findings(&studio.build().findings, &expected);
    }
}

#[test]
fn a_file_that_would_ship_as_bytes_is_named_until_a_rule_says_what_it_is() {
    let studio = Studio::new();
    for name in ["car.USDZ", "gear.stl", "logo.svg", "song.opus", "level.own"] {
        studio.save(name, name);
    }
    assert_named(
        &studio,
        &[
            ("car.USDZ", "it ships as bytes, as Sutler does not read USD files"),
            ("gear.stl", "convert_to = \"glb\""),
            ("logo.svg", "convert_to = \"png\""),
            ("song.opus", "kind = \"bytes\""),
        ],
    );
    assert!(studio.shipped().tree().file("gear.stl").is_ok());
    studio.rules(
        "rule = [{ files = '*.usdz', ship = false }, { files = '*.stl', kind = 'bytes' },
            { files = '*.svg', ship = true }, { files = '*.opus', allow = ['unsupported'] }]",
    );
    assert_named(&studio, &[]);
}

#[test]
fn an_editors_file_is_named_unless_its_export_ships() {
    let studio = Studio::new();
    for name in ["art/Hero.psd", "art/castle.blend", "art/castle.blend1"] {
        studio.save(name, name);
    }
    studio.save("images/hero.png", png(8, 8, 1));
    assert_named(&studio, &[("art/castle.blend", "left out, as Sutler does not read Blender")]);
    assert_named(studio.save("castle.obj", grid(1)), &[]);
}

#[test]
fn a_format_that_a_games_own_kind_reads_is_not_named() {
    struct Voxels;
    impl Kind for Voxels {
        const NAME: &'static str = "voxels";
        const EXTENSIONS: &'static [&'static str] = &["vox"];

        fn load(_: &mut Context<'_>) -> LoadResult<Self> {
            Ok(Self)
        }
    }

    let studio = Studio::new();
    assert_named(studio.save("tree.vox", "VOX "), &[("tree.vox", "MagicaVoxel")]);
    let project = studio.project().kinds(|builder| builder.kind::<Voxels>());
    assert_findings(&project.check().run().unwrap(), &[]);
}
