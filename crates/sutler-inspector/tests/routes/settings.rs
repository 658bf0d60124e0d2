use std::fs;

use serde_json::{Value, json};
use sutler::Texture;
use sutler::vfs::Memory;
use sutler_inspector::Inspector;

use crate::rig::{Reply, Rig, image};

const PROJECT: &str = "# Ours\nfilter = \"pixel\" # crisp\n\n[[rule]] # UI\nfiles = \"ui/**\"\n";

fn set(rig: &Rig, file: Option<&str>, key: &str, value: &str) -> Reply {
    let revision = rig.get("settings")["revision"].clone();
    rig.post("settings", json!({ "file": file, "key": key, "value": value, "revision": revision }))
}

#[test]
fn a_change_reaches_the_game_and_the_file_as_it_was_typed() {
    let windows = format!("\u{feff}{}", PROJECT.replace('\n', "\r\n"));
    for (name, text, newline) in [("sutler.toml", PROJECT, "\n"), ("Sutler.TOML", &windows, "\r\n")]
    {
        let rig = Rig::new(&[(name, text.as_bytes()), ("Art/a[1].png", &image(16, [1; 4]))]);
        let texture = rig.assets.load::<Texture>("art/a[1].png").unwrap();
        let saved = || fs::read_to_string(rig.path(name)).unwrap();
        let reply = set(&rig, Some("art\\A[1].png"), "max_size", " 4 ").json();
        assert_eq!(reply, json!({ "is_saved": true, "is_overruled": false, "breaks": null }));
        rig.until(|| texture.read().width() == 4);
        let rule = "\n[[rule]]\nfiles = \"/Art/a[[]1].png\"\nmax_size = 4\n".replace('\n', newline);
        assert_eq!(saved(), format!("{text}{rule}"));

        set(&rig, Some("art/a[1].png"), "max_size", "").ok();
        rig.until(|| texture.read().width() == 16);
        set(&rig, None, "filter", "smooth").ok();
        assert_eq!(saved(), text.replace("pixel", "smooth"));
    }
}

#[test]
fn a_newer_edit_a_bad_value_and_a_broken_file_are_left_as_they_are() {
    let rig = Rig::new(&[("sutler.toml", PROJECT.as_bytes())]);
    let (file, seen) = (rig.path("sutler.toml"), rig.get("settings")["revision"].clone());
    let edited = format!("{PROJECT}mips = \"none\"\n");
    fs::write(&file, &edited).unwrap();
    let late =
        rig.post("settings", json!({ "key": "filter", "value": "smooth", "revision": seen }));
    for (reply, status, cause) in [
        (late, 409, "has changed"),
        (set(&rig, None, "filter", "blurry"), 422, "blurry"),
        (set(&rig, None, "convert", "rm"), 422, "convert"),
    ] {
        assert!(reply.status == status && reply.text().contains(cause), "{}", reply.text());
    }
    assert_eq!(fs::read_to_string(&file).unwrap(), edited);

    fs::write(&file, "filter = ").unwrap();
    assert_eq!(set(&rig, None, "filter", "smooth").status, 422);
    assert_eq!(fs::read_to_string(&file).unwrap(), "filter = ");
    assert_eq!(rig.get("problems")["problems"][0]["what"], "unreadable");
    assert_eq!(rig.get("status")["problems"], 1);
}

#[test]
fn the_first_change_creates_the_file() {
    let rig = Rig::new(&[("a.png", &image(16, [1; 4]))]);
    let texture = rig.assets.load::<Texture>("a.png").unwrap();
    set(&rig, None, "mips", "none").ok();
    rig.until(|| texture.read().levels() == 1);
    assert_eq!(rig.get("settings")["text"], "version = 1\nmips = \"none\"\n");
}

#[test]
fn without_a_folder_a_change_lasts_for_the_run() {
    let library = Memory::new("pack");
    library.insert("a.png", image(16, [1; 4])).unwrap();
    let assets = sutler::Assets::builder().mount(library).build().unwrap();
    let inspector = Inspector::builder().port(0).start(&assets).unwrap();
    let rig = Rig { assets, inspector, folder: tempfile::tempdir().unwrap() };
    let texture = rig.assets.load::<Texture>("a.png").unwrap();
    assert_eq!(set(&rig, Some("a.png"), "max_size", "8").json()["is_saved"], false);
    rig.until(|| texture.read().width() == 8);
    assert_eq!(rig.get("settings")["saved_in"], Value::Null);
}
