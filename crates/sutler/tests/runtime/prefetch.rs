//! Prefetch by hand, by names and by traces.

use std::time::Duration;

use sutler::{Assets, Builder, Key, Lru, ManualClock, Priority, Status, Trace};

use crate::rig::{Rig, Script, in_memory, rig, rig_with, update_until, use_each};

const LEVELS: [&str; 8] = ["1", "2", "3", "4", "5", "6", "7", "8"];
/// For three levels.
const BUDGET: u64 = 3_100_000;

fn game(threads: usize, set_up: impl FnOnce(Builder) -> Builder) -> Rig {
    rig_with(threads, &LEVELS.map(|level| (level, "size:1000000")), set_up)
}

/// Holds each level for a frame, and returns those that were not ready.
fn play(assets: &Assets, levels: &str) -> String {
    let mut missed = Vec::new();
    let mut _held;
    for level in levels.split(' ') {
        missed.extend((assets.status::<Script>(level) == Status::Unloaded).then_some(level));
        _held = None;
        _held = Some(assets.load::<Script>(level).unwrap());
        assets.update();
    }
    missed.join(" ")
}

fn trace_of(levels: &str) -> Trace {
    let Rig { assets, .. } = game(0, |builder| builder);
    assets.start_recording();
    play(&assets, levels);
    assets.stop_recording()
}

#[test]
fn warming_loads_after_other_work_and_holds_nothing() {
    let Rig { assets, runs, .. } =
        rig(0, &[("a.script", "1"), ("b.script", "2"), ("c", "3"), ("now", "4")]);
    assets.warm("*.script");
    assets.warm(Key::<Script>::new("c"));
    let _now = assets.request::<Script>("now", Priority::NORMAL);
    assets.update();
    assert_eq!(
        (runs.all()[0].as_str(), in_memory(&assets)),
        ("now", "a.script b.script c now".into())
    );
    use_each(&assets, "c c");
    assert_eq!(assets.clean_up(), 3);
    assert_eq!((assets.stats().prefetches_used, assets.stats().prefetches_wasted), (1, 2));
}

#[test]
fn what_comes_next_in_a_trace_is_ready_within_the_budget() {
    let Rig { assets, runs, .. } = game(0, |builder| builder.budget(BUDGET));
    assets.prefetch(&trace_of("1 2 3 4 5 6 7 8")).unwrap();
    assets.update();
    assert_eq!(in_memory(&assets), "1 2");
    assert_eq!(play(&assets, "1 2 3 4 5 6 7 8"), "");
    let stats = assets.stats();
    assert_eq!((runs.all().len(), stats.prefetches_used, stats.prefetches_wasted), (8, 8, 0));
    assert!(stats.peak_asset_bytes <= BUDGET);
}

#[test]
fn a_player_who_retries_skips_or_starts_elsewhere_is_followed() {
    let Rig { assets, .. } = game(0, |builder| builder.budget(BUDGET));
    assets.prefetch(&trace_of("1 2 3 4 5 6 7 8")).unwrap();
    assets.update();
    assert_eq!(play(&assets, "4 4 5 7 7 8"), "4 7");
}

#[test]
fn merged_traces_teach_every_route() {
    let mut trace = trace_of("1 2 3");
    trace.merge(&trace_of("8 7 6 5"));
    for (route, start) in [("1 2 3", "1"), ("8 7 6 5", "8")] {
        let Rig { assets, .. } = game(0, |builder| builder.budget(BUDGET));
        assets.prefetch(&trace).unwrap();
        assert_eq!(play(&assets, route), start);
    }
}

#[test]
fn a_trace_that_names_removed_or_broken_files_works_and_leaves_no_failure_behind() {
    let Rig { assets, files, runs } = game(0, |builder| builder);
    files.remove("2");
    files.insert("3", "hold:gone").unwrap();
    assets.prefetch(&trace_of("1 2 3 4")).unwrap();
    assets.update();
    assert_eq!(play(&assets, "1 4"), "");
    assert!(assets.list().iter().all(|asset| asset.error().is_none()));
    assert_eq!((runs.count("2"), runs.count("3")), (1, 1));
}

#[test]
fn what_an_asset_in_use_names_is_prefetched_one_step_ahead() {
    let Rig { assets, .. } = rig(0, &[("a", "name:b"), ("b", "name:c"), ("c", "end")]);
    assets.prefetch(&Trace::new()).unwrap();
    use_each(&assets, "a");
    assert_eq!(in_memory(&assets), "a b");
    use_each(&assets, "b");
    assert_eq!(in_memory(&assets), "a b c");
}

