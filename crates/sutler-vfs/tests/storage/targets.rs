//! Entries whose variants are for several targets.

use sutler_vfs::packing::{PrecompressedEntry, TARGET_KEY};
use sutler_vfs::*;

use crate::desk::*;

const NAMES: [&str; 6] = ["/folder a/b", "k", "k/bc", "k/bc #a/b", "k/astc", "k/astc #a/b"];

type Variants = Vec<(&'static str, Vec<u8>)>;

/// Writes `whole.pak` with one file, which has some of the variants and perhaps its source.
fn random_entry(desk: &Desk, random: &mut fastrand::Rng) -> (Variants, Option<Vec<u8>>) {
    let mut bytes = || {
        let len = [0, 9, 3000, 270_000][random.usize(..4)];
        random.bool().then(|| vec![random.u8(..); len])
    };
    let mut variants = Vec::from_iter(NAMES.iter().filter_map(|&name| Some((name, bytes()?))));
    variants.insert(0, ("first", vec![1]));
    let source = bytes();
    let mut entry = PrecompressedEntry::new(source.clone().unwrap_or_default().into());
    for (name, bytes) in &variants {
        entry = entry.variant(*name, bytes.clone());
    }
    let entry = if source.is_some() { entry } else { entry.without_source() };
    let mut files = Transaction::new();
    files.put_precompressed("file", desk.write("entry", entry.encode(Compression::Lz4).unwrap()));
    _ = Packer::new().write_in_order(&files, desk.at("whole.pak")).unwrap();
    (variants, source)
}

#[test]
fn a_pack_for_a_target_has_what_a_load_with_that_target_would_read() {
    let (desk, mut random) = (Desk::new(), fastrand::Rng::with_seed(1));
    for _ in 0..30 {
        let (mut variants, source) = random_entry(&desk, &mut random);
        let packer = Packer::new().target("astc");
        _ = packer.write(&tree_of(desk.store("whole.pak")), desk.at("own.pak")).unwrap();
        if variants.iter().any(|(name, _)| name.starts_with("k/astc")) {
            variants.retain(|(name, _)| !name.starts_with("k/bc"));
        }
        let own = desk.store("own.pak");
        assert!(own.verify().problems.is_empty() && own.configuration()[TARGET_KEY] == "astc");
        let file = tree_of(own).file("file").unwrap();
        assert_eq!(file.variants().unwrap(), Vec::from_iter(variants.iter().map(|it| it.0)));
        for (name, bytes) in variants {
            assert!(file.variant(name).unwrap().unwrap().read().unwrap()[..] == bytes, "{name}");
        }
        assert!(file.read().ok().map(|bytes| bytes.to_vec()) == source);
    }
}

#[cfg(feature = "install")]
#[test]
fn sections_cover_an_entry_and_each_has_one_target() {
    let (desk, mut random) = (Desk::new(), fastrand::Rng::with_seed(2));
    for _ in 0..30 {
        let (variants, source) = random_entry(&desk, &mut random);
        let size = |start: &str| -> u64 {
            let own = variants.iter().filter(|(name, _)| name.starts_with(start));
            own.map(|(_, bytes)| bytes.len() as u64).sum()
        };
        let [bc, astc] = ["k/bc", "k/astc"].map(size);
        let source = source.map_or(0, |source| source.len() as u64);
        let (mut wanted, mut end) = (Vec::new(), 0);
        for (target, len) in
            [(None, size("") - bc - astc), (Some("bc"), bc), (Some("astc"), astc), (None, source)]
        {
            wanted.extend((len > 0).then_some((target.map(String::from), end..end + len)));
            end += len;
        }
        let entries = install::Pack::of(&desk.store("whole.pak")).unwrap().entries().unwrap();
        let sections = entries[0].0.sections().into_iter();
        assert_eq!(Vec::from_iter(sections.map(|it| (it.target, it.range))), wanted);
    }
}
