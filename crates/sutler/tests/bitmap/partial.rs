//! Loads of only some levels of a DDS or KTX2 file.

#![cfg(all(feature = "texture", feature = "database", feature = "zip"))]

use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::task::Poll;

use fastrand::Rng;
use sutler::settings::GpuFamily;
use sutler::vfs::{
    self, Demand, Entry, Folder, Library, Memory, OpenOptions, Packer, Path, Stream, Tree,
};
use sutler::{Assets, Bitmap, Buffer, ErrorKind, ImageFormat, PixelFormat, Streamable, Texture};
use tempfile::TempDir;

use crate::containers::{dds, dx10, four_cc, ktx2, set, with_descriptor, with_keys};
use crate::{basis, noise};

type Files = [(String, Vec<u8>)];

/// A folder that counts the bytes that are read from it, and the reads.
struct Counting {
    folder: Folder,
    _root: TempDir,
    bytes: AtomicU64,
    reads: AtomicU64,
}

impl Library for Counting {
    fn name(&self) -> &str {
        "counting"
    }

    fn find(&self, path: &Path) -> vfs::Result<Option<Entry>> {
        self.folder.find(path)
    }

    fn list(&self, folder: &Path) -> vfs::Result<Vec<Entry>> {
        self.folder.list(folder)
    }

    fn size(&self, file: &Entry) -> vfs::Result<u64> {
        self.folder.size(file)
    }

    fn stamp(&self, file: &Entry) -> vfs::Result<Option<u64>> {
        self.folder.stamp(file)
    }

    fn open(&self, file: &Entry, demand: &Demand<'_>) -> vfs::Result<Poll<Stream>> {
        self.bytes.fetch_add(self.size(file)?, Relaxed);
        self.reads.fetch_add(1, Relaxed);
        self.folder.open(file, demand)
    }

    fn read_part(
        &self,
        file: &Entry,
        part: Range<u64>,
        demand: &Demand<'_>,
    ) -> vfs::Result<Poll<Buffer>> {
        self.bytes.fetch_add(part.end - part.start, Relaxed);
        self.reads.fetch_add(1, Relaxed);
        self.folder.read_part(file, part, demand)
    }
}

fn folder_of(files: &Files) -> Arc<Counting> {
    let root = tempfile::tempdir().unwrap();
    for (name, content) in files {
        std::fs::write(root.path().join(name), content).unwrap();
    }
    let folder = Folder::open(root.path()).unwrap();
    Arc::new(Counting { folder, _root: root, bytes: 0.into(), reads: 0.into() })
}

fn assets_of(library: impl Library) -> Assets {
    Assets::builder().mount(library).threads(0).build().unwrap()
}

fn zip_of(files: &Files, is_deflated: bool) -> Vec<u8> {
    let (mut zip, mut directory) = (Vec::new(), Vec::new());
    for (name, content) in files {
        let zlib = fdeflate::compress_to_vec(content);
        let stored = if is_deflated { &zlib[2..zlib.len() - 4] } else { content };
        let sizes = [stored.len(), content.len(), name.len()].map(|len| len as u32);
        let fields = [20, u32::from(is_deflated) * 8, 0, crc32fast::hash(content)];
        let mut common = [&fields[..], &sizes]
            .concat()
            .iter()
            .flat_map(|it| it.to_le_bytes())
            .collect::<Vec<_>>();
        // The method has 16 bits, and the time and date 32 together.
        common.drain(6..8);
        let start = (zip.len() as u32).to_le_bytes();
        directory.extend(
            [&b"PK\x01\x02\x14\0"[..], &common, &[0; 10], &start, name.as_bytes()].concat(),
        );
        zip.extend([&b"PK\x03\x04"[..], &common, name.as_bytes(), stored].concat());
    }
    let end =
        [0, files.len() * 0x1_0001, directory.len(), zip.len()].map(|it| (it as u32).to_le_bytes());
    [&zip[..], &directory, b"PK\x05\x06", end.as_flattened(), &[0; 2]].concat()
}

