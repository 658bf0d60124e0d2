//! Damaged files, the limits, and what makes a build ship a file.

use sutler::Assets;
use sutler::vfs::Memory;

use super::animation::{add_smile, rigged};
use super::*;

/// A file with a skin, morphs, a clip and a textured material.
fn everything() -> Fbx {
    let (mut file, mesh, layer) = rigged();
    let channel = add_smile(&mut file, mesh);
    file.animate(layer, channel, "DeformPercent", &[(0.0, 0.0), (1.0, 100.0)]);
    let material = file.material(1, "Skin", &["DiffuseColor Color 1,0,0"]);
    file.texture(material, "DiffuseColor", "skin.png", &["Scaling Vector 2,2,1"]);
    file
}

#[test]
fn damaged_text_and_binary_end_in_a_value_or_an_error() {
    survives_damage::<Scene>("a.fbx", "", everything().text().as_bytes(), b"01239-,e{}");
    survives_damage::<Scene>("a.fbx", "", &everything().binary(), &[0, 1, 2, 9, 0x7f, 0xff]);
}

#[test]
fn a_file_that_is_cut_anywhere_is_an_error() {
    let (file, ..) = one_mesh(&[], TRIANGLE);
    let (text, binary) = (file.text(), file.binary());
    // The last record of a binary file only marks its end.
    for whole in [text.trim_end().as_bytes(), &binary[..binary.len() - 13]] {
        for length in 0..whole.len() {
            let game = Game::new(&[("a.fbx", &whole[..length])]);
            let error = game.assets.load::<Scene>("a.fbx").err();
            assert_eq!(error.map(|error| error.kind()), Some(ErrorKind::Invalid), "{length}");
        }
    }
}

#[test]
fn a_file_of_another_format_is_an_error() {
    let obj = "v 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 3\n";
    Game::new(&[("a.fbx", obj)]).fails::<Scene>("a.fbx", ErrorKind::Invalid, "not valid FBX");
}

#[test]
fn a_missing_position_is_an_error_and_any_other_missing_value_a_warning() {
    let (file, ..) = one_mesh(&[], &polygons("0,0,0,1,0,0,0,1,0", "0,1,-9"));
    game(&file).fails::<Scene>("a.fbx", ErrorKind::Invalid, "damaged");
    let indexed = format!("\"IndexToDirect\"\n{}", array("UVIndex", "0,1,7"));
    let uvs = layer("UV", 0, "map", "0,0,1,0").replace("\"Direct\"", &indexed);
    let (file, ..) = one_mesh(&[], &(TRIANGLE.to_owned() + &uvs));
    assert_warns(&game(&file), "a.fbx", ErrorKind::Invalid, "out of range");
}

#[test]
fn nodes_may_nest_only_as_deep_as_the_limit() {
    let chain = |depth| {
        let mut file = Fbx::default();
        (0..depth).fold(0, |parent, _| file.node(parent, "Link", &[]));
        game(&file)
    };
    assert_eq!(chain(256).load::<Scene>("a.fbx").nodes.len(), 256);
    chain(257).fails::<Scene>("a.fbx", ErrorKind::TooLarge, "more than 256 deep");
}

#[test]
fn parsing_and_baking_keep_to_the_size_limit() {
    let outcome = |file: &Fbx| {
        let files = Memory::new("game");
        files.insert("a.fbx", file.text()).unwrap();
        let assets = Assets::builder().mount(files).size_limit(2 << 20).build().unwrap();
        assets.load::<Scene>("a.fbx").map(drop).map_err(|error| error.kind())
    };
    let (mut file, node, _) = one_mesh(&[], TRIANGLE);
    assert_eq!(outcome(&file), Ok(()));
    let mut crowd = file.clone();
    for _ in 0..5000 {
        crowd.node(0, "", &[]);
    }
    assert_eq!(outcome(&crowd), Err(ErrorKind::TooLarge));
    let layer = file.take("Slow", 0.0, 9000.0);
    let keys: Vec<_> = (0..900).map(|key| (f64::from(key) * 10.0, key as f32)).collect();
    file.animate(layer, node, "Lcl Rotation|X", &keys);
    assert_eq!(outcome(&file), Err(ErrorKind::TooLarge));
}

#[test]
fn a_file_ships_only_if_it_holds_something_that_is_not_read() {
    let ships = |change: fn(&mut Fbx)| {
        let mut file = everything();
        change(&mut file);
        keeps_source(&game(&file), "a.fbx")
    };
    assert!(!ships(|_| {}));
    assert!(!ships(|file| _ = file.add(1, "CollectionExclusive::Props", "DisplayLayer", "")));
    assert!(ships(|file| _ = file.add(1, "Constraint::Aim", "Aim", "")));
    assert!(ships(|file| _ = file.add(1, "Gadget::New", "Unheard", "")));
    assert!(ships(|file| {
        let (layer, node) = (file.take("Heal", 0.0, 1.0), file.node(0, "", &["health Number! 1"]));
        file.animate(layer, node, "health", &[(0.0, 1.0), (1.0, 2.0)]);
    }));
    assert!(ships(|file| {
        let colors = [0, 1].map(|set| layer("Color", set, "", &["1"; 12].join(","))).concat();
        let node = file.node(0, "", &[]);
        file.mesh(node, &(TRIANGLE.to_owned() + &colors));
    }));
}
