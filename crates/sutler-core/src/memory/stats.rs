//! A snapshot of what a manager holds and has done.

use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use crate::plugin::kind::Class;
use crate::runtime::Runtime;

/// A number of assets, and their bytes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Amount {
    /// How many.
    pub count: usize,
    /// The sum of their [sizes](crate::Kind::memory_size).
    pub bytes: u64,
}

impl Amount {
    pub(super) fn add(&mut self, bytes: u64) {
        self.count += 1;
        self.bytes += bytes;
    }

    pub(super) fn remove(&mut self, bytes: u64) {
        self.count -= 1;
        self.bytes -= bytes;
    }
}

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
    pub held: Amount,
    /// In memory, and released.
    pub cached: Amount,
    /// This kind's memory that other assets count too, as a texture does its bitmap's. Without
    /// it, the kinds add up to [`Stats::asset_bytes`].
    pub shared: Amount,
    /// How many wait for their turn.
    pub queued: usize,
    /// How many are being made.
    pub loading: usize,
    /// How many failures are remembered.
    pub failed: usize,
    /// Every load so far, also of assets that are gone.
    pub loads: Amount,
    /// The time of those loads, each without its dependencies.
    pub load_time: Duration,
}

/// One of the [slowest](Stats::slowest) loads.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct SlowLoad {
    /// The asset.
    pub key: crate::AnyKey,
    /// Its size.
    pub bytes: u64,
    /// Its loader's time.
    pub time: Duration,
}

impl Stats {
    pub(crate) fn count_block(&mut self, time: Duration) {
        self.blocked_time += time;
        self.longest_block = self.longest_block.max(time);
    }
}

impl Runtime {
    pub(super) fn snapshot(&self, cached_of: impl Fn(&'static Class) -> Amount) -> Stats {
        let slack_bytes = self.tree.pool().slack();
        let ledger = &self.lock().ledger;
        let mut kinds: Vec<_> = (ledger.accounts.iter())
            .map(|account| {
                let (all, cached) = (account.in_memory, cached_of(account.class));
                let held = Amount {
                    count: all.count.saturating_sub(cached.count),
                    bytes: all.bytes.saturating_sub(cached.bytes),
                };
                KindStats { budget: account.gauge.budget, held, cached, ..account.tally }
            })
            .collect();
        kinds.sort_by_key(|kind| kind.name);
        Stats {
            budget: ledger.gauge.budget,
            bytes: ledger.bytes() + slack_bytes,
            asset_bytes: ledger.asset_bytes(),
            slack_bytes,
            hits: self.asks.hits.load(Relaxed),
            misses: self.asks.misses.load(Relaxed),
            queue_depth: kinds.iter().map(|kind| kind.queued).sum(),
            kinds,
            ..ledger.tally.clone()
        }
    }
}
