//! Budgets, pins and changes of level.

use sutler::{Builder, Bytes, Event, FreeOnRelease, Key, Lru, Status};

use crate::rig::{Rig, Script, in_memory, news, rig_with, update_until, use_each};

const MB: u64 = 1_000_000;
/// Room for the bookkeeping beside a whole number of megabytes.
const SPARE: u64 = 100_000;
const FILES: [(&str, &str); 9] = [
    ("a", "size:1000000"),
    ("b", "size:1000000"),
    ("c", "size:1000000"),
    ("d", "size:1000000"),
    ("huge", "size:9000000"),
    ("holds-a", "hold:a"),
    ("holds-ab", "hold:a hold:b"),
    ("shares-a", "share:a size:1300000"),
    ("bytes", "0123456789"),
];

fn lru(megabytes: u64) -> impl FnOnce(Builder) -> Builder {
    move |builder| builder.budget(megabytes * MB + SPARE).strategy(Lru::new())
}

fn keys(names: &'static str) -> Vec<Key<Script>> {
    names.split(' ').map(Key::new).collect()
}

#[test]
fn released_assets_stay_until_their_room_is_needed_and_the_budget_holds_at_every_moment() {
    let Rig { assets, .. } = rig_with(0, &FILES, lru(2));
    use_each(&assets, "a b a c");
    assert_eq!(in_memory(&assets), "a c");
    assert_eq!((assets.stats().peak_asset_bytes, assets.stats().evictions), (2 * MB, 1));
}

#[test]
fn the_budget_holds_in_a_game_that_never_updates() {
    for threads in [0, 2] {
        let Rig { assets, .. } = rig_with(threads, &FILES, lru(2));
        for name in ["a", "b", "c", "d"] {
            drop(assets.load::<Script>(name).unwrap());
        }
        assert_eq!(in_memory(&assets), "c d");
    }
}

#[test]
fn held_assets_past_the_budget_stay_and_observers_are_told_once_each_way() {
    let Rig { assets, .. } = rig_with(0, &FILES, lru(2));
    let told = news(&assets);
    let mut held: Vec<_> =
        ["a", "b", "c", "d"].map(|name| assets.load::<Script>(name).unwrap()).into();
    for _ in 0..3 {
        assets.update();
    }
    assert_eq!(in_memory(&assets), "a b c d");
    let events: Vec<_> = told.try_iter().collect();
    assert!(
        matches!(events[..], [Event::OverBudget { kind: None, bytes, budget, .. }] if bytes > 3 * MB && budget == 2 * MB + SPARE),
        "{events:?}"
    );

    held.truncate(1);
    assets.update();
    assert_eq!(in_memory(&assets), "a d");
    assert!(matches!(
        told.try_iter().collect::<Vec<_>>()[..],
        [Event::WithinBudget { kind: None, .. }]
    ));
}

#[test]
fn a_zero_or_tiny_budget_loads_everything_and_keeps_nothing() {
    for budget in [0, 1] {
        let Rig { assets, .. } = rig_with(0, &FILES, |builder| builder.budget(budget));
        let held = assets.load::<Script>("holds-ab").unwrap();
        assets.update();
        assert_eq!(held.read().held[1].read().text, "size:1000000");
        drop(held);
        assets.update();
        assert_eq!((in_memory(&assets), assets.stats().bytes), (String::new(), 0));
    }
}

#[test]
fn an_asset_larger_than_the_budget_loads_and_is_the_first_to_go() {
    let Rig { assets, .. } = rig_with(0, &FILES, lru(3));
    let huge = assets.load::<Script>("huge").unwrap();
    let a = assets.load::<Script>("a").unwrap();
    drop((a, huge));
    assets.update();
    assert_eq!(in_memory(&assets), "a");

    assets.warm(keys("huge")).wait().unwrap();
    assets.update();
    assert_eq!(in_memory(&assets), "a");
}

#[test]
fn a_budget_can_be_set_lowered_and_lifted_while_running() {
    let Rig { assets, .. } = rig_with(0, &FILES, |builder| builder.strategy(Lru::new()));
    use_each(&assets, "a b c d");
    assets.set_budget(3 * MB + SPARE);
    assert_eq!(in_memory(&assets), "b c d");
    assets.set_budget(MB + SPARE);
    assert_eq!(in_memory(&assets), "d");
    assets.set_budget(None);
    use_each(&assets, "a b");
    assert_eq!(in_memory(&assets), "a b d");
}

