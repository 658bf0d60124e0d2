use std::fs;

use serde_json::json;
use sutler::{Priority, Text, Trace};

use crate::rig::{Rig, column};

#[test]
fn assets_load_pin_unload_and_reload() {
    let rig = Rig::new(&[("a.txt", b"old"), ("b.txt", b"b")]);
    let statuses = || column(&rig.get("assets")["assets"], "status");
    assert_eq!(rig.post("load", json!({ "search": "" })).json()["count"], 2);
    rig.until(|| statuses() == ["cached", "cached"]);

    let pin = |is_pinned| rig.post("pin", json!({ "descriptor": "b.txt", "is_pinned": is_pinned }));
    let unload = || rig.post("unload", json!({ "descriptor": "b.txt" })).status;
    pin(true).ok();
    assert_eq!(unload(), 409);
    pin(false).ok();
    rig.until(|| unload() == 200);
    assert_eq!(statuses(), ["cached", "unloaded"]);

    let held = rig.assets.load::<Text>("a.txt").unwrap();
    fs::write(rig.path("a.txt"), "newer").unwrap();
    rig.post("reload", json!({ "descriptor": "a.txt" })).ok();
    assert_eq!(&**held.read(), "old", "only a frame may change it");
    rig.until(|| &**held.read() == "newer");
}

#[test]
fn unloading_a_texture_frees_its_pixels() {
    let rig = Rig::new(&[("a.png", &crate::rig::image(8, [1; 4]))]);
    drop(rig.assets.load::<sutler::Texture>("a.png").unwrap());
    rig.post("unload", json!({ "descriptor": "a.png" })).ok();
    assert_eq!(rig.assets.stats().asset_bytes, 0);
}

#[test]
fn a_priority_overrules_the_games() {
    let rig = Rig::with(&[("a.txt", b"a"), ("b.txt", b"b")], |game| game.threads(0));
    let requests = [("a.txt", Priority::HIGH), ("b.txt", Priority::LOW)]
        .map(|(name, priority)| rig.assets.request::<Text>(name, priority));
    rig.post("priority", json!({ "descriptor": "b.txt", "priority": 2000 })).ok();
    assert_eq!(rig.get("asset?descriptor=b.txt")["priority"], 2000);
    rig.until(|| rig.get("status")["in_memory"] == 2);
    assert_eq!(column(&rig.get("timeline")["events"], "descriptor"), ["b.txt", "a.txt"]);
    drop(requests);
}

#[test]
fn the_budget_and_the_strategy_evict() {
    let rig = Rig::new(&[("a.txt", &[b'a'; 5000])]);
    for (route, wanted, undone) in [
        ("budget", json!(" 1 kib"), json!(null)),
        ("strategy", json!("free_on_release"), json!("lru")),
    ] {
        drop(rig.assets.load::<Text>("a.txt").unwrap());
        rig.post(route, json!({ route: wanted })).ok();
        rig.until(|| rig.assets.stats().asset_bytes == 0);
        rig.post(route, json!({ route: undone })).ok();
        assert_eq!(rig.get("memory")[route], undone);
    }
}

#[test]
fn a_recording_is_a_trace_and_leaves_the_games_own_alone() {
    let rig = Rig::new(&[("a.txt", b"a")]);
    let record = |is_on| rig.post("recording", json!({ "is_on": is_on })).status;
    assert_eq!((rig.fetch("/api/recording").status, record(true)), (404, 200));
    rig.assets.load::<Text>("a.txt").unwrap();
    assert_eq!(record(false), 200);
    let trace = rig.fetch("/api/recording").ok();
    assert!(Trace::from_bytes(&trace.body).is_ok() && trace.text().contains("a.txt"));

    rig.assets.start_recording();
    assert_eq!((record(false), &rig.get("status")["recording"]), (409, &json!("game")));
}

#[test]
fn an_argument_that_is_missing_or_of_the_wrong_type_is_refused() {
    let rig = Rig::new(&[("a.txt", b"a")]);
    let missing = rig.post("pin", json!({ "descriptor": "a.txt" }));
    assert_eq!(missing.status, 400);
    assert_eq!(missing.json()["error"], "missing field `is_pinned`");
    assert_eq!(rig.post("pin", json!({ "descriptor": "a.txt", "is_pinned": 1 })).status, 400);
    assert_eq!(rig.fetch("/api/asset").status, 400);
}
