use serde_json::json;
use sutler::vfs::Folder;
use sutler::{Bytes, Text, Texture};

use crate::rig::{Rig, column, image};

#[test]
fn the_list_has_what_is_loaded_and_what_is_not() {
    let rig = Rig::new(&[
        ("Art/Boss.png", &image(16, [1; 4])),
        ("art2/boss_small.png", &image(4, [1; 4])),
        ("notes.txt", b"four"),
    ]);
    let _held = rig.assets.load::<Texture>("art2/boss_small.png").unwrap();
    let names = |query: &str| column(&rig.get(&format!("assets?{query}"))["assets"], "descriptor");
    assert_eq!(names(""), ["Art/Boss.png", "art2/boss_small.png", "notes.txt"]);
    assert_eq!(names("search=BOSS+art%5C"), ["Art/Boss.png"]);
    assert_eq!(names("search=*.txt"), ["notes.txt"]);
    assert_eq!(names("status=loaded,cached"), ["art2/boss_small.png"]);
    assert_eq!(names("kind=texture&sort=source_bytes&descending=true&limit=1"), ["Art/Boss.png"]);
    assert_eq!(names("offset=2"), ["notes.txt"]);
    assert_eq!(rig.get("assets")["kinds"], json!({ "text": 1, "texture": 2 }));
}

#[test]
fn every_view_of_memory_counts_what_a_texture_shares_once() {
    let rig = Rig::new(&[("art/a.png", &image(64, [1; 4])), ("b.txt", b"four")]);
    let _held = rig.assets.load::<Texture>("art/a.png").unwrap();
    drop(rig.assets.load::<Text>("b.txt").unwrap());
    let (bytes, memory) = (rig.assets.stats().asset_bytes, rig.get("memory"));
    assert_eq!(column(&memory["kinds"], "kind"), ["texture", "text"]);
    let [held, cached] = [(0, "held"), (1, "cached")]
        .map(|(kind, state)| memory["kinds"][kind][state]["bytes"].as_u64().unwrap());
    assert_eq!(held + cached, bytes);
    assert_eq!([&rig.get("assets")["bytes"], &rig.get("treemap")["bytes"]], [bytes; 2]);
    assert_eq!(rig.get("treemap?folder=art")["children"][0]["descriptor"], "art/a.png");
}

#[test]
fn previews_show_levels_and_channels_and_leave_the_game_alone() {
    let rig = Rig::new(&[("a.png", &image(8, [200, 100, 50, 255]))]);
    let preview = json!({ "type": "image", "levels": 4, "layers": 1 });
    assert_eq!(rig.get("contents?descriptor=a.png")["preview"], preview);
    let picture = |query: &str| {
        let file = rig.fetch(&format!("/api/picture?descriptor=a.png&{query}")).ok().body;
        let mut reader = png::Decoder::new(std::io::Cursor::new(file)).read_info().unwrap();
        let mut pixels = vec![0; reader.output_buffer_size().unwrap()];
        (reader.next_frame(&mut pixels).unwrap().width, pixels[..4].to_vec())
    };
    assert_eq!(picture("level=2"), (2, vec![200, 100, 50, 255]));
    assert_eq!(picture("channel=g&fit=4"), (4, vec![100, 100, 100, 255]));
    let stats = rig.assets.stats();
    assert_eq!((stats.asset_bytes, stats.hits, stats.misses), (0, 0, 0));
}

#[test]
fn a_sound_and_music_are_served_sample_for_sample() {
    let sample_format = hound::SampleFormat::Int;
    let spec =
        hound::WavSpec { channels: 2, sample_rate: 8000, bits_per_sample: 16, sample_format };
    let mut file = std::io::Cursor::new(Vec::new());
    let mut writer = hound::WavWriter::new(&mut file, spec).unwrap();
    for sample in -10_000..10_000_i16 {
        writer.write_sample(sample).unwrap();
    }
    writer.finalize().unwrap();
    let rig = Rig::new(&[("a.wav", file.get_ref())]);
    for kind in ["sound", "music"] {
        let served = rig.fetch(&format!("/api/sound?descriptor=a.wav&kind={kind}")).ok().body;
        assert!(served == *file.get_ref(), "{kind}");
    }
}

#[test]
fn a_difference_puts_the_leak_first() {
    let rig = Rig::new(&[
        ("leak", &[0; 100]),
        ("large", &[0; 9000]),
        ("gone", &[0; 10]),
        ("back", &[0; 5]),
        ("kept", &[0; 7]),
    ]);
    drop(rig.assets.load::<Bytes>("gone").unwrap());
    let _kept = rig.assets.load::<Bytes>("kept").unwrap();
    drop(rig.assets.load::<Bytes>("back").unwrap());
    let from = rig.post("snapshot", json!({})).json()["id"].clone();
    rig.assets.clean_up();
    drop(rig.assets.load::<Bytes>("back").unwrap());
    let _leaked = rig.assets.load::<Bytes>("leak").unwrap();
    drop(rig.assets.load::<Bytes>("large").unwrap());
    let difference = rig.get(&format!("difference?from={from}"));
    assert_eq!(column(&difference["changes"], "descriptor"), ["leak", "large", "gone"]);
    assert_eq!([&difference["held_growth"], &difference["growth"]], [100, 9090]);
    let holders = json!([{ "reason": "claims", "count": 1 }]);
    assert_eq!(rig.get("asset?descriptor=leak")["kept_by"], holders);
}

