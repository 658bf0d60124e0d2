//! What a build leaves out.

use sutler::vfs::{EncryptionKey, OpenOptions, Packer, SigningKey, Store, Tree};
use sutler_build::{FindingKind, Language, Report};

use crate::studio::*;

const GAME: [&str; 5] = ["hut/hut.mtl", "hut/hut.obj", "hut/wood.png", "notes.txt", "ship.png"];

fn pem(label: &str) -> String {
    format!("-----BEGIN {label}-----\n{}\n-----END {label}-----\n", "QUJD".repeat(16))
}

fn left_out(report: &Report) -> Vec<&str> {
    report.left_out.iter().map(|file| &*file.path).collect()
}

/// Besides the game's own files and its settings.
fn extras(studio: &Studio) -> Vec<String> {
    let mut paths = paths(&studio.shipped());
    paths.retain(|path| !GAME.contains(&&**path) && path != "sutler.toml");
    paths
}

fn own_key(studio: &Studio) -> Vec<u8> {
    SigningKey::generate()
        .unwrap()
        .write(studio.at("studio.key"), studio.at("studio.pub"))
        .unwrap();
    studio.bytes("studio.key")
}

#[test]
fn secrets_and_editors_files_are_left_out_and_named() {
    let studio = Studio::with_game();
    studio.save(".git/config", "[core]").save(".env", "TOKEN=1").save("key.bak", own_key(&studio));
    studio.save("deploy.txt", pem("PRIVATE KEY")).save("server.pem", pem("CERTIFICATE"));
    for source in
        ["a.PSD", "b.blend", "b.blend1", "c.xcf", "d.kra", "d.kra~", "e.json.orig", ".f.xml.swp"]
    {
        studio.save(&format!("art/{source}"), source);
    }
    studio.rules("allow = ['unsupported']");
    // The second is a build with nothing to do.
    for _ in 0..2 {
        let report = studio.build();
        assert_eq!(extras(&studio), ["server.pem"]);
        let secrets = [".env", "deploy.txt", "key.bak"].map(|path| ("warning", path, "left out"));
        assert_findings(&report.findings, &secrets);
        assert_eq!(left_out(&report).len(), 12, "{:?}", left_out(&report));
    }
    let checked = studio.project().check().run().unwrap();
    assert!(checked.len() == 3 && checked.iter().all(|it| it.kind == FindingKind::Secret));
    let constants = studio.project().constants(Language::C).unwrap();
    assert_eq!(constants.matches("static const").count(), GAME.len() + 1, "{constants}");
}

#[test]
fn a_rule_that_names_a_file_ships_it_unless_it_is_a_key_of_ours() {
    let studio = Studio::with_game();
    studio.save("test/tls.pem", pem("PRIVATE KEY")).save("art.psd", "x").save(".git/HEAD", "x");
    studio.save("test/ours.txt", own_key(&studio));
    let _ = studio
        .rules("ship = true\n[[rule]]\nfiles = ['**', 'test/**', 'test']\nship = true")
        .build();
    assert_eq!(extras(&studio), [""; 0]);
    let named = "[[rule]]\nfiles = ['test/*.{pem,txt}', '*.psd', '.git/**']\nship = true";
    let report = studio.rules(named).build();
    assert_eq!(extras(&studio), [".git/HEAD", "art.psd", "test/tls.pem"]);
    assert_findings(&report.findings, &[("warning", "test/ours.txt", "never ships")]);
}

#[test]
fn a_file_that_shipped_is_left_out_once_it_is_the_key_or_its_rule_has_gone() {
    let studio = Studio::with_game();
    studio.save("blob.bin", [0xa7; 40]).save("tls.txt", pem("PRIVATE KEY"));
    studio.rules("[[rule]]\nfiles = 'tls.txt'\nship = true");
    // A build remembers a file only once its time can no longer be mistaken.
    std::thread::sleep(std::time::Duration::from_millis(2100));
    let _ = studio.build();
    assert_eq!(extras(&studio), ["blob.bin", "tls.txt"]);
    assert_eq!(left_out(&studio.rules("").build()), ["tls.txt"]);

    let key = EncryptionKey::read(studio.at("assets/blob.bin")).unwrap();
    let report = studio.try_build(|build| build.encryption_key(key.clone()));
    assert_eq!(left_out(&report), ["blob.bin", "tls.txt"]);
    let (tree, options) = (Tree::new(), OpenOptions::new().encryption_key(key));
    tree.mount(Store::open(studio.at("game.pak"), &options).unwrap());
    assert_eq!(tree.files().count(), GAME.len());
}

