//! What a studio does to its host.

use std::fs;
use std::time::Duration;

use sutler_update::{ErrorKind, Publisher, SigningKey, Updater};
use sutler_vfs::Library;

use crate::studio::*;

#[test]
fn only_what_is_new_goes_up_and_the_count_is_what_the_host_gained() {
    let (studio, files) = (Studio::new(), game(300, 1_000_000));
    let uploaded = studio.publish(&files).uploaded_bytes;
    assert_eq!(
        uploaded,
        size_on_disk(&studio.path("site/objects")) + size_on_disk(&studio.path("site/channels"))
    );
    assert!(studio.publish(&files).uploaded_bytes < 2000);
    assert!(studio.publish_with(studio.publisher().channel("beta"), &files).uploaded_bytes < 2000);
    let copied =
        with(&files, "copy", |bytes| *bytes = [&b"head"[..], &files["world.bin"]].concat());
    assert!(studio.publish(&copied).uploaded_bytes < 300_000);
}

#[test]
fn publishers_at_once_lose_no_release() {
    let studio = Studio::new();
    std::thread::scope(|scope| {
        for number in 0..6 {
            let (studio, label) = (&studio, number.to_string());
            let pack = studio.pack(&format!("{number}.pak"), &game(number, 1000));
            scope.spawn(move || {
                studio.publisher().label(label).publish(&[pack], &studio.key).unwrap()
            });
        }
    });
    let releases = studio.host().releases("stable").unwrap();
    let mut labels: Vec<_> = releases.iter().map(|release| &*release.label).collect();
    studio.update_to(&game(labels[0].parse().unwrap(), 1000));
    labels.sort_unstable();
    assert_eq!(labels, ["0", "1", "2", "3", "4", "5"]);
    assert!(
        releases
            .iter()
            .zip((1..=6).rev())
            .all(|(release, number)| release.number == number && release.game == releases[0].game)
    );
}

#[test]
fn a_promoted_release_has_deltas_and_a_withdrawn_one_costs_no_content() {
    let (studio, good) = (Studio::new(), game(20, 1_000_000));
    let bad = with(&good, "world.bin", |bytes| bytes[500_000] ^= 1);
    studio.publish_with(studio.publisher().label("good"), &good);
    studio.update_to(&good);
    studio.publish_with(studio.publisher().channel("beta").label("bad"), &bad);
    assert!(studio.publisher().promote("beta", None, &studio.key).unwrap().uploaded_bytes < 4000);
    assert!(studio.update_to(&bad).1 < 2000);
    assert_fails(
        studio.publisher().promote("stable", Some(9), &studio.key),
        ErrorKind::NotFound,
        "no release 9",
    );
    studio.publisher().promote("stable", Some(1), &studio.key).unwrap();
    assert!(studio.update_to(&good).1 < 2000);

    let listed = sutler_update::Host::new(&studio.server.url).unwrap().releases("stable").unwrap();
    let listed: Vec<_> = listed.iter().map(|release| (release.number, &*release.label)).collect();
    assert_eq!(listed, [(3, "good"), (2, "bad"), (1, "good")]);
    assert_eq!(studio.host().channels().unwrap(), ["beta", "stable"]);
}

#[test]
fn collecting_keeps_what_each_channel_needs_and_what_is_recent() {
    let studio = Studio::new();
    let release = |seed| Files::from([("level".into(), noise(seed, 300_000))]);
    studio.publish_with(studio.publisher().channel("old"), &release(9));
    studio.publish(&release(0));
    studio.update_to(&release(0));
    for seed in 1..4 {
        drop(studio.publish_with(studio.publisher().deltas(0), &release(seed)));
    }
    fs::write(studio.path("site/objects/index.html"), "ours").unwrap();
    assert_eq!(studio.host().collect(1, Duration::from_secs(3600)).unwrap().objects, 0);

    let before = size_on_disk(&studio.path("site"));
    let collected = studio.host().collect(2, Duration::ZERO).unwrap();
    assert_eq!(before - size_on_disk(&studio.path("site")), collected.bytes);
    assert!(
        (600_000..610_000).contains(&collected.bytes)
            && studio.path("site/objects/index.html").exists()
    );
    assert_eq!(studio.host().releases("stable").unwrap().len(), 2);
    studio.update_to(&release(3));
    studio.publisher().promote("stable", Some(3), &studio.key).unwrap();
    studio.update_to(&release(2));
    run(&Updater::new(studio.path("install"), studio.channel().name("old"))).unwrap();
    studio.assert_installed(&release(9));

    fs::write(studio.path("site/channels/old"), "<html>").unwrap();
    let before = on_disk(&studio.path("site"));
    assert_fails(studio.host().collect(1, Duration::ZERO), ErrorKind::Network, "old");
    assert!(on_disk(&studio.path("site")) == before);
}

