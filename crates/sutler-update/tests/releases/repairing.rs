//! Damage to an install is found, and only that is fetched.

use std::fs;
use std::path::Path;

use sutler_update::{ErrorKind, Updater, roll_back};
use sutler_vfs::OpenOptions;

use crate::studio::*;

fn installed() -> (Studio, Files) {
    let (studio, files) = (Studio::new(), game(300, 3_000_000));
    studio.publish(&files);
    studio.update_to(&files);
    (studio, files)
}

/// As a failing disk does, with no change to the file's time.
fn rot(file: &Path) {
    let time = fs::metadata(file).unwrap().modified().unwrap();
    flip(file, |len| len / 2);
    fs::File::options().write(true).open(file).unwrap().set_modified(time).unwrap();
}

#[test]
fn a_file_that_was_written_to_is_noticed_and_one_block_is_fetched() {
    let (studio, files) = installed();
    flip(&largest(&studio.path("install")), |len| len / 2);
    let (outcome, served) = studio.update_to(&files);
    assert!(outcome.repaired_files == 1 && served < 600_000, "{served}");
    assert_eq!(studio.update_to(&files).0.written_bytes, 0);
}

#[test]
fn rot_is_found_by_a_repair_which_mends_the_earlier_release_too() {
    let (studio, old) = installed();
    let new = with(&old, "story.txt", Vec::clear);
    studio.publish(&new);
    studio.update_to(&new);
    rot(&largest(&studio.path("install")));
    assert_eq!(run(&studio.updater()).unwrap().repaired_files, 0);
    assert_eq!(run(&studio.updater().repair(true)).unwrap().repaired_files, 1);
    studio.assert_installed(&new);
    roll_back(studio.path("install")).unwrap();
    studio.assert_installed(&old);
}

#[test]
fn a_delta_whose_base_has_rotted_gives_way_to_chunks() {
    let (studio, old) = installed();
    rot(&largest(&studio.path("install")));
    let new = with(&old, "world.bin", |bytes| bytes.insert(0, 1));
    studio.publish(&new);
    studio.update_to(&new);
    assert_fails(roll_back(studio.path("install")), ErrorKind::Refused, "no earlier release");
}

#[test]
fn whichever_file_is_lost_cut_or_changed_a_repair_makes_it_whole() {
    let (studio, old) = (Studio::new(), game(100, 600_000));
    let new = with(&old, "zone-1/1.bin", |bytes| bytes.push(1));
    for files in [&old, &new] {
        studio.publish(files);
        studio.update_to(files);
    }
    let sound = on_disk(&studio.path("install"));
    let data = largest(&studio.path("install"));
    assert!(sound.len() >= 9);
    for (file, bytes) in sound.iter().filter(|(_, bytes)| !bytes.is_empty()) {
        for harm in 0..3 {
            fs::remove_dir_all(data.parent().unwrap()).unwrap();
            fs::create_dir(data.parent().unwrap()).unwrap();
            for (file, bytes) in &sound {
                fs::write(file, bytes).unwrap();
            }
            match harm {
                0 => fs::remove_file(file).unwrap(),
                1 => fs::write(file, &bytes[..bytes.len() / 2]).unwrap(),
                _ => flip(file, |len| len / 3),
            }
            let outcome = run(&studio.updater().repair(true)).unwrap();
            studio.assert_installed(&new);
            assert!(
                *file == data || outcome.downloaded_bytes < 20_000,
                "{file:?} {harm} {outcome:?}"
            );
            if roll_back(studio.path("install")).is_ok() {
                studio.assert_installed(&old);
            }
        }
    }
}

#[test]
fn a_pointer_outlives_either_copy_and_is_not_replaced_unasked() {
    let (studio, beta) = (installed().0, game(2, 2));
    studio.publish_with(studio.publisher().channel("beta"), &beta);
    run(&Updater::new(studio.path("install"), studio.channel().name("beta"))).unwrap();
    let copies = ["current", "spare"].map(|name| studio.path("install/sutler-install").join(name));
    for copy in &copies {
        fs::remove_file(copy).unwrap();
        studio.assert_installed(&beta);
        studio.update_to(&beta);
    }
    for copy in &copies {
        flip(copy, |len| len - 20);
    }
    assert_fails(OpenOptions::new().open(studio.path("install")), ErrorKind::Damaged, "repair it");
    assert_fails(run(&studio.updater()), ErrorKind::Damaged, "repair it");
    assert!(run(&studio.updater().repair(true)).unwrap().downloaded_bytes < 50_000);
}

#[test]
fn a_patched_file_is_repaired_by_its_blocks_whatever_the_clock_said() {
    let (studio, old) = installed();
    let data = largest(&studio.path("install"));
    let new = with(&old, "world.bin", |bytes| bytes[2_900_000] ^= 1);
    studio.publish(&new);
    let later = std::time::SystemTime::now() + std::time::Duration::from_secs(1 << 25);
    fs::File::options().write(true).open(&data).unwrap().set_modified(later).unwrap();
    studio.update_to(&new);
    flip(&data, |len| len / 2);
    assert!(studio.update_to(&new).1 < 600_000);
}

#[test]
fn a_rollback_does_not_give_up_a_sound_release_for_a_damaged_one() {
    let (studio, old) = installed();
    let (data, new) = (largest(&studio.path("install")), with(&old, "world.bin", Vec::clear));
    studio.publish(&new);
    studio.update_to(&new);
    flip(&data, |len| len / 2);
    assert_fails(roll_back(studio.path("install")), ErrorKind::Damaged, "stays as it is");
    studio.assert_installed(&new);
}

#[test]
fn a_renewal_leaves_the_release_to_roll_back_to() {
    let ((studio, good), bad) = (installed(), game(1, 1));
    studio.publish(&bad);
    studio.update_to(&bad);
    studio.publisher().promote("stable", None, &studio.key).unwrap();
    studio.update_to(&bad);
    assert_eq!(roll_back(studio.path("install")).unwrap().number, 1);
    studio.assert_installed(&good);
}
