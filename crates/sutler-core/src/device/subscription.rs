//! What stays in the manager for an asset that lives on a device, so that reloads reach the device.

use std::sync::{Arc, Mutex};

use crate::cache::ContentId;
use crate::error::{Error, LoadResult};
use crate::plugin::{Context, Info, Key, Kind, vtable};
use crate::runtime::Runtime;
use crate::sync::unpoisoned;

/// A value to upload, with its id if it is deduplicated.
pub(super) type Loaded<T> = (Arc<T>, Option<ContentId>);

/// It consumes the asset, so it is reloaded whenever that would be, in memory or not.
pub(super) struct ReloadSubscription<T> {
    /// The value that it consumed, until a device takes it. This saves loading that again.
    fresh: Mutex<Option<Loaded<T>>>,
}

impl<T> ReloadSubscription<T> {
    pub(super) fn take(&self) -> Option<Loaded<T>> {
        unpoisoned(self.fresh.lock()).take()
    }
}

/// Why the last reload of an asset failed, if it did, whether or not the asset is in main memory.
pub(super) fn reload_error<T: Kind>(runtime: &Runtime, descriptor: &str) -> Option<Error> {
    let kinds = [vtable::<T>(), vtable::<ReloadSubscription<T>>()];
    kinds
        .into_iter()
        .find_map(|kind| Info::new(runtime.cache.find(kind, descriptor)?).reload_error())
}

impl<T: Kind> Kind for ReloadSubscription<T> {
    const NAME: &'static str = "device_object";

    fn load(context: &mut Context<'_>) -> LoadResult<Self> {
        let with_flag = |key: Key<T>, (name, value)| key.with_flag(name, value);
        let key = context.flags().fold(Key::from(context.body()), with_flag);
        let value = context.consume(key)?;
        let content = context.content_id(&value);
        Ok(Self { fresh: Mutex::new(Some((value, content))) })
    }

    /// The value is its own asset's to count, and a device soon takes it.
    fn memory_size(&self) -> usize {
        size_of::<Self>()
    }
}
