//! Playing from a release's address.

use std::fs;
use std::io::{Read as _, Seek, SeekFrom};

use sutler::{Assets, Bytes, Priority};
use sutler_update::{EncryptionKey, ErrorKind, Remote};
use sutler_vfs::{Memory, OpenOptions, Packer};

use crate::player::*;
use crate::server::Act;
use crate::studio::*;

#[test]
fn only_what_is_read_is_fetched_and_that_works_offline_afterwards() {
    let (studio, files) = (Studio::new(), game(200, 5_000_000));
    studio.publish(&files);
    let online = tree(&open(&studio, 1 << 30));
    assert_eq!(online.file(r"ZONE-1\8.bin").unwrap().read().unwrap()[..], files["zone-1/8.bin"]);
    assert_eq!(online.files().count(), files.len());
    assert!(studio.server.take_counts().1 < 30_000);

    studio.server.always(Act::Hangup);
    let remote = open(&studio, 1 << 30);
    let offline = tree(&remote);
    assert_eq!(remote.why_cached().unwrap().kind(), ErrorKind::Network);
    assert_eq!(remote.release().number, 1);
    assert_eq!(offline.file("zone-1/8.bin").unwrap().read().unwrap()[..], files["zone-1/8.bin"]);
    assert_fails(
        offline.file("world.bin").unwrap().read(),
        ErrorKind::Network,
        "\"world.bin\": cannot download",
    );
    studio.server.always(Act::IgnoreRanges);
    assert!(read_all(&offline) == files);
}

#[test]
fn a_new_release_reuses_the_cache_and_an_older_one_is_then_passed_over() {
    let (studio, old) = (Studio::new(), game(500, 500_000));
    studio.publish(&old);
    let first = fs::read(studio.path("site/channels/stable")).unwrap();
    read_all(&tree(&open(&studio, 1 << 30)));
    let new = with(&old, "zone-1/1.bin", Vec::clear);
    studio.publish(&new);
    studio.server.take_counts();
    assert!(
        read_all(&tree(&open(&studio, 1 << 30))) == new && studio.server.take_counts().1 < 20_000
    );
    fs::write(studio.path("site/channels/stable"), first).unwrap();
    assert!(read_all(&tree(&open(&studio, 1 << 30))) == new);
}

#[test]
fn a_level_arrives_in_few_requests_through_a_cache_that_it_overflows() {
    let studio = Studio::new();
    let files: Files =
        (0..400).map(|number| (format!("level/{number:03}"), noise(number, 10_000))).collect();
    studio.publish(&files);
    for (cache_size, most_requests) in [(1_000_000, 400), (1 << 30, 100)] {
        _ = fs::remove_dir_all(studio.path("cache"));
        let assets = Assets::builder().threads(1).mount(open(&studio, cache_size)).build().unwrap();
        let gate = Gate::on(&studio);
        let requests: Vec<_> = files
            .keys()
            .map(|path| assets.request::<Bytes>(path.as_str(), Priority::NORMAL))
            .collect();
        while requests.iter().any(|request| request.status() == sutler::Status::Queued) {
            std::thread::yield_now();
        }
        gate.allow(usize::MAX);
        for (request, bytes) in requests.iter().zip(files.values()) {
            assert_eq!(request.wait().unwrap().read()[..], bytes[..]);
        }
        let (requests, kept) = (studio.server.take_counts().0, size_on_disk(&studio.path("cache")));
        assert!(requests <= most_requests && kept <= cache_size, "{requests} {kept}");
    }
}

#[test]
fn local_assets_load_on_the_only_worker_while_the_host_is_silent() {
    let (studio, local) = (Studio::new(), Memory::new("local"));
    studio.publish(&game(50, 10));
    local.insert("menu", "play").unwrap();
    let assets =
        Assets::builder().threads(1).mount(open(&studio, 1 << 30)).mount(local).build().unwrap();
    let gate = Gate::on(&studio);
    let far: Vec<_> = (0..7)
        .map(|zone| assets.request::<Bytes>(&*format!("zone-{zone}/{zone}.bin"), Priority::URGENT))
        .collect();
    gate.wait_for(1);
    let near = assets.request::<Bytes>("menu", Priority::LOW);
    while near.ready().is_none() {
        std::thread::yield_now();
    }
    assert!(far.iter().all(|request| request.ready().is_none()));
    gate.allow(usize::MAX);
    assert!(far.iter().all(|request| request.wait().is_ok()));
}

