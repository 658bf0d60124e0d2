//! What goes in which pack, and where.

use std::sync::Mutex;

use sutler::vfs::{self, EncryptionKey, OpenOptions, Packer, SigningKey, Store};
use sutler::{Assets, Bitmap, Bytes, Filter, Selection, Texture};

use crate::studio::*;

#[test]
fn rules_split_a_project_into_packs_that_mount_together() {
    let studio = Studio::with_game();
    let report = studio.rules("[[rule]]\nfiles = 'hut/**'\npack = 'hut'\ngroup = 'hut'").build();
    assert_eq!(
        report.bytes() as usize,
        studio.bytes("game.pak").len() + studio.bytes("game-hut.pak").len()
    );
    assert_eq!(paths(&studio.shipped()), ["notes.txt", "ship.png", "sutler.toml"]);
    let both = studio.open(&["game.pak", "game-hut.pak"]);
    let group = both.group(Selection::new().in_group("Hut"));
    group.wait().unwrap();
    assert_eq!(group.members().len(), 2);
    assert_eq!(report.kinds.iter().map(|kind| kind.files).sum::<usize>(), 5);
}

#[test]
fn files_lie_in_the_order_of_a_trace_and_then_by_group() {
    let studio = Studio::new();
    let names = ["a", "b", "c", "d", "e", "f"];
    for name in names {
        studio.save(&format!("{name}.bin"), format!("<content of {name}>"));
    }
    let game = studio.open(&["assets"]);
    game.start_recording();
    for path in ["e.bin", "b.bin"] {
        game.load::<Bytes>(path).unwrap();
        game.update();
    }
    game.stop_recording().write(studio.at("play.trace")).unwrap();
    let _ = studio
        .rules("trace = '..\\play.trace'\n[[rule]]\nfiles = ['c.bin', 'f.bin']\ngroup = 'cave'")
        .build();
    let (pack, mut order) =
        (String::from_utf8_lossy(&studio.bytes("game.pak")).into_owned(), names);
    order.sort_by_key(|name| pack.find(&format!("<content of {name}>")).unwrap());
    assert_eq!(order, ["e", "b", "c", "f", "a", "d"]);
}

#[test]
fn a_profile_overrides_the_rules_and_is_baked_in() {
    let studio = Studio::with_game();
    studio.save("sky.jpg", JPEG).rules("[[rule]]\nfiles = '*'\nmax_size = 1000\ncompression = 'none'\n[profiles.phone]\nmax_size = 6\nfilter = 'pixel'");
    let build = |profile| studio.project().profile(profile).build(studio.at("game.pak")).run();
    let _ = build("phone").unwrap();
    let ship = studio.shipped().load::<Texture>("ship.png").unwrap().snapshot();
    assert_eq!((ship.width(), ship.filter()), (6, Filter::Pixel));
    for (profile, cooked) in
        [("desktop", [true, false]), ("Web", [true, false]), ("small", [false, false])]
    {
        let _ = build(profile).unwrap();
        assert_eq!(
            ["ship.png", "sky.jpg"].map(|path| studio
                .shipped()
                .tree()
                .file(path)
                .unwrap()
                .is_cooked()),
            cooked
        );
        let cooker = sutler_build::FolderCooker::new().cache(studio.at("cache"));
        let folder = sutler::Assets::builder().source(studio.at("assets")).profile(profile);
        let folder = folder.cook_on_demand(cooker).build().unwrap();
        for asset in ["texture ship.png", "bitmap sky.jpg"] {
            assert_eq!(facts(&studio.shipped(), asset), facts(&folder, asset), "{profile}");
        }
    }
    assert_eq!(build("fone").unwrap_err().remedy(), Some("did you mean \"phone\"?"));
}

#[test]
fn a_build_can_be_signed_encrypted_versioned_and_a_database() {
    let (studio, key) = (Studio::with_game(), SigningKey::generate().unwrap());
    let open = |name: &str, options: OpenOptions| {
        let assets = Assets::builder().mount(Store::open(studio.at(name), &options)?).build()?;
        let width = assets.load::<Bitmap>("ship.png")?.read().width();
        Ok::<_, sutler::Error>((width, assets.tree().file("ship.png")?.version()))
    };
    let secret =
        |byte| EncryptionKey::read(studio.write("secret", [byte; 32]).at("secret")).unwrap();
    for byte in [1, 2] {
        let _ = studio
            .try_build(|build| build.sign(key.clone()).encryption_key(secret(byte)).version(4));
        assert_eq!(
            open(
                "game.pak",
                OpenOptions::new().trust(key.public_key()).encryption_key(secret(byte))
            )
            .unwrap(),
            (24, Some(4))
        );
        assert!(open("game.pak", OpenOptions::new()).is_err());
    }
    let _ = studio.project().build(studio.at("game.db")).sign(key.clone()).run().unwrap();
    assert_eq!(open("game.db", OpenOptions::new().trust(key.public_key())).unwrap(), (24, Some(1)));
}

#[test]
fn a_patch_between_two_builds_holds_only_what_was_cooked_anew() {
    let studio = Studio::with_game();
    let _ = studio.build();
    std::fs::rename(studio.at("game.pak"), studio.at("old.pak")).unwrap();
    // Its source is the same, and its cooked form is not.
    let _ = studio.rules("[[rule]]\nfiles = 'ship.png'\ncompression = 'bc1'").build();
    let _ = Packer::new()
        .base(studio.open(&["old.pak"]).tree())
        .write(studio.shipped().tree(), studio.at("patch.pak"))
        .unwrap();
    assert_eq!(paths(&studio.open(&["patch.pak"])), ["ship.png"]);
    assert!(
        studio
            .open(&["old.pak", "patch.pak"])
            .load::<Bitmap>("ship.png")
            .unwrap()
            .read()
            .format()
            .is_compressed()
    );
}

#[test]
fn a_mod_cannot_replace_the_games_settings() {
    let studio = Studio::with_game();
    let _ = studio.rules("filter = 'pixel'").build();
    let game = studio.shipped();
    let folder =
        vfs::Folder::open(studio.write("mod/sutler.toml", "filter = 'smooth'").at("mod")).unwrap();
    game.tree().mount_with(folder, vfs::Placement::new().layer(vfs::Layer::Mod)).unwrap();
    assert_eq!(game.load::<Texture>("ship.png").unwrap().read().filter(), Filter::Pixel);
}

#[test]
fn progress_reaches_its_total() {
    let (studio, seen) = (Studio::with_game(), Mutex::new(Vec::new()));
    let report = studio
        .project()
        .build(studio.at("game.pak"))
        .on_progress(|sutler::vfs::Progress { done_bytes: done, total_bytes: total, .. }| {
            seen.lock().unwrap().push((done, total))
        })
        .run();
    let total = report.unwrap().kinds.iter().map(|kind| kind.source_bytes).sum();
    assert_eq!(seen.into_inner().unwrap().into_iter().max(), Some((total, total)));
}
