//! Reloading, on files in memory, whose changes are reported at once.

use std::sync::mpsc::Receiver;

use sutler::{ErrorKind, Event, Priority, Status};

use crate::rig::{Rig, Script, memory, news, rig, rig_with, update_until};

fn watched(threads: usize, files: &[(&str, &str)]) -> Rig {
    rig_with(threads, files, |builder| builder.watch(true))
}

/// Each asset that was reloaded, with a `!` if that failed.
fn reloads(told: &Receiver<Event>) -> String {
    let name = |event: Event| {
        format!(
            "{}{}",
            event.asset().unwrap().descriptor(),
            if event.error().is_some() { "!" } else { "" }
        )
    };
    told.try_iter().map(name).collect::<Vec<_>>().join(" ")
}

const CHAIN: [(&str, &str); 5] = [
    ("scene", "hold:top"),
    ("top", "consume:middle consume:other"),
    ("middle", "consume:source"),
    ("source", "old"),
    ("other", "same"),
];

#[test]
fn a_change_appears_in_update_with_its_dependents_together_and_in_order() {
    let Rig { assets, files, runs } = watched(1, &CHAIN);
    let (scene, source) =
        (assets.load::<Script>("scene").unwrap(), assets.load::<Script>("source").unwrap());
    let (top, told, before) = (scene.read().held[0].clone(), news(&assets), source.snapshot());
    runs.take();
    runs.shut("top");
    files.insert("source", "newer").unwrap();
    runs.await_start("top");
    assets.update();
    assert_eq!((source.read().text.as_str(), source.revision()), ("old", 0));

    runs.open("top");
    update_until(&assets, || {
        assert_eq!(source.revision(), top.revision());
        top.revision() == 1
    });
    assert_eq!(top.read().consumed, "[consume:source[newer]][same]");
    assert_eq!(
        (before.text.as_str(), source.info().memory_size(), scene.revision()),
        ("old", 5, 0)
    );
    assert!(
        matches!(told.try_recv(), Ok(Event::Reloaded { asset, previous_size: 3, .. }) if asset.descriptor() == "source")
    );
    assert_eq!(reloads(&told), "middle top");
    let mut redone = runs.take();
    redone.sort();
    assert_eq!(redone, ["middle", "source", "top"]);
}

#[test]
fn a_change_reaches_an_asset_whose_sources_have_been_evicted() {
    let Rig { assets, files, .. } = watched(0, &CHAIN);
    let top = assets.load::<Script>("top").unwrap();
    assert_eq!(assets.clean_up(), 3);
    files.insert("source", "new").unwrap();
    assets.update();
    assets.update();
    assert_eq!(top.read().consumed, "[consume:source[new]][same]");
    assert_eq!(assets.stats().asset_bytes, top.info().memory_size());
}

#[test]
fn saving_the_same_bytes_or_an_unused_file_redoes_nothing() {
    let Rig { assets, files, runs } = watched(0, &CHAIN);
    let top = assets.load::<Script>("top").unwrap();
    runs.take();
    files.insert("source", "old").unwrap();
    files.insert("scene", "changed").unwrap();
    assets.tree().mount(memory(&[("OTHER", "same")]));
    for _ in 0..3 {
        assets.update();
    }
    assert_eq!((runs.take().len(), top.revision(), assets.reload_changed()), (0, 0, 0));
}

#[test]
fn a_broken_save_keeps_the_old_values_and_the_next_good_one_mends_them() {
    for broken in [Some("fail"), Some("panic"), Some("hold:missing"), None] {
        for uses in ["consume:source", "try-consume:source"] {
            let Rig { assets, files, .. } = watched(0, &[("top", uses), ("source", "old")]);
            let (top, told) = (assets.load::<Script>("top").unwrap(), news(&assets));
            match broken {
                Some(text) => files.insert("source", text).unwrap(),
                None => _ = files.remove("source"),
            }
            assets.update();
            assert_eq!(
                (reloads(&told), top.read().consumed.as_str()),
                ("source! top!".into(), "[old]")
            );
            assert!(top.info().reload_error().unwrap().to_string().contains("source"));
            assert!(top.info().status() == Status::Loaded && top.info().error().is_none());

            files.insert("source", "old").unwrap();
            assets.update();
            assert_eq!(reloads(&told), "source top");
            assert!(top.info().reload_error().is_none());
        }
    }
}

