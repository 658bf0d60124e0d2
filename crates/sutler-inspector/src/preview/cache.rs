//! Gets an asset to look at. One that the game lacks is loaded by a manager of the inspector's own,
//! one at a time, so that looking changes nothing that the page measures.

use std::sync::Arc;
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use sutler::settings::BitmapSettings;
use sutler::vfs::Path;
use sutler::{AnyAsset, AnyKey, Assets, Info, Kind, Ldtk, Pool, Relation, Result, Status};

use crate::routes::Call;
use crate::settings::exact_glob;
use crate::stamp::stamper;

/// Long enough for a page to fetch all that it shows of one asset.
const LIFETIME: Duration = Duration::from_secs(3);
const MAX_HOLDERS_TRIED: usize = 4;

#[derive(Default)]
pub(crate) struct PreviewCache(Mutex<Option<CachedPreview>>);

/// Which version of an asset to look at.
#[derive(PartialEq)]
pub(super) enum Version {
    /// The game's own if it has one, and else that from the source.
    Game,
    Source,
    /// What a build makes of it, for a GPU that takes only the formats of `target`.
    Shipped {
        profile: String,
        target: Option<String>,
    },
}

struct CachedPreview {
    key: AnyKey,
    version: Version,
    stamp: String,
    since: Instant,
    asset: Arc<PreviewAsset>,
}

pub(super) struct PreviewAsset {
    pub(super) info: Info,
    /// The asset and its manager, if the game does not have it.
    own: Option<(AnyAsset, Assets)>,
}

impl PreviewAsset {
    pub(super) fn value<T: Kind>(&self) -> Option<Arc<T>> {
        self.info.snapshot()?.downcast().ok()
    }

    /// With all that it needs. That is only known of one that was loaded apart from the game.
    pub(super) fn whole_size(&self) -> Option<u64> {
        self.own.as_ref().map(|(_, assets)| assets.stats().asset_bytes)
    }
}

impl PreviewCache {
    pub(super) fn view(
        &self,
        call: &Call<'_>,
        key: &AnyKey,
        version: Version,
    ) -> Result<Arc<PreviewAsset>> {
        let (game, shown) = (&call.game, Ldtk::with_levels(key.clone()));
        let is_in_memory = |asset: &Info| matches!(asset.status(), Status::Loaded | Status::Cached);
        if version == Version::Game
            && let Some(info) = game.find(&shown).filter(is_in_memory)
        {
            return Ok(Arc::new(PreviewAsset { info, own: None }));
        }
        let file = game.file_of(key.as_str());
        let mut stamp = stamper(call)(key.kind(), file.as_ref(), game.find(key).as_ref());
        if let (Version::Shipped { profile, .. }, Some(cooker), Some(file)) =
            (&version, game.monitor.cooker(), &file)
        {
            // Before the lock is taken, so that other previews do not wait for the cooking.
            stamp += &cooker.cook(game.tree(), file.path(), profile)?.stamp.to_string();
        }
        let mut cached = self.0.lock();
        if let Some(same) = &*cached
            && (&same.key, &same.version, &same.stamp) == (&shown, &version, &stamp)
        {
            return Ok(same.asset.clone());
        }
        *cached = None;
        let asset = Arc::new(load(call, &shown, file.as_ref().map(|file| file.path()), &version)?);
        let since = Instant::now();
        *cached = Some(CachedPreview { key: shown, version, stamp, since, asset: asset.clone() });
        Ok(asset)
    }

    pub(crate) fn clear_if_old(&self) {
        if let Some(mut cached) = self.0.try_lock() {
            cached.take_if(|cached| cached.since.elapsed() > LIFETIME);
        }
    }
}

/// The first failure among the game's assets that hold one of a file, if they were loaded now.
/// A reload does not reach those, so the game would only meet it later.
pub(crate) fn failure_of_holders(call: &Call<'_>, file: &Path) -> Option<(AnyKey, sutler::Error)> {
    let is_of_file =
        |key: &AnyKey| call.game.find(key).is_some_and(|it| it.path().as_ref() == Some(file));
    let holders = call.game.live_assets().into_iter().filter(|asset| {
        (asset.dependencies().iter())
            .any(|edge| edge.relation() == Relation::Holds && is_of_file(edge.key()))
    });
    holders.map(|holder| holder.key()).take(MAX_HOLDERS_TRIED).find_map(|key| {
        load(call, &key, Some(file), &Version::Game).err().map(|error| (key, error))
    })
}

fn load(
    call: &Call<'_>,
    key: &AnyKey,
    file: Option<&Path>,
    version: &Version,
) -> Result<PreviewAsset> {
    let tree = call.game.tree().copy_with_pool(Pool::with_limit(call.game.tree().pool().limit()));
    let mut builder = (call.session.kinds)(Assets::builder().tree(tree)).threads(0).sources_only();
    if let (Version::Shipped { profile, .. }, Some(cooker)) = (version, call.game.monitor.cooker())
    {
        builder = builder.profile(profile).cook_on_demand(cooker);
    }
    let assets = builder.build()?;
    if let Version::Shipped { target: Some(target), .. } = version {
        assets.set_project_setting(BitmapSettings::DEVICE_FORMATS.name(), target)?;
    }
    // The game may have a profile, or settings from its code.
    if let Some(file) = file.filter(|_| *version == Version::Game) {
        let (wanted, own) = (call.game.settings(), assets.settings());
        for key in wanted.all(file).into_keys().chain(own.all(file).into_keys()) {
            if wanted.get(file, key) != own.get(file, key) {
                let value = wanted.get(file, key).unwrap_or("default");
                _ = assets.set_setting(&exact_glob(file), key, value);
            }
        }
    }
    let asset = assets.load_any(key)?;
    Ok(PreviewAsset { info: asset.info(), own: Some((asset, assets)) })
}
