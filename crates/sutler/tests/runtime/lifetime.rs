//! How long assets and managers live.

use std::sync::{Arc, mpsc};

use sutler::{Assets, ErrorKind, Kind, Priority, Status};

use crate::rig::{Rig, Script, rig};

#[test]
fn a_released_asset_stays_cached_until_it_is_cleaned_up() {
    let Rig { assets, runs, .. } = rig(0, &[("a", "")]);
    let id = assets.load::<Script>("a").unwrap().id();
    assert_eq!(assets.status::<Script>("a"), Status::Cached);
    assert_eq!(assets.load::<Script>("a").unwrap().id(), id);
    assert_eq!((assets.clean_up(), assets.status::<Script>("a")), (1, Status::Unloaded));
    assets.load::<Script>("a").unwrap();
    assert_eq!(runs.count("a"), 2);
}

#[test]
fn a_held_asset_is_never_freed() {
    let Rig { assets, .. } = rig(0, &[("a", "text")]);
    let held = assets.load::<Script>("a").unwrap();
    assert_eq!((assets.unload::<Script>("a"), assets.clean_up()), (false, 0));
    assert_eq!(held.read().text, "text");
    drop(held);
    assert!(assets.unload::<Script>("a"));
    assert!(assets.list().is_empty());
}

#[test]
fn an_asset_keeps_what_it_holds_and_not_what_it_consumed_or_named() {
    for threads in [0, 1] {
        let Rig { assets, .. } = rig(
            threads,
            &[("a", "hold:b consume:c name:d"), ("b", "hold:e"), ("c", ""), ("d", ""), ("e", "")],
        );
        let a = assets.load::<Script>("a").unwrap();
        let statuses = ["b", "c", "d"].map(|name| assets.status::<Script>(name));
        assert_eq!(statuses, [Status::Loaded, Status::Cached, Status::Unloaded]);
        assert_eq!(assets.clean_up(), 1);
        drop(a);
        assert_eq!(assets.clean_up(), 3);
    }
}

#[test]
fn a_worker_does_the_freeing() {
    struct Telling(mpsc::Sender<std::thread::ThreadId>);
    impl Kind for Telling {
        const NAME: &'static str = "telling";
    }
    impl Drop for Telling {
        fn drop(&mut self) {
            self.0.send(std::thread::current().id()).unwrap();
        }
    }
    let Rig { assets, .. } = rig(1, &[]);
    let (tell, told) = mpsc::channel();
    assets.insert("a", Telling(tell)).unwrap();
    assert!(assets.unload::<Telling>("a"));
    assert_ne!(told.recv().unwrap(), std::thread::current().id());
}

#[test]
fn an_inserted_asset_is_found_by_loaders_and_outlives_a_clean_up() {
    let Rig { assets, .. } = rig(0, &[("a", "hold:Made/One")]);
    assets.insert("made/one", Script::of("made")).unwrap();
    assets.clean_up();
    assert_eq!(assets.load::<Script>("a").unwrap().read().held[0].read().text, "made");
    assets.clean_up();
    assert!(assets.unload::<Script>("made/one"));
    assert_eq!(assets.insert("", Script::of("")).unwrap_err().kind(), ErrorKind::BadDescriptor);
}

#[test]
fn holders_follow_an_insertion_and_snapshots_and_borrows_do_not() {
    let Rig { assets, .. } = rig(0, &[("a", "old")]);
    let held = assets.load::<Script>("a").unwrap();
    let (snapshot, borrow) = (held.snapshot(), held.read());
    assets.insert("a", Script::of("newer")).unwrap();
    assert_eq!((&*held.read().text, &*snapshot.text, &*borrow.text), ("newer", "old", "old"));
    assert_eq!(held.info().memory_size(), 5);
}

#[test]
fn an_insertion_wins_over_a_load_in_flight() {
    let Rig { assets, runs, .. } = rig(1, &[("a", "from the file"), ("b", "")]);
    runs.shut("a");
    let request = assets.request::<Script>("a", Priority::NORMAL);
    runs.await_start("a");
    assets.insert("a", Script::of("inserted")).unwrap();
    runs.open("a");
    pollster::block_on(assets.request::<Script>("b", Priority::NORMAL)).unwrap();
    assert_eq!(request.ready().unwrap().read().text, "inserted");
}

#[test]
fn dropping_a_manager_ends_its_loads_and_leaves_held_assets_whole() {
    let Rig { assets, runs, .. } =
        rig(1, &[("done", "text"), ("running", "hold:queued"), ("queued", "")]);
    let done = assets.load::<Script>("done").unwrap();
    runs.shut("running");
    let running = assets.request::<Script>("running", Priority::HIGH);
    runs.await_start("running");
    let queued = assets.request::<Script>("queued", Priority::LOW);
    let group = assets.group("**");

    let dropping = std::thread::spawn(move || drop(assets));
    assert_eq!(pollster::block_on(queued).unwrap_err().kind(), ErrorKind::ShutDown);
    runs.open("running");
    dropping.join().unwrap();
    assert_eq!(running.wait().unwrap_err().kind(), ErrorKind::ShutDown);
    assert_eq!(group.wait().unwrap_err().kind(), ErrorKind::ShutDown);
    assert_eq!(done.read().text, "text");
}

#[test]
fn a_dropped_manager_frees_its_loaders_assets_observers_and_callbacks() {
    struct Carrier(#[expect(dead_code, reason = "only counted")] Arc<()>);
    impl Kind for Carrier {
        const NAME: &'static str = "carrier";
    }
    let counted = Arc::new(());
    let [in_loader, in_observer, in_callback] = [(); 3].map(|()| counted.clone());
    let builder =
        Assets::builder().threads(0).procedural("new", move |_, _| Ok(Carrier(in_loader.clone())));
    let assets = builder.build().unwrap();
    let held = assets.load::<Carrier>("new:held").unwrap();
    assets.observe(move |_| _ = (&in_observer, &held));
    assets.load::<Carrier>("new:cached").unwrap();
    assets.request::<Carrier>("new:queued", Priority::LOW).on_done(move |_| drop(in_callback));
    drop(assets);
    assert_eq!(Arc::strong_count(&counted), 1);
}