#[test]
fn a_missing_file_loads_once_it_appears_and_so_does_what_needed_it() {
    let Rig { assets, files, .. } = watched(0, &[("needs", "hold:late"), ("wants", "try:late")]);
    let [late, needs] =
        ["LATE", "needs"].map(|name| assets.request::<Script>(name, Priority::NORMAL));
    let wants = assets.load::<Script>("wants").unwrap();
    assets.update();
    assert!(late.error().is_some() && needs.error().is_some() && wants.read().held.is_empty());
    files.insert("late", "here").unwrap();
    assets.update();
    assert_eq!(needs.ready().unwrap().read().held[0], *late.ready().unwrap());
    assert_eq!(wants.read().held[0].read().text, "here");
}

#[test]
fn a_file_that_appears_earlier_in_the_search_takes_over() {
    let Rig { assets, files, .. } = watched(0, &[("second/a", "second")]);
    let asset = assets.load::<Script>("a{Path=first,second}").unwrap();
    files.insert("first/a", "first").unwrap();
    assets.update();
    assert_eq!(
        (asset.read().text.as_str(), asset.info().path().unwrap().as_str()),
        ("first", "first/a")
    );
    assets.tree().mount(memory(&[("first/a", "mod")]));
    assets.update();
    assert_eq!(asset.read().text, "mod");
}

#[test]
fn a_save_during_a_load_or_a_reload_is_not_lost() {
    let Rig { assets, files, runs } =
        watched(2, &[("a", "first hold:gate"), ("gate", ""), ("gate2", "")]);
    runs.shut("gate");
    let request = assets.request::<Script>("a", Priority::NORMAL);
    runs.await_start("gate");
    runs.shut("gate2");
    files.insert("a", "second hold:gate2").unwrap();
    for _ in 0..100 {
        assets.update();
    }
    runs.open("gate");
    let asset = request.wait().unwrap();
    update_until(&assets, || runs.count("gate2") == 1);
    files.insert("a", "third").unwrap();
    runs.open("gate2");
    update_until(&assets, || asset.read().text == "third");
}

#[test]
fn a_save_that_would_close_a_cycle_is_refused_until_either_file_is_mended() {
    let Rig { assets, files, .. } = watched(0, &[("a", "hold:b"), ("b", "leaf")]);
    let (_a, b) = (assets.load::<Script>("a").unwrap(), assets.load::<Script>("b").unwrap());
    files.insert("b", "hold:a").unwrap();
    assets.update();
    assert_eq!(
        (b.read().text.as_str(), b.info().reload_error().unwrap().kind()),
        ("leaf", ErrorKind::Cycle)
    );
    files.insert("a", "leaf").unwrap();
    assets.update();
    assert_eq!(b.read().text, "hold:a");
}

#[test]
fn an_insertion_rebuilds_what_was_made_from_it_and_outlasts_its_file() {
    let Rig { assets, files, .. } = watched(0, &CHAIN);
    let top = assets.load::<Script>("top").unwrap();
    let source = assets.insert("source", Script::of("made")).unwrap();
    files.insert("source", "saved").unwrap();
    for _ in 0..3 {
        assets.update();
    }
    assert_eq!(
        (source.read().text.as_str(), top.read().consumed.as_str()),
        ("made", "[consume:source[made]][same]")
    );
    assert_eq!(assets.reload::<Script>("source").unwrap_err().kind(), ErrorKind::Unsupported);
}

#[test]
fn with_no_watching_nothing_reloads_until_all_changed_files_are_asked_for() {
    for threads in [0, 2] {
        let Rig { assets, files, .. } = rig(threads, &CHAIN);
        let top = assets.load::<Script>("top").unwrap();
        files.insert("source", "new").unwrap();
        files.insert("other", "too").unwrap();
        assets.update();
        assert_eq!((top.revision(), assets.reload_changed()), (0, 2));
        assert_eq!(
            (top.revision(), top.read().consumed.as_str()),
            (1, "[consume:source[new]][too]")
        );
        assert_eq!(assets.reload_changed(), 0);
    }
}

