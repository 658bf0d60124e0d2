//! What an install does not believe.

use std::fs;
use std::time::Duration;

use sutler_update::{Channel, ErrorKind, SigningKey, Updater, roll_back};
use sutler_vfs::OpenOptions;

use crate::studio::*;

const STABLE: &str = "site/channels/stable";

fn installed() -> (Studio, Files) {
    let (studio, files) = (Studio::new(), game(10, 100_000));
    studio.publish(&files);
    studio.update_to(&files);
    (studio, files)
}

#[track_caller]
fn assert_refused(studio: &Studio, words: &str) {
    let before = on_disk(&studio.path("install"));
    assert_fails(run(&studio.updater()), ErrorKind::Untrusted, words);
    assert!(on_disk(&studio.path("install")) == before, "the install was touched");
}

/// Serves the manifest of another host, which has had more releases.
fn impersonate(studio: &Studio, key: SigningKey, game_name: Option<String>) {
    let other = Studio { key, ..Studio::new() };
    for _ in 0..5 {
        other.publish_with(
            game_name
                .as_ref()
                .map_or_else(|| other.publisher(), |name| other.publisher().game(name)),
            &game(1, 1),
        );
    }
    fs::copy(other.path(STABLE), studio.path(STABLE)).unwrap();
}

fn name(studio: &Studio) -> Option<String> {
    Some(studio.host().releases("stable").unwrap().remove(0).game)
}

#[test]
fn another_keys_release_is_refused_and_an_install_opens_only_with_its_own() {
    let ((studio, _), other) = (installed(), SigningKey::generate().unwrap());
    impersonate(&studio, other.clone(), name(&studio));
    assert_refused(&studio, "not trusted");
    assert_fails(
        OpenOptions::new().trust(other.public_key()).open(studio.path("install")),
        ErrorKind::Untrusted,
        "not trusted",
    );
}

#[test]
fn another_games_release_is_refused_though_the_key_is_the_same() {
    let (studio, _) = installed();
    impersonate(&studio, studio.key.clone(), None);
    assert_refused(&studio, "another game");
    assert_fails(
        run(&Updater::new(studio.path("new"), studio.channel().game("ours"))),
        ErrorKind::Untrusted,
        "another game",
    );
    assert!(!studio.path("new").exists());
}

#[test]
fn another_channels_release_is_refused_unless_that_is_asked_for() {
    let (studio, stable) = installed();
    let beta = game(2, 2);
    studio.publish_with(studio.publisher().channel("Beta"), &beta);
    let genuine = fs::read(studio.path(STABLE)).unwrap();
    fs::copy(studio.path("site/channels/beta"), studio.path(STABLE)).unwrap();
    assert_refused(&studio, "another channel");

    fs::write(studio.path(STABLE), genuine).unwrap();
    run(&Updater::new(studio.path("install"), studio.channel().name(" BETA"))).unwrap();
    studio.update_to(&beta);
    run(&Updater::new(studio.path("install"), studio.channel().name("stable"))).unwrap();
    studio.assert_installed(&stable);
}

#[test]
fn a_replayed_release_is_refused_even_after_a_rollback() {
    let (studio, files) = installed();
    let (first, new) =
        (fs::read(studio.path(STABLE)).unwrap(), with(&files, "a", |bytes| bytes.push(1)));
    studio.publish(&new);
    studio.update_to(&new);
    fs::write(studio.path(STABLE), first).unwrap();
    assert_eq!(studio.update_to(&new).0.release.number, 2);
    roll_back(studio.path("install")).unwrap();
    assert_refused(&studio, "older than 2");
    studio.publish(&game(1, 1));
    assert_refused(&studio, "not the release 2 that was seen");
}

#[test]
fn an_expired_release_is_refused_until_it_is_reissued() {
    let (studio, files) = installed();
    studio.publish_with(studio.publisher().expires_in(Duration::ZERO), &files);
    assert_refused(&studio, "it expired at 20");
    studio.publisher().expires_in(Duration::MAX).promote("stable", None, &studio.key).unwrap();
    assert_eq!(studio.update_to(&files).0.release.number, 3);
}

