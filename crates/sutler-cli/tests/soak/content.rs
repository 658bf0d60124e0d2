//! Files that say what they are, so that any byte out of place shows.

use std::collections::HashMap;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{LazyLock, Mutex};

use fastrand::Rng;

/// The folders, each from another sort of library or writer.
pub(crate) const AREAS: [&str; 7] =
    ["saved", "rough", "patched", "pack", "database", "install", "remote"];
pub(crate) const FILES_IN_AN_AREA: usize = 24;

static NOISE: LazyLock<Vec<u8>> = LazyLock::new(|| {
    let mut noise = vec![0; 4 << 20];
    Rng::with_seed(0).fill(&mut noise);
    noise
});

pub(crate) fn path(area: &str, number: usize) -> String {
    format!("{area}/{}/{number}.leaf", number % 3)
}

/// Whether a descriptor names a file that is at times missing or half written.
pub(crate) fn is_rough(descriptor: &str) -> bool {
    descriptor.contains("rough/")
}

/// One version of one file.
#[derive(Clone, Debug, Hash, PartialEq)]
pub(crate) struct Stamp {
    pub(crate) path: String,
    generation: u64,
}

impl Stamp {
    pub(crate) fn new(path: String) -> Self {
        static GENERATIONS: AtomicU64 = AtomicU64::new(0);
        Self { path, generation: GENERATIONS.fetch_add(1, Relaxed) }
    }

    /// None unless the bytes are all of a file, and no more.
    pub(crate) fn of(bytes: &[u8]) -> Option<Self> {
        let (line, body) = bytes.split_at(bytes.iter().position(|&byte| byte == b'\n')?);
        let (path, generation) = str::from_utf8(line).ok()?.split_once(' ')?;
        let stamp = Self { path: path.into(), generation: generation.parse().ok()? };
        (body[1..] == *stamp.body()).then_some(stamp)
    }

    pub(crate) fn bytes(&self) -> Vec<u8> {
        [format!("{} {}\n", self.path, self.generation).as_bytes(), self.body()].concat()
    }

    /// From a few bytes to several blocks.
    fn body(&self) -> &'static [u8] {
        let mut hasher = DefaultHasher::new();
        self.hash(&mut hasher);
        let mut rng = Rng::with_seed(hasher.finish());
        let most = 1 << rng.u32(6..=20);
        &NOISE[rng.usize(..NOISE.len() - most)..][..rng.usize(1..most)]
    }
}

/// What each path has in the merged tree, whenever no writer is at work.
#[derive(Default)]
pub(crate) struct Truth(Mutex<HashMap<String, Stamp>>);

impl Truth {
    pub(crate) fn set(&self, stamps: &[Stamp]) {
        self.0
            .lock()
            .unwrap()
            .extend(stamps.iter().map(|stamp| (stamp.path.clone(), stamp.clone())));
    }

    pub(crate) fn has(&self, stamp: &Stamp) -> bool {
        self.0.lock().unwrap()[&stamp.path] == *stamp
    }
}
