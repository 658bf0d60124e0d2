//! One build serves several families of GPUs, and writes a pack for each.

use std::fs;

use sutler::vfs::{EncryptionKey, Library, OpenOptions, SigningKey, Store};
use sutler::{GpuFamily, Scene};
use sutler_build::TargetSizes;

use crate::photos::*;
use crate::studio::*;

const IMAGES: [&str; 2] = ["wall.png", "hut.glb#image0"];

fn game() -> Studio {
    let studio = Studio::new();
    studio.save("wall.png", photo_png(128, 1)).save("hut.glb", model(&photo_png(64, 2)));
    studio.save("notes.txt", "Hello").rules(COLOR);
    studio
}

fn packs(studio: &Studio) -> Vec<String> {
    let names = fs::read_dir(studio.at("")).unwrap().map(|entry| entry.unwrap().file_name());
    let mut names = Vec::from_iter(names.map(|name| name.into_string().unwrap()));
    names.retain(|name| name.ends_with(".pak"));
    names.sort();
    names
}

fn names(target: &TargetSizes) -> Vec<&str> {
    target.packs.iter().map(|pack| pack.path.file_name().unwrap().to_str().unwrap()).collect()
}

#[test]
fn a_device_reads_the_first_family_that_it_takes_or_else_the_first_of_all() {
    use GpuFamily::*;
    let studio = game();
    _ = studio.build_for("web");
    let cases: [(&[_], _); 5] =
        [(&[Bc], "bc"), (&[Etc2, Astc], "astc"), (&[Astc, Bc], "bc"), (&[Etc2], "bc"), (&[], "bc")];
    for (families, wanted) in cases {
        let assets = studio.open_on("game.pak", families);
        for key in IMAGES {
            let format = bitmap(&assets, key).format().to_string().to_lowercase();
            assert!(format.starts_with(wanted), "{key} on {families:?} is {format}");
        }
    }
}

#[test]
fn a_familys_pack_has_the_whole_game_and_no_other_familys_forms() {
    let studio = game();
    studio.rules(&format!("{COLOR}[[rule]]\nfiles = 'wall.png'\nkeep_source = true"));
    let report = studio.build_for("web");
    assert_eq!(packs(&studio), ["game.astc.pak", "game.bc.pak", "game.pak"]);
    for (target, family) in report.targets.iter().zip([GpuFamily::Bc, GpuFamily::Astc]) {
        let name = format!("game.{family}.pak");
        assert_eq!(target.download_bytes, studio.bytes(&name).len() as u64);
        let (own, whole) = (studio.open_on(&name, &[]), studio.open_on("game.pak", &[family]));
        assert_eq!(paths(&own), paths(&whole));
        assert!(own.tree().mounts()[0].verify().problems.is_empty());
        for key in IMAGES {
            assert!(stored(&bitmap(&own, key)) == stored(&bitmap(&whole, key)), "{key}");
        }
        own.load::<Scene>("hut.glb").unwrap();
        let wall = own.tree().file("wall.png").unwrap();
        assert_eq!(wall.variants().unwrap(), [format!("bitmap/{family}")]);
        assert!(wall.read().unwrap()[..] == studio.bytes("assets/wall.png"));
    }
}

#[test]
fn only_packs_with_a_choice_are_copied_and_a_copy_goes_with_its_family() {
    let studio = game();
    let rule = |file, pack| format!("[[rule]]\nfiles = '{file}'\npack = '{pack}'\n");
    studio.rules(&[COLOR.into(), rule("hut.glb", "hut"), rule("notes.txt", "text")].concat());
    let report = studio.build_for("web");
    let whole = ["game-hut.pak", "game-text.pak", "game.pak"];
    assert_eq!((report.packs.len(), packs(&studio).len()), (3, 7));
    let for_phones = ["game.astc.pak", "game-hut.astc.pak", "game-text.pak"];
    let size: u64 = for_phones.iter().map(|name| studio.bytes(name).len() as u64).sum();
    assert_eq!(report.targets[1].download_bytes, size);
    assert_eq!(names(&report.targets[1]), for_phones);
    studio.open(&for_phones).load::<Scene>("hut.glb").unwrap();

    fs::remove_file(studio.at("game.bc.pak")).unwrap();
    assert_eq!(studio.build_for("web").targets, report.targets);
    assert!(studio.at("game.bc.pak").exists());

    // With a new cache, only the packs themselves say whose they are.
    let report = studio.build_for_with("desktop", |build| build.cache(studio.at("other")));
    assert!(report.targets.is_empty());
    assert_eq!(packs(&studio), whole);
}

