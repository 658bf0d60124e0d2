//! Entries whose parts are read separately.

use std::io::{Read, Seek, SeekFrom};
use std::ops::Range;

use sutler_vfs::packing::{Part, PrecompressedEntry};
use sutler_vfs::*;

use crate::desk::*;

/// A variant's name, and the bytes of each of its parts.
type Variant = (&'static str, Vec<Vec<u8>>);

fn ranges(parts: &[Vec<u8>]) -> Vec<Range<u64>> {
    let range = |end: &mut u64, part: &Vec<u8>| {
        *end += part.len() as u64;
        Some(*end - part.len() as u64..*end)
    };
    parts.iter().scan(0, range).collect()
}

/// Puts an entry in which each variant's last part is its head.
fn put(desk: &Desk, files: &mut Transaction, path: &str, variants: &[Variant], codec: Compression) {
    let (mut entry, mut all, mut start) = (PrecompressedEntry::new("".into()), Vec::new(), 0);
    for (name, parts) in variants {
        let bytes = parts.concat();
        let len = bytes.len() as u64;
        let part = |range: Range<u64>| Part::new(range.clone(), range.end == len).shifted(start);
        all.extend(ranges(parts).into_iter().map(part));
        (entry, start) = (entry.variant(*name, bytes), start + len);
    }
    let encoded = entry.parts(all).without_source().encode(codec).unwrap();
    files.put_precompressed(path, desk.write(&format!("entries/{path}"), encoded));
}

/// So many levels, each a quarter of the one before. Some compress, and some do not.
fn random_levels(random: &mut fastrand::Rng, count: u32) -> Vec<Vec<u8>> {
    let level = |level| {
        let len = random.usize(300..2000) << (2 * level);
        [noise, compressible][random.usize(..2)](random.u64(..), len)
    };
    (0..count).rev().map(level).collect()
}

fn variant(tree: &Tree, path: &str, name: &str) -> File {
    tree.file(path).unwrap().variant(name).unwrap().unwrap()
}

fn read(file: &File, range: Range<u64>) -> Result<Buffer> {
    file.slice(range).unwrap().read()
}

#[track_caller]
fn assert_has(tree: &Tree, path: &str, (name, parts): &Variant) {
    let (file, whole) = (variant(tree, path, name), parts.concat());
    assert_eq!((file.parts(), file.head()), (ranges(parts), ranges(parts).pop()));
    assert!(file.read().unwrap()[..] == whole);
    let mut random = fastrand::Rng::with_seed(1);
    let any_range = |_| {
        let start = random.u64(..whole.len() as u64);
        start..random.u64(start..=whole.len() as u64)
    };
    for range in file.parts().into_iter().chain((0..4).map(any_range)) {
        let wanted = &whole[range.start as usize..range.end as usize];
        assert!(read(&file, range.clone()).unwrap()[..] == *wanted, "{range:?}");
        let (mut stream, mut streamed) = (file.open().unwrap(), vec![0; wanted.len()]);
        stream.seek(SeekFrom::Start(range.start)).unwrap();
        stream.read_exact(&mut streamed).unwrap();
        assert!(streamed == wanted, "{range:?}");
    }
}

#[test]
fn parts_come_back_from_every_store_and_after_compacting_and_copying() {
    let mut random = fastrand::Rng::with_seed(1);
    for (name, codec, options) in [
        ("a.pak", Compression::None, OpenOptions::new()),
        ("a.pak", Compression::Lz4, signed()),
        ("a.pak", Compression::Zstd, all_keys()),
        ("a.db", Compression::Lz4, signed()),
    ] {
        let (desk, mut files, mut entries) = (Desk::new(), Transaction::new(), Vec::new());
        for count in 1..=5 {
            let variants = [("k", 2), ("k/bc", count), ("k/astc", count)]
                .map(|(name, count)| (name, random_levels(&mut random, count)));
            put(&desk, &mut files, &count.to_string(), &variants, codec);
            entries.push((count.to_string(), variants));
        }
        let packer = || Packer::new().options(options.clone()).compression(codec);
        let open = |name| Store::open(desk.at(name), &options).unwrap();
        _ = packer().write_in_order(files.put("plain", noise(1, 5000)), desk.at(name)).unwrap();
        let packed = desk.bytes(name);
        open(name).compact().unwrap();
        assert!(name == "a.db" || desk.bytes(name) == packed, "compacting gives what packing does");

        let tree = tree_of(open(name));
        let view = View::builder(&tree, "all").read("*").build().unwrap().tree();
        _ = packer().target("astc").write(&tree, desk.at("astc.pak")).unwrap();
        let astc = tree_of(open("astc.pak"));
        for (path, [shared, bc, own]) in &entries {
            assert_has(&tree, path, bc);
            assert_has(&view, path, own);
            assert_has(&astc, path, shared);
            assert_has(&astc, path, own);
        }
        assert!([name, "astc.pak"].iter().all(|name| open(name).verify().problems.is_empty()));
    }
}

#[test]
fn a_part_starts_aligned_in_its_buffer() {
    let (desk, mut files) = (Desk::new(), Transaction::new());
    let levels = [9001, 2003, 505].map(|len| noise(1, len)).to_vec();
    put(&desk, &mut files, "a", &[("k", levels)], Compression::None);
    _ = Packer::new().write_in_order(&files, desk.at("a.pak")).unwrap();
    let file = variant(&desk.tree(&["a.pak"]), "a", "k");
    for part in file.parts() {
        assert_eq!(read(&file, part).unwrap().as_ptr().addr() % 16, 0);
    }
}

#[test]
fn a_variant_has_no_parts_unless_some_fill_it_and_end_in_a_head() {
    let desk = Desk::new();
    for (given, wanted) in [
        (vec![], vec![]),
        (vec![(7..10, true)], vec![0..7, 7..10]),
        (vec![(7..10, false)], vec![]),
        (vec![(7..12, true)], vec![]),
        (vec![(0..3, true)], vec![]),
        (vec![(90..u64::MAX, true)], vec![]),
    ] {
        let entry = PrecompressedEntry::new("source".into()).variant("k", "0123456789");
        let entry = entry.parts(given.iter().map(|(range, head)| Part::new(range.clone(), *head)));
        let entry = desk.write("entry", entry.encode(Compression::None).unwrap());
        let mut files = Transaction::new();
        _ = Packer::new()
            .write_in_order(files.put_precompressed("a", &entry), desk.at("a.pak"))
            .unwrap();
        let unpacked = tree_of(PrecompressedEntry::open(&entry, Path::new("a").unwrap()).unwrap());
        for tree in [desk.tree(&["a.pak"]), unpacked] {
            let (file, source) = (variant(&tree, "a", "k"), tree.file("a").unwrap());
            assert_eq!((file.parts(), file.head()), (wanted.clone(), wanted.last().cloned()));
            assert_eq!(
                [&*file.read().unwrap(), &*source.read().unwrap()],
                [&b"0123456789"[..], b"source"]
            );
            assert!(
                source.parts().is_empty() && !source.fields().unwrap().contains_key("sutler.parts")
            );
        }
    }
}

#[test]
fn an_entry_that_is_not_packed_is_read_across_its_small_blocks() {
    let desk = Desk::new();
    let own =
        ("k", [300_001, 240_000, 9000, 700].map(|len| compressible(len as u64, len)).to_vec());
    put(&desk, &mut Transaction::new(), "a", std::slice::from_ref(&own), Compression::Lz4);
    let library = PrecompressedEntry::open(&desk.at("entries/a"), Path::new("a").unwrap());
    assert_has(&tree_of(library.unwrap()), "a", &own);
}

#[test]
fn a_flipped_bit_costs_only_the_parts_within_a_kilobyte_or_else_one_files_table() {
    for options in [OpenOptions::new(), all_keys()] {
        let (desk, mut files) = (Desk::new(), Transaction::new());
        let levels = vec![noise(1, 9000), compressible(2, 4100), noise(3, 2100), noise(4, 1100)];
        put(&desk, &mut files, "a", &[("k", levels.clone())], Compression::Lz4);
        let packer = Packer::new().options(options.clone());
        _ = packer.write_in_order(&files, desk.at("a.pak")).unwrap();
        let (mut bytes, mut outcomes) = (desk.bytes("a.pak"), [0; 5]);
        for at in (1024..bytes.len()).step_by(37) {
            bytes[at] ^= 4;
            let store = Store::from_bytes("a.pak", bytes.clone(), &options).unwrap();
            bytes[at] ^= 4;
            let (file, mut failed) = (variant(&tree_of(store), "a", "k"), Vec::new());
            for (level, part) in file.parts().into_iter().enumerate() {
                match read(&file, part) {
                    Ok(read) => assert!(read[..] == levels[level], "{at}"),
                    Err(error) => {
                        assert_eq!((error.kind(), error.file()), (ErrorKind::Damaged, Some("a")));
                        failed.push(level);
                    }
                }
            }
            assert!(failed.len() != 2 || failed[0] + 1 == failed[1], "{at}: {failed:?}");
            outcomes[failed.len()] += 1;
        }
        let [_, one, two, three, all] = outcomes;
        assert!(
            one > 3 * two && two <= 3 * 30 && three == 0 && (1..25).contains(&all),
            "{outcomes:?}"
        );
    }
}

#[test]
fn only_a_store_with_parts_has_the_newer_version_and_new_content_has_none() {
    for name in STORES {
        let (desk, mut files) = (Desk::new(), Transaction::new());
        let own = ("k", random_levels(&mut fastrand::Rng::with_seed(1), 5));
        desk.pack(name, &[("plain", noise(1, 300_000))]);
        let version = || (name == "game.pak").then(|| desk.bytes(name)[8]);
        assert!(version().is_none_or(|version| version == 1));
        for path in ["a", "b"] {
            put(&desk, &mut files, path, std::slice::from_ref(&own), Compression::Lz4);
        }
        let store = desk.store(name);
        store.commit(&files).unwrap();
        store.commit(Transaction::new().rename("a", "moved").put("b", "new")).unwrap();
        assert!(version().is_none_or(|version| version == 2));
        let tree = tree_of(store.clone());
        assert_has(&tree, "moved", &own);
        assert!(!tree.file("b").unwrap().fields().unwrap().contains_key("sutler.parts"));
        store.commit(Transaction::new().remove("moved")).unwrap();
        store.compact().unwrap();
        assert!(version().is_none_or(|version| version == 1) && store.verify().problems.is_empty());
        assert!(desk.bytes(name).len() < 360_000, "all of its blocks have gone");
    }
}

#[test]
fn equal_files_share_their_parts_even_when_there_are_more_heads_than_are_held_back() {
    let (desk, mut files) = (Desk::new(), Transaction::new());
    let own = |number: u64| ("k", vec![noise(number % 280, 2048), noise(number % 280, 64 << 10)]);
    for number in 0..300 {
        put(&desk, &mut files, &number.to_string(), &[own(number)], Compression::None);
    }
    _ = Packer::new().write_in_order(&files, desk.at("a.pak")).unwrap();
    assert!(desk.bytes("a.pak").len() < 285 * (66 << 10));
    let tree = desk.tree(&["a.pak"]);
    for number in 0..300 {
        assert!(
            variant(&tree, &number.to_string(), "k").read().unwrap()[..] == own(number).1.concat()
        );
    }
}

#[cfg(feature = "install")]
#[test]
fn a_section_has_its_own_parts() {
    let (desk, mut files) = (Desk::new(), Transaction::new());
    let levels = || vec![vec![1; 7], vec![2; 3]];
    let variants = [("k", levels()), ("l", levels()), ("k/bc", levels())];
    put(&desk, &mut files, "a", &variants, Compression::None);
    _ = Packer::new().write_in_order(files.put("b", "plain"), desk.at("a.pak")).unwrap();
    let parts = |starts: &[u64]| -> Vec<_> {
        starts
            .iter()
            .flat_map(|&at| [Part::new(at..at + 7, false), Part::new(at + 7..at + 10, true)])
            .collect()
    };
    for (entry, content) in install::Pack::of(&desk.store("a.pak")).unwrap().entries().unwrap() {
        let found: Vec<_> = entry.sections().into_iter().map(|section| section.parts).collect();
        match entry.path.as_str() {
            "a" => assert_eq!(found, [parts(&[0, 10]), parts(&[20])]),
            _ => assert_eq!(found, [[Part::new(0..5, false)]]),
        }
        assert_eq!(content.sections(), entry.sections());
    }
}

fn stored_levels() -> Variant {
    let level = |len: u32| (0..len).map(|at| (at * at % 251 + at / 900) as u8).collect();
    ("k", [5000, 1300, 400].map(level).into())
}

/// These files are never made again: what users stored must open for ever.
#[test]
fn files_of_format_version_2_open_whole() {
    for (name, options) in
        [("plain.pak", OpenOptions::new()), ("sealed.pak", all_keys()), ("signed.db", signed())]
    {
        let file = format!("{}/tests/storage/version-2/{name}", env!("CARGO_MANIFEST_DIR"));
        let store = Store::open(file, &options).unwrap();
        assert!(store.verify().problems.is_empty(), "{name}");
        let tree = tree_of(store);
        assert_has(&tree, "levels", &stored_levels());
        assert_has(&tree, "head", &("k", vec![b"all of it".into()]));
    }
}

#[cfg(target_os = "linux")]
mod counted {
    use super::*;

    /// The bytes that this thread reads during some work, and its calls to read.
    fn reads_of(work: impl FnOnce()) -> [u64; 2] {
        let counts = || {
            let text = std::fs::read_to_string("/proc/thread-self/io").unwrap();
            let count = |key| text.lines().find_map(|line| line.strip_prefix(key)?.parse().ok());
            ["rchar: ", "syscr: "].map(|key| -> u64 { count(key).unwrap() })
        };
        let before = counts();
        work();
        let after = counts();
        [after[0] - before[0], after[1] - before[1]]
    }

    #[test]
    fn a_part_of_a_variant_or_a_source_costs_little_more_than_its_own_bytes() {
        let (desk, mut cooked, mut source) = (Desk::new(), Transaction::new(), Transaction::new());
        let levels = [600_001, 150_002, 37_003, 9004, 2305, 906].map(|len| noise(1, len));
        put(&desk, &mut cooked, "a", &[("k", levels.to_vec())], Compression::Lz4);
        source.copy("a", tree_of(memory(&[("a", levels.concat())])).file("a").unwrap());
        let parts = |_: &File| ranges(&levels).into_iter().map(|it| Part::new(it, false)).collect();
        for (files, options) in
            [(&cooked, OpenOptions::new()), (&cooked, all_keys()), (&source, signed())]
        {
            let packer = Packer::new().options(options.clone()).source_parts(parts);
            _ = packer.write_in_order(files, desk.at("a.pak")).unwrap();
            let file = tree_of(options.open(desk.at("a.pak")).unwrap()).file("a").unwrap();
            let file = file.variant("k").unwrap().unwrap_or(file);
            for (part, level) in ranges(&levels).into_iter().zip(&levels) {
                let [bytes, _] = reads_of(|| assert!(read(&file, part).unwrap()[..] == *level));
                // A kilobyte at each end, and the table.
                assert!(bytes < level.len() as u64 + 4500, "{bytes} for {}", level.len());
            }
        }
    }

    #[test]
    fn the_heads_of_many_files_take_few_reads_in_any_order() {
        let (desk, mut files) = (Desk::new(), Transaction::new());
        let own = |number| ("k", vec![noise(number, 7000), noise(number + 1000, 900)]);
        for number in 0..400 {
            put(&desk, &mut files, &number.to_string(), &[own(number)], Compression::None);
        }
        _ = Packer::new().write_in_order(&files, desk.at("a.pak")).unwrap();
        let tree = desk.tree(&["a.pak"]);
        let found = |number: u64| (number, variant(&tree, &number.to_string(), "k"));
        let mut found: Vec<_> = (0..400).map(found).collect();
        fastrand::Rng::with_seed(1).shuffle(&mut found);
        let [bytes, calls] = reads_of(|| {
            for (number, file) in found {
                assert!(read(&file, file.head().unwrap()).unwrap()[..] == own(number).1[1]);
            }
        });
        assert!(calls < 100 && bytes < 1_200_000, "{calls} calls for {bytes} bytes");
    }
}

#[test]
fn a_source_that_grows_after_its_parts_were_found_is_not_packed() {
    let (desk, tree) = (Desk::new(), Tree::new());
    tree.mount_source(desk.folder("game", &[("a", noise(1, 9000)), ("b", noise(2, 9000))]))
        .unwrap();
    let (mut files, first) = (Transaction::new(), desk.at("game/a"));
    files.copy("a", tree.file("a").unwrap()).copy("b", tree.file("b").unwrap());
    let parts = |file: &File| {
        if file.path().name() == "b" {
            std::fs::write(&first, noise(3, 20_000)).unwrap();
        }
        vec![Part::new(0..5000, false), Part::new(5000..9000, true)]
    };
    let outcome = Packer::new().source_parts(parts).write_in_order(&files, desk.at("a.pak"));
    assert_fails(outcome, ErrorKind::Io, "changed size");
}
