//! The manual's commands and files, run and loaded as they are printed. Its Rust is in doctests.

use std::fs;
use std::io::{BufRead, BufReader};
use std::path::Path;
use std::process::{Command, Stdio};

use sutler::{Animation, Assets, Component, Scene, Settings};
use tempfile::TempDir;

use crate::{command, done, game};

fn blocks(page: &str, language: &str) -> Vec<String> {
    let text = fs::read_to_string(Path::new(env!("CARGO_MANIFEST_DIR")).join("../..").join(page));
    let (text, start) = (text.unwrap(), format!("{language}\n"));
    let fenced = text.split("```").skip(1).step_by(2);
    let blocks: Vec<_> = fenced.filter_map(|it| Some(it.strip_prefix(&start)?.into())).collect();
    assert!(!blocks.is_empty(), "{page} has no {language}");
    blocks
}

#[track_caller]
fn bash(folder: &TempDir, script: &str) -> String {
    let script = format!("sutler() {{ \"$0\" \"$@\"; }}\n{script}");
    let mut bash = Command::new("bash");
    bash.current_dir(folder).env("XDG_CACHE_HOME", folder.path().join("cache"));
    let ran = bash.args(["-ec", &script, env!("CARGO_BIN_EXE_sutler")]).output().unwrap();
    assert!(ran.status.success(), "{script}\n{}", String::from_utf8_lossy(&ran.stderr));
    String::from_utf8(ran.stdout).unwrap()
}

#[test]
fn each_guides_commands_succeed_in_their_order() {
    let signed = "sutler keygen studio";
    for (page, before) in [
        ("README.md", signed),
        ("docs/start.md", ""),
        ("docs/building.md", ""),
        ("docs/files.md", ""),
        ("docs/protection.md", ""),
        ("docs/updates.md", "sutler build assets -o game.pak"),
    ] {
        let (folder, text) = (game(), blocks(page, "sh").concat());
        let ours: Vec<_> = text.lines().filter(|line| line.starts_with("sutler ")).collect();
        assert!(!ours.is_empty(), "{page}");
        // Folders stand in for the buckets and the CDN.
        let script = ours.join("\n").replace("https://cdn.example.com", "s3://games");
        let script = script.replace("s3://", "buckets/");
        assert!(!script.contains("://"), "{script}");
        // There must be an earlier release to go back to.
        let steps = script.lines().filter(|line| line.contains(" buckets/games"));
        let again = steps.collect::<Vec<_>>().join("\n");
        let script = script.replace("sutler rollback", &format!("{again}\nsutler rollback"));
        bash(
            &folder,
            &format!("mkdir assets mods; mv images sounds data assets\n{before}\n{script}"),
        );
    }
}

#[test]
fn each_command_takes_the_flags_of_its_synopsis() {
    let (folder, text) = (game(), blocks("docs/command.md", "sh").concat().replace("\n    ", " "));
    for synopsis in text.lines() {
        let help = done(&folder, &format!("{} --help", synopsis.split(' ').nth(1).unwrap())).out;
        let words = synopsis.split([' ', '[', ']']);
        for flag in words.filter(|word| word.starts_with('-') && word.len() > 1) {
            assert!(help.split([' ', ',', '\n']).any(|word| word == flag), "{flag} of {synopsis}");
        }
    }
}

#[test]
fn its_rules_are_right() {
    for page in ["bevy", "building", "limits", "settings", "textures"] {
        for rules in blocks(&format!("docs/{page}.md"), "toml") {
            assert!(
                Settings::parse(rules.as_bytes(), &sutler::settings::schema())
                    .unwrap()
                    .rules()
                    .next()
                    .is_some()
            );
        }
    }
}

#[test]
fn its_xml_files_load() {
    let files = sutler::vfs::Memory::new("game");
    let png = fs::read(game().path().join("images/ship.png")).unwrap();
    for name in ["art/hero", "art/death", "art/well", "oak", "oak_n", "tiles"] {
        files.insert(format!("{name}.png").as_str(), png.clone()).unwrap();
    }
    // Each model is a triangle: the formats have tests of their own.
    let triangle = "o Table\nv 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 3\n";
    let [clips, town] = blocks("docs/2d.md", "xml").try_into().unwrap();
    let model = blocks("docs/3d.md", "xml")[0].replace(".glb", ".obj").replace(".dae", ".obj");
    for (name, text) in [
        ("props.obj", triangle),
        ("lamp.obj", triangle),
        ("floor.obj", triangle),
        ("parts/lamp.component.xml", "<component><node/></component>"),
        ("hero.anim.xml", &clips),
        ("town.scene.xml", &town),
        ("room.model.xml", &model),
    ] {
        files.insert(name, text).unwrap();
    }
    let assets = Assets::builder().mount(files).build().unwrap();
    assert_eq!(assets.load::<Animation>("hero.anim.xml").unwrap().read().clips().len(), 2);
    assets.load::<Component>("town.scene.xml").unwrap();
    let room = assets.load::<Scene>("room.model.xml").unwrap().snapshot();
    assert_eq!((room.lights.len(), room.cameras.len(), room.missing.len()), (1, 1, 0));
}

#[test]
#[ignore = "needs curl and jq"]
fn its_requests_reach_the_inspector() {
    let folder = game();
    let mut server = command(&folder, &["serve", ".", "--port", "0", "--json"]);
    let mut server = server.stdout(Stdio::piped()).spawn().unwrap();
    let mut lines = BufReader::new(server.stdout.take().unwrap()).lines();
    let said: serde_json::Value = serde_json::from_str(&lines.next().unwrap().unwrap()).unwrap();
    let address = said["url"].as_str().unwrap().trim_start_matches("http://").trim_end_matches('/');
    let script = blocks("docs/inspector.md", "sh")[0].clone()
        + "echo; curl -s 127.0.0.1:7885/api/status | jq .budget";
    let printed =
        std::panic::catch_unwind(|| bash(&folder, &script.replace("127.0.0.1:7885", address)));
    server.kill().unwrap();
    server.wait().unwrap();
    let printed = printed.unwrap();
    assert!(printed.contains("\"assets\"") && printed.ends_with("\n67108864\n"), "{printed}");
}