#[test]
fn a_familys_pack_is_signed_and_encrypted_and_replaces_no_other_file() {
    let (studio, signer) = (game(), SigningKey::generate().unwrap());
    let secret = EncryptionKey::read(studio.write("secret", "ab".repeat(32)).at("secret")).unwrap();
    _ = studio.build_for_with("web", |it| it.sign(signer.clone()).encryption_key(secret.clone()));
    let options = OpenOptions::new().trust(signer.public_key()).encryption_key(secret);
    let pack = Store::open(studio.at("game.astc.pak"), &options).unwrap();
    assert!(pack.protection().is_encrypted && pack.verify().problems.is_empty());

    let before = studio.write("game.bc.pak", "Not a pack").bytes("game.pak");
    let project = studio.project().profile("web");
    let error = project.build(studio.at("game.pak")).cache(studio.at("cache")).run().unwrap_err();
    assert!(error.to_string().contains("game.bc.pak"), "{error}");
    assert!(studio.bytes("game.bc.pak") == b"Not a pack" && studio.bytes("game.pak") == before);
}

#[test]
fn a_family_needs_the_main_pack_itself_if_that_has_no_textures() {
    let studio = game();
    studio.rules(&format!("{COLOR}[[rule]]\nfiles = ['*.png', '*.glb']\npack = 'art'"));
    let report = studio.build_for("web");
    assert_eq!(names(&report.targets[0]), ["game.pak", "game-art.bc.pak"]);
    assert_eq!(names(&report.targets[1]), ["game.pak", "game-art.astc.pak"]);
}

#[test]
fn a_pack_that_was_built_under_a_familys_name_is_replaced_only_by_force() {
    let studio = game();
    let build = |profile: &str, output: &str| {
        let project = studio.project().profile(profile);
        project.build(studio.at(output)).cache(studio.at("cache")).run()
    };
    _ = studio.build_for("web");
    _ = build("android", "game.astc.pak").unwrap();
    let own = studio.bytes("game.astc.pak");
    let error = build("web", "game.pak").unwrap_err().to_string();
    assert!(error.contains("game.astc.pak") && error.contains("--force"), "{error}");
    _ = studio.build_for("desktop");
    assert_eq!(packs(&studio), ["game.astc.pak", "game.pak"]);
    assert!(studio.bytes("game.astc.pak") == own);

    _ = studio.build_for_with("web", |build| build.force(true));
    assert!(studio.bytes("game.astc.pak") != own);
    // With a new cache, only the copies themselves say what they are.
    _ = studio.build_for_with("web", |build| build.cache(studio.at("other")));
}

#[test]
fn a_project_that_cooks_nothing_ships_its_sources_under_every_profile() {
    let (studio, jpeg) = (Studio::new(), photo_jpeg(96, 3));
    studio.save("sky.jpg", &jpeg).rules(&format!("{COLOR}cook = false"));
    for profile in ["web", "small", "desktop"] {
        assert_eq!(counts(&studio.build_for(profile)), [0, 0, 1], "{profile}");
        let assets = studio.shipped();
        assert!(assets.tree().file("sky.jpg").unwrap().read().unwrap()[..] == jpeg, "{profile}");
    }
}

#[test]
fn packs_among_the_assets_do_not_count_as_assets() {
    let studio = game();
    let inside = || {
        let project = studio.project().profile("web");
        project.build(studio.at("assets/game.pak")).cache(studio.at("cache")).run().unwrap()
    };
    let (outside, _) = (studio.build_for("web"), inside());
    let again = inside();
    assert!(again.left_out.is_empty() && again.bytes() == outside.bytes(), "{again:#?}");
}

#[test]
fn a_profile_gives_the_same_packs_on_any_number_of_threads() {
    let studio = game();
    studio.save("sky.jpg", photo_jpeg(96, 3)).save("rock.png", photo_png(100, 4));
    let build = |threads: usize| {
        let cache = studio.at(&format!("cache-{threads}"));
        let report = studio.build_for_with("web", |build| build.threads(threads).cache(cache));
        assert_eq!((report.cooked, report.targets.len()), (4, 2));
        Vec::from_iter(packs(&studio).iter().map(|name| studio.bytes(name)))
    };
    assert!(build(1) == build(5));
}
