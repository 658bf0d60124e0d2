//! A stream's cache, when it is damaged, shared, crowded or from an earlier version.

use std::fs;
use std::io::Read as _;
use std::path::PathBuf;

use sutler_update::ErrorKind;
use sutler_vfs::Tree;

use crate::player::*;
use crate::server::Act;
use crate::studio::*;

/// Its files are named by their indexes, and have these sizes.
fn published(sizes: &[usize]) -> (Studio, Files) {
    let file = |(index, len): (usize, &usize)| (index.to_string(), noise(index as u64, *len));
    let (studio, files) = (Studio::new(), sizes.iter().enumerate().map(file).collect());
    studio.publish(&files);
    (studio, files)
}

fn read(tree: &Tree, path: &str) -> Vec<u8> {
    tree.file(path).unwrap().read().unwrap().to_vec()
}

fn segments(studio: &Studio) -> Vec<PathBuf> {
    let files = on_disk(&studio.path("cache")).into_keys();
    files
        .filter(|file| file.with_extension("list").exists() && file.extension().is_none())
        .collect()
}

#[test]
fn a_damaged_chunk_costs_no_other_and_is_fetched_only_once_more() {
    let (studio, files) = published(&[1000, 600_000]);
    let online = tree(&open(&studio, 1 << 30));
    assert!(read_all(&online) == files);
    flip(&segments(&studio)[0], |_| 0);
    studio.server.take_counts();
    assert!(read_all(&online) == files);
    assert_eq!(studio.server.take_counts(), (1, 1000));

    // This time the sound copy goes in a segment that is then used less recently.
    let first = segments(&studio).remove(0);
    flip(&first, |len| len - 1);
    assert!(read_all(&tree(&open(&studio, 1 << 30))) == files);
    let later = std::time::SystemTime::now() + std::time::Duration::from_secs(60);
    fs::File::options().write(true).open(first).unwrap().set_modified(later).unwrap();
    studio.server.always(Act::Hangup);
    assert!(read_all(&tree(&open(&studio, 1 << 30))) == files);
}

#[cfg(unix)]
#[test]
fn a_segment_that_cannot_be_opened_for_a_while_is_kept() {
    let (studio, files) = published(&[1000]);
    read(&tree(&open(&studio, 1 << 30)), "0");
    studio.server.always(Act::Hangup);
    let (tree, segment) = (tree(&open(&studio, 1 << 30)), segments(&studio).remove(0));
    fs::rename(&segment, studio.path("aside")).unwrap();
    // A link to itself fails to open even for the superuser.
    std::os::unix::fs::symlink(&segment, &segment).unwrap();
    assert_fails(tree.file("0").unwrap().read(), ErrorKind::Io, "cannot read the stream's cache");
    fs::rename(studio.path("aside"), &segment).unwrap();
    assert!(read_all(&tree) == files);
}

#[test]
fn an_open_file_outlasts_its_eviction_by_another_process() {
    let (studio, files) = published(&[900_000]);
    let tree = tree(&open(&studio, 30_000_000));
    let mut music = tree.file("0").unwrap().open().unwrap();
    assert!(segments(&studio).len() > 1);
    drop(open(&studio, 0));
    assert!(segments(&studio).is_empty());

    studio.server.always(Act::Hangup);
    assert!(tree.file("0").unwrap().open().is_err());
    let mut bytes = Vec::new();
    music.read_to_end(&mut bytes).unwrap();
    assert!(bytes == files["0"]);
}

#[test]
fn small_open_files_hold_only_their_own_room() {
    // Each small file shares a segment with the next, and those are nearly half of the cache.
    let (studio, files) = published(&[[100, 3500].repeat(120), vec![700_000]].concat());
    let (tree, mut held) = (tree(&open(&studio, 1_000_000)), Vec::new());
    for index in (0..240).step_by(2) {
        held.push(tree.file(index.to_string()).unwrap());
        held[index / 2].open().unwrap();
        read(&tree, &(index + 1).to_string());
    }
    assert!(read(&tree, "240") == files["240"]);
    assert!(size_on_disk(&studio.path("cache")) <= 1_000_000);
    studio.server.always(Act::Hangup);
    for file in held {
        assert_eq!(file.read().unwrap()[..], files[file.path().as_str()]);
    }
}

#[test]
fn the_whole_files_of_an_earlier_cache_load_offline_and_its_drafts_are_removed() {
    let (studio, files) = published(&[600_000]);
    read(&tree(&open(&studio, 1 << 30)), "0");
    let segment = segments(&studio).remove(0);
    let list = fs::read(segment.with_extension("list")).unwrap();
    let checks: Vec<_> = list.chunks(20).flat_map(|record| &record[..16]).copied().collect();
    fs::remove_file(segment.with_extension("list")).unwrap();
    fs::rename(&segment, segment.with_file_name(&blake3::hash(&checks).to_hex()[..32])).unwrap();
    let draft = segment.with_file_name("0123456789abcdef.sutler-part");
    fs::write(&draft, "half").unwrap();

    studio.server.always(Act::Hangup);
    assert!(read_all(&tree(&open(&studio, 1 << 30))) == files);
    assert!(!draft.exists());
}
