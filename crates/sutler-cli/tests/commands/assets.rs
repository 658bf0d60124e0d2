//! `load`, `inspect` and `replay`.

use std::fs;
use std::process::Stdio;

use serde_json::json;

use crate::{command, game, run};

#[test]
fn with_no_source_it_loads_the_embedded_sample() {
    let ran = run(&tempfile::tempdir().unwrap(), &["load"]);
    assert_eq!((ran.code, ran.err.as_str()), (0, ""));
    assert!(
        ran.out.lines().last().unwrap().starts_with("8 loaded, 0 failed, 0 skipped"),
        "{}",
        ran.out
    );
    assert!(
        ["bitmap", "sound", "text", "xml", "slowest"].iter().all(|word| ran.out.contains(word))
    );
}

#[test]
fn load_counts_images_as_rgba8_on_any_number_of_threads() {
    let game = game();
    fs::write(game.path().join("images/notes.unknown"), "").unwrap();
    let bytes = 4 * (2 * 64 * 64 + 32 * 32 + 640 * 360);
    for threads in ["0", "1", "5"] {
        let ran = run(
            &game,
            &["load", ".", "--only", "IMAGES", "--only", "*.png", "--threads", threads, "--json"],
        );
        assert_eq!(
            ran.last(&["loaded", "failed", "skipped", "bytes", "peak_bytes"]),
            json!([4, 0, 1, bytes, bytes])
        );
    }
}

#[test]
fn load_names_every_failure_loads_the_rest_and_exits_1() {
    let game = game();
    fs::write(game.path().join("empty.png"), "").unwrap();
    fs::write(
        game.path().join("cut.ogg"),
        &fs::read(game.path().join("sounds/chime.ogg")).unwrap()[..5000],
    )
    .unwrap();
    let ran = run(&game, &["load", ".", "--json"]);
    assert_eq!((ran.code, ran.last(&["loaded", "failed"])), (1, json!([8, 2])));
    assert!(ran.objects()[..2].iter().map(|failure| &failure["path"]).eq(["cut.ogg", "empty.png"]));
    assert!(
        ran.err.contains("error: cannot load \"cut.ogg\": ")
            && ran.err.contains("error: cannot load \"empty.png\": ")
    );
}

#[test]
fn a_later_source_hides_an_earlier_one() {
    let game = game();
    fs::create_dir(game.path().join("patch")).unwrap();
    fs::copy(game.path().join("images/sky.jpg"), game.path().join("patch/SHIP.png")).unwrap();
    let ran = run(&game, &["inspect", "ship.png", "--from", "images", "--from", "patch", "--json"]);
    assert_eq!(
        ran.last(&["path", "file", "library", "kind", "width"]),
        json!(["ship.png", "SHIP.png", "patch/", "bitmap", 640])
    );
}

#[test]
fn inspect_answers_each_descriptor_on_its_own_line() {
    let ran = run(
        &game(),
        &["inspect", "sounds/laser.wav", "images/shp.png", "data/briefing.txt", "--json"],
    );
    let objects = ran.objects();
    assert_eq!(
        (ran.code, &objects[0]["sample_rate"], &objects[2]["kind"]),
        (1, &json!(22050), &json!("text"))
    );
    assert!(objects[1]["error"].as_str().unwrap().ends_with("did you mean \"images/ship.png\"?"));
}

#[test]
fn inspect_shows_dependencies_and_tells_a_wrong_kind() {
    let game = game();
    let texture = run(&game, &["inspect", "images/ship.png", "--as", "texture"]);
    assert!(
        texture.out.lines().any(|line| line.split_whitespace().eq([
            "consumes",
            "bitmap",
            "images/ship.png"
        ])),
        "{}",
        texture.out
    );
    let wrong = run(&game, &["inspect", "images/ship.png", "--as", "sound"]);
    assert!(wrong.code == 1 && wrong.err.contains("its name says bitmap"), "{}", wrong.err);
}

#[test]
fn a_preview_is_a_png_of_the_asset_and_a_failed_one_changes_nothing() {
    let game = game();
    let pixels = |file| {
        run(&game, &["inspect", file, "--json"]).last(&["rgba8_sha256"])[0]
            .as_str()
            .unwrap()
            .to_owned()
    };
    assert_eq!(run(&game, &["inspect", "images/coin.webp", "--preview", "out.png"]).code, 0);
    assert_eq!(run(&game, &["inspect", "data/level.xml", "--preview", "out.png"]).code, 1);
    assert_eq!(pixels("out.png"), pixels("images/coin.webp"));
    assert_eq!(run(&game, &["inspect", "sounds/chime.ogg", "--preview", "out.png"]).code, 0);
    assert_ne!(pixels("out.png"), pixels("images/coin.webp"));
}