#[test]
fn a_blocking_load_names_its_line_and_churn_its_asset() {
    let rig = Rig::with(&[("a", &[0; 60_000]), ("b", &[0; 60_000])], |game| game.budget(100_000));
    rig.assets.update();
    let line = line!() + 2;
    for (name, other) in [("a", "b"), ("b", "a")].into_iter().cycle().take(5) {
        let _held = rig.assets.load::<Bytes>(name).unwrap();
        rig.until(|| rig.get(&format!("asset?descriptor={other}"))["status"] == "unloaded");
    }
    let loads = rig.get("loads");
    let stall = &loads["stalls"][0];
    assert_eq!((&stall["file"], &stall["line"]), (&json!(file!()), &json!(line)));
    assert_eq!((&stall["count"], &stall["is_in_frame"]), (&json!(5), &json!(true)));
    assert_eq!(column(&loads["churn"], "descriptor"), ["a"]);
    assert_eq!(column(&rig.get("memory")["evictions"], "descriptor"), ["b", "a", "b", "a"]);

    let timeline = rig.get("timeline");
    assert_eq!(column(&timeline["events"], "what").iter().filter(|it| *it == "loaded").count(), 5);
    assert_eq!(rig.get(&format!("timeline?after={}", timeline["next"]))["events"], json!([]));
}

#[test]
fn a_failure_is_one_problem_with_a_remedy() {
    let rig = Rig::new(&[("ship.png", &image(4, [1; 4])[..40])]);
    let _failed = [rig.assets.request::<Texture>("ship.png", sutler::Priority::NORMAL)];
    rig.assets.load::<Texture>("ship.png").unwrap_err();
    let missing = rig.assets.request::<Texture>("shop.png", sutler::Priority::NORMAL);
    missing.wait().unwrap_err();
    let problems = &rig.get("problems")["problems"];
    assert_eq!(column(problems, "descriptor"), ["ship.png", "shop.png"]);
    assert!(column(problems, "remedy")[1].contains("ship.png"), "{problems}");
    assert_eq!(rig.get("status")["problems"], 2);
}

#[test]
#[cfg(feature = "check")]
fn a_check_finds_what_the_game_has_not_loaded() {
    let rig = Rig::new(&[("good.png", &image(4, [1; 4])), ("bad.png", b"no")]);
    rig.post("check", json!({})).ok();
    rig.until(|| rig.get("problems")["check"]["state"] == "done");
    let finding = &rig.get("problems")["check"]["findings"][0];
    assert_eq!([&finding["path"], &finding["severity"]], ["bad.png", "error"]);
}

#[test]
fn mods_that_share_a_file_conflict() {
    let rig = Rig::new(&[
        ("both.txt", b"game"),
        ("one.txt", b"game"),
        ("../mods/a/both.txt", b"a"),
        ("../mods/b/both.txt", b"b"),
        ("../mods/b/one.txt", b"b"),
    ]);
    _ = rig.assets.tree().mount_mods(rig.folder.path().join("mods"), &Default::default()).unwrap();
    let report = rig.get("libraries");
    assert_eq!(column(&report["libraries"], "layer"), ["base", "mod", "mod"]);
    assert_eq!(column(&report["libraries"], "files_served"), ["0", "0", "2"]);
    assert_eq!(column(&report["overlaps"], "is_conflict"), ["true", "false"]);
    assert_eq!(column(&report["overlaps"][0]["offers"], "standing"), ["wins", "hidden", "hidden"]);

    rig.assets.tree().mount(Folder::open(rig.folder.path().join("mods/a")).unwrap());
    assert_eq!(rig.get("libraries")["libraries"].as_array().unwrap().len(), 4);
}

#[test]
fn the_page_preloads_its_modules_and_nothing_else_of_its_folder_is_served() {
    let rig = Rig::new(&[]);
    let page = rig.fetch("/").ok().text();
    for module in ["main.js", "parts/chart.js", "views/asset.js"] {
        assert!(page.contains(&format!(r#"<link rel="modulepreload" href="{module}" />"#)));
        assert!(!rig.fetch(&format!("/{module}")).ok().text().is_empty());
    }
    for other in ["/reports.d.ts", "/views", "/../Cargo.toml"] {
        assert_eq!(rig.fetch(other).status, 404, "{other}");
    }
}
