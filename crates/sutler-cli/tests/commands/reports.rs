//! What `sutler build` says of images, downloads and video memory.

use std::fs;

use crate::{done, game};

#[test]
fn a_build_for_the_web_reports_each_image_and_what_each_family_needs() {
    let (game, build) = (game(), "build images -o web/game.pak --profile web");
    fs::write(game.path().join("images/sutler.toml"), "role = 'color'").unwrap();
    let summary = done(&game, &format!("{build} --json")).objects().pop().unwrap();
    let targets = summary["targets"].as_array().unwrap();
    assert_eq!(Vec::from_iter(targets.iter().map(|target| &target["name"])), ["bc", "astc"]);
    let video = targets.iter().map(|target| target["video_bytes"].as_u64().unwrap());
    assert_eq!(summary["video_bytes"].as_u64(), video.max());
    let size = fs::metadata(game.path().join("web/game.astc.pak")).unwrap().len();
    assert_eq!(targets[1]["download_bytes"], size);

    let forms = summary["forms"].as_array().unwrap();
    let sky =
        forms.iter().find(|it| it["descriptor"] == "sky.jpg" && it["target"] == "bc").unwrap();
    let text = done(&game, &format!("{build} --images")).out;
    let row = text.lines().find(|line| line.ends_with("sky.jpg") && line.contains('×')).unwrap();
    let error = format!("{:.1} dB", sky["psnr"].as_f64().unwrap());
    let size = format!("{}×{}", sky["width"], sky["height"]);
    for words in [" bc ", " color ", sky["format"].as_str().unwrap(), &error, &size] {
        assert!(row.contains(words), "{words} in\n{text}");
    }
    for words in ["game.bc.pak", "to download for astc", "of video memory for bc"] {
        assert!(text.contains(words), "{words} in\n{text}");
    }
}

#[test]
fn every_profile_reports_video_memory_and_those_for_gpus_need_less() {
    let game = game();
    let video = |profile: &str| {
        let ran = done(&game, &format!("build images -o game.pak --json --profile {profile}"));
        ran.last(&["video_bytes"])[0].as_u64().unwrap()
    };
    let lossless = video("small");
    for profile in ["desktop", "android", "web"] {
        assert!((1..lossless).contains(&video(profile)), "{profile}");
    }
}
