//! What an update costs, and what an install can do.

use std::fs;
use std::time::{Duration, Instant};

use sutler_update::{Channel, EncryptionKey, ErrorKind, Updater, installed, roll_back};
use sutler_vfs::{Compression, OpenOptions, Packer, Placement, Transaction, Tree};

use crate::server::Act;
use crate::studio::*;

fn insertion(files: &Files) -> Files {
    with(files, "world.bin", |bytes| drop(bytes.splice(1_500_000..1_500_000, noise(9, 800))))
}

#[test]
fn a_first_install_takes_few_requests_and_the_size_that_was_announced() {
    let (studio, files) = (Studio::new(), game(1000, 6_000_000));
    studio.publish(&files);
    let update = studio.updater().check().wait().unwrap();
    assert!(update.is_needed() && !studio.path("install").exists());
    let (announced, (checks, checked)) = (update.download_size(), studio.server.take_counts());
    let outcome = update.start().wait().unwrap();
    assert_eq!((checks, studio.server.take_counts()), (4, (2, announced)));
    assert_eq!(outcome.downloaded_bytes, checked + announced);
    assert_eq!(outcome.written_bytes, size_on_disk(&studio.path("install")));
    studio.assert_installed(&files);

    let (again, _) = studio.update_to(&files);
    assert!(again.written_bytes == 0 && again.downloaded_bytes < 1000);
    assert!(!studio.updater().check().wait().unwrap().is_needed());
}

#[test]
fn an_insertion_costs_little_more_than_itself_with_ranges_or_without() {
    for act in [Act::Serve, Act::IgnoreRanges] {
        let (studio, files) = (Studio::new(), game(500, 3_000_000));
        studio.server.always(act);
        studio.publish(&files);
        studio.update_to(&files);
        let files = insertion(&files);
        assert!(studio.publish(&files).uploaded_bytes < 300_000);
        let (outcome, served) = studio.update_to(&files);
        assert!(served < 3000, "{served}");
        // The blocks before it are not written again.
        assert!(outcome.written_bytes < 1_800_000, "{outcome:?}");
    }
}

#[test]
fn a_patch_needs_no_object_of_chunks_for_the_files_that_it_changes() {
    let (studio, old) = (Studio::new(), game(7, 3_000_000));
    studio.server.always(Act::IgnoreRanges);
    studio.publish(&old);
    studio.update_to(&old);
    let new = with(&insertion(&old), "zone-6/6.bin", |bytes| *bytes = noise(66, 1000));
    studio.publish(&new);
    assert!(studio.update_to(&new).1 < 4000);
}

#[test]
fn a_release_too_old_for_deltas_fetches_only_the_chunks_and_pages_that_differ() {
    let (studio, files) = (Studio::new(), game(2000, 3_000_000));
    studio.publish(&files);
    studio.update_to(&files);
    let mut files = insertion(&files);
    let world = files.remove("world.bin").unwrap();
    files.insert("maps/earth.bin".into(), world);
    studio.publish_with(studio.publisher().deltas(0), &files);
    let (_, served) = studio.update_to(&files);
    assert!((16_000..300_000).contains(&served), "{served}");
}

#[test]
fn each_recent_release_has_its_own_patch() {
    let (studio, mut files) = (Studio::new(), game(10, 2_000_000));
    studio.publish(&files);
    studio.update_to(&files);
    for offset in [100, 700_000, 1_400_000, 1_999_999] {
        files = with(&files, "world.bin", |bytes| bytes[offset] ^= 1);
        studio.publish(&files);
    }
    let (outcome, served) = studio.update_to(&files);
    assert!(outcome.release.number == 5 && served < 3000, "{served}");
}

#[test]
fn renames_and_a_new_version_number_download_no_content() {
    let (studio, mut files) = (Studio::new(), game(1000, 1_000_000));
    studio.publish(&files);
    studio.update_to(&files);
    let (world, story) = (files.remove("world.bin").unwrap(), files.remove("story.txt").unwrap());
    files.extend([
        ("World.BIN".into(), world),
        ("text/story.txt".into(), [&story[..], b"the end"].concat()),
    ]);
    let pack = studio.pack_with("next.pak", &files, Packer::new().version(7));
    studio.publisher().publish(&[pack], &studio.key).unwrap();
    assert!(studio.update_to(&files).1 < 2000);
    assert_eq!(studio.open("install").file("zone-3/3.bin").unwrap().version(), Some(7));
}

#[test]
fn an_install_has_its_packs_fields_deletions_and_protection() {
    let (studio, old) = (Studio::new(), game(3, 10));
    let (base, mut new) = (Tree::new(), with(&old, "story.txt", Vec::clear));
    base.mount_source(studio.pack_with("game.db", &old, Packer::new().protect("*.bin"))).unwrap();
    new.remove("world.bin");
    let patch = studio.pack_with(
        "patch.pak",
        &new,
        Packer::new().base(&base).author("Ada").compression(Compression::Zstd),
    );
    studio.publisher().publish(&[studio.path("game.db"), patch], &studio.key).unwrap();
    studio.update_to(&new);
    let tree = studio.open("install");
    assert_eq!(tree.file("story.txt").unwrap().fields().unwrap()["author"], "Ada");
    assert_eq!(tree.mounts()[0].configuration()["protect"], "*.bin");
    let library = OpenOptions::new().open(studio.path("install")).unwrap();
    assert_fails(library.commit(Transaction::new().put("a", "b")), ErrorKind::Refused, "read-only");
}

