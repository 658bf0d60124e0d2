//! Packs, mods and views under a running manager.

use std::path::Path;

use sutler::vfs::{Layer, Library, Memory, OpenOptions, Placement, Store, Transaction, View};
use sutler::{Assets, Bytes, ErrorKind, Priority};

use crate::rig::update_until;

fn pack(folder: &Path, name: &str, changes: &Transaction) -> Store {
    let pack = Store::create(folder.join(name), &OpenOptions::new()).unwrap();
    pack.commit(changes).unwrap();
    pack
}

#[test]
fn assets_follow_the_winning_file_without_watching_and_the_rest_stay() {
    for threads in [0, 2] {
        let folder = tempfile::tempdir().unwrap();
        pack(folder.path(), "game.pak", Transaction::new().put("hero", "1").put("same", "same"));
        let patch = pack(
            folder.path(),
            "patch.pak",
            Transaction::new().set_version(2).put("hero", "2").put("same", "same").put("new", ""),
        );
        let assets = Assets::builder()
            .source(folder.path().join("game.pak"))
            .threads(threads)
            .build()
            .unwrap();
        let [hero, same] = ["hero", "same"].map(|path| assets.load::<Bytes>(path).unwrap());
        let (first_same, new) =
            (same.read().as_ptr(), assets.request::<Bytes>("new", Priority::NORMAL));
        new.wait().unwrap_err();
        let becomes = |text: &str| update_until(&assets, || hero.read()[..] == *text.as_bytes());

        assets.tree().mount(patch.clone());
        becomes("2");
        update_until(&assets, || new.ready().is_some());
        let skin = Memory::new("skin");
        skin.insert("hero", "modded").unwrap();
        assets.tree().mount_with(skin, Placement::new().layer(Layer::Mod)).unwrap();
        becomes("modded");
        assert_eq!(hero.info().mount().unwrap().name(), "skin");
        assets.tree().unmount("skin");
        becomes("2");
        patch.commit(Transaction::new().put("hero", "edited")).unwrap();
        becomes("edited");
        assets.tree().set_max_version(Some(1));
        becomes("1");
        assert_eq!(same.read().as_ptr(), first_same);
    }
}

#[test]
fn another_programs_edit_of_a_pack_reloads_when_watched_or_asked_for() {
    for is_watching in [true, false] {
        let folder = tempfile::tempdir().unwrap();
        let other = pack(folder.path(), "game.pak", Transaction::new().put("hero", "1"));
        let assets =
            Assets::builder().source(other.location().unwrap()).watch(is_watching).build().unwrap();
        let hero = assets.load::<Bytes>("hero").unwrap();
        other.commit(Transaction::new().put("hero", "2")).unwrap();
        if is_watching {
            update_until(&assets, || hero.read()[..] == *b"2");
        } else {
            assert_eq!((assets.reload_changed(), &hero.read()[..]), (1, &b"2"[..]));
            other.commit(Transaction::new().put("hero", "3")).unwrap();
            assert_eq!(&assets.reload::<Bytes>("hero").unwrap().read()[..], b"3");
        }
    }
}

#[test]
fn a_manager_on_a_view_loads_only_its_files_and_follows_the_tree_behind() {
    let folder = tempfile::tempdir().unwrap();
    let game = pack(
        folder.path(),
        "game.pak",
        Transaction::new().put("cave/map", "1").put("cave/mop", "").put("secret", ""),
    );
    let outer = Assets::builder().mount(game.clone()).build().unwrap();
    let view = View::builder(outer.tree(), "the cave").root("cave").read("map").build().unwrap();
    let assets = Assets::builder().mount(view).build().unwrap();
    let map = assets.load::<Bytes>("map").unwrap();
    for outside in ["secret", "mop", "../secret", "secret{Path=..}", "secret{Path=/}"] {
        assert!(!assets.load::<Bytes>(outside).unwrap_err().to_string().contains("game.pak"));
    }
    game.commit(Transaction::new().put("cave/map", "2")).unwrap();
    update_until(&assets, || map.read()[..] == *b"2");
}

#[test]
fn a_damaged_file_fails_its_own_asset_by_name() {
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("game.pak");
    pack(folder.path(), "game.pak", Transaction::new().put("bad", "content").put("good", "fine"));
    let mut bytes = std::fs::read(&file).unwrap();
    let at = bytes.windows(7).position(|window| window == b"content").unwrap();
    bytes[at] ^= 1;
    std::fs::write(&file, bytes).unwrap();
    let assets = Assets::open(file).unwrap();
    let error = assets.load::<Bytes>("bad").unwrap_err();
    assert!(
        error.kind() == ErrorKind::Damaged && error.to_string().contains("\"bad\": damaged in"),
        "{error}"
    );
    assert_eq!(&assets.load::<Bytes>("good").unwrap().read()[..], b"fine");
}

#[test]
fn an_asset_that_a_new_mount_leaves_as_it_is_lets_go_of_the_old_one() {
    let assets = Assets::builder().threads(0).build().unwrap();
    let mount = || {
        let release = Memory::new("game");
        release.insert("font", "same").unwrap();
        assets.tree().mount_with(release, Placement::new().label("game")).unwrap()
    };
    mount();
    let font = assets.load::<Bytes>("font").unwrap();
    let (revision, new) = (font.revision(), mount());
    update_until(&assets, || font.info().mount().unwrap() == new);
    assert_eq!(font.revision(), revision);
}
