//! Gets an asset to look at. One that the game lacks is loaded by a manager of the inspector's own,
//! one at a time, so that looking changes nothing that the page measures.

use std::sync::Arc;
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use sutler::__inspector::Probed;
use sutler::vfs::Path;
use sutler::{AnyKey, Assets, Group, Info, Key, Kind, Ldtk, Pool, Result, Status, ldtk};

use crate::catalogue;
use crate::routes::Call;
use crate::settings::exact_glob;

/// Long enough for a page to fetch all that it shows of one asset.
const LIFE: Duration = Duration::from_secs(3);

#[derive(Default)]
pub(crate) struct Workbench(Mutex<Option<Borrowed>>);

struct Borrowed {
    key: AnyKey,
    stamp: String,
    since: Instant,
    viewed: Arc<Viewed>,
}

pub(super) struct Viewed {
    pub(super) info: Info,
    key: AnyKey,
    _hold: Option<Group>,
    manager: Probed,
}

impl Viewed {
    pub(super) fn value<T: Kind>(&self) -> Option<Arc<T>> {
        self.manager.value(&self.key)
    }
}

impl Workbench {
    pub(super) fn view(&self, call: &Call<'_>, key: &AnyKey) -> Result<Arc<Viewed>> {
        let (game, shown) = (&call.game, key_to_show(key));
        let is_in_memory = |asset: &Info| matches!(asset.status(), Status::Loaded | Status::Cached);
        if let Some(info) = game.info(&shown).filter(is_in_memory) {
            let manager = Probed(game.0.clone());
            return Ok(Arc::new(Viewed { info, key: shown, _hold: None, manager }));
        }
        let file = catalogue::file_of(game, key.as_str());
        let (rules, live) = (game.0.rules().fingerprint(), game.info(key));
        let stamp = catalogue::stamp(call, rules, file.as_ref(), live.as_ref());
        let mut borrowed = self.0.lock();
        if let Some(same) =
            borrowed.as_ref().filter(|last| last.key == shown && last.stamp == stamp)
        {
            return Ok(same.viewed.clone());
        }
        *borrowed = None;
        let viewed = Arc::new(load(call, &shown, file.as_ref().map(|file| file.path()))?);
        *borrowed =
            Some(Borrowed { key: shown, stamp, since: Instant::now(), viewed: viewed.clone() });
        Ok(viewed)
    }

    pub(crate) fn clear_if_old(&self) {
        if let Some(mut borrowed) = self.0.try_lock() {
            borrowed.take_if(|borrowed| borrowed.since.elapsed() > LIFE);
        }
    }
}

/// An LDtk project loads its levels on demand, and its picture needs them.
fn key_to_show(key: &AnyKey) -> AnyKey {
    let descriptor = key.as_str();
    match key.kind() {
        Ldtk::NAME if descriptor.to_lowercase().contains(".ldtk#") => {
            Key::<ldtk::Level>::from(descriptor).into()
        }
        Ldtk::NAME => Key::<Ldtk>::from(descriptor).with_flag("AllLevels", "").into(),
        _ => key.clone(),
    }
}

fn load(call: &Call<'_>, key: &AnyKey, file: Option<&Path>) -> Result<Viewed> {
    let tree = call.game.0.files().copy_with_pool(Pool::new());
    let assets = (call.session.kinds)(Assets::builder().files(tree)).threads(0).build()?;
    // The game may have a profile, or settings from its code.
    if let Some(file) = file {
        let (wanted, own) = (call.game.0.rules(), assets.rules());
        for key in wanted.all(file).into_keys().chain(own.all(file).into_keys()) {
            if wanted.get(file, key) != own.get(file, key) {
                _ = assets.set_setting(
                    &exact_glob(file),
                    key,
                    wanted.get(file, key).unwrap_or("default"),
                );
            }
        }
    }
    let group = assets.group([key.clone()]);
    group.wait()?;
    let info = group.members().remove(0);
    Ok(Viewed { info, key: key.clone(), _hold: Some(group), manager: Probed(assets) })
}