#[test]
fn a_change_to_any_object_that_is_fetched_is_refused() {
    let (studio, files) = installed();
    let before = on_disk(&studio.path("site"));
    let new = with(&with(&files, "world.bin", |bytes| bytes[5] ^= 1), "new", |bytes| {
        *bytes = noise(77, 900_000)
    });
    studio.publish(&new);
    let (installed, mut refused) = (on_disk(&studio.path("install")), 0);
    for (file, bytes) in on_disk(&studio.path("site"))
        .iter()
        .filter(|(file, bytes)| before.get(*file) != Some(bytes))
    {
        flip(file, |len| len - 5);
        match run(&studio.updater()) {
            Err(error) => {
                assert_eq!(error.kind(), ErrorKind::Untrusted, "{error}");
                assert!(
                    error.to_string().contains(file.file_name().unwrap().to_str().unwrap()),
                    "{error}"
                );
                assert!(on_disk(&studio.path("install")) == installed);
                refused += 1;
            }
            Ok(_) => {
                studio.assert_installed(&new);
                fs::remove_dir_all(studio.path("install/sutler-install")).unwrap();
                fs::create_dir(studio.path("install/sutler-install")).unwrap();
                for (file, bytes) in &installed {
                    fs::write(file, bytes).unwrap();
                }
            }
        }
        fs::write(file, bytes).unwrap();
    }
    // The manifest, the patch's table and page, the delta and the new file.
    assert_eq!(refused, 5);
}

#[test]
fn a_manifest_survives_being_saved_as_text_and_a_newer_format_is_named() {
    let (studio, files) = installed();
    let line = fs::read_to_string(studio.path(STABLE)).unwrap();
    fs::write(studio.path(STABLE), format!("\u{feff}{}\r\n", line.trim())).unwrap();
    studio.update_to(&files);
    studio.publish(&files);
    assert_eq!(studio.host().releases("stable").unwrap().len(), 2);
    fs::write(studio.path(STABLE), line.replace("release-2", "release-3")).unwrap();
    assert_fails(run(&studio.updater()), ErrorKind::Unsupported, "newer format");
}

#[test]
fn a_game_that_trusts_the_first_key_follows_rotations_and_then_refuses_the_old_ones() {
    let (studio, files) = installed();
    let (game_name, pack) = (name(&studio), [studio.pack("next.pak", &game(2, 2))]);
    let [second, third, thiefs] = [(); 3].map(|()| SigningKey::generate().unwrap());
    assert_fails(
        studio.publisher().publish(&pack, &second),
        ErrorKind::Untrusted,
        "rotate from that key",
    );
    studio.publisher().rotate_from(studio.key.clone()).promote("stable", None, &second).unwrap();
    studio.update_to(&files);
    studio.publisher().rotate_from(second.clone()).publish(&pack, &third).unwrap();
    assert_fails(studio.publisher().publish(&pack, &second), ErrorKind::Untrusted, "retired");
    assert_fails(
        studio.publisher().rotate_from(third.clone()).publish(&pack, &second),
        ErrorKind::Untrusted,
        "retired",
    );
    studio.update_to(&game(2, 2));

    // A new channel inherits the succession, and a new game can trust the last key alone.
    studio.publisher().channel("beta").publish(&pack, &third).unwrap();
    run(&Updater::new(studio.path("old-game"), studio.channel().name("beta"))).unwrap();
    run(&Updater::new(
        studio.path("new-game"),
        Channel::new(&studio.server.url, third.public_key()).unwrap(),
    ))
    .unwrap();
    assert!(read_all(&studio.open("old-game")) == read_all(&studio.open("new-game")));

    impersonate(&studio, studio.key.clone(), game_name.clone());
    assert_refused(&studio, "retired");
    studio.publisher().rotate_from(studio.key.clone()).publish(&pack, &thiefs).unwrap();
    assert_refused(&studio, "not trusted");
}
