//! Devices and their streamed assets, against sizes worked out from the images' sides.

use std::sync::Arc;

use serde_json::{Value, json};
use sutler::{
    Device, Key, Levels, LoadResult, Priority, Streamable, Texture, Upload, UploadLevels, Uploading,
};

use crate::rig::{Rig, column, image};

/// It refuses the textures of `big*.png` that are over 64 pixels.
struct Engine;

impl Upload<Texture> for Engine {
    type Object = u64;

    fn create(&mut self, texture: &Arc<Texture>, upload: &Uploading<'_>) -> LoadResult<u64> {
        let table = texture.level_table();
        let bytes = table.bytes_from(table.loaded().start);
        if upload.descriptor().starts_with("big") && bytes > chain_bytes(64) {
            return Err("the <b>engine</b> has no room".into());
        }
        Ok(bytes)
    }

    fn size(&self, object: &u64) -> u64 {
        *object
    }
}

impl UploadLevels<Texture> for Engine {}

/// Of a square of four bytes a pixel, and of each half of it down to one pixel.
fn chain_bytes(side: u64) -> u64 {
    (0..=side.ilog2()).map(|level| 4 * (side >> level).pow(2)).sum()
}

fn rig(names: &[&str]) -> Rig {
    let file = image(256, [9, 9, 9, 255]);
    let files: Vec<(&str, &[u8])> = names.iter().map(|&name| (name, &file[..])).collect();
    Rig::new(&files)
}

fn device(rig: &Rig) -> Device<Engine> {
    Device::new(&rig.assets, Engine)
}

/// Updates until the route's list is of the settled device.
fn streamed(rig: &Rig, device: &mut Device<Engine>) -> Value {
    rig.until(|| {
        device.update();
        let list = rig.get("streamed?limit=10000");
        let listed: u64 =
            column(&list["assets"], "bytes").iter().flat_map(|it| it.parse::<u64>()).sum();
        let stats = device.stats();
        device.is_settled()
            && list["is_complete"] == true
            && (list["total"] == stats.streamed && listed == stats.streamed_bytes)
    });
    rig.get("streamed")
}

#[test]
fn each_streamed_asset_has_its_wanted_and_resident_level() {
    let rig = rig(&["far.png", "art/near.png", "big.png"]);
    let mut device = device(&rig);
    device.set_budget(1 << 20);
    let [_far, near, big] = ["far.png", "art/near.png{Levels=coarse}", "big.png"]
        .map(|name| device.stream::<Texture>(name));
    device.pin(&near, 1);
    device.pin(&big, 2);
    streamed(&rig, &mut device);
    device.pin(&big, 0);
    rig.until(|| {
        device.update();
        !rig.get("streamed?search=big")["assets"][0]["error"].is_null()
    });

    let list = streamed(&rig, &mut device);
    let assets = &list["assets"];
    assert_eq!(column(assets, "descriptor"), ["big.png", "art/near.png", "far.png"]);
    assert_eq!(column(assets, "resident"), ["2", "1", "3"]);
    assert_eq!(column(assets, "resident_pixels"), ["64.0", "128.0", "32.0"]);
    assert_eq!(column(assets, "wanted_pixels"), ["256.0", "128.0", "32.0"]);
    assert_eq!(column(assets, "blur"), ["2", "0", "0"]);
    assert_eq!(column(assets, "bytes"), [64, 128, 32].map(|side| chain_bytes(side).to_string()));
    assert_eq!(list["blurred"], 1);

    let names =
        |query: &str| column(&rig.get(&format!("streamed?{query}"))["assets"], "descriptor");
    assert_eq!(names("sort=resident"), ["far.png", "big.png", "art/near.png"]);
    assert_eq!(names("sort=bytes&descending=true&offset=1&limit=1"), ["big.png"]);
    assert_eq!(names("search=art/*.png+NEAR"), ["art/near.png"]);
    assert!(names("offset=9").is_empty() && names("device=2").is_empty());
    assert_eq!(rig.fetch("/api/streamed?sort=colour").status, 400);

    let near = rig.get("asset?descriptor=art/near.png");
    let of_load = rig.get("asset?kind=device_object&descriptor=art/near.png%7BLevels=1..9%7D");
    assert_eq!((&of_load["kind"], &of_load["streamed"]), (&near["kind"], &near["streamed"]));
    let levels = &near["streamed"][0]["levels"];
    let sides = [256, 128, 64, 32, 16, 8, 4, 2, 1];
    assert_eq!(column(levels, "bytes"), sides.map(|side: u64| (4 * side * side).to_string()));
    assert_eq!((&near["streamed"][0]["coarse"], &near["is_on_device"]), (&json!(3), &json!(true)));

    let bytes = chain_bytes(64) + chain_bytes(128) + chain_bytes(32);
    rig.until(|| {
        let samples = &rig.get("devices")["devices"][0]["samples"];
        let last = |name: &str| samples[name].as_array().unwrap().last().and_then(Value::as_u64);
        (last("bytes"), last("budget")) == (Some(bytes), Some(1 << 20))
    });
    let metrics = rig.fetch("/metrics").text();
    for (name, value) in [("streamed_bytes", bytes), ("budget_bytes", 1 << 20)] {
        let line = format!("sutler_device_{name}{{device=\"1\"}} {value}\n");
        assert!(metrics.contains(&line), "{metrics}");
    }
}

