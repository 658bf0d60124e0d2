//! The game's manager as the pages show it, without the assets that it makes for its own use.

use std::borrow::Cow;
use std::ops::Deref;
use std::sync::Arc;

use sutler::monitor::Monitor;
use sutler::settings::FileSettings;
use sutler::vfs::{File, Path};
use sutler::{
    AnyKey, AnyKind, Bitmap, Bytes, Info, Kind, KindStats, Levels, Manager, Settings, Stats,
    Status, Texture,
};

/// A device holds one of these, of the same descriptor, for each asset that it has a copy of.
pub(crate) const DEVICE_OBJECT: &str = "device_object";

/// Keeps the game's manager alive, so it lasts for one request at most.
pub(crate) struct Game {
    manager: Manager,
    pub(crate) monitor: Arc<Monitor>,
}

impl Game {
    /// None if the manager or the inspector has been dropped.
    pub(crate) fn of(monitor: &Arc<Monitor>) -> Option<Self> {
        Some(Self { manager: monitor.manager()?, monitor: monitor.clone() })
    }

    /// What a file is listed as until the game loads it.
    pub(crate) fn default_kind(&self, file: &Path, settings: &Settings) -> &'static str {
        // One that does not ship is no asset, and can still be looked at.
        let kind =
            self.kind_of(file, settings).or_else(|| self.kind_of(file, &Settings::default()));
        match kind.map(AnyKind::name) {
            // That is what games draw, and what import settings are for.
            Some(Bitmap::NAME) if settings.value(file, FileSettings::KIND).is_none() => {
                Texture::NAME
            }
            kind => kind.unwrap_or(Bytes::NAME),
        }
    }

    /// The asset, unless it is unloaded.
    pub(crate) fn live_asset(&self, key: &AnyKey) -> Option<Info> {
        self.find(key).filter(|asset| asset.status() != Status::Unloaded)
    }

    /// The assets that are in memory, on their way or failed. One that lives on only as a part of
    /// another, as a texture's bitmap does, is left out so that its memory counts once.
    pub(crate) fn live_assets(&self) -> Vec<Info> {
        let (mut assets, is_shared) = (self.list(), self.monitor.shared_assets());
        assets.retain(|asset| match asset.status() {
            Status::Unloaded => false,
            Status::Cached if is_shared(asset) => false,
            _ => is_shown(asset.kind()),
        });
        assets
    }

    /// The statistics of the [live assets](Self::live_assets).
    pub(crate) fn live_stats(&self) -> Stats {
        let mut stats = self.stats();
        stats.kinds.retain(|kind| is_shown(kind.name));
        for KindStats { cached, shared, .. } in &mut stats.kinds {
            cached.count = cached.count.saturating_sub(shared.count);
            cached.bytes = cached.bytes.saturating_sub(shared.bytes);
        }
        stats
    }

    /// The file that a descriptor names: its longest start that is one.
    pub(crate) fn file_of(&self, descriptor: &str) -> Option<File> {
        sutler::descriptor::first_files(descriptor).find_map(|file| self.tree().file(file).ok())
    }
}

impl Deref for Game {
    type Target = Manager;

    fn deref(&self) -> &Manager {
        &self.manager
    }
}

/// Whether a descriptor is of only some of an asset's levels, as a device loads them.
pub(crate) fn names_levels(descriptor: &str) -> bool {
    descriptor.ends_with('}') && sutler::descriptor::flag(descriptor, Levels::FLAG).is_some()
}

/// The descriptor of the whole asset.
pub(crate) fn without_levels(descriptor: &str) -> Cow<'_, str> {
    let parts = descriptor.strip_suffix('}').and_then(|text| text.rsplit_once('{'));
    let Some((body, flags)) = parts.filter(|_| names_levels(descriptor)) else {
        return descriptor.into();
    };
    let is_other = |flag: &&str| {
        flag.split_once('=').is_none_or(|(name, _)| !name.trim().eq_ignore_ascii_case(Levels::FLAG))
    };
    let others = flags.split(';').filter(is_other).collect::<Vec<_>>().join(";");
    if others.is_empty() { body.into() } else { format!("{body}{{{others}}}").into() }
}

pub(crate) fn is_shown(kind: &str) -> bool {
    kind != DEVICE_OBJECT
}
