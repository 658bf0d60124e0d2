//! The tree's files, listed once for many searches.

use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant};

use crate::session::Game;
use parking_lot::Mutex;
use sutler::settings::FileSettings;
use sutler::vfs::{self, File, Mount, Path};
use sutler::{AnyKind, Bitmap, Bytes, Info, Kind, KindStats, Settings, Stats, Status, Texture};

const SHORTEST_LIFE: Duration = Duration::from_secs(1);
/// A listing lasts this many times as long as it took, so that listing costs 2% of a core at most.
const LIFE_PER_COST: u32 = 50;
/// After this, it no longer keeps libraries open that the game may have unmounted.
const IDLE_LIFE: Duration = Duration::from_secs(30);

/// Kinds that are a manager's own machinery.
const HIDDEN_KINDS: [&str; 3] = ["errand", "traced", DEVICE_ANCHOR];
/// A device holds one of these, of the same descriptor, for each asset that it has a copy of.
pub(crate) const DEVICE_ANCHOR: &str = "device_object";

#[derive(Default)]
pub(crate) struct Catalogues(Mutex<Option<(Arc<Catalogue>, Instant)>>);

pub(crate) struct Catalogue {
    /// In order of their folded paths.
    pub(crate) files: Vec<Listed>,
    pub(crate) errors: Vec<vfs::Error>,
    pub(crate) mounts: Vec<Mount>,
    /// The report on the libraries, which takes as long to make.
    pub(crate) libraries: OnceLock<serde_json::Value>,
    settings: u128,
    expiry: Instant,
}

pub(crate) struct Listed {
    pub(crate) file: File,
    pub(crate) folded: Box<str>,
    pub(crate) kind: &'static str,
    size: OnceLock<Option<u64>>,
}

impl Listed {
    /// A folder asks the disk for each, so only those that are shown or sorted by are asked for.
    pub(crate) fn size(&self) -> Option<u64> {
        *self.size.get_or_init(|| self.file.size().ok())
    }
}

impl Catalogues {
    pub(crate) fn current(&self, game: &Game) -> Arc<Catalogue> {
        let mut kept = self.0.lock();
        let last = kept.take().map(|(last, _)| last).filter(|last| last.is_current(game));
        let catalogue = last.unwrap_or_else(|| Arc::new(Catalogue::of(game)));
        *kept = Some((catalogue.clone(), Instant::now()));
        catalogue
    }

    pub(crate) fn forget_if_idle(&self) {
        if let Some(mut kept) = self.0.try_lock() {
            kept.take_if(|(_, used)| used.elapsed() > IDLE_LIFE);
        }
    }
}

impl Catalogue {
    fn of(game: &Game) -> Self {
        let (started, settings, mounts) = (Instant::now(), game.settings(), game.tree().mounts());
        let listed = |file: File| {
            let kind = usual_kind(game, file.path(), &settings);
            Listed { folded: file.path().folded().into(), file, kind, size: OnceLock::new() }
        };
        let (mut files, mut errors) = (Vec::new(), Vec::new());
        for file in game.tree().files() {
            match file {
                Ok(file) => files.push(listed(file)),
                Err(error) => errors.push(error),
            }
        }
        files.sort_by(|a, b| a.folded.cmp(&b.folded));
        let expiry = Instant::now() + SHORTEST_LIFE.max(started.elapsed() * LIFE_PER_COST);
        Self {
            files,
            errors,
            mounts,
            libraries: OnceLock::new(),
            settings: settings.fingerprint(),
            expiry,
        }
    }

    fn is_current(&self, game: &Game) -> bool {
        Instant::now() < self.expiry
            && self.mounts == game.tree().mounts()
            && self.settings == game.settings().fingerprint()
    }

    pub(crate) fn position(&self, folded: &str) -> Option<usize> {
        self.files.binary_search_by(|listed| (*listed.folded).cmp(folded)).ok()
    }
}

/// What a file is listed as until the game loads it.
pub(crate) fn usual_kind(game: &Game, file: &Path, settings: &Settings) -> &'static str {
    // One that does not ship is no asset, and can still be looked at.
    let kind = game.kind_of(file, settings).or_else(|| game.kind_of(file, &Settings::default()));
    match kind.map(AnyKind::name) {
        // That is what games draw, and what import settings are for.
        Some(Bitmap::NAME) if settings.value(file, FileSettings::KIND).is_none() => Texture::NAME,
        kind => kind.unwrap_or(Bytes::NAME),
    }
}

/// The game's assets that are in memory, on their way or failed. One that lives on only as a part
/// of another, as a texture's bitmap does, is left out so that its memory counts once.
pub(crate) fn live_assets(game: &Game) -> Vec<Info> {
    let (mut assets, is_shared) = (game.list(), game.monitor.shared_assets());
    assets.retain(|asset| match asset.status() {
        Status::Unloaded => false,
        Status::Cached if is_shared(asset) => false,
        _ => is_shown(asset.kind()),
    });
    assets
}

/// Likewise without what is a part of other assets.
pub(crate) fn stats(game: &Game) -> Stats {
    let mut stats = game.stats();
    stats.kinds.retain(|kind| is_shown(kind.name));
    for KindStats { cached, shared, .. } in &mut stats.kinds {
        cached.count = cached.count.saturating_sub(shared.count);
        cached.bytes = cached.bytes.saturating_sub(shared.bytes);
    }
    stats
}

pub(crate) fn is_shown(kind: &str) -> bool {
    !HIDDEN_KINDS.contains(&kind)
}

/// The file that a descriptor names: its longest start that is one.
pub(crate) fn file_of(game: &Game, descriptor: &str) -> Option<File> {
    sutler::first_files(descriptor).find_map(|file| game.tree().file(file).ok())
}
