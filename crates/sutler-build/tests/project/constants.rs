//! Constants, through real compilers.

use std::collections::BTreeMap;
use std::process::{Command, Output};

use sutler_build::Language;

use crate::studio::*;

const AWKWARD: [&str; 12] = [
    "1 up!.png",
    "größe.png",
    "船.png",
    "---.png",
    "a/hero.png",
    "b/hero.png",
    "b/hero.jpg",
    "c/a-b.png",
    "c/a_b.png",
    "Track #1.wav",
    "hero.anim.xml",
    "self",
];

fn project(files: &[&str]) -> Studio {
    let studio = Studio::new();
    for file in files {
        studio.save(file, "x");
    }
    studio
}

/// Each path's constant.
fn names(studio: &Studio) -> BTreeMap<String, String> {
    let source = studio.project().constants(Language::Rust).unwrap();
    let pair = |line: &str| {
        Some((
            line.split('"').nth(1)?.into(),
            line.strip_prefix("pub const ")?.split(':').next()?.into(),
        ))
    };
    source.lines().filter_map(pair).collect()
}

#[test]
fn a_name_is_the_kind_and_the_stem_and_those_that_clash_all_grow() {
    let names = names(&project(&AWKWARD));
    let expected = [
        "TEXTURE_1_UP",
        "TEXTURE_GROSSE",
        "TEXTURE_CHUAN",
        "ASSET_TEXTURE",
        "TEXTURE_A_HERO",
        "TEXTURE_B_HERO_PNG",
        "TEXTURE_B_HERO_JPG",
        "TEXTURE_C_A_B_PNG_",
        "TEXTURE_C_A_B_PNG_",
        "SOUND_TRACK_1",
        "ANIMATION_HERO",
        "BYTES_SELF",
    ];
    for (path, name) in AWKWARD.iter().zip(expected) {
        let own = &names[*path];
        assert!(
            own == name || (name.ends_with('_') && own.len() == name.len() + 16),
            "{path}: {own}"
        );
    }
}

#[test]
fn adding_a_file_never_gives_an_old_name_to_another() {
    let (studio, mut random, mut before) =
        (Studio::new(), fastrand::Rng::with_seed(2), BTreeMap::<String, String>::new());
    for _ in 0..60 {
        let parts = [
            &["", "a/", "b/", "a/b/"][..],
            &["a", "b", "a_b", "a b", "a_png"],
            &[".png", ".jpg", ".png.png"],
        ];
        studio.save(&parts.map(|part| *random.choice(part).unwrap()).concat(), "x");
        let now: BTreeMap<_, _> =
            names(&studio).into_iter().map(|(path, name)| (name, path)).collect();
        assert_eq!(now.len(), studio.open(&["assets"]).tree().files().count(), "each has its own");
        assert!(
            before.iter().all(|(name, path)| now.get(name).is_none_or(|own| own == path)),
            "{before:?} {now:?}"
        );
        before = now;
    }
}

#[test]
fn rules_choose_the_types_and_what_does_not_ship_has_none() {
    let studio = project(&["a.png", "b.png", "c.ogg", "d.psd", "e.json", "ui/f.png"]);
    studio.rules(
        "rule = [{ files = 'b.png', kind = 'bitmap' }, { files = '*.ogg', kind = 'music' }, { files = '*.psd', ship = false },
        { files = '*.json', rust_type = '::sutler::Data<crate::Enemy>' }, { files = 'ui/*', atlas = 'ui' }]",
    );
    assert_eq!(
        Vec::from_iter(names(&studio).into_values()),
        ["TEXTURE_A", "BITMAP_B", "MUSIC_C", "DATA_E", "SPRITE_F"]
    );
    assert!(
        studio
            .project()
            .constants(Language::Rust)
            .unwrap()
            .contains("Key<::sutler::Data<crate::Enemy>>")
    );
    assert!(
        studio.rules("rust_type = 'u8> = evil(); //'").project().constants(Language::Rust).is_err()
    );
}

