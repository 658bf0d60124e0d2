//! The tree's files, listed once for many searches.

use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use sutler::vfs::hash::HashMap;
use sutler::vfs::{self, File, Mount};

use crate::game::Game;

const MIN_LIFETIME: Duration = Duration::from_secs(1);
/// A listing lasts this many times as long as it took, so that listing costs 2% of a core at most.
const LIFETIME_PER_COST: u32 = 50;
/// After this, it no longer keeps libraries open that the game may have unmounted.
const IDLE_TIMEOUT: Duration = Duration::from_secs(30);

#[derive(Default)]
pub(crate) struct FileIndexCache(Mutex<Option<(Arc<FileIndex>, Instant)>>);

pub(crate) struct FileIndex {
    /// In order of their folded paths.
    pub(crate) files: Vec<IndexedFile>,
    pub(crate) errors: Vec<vfs::Error>,
    pub(crate) mounts: Vec<Mount>,
    /// The report on the libraries, which takes as long to make.
    pub(crate) libraries: OnceLock<serde_json::Value>,
    /// Of each folded path in `files`. It is made only once the game has an asset to look for.
    positions: OnceLock<HashMap<Arc<str>, usize>>,
    settings: u64,
    expiry: Instant,
}

pub(crate) struct IndexedFile {
    pub(crate) file: File,
    pub(crate) folded: Arc<str>,
    pub(crate) kind: &'static str,
    size: OnceLock<Option<u64>>,
}

impl IndexedFile {
    /// A folder asks the disk for each, so only those that are shown or sorted by are asked for.
    pub(crate) fn size(&self) -> Option<u64> {
        *self.size.get_or_init(|| self.file.size().ok())
    }
}

impl FileIndexCache {
    pub(crate) fn current(&self, game: &Game) -> Arc<FileIndex> {
        let mut kept = self.0.lock();
        let last = kept.take().map(|(last, _)| last).filter(|last| last.is_current(game));
        let index = last.unwrap_or_else(|| Arc::new(FileIndex::of(game)));
        *kept = Some((index.clone(), Instant::now()));
        index
    }

    pub(crate) fn forget_if_idle(&self) {
        if let Some(mut kept) = self.0.try_lock() {
            kept.take_if(|(_, used)| used.elapsed() > IDLE_TIMEOUT);
        }
    }
}

impl FileIndex {
    fn of(game: &Game) -> Self {
        let (started, settings, mounts) = (Instant::now(), game.settings(), game.tree().mounts());
        let listed = |file: File| {
            let kind = game.default_kind(file.path(), &settings);
            IndexedFile { folded: file.path().folded().into(), file, kind, size: OnceLock::new() }
        };
        let (mut files, mut errors) = (Vec::new(), Vec::new());
        for file in game.tree().files() {
            match file {
                Ok(file) => files.push(listed(file)),
                Err(error) => errors.push(error),
            }
        }
        files.sort_by(|a, b| a.folded.cmp(&b.folded));
        let expiry = Instant::now() + MIN_LIFETIME.max(started.elapsed() * LIFETIME_PER_COST);
        let settings = settings.fingerprint();
        Self {
            files,
            errors,
            mounts,
            libraries: OnceLock::new(),
            positions: OnceLock::new(),
            settings,
            expiry,
        }
    }

    fn is_current(&self, game: &Game) -> bool {
        Instant::now() < self.expiry
            && self.mounts == game.tree().mounts()
            && self.settings == game.settings().fingerprint()
    }

    pub(crate) fn position(&self, folded: &str) -> Option<usize> {
        let all = || self.files.iter().map(|listed| listed.folded.clone()).zip(0..).collect();
        self.positions.get_or_init(all).get(folded).copied()
    }
}
