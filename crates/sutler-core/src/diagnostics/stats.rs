//! A snapshot of what a manager holds and has done.

use std::time::Duration;

use crate::cache::AnyKey;
use crate::eviction::MemoryUsage;

/// What a manager holds, and has done since it was built. See [`Manager::stats`](crate::Manager::stats).
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Stats {
    /// The manager's budget.
    pub budget: Option<u64>,
    /// All that counts against it: the assets, their bookkeeping and the slack.
    pub bytes: u64,
    /// The assets' part of that, with memory that several share counted once.
    pub asset_bytes: u64,
    /// The most that `asset_bytes` has been.
    pub peak_asset_bytes: u64,
    /// Memory that the [pool](crate::Pool) keeps from the system, and no buffer uses.
    pub slack_bytes: u64,
    /// Each kind that has been asked for, by name.
    pub kinds: Vec<KindStats>,
    /// How often the game asked for an asset that was in memory. Asking every frame with
    /// [`get`](crate::Manager::get) counts once.
    pub hits: u64,
    /// How often it asked for one that had to be loaded, or was still loading.
    pub misses: u64,
    /// How many assets a budget or the strategy has freed.
    pub evictions: u64,
    /// How many values reloads have replaced.
    pub reloads: u64,
    /// How many assets wait for their turn.
    pub queue_depth: usize,
    /// The time that the game's threads have spent in blocking loads and waits.
    pub blocked_time: Duration,
    /// The longest of those.
    pub longest_block: Duration,
    /// How many prefetched assets were then asked for.
    pub prefetches_used: u64,
    /// How many were freed unused.
    pub prefetches_wasted: u64,
    /// The eight slowest loads, slowest first.
    pub slowest: Vec<SlowLoad>,
}

/// One kind's part of the [`Stats`].
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct KindStats {
    /// The kind's [name](crate::Kind::NAME).
    pub name: &'static str,
    /// Its own budget.
    pub budget: Option<u64>,
    /// In memory, and held, pinned or inserted.
    pub held: MemoryUsage,
    /// In memory, and released.
    pub cached: MemoryUsage,
    /// This kind's memory that other assets count too, as a texture does its bitmap's. Without
    /// it, the kinds add up to [`Stats::asset_bytes`].
    pub shared: MemoryUsage,
    /// How many wait for their turn.
    pub queued: usize,
    /// How many are being made.
    pub loading: usize,
    /// How many failures are remembered.
    pub failed: usize,
    /// Every load so far, also of assets that are gone. Equal content that was in memory already
    /// adds no bytes.
    pub loads: MemoryUsage,
    /// The time of those loads, each without its dependencies.
    pub load_time: Duration,
}

/// One of the [slowest](Stats::slowest) loads.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct SlowLoad {
    /// The asset.
    pub key: AnyKey,
    /// Its size.
    pub bytes: u64,
    /// Its loader's time.
    pub time: Duration,
}