/// A folder, memory, a pack, a database, and a stored and a deflated zip.
fn every_library(files: &Files, room: &TempDir) -> Vec<Arc<dyn Library>> {
    let (memory, tree, at) = (Memory::new("memory"), Tree::new(), |name| room.path().join(name));
    for (name, content) in files {
        memory.insert(name, content.clone()).unwrap();
    }
    tree.mount(memory.clone());
    for name in ["a.pak", "a.db"] {
        _ = Packer::new().write(&tree, at(name)).unwrap();
    }
    std::fs::write(at("stored.zip"), zip_of(files, false)).unwrap();
    std::fs::write(at("deflated.zip"), zip_of(files, true)).unwrap();
    let opened = ["a.pak", "a.db", "stored.zip", "deflated.zip"];
    let opened = opened.map(|name| OpenOptions::new().open(at(name)).unwrap());
    [folder_of(files) as _, Arc::new(memory) as _].into_iter().chain(opened).collect()
}

/// The length of each level of one layer, for blocks of this side and length.
fn level_lens([width, height]: [u32; 2], levels: u32, (side, len): (u32, u32)) -> Vec<usize> {
    let blocks = |pixels: u32, level| (pixels >> level as usize).max(1).div_ceil(side);
    (0..levels).map(|level| (blocks(width, level) * blocks(height, level) * len) as usize).collect()
}

/// Each level is noise or all ones, so that some of a file's levels have alpha and others none.
fn random_level(len: usize, random: &mut Rng) -> Vec<u8> {
    let mut bytes = vec![if random.bool() { 255 } else { 0 }; len];
    if random.u8(..3) > 0 {
        random.fill(&mut bytes);
    }
    bytes
}

fn random_file(random: &mut Rng) -> (&'static str, Vec<u8>) {
    let (layers, is_cube) = (random.u32(1..=2), random.u8(..4) == 0);
    let width = random.u32(1..80);
    let size = [width, if is_cube { width } else { random.u32(1..80) }];
    let most = size[0].max(size[1]).ilog2() + 1;
    let levels = if random.u8(..4) > 0 { most } else { random.u32(1..=most) };
    let faces = if is_cube { 6 } else { 1 };
    if random.bool() {
        // BC1, BC3, BC5, BC7, RGBA8, BGRA8 and RGBA16 as floats.
        let blocks = [(71, (4, 8)), (77, (4, 16)), (83, (4, 16)), (98, (4, 16))];
        let pixels = [(29, (1, 4)), (87, (1, 4)), (10, (1, 8))];
        let (format, block) = random.choice([&blocks[..], &pixels].concat()).unwrap();
        let lens = level_lens(size, levels, block).repeat((layers * faces) as usize);
        let data = Vec::from_iter(lens.into_iter().flat_map(|len| random_level(len, random)));
        if format == 77 && layers * faces == 1 {
            return ("dds", dds(size[0], size[1], levels, &four_cc(b"RXGB"), &data));
        }
        let mut file = dx10(width, levels, format, layers, is_cube, &data);
        set(&mut file, 12, size[1]);
        // The alpha mode.
        set(&mut file, 144, random.u32(..5));
        return ("dds", file);
    }
    // BC1, BC7, ETC2 with alpha, RGB8 and RGBA8.
    let formats = [(133, (4, 8)), (146, (4, 16)), (151, (4, 16)), (23, (1, 3)), (43, (1, 4))];
    let (format, block) = random.choice(formats).unwrap();
    let lens = level_lens(size, levels, block).into_iter();
    let data =
        Vec::from_iter(lens.map(|len| random_level(len * (layers * faces) as usize, random)));
    let data = Vec::from_iter(data.iter().map(Vec::as_slice));
    let mut file = ktx2(format, width, layers, faces, random.choice([0, 2, 3]).unwrap(), &data);
    set(&mut file, 24, size[1]);
    let swizzle = random.choice(["rgba", "rgba", "rgb1", "bgra"]).unwrap();
    let orientation = random.choice(["rd", "rd", "ru"]).unwrap();
    let file = with_keys(file, &[("KTXswizzle", swizzle), ("KTXorientation", orientation)]);
    ("ktx2", with_descriptor(file, [1, 1, u8::from(random.u8(..6) == 0)]))
}