#[test]
fn a_prefetch_never_evicts_what_was_just_used_nor_exceeds_the_budget() {
    let files = [
        ("a", "name:big size:1000"),
        ("used", "size:1000000"),
        ("big", "hold:part"),
        ("part", "size:1000000"),
    ];
    let Rig { assets, runs, .. } = rig_with(0, &files, |builder| builder.budget(1_500_000));
    assets.prefetch(&Trace::new()).unwrap();
    use_each(&assets, "used a");
    use_each(&assets, "used a used a used a");
    assert_eq!((in_memory(&assets), runs.count("part")), ("a used".into(), 1));
    assert_eq!(assets.stats().peak_asset_bytes, 1_001_000);
}

#[test]
fn a_slow_prefetch_delays_no_request_and_one_that_wants_it_shares_its_load() {
    let Rig { assets, runs, .. } = game(1, |builder| builder);
    runs.shut("1");
    assets.prefetch(&trace_of("1 2 3")).unwrap();
    runs.await_start("1");
    let real = assets.request::<Script>("8", Priority::LOW);
    update_until(&assets, || real.is_done());
    let wanted = assets.request::<Script>("1", Priority::LOW);
    runs.open("1");
    wanted.wait().unwrap();
    update_until(&assets, || assets.status::<Script>("3") == Status::Cached);
    assert_eq!(runs.all(), ["1", "8", "2", "3"]);
}

#[test]
fn no_prefetch_begins_while_a_real_load_is_in_flight() {
    let Rig { assets, runs, .. } = game(2, |builder| builder);
    runs.shut("8");
    let _real = assets.request::<Script>("8", Priority::LOW);
    runs.await_start("8");
    assets.prefetch(&trace_of("1")).unwrap();
    for _ in 0..2000 {
        assets.update();
        std::thread::yield_now();
    }
    assert_eq!(runs.all(), ["8"]);
    runs.open("8");
    runs.await_start("1");
}

#[test]
fn prefetches_rest_for_a_minute_after_a_low_memory_warning() {
    let clock = ManualClock::new();
    let Rig { assets, .. } = game(0, |builder| builder.clock(clock.clone()));
    assets.prefetch(&trace_of("1 2 3")).unwrap();
    assets.update();
    assets.low_memory();
    play(&assets, "1");
    assert_eq!(in_memory(&assets), "1");
    clock.advance(Duration::from_secs(60));
    assets.update();
    assert_eq!(in_memory(&assets), "1 2 3");
}

#[test]
fn prefetches_leave_the_strategy_its_favourite_and_stay_within_its_own_limit() {
    let Rig { assets, files, runs } = game(0, |builder| builder.budget(4_100_000));
    files.insert("menu", "size:500000 cost:900").unwrap();
    assets.prefetch(&trace_of("1 2 3 4 5 6 7 8")).unwrap();
    play(&assets, "menu 1 2 3 4 menu 5 6 7 8 menu");
    assert_eq!(runs.count("menu"), 1);

    let Rig { assets, runs, .. } = game(0, |builder| builder.strategy(Lru::new().max_count(4)));
    assets.prefetch(&trace_of("1 2 3 4 5 6 7 8")).unwrap();
    play(&assets, "1 2 3 4 5 6 7 8");
    assert_eq!(runs.all().len(), 8);
}

#[test]
fn a_prefetch_does_not_hide_a_failure_that_its_loader_tolerates() {
    let Rig { assets, .. } = rig(0, &[("a", "name:scene"), ("scene", "try:missing")]);
    assets.prefetch(&Trace::new()).unwrap();
    use_each(&assets, "a scene");
    assert_eq!(assets.status::<Script>("missing"), Status::Failed);
}

#[test]
fn what_a_prefetch_holds_counts_towards_its_room_and_with_no_workers_towards_its_time() {
    let files = [
        ("mine", "size:900000"),
        ("scene", "hold:a hold:b"),
        ("a", "size:600000"),
        ("b", "size:600000 cost:5000"),
    ];
    let Rig { assets, .. } = rig(0, &files);
    assets.start_recording();
    use_each(&assets, "scene");
    let trace = assets.stop_recording();
    let set_ups: [fn(Builder) -> Builder; 2] =
        [|builder| builder.budget(1_000_000), |builder| builder.time_slice(Duration::from_secs(4))];
    for set_up in set_ups {
        let Rig { assets, runs, .. } = rig_with(0, &files, set_up);
        use_each(&assets, "mine");
        assets.prefetch(&trace).unwrap();
        assets.update();
        assert_eq!(runs.all(), ["mine"]);
    }
}
