//! Entries with cooked variants.

use std::io::{Read, Seek, SeekFrom};

use sutler_vfs::packing::PrecompressedEntry;
use sutler_vfs::*;

use crate::desk::*;

fn pattern(len: usize, seed: u8) -> Vec<u8> {
    (0..len).map(|at| (at / 7) as u8 ^ seed).collect()
}

/// `kept` has its source and variants that straddle blocks, and `dropped` has one variant alone.
fn cooked(desk: &Desk, name: &str, compression: Compression) -> Tree {
    let kept = PrecompressedEntry::new(pattern(300_000, 1).into())
        .variant("a", pattern(270_001, 2))
        .variant("b c", "")
        .variant("d", "four");
    let dropped = PrecompressedEntry::new("source".into()).variant("a", "cooked").without_source();
    let mut files = Transaction::new();
    for (path, precompressed) in [
        ("kept", kept),
        ("dropped", dropped),
        ("plain", PrecompressedEntry::new("as it is".into())),
    ] {
        files.put_precompressed(path, desk.write(path, precompressed.encode(compression).unwrap()));
    }
    _ = Packer::new().write_in_order(&files, desk.at(name)).unwrap();
    tree_of(Store::open(desk.at(name), &OpenOptions::new()).unwrap())
}

#[track_caller]
fn assert_whole(tree: &Tree) {
    let [kept, dropped, plain] = ["kept", "dropped", "plain"].map(|path| tree.file(path).unwrap());
    let variant =
        |file: &File, name| file.variant(name).unwrap().map(|own| own.read().unwrap().to_vec());
    assert_eq!(kept.variants().unwrap(), ["a", "b c", "d"]);
    assert!(
        kept.read().unwrap()[..] == pattern(300_000, 1)
            && variant(&kept, "a") == Some(pattern(270_001, 2))
    );
    assert_eq!(
        ["b c", "d", "e"].map(|name| variant(&kept, name)),
        [Some(vec![]), Some(b"four".into()), None]
    );
    assert_eq!((variant(&dropped, "a").unwrap(), dropped.size().unwrap()), (b"cooked".into(), 6));
    assert_eq!(
        [dropped.read().unwrap_err().kind(), dropped.open().unwrap_err().kind()],
        [ErrorKind::CookedOnly; 2]
    );
    assert_eq!((plain.is_cooked(), &plain.read().unwrap()[..]), (false, &b"as it is"[..]));

    let (mut stream, mut end) = (kept.variant("a").unwrap().unwrap().open().unwrap(), Vec::new());
    stream.seek(SeekFrom::End(-10_000)).and_then(|_| stream.read_to_end(&mut end)).unwrap();
    assert!(end == pattern(270_001, 2)[260_001..], "a stream ends with its variant");
}

#[test]
fn variants_and_sources_come_back_after_compacting_repacking_and_through_a_view() {
    for name in STORES {
        for compression in [Compression::None, Compression::Lz4, Compression::Zstd] {
            let desk = Desk::new();
            let tree = cooked(&desk, name, compression);
            assert_whole(&tree);
            assert_whole(&View::builder(&tree, "all").read("*").build().unwrap().tree());
            _ = Packer::new().write(&tree, desk.at("again.pak")).unwrap();
            drop(tree);
            for name in [name, "again.pak"] {
                let store = Store::open(desk.at(name), &OpenOptions::new()).unwrap();
                store.compact().unwrap();
                assert!(store.verify().problems.is_empty());
                assert_whole(&tree_of(store));
            }
        }
    }
}

#[test]
fn a_rename_keeps_the_variants_and_new_content_drops_them() {
    for name in STORES {
        let desk = Desk::new();
        let tree = cooked(&desk, name, Compression::Lz4);
        let key = tree.mounts()[0].label().to_owned();
        tree.commit(&key, Transaction::new().rename("kept", "moved").put("dropped", "new"))
            .unwrap();
        assert_eq!(tree.file("moved").unwrap().variants().unwrap().len(), 3);
        let new = tree.file("dropped").unwrap();
        assert_eq!((new.is_cooked(), &new.read().unwrap()[..]), (false, &b"new"[..]));
        assert!(
            tree.commit(&key, Transaction::new().set_field("plain", "sutler.cooked", "x")).is_err()
        );
    }
}

#[test]
fn a_damaged_precompressed_entry_is_refused() {
    let desk = Desk::new();
    let good = PrecompressedEntry::new(pattern(5000, 1).into()).encode(Compression::Lz4).unwrap();
    let flipped = [&good[..good.len() - 1], &[!good[good.len() - 1]]].concat();
    for bad in [&good[..good.len() - 1], &good[..10], &flipped] {
        let mut files = Transaction::new();
        let outcome = Packer::new().write_in_order(
            files.put_precompressed("a", desk.write("precompressed", bad)),
            desk.at("a.pak"),
        );
        assert!(outcome.unwrap_err().kind() == ErrorKind::Damaged && !desk.at("a.pak").exists());
    }
}

#[test]
fn an_entrys_digest_follows_a_source_that_is_not_kept() {
    let desk = Desk::new();
    let digests = ["red", "tan", "red"].map(|source| {
        let precompressed =
            PrecompressedEntry::new(source.into()).variant("a", "the same").without_source();
        let precompressed =
            desk.write("precompressed", precompressed.encode(Compression::None).unwrap());
        let mut files = Transaction::new();
        _ = Packer::new()
            .write_in_order(files.put_precompressed("a", precompressed), desk.at("a.pak"))
            .unwrap();
        let tree = tree_of(Store::open(desk.at("a.pak"), &OpenOptions::new()).unwrap());
        tree.file("a").unwrap().entry_digest().unwrap()
    });
    assert!(digests[0] != digests[1] && digests[0] == digests[2]);
}

#[test]
fn a_variant_is_read_whole_wherever_it_lies_among_blocks() {
    const BLOCK: usize = 256 << 10;
    let (desk, mut random) = (Desk::new(), fastrand::Rng::with_seed(1));
    // The long ones are shared between threads.
    let mut lens = [0, 1, BLOCK - 1, BLOCK, BLOCK + 1, 8 * BLOCK, 17 * BLOCK + 5, 24 * BLOCK - 5];
    for name in STORES {
        random.shuffle(&mut lens);
        let parts = lens.map(|len| (len.to_string(), noise(random.u64(..), len)));
        let precompressed = (parts.iter())
            .fold(PrecompressedEntry::new("source".into()), |precompressed, (name, bytes)| {
                precompressed.variant(name, bytes.clone())
            });
        let mut files = Transaction::new();
        files.put_precompressed(
            "a",
            desk.write("a", precompressed.encode(Compression::None).unwrap()),
        );
        _ = Packer::new().write_in_order(&files, desk.at(name)).unwrap();
        let tree = tree_of(Store::open(desk.at(name), &OpenOptions::new()).unwrap());
        let file = tree.file("a").unwrap();
        for (name, bytes) in &parts {
            assert!(
                file.variant(name).unwrap().unwrap().read().unwrap()[..] == bytes[..],
                "{name}"
            );
        }
        assert_eq!(&file.read().unwrap()[..], b"source");
    }
}
