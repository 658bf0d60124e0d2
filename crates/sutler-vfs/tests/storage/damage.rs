//! Flipped bits and cut files.

use std::io::Read;

use sutler_vfs::*;

use crate::desk::*;

fn files() -> Vec<(&'static str, Vec<u8>)> {
    vec![
        ("a", noise(1, 90)),
        ("dir/b", compressible(2, 400)),
        ("dir/c", noise(3, 60)),
        ("z", noise(4, 70)),
    ]
}

/// The files that fail, or `None` if it does not open. It lies over older files of the same names,
/// which must never show through.
fn casualties(desk: &Desk, name: &str, options: &OpenOptions) -> Option<Vec<&'static str>> {
    let older: Vec<_> = files().into_iter().map(|(path, _)| (path, "older")).collect();
    let tree = if name.ends_with("zip") { Tree::new() } else { tree_of(memory(&older)) };
    tree.mount(options.open(desk.at(name)).ok()?);
    for file in tree.files().flatten() {
        let is_right = |read: Buffer| files().contains(&(file.path().as_str(), read.to_vec()));
        assert!(file.read().map_or(true, is_right), "{file:?}");
    }
    let fails = |(path, bytes): (&'static str, Vec<u8>)| {
        let mut streamed = Vec::new();
        let ending =
            tree.file(path).and_then(|file| Ok(file.open()?.read_to_end(&mut streamed)?));
        if let Err(error) = ending {
            assert_eq!(Path::fold(error.file().unwrap()), path);
        }
        assert!(bytes.starts_with(&streamed), "{name}: {path}");
        match tree.file(path).and_then(|file| file.read()) {
            Ok(read) => assert!(*read == *bytes, "{name}: {path}"),
            Err(error) => {
                assert_eq!(Path::fold(error.file().unwrap()), path);
                return Some(path);
            }
        }
        None
    };
    Some(files().into_iter().filter_map(fails).collect())
}

/// Opening a file is slow under Wine, so fewer bits are flipped on Windows.
const THINNING: usize = if cfg!(windows) { 7 } else { 1 };

/// Calls `check` with each `step`th byte damaged in turn.
fn flip_each(desk: &Desk, name: &str, step: usize, mut check: impl FnMut(usize)) {
    let (mut bytes, mut random) = (desk.bytes(name), fastrand::Rng::with_seed(1));
    for at in (0..bytes.len()).step_by(step * THINNING) {
        let bit = 1 << random.u8(..8);
        bytes[at] ^= bit;
        desk.write(name, &bytes);
        check(at);
        bytes[at] ^= bit;
    }
}

#[test]
fn any_flipped_bit_in_a_pack_costs_at_most_one_file_and_verify_finds_it() {
    for options in [OpenOptions::new(), all_keys()] {
        let desk = Desk::new();
        desk.pack_with(Packer::new().options(options.clone()), "a.pak", &files());
        let mut lost = 0;
        flip_each(&desk, "a.pak", 1 + 2 * usize::from(desk.bytes("a.pak")[12]), |at| {
            let failed = casualties(&desk, "a.pak", &options).unwrap();
            let problems = options.open(desk.at("a.pak")).unwrap().verify().problems;
            assert!(failed.len() <= 1 && problems.len() == 1, "{at}: {failed:?} {problems:?}");
            assert_eq!(problems[0].file(), failed.first().copied());
            lost += failed.len();
        });
        assert!(lost > 100 / THINNING);
    }
}

#[test]
fn a_flipped_bit_never_brings_back_the_state_before_an_edit() {
    let desk = Desk::new();
    desk.pack("a.pak", &[("a", "older")]);
    let mut changes = Transaction::new();
    for (path, bytes) in files() {
        _ = changes.put(path, bytes);
    }
    desk.store("a.pak").commit(&changes).unwrap();
    flip_each(&desk, "a.pak", 7, |at| {
        assert!(casualties(&desk, "a.pak", &OpenOptions::new()).unwrap().len() <= 1, "{at}");
    });
}