#[test]
fn a_budget_for_one_kind_evicts_that_kind_alone() {
    let Rig { assets, .. } =
        rig_with(0, &FILES, |builder| builder.strategy(Lru::new()).kind_budget::<Script>(2 * MB));
    drop(assets.load::<Bytes>("bytes").unwrap());
    use_each(&assets, "a b c");
    assert_eq!(in_memory(&assets), "b bytes c");
    let (told, _held) = (news(&assets), assets.load::<Bytes>("bytes").unwrap());
    assets.set_kind_budget::<Bytes>(5);
    assets.update();
    assert!(matches!(
        told.try_recv(),
        Ok(Event::OverBudget { kind: Some("bytes"), bytes: 10, .. })
    ));
    assert_eq!(in_memory(&assets), "b bytes c");
}

#[test]
fn evicting_a_holder_makes_the_room_of_what_it_held() {
    let Rig { assets, .. } = rig_with(0, &FILES, lru(2));
    use_each(&assets, "holds-ab c d");
    assert_eq!(in_memory(&assets), "c d");
}

#[test]
fn shared_memory_counts_once_and_for_as_long_as_either_asset_has_it() {
    let Rig { assets, .. } = rig_with(0, &FILES, lru(9));
    let sharer = assets.load::<Script>("shares-a").unwrap();
    assert_eq!((in_memory(&assets), assets.stats().asset_bytes), ("a shares-a".into(), 1_300_000));
    let shared = || assets.stats().kinds[0].shared.bytes;
    assert_eq!(shared(), MB);
    assets.clean_up();
    assert_eq!(shared(), 0);
    assert_eq!((in_memory(&assets), assets.stats().asset_bytes), ("shares-a".into(), 1_300_000));
    let _second_copy = assets.load::<Script>("a").unwrap();
    assert_eq!(assets.stats().asset_bytes, 2_300_000);
    drop(sharer);
    assets.clean_up();
    assert_eq!(assets.stats().asset_bytes, MB);
}

#[test]
fn the_slack_of_the_pool_counts_against_the_budget() {
    let folder = tempfile::tempdir().unwrap();
    let mut random = fastrand::Rng::with_seed(3);
    for file in 0..300 {
        std::fs::write(folder.path().join(file.to_string()), vec![1; random.usize(3000..200_000)])
            .unwrap();
    }
    let Rig { assets, .. } =
        rig_with(0, &[], |builder| builder.source(folder.path()).budget(4 * MB));
    for _ in 0..1500 {
        drop(assets.load::<Bytes>(random.u32(..300).to_string()).unwrap());
        assets.update();
        let stats = assets.stats();
        assert!(
            stats.asset_bytes + stats.slack_bytes <= stats.bytes && stats.bytes <= 4 * MB,
            "{stats:?}"
        );
    }
    assert!(assets.stats().asset_bytes > 3 * MB, "{:?}", assets.stats());
    assets.low_memory();
    assert_eq!(assets.stats().bytes, 0);
}

#[test]
fn cached_assets_make_room_for_retained_memory_until_memory_is_low() {
    let Rig { assets, .. } = rig_with(0, &FILES, lru(4));
    use_each(&assets, "a b c d");
    let pool = assets.tree().pool();
    let _retention = pool.retain(2 * MB);
    drop(pool.allocate(2 * MB));
    use_each(&assets, "d a");
    assert_eq!((in_memory(&assets), pool.slack() / MB), ("a d".into(), 2));
    assert!(assets.stats().bytes <= 4 * MB + SPARE);
    assets.low_memory();
    assert_eq!(pool.slack(), 0);
}

#[test]
fn pinned_and_inserted_assets_outlast_budgets_and_clean_ups() {
    let Rig { assets, .. } = rig_with(0, &FILES, |builder| builder.budget(0));
    assets.pin::<Script>("a");
    assets.pin::<Script>("a");
    drop(assets.insert("made", Script::of("in code")).unwrap());
    assets.update();
    assert_eq!(
        (assets.clean_up(), assets.low_memory(), in_memory(&assets)),
        (0, 0, "a made".into())
    );
    assert!(assets.unpin::<Script>("a") && !assets.unpin::<Script>("a"));
    assets.update();
    assert_eq!(in_memory(&assets), "made");
}

#[test]
fn what_is_asked_for_every_frame_is_never_evicted() {
    let Rig { assets, runs, .. } = rig_with(0, &FILES, |builder| builder.budget(0));
    for frame in 0..100 {
        assert_eq!(assets.get::<Script>("a").is_some(), frame > 0);
        assets.update();
    }
    assert_eq!(runs.all(), ["a"]);
    for _ in 0..17 {
        assets.update();
    }
    assert_eq!(in_memory(&assets), "");
}

