//! What a game gets with only the `shipping` preset. `.ci/engines lean` runs this, as the rest of
//! the tests have every feature on.
#![cfg(not(feature = "tga"))]

use std::path::PathBuf;

use sutler::vfs::Memory;
use sutler::{
    Assets, Error, ErrorKind, Filter, Geometry, PixelFormat, Scene, Sound, Sprite, Texture,
};

fn stored(name: &str) -> PathBuf {
    [env!("CARGO_MANIFEST_DIR"), "../sutler-cli/tests/stored/version-1", name].iter().collect()
}

fn with_file(name: &str, content: &'static [u8]) -> Assets {
    let files = Memory::new("game");
    files.insert(name, content).unwrap();
    Assets::builder().mount(files).build().unwrap()
}

#[track_caller]
fn assert_names(error: Option<Error>, feature: &str) {
    let error = error.expect("it should fail");
    assert_eq!(error.kind(), ErrorKind::Unsupported, "{error}");
    assert!(error.to_string().contains(&format!("`{feature}` feature")), "{error}");
}

#[test]
fn a_cooked_pack_loads_with_its_settings() {
    let assets = Assets::open(stored("cooked.pak")).unwrap();
    let blocks = assets.load::<Texture>("blocks.png").unwrap().snapshot();
    assert_eq!((blocks.format(), blocks.filter()), (PixelFormat::Bc7, Filter::Pixel));
    assets.load::<Sprite>("ui/a.png").unwrap();
    for scene in ["hut.obj", "rig.gltf"] {
        assert!(!assets.load::<Scene>(scene).unwrap().read().meshes.is_empty());
    }
}

#[test]
fn a_png_or_a_jpeg_that_a_build_has_kept_has_its_decoder() {
    for (name, start) in [("a.png", &b"\x89PNG\r\n\x1a\n"[..]), ("a.jpg", b"\xff\xd8\xff\xe0")] {
        let error = with_file(name, start).load::<Texture>(name).unwrap_err();
        assert_eq!(error.kind(), ErrorKind::Invalid, "{error}");
    }
}

#[test]
fn sounds_load_as_they_ship() {
    let assets = Assets::open([env!("CARGO_MANIFEST_DIR"), "/../sutler-cli/sample"].concat());
    for sound in ["sounds/chime.ogg", "sounds/laser.wav"] {
        assert!(assets.as_ref().unwrap().load::<Sound>(sound).unwrap().read().frames() > 0);
    }
}

#[test]
fn a_file_whose_format_is_off_names_the_feature() {
    let images: [(_, &[u8], _); 3] = [
        ("a.bmp", b"BM\0\0\0\0\0\0", "bmp"),
        ("a.webp", b"RIFF\0\0\0\0WEBP", "webp"),
        ("a.aseprite", b"\0\0\0\0\xe0\xa5", "aseprite"),
    ];
    for (name, content, feature) in images {
        assert_names(with_file(name, content).load::<Texture>(name).err(), feature);
    }
    let scenes: [(_, &[u8], _); 6] = [
        ("a.gltf", b"{}", "gltf"),
        ("a.fbx", b"; FBX 7.4.0 project file", "fbx"),
        ("a.obj", b"v 0 0 0", "obj"),
        ("a.dae", b"<COLLADA/>", "collada"),
        ("a.x", b"xof 0303txt 0032", "directx"),
        ("a.model.xml", b"<model/>", "model-xml"),
    ];
    for (name, content, feature) in scenes {
        assert_names(with_file(name, content).load::<Scene>(name).err(), feature);
        assert_names(with_file(name, content).load::<Geometry>(name).err(), feature);
    }
    assert_names(
        with_file("a.flac", b"fLaC\0\0\0\0\0\0\0\0").load::<Sound>("a.flac").err(),
        "flac",
    );
}

#[test]
fn a_library_whose_sort_is_off_names_the_feature() {
    let folder = tempfile::tempdir().unwrap();
    for (name, start, feature) in
        [("a.zip", "PK\x03\x04", "zip"), ("a.db", "SQLite format 3\0", "database")]
    {
        let file = folder.path().join(name);
        std::fs::write(&file, format!("{start:\0<512}")).unwrap();
        assert_names(Assets::open(file).err(), feature);
    }
    assert_names(Assets::builder().source(folder.path()).watch(true).build().err(), "watch");
}

#[test]
fn a_kind_that_is_off_is_known_to_tools_and_skipped_by_globs() {
    let assets = with_file("world.ldtk", b"{}");
    let key = assets.any_key("world.ldtk", None).unwrap();
    assert_eq!(key.kind(), "ldtk");
    assert_names(assets.group([key]).wait().err(), "ldtk");

    let all = assets.group("**");
    all.wait().unwrap();
    assert_eq!((all.progress().total, all.progress().skipped), (0, 1));
}