#[track_caller]
fn assert_is_part(part: &Texture, whole: &Texture, skipped: u32, key: &str) {
    let outline = |it: &Texture| (it.format(), it.shape(), it.color_space(), it.sampling());
    assert_eq!(outline(part), outline(whole), "{key}");
    assert_eq!(
        part.level_table().levels(),
        &whole.level_table().levels()[skipped as usize..],
        "{key}"
    );
    for surface in part.surfaces() {
        let level = skipped + part.first_level() + surface.level();
        let original = whole.surface(level, surface.layer()).unwrap();
        assert_eq!(surface.width(), original.width(), "{key}");
        assert!(surface.pixels() == original.pixels(), "level {level} of {key}");
    }
}

#[test]
fn any_levels_are_those_of_a_whole_load_from_every_library() {
    let (mut random, room) = (Rng::with_seed(1), tempfile::tempdir().unwrap());
    let mut files = Vec::from_iter((0..240).map(|_| random_file(&mut random)));
    files.extend(basis::samples().map(|file| ("ktx2", file)));
    let files = files.into_iter().enumerate();
    let files =
        Vec::from_iter(files.map(|(index, (ending, file))| (format!("{index}.{ending}"), file)));
    let managers = Vec::from_iter(every_library(&files, &room).into_iter().map(assets_of));
    for assets in &managers {
        GpuFamily::set_for(assets, &[GpuFamily::Bc]).unwrap();
    }
    for (name, _) in &files {
        let whole = managers[1].load::<Texture>(name).unwrap().snapshot();
        for assets in &managers {
            let start = random.u32(..whole.levels());
            let levels = start..random.u32(start + 1..=whole.levels());
            let key = format!("{name}{{Levels={levels:?}}}");
            let part = assets.load::<Texture>(&key).unwrap().snapshot();
            assert_eq!(part.level_table().loaded(), levels, "{key}");
            assert_is_part(&part, &whole, 0, &key);
        }
        let key = format!("{name}{{MaxSize=16}}");
        let small = managers[0].load::<Texture>(&key).unwrap().snapshot();
        if whole.levels() > 1 {
            assert_is_part(&small, &whole, whole.levels() - small.levels(), &key);
        }
    }
}

/// BC7 of 256×256 with all nine levels, whose coarse ones start at level 3.
fn bc7_lens() -> Vec<usize> {
    level_lens([256; 2], 9, (4, 16))
}

fn bc7_ktx2(scheme: u32) -> Vec<u8> {
    let levels = Vec::from_iter(bc7_lens().into_iter().map(noise));
    ktx2(145, 256, 0, 1, scheme, &Vec::from_iter(levels.iter().map(Vec::as_slice)))
}

#[test]
fn only_the_header_and_the_wanted_levels_are_read() {
    let chain = noise(bc7_lens().iter().sum());
    let cases = [
        ("a.dds", dx10(256, 9, 98, 1, false, &chain), 1),
        ("cube.dds", dx10(256, 9, 98, 1, true, &chain.repeat(6)), 6),
        ("array.DDS", dx10(256, 9, 98, 3, false, &chain.repeat(3)), 3),
        ("plain.ktx2", bc7_ktx2(0), 1),
        ("zstd.ktx2", bc7_ktx2(2), 1),
        ("zlib.ktx2", bc7_ktx2(3), 1),
    ];
    let folder = folder_of(&cases.clone().map(|(name, file, _)| (name.to_owned(), file)));
    let assets = assets_of(folder.clone());
    for (name, file, layers) in cases {
        for (flag, levels) in [("Levels=coarse", 3..9), ("Levels=1..3", 1..3), ("MaxSize=64", 2..9)]
        {
            let texture = assets.load::<Texture>(&format!("{name}{{{flag}}}")).unwrap().snapshot();
            assert_eq!(texture.width(), 256 >> levels.start);
            let stored_len = |level| match name.ends_with("ktx2") {
                true => vfs::ByteReader::new(&file).at(88 + 24 * level).u64().unwrap(),
                false => bc7_lens()[level] as u64 * layers,
            };
            let (wanted, bytes) =
                (levels.map(stored_len).sum::<u64>(), folder.bytes.swap(0, Relaxed));
            assert!(bytes <= wanted + 1024, "{bytes} of {name} for {wanted} with {flag}");
            assert_eq!(folder.reads.swap(0, Relaxed), 1 + layers, "{name} with {flag}");
        }
        assets.load::<Texture>(name).unwrap();
        assert_eq!(folder.bytes.swap(0, Relaxed), file.len() as u64);
        assert_eq!(folder.reads.swap(0, Relaxed), 1);
    }
}