#[test]
fn a_streamed_assets_error_is_one_problem() {
    let rig = rig(&["big.png"]);
    let mut device = device(&rig);
    let [big, _gone] = ["big.png", "gone.png"].map(|name| device.stream::<Texture>(name));
    device.pin(&big, 0);
    rig.until(|| {
        device.update();
        let errors = column(&rig.get("streamed")["assets"], "error");
        errors.len() == 2 && errors.iter().all(|error| error != "null")
    });
    let problems = &rig.get("problems")["problems"];
    assert_eq!(column(problems, "descriptor"), ["big.png", "gone.png"]);
    assert_eq!(column(problems, "what"), ["streaming_failed"; 2]);
    assert_eq!(problems[0]["message"], "the <b>engine</b> has no room");
    assert_eq!(problems[1]["needed_by"], json!([]));
    assert_eq!(rig.get("status")["problems"], 2);

    let coarse = rig.assets.request::<Texture>("gone.png{Levels=coarse}", Priority::NORMAL);
    rig.until(|| coarse.is_done());
    assert_eq!(column(&rig.get("problems")["problems"], "descriptor"), ["big.png", "gone.png"]);
    assert_eq!(rig.get("status")["problems"], 2);
    assert_eq!(rig.get("asset?descriptor=gone.png")["streamed"][0]["wanted"], Value::Null);
}

#[test]
fn devices_come_and_go_and_need_not_stream() {
    let rig = rig(&["a.png"]);
    let (mut first, mut second) = (device(&rig), device(&rig));
    let _whole = first.load::<Texture>("a.png").unwrap();
    first.update();
    let a = second.stream::<Texture>("a.png");
    second.pin(&a, 2);
    rig.until(|| {
        first.update();
        second.update();
        second.is_settled() && second.residency(&a).resident == Some(2)
    });
    let figures = |name| column(&rig.get("devices")["devices"], name);
    assert_eq!(figures("bytes"), [256, 64].map(|side| chain_bytes(side).to_string()));
    assert_eq!(figures("wanted_bytes"), [0, chain_bytes(64)].map(|bytes| bytes.to_string()));

    drop(first);
    let mut third = device(&rig);
    third.update();
    assert_eq!(figures("id"), ["2", "3"]);
}

#[test]
fn the_list_follows_many_assets_and_is_made_only_when_asked_for() {
    let names: Vec<_> = (0..100).map(|number| format!("{number:03}.png")).collect();
    let file = image(2, [1; 4]);
    let rig = Rig::new(&names.iter().map(|name| (&**name, &file[..])).collect::<Vec<_>>());
    let mut device = device(&rig);
    let mut held: Vec<_> = names.iter().map(|name| device.stream::<Texture>(name)).collect();
    device.settle();
    device.update();
    let first = rig.get("streamed");
    assert_eq!((&first["total"], &first["is_complete"]), (&json!(0), &json!(false)));
    assert_eq!(column(&streamed(&rig, &mut device)["assets"], "descriptor"), names);

    held.drain(..70);
    assert_eq!(column(&streamed(&rig, &mut device)["assets"], "descriptor"), names[70..]);
}

#[test]
fn loads_of_levels_are_neither_listed_nor_churn() {
    let rig = rig(&["a.png"]);
    let coarse = Levels::Coarse.of(&Key::<Texture>::from("a.png"));
    for _ in 0..4 {
        drop(rig.assets.load::<Texture>(&coarse).unwrap());
        let evictions = rig.assets.stats().evictions;
        rig.post("budget", json!({ "budget": 1 })).ok();
        rig.until(|| rig.assets.stats().evictions > evictions);
        rig.post("budget", json!({ "budget": null })).ok();
    }
    assert_eq!(rig.get("loads")["churn"], json!([]));

    let _held = rig.assets.load::<Texture>(&coarse).unwrap();
    let names = |search: &str| {
        column(&rig.get(&format!("assets?kind=texture&search={search}"))["assets"], "descriptor")
    };
    assert_eq!(names("a.png"), ["a.png"]);
    assert_eq!(names("Levels%3D"), ["a.png{Levels=coarse}"]);
}
