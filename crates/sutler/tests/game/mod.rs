//! A game in memory, for the tests of several kinds.

#[path = "../seeds/mod.rs"]
mod seeds;

use std::sync::Arc;

use sutler::vfs::Memory;
use sutler::{Assets, ErrorKind, Kind};

pub(crate) struct Game {
    pub(crate) assets: Assets,
    pub(crate) files: Memory,
}

impl Game {
    /// It has a white `art/sheet.png` of 40×20, beside these.
    pub(crate) fn new(files: &[(&str, impl AsRef<[u8]>)]) -> Self {
        seeds::keep(files);
        let memory = Memory::new("game");
        memory.insert("art/sheet.png", white_png(40, 20)).unwrap();
        files.iter().for_each(|(path, content)| memory.insert(path, content.as_ref()).unwrap());
        let assets = Assets::builder().threads(0).size_limit(64 << 20).mount(memory.clone());
        Self { assets: assets.build().unwrap(), files: memory }
    }

    #[track_caller]
    pub(crate) fn load<T: Kind>(&self, descriptor: &str) -> Arc<T> {
        self.assets.load(descriptor).unwrap().snapshot()
    }

    #[track_caller]
    pub(crate) fn fails<T: Kind>(&self, descriptor: &str, kind: ErrorKind, words: &str) {
        let error = self.assets.load::<T>(descriptor).unwrap_err();
        assert!(
            error.kind() == kind && error.to_string().contains(words),
            "{:?}: {error}",
            error.kind()
        );
    }
}

pub(crate) fn white_png(width: u32, height: u32) -> Vec<u8> {
    let mut bytes = Vec::new();
    let mut writer = png::Encoder::new(&mut bytes, width, height).write_header().unwrap();
    writer.write_image_data(&vec![255; (width * height) as usize]).unwrap();
    writer.finish().unwrap();
    bytes
}

/// As Notepad's "Unicode" saves it.
pub(crate) fn saved_on_windows(text: &str) -> Vec<u8> {
    format!("\u{feff}{}", text.replace('\n', " \r\n"))
        .encode_utf16()
        .flat_map(u16::to_le_bytes)
        .collect()
}

/// Loads, describes and draws cut and scrambled copies of a file, none of which may panic.
pub(crate) fn survives_damage<T: Kind>(name: &str, part: &str, bytes: &[u8], replacements: &[u8]) {
    let (mut random, mut loaded) = (fastrand::Rng::with_seed(1), 0);
    for round in 0..1500 {
        let mut damaged = bytes.to_vec();
        match round % 8 {
            0 => damaged.truncate(random.usize(..bytes.len())),
            _ => damaged[random.usize(..bytes.len())] = *random.choice(replacements).unwrap(),
        }
        match Game::new(&[(name, damaged)]).assets.load::<T>(format!("{name}{part}")) {
            Ok(asset) if round % 128 == 1 => _ = asset.info().preview(),
            Ok(asset) if round % 8 == 2 => _ = asset.info().facts(),
            Ok(_) => loaded += 1,
            Err(error) => assert_ne!(error.kind(), ErrorKind::Panicked, "round {round}: {error}"),
        }
    }
    assert!(loaded > 20, "the damage must not all be caught at the start: {loaded}");
}