fn assert_refused(output: Output, words: &str) {
    let said = String::from_utf8_lossy(&output.stderr);
    assert!(!output.status.success() && said.contains(words), "{said}");
}

#[cfg(unix)]
#[test]
fn c_gets_each_path_back_and_cannot_play_a_texture() {
    let files = [&AWKWARD[..], &["quote\"??/ */.png", "é1.png"]].concat();
    let studio = project(&files);
    studio.project().write_constants(Language::C, studio.at("art.h")).unwrap();
    let compile = |body: &str| {
        studio.write("game.c", format!("#include <stdio.h>\n#include \"art.h\"\nvoid play(sutler_sound_key key) {{ puts(key.descriptor); }}\nint main(void) {{ {body} }}\n"));
        Command::new("cc")
            .args(["-std=c99", "-Wall", "-Wextra", "-pedantic", "-Werror", "game.c", "-o", "game"])
            .current_dir(studio.at(""))
            .output()
            .unwrap()
    };
    let header = String::from_utf8(studio.bytes("art.h")).unwrap();
    let constants =
        header.lines().filter_map(|line| line.strip_prefix("static const ")?.split(' ').nth(1));
    let compiled =
        compile(&constants.map(|name| format!("puts({name}.descriptor);")).collect::<String>());
    assert!(compiled.status.success(), "{}", String::from_utf8_lossy(&compiled.stderr));
    let printed =
        String::from_utf8(Command::new(studio.at("game")).output().unwrap().stdout).unwrap();
    assert!(
        printed.lines().count() == files.len()
            && files.iter().all(|file| printed.lines().any(|line| line == *file)),
        "{printed}"
    );
    assert!(compile("play(SOUND_TRACK_1);").status.success());
    assert_refused(compile("play(TEXTURE_1_UP);"), "sutler_sound_key");
}

#[test]
fn rust_cannot_play_a_texture_or_name_a_deleted_file() {
    let studio = project(
        &[
            &AWKWARD[..],
            &["a.json", "a.ttf", "a.obj", "a.wgsl", "a.ldtk", "a.xml", "a.txt", "a.scene.xml"],
        ]
        .concat(),
    );
    // The newest build of the library with all its kinds, which lies beside this test.
    let libraries = std::env::current_exe().unwrap().parent().unwrap().to_owned();
    let files = std::fs::read_dir(&libraries).unwrap().map(|entry| entry.unwrap().path());
    let mut builds: Vec<_> = files
        .filter(|file| {
            file.extension().is_some_and(|end| end == "rlib")
                && file.to_string_lossy().contains("libsutler-")
        })
        .collect();
    builds.sort_by_key(|file| std::cmp::Reverse(file.metadata().unwrap().modified().unwrap()));
    let compile = |library: &std::path::Path, body: &str| {
        studio.project().write_constants(Language::Rust, studio.at("art.rs")).unwrap();
        studio.write(
            "game.rs",
            format!(
                "mod art;\nfn play(_: sutler::Key<sutler::Sound>) {{}}\nfn main() {{ {body} }}\n"
            ),
        );
        let mut command = Command::new("rustc");
        command
            .args(["--edition=2024", "-Dwarnings", "--emit=metadata", "game.rs", "-L"])
            .arg(&libraries);
        command
            .arg(format!("--extern=sutler={}", library.display()))
            .current_dir(studio.at(""))
            .output()
            .unwrap()
    };
    let library = builds
        .iter()
        .find(|library| compile(library, "play(art::SOUND_TRACK_1);").status.success())
        .expect("it compiles");
    assert_refused(compile(library, "play(art::TEXTURE_1_UP);"), "mismatched types");
    std::fs::remove_file(studio.at("assets/Track #1.wav")).unwrap();
    assert_refused(compile(library, "play(art::SOUND_TRACK_1);"), "cannot find value");
}
