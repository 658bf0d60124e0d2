//! Second copies of assets, which are made from each other and not from the old values.

use std::sync::Arc;

use sutler_vfs::hash::HashMap;

use crate::cache::{AnyKey, Cache, Slot, StableHash, StrongRef};
use crate::sync::{Mutex, unpoisoned};

pub(crate) struct Staging {
    slots: Mutex<HashMap<StableHash, StrongRef>>,
    /// Whether an asset that is in memory, and has no staged copy, is known to be up to date.
    trusts_cache: bool,
}

impl Staging {
    pub(crate) fn new(trusts_cache: bool) -> Arc<Self> {
        Arc::new(Self { slots: Mutex::default(), trusts_cache })
    }

    /// An asset's staged slot, made if need be. The caller must go on to start its load.
    pub(crate) fn stage(&self, cache: &Cache, key: &AnyKey) -> StrongRef {
        let mut slots = unpoisoned(self.slots.lock());
        slots.entry(key.exact_hash()).or_insert_with(|| cache.stage(key)).clone()
    }

    /// The staged slot that a staged load must consume in place of an asset, unless that will do.
    pub(crate) fn substitute(&self, cache: &Cache, key: &AnyKey) -> Option<StrongRef> {
        let will_do = |slot: Arc<Slot>| {
            slot.state.get().is_loaded()
                && (slot.is_inserted() || (self.trusts_cache && slot.record().error().is_none()))
        };
        self.existing(key)
            .or_else(|| (!cache.find_key(key).is_some_and(will_do)).then(|| self.stage(cache, key)))
    }

    pub(super) fn existing(&self, key: &AnyKey) -> Option<StrongRef> {
        unpoisoned(self.slots.lock()).get(&key.exact_hash()).cloned()
    }
}