#[test]
fn one_asset_reloads_for_everyone_with_its_changed_sources_and_its_dependents() {
    let Rig { assets, files, runs } = rig(1, &CHAIN);
    let top = assets.load::<Script>("top").unwrap();
    files.insert("source", "new").unwrap();
    assert_eq!(assets.reload::<Script>("middle").unwrap().read().consumed, "[new]");
    assert_eq!(
        (top.read().consumed.as_str(), runs.count("other")),
        ("[consume:source[new]][same]", 1)
    );
    assert_eq!(assets.reload::<Script>("top").unwrap().revision(), 2);

    files.insert("top", "fail").unwrap();
    assert_eq!(assets.reload::<Script>("top").unwrap_err().message(), "scripted failure");
    assert_eq!(top.revision(), 2);
    assert!(assets.reload::<Script>("late").is_err());
    files.insert("late", "here").unwrap();
    assert_eq!(assets.reload::<Script>("late").unwrap().read().text, "here");
}

#[test]
fn one_holder_reloads_alone_and_every_other_stays_on_the_old_value() {
    let Rig { assets, files, .. } = rig(0, &CHAIN);
    let theirs = assets.load::<Script>("middle").unwrap();
    let (mut mine, bytes) = (theirs.clone(), assets.stats().asset_bytes);
    files.insert("source", "fail").unwrap();
    assert!(mine.reload_alone().is_err() && mine == theirs);

    files.insert("source", "new").unwrap();
    mine.reload_alone().unwrap();
    assets.update();
    assert_eq!((mine.read().consumed.as_str(), mine.revision()), ("[new]", 1));
    assert_eq!(
        (theirs.read().consumed.as_str(), assets.load(mine.key()).unwrap()),
        ("[old]", theirs.clone())
    );
    assert_eq!(assets.stats().asset_bytes, bytes + mine.info().memory_size());
    drop(mine);
    assets.update();
    assert_eq!(assets.stats().asset_bytes, bytes);
}

#[test]
fn after_any_saves_and_evictions_every_asset_is_what_a_fresh_load_gives() {
    const COUNT: usize = 8;
    for seed in 0..150 {
        let mut random = fastrand::Rng::with_seed(seed);
        let budget = [0, 2500, 1 << 20][seed as usize % 3];
        let Rig { assets, files, .. } =
            rig_with(seed as usize % 4 / 2 * 2, &[], |builder| builder.watch(true).budget(budget));
        let save = |random: &mut fastrand::Rng, file: usize, extra: &str| {
            let mut text = format!("v{} {extra}", random.u8(..3));
            for other in file + 1..COUNT {
                text += &["consume", "share", "hold"]
                    .get(random.usize(..9))
                    .map_or(String::new(), |edge| format!(" {edge}:{other}"));
            }
            files.insert(&file.to_string(), text).unwrap();
        };
        for file in 0..COUNT {
            save(&mut random, file, "");
        }
        let (mut held, mut broken) = (Vec::new(), Vec::new());
        for _ in 0..40 {
            let file = random.usize(..COUNT);
            match random.u8(..8) {
                0 | 1 => held.push(assets.request::<Script>(file.to_string(), Priority::NORMAL)),
                2 if !held.is_empty() => drop(held.swap_remove(random.usize(..held.len()))),
                3 | 4 => save(&mut random, file, ""),
                5 => {
                    save(&mut random, file, "fail");
                    broken.push(file);
                }
                _ => assets.update(),
            }
        }
        for &file in broken.iter() {
            save(&mut random, file, "");
        }

        let fresh = sutler::Assets::builder().threads(0).mount(files.clone()).build().unwrap();
        update_until(&assets, || {
            held.iter().all(|request| {
                let expected =
                    fresh.load::<Script>(request.info().descriptor()).unwrap().snapshot();
                request.ready().is_some_and(|asset| {
                    asset.read().text == expected.text && asset.read().consumed == expected.consumed
                })
            })
        });
        drop(held);
        update_until(&assets, || assets.clean_up() == 0 && assets.stats().bytes == 0);
    }
}

#[test]
fn kinds_of_one_name_reload_apart() {
    struct Length<const TIMES: usize>(usize);

    impl<const TIMES: usize> sutler::Kind for Length<TIMES> {
        const NAME: &'static str = "script";

        fn load(context: &mut sutler::Context<'_>) -> sutler::LoadResult<Self> {
            Ok(Self(TIMES * context.consume::<Script>(context.body())?.text.len()))
        }
    }

    let Rig { assets, files, .. } = watched(0, &[("a", "1")]);
    let (once, twice) =
        (assets.load::<Length<1>>("a").unwrap(), assets.load::<Length<2>>("a").unwrap());
    files.insert("a", "123").unwrap();
    assets.update();
    assert_eq!((once.read().0, twice.read().0), (3, 6));
}