#[test]
fn a_secret_does_not_ship_inside_a_file_that_includes_it() {
    let studio = Studio::new();
    let commented = [b"// ", &own_key(&studio)[..]].concat();
    studio.save("key.txt", commented).save(".aws/credentials", "// mine");
    for (secret, ship) in [("key.txt", true), ("key.txt", false), (".aws/credentials", false)] {
        studio.save("a.wgsl", format!("#include \"{secret}\""));
        studio.rules(&format!(
            "allow = ['secret', 'broken_reference']\n[[rule]]\nfiles = 'key.txt'\nship = {ship}"
        ));
        assert_findings(&studio.try_build(|build| build).findings, &[("error", "a.wgsl", secret)]);
    }
    let key = String::from_utf8(studio.bytes("studio.key")).unwrap();
    studio.save("a.wgsl", "").rules(&format!("custom.key = '{}'", key.trim()));
    let project = studio.project();
    let error = project.build(studio.at("game.pak")).cache(studio.at("cache")).run().unwrap_err();
    assert!(error.to_string().contains("holds a secret key"), "{error}");
    assert!(!studio.at("game.pak").exists());
}

#[test]
fn a_reference_to_an_editors_source_is_broken() {
    let studio = Studio::with_game();
    studio.save("a.wgsl", "#include \"b.wgsl~\"").save("b.wgsl~", "const b = 1;");
    assert_findings(&studio.build().findings, &[("warning", "a.wgsl", "an editor's source")]);
}

#[cfg(target_os = "linux")]
#[test]
fn a_name_that_is_not_unicode_ships_with_a_warning_of_the_true_cause() {
    use std::os::unix::ffi::OsStrExt;

    let studio = Studio::with_game();
    let name = std::ffi::OsStr::from_bytes(b"ch\xeane.png");
    std::fs::write(studio.at("assets").join(name), png(4, 4, 3)).unwrap();
    for _ in 0..2 {
        assert_findings(
            &studio.build().findings,
            &[("warning", "ch\u{fffd}ne.png", "not valid UTF-8")],
        );
    }
    studio.assert_alike(&["bitmap ch\u{fffd}ne.png"]);
}

#[cfg(unix)]
#[test]
fn a_link_out_of_the_project_ships_with_a_warning_unless_it_leads_to_a_secret() {
    let studio = Studio::with_game();
    studio.write("library/a.txt", "a").write("library/b.txt", "b").write(".netrc", "machine a");
    for (target, link) in [("library", "assets/shared"), (".netrc", "assets/login.txt")] {
        std::os::unix::fs::symlink(studio.at(target), studio.at(link)).unwrap();
    }
    let secret = ("warning", "login.txt", "left out");
    assert_findings(&studio.build().findings, &[secret, ("warning", "shared", "outside")]);
    assert_eq!(extras(&studio), ["shared/a.txt", "shared/b.txt"]);
    studio.rules("[[rule]]\nfiles = 'shared'\nallow = 'outside_link'");
    assert_findings(&studio.build().findings, &[secret]);
}

#[test]
fn other_builds_and_caches_among_the_assets_are_known_by_content_and_named() {
    let studio = Studio::with_game();
    studio.save("docs/CACHEDIR.TAG", "");
    let project = studio.project();
    let _ =
        project.build(studio.at("assets/data.bin")).cache(studio.at("assets/kept")).run().unwrap();
    assert_eq!(left_out(&studio.build()), ["data.bin", "kept"]);
    assert_eq!(extras(&studio), ["docs/CACHEDIR.TAG"]);
    assert_findings(
        &studio.rules("[[rule]]\nfiles = 'data.bin'\nship = true").build().findings,
        &[],
    );
    assert_eq!(extras(&studio), ["data.bin", "docs/CACHEDIR.TAG"]);

    let packed =
        Packer::new().write(studio.open(&["assets"]).tree(), studio.at("raw.pak")).unwrap();
    assert!(packed.warnings.iter().any(|warning| warning.file() == Some("kept")));
    assert!(!paths(&studio.open(&["raw.pak"])).iter().any(|path| path.starts_with("kept")));
}
