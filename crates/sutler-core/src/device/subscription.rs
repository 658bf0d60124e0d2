//! What stays in the manager for an asset that lives on a device, so that reloads reach the device.

use std::sync::{Arc, Mutex};

use super::version::Version;
use crate::cache::ContentId;
use crate::error::LoadResult;
use crate::plugin::{AnyKind, Asset, Context, Key, Kind, Levels};
use crate::priority::Priority;
use crate::request::Request;
use crate::runtime::Runtime;
use crate::sync::unpoisoned;

/// A value to upload, with its id if it is deduplicated.
pub(super) type Loaded<T> = (Arc<T>, Option<ContentId>);

/// It consumes the asset, so it is reloaded whenever that would be, in memory or not.
pub(super) struct ReloadSubscription<T> {
    /// The value that it consumed, until a device takes it. This saves loading that again.
    fresh: Mutex<Option<Loaded<T>>>,
}

/// A subscription's value, with all that it was made from.
pub(super) struct Taken<T> {
    pub(super) value: Arc<T>,
    pub(super) content: Option<ContentId>,
    pub(super) version: Version,
}

impl<T: Kind> Taken<T> {
    pub(super) fn from(subscription: &Asset<ReloadSubscription<T>>) -> Option<Self> {
        let (value, content) = subscription.read().take()?;
        let version = Version::of(subscription.slot.record().listed_inputs());
        Some(Self { value, content, version })
    }
}

impl<T: Kind> ReloadSubscription<T> {
    /// Loads one for the caller alone. It hears of no reload, and is freed once it is released.
    pub(super) fn request_own(
        runtime: &Runtime,
        descriptor: &str,
        priority: Priority,
    ) -> Request<Self> {
        let slot = runtime.cache.stage(&AnyKind::of::<Self>().key(descriptor));
        Request::new(slot.downcast_cell().expect("a slot is of its key's kind"), priority)
    }

    pub(super) fn take(&self) -> Option<Loaded<T>> {
        unpoisoned(self.fresh.lock()).take()
    }
}

impl<T: Kind> Kind for ReloadSubscription<T> {
    const NAME: &'static str = "device_object";

    fn load(context: &mut Context<'_>) -> LoadResult<Self> {
        let with_flag = |key: Key<T>, (name, value)| key.with_flag(name, value);
        let value = if context.flag(Levels::FLAG).is_some() {
            // Only a device wants these, so they need no job and no place in the cache. As the
            // error then reads as the asset's own, it is left for the device to log.
            _ = context.flags();
            context.consume_uncached(context.text(), &[])?
        } else {
            context.consume(context.flags().fold(Key::from(context.body()), with_flag))?
        };
        let content = context.content_id(&value);
        Ok(Self { fresh: Mutex::new(Some((value, content))) })
    }

    /// The value is its own asset's to count, and a device soon takes it.
    fn memory_size(&self) -> usize {
        size_of::<Self>()
    }
}
