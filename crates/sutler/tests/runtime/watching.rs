//! Reloading from a real folder, saved as editors and tools do it.

use std::fs;
use std::io::Write;
use std::path::Path;
use std::time::Duration;

use sutler::{Assets, Builder, Bytes, Event, Priority};

use crate::rig::{news, update_until};

type Mode = fn(Builder) -> Builder;
const NATIVE: Mode = |builder| builder.watch(true);
const POLLING: Mode = |builder| builder.poll_every(Duration::from_millis(10));

fn in_each_mode(test: fn(&Assets, &Path)) {
    in_modes(&[NATIVE, POLLING], test);
}

fn in_modes(modes: &[Mode], test: fn(&Assets, &Path)) {
    for mode in modes {
        let folder = tempfile::tempdir().unwrap();
        let root = folder.path().join("game");
        fs::create_dir_all(root.join("art")).unwrap();
        fs::write(root.join("art/Ship.bin"), "first").unwrap();
        test(&mode(Assets::builder().source(&root)).build().unwrap(), &root);
    }
}

#[test]
fn every_way_of_saving_is_noticed() {
    in_each_mode(|assets, root| {
        let (ship, file) =
            (assets.load::<Bytes>("ART/ship.bin").unwrap(), root.join("art/Ship.bin"));
        let ways: [&dyn Fn(&str); 4] = [
            &|text| fs::write(&file, text).unwrap(),
            &|text| {
                let mut open = fs::File::create(&file).unwrap();
                for byte in text.bytes() {
                    open.write_all(&[byte]).unwrap();
                }
            },
            &|text| {
                fs::write(root.join("art/.tmp"), text).unwrap();
                fs::rename(root.join("art/.tmp"), &file).unwrap();
            },
            &|text| {
                fs::remove_file(&file).unwrap();
                fs::write(&file, text).unwrap();
            },
        ];
        for (number, save) in ways.iter().enumerate() {
            let text = format!("saved in way {number}");
            save(&text);
            update_until(assets, || ship.read()[..] == *text.as_bytes());
        }
        assert!(ship.info().reload_error().is_none());
    });
}

#[test]
fn a_whole_folder_that_is_swapped_reloads_what_differs_and_loads_what_was_missing() {
    in_each_mode(|assets, root| {
        fs::write(root.join("art/same.bin"), "same").unwrap();
        let [ship, same] =
            ["art/ship.bin", "art/same.bin"].map(|path| assets.load::<Bytes>(path).unwrap());
        let new = assets.request::<Bytes>("art/deep/new.bin", Priority::NORMAL);
        new.wait().unwrap_err();
        let next = root.with_file_name("next");
        fs::create_dir_all(next.join("deep")).unwrap();
        for (name, text) in [("Ship.bin", "second"), ("same.bin", "same"), ("deep/new.bin", "new")]
        {
            fs::write(next.join(name), text).unwrap();
        }
        fs::rename(root.join("art"), root.with_file_name("old")).unwrap();
        fs::rename(next, root.join("art")).unwrap();
        update_until(assets, || &ship.read()[..] == b"second" && new.ready().is_some());
        assert_eq!(&same.read()[..], b"same");
    });
}

#[test]
fn a_deleted_watch_folder_is_reported_keeps_the_values_and_is_watched_again_when_it_is_back() {
    // Wine 8 keeps a deleted folder for as long as it is watched.
    let is_wine = cfg!(windows) && std::env::var_os("WINEPREFIX").is_some();
    in_modes(if is_wine { &[POLLING] } else { &[NATIVE, POLLING] }, |assets, root| {
        let (ship, told) = (assets.load::<Bytes>("art/ship.bin").unwrap(), news(assets));
        // Wine refuses while the poller is listing the folder.
        update_until(assets, || fs::remove_dir_all(root).is_ok());
        update_until(assets, || {
            told.try_iter().any(|event| matches!(event, Event::WatchFailed { error, .. } if error.to_string().contains("game")))
        });
        assert_eq!(&ship.read()[..], b"first");
        fs::create_dir_all(root.join("art")).unwrap();
        fs::write(root.join("art/ship.bin"), "back").unwrap();
        update_until(assets, || &ship.read()[..] == b"back");
    });
}

#[test]
fn a_folder_that_is_replaced_from_above_is_followed() {
    let home = tempfile::tempdir().unwrap();
    let build = |text: &str| {
        fs::create_dir_all(home.path().join("build/assets")).unwrap();
        fs::write(home.path().join("build/assets/a"), text).unwrap();
    };
    build("old");
    let assets =
        Assets::builder().source(home.path().join("build/assets")).watch(true).build().unwrap();
    let asset = assets.load::<Bytes>("a").unwrap();
    // Seeing this shows that the reports of the first save are over.
    build("seen");
    update_until(&assets, || &asset.read()[..] == b"seen");
    fs::rename(home.path().join("build"), home.path().join("before")).unwrap();
    build("new");
    update_until(&assets, || &asset.read()[..] == b"new");
}
