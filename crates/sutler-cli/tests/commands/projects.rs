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
    assert_eq!([first, build()], [json!([3, 0, 5, size]), json!([0, 3, 5, size])]);
    assert!(done(&game, "build -o game.pak").out.contains("0 cooked, 3 reused, 5 copied"));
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
            && extracted.last(&["files", "skipped"]) == json!([5, 3])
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

#[cfg(unix)]
#[test]
fn the_default_cache_is_the_users_own_and_nothing_lies_beside_an_encrypted_pack() {
    let (game, home) = (game(), tempfile::tempdir().unwrap());
    fs::write(game.path().join("secret"), "thirty-two bytes of some old key").unwrap();
    let build = |line: &str, cache: &std::path::Path| {
        let mut command = crate::command(&game, &Vec::from_iter(line.split(' ')));
        let output = command.env("XDG_CACHE_HOME", cache).output().unwrap();
        assert!(output.status.success(), "{output:?}");
        String::from_utf8([output.stdout, output.stderr].concat()).unwrap()
    };
    let count = |folder: std::path::PathBuf| fs::read_dir(folder).unwrap().count();
    const BUILD: &str = "build images -o dist/game.pak --encrypt secret";
    build("build images -o dist/game.pak --cache dist/.sutler-cache", home.path());
    assert!(build(BUILD, home.path()).contains("3 cooked"));
    assert_eq!(count(game.path().join("dist")), 1);
    assert!(build(BUILD, home.path()).contains("3 reused"));

    let said = build(BUILD, &game.path().join("secret/no-folder"));
    assert!(said.contains("is not kept") && count(game.path().join("dist")) == 1, "{said}");

    fs::rename(game.path().join("images"), game.path().join("art")).unwrap();
    build("build art -o game.pak", home.path());
    assert_eq!(count(home.path().join("sutler/build")), 1, "the cache of a folder that is gone");
}

#[test]
fn build_and_constants_replace_a_users_file_only_by_force_and_say_what_is_left_out() {
    let game = game();
    fs::write(game.path().join("images/ship.psd"), "layers").unwrap();
    for line in ["build images -o mine", "constants images --lang rust -o mine"] {
        fs::write(game.path().join("mine"), "my work").unwrap();
        fails(&game, line, "--force");
        assert_eq!(fs::read(game.path().join("mine")).unwrap(), b"my work");
        done(&game, &format!("{line} --force"));
        done(&game, line);
    }
    fs::write(game.path().join("secret"), "thirty-two bytes of some old key").unwrap();
    fails(&game, "build images -o secret --encrypt secret --force", "this is an input");
    let built = done(&game, "build images -o game.pak --json");
    assert!(built.err.contains("\"ship.psd\": left out"), "{}", built.err);
    assert_eq!(built.last(&["left_out"])[0][0]["path"], "ship.psd");
}

#[cfg(target_os = "linux")]
#[test]
fn a_build_that_the_system_refuses_memory_names_the_file() {
    let game = game();
    let header = [0, 0, 10, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0x20, 0, 0x20, 32, 0x28];
    let runs = [0xff, 1, 2, 3, 255].repeat(8192 * 8192 / 128);
    fs::write(game.path().join("images/wide.tga"), [&header[..], &runs].concat()).unwrap();
    let mut shell = std::process::Command::new("sh");
    let script =
        "ulimit -v 600000; exec \"$0\" build images -o game.pak --cache cache --threads 16";
    shell.args(["-c", script, env!("CARGO_BIN_EXE_sutler")]).current_dir(&game);
    let output = shell.output().unwrap();
    let said = String::from_utf8(output.stderr).unwrap();
    assert!(
        output.status.code() == Some(1) && said.contains("\"wide.tga\": the build is out"),
        "{said}"
    );
}

const CROSSFIRE: &str = r#"<project textureFilter="Pixel">
  <asset path="art\ship [1].png" kind="Image" filter="Smooth"/>
  <asset path="tile.png" kind="Image" filter="Default"/>
  <asset path="theme.wav" kind="Music"/>
  <asset path="title.ttf" kind="Font" msdf="true"/>
</project>"#;

#[test]
fn a_crossfire_project_keeps_its_settings_however_it_is_saved() {
    let utf16 = format!("\u{feff}{}", CROSSFIRE.replace('\n', "\r\n"))
        .encode_utf16()
        .flat_map(u16::to_le_bytes)
        .collect();
    for project in [
        CROSSFIRE.into(),
        CROSSFIRE.to_uppercase().into_bytes(),
        CROSSFIRE.replace("=\"", "=\" ").into(),
        utf16,
    ] {
        let folder = tempfile::tempdir().unwrap();
        fs::write(folder.path().join("project.xml"), project).unwrap();
        done(&folder, "init assets --from project.xml");
        let game = sutler::Assets::open(folder.path().join("assets")).unwrap();
        let settings = game.settings();
        let get = |(file, key)| settings.get(&sutler::vfs::Path::new(file).unwrap(), key);
        let asked = [("art/ship [1].png", "filter"), ("tile.png", "filter"), ("title.ttf", "msdf")];
        assert_eq!(asked.map(get), ["smooth", "pixel", "true"].map(Some));
        assert_eq!(game.any_key("theme.wav", None).unwrap().kind(), "music");
    }
}

#[test]
fn a_bad_crossfire_project_names_its_line_and_writes_nothing() {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("project.xml"), CROSSFIRE.replace("Smooth", "Smoth")).unwrap();
    let ran = fails(&folder, "init assets --from project.xml", "line 2");
    assert!(ran.err.contains("project.xml") && !folder.path().join("assets/sutler.toml").exists());
}
