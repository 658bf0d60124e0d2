//! A value that many threads read and that is seldom replaced.
//!
//! Each thread reads through one of several shards, so that readers seldom write to the same
//! memory. `arc-swap` lists its readers in a static, of which a game's dynamic library has another,
//! and so would free a value that the library is reading.

use std::ops::Deref;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, PoisonError, RwLock};

pub(crate) struct Swap<T, const SHARDS: usize = 8>([Padded<RwLock<Guard<T>>>; SHARDS]);

/// The value as it was when it was loaded. Each shard has its own count of these.
pub(crate) struct Guard<T>(Arc<Padded<Arc<T>>>);

#[repr(align(64))]
struct Padded<T>(T);

impl<T, const SHARDS: usize> Swap<T, SHARDS> {
    pub(crate) fn new(value: impl Into<Arc<T>>) -> Self {
        let value = value.into();
        Self(std::array::from_fn(|_| Padded(RwLock::new(Guard::new(value.clone())))))
    }

    pub(crate) fn load(&self) -> Guard<T> {
        static THREADS: AtomicUsize = AtomicUsize::new(0);
        thread_local!(static NUMBER: usize = THREADS.fetch_add(1, Ordering::Relaxed));

        let shard = &self.0[NUMBER.try_with(|number| *number).unwrap_or(0) % SHARDS].0;
        Guard(shard.read().unwrap_or_else(PoisonError::into_inner).0.clone())
    }

    pub(crate) fn load_full(&self) -> Arc<T> {
        Arc::clone(&self.load())
    }

    /// Returns the old value.
    pub(crate) fn store(&self, value: impl Into<Arc<T>>) -> Arc<T> {
        self.store_if(|_| true, value)
    }

    /// Replaces a value that passes a test, for all threads at once. Returns the one from before.
    pub(crate) fn store_if(
        &self,
        test: impl FnOnce(&T) -> bool,
        value: impl Into<Arc<T>>,
    ) -> Arc<T> {
        let value = value.into();
        let mut shards =
            self.0.each_ref().map(|shard| shard.0.write().unwrap_or_else(PoisonError::into_inner));
        // With this, the old value is not dropped under the locks.
        let old = Arc::clone(&shards[0]);
        if test(&old) {
            for shard in &mut shards {
                **shard = Guard::new(value.clone());
            }
        }
        old
    }
}

impl<T: Default, const SHARDS: usize> Default for Swap<T, SHARDS> {
    fn default() -> Self {
        Self::new(T::default())
    }
}

impl<T> Guard<T> {
    pub(crate) fn new(value: Arc<T>) -> Self {
        Self(Arc::new(Padded(value)))
    }
}

impl<T> Deref for Guard<T> {
    type Target = Arc<T>;

    fn deref(&self) -> &Arc<T> {
        &self.0.0
    }
}