#[test]
fn an_urgent_file_overtakes_those_that_are_on_their_way_and_a_dropped_one_is_not_fetched() {
    let studio = Studio::new();
    let files: Files =
        (0..8).map(|number| (number.to_string(), noise(number, 3_000_000))).collect();
    studio.publish(&files);
    let remote = open(&studio, 1 << 30);
    let assets = Assets::builder().threads(1).mount(remote.clone()).build().unwrap();
    remote.set_rate_limit(Some(4_000_000));
    let mut requests: Vec<_> =
        files.keys().map(|path| assets.request::<Bytes>(path.as_str(), Priority::LOW)).collect();
    while remote.downloaded_bytes() == 0 {
        std::thread::yield_now();
    }
    let urgent = requests.pop().unwrap();
    urgent.set_priority(Priority::URGENT);
    while urgent.ready().is_none() {
        std::thread::sleep(std::time::Duration::from_millis(1));
    }
    assert!(
        requests.iter().all(|request| request.ready().is_none())
            && remote.downloaded_bytes() < 8_000_000
    );

    requests.truncate(1);
    assets.update();
    assert_eq!(requests[0].wait().unwrap().read()[..], files["0"]);
    assert!(remote.downloaded_bytes() < 14_000_000, "{}", remote.downloaded_bytes());
}

#[test]
fn a_damaged_copy_is_fetched_again_and_a_changed_object_is_refused() {
    let (studio, files) = (Studio::new(), game(0, 700_000));
    studio.publish(&files);
    let tree = tree(&open(&studio, 1 << 30));
    let read = || tree.file("world.bin").unwrap().read();
    read().unwrap();
    flip(&largest(&studio.path("cache")), |len| len - 1);
    assert_eq!(read().unwrap()[..], files["world.bin"]);
    fs::write(largest(&studio.path("cache")), "cut").unwrap();
    flip(&largest(&studio.path("site")), |len| len / 2);
    assert_fails(read(), ErrorKind::Untrusted, "fails its hash");
    flip(&largest(&studio.path("site")), |len| len / 2);
    assert_eq!(read().unwrap()[..], files["world.bin"]);
}

#[test]
fn a_cache_whose_files_are_cut_changed_or_lost_still_gives_the_right_bytes() {
    let (studio, files) = (Studio::new(), game(20, 400_000));
    studio.publish(&files);
    let mut random = fastrand::Rng::with_seed(1);
    for _ in 0..15 {
        assert!(read_all(&tree(&open(&studio, 30_000_000))) == files);
        for (file, bytes) in on_disk(&studio.path("cache")) {
            match random.u8(..6) {
                0 => fs::write(file, &bytes[..random.usize(..=bytes.len())]).unwrap(),
                1 if !bytes.is_empty() => flip(&file, |len| random.usize(..len)),
                2 => fs::remove_file(file).unwrap(),
                _ => {}
            }
        }
    }
}

#[test]
fn damage_to_what_a_cache_remembers_does_not_refuse_the_real_release() {
    let (studio, files) = (Studio::new(), game(2, 1000));
    studio.publish(&files);
    drop(open(&studio, 1 << 20));
    let file = studio.path("cache").join("sutler-stream-1/catalogue");
    let sound = fs::read(&file).unwrap();
    // The game, the channel, the release's number and its hash come first.
    for at in (0..160).step_by(2) {
        let mut damaged = sound.clone();
        damaged[at] ^= 1;
        fs::write(&file, damaged).unwrap();
        assert!(open(&studio, 1 << 20).why_cached().is_none(), "byte {at}");
    }
}

