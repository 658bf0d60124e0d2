//! TrueType, OpenType, BMFont and distance-field fonts.

mod atlas;
mod bmfont;
mod maker;
mod msdf;
mod scalable;
#[path = "../seeds/mod.rs"]
mod seeds;

use std::sync::Arc;

use sutler::vfs::Memory;
use sutler::{Assets, ErrorKind, Font};

const OPEN_SANS: &[u8] = include_bytes!("../../../../kinds/font/src/default/OpenSans-Regular.ttf");

struct Game {
    assets: Assets,
    files: Memory,
}

impl Game {
    fn new(files: &[(&str, &[u8])]) -> Self {
        seeds::keep(files);
        let memory = Memory::new("game");
        for (path, content) in files {
            memory.insert(path, *content).unwrap();
        }
        let assets = Assets::builder().threads(0).size_limit(64 << 20).mount(memory.clone());
        Self { assets: assets.build().unwrap(), files: memory }
    }

    #[track_caller]
    fn load(&self, descriptor: &str) -> Arc<Font> {
        self.assets.load(descriptor).unwrap().snapshot()
    }

    #[track_caller]
    fn fails(&self, descriptor: &str, kind: ErrorKind, words: &str) {
        let error = self.assets.load::<Font>(descriptor).unwrap_err();
        let found = error.kind();
        assert!(found == kind && error.to_string().contains(words), "{found:?}: {error}");
    }

    /// How many assets of a kind are in memory.
    fn count(&self, kind: &str) -> usize {
        self.assets.list().iter().filter(|info| info.kind() == kind).count()
    }
}

/// Loads and uses cut and scrambled copies of the first file, none of which may panic.
fn survives_damage(files: &[(&str, &[u8])], part: &str, replacements: &[u8], rounds: usize) {
    let ((name, bytes), mut random, mut loaded) = (files[0], fastrand::Rng::with_seed(1), 0);
    for round in 0..rounds {
        let mut damaged = bytes.to_vec();
        match round % 8 {
            0 => damaged.truncate(random.usize(..bytes.len())),
            changes => {
                for _ in 0..changes.div_ceil(3) {
                    damaged[random.usize(..bytes.len())] = *random.choice(replacements).unwrap();
                }
            }
        }
        let game = Game::new(&[&[(name, &*damaged)], &files[1..]].concat());
        match game.assets.load::<Font>(format!("{name}{part}")) {
            Ok(font) => {
                let layout = font.read().layout("ABC\tDEF?\nAB\u{301}");
                assert!(layout.size().iter().all(|side| side.is_finite()), "round {round}");
                let mut edges = layout.quads().iter().flat_map(|quad| quad.uv);
                assert!(edges.all(|edge| (0.0..=1.0).contains(&edge)), "round {round}");
                if round % 256 == 1 {
                    assert!(font.info().facts().get("glyphs").is_some());
                    assert!(font.info().preview().is_some());
                }
                loaded += 1;
            }
            Err(error) => assert_ne!(error.kind(), ErrorKind::Panicked, "round {round}: {error}"),
        }
    }
    assert!(loaded > rounds / 20, "the damage must not all be caught at the start: {loaded}");
}