#[test]
fn a_low_memory_warning_frees_all_that_is_cached_and_nothing_held() {
    let Rig { assets, .. } = rig_with(1, &FILES, |builder| builder.strategy(sutler::KeepAll));
    use_each(&assets, "holds-ab c");
    let _held = assets.load::<Script>("d").unwrap();
    assert_eq!((assets.low_memory(), in_memory(&assets)), (4, "d".into()));
}

#[test]
fn a_new_level_holds_its_assets_before_any_of_the_old_one_are_evicted() {
    let set_ups: [fn(Builder) -> Builder; 2] =
        [|builder| builder.budget(0), |builder| builder.strategy(FreeOnRelease)];
    for set_up in set_ups {
        let files =
            [("one/a.script", "1"), ("both/b.script", "2"), ("two/c.script", "3"), ("gate", "")];
        let Rig { assets, runs, .. } = rig_with(1, &files, set_up);
        let mut level = assets.group(["one/*", "both/*"]);
        level.wait().unwrap();
        // The worker is busy, so the new group cannot list its members yet.
        runs.shut("gate");
        let _busy = assets.request::<Script>("gate", sutler::Priority::HIGH);
        runs.await_start("gate");
        level = assets.group(["two/*", "both/*"]);
        update_until(&assets, || assets.status::<Script>("one/a.script") == Status::Unloaded);
        assets.update();
        runs.open("gate");
        level.wait().unwrap();
        assert_eq!(runs.count("both/b.script"), 1);
    }
}

#[test]
fn switching_a_group_keeps_what_only_the_members_of_both_depend_on() {
    let Rig { assets, runs, .. } = rig_with(0, &FILES, |builder| builder.budget(0));
    let mut level = assets.group(keys("holds-ab c"));
    level.wait().unwrap();
    level.switch_to(keys("d holds-a"));
    assets.update();
    assert!(level.is_done());
    assert_eq!((in_memory(&assets), runs.count("a")), ("a d holds-a".into(), 1));
}

#[test]
fn a_dropped_manager_frees_all_that_it_ranked_leased_pinned_or_staged() {
    for threads in [0, 1] {
        let Rig { assets, files, runs } =
            rig_with(threads, &FILES, |builder| builder.budget(9 * MB).watch(true));
        assets.prefetch(&sutler::Trace::new()).unwrap();
        use_each(&assets, "holds-ab shares-a");
        assets.pin::<Script>("c");
        assets.get::<Script>("d");
        let group = assets.group("**");
        files.insert("a", "size:5").unwrap();
        drop((assets, group));
        // The loaders have the other reference, and last as long as the manager.
        assert_eq!(std::sync::Arc::strong_count(&runs), 1);
    }
}

#[test]
fn eviction_and_a_low_memory_warning_do_not_wait_for_a_busy_worker() {
    let Rig { assets, runs, .. } = rig_with(1, &FILES, lru(9));
    use_each(&assets, "holds-a");
    runs.shut("huge");
    let _busy = assets.request::<Script>("huge", sutler::Priority::NORMAL);
    runs.await_start("huge");
    assets.set_budget(SPARE);
    use_each(&assets, "b c");
    assert_eq!(in_memory(&assets), "");

    let value = std::sync::Arc::downgrade(&assets.load::<Script>("d").unwrap().snapshot());
    assets.update();
    assets.low_memory();
    assert_eq!(value.strong_count(), 0);
    runs.open("huge");
}

#[test]
fn evicting_an_asset_takes_the_source_that_shares_its_memory_unless_that_was_used_since() {
    for (uses, left) in [("shares-a", ""), ("shares-a a", "a")] {
        let Rig { assets, .. } = rig_with(0, &FILES, |builder| builder.strategy(SharersFirst));
        use_each(&assets, uses);
        assets.set_kind_budget::<Script>(2 * MB);
        assert_eq!(in_memory(&assets), left);
    }

    struct SharersFirst;

    impl sutler::Strategy for SharersFirst {
        fn rate(&mut self, released: &sutler::Released) -> sutler::Keep {
            sutler::Keep::worth(-(released.size() as f64))
        }
    }
}

#[test]
fn warming_what_is_past_the_budget_of_its_kind_evicts_nothing_else() {
    let Rig { assets, .. } =
        rig_with(0, &FILES, |builder| builder.kind_budget::<Script>(3 * MB).strategy(Lru::new()));
    use_each(&assets, "a b");
    assets.warm(keys("huge")).wait().unwrap();
    assets.update();
    assert_eq!(in_memory(&assets), "a b");
}