#[test]
fn no_flipped_bit_in_a_database_or_a_zip_gives_wrong_bytes() {
    let desk = Desk::new();
    desk.pack("a.db", &files());
    desk.zip("a.zip", &files());
    for name in ["a.db", "a.zip"] {
        let (sound, mut single) = (desk.bytes(name), 0);
        // Most of so small a database is the unused middle of its pages.
        let is_used = |at: usize| sound[at.saturating_sub(8)..=at].iter().any(|&byte| byte != 0);
        flip_each(&desk, name, if name == "a.db" { 5 } else { 1 }, |at| {
            let failed =
                is_used(at).then(|| casualties(&desk, name, &OpenOptions::new())).flatten();
            single += usize::from(failed.is_some_and(|failed| failed.len() == 1));
        });
        assert!(single > 80 / THINNING, "{name}: {single}");
    }
}

#[test]
fn a_cut_file_gives_no_wrong_bytes_and_a_cut_pack_keeps_what_is_before_the_cut() {
    let desk = Desk::new();
    for made in
        [desk.pack("a.pak", &files()), desk.pack("a.db", &files()), desk.zip("a.zip", &files())]
    {
        let (name, bytes) =
            (made.file_name().unwrap().to_str().unwrap(), std::fs::read(&made).unwrap());
        for len in (0..bytes.len()).step_by(bytes.len() / 150) {
            desk.write(name, &bytes[..len]);
            let is_noticed = OpenOptions::new()
                .open(&made)
                .map_or(true, |cut| !cut.verify().problems.is_empty());
            assert!(
                casualties(&desk, name, &OpenOptions::new()).is_none() || is_noticed,
                "{name} at {len}"
            );
        }
        desk.write(name, &bytes[..bytes.len() - 1]);
    }
    assert_eq!(casualties(&desk, "a.pak", &OpenOptions::new()).unwrap(), ["dir/c"]);
    assert_fails(
        desk.tree(&["a.pak"]).file("dir/c").unwrap().read(),
        ErrorKind::Damaged,
        "cut short",
    );
}

#[test]
fn a_lost_part_of_the_index_costs_only_its_own_files() {
    let desk = Desk::new();
    let paths: Vec<_> = (0..400).map(|number| format!("file-{number}")).collect();
    let files: Vec<_> = paths.iter().map(|path| (&**path, "newer")).collect();
    let mut bytes = std::fs::read(desk.pack("a.pak", &files)).unwrap();
    bytes[20_480..24_576].fill(0);
    let tree = tree_of(memory(&paths.iter().map(|path| (&**path, "older")).collect::<Vec<_>>()));
    tree.mount_source(desk.write("a.pak", bytes)).unwrap();
    let read: Vec<_> = tree.files().filter_map(|file| file.ok()?.read().ok()).collect();
    assert!((340..400).contains(&read.len()), "{}", read.len());
    assert!(read.iter().all(|bytes| **bytes == *b"newer"));
}

#[test]
fn damage_in_one_block_spares_the_others_and_putting_the_file_again_mends_it() {
    for name in STORES {
        let (desk, big) = (Desk::new(), noise(1, 6 << 20));
        let mut bytes = std::fs::read(desk.pack(name, &[("big", &big)])).unwrap();
        bytes[(5 << 20) + 999] ^= 1;
        desk.write(name, bytes);
        let tree = desk.tree(&[name]);
        assert_fails(tree.file("big").unwrap().read(), ErrorKind::Damaged, "\"big\": damaged in");
        let mut start = Vec::new();
        assert!(tree.file("big").unwrap().open().unwrap().read_to_end(&mut start).is_err());
        assert!(start.len() > 4 << 20 && big.starts_with(&start));

        desk.store(name).commit(Transaction::new().put("big", big.clone())).unwrap();
        assert!(*tree.file("big").unwrap().read().unwrap() == *big);
    }
}

#[test]
fn a_format_from_the_future_says_so() {
    let desk = Desk::new();
    let mut bytes = std::fs::read(desk.pack("a.pak", &files())).unwrap();
    bytes[8] = 3;
    let mut both = bytes.clone();
    both[520] = 3;
    let checksum = twox_hash::XxHash3_64::oneshot(&bytes[..504]);
    bytes[504..512].copy_from_slice(&checksum.to_le_bytes());
    for future in [bytes, both] {
        let outcome = OpenOptions::new().open(desk.write("a.pak", future));
        assert_fails(
            outcome,
            ErrorKind::Unsupported,
            "format version 3, and this Sutler reads up to 2",
        );
    }
}