#[test]
fn a_cut_or_damaged_level_of_a_ktx2_fails_only_the_loads_that_want_it() {
    let mut files = Vec::new();
    for scheme in [0, 2, 3] {
        let mut file = bc7_ktx2(scheme);
        files.push((format!("cut-{scheme}.ktx2"), file[..file.len() - 100].to_vec()));
        if scheme > 0 {
            let at = file.len() - 100;
            file[at] ^= 1;
            files.push((format!("damaged-{scheme}.ktx2"), file));
        }
    }
    let room = tempfile::tempdir().unwrap();
    for assets in every_library(&files, &room).into_iter().map(assets_of) {
        for (name, _) in &files {
            let rest =
                assets.load::<Texture>(&format!("{name}{{Levels=1..9}}")).unwrap().snapshot();
            assert_eq!(rest.surface(0, 0).unwrap().pixels()[..], noise(bc7_lens()[1]));
            let error = assets.load::<Texture>(&format!("{name}{{Levels=0..1}}")).unwrap_err();
            assert_eq!((error.kind(), error.file()), (ErrorKind::Invalid, Some(&**name)));
        }
    }
}

#[test]
fn any_damage_gives_some_levels_or_an_error() {
    let mut random = Rng::with_seed(2);
    let damaged = |index| {
        let (ending, mut file) = random_file(&mut random);
        let at = random.usize(..file.len().min(300));
        file[at] = random.u8(..);
        file.truncate(random.usize(..4 * file.len()));
        (format!("{index}.{ending}"), file)
    };
    let files = Vec::from_iter((0..400).map(damaged));
    let builder = Assets::builder().mount(folder_of(&files)).size_limit(1 << 20);
    let assets = builder.threads(0).build().unwrap();
    for (name, _) in &files {
        let (whole, key) = (assets.load::<Bitmap>(name), format!("{name}{{Levels=1..4}}"));
        if let Err(error) = assets.load::<Bitmap>(&key) {
            assert!(whole.is_err() && error.kind() != ErrorKind::Panicked, "{error}");
        }
    }
}

#[test]
fn a_misnamed_file_and_a_format_of_the_game_still_go_by_content() {
    let chain = noise(bc7_lens().iter().sum());
    let files =
        [("a.dds".into(), bc7_ktx2(0)), ("b.dds".into(), dx10(256, 9, 98, 1, false, &chain))];
    let own = ImageFormat::new(
        "own",
        &["dds"],
        |file, _| file.starts_with(b"DDS "),
        |file, _, _| Bitmap::new(1, 1, PixelFormat::Rgba8, file.slice(file.len() - 4..)),
    );
    let builder = Assets::builder().mount(folder_of(&files)).image_format(own);
    let assets = builder.threads(0).build().unwrap();
    assert_eq!(assets.load::<Bitmap>("a.dds{Levels=coarse}").unwrap().read().width(), 32);
    let of_the_game = assets.load::<Bitmap>("b.dds{Levels=coarse}").unwrap().snapshot();
    assert_eq!(of_the_game.pixels()[..], chain[chain.len() - 4..]);
}