#[test]
fn any_range_of_an_encrypted_release_is_read_and_streamed() {
    let (studio, key) = (Studio::new(), EncryptionKey::new("secret").unwrap());
    // Some of its chunks compress, and some do not.
    let text = noise(1, 400_000).into_iter().map(|byte| b'a' + byte % 4);
    let bytes: Vec<_> = text.chain(noise(2, 400_000)).collect();
    let packer = Packer::new().options(OpenOptions::new().encryption_key(key.clone()));
    let pack = studio.pack_with("game.pak", &[("file".into(), bytes.clone())].into(), packer);
    studio.publisher().encryption_key(key.clone()).publish(&[pack], &studio.key).unwrap();
    let remote = Remote::open(studio.channel().encryption_key(key), studio.path("cache"), 1 << 30);
    let file = tree(&remote.wait().unwrap().into()).file("file").unwrap();

    let mut random = fastrand::Rng::with_seed(1);
    for _ in 0..20 {
        let start = random.usize(..=bytes.len());
        let end = bytes.len().min(start + random.usize(..200_000));
        let read = file.slice(start as u64..end as u64).unwrap().read().unwrap();
        let (mut stream, mut streamed) = (file.open().unwrap(), vec![0; end - start]);
        stream.seek(SeekFrom::Start(start as u64)).unwrap();
        stream.read_exact(&mut streamed).unwrap();
        assert!(read[..] == bytes[start..end] && streamed == bytes[start..end], "{start}..{end}");
    }
}

#[test]
fn a_file_that_has_been_opened_stays_and_one_that_cannot_fit_says_so() {
    let studio = Studio::new();
    let sizes = [("music", 600_000), ("other", 600_000), ("film", 2_000_000)];
    studio.publish(
        &sizes
            .into_iter()
            .zip(0..)
            .map(|((path, len), seed)| (path.into(), noise(seed, len)))
            .collect(),
    );
    let tree = tree(&open(&studio, 1_000_000));
    let music = tree.file("music").unwrap();
    music.open().unwrap();
    assert_fails(tree.file("film").unwrap().read(), ErrorKind::TooLarge, "has room for");
    assert_fails(tree.file("other").unwrap().read(), ErrorKind::TooLarge, "in use");
    drop(music);
    tree.file("other").unwrap().read().unwrap();
}

#[test]
fn a_fetch_that_fails_costs_no_cached_file_and_no_sort_of_failure_keeps_the_game_shut() {
    let studio = Studio::new();
    let files =
        Files::from([("small".into(), noise(1, 500_000)), ("large".into(), noise(2, 900_000))]);
    studio.publish(&files);
    tree(&open(&studio, 1_000_000)).file("small").unwrap().read().unwrap();
    for act in [Act::Hangup, Act::Status(404), Act::WebPage, Act::Endless] {
        studio.server.always(act);
        let tree = tree(&open(&studio, 1_000_000));
        assert!(tree.file("large").unwrap().read().is_err());
        assert_eq!(tree.file("small").unwrap().read().unwrap()[..], files["small"]);
    }
}

#[test]
fn what_no_key_has_checked_is_not_held_against_the_real_release() {
    let (studio, other) = (Studio::new(), Studio::new());
    for studio in [&studio, &other, &other] {
        drop(studio.publish(&game(1, 1)));
    }
    let unchecked = sutler_update::Channel::unchecked(&other.server.url).unwrap();
    assert_eq!(
        Remote::open(unchecked, studio.path("cache"), 1 << 30).wait().unwrap().release().number,
        2
    );
    assert_eq!(open(&studio, 1 << 30).release().number, 1);
}

#[test]
fn what_is_prefetched_is_fetched() {
    let (studio, files) = (Studio::new(), game(2, 10));
    studio.publish(&files);
    let local = Assets::open(studio.path("game.pak")).unwrap();
    local.start_recording();
    for path in ["zone-0/0.bin", "zone-1/1.bin"] {
        drop(local.load::<Bytes>(path).unwrap());
    }
    let assets = Assets::builder().threads(1).mount(open(&studio, 1 << 30)).build().unwrap();
    assets.prefetch(&local.stop_recording()).unwrap();
    let _first = assets.load::<Bytes>("zone-0/0.bin").unwrap();
    let has_come = |_| {
        assets.update();
        std::thread::sleep(std::time::Duration::from_millis(5));
        assets.status::<Bytes>("zone-1/1.bin") == sutler::Status::Cached
    };
    assert!((0..6000).any(has_come));
}
