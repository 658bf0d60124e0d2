//! A pack's shared files go with the models that link to them, and are no one's own files.

use std::sync::Arc;

use sutler::vfs::{Extractor, Layer, Packer, Placement, Store, Tree, View};
use sutler::{Assets, Texture};

use crate::photos::*;
use crate::studio::*;

/// Two models with one image, and a third with another.
fn game() -> Studio {
    let studio = Studio::new();
    for (path, seed) in [("cave/a.glb", 1), ("cave/b.glb", 1), ("secret/c.glb", 2)] {
        studio.save(path, model(&photo_png(32, seed)));
    }
    _ = studio.build();
    studio
}

fn shared_hashes(tree: &Tree) -> Vec<String> {
    let files = tree.files().map(Result::unwrap).filter(|file| file.is_shared());
    files.map(|file| file.path().name().to_owned()).collect()
}

fn are_one(assets: &Assets, models: [&str; 2]) -> bool {
    let [a, b] = models.map(|model| assets.load::<Texture>(format!("{model}#image0")).unwrap());
    Arc::ptr_eq(&a.snapshot(), &b.snapshot())
}

#[test]
fn a_view_gives_the_images_of_the_models_that_it_shows_and_no_others() {
    let studio = game();
    let whole = studio.shipped();
    let builder = View::builder(whole.tree(), "the script");
    let cave = builder.clone().root("cave").read("**").build().unwrap();
    let nested = View::builder(&cave.tree(), "its script").read("*.glb").build().unwrap();
    for view in [cave, nested] {
        assert!(are_one(&Assets::builder().mount(view).build().unwrap(), ["a.glb", "b.glb"]));
    }

    let tree = builder.read("**").deny("secret/**").build().unwrap().tree();
    assert_eq!(tree.files().filter(|it| it.as_ref().unwrap().is_cooked()).count(), 2);
    let (hashes, model) = (shared_hashes(whole.tree()), tree.file("cave/a.glb").unwrap());
    assert!(hashes.iter().all(|hash| tree.file(format!(".shared/{hash}")).is_err()));
    let reached = hashes.iter().filter(|hash| model.linked(hash).unwrap().is_some());
    assert_eq!((hashes.len(), reached.count()), (2, 1));
}

#[test]
fn a_mod_behind_a_view_is_not_taken_for_the_game() {
    let studio = game();
    let whole = studio.shipped();
    let library = Store::open(studio.at("game.pak"), &Default::default()).unwrap();
    let placement = Placement::new().layer(Layer::Mod).prefix("mod").label("mod");
    whole.tree().mount_with(library, placement).unwrap();
    let view = View::builder(whole.tree(), "all").read("**").build().unwrap();
    let assets = Assets::builder().mount(view).build().unwrap();
    assert!(are_one(&assets, ["mod/cave/a.glb", "mod/cave/b.glb"]));
    assert!(!are_one(&assets, ["cave/a.glb", "mod/cave/a.glb"]));
}

#[test]
fn a_packer_takes_the_images_of_the_models_that_it_takes_and_no_others() {
    let studio = game();
    let whole = studio.shipped();
    let view = View::builder(whole.tree(), "the cave").read("cave/**").build().unwrap();
    _ = Packer::new().exclude("secret/**").write(whole.tree(), studio.at("demo.pak")).unwrap();
    _ = Packer::new().write(&view.tree(), studio.at("cave.db")).unwrap();
    for name in ["demo.pak", "cave.db"] {
        let assets = studio.open(&[name]);
        assert_eq!(shared_hashes(assets.tree()).len(), 1, "{name}");
        assert!(are_one(&assets, ["cave/a.glb", "cave/b.glb"]), "{name}");
    }
}

#[test]
fn a_patch_has_the_images_of_its_models_and_still_shares_them_with_its_base() {
    let studio = game();
    std::fs::copy(studio.at("game.pak"), studio.at("base.pak")).unwrap();
    _ = studio.save("cave/new.glb", model(&photo_png(32, 1))).build();
    let (base, now) = (studio.open(&["base.pak"]), studio.shipped());
    _ = Packer::new().base(base.tree()).write(now.tree(), studio.at("patch.pak")).unwrap();
    assert_eq!(shared_hashes(studio.open(&["patch.pak"]).tree()).len(), 1);
    assert!(are_one(&studio.open(&["base.pak", "patch.pak"]), ["cave/a.glb", "cave/new.glb"]));
}

#[test]
fn they_are_neither_extracted_nor_a_conflict_between_mods() {
    let studio = Studio::new();
    for name in ["a", "b"] {
        let own = Studio::new();
        _ = own
            .save(&format!("{name}.glb"), model(&photo_png(32, 1)))
            .rules("keep_source = true")
            .build();
        studio.write(&format!("mods/{name}.pak"), own.bytes("game.pak"));
    }
    let tree = Tree::new();
    let mods = tree.mount_mods(studio.at("mods"), &Default::default()).unwrap();
    assert_eq!((mods.mounted.len(), mods.conflicts.len()), (2, 0), "{:?}", mods.conflicts);
    let report = Extractor::new().write(tree.files(), studio.at("out")).unwrap();
    assert_eq!((report.files, report.warnings.len(), report.problems.len()), (2, 0, 0));
}
