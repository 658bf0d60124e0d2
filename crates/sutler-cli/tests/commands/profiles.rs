//! `--profile` on the commands that read a folder.

use super::*;

const SKY: &str = "inspect images/sky.jpg --json";
const FACTS: [&str; 3] = ["format", "role", "rgba8_sha256"];

#[test]
fn a_folder_is_inspected_and_drawn_as_its_profile_ships_it() {
    let (game, out) = (game(), tempfile::tempdir().unwrap());
    let at = |name: &str| out.path().join(name).display().to_string();
    let desktop = format!("--profile desktop --cache {}", at("cache"));
    fs::write(game.path().join("other.obj"), "mtllib lost.mtl\nv 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 3")
        .unwrap();
    let folder = done(&game, &format!("{SKY} {desktop} --preview {}", at("folder.png")));
    assert!(folder.last(&["format"])[0].as_str().unwrap().to_lowercase().starts_with("bc"));
    assert_eq!(folder.err, "", "the faults of other files are not told");
    fs::remove_file(game.path().join("other.obj")).unwrap();

    let build = done(&game, &format!("build -o {} {desktop} --json", at("game.pak")));
    assert_eq!(build.last(&["reused"])[0], 1);
    let pack =
        done(&game, &format!("{SKY} --from {} --preview {}", at("game.pak"), at("pack.png")));
    assert_eq!(folder.last(&FACTS), pack.last(&FACTS));
    assert_eq!(fs::read(at("folder.png")).unwrap(), fs::read(at("pack.png")).unwrap());
    assert_ne!(done(&game, SKY).last(&FACTS), pack.last(&FACTS));

    let loaded = |source: &str| done(&game, &format!("load {source} --json")).last(&["bytes"]);
    assert_eq!(loaded(&format!(". {desktop}")), loaded(&at("game.pak")));
    fails(&game, &format!("{SKY} --profile desktp"), "did you mean \"desktop\"");
}

#[test]
fn the_commands_that_read_files_see_the_packs_of_the_profile() {
    let game = game();
    fs::write(
        game.path().join("sutler.toml"),
        "[[profiles.demo.rule]]\nfiles = 'sounds/**'\nship = false",
    )
    .unwrap();
    let listed = done(&game, "ls . --profile demo --json").objects();
    assert!(listed.iter().all(|file| !file["path"].as_str().unwrap().starts_with("sounds")));
    assert!(
        listed.iter().any(|file| file["path"] == "images/ship.png" && file["is_cooked"] == true)
    );
    let briefing = fs::read_to_string(game.path().join("data/briefing.txt")).unwrap();
    assert_eq!(done(&game, "cat data/briefing.txt --from . --profile demo").out, briefing);
    assert_eq!(done(&game, "verify . --profile demo --json").last(&["files"])[0], listed.len());

    let ship = fs::read(game.path().join("images/ship.png")).unwrap();
    fails(&game, "pack . --profile demo -o images/ship.png --force", "ship.png");
    assert_eq!(fs::read(game.path().join("images/ship.png")).unwrap(), ship);

    fs::write(game.path().join("images/ship.png"), "no image").unwrap();
    fails(&game, "ls . --profile demo", "ship.png");
}

#[test]
fn only_a_build_takes_an_address_as_its_cache() {
    let game = game();
    for name in ["check", "ls", "load"] {
        let ran = run(&game, &[name, ".", "--profile", "small", "--cache", "s3://studio/cooked"]);
        assert!(ran.code == 2 && ran.err.contains("name a folder"), "{name}: {}", ran.err);
    }
    assert_eq!(fs::read_dir(&game).unwrap().count(), 3);
}

#[test]
fn a_profile_cooks_for_a_user_who_has_no_cache_folder() {
    let game = game();
    let mut load = command(&game, &["load", "images", "--profile", "small"]);
    let output = load.env("XDG_CACHE_HOME", game.path().join("data/briefing.txt/none")).output();
    assert!(output.as_ref().unwrap().status.success(), "{output:?}");
}

#[test]
fn pack_with_a_profile_tells_what_its_build_left_out() {
    let game = game();
    fs::write(game.path().join("data/map.psd"), "layers").unwrap();
    let said = done(&game, "pack data --profile small -o game.pak").err;
    assert!(said.contains("\"map.psd\": left out"), "{said}");
    let ran = run(&game, &["pack", "data", "--profile", "small", "-o", "b.pak", "--ship", "*.psd"]);
    assert!(ran.code == 2 && ran.err.contains("ship = true"), "{}", ran.err);
}

#[cfg(unix)]
#[test]
fn a_profile_runs_converters_only_if_they_are_allowed() {
    let game = game();
    let rule = "[[rule]]\nfiles = '*.memo'\nconvert = ['cp', '{input}', '{output}']\n\
                convert_to = 'txt'";
    fs::write(game.path().join("data/sutler.toml"), rule).unwrap();
    fs::write(game.path().join("data/orders.memo"), "Hold").unwrap();
    fails(&game, "ls data --profile small", "--allow-converters");
    assert!(done(&game, "ls data --profile small --allow-converters").out.contains("orders."));
    assert_eq!(run(&game, &["load", "data", "--profile", "small", "--allow-converters"]).code, 2);
}