#[test]
fn a_few_small_files_do_not_keep_a_large_old_object_alive() {
    let (studio, old) = (Studio::new(), game(20, 2_000_000));
    let new = with(&old, "world.bin", |bytes| *bytes = noise(1, 2_000_000));
    studio.publish(&old);
    studio.publish(&new);
    studio.host().collect(1, Duration::ZERO).unwrap();
    assert!(size_on_disk(&studio.path("site")) < 2_100_000);
    studio.update_to(&new);
}

#[test]
fn publishing_again_puts_back_whatever_the_host_has_lost() {
    let (studio, files) = (Studio::new(), game(100, 200_000));
    studio.publish(&files);
    for file in on_disk(&studio.path("site/objects")).keys() {
        fs::remove_file(file).unwrap();
        studio.publish(&files);
        _ = fs::remove_dir_all(studio.path("install"));
        studio.update_to(&files);
    }
}

#[test]
fn what_cannot_be_published_is_named_and_changes_no_channel() {
    let (studio, files) = (Studio::new(), game(3, 100_000));
    let pack = studio.pack("game.pak", &files);
    let publish =
        |publisher: Publisher<'_>, pack: &std::path::Path| publisher.publish(&[pack], &studio.key);
    for name in ["", "../a", "a/b", ".a", "é"] {
        assert_fails(
            publish(studio.publisher().channel(name), &pack),
            ErrorKind::Invalid,
            "cannot name a channel",
        );
    }
    assert_fails(
        publish(studio.publisher(), &studio.path("")),
        ErrorKind::Invalid,
        "this is a folder",
    );
    assert_fails(
        publish(studio.publisher().optional(studio.pack("main.pak", &files)), &pack),
        ErrorKind::Invalid,
        "\"main\" too",
    );
    assert_fails(
        publish(Publisher::new(&studio.server.url).unwrap(), &pack),
        ErrorKind::Refused,
        "can only be read",
    );
    flip(&pack, |len| len - 50_000);
    assert_fails(publish(studio.publisher(), &pack), ErrorKind::Damaged, "world.bin");
    assert!(!studio.path("site/channels").exists());

    studio.publish_with(studio.publisher().game("lantern"), &files);
    assert_fails(
        publish(studio.publisher().game("other").channel("beta"), &pack),
        ErrorKind::Untrusted,
        "the game here is",
    );
}

/// Runs `work`, and `meanwhile` when that has got as far as switching its channel.
fn racing<T: Send>(
    studio: &Studio,
    work: impl FnOnce() -> T + Send,
    meanwhile: impl FnOnce(),
) -> T {
    let lock = fs::File::create(studio.path("site/.lock")).unwrap();
    lock.lock().unwrap();
    std::thread::scope(|scope| {
        let worker = scope.spawn(work);
        let is_claim =
            |file: fs::DirEntry| file.file_name().to_string_lossy().starts_with("publish");
        while !fs::read_dir(studio.path("site/claims")).unwrap().flatten().any(is_claim) {
            std::thread::yield_now();
        }
        meanwhile();
        drop(lock);
        worker.join().unwrap()
    })
}

#[test]
fn a_renewal_that_loses_a_race_renews_the_winner() {
    let (studio, new) = (Studio::new(), game(2, 2));
    studio.publish(&game(1, 1));
    let first = fs::read(studio.path("site/channels/stable")).unwrap();
    studio.publish(&new);
    let second = fs::read(studio.path("site/channels/stable")).unwrap();
    fs::write(studio.path("site/channels/stable"), first).unwrap();
    let renew = || studio.publisher().promote("stable", None, &studio.key).unwrap();
    let renewed =
        racing(&studio, renew, || fs::write(studio.path("site/channels/stable"), second).unwrap());
    assert_eq!(renewed.release.number, 3);
    studio.update_to(&new);
}

#[test]
fn a_collection_spares_the_old_objects_that_a_publisher_is_about_to_use() {
    let (studio, old) = (Studio::new(), game(0, 300_000));
    studio.publish(&old);
    studio.publish(&Files::from([("other".into(), vec![1])]));
    let withdraw = || studio.publisher().promote("stable", Some(1), &studio.key).unwrap();
    racing(&studio, withdraw, || _ = studio.host().collect(1, Duration::ZERO).unwrap());
    studio.update_to(&old);
}

#[test]
fn all_channels_of_a_host_are_one_game_whoever_starts_them() {
    let (studio, found) = (Studio::new(), SigningKey::generate().unwrap());
    let pack = [studio.pack("game.pak", &game(1, 1))];
    let games = std::thread::scope(|scope| {
        let (studio, pack) = (&studio, &pack);
        let publish = |(channel, key)| {
            scope.spawn(move || studio.publisher().channel(channel).publish(pack, key).unwrap())
        };
        [("stable", &studio.key), ("beta", &studio.key), ("rescue", &found)]
            .map(publish)
            .map(|one| one.join().unwrap().release.game)
    });
    assert!(games[0] == games[1] && games[1] == games[2]);
    studio.update_to(&game(1, 1));
    let rescue = sutler_update::Channel::unchecked(&studio.server.url)
        .unwrap()
        .name("rescue")
        .trust(found.public_key());
    run(&Updater::new(studio.path("install"), rescue)).unwrap();
}