#[test]
fn wrong_usage_exits_2_and_a_missing_source_1() {
    let game = game();
    for (arguments, code, message) in [
        (&["load", "--only", "[a"][..], 2, "malformed glob"),
        (&["inspect"], 2, "DESCRIPTOR"),
        (&["inspect", "a", "--as", "picture"], 2, "--as takes animation, bitmap, bytes"),
        (&["inspect", "a", "b", "--preview", "x.png"], 2, "one descriptor"),
        (&["load", "nowhere"], 1, "\"nowhere\": no such folder"),
        (&["inspect", "sounds/laser.wav", "--from", "images"], 1, "--from \"sounds\""),
    ] {
        let ran = run(&game, arguments);
        assert!(
            ran.code == code && ran.err.contains(message) && ran.out.is_empty(),
            "{arguments:?}: {}",
            ran.err
        );
    }
}

#[test]
fn a_closed_pipe_ends_it_quietly() {
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    let output =
        command(&game(), &["load"]).stdout(writer).stderr(Stdio::piped()).output().unwrap();
    assert!(output.status.success() && output.stderr.is_empty());
}

#[test]
#[cfg(unix)]
fn a_file_name_cannot_steer_the_terminal() {
    let game = game();
    fs::write(game.path().join("\x1b[2J.png"), "").unwrap();
    let output = command(&game, &["load", "."])
        .env("CLICOLOR_FORCE", "1")
        .env_remove("NO_COLOR")
        .output()
        .unwrap();
    assert!(String::from_utf8(output.stderr).unwrap().contains(r#""\u{1b}[2J.png""#));
}

#[test]
fn load_with_a_budget_loads_the_same_and_stays_inside_it() {
    let game = game();
    for copy in 0..20 {
        fs::copy(
            game.path()
                .join("images")
                .read_dir()
                .unwrap()
                .flatten()
                .max_by_key(|file| file.metadata().unwrap().len())
                .unwrap()
                .path(),
            game.path().join(format!("{copy}.png")),
        )
        .unwrap();
    }
    let all = run(&game, &["load", ".", "--json"]).last(&["loaded", "bytes"]);
    for (budget, threads) in [("3MiB", "1"), ("3m", "4"), ("0", "2")] {
        let ran = run(&game, &["load", ".", "--json", "--budget", budget, "--threads", threads]);
        assert_eq!((ran.code, ran.last(&["loaded", "bytes"])), (0, all.clone()));
        let peak = ran.last(&["peak_bytes"])[0].as_u64().unwrap();
        assert!(
            peak > 0 && peak <= 3 << 20 && all[1].as_u64().unwrap() > 6 << 20,
            "{peak} of {all}"
        );
    }
    let ran = run(&game, &["load", "--budget", "lots"]);
    assert!(ran.code == 2 && ran.err.contains("64MiB"), "{}", ran.err);
}

#[test]
fn replay_scores_every_strategy_and_recommends_one_that_fits() {
    let game = tempfile::tempdir().unwrap();
    for file in 0..6 {
        fs::write(game.path().join(file.to_string()), [0; 10_000]).unwrap();
    }
    let costly =
        sutler::Assets::builder().source(game.path()).wrap::<sutler::Bytes>(|context, next| {
            context.set_cost(std::time::Duration::from_millis(if context.body() < "3" {
                100
            } else {
                1
            }));
            next.load(context)
        });
    let assets = costly.build().unwrap();
    assets.start_recording();
    for turn in 0..60 {
        drop(assets.load::<sutler::Bytes>((turn % 6).to_string()).unwrap());
    }
    assets.stop_recording().write(game.path().join("laps.trace")).unwrap();

    let scores = run(&game, &["replay", "laps.trace", "--budget", "45k", "--json"]).objects();
    let rows: Vec<_> = scores
        .iter()
        .map(|score| {
            json!([score["strategy"], score["hits"], score["misses"], score["recommended"]])
        })
        .collect();
    assert_eq!(
        json!(rows),
        json!([
            ["adaptive", 27, 33, true],
            ["lru", 0, 60, false],
            ["expiry", 0, 60, false],
            ["free_on_release", 0, 60, false],
            ["keep_all", 54, 6, false]
        ])
    );
    assert_eq!(scores[1]["stall_seconds"], 3.03);
    assert!(
        run(&game, &["replay", "laps.trace", "laps.trace", "--budget", "45k"])
            .out
            .contains("recommended: adaptive")
    );

    let ran = run(&game, &["replay", "0", "--budget", "1m"]);
    assert_eq!((ran.code, ran.err.as_str()), (1, "error: \"0\": this is not a Sutler trace\n"));
}
