//! Keys as strings for serde, and the noting of those that a loader deserialises.

use std::cell::RefCell;

use serde_core::{Deserialize, Deserializer, Serialize, Serializer};

use super::{Key, Kind};
use crate::cache::AnyKey;
use crate::error::Result;

thread_local! {
    /// The keys met so far, while a loader listens. Serde passes no context of its own.
    static MET: RefCell<Option<Vec<AnyKey>>> = const { RefCell::new(None) };
}

impl<T> Serialize for Key<T> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self.as_str())
    }
}

impl<'de, T: Kind> Deserialize<'de> for Key<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let key = Self::from(String::deserialize(deserializer)?);
        if !key.is_empty() {
            MET.with_borrow_mut(|met| {
                if let Some(met) = met {
                    met.push(key.clone().into());
                }
            });
        }
        Ok(key)
    }
}

/// Runs `deserialize`, and also returns each key that it made, once.
pub(super) fn keys_in<R>(deserialize: impl FnOnce() -> R) -> (R, Vec<AnyKey>) {
    /// Puts back what an outer loader had met, even after a panic.
    struct Outer(Option<Vec<AnyKey>>);

    impl Drop for Outer {
        fn drop(&mut self) {
            MET.set(self.0.take());
        }
    }

    let _outer = Outer(MET.replace(Some(Vec::new())));
    let (result, mut seen) = (deserialize(), foldhash::HashSet::default());
    (result, MET.take().into_iter().flatten().filter(|key| seen.insert(key.clone())).collect())
}
