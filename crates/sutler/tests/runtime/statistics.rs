//! Statistics, and why an asset is in memory.

use std::time::Duration;

use sutler::{Key, Priority, Reason};

use crate::rig::{Rig, Script, rig, use_each};

#[test]
fn a_snapshot_counts_by_kind_and_status() {
    let Rig { assets, .. } =
        rig(0, &[("held", "size:10 cost:2"), ("cached", "size:200 cost:5"), ("queued", "")]);
    let _held = assets.load::<Script>("held").unwrap();
    use_each(&assets, "cached cached held");
    assets.load::<Script>("missing").unwrap_err();
    let _queued = assets.request::<Script>("queued", Priority::LOW);

    let stats = assets.stats();
    let [kind] = &stats.kinds[..] else { panic!("{stats:?}") };
    assert_eq!(
        (kind.name, kind.held.count, kind.held.bytes, kind.cached.count, kind.cached.bytes),
        ("script", 1, 10, 1, 200)
    );
    assert_eq!((kind.queued, kind.loading, kind.failed, kind.loads.count), (1, 0, 1, 2));
    assert_eq!((stats.hits, stats.misses, stats.queue_depth, stats.asset_bytes), (2, 4, 1, 210));
    assert_eq!(kind.load_time, Duration::from_millis(7));
    assert!(stats.slowest.iter().map(|load| load.key.as_str()).eq(["cached", "held"]));
    assert!(stats.blocked_time > stats.longest_block && !stats.longest_block.is_zero());
}

#[test]
fn asking_every_frame_counts_once() {
    let Rig { assets, .. } = rig(0, &[("a", "")]);
    for _ in 0..50 {
        assets.get::<Script>("a");
        assets.update();
    }
    assert_eq!((assets.stats().hits, assets.stats().misses), (0, 1));
}

#[test]
fn every_reason_for_staying_in_memory_is_told() {
    let Rig { assets, .. } = rig(0, &[("scene", "hold:a"), ("a", ""), ("b", "")]);
    let why = |name: &str| format!("{:?}", assets.why::<Script>(name));
    assert_eq!(why("a"), "[]");
    use_each(&assets, "scene");
    let _twice = [assets.load::<Script>("a").unwrap(), assets.get("a").unwrap()];
    assets.pin::<Script>("a");
    assert!(matches!(
        &assets.why::<Script>("a")[..],
        [Reason::HeldBy(holder), Reason::References(2), Reason::Pinned, Reason::RecentlyRequested] if holder.descriptor() == "scene"
    ));
    assets.warm(Key::<Script>::new("b")).wait().unwrap();
    drop(assets.insert("made", Script::default()));
    assert_eq!([why("scene"), why("b"), why("made")], ["[Cached]", "[Prefetched]", "[Inserted]"]);
}
