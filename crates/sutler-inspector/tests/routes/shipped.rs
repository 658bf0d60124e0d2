//! What a profile ships of an image.

use serde_json::json;
use sutler::{Assets, Bitmap, Builder};
use sutler_build::FolderCooker;

use crate::rig::*;

const SKY: &[u8] = include_bytes!("../../../sutler-cli/sample/images/sky.jpg");

fn pixels(rig: &Rig, version: &str) -> Vec<u8> {
    let file =
        rig.fetch(&format!("/api/picture?descriptor=sky.jpg&kind=bitmap&{version}")).ok().body;
    let pool = rig.assets.tree().pool();
    Bitmap::decode(&file.into(), "picture.png", pool).unwrap().pixels().to_vec()
}

#[test]
fn an_image_is_shown_as_any_profile_ships_it_and_as_its_source() {
    let cache = tempfile::tempdir().unwrap();
    let cooking = |builder: Builder| {
        builder.profile("desktop").cook_on_demand(FolderCooker::new().cache(cache.path()))
    };
    let rig = Rig::with(&[("sky.jpg", SKY)], cooking);
    let shipped = rig.get("shipped?descriptor=sky.jpg");
    let (form, in_game) = (&shipped["forms"][0], rig.assets.load::<Bitmap>("sky.jpg").unwrap());
    assert!(in_game.read().format().is_compressed() && form["psnr"].as_f64().unwrap() > 25.0);
    assert_eq!(form["format"], in_game.read().format().to_string());
    assert_eq!(pixels(&rig, "profile=desktop"), in_game.read().to_rgba8().to_vec());
    let source = Assets::open(rig.path("")).unwrap().load::<Bitmap>("sky.jpg").unwrap();
    assert_eq!(pixels(&rig, "is_source=true"), source.read().to_rgba8().to_vec());

    let small = rig.get("shipped?descriptor=sky.jpg&profile=Small");
    assert_eq!((&small["profile"], &small["game_profile"]), (&json!("small"), &json!("desktop")));
    assert_eq!(small["forms"][0]["format"], source.read().format().to_string());
    assert_eq!(rig.fetch("/api/shipped?descriptor=sky.jpg&profile=console").status, 422);

    std::fs::write(rig.path("sutler.toml"), "[profiles.desktop]\ncompression = 'bc4'").unwrap();
    let refused = rig.get("shipped?descriptor=sky.jpg");
    assert!(refused["error"]["message"].as_str().unwrap().contains("bc4"), "{refused}");
}

#[test]
fn a_game_with_no_cooker_says_so() {
    let rig = Rig::with(&[("sky.jpg", SKY)], |builder| builder.profile("desktop"));
    let shipped = rig.get("shipped?descriptor=sky.jpg");
    assert_eq!((&shipped["can_cook"], &shipped["forms"]), (&json!(false), &json!([])));
    assert_eq!(rig.fetch("/api/picture?descriptor=sky.jpg&profile=desktop").status, 409);
}