#[test]
fn a_running_game_keeps_its_release_until_it_switches() {
    let (studio, first) = (Studio::new(), Files::from([("level".into(), noise(0, 400_000))]));
    studio.publish(&first);
    studio.update_to(&first);
    let (tree, folder) = (Tree::new(), studio.path("install"));
    let switch = || {
        tree.mount_with(OpenOptions::new().open(&folder).unwrap(), Placement::new().label("game"))
            .map(drop)
            .unwrap()
    };
    switch();
    let mut files = first.clone();
    for seed in 1..4 {
        files = with(&files, "level", |bytes| *bytes = noise(seed, 400_000));
        studio.publish(&files);
        studio.update_to(&files);
    }
    tree.rescan().unwrap();
    assert!(read_all(&tree) == first && size_on_disk(&folder) > 1_200_000);
    switch();
    studio.update_to(&files);
    assert!(read_all(&tree) == files && size_on_disk(&folder) < 820_000);
}

#[test]
fn a_moved_install_rolls_back_offline_and_forward_without_content() {
    let (studio, old) = (Studio::new(), game(20, 500_000));
    assert_fails(roll_back(studio.path("install")), ErrorKind::NotFound, "no release is installed");
    studio.publish(&old);
    studio.update_to(&old);
    assert_fails(roll_back(studio.path("install")), ErrorKind::Refused, "no earlier release");
    let new = with(&old, "world.bin", |bytes| *bytes = noise(1, 500_000));
    studio.publish_with(studio.publisher().label("1.1"), &new);
    studio.update_to(&new);
    let now = installed(studio.path("install")).unwrap().unwrap();
    assert_eq!((now.number, &*now.label, now.can_roll_back), (2, "1.1", true));

    fs::rename(studio.path("install"), studio.path("moved")).unwrap();
    studio.server.always(Act::Hangup);
    assert_eq!(roll_back(studio.path("moved")).unwrap().number, 1);
    assert!(read_all(&studio.open("moved")) == old && studio.server.take_counts().0 == 0);

    for (file, bytes) in on_disk(&studio.path("moved")) {
        let copy = studio.path("install").join(file.strip_prefix(studio.path("moved")).unwrap());
        fs::create_dir_all(copy.parent().unwrap()).unwrap();
        fs::write(copy, bytes).unwrap();
    }
    studio.server.always(Act::Serve);
    assert!(studio.update_to(&new).1 < 3000);
    roll_back(studio.path("install")).unwrap();
    studio.assert_installed(&old);
}

#[test]
fn optional_packs_come_and_go_on_request() {
    let (studio, main) = (Studio::new(), game(5, 1000));
    let publish = |seed| {
        let extra = Files::from([("hd/sky.bin".into(), noise(seed, 600_000))]);
        studio.publish_with(studio.publisher().optional(studio.pack("game-HD.pak", &extra)), &main);
        main.clone().into_iter().chain(extra).collect::<Files>()
    };
    let both = publish(1);
    let (outcome, served) = studio.update_to(&main);
    let pack = &outcome.release.packs[1];
    assert!(
        served < 50_000 && pack.name == "hd" && pack.is_optional && pack.download_size > 600_000
    );
    assert_fails(
        run(&studio.updater().add_pack("4k")),
        ErrorKind::Invalid,
        r#"its optional ones are ["hd"]"#,
    );
    assert_fails(run(&studio.updater().remove_pack("main")), ErrorKind::Invalid, "not optional");

    run(&studio.updater().add_pack(" HD")).unwrap();
    studio.assert_installed(&both);
    assert!(!installed(studio.path("install")).unwrap().unwrap().can_roll_back);
    studio.update_to(&publish(2));
    run(&studio.updater().remove_pack("hd")).unwrap();
    assert!(size_on_disk(&studio.path("install")) < 100_000);
    studio.update_to(&main);
    assert_eq!(roll_back(studio.path("install")).unwrap().packs, ["main"]);
    studio.assert_installed(&main);
}

