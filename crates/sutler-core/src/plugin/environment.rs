//! What a loader's context needs of its manager.

use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use sutler_vfs::{Path, Tree, Waiter};

use super::Registry;
use super::cooking::{CookOnDemand, OnDemand};
use super::deduplication::ContentTable;
use crate::cache::{AnyKey, Fingerprint, Owner, Slot, StrongRef};
use crate::error::{Error, Result};
use crate::settings::{LiveSettings, Settings};

/// What all of a manager's loads share.
pub(crate) struct Environment {
    pub(crate) tree: Tree,
    pub(crate) registry: Registry,
    pub(crate) live_settings: LiveSettings,
    pub(crate) on_demand: OnDemand,
    pub(super) contents: ContentTable,
    pub(super) is_watching: bool,
    pub(super) is_quiet: bool,
    /// Whether a monitor is attached, which wants loads timed in their parts and devices published.
    pub(crate) is_timed: AtomicBool,
}

/// The part of a manager's configuration that its loads go by.
pub(crate) struct LoadOptions {
    pub(crate) profile: Option<String>,
    pub(crate) cooker: Option<Arc<dyn CookOnDemand>>,
    pub(crate) expects_sources: bool,
    pub(crate) is_watching: bool,
    pub(crate) is_quiet: bool,
}

impl Environment {
    pub(crate) fn new(tree: Tree, registry: Registry, options: LoadOptions) -> Result<Self> {
        let LoadOptions { profile, cooker, expects_sources, is_watching, is_quiet } = options;
        registry.pipelines.check_names()?;
        let asks_for_forms = profile.is_some() && !expects_sources;
        let live_settings = LiveSettings::new(&tree, registry.schema.clone(), profile)?;
        let is_expected = asks_for_forms && live_settings.last_read().profile_needs_a_build();
        let on_demand = OnDemand::new(cooker, is_expected);
        let (contents, is_timed) = Default::default();
        Ok(Self {
            tree,
            registry,
            live_settings,
            on_demand,
            contents,
            is_watching,
            is_quiet,
            is_timed,
        })
    }

    pub(crate) fn of(owner: &dyn Owner) -> &Self {
        owner.environment().downcast_ref().expect("every runtime has an environment")
    }

    /// This may read a file, so never call it under a lock.
    pub(crate) fn settings(&self) -> Arc<Settings> {
        self.live_settings.current(&self.tree)
    }
}

pub(crate) fn setting_fingerprint(settings: &Settings, file: &Path, id: u16) -> Fingerprint {
    Fingerprint::of_setting(id, settings.hash(file, settings.schema().name_of(id)))
}

/// The job that a loader runs in. The slots that it is given are referenced.
pub(crate) trait Host {
    /// Whether it loads a staged copy, which may need [substitutes](Self::substitute).
    fn is_staged(&self) -> bool;

    /// What to consume in place of an asset, if that may be out of date.
    fn substitute(&self, key: &AnyKey) -> Option<StrongRef>;

    /// Starts a dependency.
    fn start(&self, slot: &Arc<Slot>);

    /// Starts a dependency, and waits for it.
    fn wait_for(&self, slot: &Arc<Slot>) -> Result<()>;

    /// Fails if the run should stop.
    fn check(&self) -> Result<()>;

    /// What a slow library wakes the job with.
    fn waiter(&self) -> Arc<dyn Waiter>;

    /// Has the run discarded, and repeated when the job is woken. Returns the error for its loader.
    fn park(&self) -> Error;
}