#[test]
fn a_failure_that_consumes_the_asset_which_shrugs_it_off_does_not_reload_for_ever() {
    let Rig { assets, files, runs } =
        watched(0, &[("scene", "one"), ("part", "consume:scene fail")]);
    let scene = assets.load::<Script>("scene").unwrap();
    for text in ["two try:part", "three try:part"] {
        files.insert("scene", text).unwrap();
        for _ in 0..10 {
            assets.update();
        }
        runs.take();
        for _ in 0..10 {
            assets.update();
        }
        assert_eq!((runs.take().len(), scene.read().text.as_str()), (0, text));
    }
}

#[test]
fn an_explicit_reload_never_passes_an_old_source_off_as_new() {
    let Rig { assets, files, .. } = rig(0, &CHAIN);
    drop(assets.load::<Script>("source"));
    files.insert("source", "new").unwrap();
    let middle = assets.reload::<Script>("middle").unwrap();
    assert_eq!(middle.read().consumed, "[new]");
    files.insert("source", "fail").unwrap();
    for _ in 0..2 {
        assert!(assets.reload::<Script>("middle").is_err());
    }
}

#[test]
fn a_broken_save_keeps_the_old_value_also_when_its_source_has_been_evicted() {
    let Rig { assets, files, .. } = watched(0, &[("top", "try-consume:source"), ("source", "old")]);
    let top = assets.load::<Script>("top").unwrap();
    assets.clean_up();
    files.insert("source", "fail").unwrap();
    assets.update();
    assert!(top.read().consumed == "[old]" && top.info().reload_error().is_some());
}

#[test]
fn a_crowd_of_stale_assets_that_no_one_holds_is_freed_and_not_redone() {
    let Rig { assets, files, runs } = watched(0, &[]);
    let save_all = |text: &'static str| {
        for file in 0..50 {
            files.insert(&format!("{file}.script"), text).unwrap();
        }
    };
    save_all("old");
    assets.warm("*").wait().unwrap();
    for _ in 0..2 {
        assets.update();
    }
    let held = assets.load::<Script>("7.script").unwrap();
    runs.take();
    save_all("new");
    for _ in 0..2 {
        assets.update();
    }
    assert!(runs.take().len() <= 2 && held.read().text == "new");
    assert_eq!(assets.load::<Script>("9.script").unwrap().read().text, "new");
}

#[test]
fn a_streamed_file_reloads_when_it_moves_or_changes_under_its_loader() {
    struct Streamed(sutler::vfs::File, usize);

    impl sutler::Kind for Streamed {
        const NAME: &'static str = "streamed";
    }

    let (base, patch) = (memory(&[("a", "whole")]), sutler::vfs::Memory::new("patch"));
    patch.insert("a", "whole").unwrap();
    let (saver, is_first) = (patch.clone(), std::sync::atomic::AtomicBool::new(true));
    let builder = sutler::Assets::builder().threads(0).mount(base).mount(patch.clone());
    let builder = builder.wrap(move |context, _| {
        let file = context.file()?;
        if is_first.swap(false, std::sync::atomic::Ordering::Relaxed) {
            saver.insert("a", "wh")?;
        }
        let len = file.read()?.len();
        Ok(Streamed(file, len))
    });
    let assets = builder.build().unwrap();
    let asset = assets.load::<Streamed>("a").unwrap();
    patch.insert("a", "whole").unwrap();
    assert_eq!((assets.reload_changed(), asset.read().1, assets.reload_changed()), (1, 5, 0));
    patch.remove("a");
    assert_eq!(assets.reload_changed(), 1);
    assert_eq!(asset.read().0.read().unwrap().len(), 5);
}

#[test]
fn a_save_reaches_what_consumed_an_overtaken_load_that_is_evicted_before_its_round() {
    let Rig { assets, files, runs } =
        watched(2, &[("middle", "consume:source"), ("source", "hold:gate"), ("gate", "")]);
    runs.shut("gate");
    let source = assets.request::<Script>("source", Priority::NORMAL);
    runs.await_start("gate");
    files.insert("source", "newer").unwrap();
    assets.reload_changed();
    runs.open("gate");
    source.wait().unwrap();

    let middle = assets.load::<Script>("middle").unwrap();
    assert_eq!(middle.read().consumed, "[hold:gate]");
    drop(source);
    assets.clean_up();
    assert_eq!(assets.status::<Script>("source"), Status::Unloaded);
    update_until(&assets, || middle.read().consumed == "[newer]");
}
