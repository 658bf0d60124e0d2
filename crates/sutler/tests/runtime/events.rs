//! Observers and callbacks.

use std::sync::{Arc, Mutex, mpsc};

use sutler::Status::{Cached, Failed, Loaded, Loading, Queued, Unloaded};
use sutler::{Assets, CancelHandle, Priority, Status};

use crate::rig::{Rig, Script, rig};

fn observe(assets: &Assets) -> (mpsc::Receiver<Status>, CancelHandle) {
    let (tell, told) = mpsc::channel();
    (told, assets.observe(move |event| _ = event.status().map(|status| tell.send(status))))
}

#[test]
fn an_observer_hears_every_change_in_order_and_only_in_update() {
    let Rig { assets, .. } = rig(1, &[("a", "")]);
    let (told, _) = observe(&assets);
    drop(assets.load::<Script>("a").unwrap());
    drop(assets.load::<Script>("a").unwrap());
    assets.clean_up();
    assert!(told.try_recv().is_err());
    assets.update();
    assert!(told.try_iter().eq([Queued, Loading, Loaded, Cached, Loaded, Cached, Unloaded]));
}

#[test]
fn an_observer_hears_of_cancelled_failed_and_unheld_loads() {
    let Rig { assets, .. } = rig(0, &[("a", "")]);
    let (told, _) = observe(&assets);
    drop(assets.request::<Script>("a", Priority::NORMAL));
    assets.load::<Script>("missing").unwrap_err();
    assets.get::<Script>("a");
    for _ in 0..17 {
        assets.update();
    }
    assert!(
        told.try_iter()
            .eq([Queued, Unloaded, Queued, Loading, Failed, Queued, Loading, Loaded, Cached])
    );
}

#[test]
fn an_event_keeps_its_error_after_a_retry() {
    let Rig { assets, files, .. } = rig(0, &[]);
    let (tell, told) = mpsc::channel();
    assets.observe(move |event| {
        tell.send(
            event
                .error()
                .map(|error| (event.asset().unwrap().descriptor().to_owned(), error.kind())),
        )
        .unwrap()
    });
    let request = assets.request::<Script>("a", Priority::NORMAL);
    request.wait().unwrap_err();
    files.insert("a", "").unwrap();
    assets.retry_all();
    request.wait().unwrap();
    assets.update();
    assert!(told.try_iter().flatten().eq([("a".to_owned(), sutler::ErrorKind::NotFound)]));
}

#[test]
fn an_observer_hears_from_when_it_is_added_until_it_is_cancelled() {
    let Rig { assets, .. } = rig(0, &[("a", "")]);
    drop(assets.load::<Script>("a").unwrap());
    let (told, subscription) = observe(&assets);
    let held = assets.load::<Script>("a").unwrap();
    assets.update();
    subscription.cancel();
    drop(held);
    assets.update();
    assert!(told.iter().eq([Loaded]));
}

#[test]
fn a_callback_runs_once_in_update_and_keeps_its_load_alive() {
    let Rig { assets, .. } = rig(0, &[("a", "text")]);
    let (tell, told) = mpsc::channel();
    for name in ["a", "missing", "a"] {
        let tell = tell.clone();
        let request = assets.request::<Script>(name, Priority::NORMAL);
        request.on_done(move |result| {
            tell.send(result.ok().map(|asset| asset.read().text.clone())).unwrap()
        });
        drop(request);
        assert!(told.try_recv().is_err());
        assets.update();
        assets.update();
        assert!(told.try_iter().eq([(name == "a").then(|| "text".to_owned())]));
    }
}

#[test]
fn cancelling_a_callback_lets_its_load_go() {
    let Rig { assets, runs, .. } = rig(0, &[("a", "")]);
    assets.request::<Script>("a", Priority::NORMAL).on_done(|_| panic!("cancelled")).cancel();
    assets.update();
    assert!(runs.all().is_empty());
}

#[test]
fn a_callback_can_use_the_manager_and_an_observer_can_cancel_itself() {
    let Rig { assets, .. } = rig(0, &[("a", ""), ("b", "")]);
    let (own, (tell, told)) = (Arc::new(Mutex::new(None::<CancelHandle>)), mpsc::channel());
    let inside = own.clone();
    *own.lock().unwrap() = Some(assets.observe(move |event| {
        tell.send(event.status().unwrap()).unwrap();
        inside.lock().unwrap().take().unwrap().cancel();
    }));
    let manager = assets.clone();
    assets.request::<Script>("a", Priority::NORMAL).on_done(move |_| {
        manager.load::<Script>("b").unwrap();
        manager.update();
    });
    assets.update();
    assert_eq!(assets.status::<Script>("b"), Cached);
    assert!(told.try_iter().eq([Queued]));
}

#[test]
fn asking_every_frame_for_what_no_one_holds_cannot_flood_an_observer() {
    let Rig { assets, .. } = rig(0, &[("a", "")]);
    let (told, _) = observe(&assets);
    for _ in 0..50_000 {
        drop(assets.load::<Script>("a").unwrap());
    }
    let _held = assets.load::<Script>("a").unwrap();
    assets.update();
    assets.update();
    let told: Vec<_> = told.try_iter().collect();
    assert!(told.len() < 5000 && told.last() == Some(&Loaded), "{} events", told.len());
}
