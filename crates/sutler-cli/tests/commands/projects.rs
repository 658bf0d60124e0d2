//! `init`, `check`, `constants` and `build`.

use std::fs;

use serde_json::json;

use crate::{done, fails, game, run};

#[test]
fn a_project_goes_from_init_to_a_pack_that_loads_alike() {
    let game = game();
    done(&game, "init");
    fails(&game, "init", "sutler.toml");
    assert_eq!(done(&game, "check --strict").out, "0 errors, 0 warnings\n");
    assert!(done(&game, "constants --lang rust").out.contains("pub const SOUND_LASER:"));
    assert!(done(&game, "constants --lang c").out.contains("sutler_texture_key TEXTURE_SHIP"));

    let build =
        || done(&game, "build -o game.pak --json").last(&["cooked", "reused", "copied", "bytes"]);
    let (first, size) = (build(), fs::metadata(game.path().join("game.pak")).unwrap().len());
    assert_eq!([first, build()], [json!([4, 0, 4, size]), json!([0, 4, 4, size])]);
    assert!(done(&game, "build -o game.pak").out.contains("0 cooked, 4 reused, 4 copied"));
    let load = |source: &str| {
        done(&game, &format!("load {source} --json")).last(&["loaded", "failed", "bytes"])
    };
    assert_eq!(load("game.pak"), load("."));
    done(&game, "verify game.pak");
}

#[test]
fn a_cooked_only_file_is_listed_as_that_and_never_written_out_as_its_source() {
    let game = game();
    done(&game, "build -o game.pak");
    let files = done(&game, "ls game.pak --json").objects();
    let ship = files.iter().find(|file| file["path"] == "images/ship.png").unwrap();
    assert_eq!((&ship["is_cooked"], &ship["has_source"]), (&json!(true), &json!(false)));
    assert!(fails(&game, "cat images/ship.png --from game.pak", "cooked only").out.is_empty());
    let extracted = done(&game, "extract game.pak -o out --json");
    assert!(
        extracted.err.contains("images/ship.png")
            && extracted.last(&["files", "skipped"]) == json!([4, 4])
    );
    assert!(
        game.path().join("out/sounds/laser.wav").exists()
            && !game.path().join("out/images/ship.png").exists()
    );
}

#[test]
fn findings_have_a_path_a_severity_and_an_exit_code() {
    let game = game();
    fs::copy(game.path().join("images/ship.png"), game.path().join("twin.png")).unwrap();
    assert_eq!(
        done(&game, "check --json").last(&["path", "severity"]),
        json!(["twin.png", "warning"])
    );
    assert_eq!(run(&game, &["check", "--strict"]).code, 1);
    fs::write(game.path().join("bad.png"), "no image").unwrap();
    let checked = run(&game, &["check", "--json"]);
    assert_eq!((checked.code, &checked.objects()[0]["path"]), (1, &json!("bad.png")));
    fails(&game, "build -o game.pak", "\"bad.png\"");
    assert!(!game.path().join("game.pak").exists());
    fs::write(game.path().join("sutler.toml"), "\nfiltre = 'pixel'").unwrap();
    for line in ["check", "constants --lang c", "build -o game.pak", "load ."] {
        assert!(fails(&game, line, "did you mean \"filter\"").err.contains("line 2"));
    }
}

#[test]
fn a_built_pack_can_protect_paths_and_is_not_patched_from_its_folder() {
    let game = game();
    done(&game, "build images -o game.pak --protect ship.png");
    assert!(done(&game, "meta game.pak").out.contains(";ship.png"));
    fails(&game, "pack images -o patch.pak --base game.pak", "the base has it cooked");
    fails(&game, "build images -o small.pak --cache new --size-limit 1kB", "the limit is 1000");
    fails(&game, "meta game.pak sutler.later=1", "Sutler's own");
}

#[test]
fn a_build_tells_of_a_glob_that_protects_nothing_and_of_a_misspelt_key_among_baked_ones() {
    let game = game();
    let said = done(&game, "build data -o a.pak --protect *.xml --protect *.cgf").err;
    assert!(said.matches("protects no file").count() == 1 && said.contains("*.cgf"), "{said}");
    std::fs::write(game.path().join("data/sutler.toml"), "baked = true\nfliter = 'pixel'").unwrap();
    fails(&game, "check data", "did you mean \"filter\"");
}
