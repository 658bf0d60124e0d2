//! Slips of the hand, and settings that meet each other.

use sutler::{Animation, Assets, Bitmap, ErrorKind, PixelFormat, Settings, Texture};
use sutler_build::Language;

use crate::studio::*;

#[test]
fn a_folder_that_only_looks_like_a_cache_is_refused_and_untouched() {
    let studio = Studio::with_game();
    studio
        .write("docs/v1/.env", "kept")
        .write("target/CACHEDIR.TAG", "Cargo's")
        .write("target/lock", "kept");
    for (folder, file) in [("docs", "docs/v1/.env"), ("target", "target/lock")] {
        let error = studio
            .project()
            .build(studio.at("game.pak"))
            .cache(studio.at(folder))
            .run()
            .unwrap_err();
        assert_eq!((error.kind(), &studio.bytes(file)[..]), (ErrorKind::Refused, &b"kept"[..]));
    }
}

#[test]
fn an_output_never_replaces_an_asset_but_does_replace_itself() {
    let studio = Studio::with_game();
    let (project, ship) = (studio.project(), studio.at("assets/ship.png"));
    assert_eq!(project.build(&ship).run().unwrap_err().kind(), ErrorKind::Refused);
    assert_eq!(project.write_constants(Language::C, &ship).unwrap_err().kind(), ErrorKind::Refused);
    assert_eq!(studio.bytes("assets/ship.png"), png(24, 16, 1));
    for language in [Language::C, Language::Rust, Language::C] {
        project.write_constants(language, studio.at("assets/names")).unwrap();
    }
}

#[test]
fn a_file_at_the_root_does_not_take_the_name_of_one_in_a_folder() {
    let studio = Studio::new();
    let source = studio
        .save("ui/ship.png", "x")
        .save("ship.png", "x")
        .project()
        .constants(Language::Rust)
        .unwrap();
    assert!(source.contains("TEXTURE_SHIP_PNG:") && !source.contains("TEXTURE_SHIP:"), "{source}");
}

#[test]
fn a_sheet_that_is_measured_in_pixels_refuses_to_be_shrunk() {
    let studio = Studio::new();
    let clips = r#"<animations texture="sheet.png"><animation name="a" grid="Size" cellWidth="16" cellHeight="16"/></animations>"#;
    studio.save("sheet.png", png(64, 64, 1)).save("a.anim.xml", clips);
    let rule = |size| format!("[[rule]]\nfiles = 'sheet.png'\nmax_size = {size}");
    let findings = studio.rules(&rule(32)).try_build(|build| build).findings;
    assert_findings(&findings, &[("error", "a.anim.xml", "max_size")]);
    let _ = studio.rules(&rule(64)).build();
    assert_eq!(studio.shipped().load::<Animation>("a.anim.xml").unwrap().read().frames().len(), 16);
}

#[test]
fn a_glob_with_an_exclamation_mark_makes_an_exception_in_the_folder_and_the_pack() {
    let studio = Studio::with_game();
    let _ = studio.rules("[[rule]]\nfiles = ['*.png', '!ship.png']\nfilter = 'pixel'").build();
    for assets in [studio.open(&["assets"]), studio.shipped()] {
        let filters = ["ship.png", "hut/wood.png"]
            .map(|name| assets.load::<Texture>(name).unwrap().read().filter());
        assert_eq!(filters, [sutler::Filter::Smooth, sutler::Filter::Pixel]);
    }
}

#[test]
fn a_mod_brings_no_settings_to_a_game_that_has_none() {
    let studio = Studio::with_game();
    let _ = studio.write("mods/one/sutler.toml", "max_size = 1").build();
    let assets = studio.shipped();
    let _ = assets.tree().mount_mods(studio.at("mods"), &Default::default()).unwrap();
    assets.reload_changed();
    assert_eq!(assets.load::<Bitmap>("ship.png").unwrap().read().width(), 24);
}

#[test]
fn rules_reach_what_a_converter_makes() {
    let studio = Studio::new();
    studio.save("a.src", "text").rules(
        "rule = [{ files = '*.src', convert = ['cp', '{input}', '{output}'], convert_to = 'txt' }, { files = '*.txt', ship = false }]",
    );
    assert_findings(&studio.try_build(|build| build.allow_converters(true)).findings, &[]);
    assert_findings(&studio.project().check().run().unwrap(), &[]);
    assert!(studio.shipped().tree().file("a.txt").is_err());
    assert!(!studio.project().constants(Language::Rust).unwrap().contains("a.txt"));
}

#[test]
fn the_small_profile_keeps_compression_and_a_pack_keeps_every_profile() {
    let studio = Studio::with_game();
    studio
        .rules("[[rule]]\nfiles = 'ship.png'\ncompression = 'bc1'\n[profiles.phone]\nmax_size = 4");
    assert!(
        !studio.project().profile("small").build(studio.at("game.pak")).run().unwrap().has_failed()
    );
    assert_eq!(
        studio.shipped().load::<Texture>("ship.png").unwrap().read().format(),
        PixelFormat::Bc1
    );
    let phone = Assets::builder().source(studio.at("game.pak")).profile("phone").build().unwrap();
    assert_eq!(phone.load::<Bitmap>("hut/wood.png").unwrap().read().width(), 4);
}

#[test]
fn a_comma_that_could_group_thousands_is_refused() {
    assert!(Settings::parse(b"cache_size = '1,000KB'", &sutler::settings::schema()).is_err());
    assert_eq!(
        Settings::parse(b"cache_size = '1,5KB'", &sutler::settings::schema())
            .unwrap()
            .project("cache_size"),
        Some("1500")
    );
}