#[test]
fn any_history_of_edits_installs_rolls_back_and_keeps_the_disk_bounded() {
    let (studio, mut random) = (Studio::new(), fastrand::Rng::with_seed(5));
    let mut files: Files = (0..24)
        .map(|number| (format!("a/{number}"), noise(number, random.usize(..400_000))))
        .collect();
    let (mut last, mut all_written) = (None, 0);
    for round in 0..30 {
        for _ in 0..random.usize(1..5) {
            let path = files.keys().nth(random.usize(..files.len())).unwrap().clone();
            let mut bytes = files.remove(&path).unwrap();
            let (at, new) =
                (random.usize(..=bytes.len()), format!("{}/{}", random.u8(..3), random.u32(..)));
            match random.u8(..5) {
                0 => bytes = noise(random.u64(..), random.usize(..400_000)),
                1 => bytes.rotate_left(at),
                2 => drop(bytes.splice(at..at, vec![7; random.usize(..100_000)])),
                3 => drop(bytes.drain(at..bytes.len().min(at + 50_000))),
                _ => drop(files.insert(format!("copy-{}", random.u8(..2)), bytes.clone())),
            }
            files.insert(if random.u8(..4) == 0 { new } else { path }, bytes);
        }
        studio.publish_with(studio.publisher().deltas(random.usize(..3)), &files);
        if random.u8(..4) == 0 {
            continue;
        }
        studio.server.always([Act::Serve, Act::IgnoreRanges][round % 2]);
        all_written += studio.update_to(&files).0.written_bytes;
        if let Some(last) = last.replace(files.clone()).filter(|_| round % 5 == 0) {
            roll_back(studio.path("install")).unwrap();
            studio.assert_installed(&last);
            studio.update_to(&files);
        }
    }
    let (used, size) = (
        size_on_disk(&studio.path("install")),
        fs::metadata(studio.path("game.pak")).unwrap().len(),
    );
    assert!(
        all_written > 3 * size && used < 2 * size,
        "{all_written} written, {used} used for {size}"
    );
}

#[test]
fn two_updaters_at_once_download_it_once() {
    let (studio, files) = (Studio::new(), game(50, 2_000_000));
    studio.publish(&files);
    let updates = [(); 2].map(|()| studio.updater().check().wait().unwrap());
    let tasks = updates.map(sutler_update::Update::start);
    let mut written = tasks.map(|task| task.wait().unwrap().written_bytes);
    written.sort_unstable();
    assert!(written[0] == 0 && studio.server.take_counts().1 < 2_200_000);
    studio.assert_installed(&files);
}

#[test]
fn a_limited_download_can_be_cancelled_and_goes_on_from_there() {
    let (studio, files) = (Studio::new(), game(0, 4_000_000));
    studio.publish(&files);
    let (update, started) = (studio.updater().check().wait().unwrap(), Instant::now());
    let task = update.rate_limit(2_000_000).start();
    while task.progress().fraction() < 0.3 {
        std::thread::sleep(Duration::from_millis(1));
    }
    task.set_rate_limit(Some(1));
    assert!(started.elapsed() > Duration::from_millis(400));
    task.cancel();
    assert_fails(task.wait(), ErrorKind::Cancelled, "cancelled");
    assert_fails(
        OpenOptions::new().open(studio.path("install")),
        ErrorKind::NotFound,
        "has not finished",
    );
    assert!(studio.update_to(&files).1 < 3_400_000);
}

#[test]
fn an_encrypted_release_is_encrypted_on_the_host_and_on_the_disk() {
    let (studio, key) = (Studio::new(), EncryptionKey::new("secret").unwrap());
    let options = OpenOptions::new().encryption_key(key.clone());
    let updater =
        Updater::new(studio.path("install"), studio.channel().encryption_key(key.clone()));
    let plain = game(3, 300_000);
    for files in [plain.clone(), with(&plain, "world.bin", |bytes| bytes.push(1))] {
        let pack = studio.pack_with("game.pak", &files, Packer::new().options(options.clone()));
        assert_fails(
            studio.publisher().publish(&[&pack], &studio.key),
            ErrorKind::Encrypted,
            "no key",
        );
        studio.publisher().encryption_key(key.clone()).publish(&[pack], &studio.key).unwrap();
        assert_fails(run(&studio.updater()), ErrorKind::Encrypted, "no key to decrypt");
        let outcome = run(&updater).unwrap();
        assert_eq!(outcome.downloaded_bytes < 3000, outcome.release.number == 2);
        let tree = Tree::new();
        tree.mount(
            options.clone().trust(studio.key.public_key()).open(studio.path("install")).unwrap(),
        );
        assert!(read_all(&tree) == files);
    }
    let shows = |bytes: &Vec<u8>| {
        bytes.windows(9).any(|own| own == b"world.bin" || own == &plain["world.bin"][..9])
    };
    assert!(!on_disk(studio.folder.path()).values().any(shows));
    studio.publish(&plain);
    run(&updater).unwrap();
    studio.assert_installed(&plain);
    assert!(on_disk(&studio.path("site")).values().any(shows));
}

#[test]
fn a_folder_can_be_the_host_and_a_folder_of_other_files_cannot_be_the_install() {
    let (studio, files) = (Studio::new(), game(5, 100));
    studio.publish(&files);
    let channel = Channel::unchecked(studio.path("site").to_str().unwrap()).unwrap();
    assert_fails(
        run(&Updater::new(studio.path("install"), channel.clone())),
        ErrorKind::Untrusted,
        "needs a key",
    );
    let channel = channel.trust(studio.key.public_key());
    assert_fails(
        run(&Updater::new(studio.path(""), channel.clone())),
        ErrorKind::Refused,
        "other files",
    );
    run(&Updater::new(studio.path("install"), channel)).unwrap();
    studio.assert_installed(&files);
}
