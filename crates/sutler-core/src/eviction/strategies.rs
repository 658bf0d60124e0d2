//! The simple strategies. Equal worths go in order of release, so none needs a list of its own.

use std::time::Duration;

use crate::eviction::{Keep, MemoryUsage, Released, Strategy};

/// Evicts what was released longest ago.
#[derive(Clone, Debug, Default)]
pub struct Lru {
    bytes: Option<u64>,
    count: Option<usize>,
}

impl Lru {
    /// Keeps as much as the budget allows.
    pub fn new() -> Self {
        Self::default()
    }

    /// Keeps at most this many bytes of released assets, within the budget.
    #[must_use]
    pub fn max_bytes(self, bytes: u64) -> Self {
        Self { bytes: Some(bytes), ..self }
    }

    /// Keeps at most this many released assets, within the budget.
    #[must_use]
    pub fn max_count(self, count: usize) -> Self {
        Self { count: Some(count), ..self }
    }
}

impl Strategy for Lru {
    fn rate(&mut self, _: &Released) -> Keep {
        Keep::worth(0.0)
    }

    fn exceeds_limit(&self, cached: MemoryUsage) -> bool {
        self.bytes.is_some_and(|max| cached.bytes > max)
            || self.count.is_some_and(|max| cached.count > max)
    }
}

/// Frees an asset some time after its release, or sooner if the budget needs its room.
#[derive(Clone, Debug)]
pub struct Expiry(Duration);

impl Expiry {
    /// Keeps a released asset for this long.
    pub fn after(time: Duration) -> Self {
        Self(time)
    }
}

impl Strategy for Expiry {
    fn rate(&mut self, _: &Released) -> Keep {
        Keep::worth(0.0).at_most(self.0)
    }
}

/// Frees an asset with its last holder, by the next [`update`](crate::Manager::update).
#[derive(Clone, Copy, Debug, Default)]
pub struct FreeOnRelease;

impl Strategy for FreeOnRelease {
    fn rate(&mut self, released: &Released) -> Keep {
        // What was prefetched is yet to have its holder.
        if released.is_prefetched() { Keep::worth(0.0) } else { Keep::NEVER }
    }
}

/// Evicts nothing, even past the budget. Observers are told when that is exceeded.
#[derive(Clone, Copy, Debug, Default)]
pub struct KeepAll;

impl Strategy for KeepAll {
    fn rate(&mut self, _: &Released) -> Keep {
        Keep::ALWAYS
    }
}
