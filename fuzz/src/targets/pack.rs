//! Packs. An input is a pack without the padding and the second copy of its header, and its
//! checksums, keys and hashes are worked out again as `docs/pack-format.md` says.

use std::fs;
use std::ops::Range;

use sutler::vfs::packing::PrecompressedEntry;
use sutler::vfs::{Compression, Library, OpenOptions, Packer, Path, Store, Transaction};
use xxhash_rust::xxh3::xxh3_64;

use super::{libraries, project};

const START: usize = 1024;
/// Of a header, its fields and two bytes of switches for the harness.
const KEPT: usize = 64;
const ROOT: usize = 40;
const PLACE: usize = 22;
const KEEPS_KEYS: usize = 62;
const EDITS: usize = 63;

pub(super) fn seeds(_: &[Vec<u8>]) -> Vec<Vec<u8>> {
    let folder = tempfile::tempdir().unwrap();
    let [precompressed, file] = ["precompressed", "a.pak"].map(|name| folder.path().join(name));
    let cooked = PrecompressedEntry::new(b"source"[..].into()).variant("bitmap", &b"pixels"[..]);
    fs::write(&precompressed, cooked.encode(Compression::None).unwrap()).unwrap();
    let mut lists = [(); 4].map(|()| Transaction::new());
    lists[0].put("a.txt", "la ".repeat(300)).set_field("a.txt", "mood", "calm");
    lists[1].put_precompressed("a.png", precompressed).configure("protect", "*.png");
    lists[2].put("long", "la ".repeat(100_000));
    lists[3].set_version(2).put("a/b/c", "c").put("a/empty", "").put_deletion("old");

    let mut packs = Vec::from([1, 2].map(|version| {
        project::read(&format!("crates/sutler-vfs/tests/storage/version-{version}/plain.pak"))
    }));
    for (list, compression) in
        lists.iter().zip([Compression::Lz4, Compression::Zstd].iter().cycle())
    {
        _ = Packer::new().compression(*compression).write_in_order(list, &file).unwrap();
        packs.push(fs::read(&file).unwrap());
    }
    let seeds = |pack: &Vec<u8>| {
        [[0, 0], [1, 0], [0, 1]]
            .map(|switches| [&pack[..KEEPS_KEYS], &switches, &pack[START..]].concat())
    };
    packs.iter().flat_map(seeds).collect()
}

pub(super) fn run(input: &[u8]) -> bool {
    let Some((header, rest)) = input.split_at_checked(KEPT) else { return false };
    let (pack, options) = (seal(header, rest), OpenOptions::new().threads(1));
    if header[EDITS] % 8 == 1 {
        _ = edit(&pack, &options);
    }
    Store::from_bytes("a.pak", pack, &options).is_ok_and(libraries::exercise)
}

fn edit(pack: &[u8], options: &OpenOptions) -> sutler::vfs::Result<()> {
    let folder = tempfile::tempdir()?;
    let file = folder.path().join("a.pak");
    fs::write(&file, pack)?;
    let store = Store::open(file, options)?;
    _ = store.commit(Transaction::new().put("a/new", "new").put_deletion("a.txt"));
    _ = store.commit(Transaction::new().remove("a/new"));
    store.compact()
}

fn seal(header: &[u8], rest: &[u8]) -> Vec<u8> {
    let bytes = [header, &[0; START - KEPT], rest].concat();
    let mut pack = Pack { bytes, mends_keys: header[KEEPS_KEYS].is_multiple_of(2), fuel: 256 };
    pack.root();
    let sum = xxh3_64(&pack.bytes[..504]);
    pack.put(504, &sum.to_le_bytes());
    pack.bytes.copy_within(..512, 512);
    pack.bytes
}

/// Each step gives up where the input makes no sense, and leaves that to the reader.
struct Pack {
    bytes: Vec<u8>,
    mends_keys: bool,
    /// Nodes can name each other many times over.
    fuel: usize,
}

impl Pack {
    fn number(&self, at: usize) -> Option<usize> {
        Some(u32::from_le_bytes(*self.bytes.get(at..)?.first_chunk()?) as usize)
    }

    fn put(&mut self, at: usize, bytes: &[u8]) -> Option<()> {
        self.bytes.get_mut(at..at + bytes.len())?.copy_from_slice(bytes);
        Some(())
    }

    fn chunk(&self, place: usize) -> Option<Range<usize>> {
        let start = self.number(place)?;
        Some(start..start + self.number(place + 8)?).filter(|chunk| chunk.end <= self.bytes.len())
    }

    fn sum(&mut self, place: usize) -> Option<()> {
        let sum = xxh3_64(&self.bytes[self.chunk(place)?]);
        self.put(place + 12, &sum.to_le_bytes())
    }

    /// For a node or a root, which is stored twice.
    fn sum_and_copy(&mut self, place: usize) -> Option<()> {
        self.sum(place)?;
        let chunk = self.chunk(place)?;
        let copy = self.bytes[chunk.clone()].to_vec();
        self.put(chunk.end, &copy)
    }

    fn root(&mut self) -> Option<()> {
        let root = self.chunk(ROOT)?.start;
        if let Some((_, hash)) = self.node(root, 3) {
            self.put(root + 136, &hash);
        }
        self.sum_and_copy(root);
        self.sum_and_copy(ROOT)
    }

    /// Gives its last key and its hash.
    fn node(&mut self, place: usize, level: u8) -> Option<(u128, [u8; 32])> {
        let node = self.chunk(place)?;
        let len = self.number(node.start).filter(|len| 4 + len * (PLACE + 20) <= node.len())?;
        let keys = node.start + 4 + len * PLACE;
        let (ends, bodies) = (keys + len * 16, keys + len * 20);
        let (mut body, mut last) = (bodies, 0);
        for item in 0..len {
            self.fuel = self.fuel.checked_sub(1)?;
            let place = node.start + 4 + item * PLACE;
            let key = if level == 0 {
                self.content(place, body);
                self.key(body)
            } else {
                let child = self.node(place, level - 1);
                self.sum_and_copy(place);
                child.and_then(|(key, hash)| self.put(body, &hash).map(|()| key))
            };
            if let Some(key) = key.filter(|_| self.mends_keys) {
                self.put(keys + item * 16, &key.to_le_bytes());
                last = key;
            }
            body = bodies + self.number(ends + item * 4)?;
        }
        let parts = [&[level], &self.bytes[node.start..][..4], &self.bytes[keys..node.end]];
        Some((last, blake3::hash(&parts.concat()).into()))
    }

    fn key(&self, record: usize) -> Option<u128> {
        let text = self.bytes.get(record + 53..)?.get(..self.number(record + 49)?)?;
        let path = Path::new(str::from_utf8(text).ok()?).ok()?;
        let folded = path.folded();
        let folder = folded.rsplit_once('/').unwrap_or_default().0;
        let own = format!("{folded}{}", if self.bytes[record] == 2 { "/" } else { "" });
        Some(u128::from(xxh3_64(folder.as_bytes())) << 64 | u128::from(xxh3_64(own.as_bytes())))
    }

    fn content(&mut self, place: usize, record: usize) -> Option<()> {
        let is_table = self.number(record + 9)? > 1 << (self.bytes[place + 21] & 0x7f).min(30);
        if is_table {
            self.chunk(place)?.step_by(PLACE + 32).take(16).for_each(|block| _ = self.sum(block));
        }
        self.sum(place)
    }
}
