//! Recording, storing and replaying traces.

use std::fs;
use std::time::Duration;

use sutler::{
    Adaptive, ErrorKind, Expiry, FreeOnRelease, KeepAll, Lru, ManualClock, Strategy, Trace,
};

use crate::rig::{Rig, Script, rig_with, use_each};

const FILES: [(&str, &str); 5] = [
    ("scene", "hold:texture size:1000 cost:1"),
    ("texture", "share:bitmap size:40000 cost:2"),
    ("bitmap", "size:30000 cost:4"),
    ("other", "size:50000 cost:8"),
    ("odd {name}.x", "size:20000 cost:16"),
];

/// One use a minute.
fn record(names: &[&str], budget: u64, strategy: impl Strategy) -> (Trace, sutler::Stats) {
    let clock = ManualClock::new();
    let Rig { assets, .. } = rig_with(0, &FILES, |builder| {
        builder.clock(clock.clone()).budget(budget).strategy(strategy)
    });
    assets.start_recording();
    for name in names {
        drop(assets.load::<Script>(name));
        assets.update();
        clock.advance(Duration::from_secs(60));
        assets.update();
    }
    (assets.stop_recording(), assets.stats())
}

fn sample() -> Trace {
    record(&["scene", "other", "missing", "scene"], u64::MAX, KeepAll).0
}

#[test]
fn a_replay_scores_what_the_game_would_have_met() {
    fn check<S: Strategy>(strategy: fn() -> S) {
        for seed in 0..10 {
            let mut random = fastrand::Rng::with_seed(seed);
            let names: Vec<_> = (0..60).map(|_| FILES[random.usize(..5)].0).collect();
            let budget = random.u64(50_000..120_000);
            let score = record(&names, u64::MAX, KeepAll).0.replay(budget, strategy);
            let (_, real) = record(&names, budget, strategy());
            assert_eq!(
                (score.hits, score.misses, score.stall),
                (real.hits, real.misses, real.kinds[0].load_time),
                "seed {seed}"
            );
            assert_eq!(
                (score.peak_bytes, score.stall - score.repeat_stall),
                (real.peak_asset_bytes, Duration::from_millis(31))
            );
        }
    }
    check(Lru::new);
    check(Adaptive::new);
    check(|| FreeOnRelease);
    check(|| Expiry::after(Duration::from_secs(150)));
}

#[test]
fn asking_and_releasing_every_frame_is_one_use() {
    let Rig { assets, .. } = rig_with(0, &FILES, |builder| builder.clock(ManualClock::new()));
    assets.update();
    assets.start_recording();
    for _ in 0..1000 {
        drop(["scene", "other"].map(|name| assets.load::<Script>(name)));
        assets.update();
    }
    use_each(&assets, "bitmap bitmap scene");
    let score = assets.stop_recording().replay(u64::MAX, || KeepAll);
    assert_eq!((score.hits, score.misses), (2, 2));
}

#[test]
fn a_saved_trace_opens_the_same_and_merges_add_up() {
    let (folder, trace) = (tempfile::tempdir().unwrap(), sample());
    let file = folder.path().join("play.trace");
    Trace::new().write(&file).unwrap();
    trace.write(&file).unwrap();
    assert_eq!(
        (Trace::read(&file).unwrap(), fs::read_dir(folder.path()).unwrap().count()),
        (trace.clone(), 1)
    );

    let mut merged = record(&["odd {name}.x", "scene"], u64::MAX, KeepAll).0;
    merged.merge(&trace);
    let score = merged.replay(u64::MAX, Lru::new);
    assert_eq!(
        (merged.playthroughs(), score.hits, score.misses, score.stall),
        (2, 1, 4, Duration::from_millis(23 + 15))
    );
}

#[test]
fn a_trace_of_version_1_opens() {
    let trace = Trace::from_bytes(include_bytes!("version-1.trace")).unwrap();
    assert_eq!(trace, sample());
}

#[test]
fn a_missing_foreign_or_newer_file_is_an_error_that_names_it() {
    let folder = tempfile::tempdir().unwrap();
    let mut newer = sample().to_bytes();
    newer[8] = 2;
    for (content, kind, cause) in [
        (None, ErrorKind::NotFound, ""),
        (Some(&b""[..]), ErrorKind::Invalid, "empty"),
        (Some(b"{\"traceEvents\": []}"), ErrorKind::Invalid, "not a Sutler trace"),
        (Some(&newer), ErrorKind::Unsupported, "version 2"),
    ] {
        let file = folder.path().join("play.trace");
        if let Some(content) = content {
            fs::write(&file, content).unwrap();
        }
        let error = Trace::read(&file).unwrap_err();
        assert!(
            error.kind() == kind
                && error.message().contains(cause)
                && error.to_string().contains("play.trace"),
            "{error}"
        );
    }
    assert!(
        sample()
            .write(folder.path().join("no/folder"))
            .unwrap_err()
            .to_string()
            .contains("no/folder")
    );
}

#[test]
fn any_cut_or_changed_byte_is_refused() {
    let bytes = sample().to_bytes();
    for index in 0..bytes.len() {
        let mut changed = bytes.clone();
        changed[index] ^= 1;
        assert!(
            Trace::from_bytes(&bytes[..index]).is_err() && Trace::from_bytes(&changed).is_err(),
            "byte {index}"
        );
    }
}

#[test]
fn nonsense_under_a_right_checksum_is_refused_or_harmless() {
    let (mut random, mut opened) = (fastrand::Rng::with_seed(4), 0);
    let sound = sample().to_bytes();
    for _ in 0..1500 {
        let mut bytes = sound[..sound.len() - 8].to_vec();
        for _ in 0..random.usize(1..4) {
            let (index, any) = (random.usize(12..bytes.len()), random.u8(..));
            bytes[index] = [0, 1, 6, 255, any][random.usize(..5)];
        }
        bytes.extend(xxhash_rust::xxh3::xxh3_64(&bytes).to_le_bytes());
        let Ok(mut trace) = Trace::from_bytes(&bytes) else { continue };
        opened += 1;
        trace.merge(&trace.clone());
        assert!(trace.replay(60_000, Adaptive::new).misses <= 16);
        let Rig { assets, .. } = rig_with(0, &FILES, |builder| builder.budget(60_000));
        assets.prefetch(&trace).unwrap();
        use_each(&assets, "scene other");
    }
    assert!(opened > 100);
}

#[test]
fn a_recording_begins_with_what_the_game_holds() {
    let Rig { assets, .. } = rig_with(0, &FILES, |builder| builder);
    let _held = assets.load::<Script>("scene").unwrap();
    assets.start_recording();
    drop(assets.load::<Script>("other"));
    let score = assets.stop_recording().replay(0, Lru::new);
    assert_eq!((score.misses, score.peak_bytes), (2, 91_000));
}