#[test]
fn swapped_keys_and_a_retired_one_on_a_new_channel_are_refused() {
    let (studio, next) = (Studio::new(), SigningKey::generate().unwrap());
    studio.publish(&game(1, 1));
    let rotate = |from: &SigningKey, to| {
        studio.publisher().rotate_from(from.clone()).promote("stable", None, to)
    };
    assert_fails(rotate(&next, &studio.key), ErrorKind::Untrusted, "swapped");
    rotate(&studio.key, &next).and_then(|_| rotate(&studio.key, &next)).unwrap();
    assert_fails(
        studio.publisher().channel("beta").publish(&[studio.path("game.pak")], &studio.key),
        ErrorKind::Untrusted,
        "retired",
    );
}

#[test]
fn packs_as_a_shell_lists_them_get_their_names_and_an_expiry_lasts_until_it_is_lifted() {
    let studio = Studio::new();
    let packs =
        ["game-hd.pak", "game-music.pak", "game.pak"].map(|name| studio.pack(name, &game(1, 1)));
    let publisher = studio
        .publisher()
        .optional(studio.path("site/../game-hd.pak"))
        .expires_in(Duration::from_secs(60));
    fs::create_dir(studio.path("site")).unwrap();
    let release = publisher.publish(&packs, &studio.key).unwrap().release;
    let names: Vec<_> = release.packs.iter().map(|pack| (&*pack.name, pack.is_optional)).collect();
    assert_eq!(names, [("main", false), ("music", false), ("hd", true)]);
    let next = studio.publish(&game(1, 1)).release;
    assert_eq!(next.expires, Some(next.published + Duration::from_secs(60)));
    assert_eq!(
        studio
            .publish_with(studio.publisher().expires_in(Duration::MAX), &game(1, 1))
            .release
            .expires,
        None
    );
}

#[test]
fn verifying_names_each_damaged_object_whatever_is_cached_and_none_blocks_publishing() {
    let (studio, old) = (Studio::new(), game(3, 100_000));
    let new = with(&old, "world.bin", |bytes| bytes[9] ^= 1);
    studio.publish(&old);
    let first = on_disk(&studio.path("site/objects"));
    studio.publish(&new);
    let remote = sutler_update::Remote::open(studio.channel(), studio.path("cache"), 1 << 30)
        .wait()
        .unwrap();
    assert!(remote.verify().problems.is_empty());
    let objects = on_disk(&studio.path("site/objects"));
    let is_named = |(file, bytes): &(&std::path::PathBuf, &Vec<u8>)| {
        flip(file, |len| len / 2);
        let problems = remote.verify().problems;
        fs::write(file, bytes).unwrap();
        problems.len() == 1
            && problems[0].to_string().contains(file.file_name().unwrap().to_str().unwrap())
    };
    // Most of the first release's one object of chunks changed, so the second took the rest along.
    for object @ (file, bytes) in &objects {
        let is_old = first.contains_key(file) || bytes.starts_with(b"sutler-release");
        assert_eq!(is_named(&object), !is_old, "{file:?}");
        if is_old {
            fs::write(file, "cut").unwrap();
        }
    }
    studio.update_to(&new);
    studio.publish(&old);
    studio.update_to(&old);
}

#[test]
fn a_mistyped_address_is_no_folder_and_shows_no_secret() {
    for address in ["s3:/games/a", "HTTP:\\\\a", "s3://key:hu/sh@games/a", "s3://key:hush@games"] {
        let error = Publisher::new(address).unwrap_err();
        assert!(error.kind() == ErrorKind::Invalid && !error.to_string().contains("hu"), "{error}");
    }
    let studio = Studio::new();
    let address = format!("file://{}", studio.path("a%20b").display());
    studio.publish_with(Publisher::new(&address).unwrap(), &game(1, 1));
    assert!(studio.path("a b/channels/stable").exists());
}

#[test]
fn a_manifest_that_no_game_would_take_is_not_published() {
    let (studio, files) = (Studio::new(), game(3, 1000));
    let labelled = |len| studio.publisher().label("a".repeat(len));
    studio.publish_with(labelled(254 << 10), &files);
    let longer = labelled(256 << 10).publish(&[studio.pack("game.pak", &files)], &studio.key);
    assert_fails(longer, ErrorKind::TooLarge, "256 KiB");
    studio.update_to(&files);
}
