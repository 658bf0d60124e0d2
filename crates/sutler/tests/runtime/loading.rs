//! The four ways to load, and sharing.

use std::sync::Barrier;
use std::time::Duration;

use sutler::{Asset, Assets, Bytes, Group, Info, Key, Priority, Request, Status};

use crate::rig::{Rig, Script, memory, rig};

#[test]
fn a_blocking_load_needs_no_worker_and_no_update() {
    let Rig { assets, .. } = rig(0, &[("Art/Ship.bin", "hold:b"), ("b", "")]);
    let ship = assets.load::<Script>("art/ship.bin").unwrap();
    assert_eq!(ship.read().held.len(), 1);
    let info = ship.info();
    assert_eq!(
        (info.id(), info.kind(), info.memory_size(), info.status()),
        (ship.id(), "script", 6, Status::Loaded)
    );
    assert_eq!(info.path().unwrap().as_str(), "Art/Ship.bin");
    assert_eq!(info.mount().unwrap().name(), "game");
    assert_ne!(ship.id(), ship.read().held[0].id());
}

#[test]
fn a_request_is_ready_once_a_worker_has_run_it() {
    let Rig { assets, runs, .. } = rig(1, &[("a", "text")]);
    runs.shut("a");
    let request = assets.request::<Script>("a", Priority::NORMAL);
    runs.await_start("a");
    assert!(request.ready().is_none());
    assert_eq!(request.status(), Status::Loading);
    runs.open("a");
    let asset = request.wait().unwrap();
    assert_eq!(request.ready(), Some(&asset));
}

#[test]
fn a_request_can_be_awaited_with_or_without_workers() {
    for threads in [0, 2] {
        let Rig { assets, .. } =
            rig(threads, &[("a", "start:b start:c hold:b hold:c"), ("b", ""), ("c", "")]);
        let asset = pollster::block_on(assets.request::<Script>("a", Priority::LOW)).unwrap();
        assert_eq!(asset.read().held.len(), 2);
        assert!(pollster::block_on(assets.request::<Script>("missing", Priority::LOW)).is_err());
    }
}

#[test]
fn asking_every_frame_starts_one_load_that_needs_no_holder() {
    let Rig { assets, runs, .. } = rig(0, &[("a", "text")]);
    assert!(assets.get::<Script>("a").is_none());
    assert!(assets.get::<Script>("a").is_none());
    assets.update();
    assert_eq!(assets.status::<Script>("a"), Status::Loaded);
    assert_eq!(assets.get::<Script>("a").unwrap().read().text, "text");
    assert_eq!(runs.all(), ["a"]);
}

#[test]
fn many_threads_that_ask_at_once_get_one_object() {
    let Rig { assets, runs, .. } = rig(2, &[("a", "")]);
    let barrier = Barrier::new(8);
    let loaded: Vec<_> = std::thread::scope(|scope| {
        let ask = |spelling| {
            let (assets, barrier) = (&assets, &barrier);
            scope.spawn(move || {
                barrier.wait();
                assets.load::<Script>(spelling).unwrap()
            })
        };
        ["a", "A", "./a", "x/../a", " a", "\\a", "a{}", "a"]
            .map(ask)
            .map(|thread| thread.join().unwrap())
            .into()
    });
    assert!(
        loaded.iter().all(|asset| std::sync::Arc::ptr_eq(&asset.snapshot(), &loaded[0].snapshot()))
    );
    assert_eq!(runs.all().len(), 1);
}

#[test]
fn one_file_is_a_different_asset_for_each_kind() {
    let Rig { assets, .. } = rig(0, &[("a", "text")]);
    assert_ne!(assets.load::<Script>("a").unwrap().id(), assets.load::<Bytes>("a").unwrap().id());
}

#[test]
fn with_no_workers_each_update_does_one_time_slice_of_loading() {
    let files = memory(&[("a", "start:b start:c hold:b hold:c"), ("b", ""), ("c", "")]);
    let assets =
        Assets::builder().mount(files).threads(0).time_slice(Duration::ZERO).build().unwrap();
    let request = assets.request::<Script>("a", Priority::NORMAL);
    let mut loaded_after_each = Vec::new();
    while !request.is_done() {
        assets.update();
        loaded_after_each
            .push(assets.list().iter().filter(|asset| asset.status() == Status::Loaded).count());
    }
    assert_eq!(loaded_after_each, [0, 1, 2, 3]);
}

#[test]
fn managers_share_nothing() {
    let (one, other) = (rig(0, &[("a", "one")]), rig(0, &[("a", "other")]));
    let _held = one.assets.load::<Script>("a").unwrap();
    assert_eq!(other.assets.status::<Script>("a"), Status::Unloaded);
    assert_eq!(other.assets.load::<Script>("a").unwrap().read().text, "other");
}

#[test]
fn there_is_at_most_one_global_manager() {
    assert!(Assets::global().is_none());
    rig(0, &[("a", "first")]).assets.into_global().unwrap();
    assert!(rig(0, &[("a", "second")]).assets.into_global().is_err());
    assert_eq!(Assets::global().unwrap().load::<Script>("a").unwrap().read().text, "first");
}

#[test]
fn handles_cross_threads() {
    fn clone_on_another_thread<T: Send + Sync + Clone>(handle: &T) -> T {
        std::thread::scope(|scope| scope.spawn(|| handle.clone()).join().unwrap())
    }
    let assets: Assets = clone_on_another_thread(&rig(0, &[("a.script", "")]).assets);
    let key: Key<Script> = clone_on_another_thread(&Key::new("a.script"));
    let request: Request<Script> = clone_on_another_thread(&assets.request(key, Priority::LOW));
    let asset: Asset<Script> = clone_on_another_thread(&request.wait().unwrap());
    let info: Info = clone_on_another_thread(&asset.info());
    let group: std::sync::Arc<Group> = clone_on_another_thread(&assets.group("*.script").into());
    group.wait().unwrap();
    assert_eq!(group.members()[0].id(), info.id());
}

#[test]
fn a_chain_far_deeper_than_a_stack_allows_loads() {
    for threads in [0, 1] {
        let Rig { assets, files, .. } = rig(threads, &[("200", "")]);
        for link in 0..200 {
            files.insert(&link.to_string(), format!("hold:{}", link + 1)).unwrap()
        }
        assert!(assets.request::<Script>("0", Priority::NORMAL).wait().is_ok());
        assert_eq!(assets.list().len(), 201);
    }
}

#[test]
fn a_loader_slower_than_the_time_slice_is_not_run_again_for_each_dependency() {
    let runs = std::sync::Arc::<crate::rig::Runs>::default();
    let builder = runs.builder(0).time_slice(Duration::ZERO).wrap::<Script>(|context, next| {
        if context.body() == "slow" {
            // Stands for a long parse. The longer it takes, the surer the assertion.
            std::thread::sleep(Duration::from_millis(20));
        }
        next.load(context)
    });
    let assets = builder.build().unwrap();
    let files =
        memory(&[("slow", &(0..50).map(|name| format!("hold:{name} ")).collect::<String>())]);
    for name in 0..50 {
        files.insert(&name.to_string(), "").unwrap();
    }
    assets.tree().mount(files);
    let request = assets.request::<Script>("slow", Priority::NORMAL);
    while !request.is_done() {
        assets.update();
    }
    assert!(request.ready().is_some() && runs.count("slow") < 25, "{} runs", runs.count("slow"));
}
