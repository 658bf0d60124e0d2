//! The default strategy.

use std::fmt;

use sutler_vfs::hash::HashMap;

use crate::cache::AssetId;
use crate::eviction::{Keep, Released, Strategy};

/// A use loses half its weight each time that this many budgets' worth has been loaded.
const HALF_LIFE: f64 = 4.0;
/// Without a cap, an asset that was once asked for every frame would outrank all for too long.
const MAX_USES: f64 = 16.0;
/// What any load costs beyond its loader's time, in seconds.
const MIN_COST: f64 = 20e-6;
/// The yardstick for time when there is no budget.
const USUAL_BUDGET: u64 = 256 << 20;
/// The history is split, so that growing or pruning one part takes no frame's worth of time.
const PARTS: usize = 128;
const MAX_PART_LEN: usize = 1792;

/// The default strategy: it keeps what saves the most loading time for each byte.
///
/// An asset's worth is its recent uses × its cost ÷ its size. Uses are remembered after an
/// eviction, for up to about 200,000 assets, and fade as other assets are loaded. So it keeps a
/// hub and the favourite levels, and part of a loop that is too long for the budget, where
/// [`Lru`](crate::Lru) keeps none of it.
#[derive(Clone, Default)]
pub struct Adaptive {
    /// In half-lives.
    time: f64,
    history: Vec<HashMap<u64, Past>>,
}

#[derive(Clone, Copy)]
struct Past {
    /// `log2(uses) + time`, which stays the same as the uses fade.
    score: f64,
    /// An asset gets a new id with each load.
    last_load: AssetId,
}

impl Adaptive {
    /// A strategy that knows of no uses yet.
    pub fn new() -> Self {
        Self::default()
    }
}

impl Strategy for Adaptive {
    fn rate(&mut self, released: &Released) -> Keep {
        self.history.resize_with(PARTS, Default::default);
        let part = &mut self.history[released.identity() as usize % PARTS];
        if part.len() >= MAX_PART_LEN {
            let mean = part.values().map(|past| past.score).sum::<f64>() / part.len() as f64;
            part.retain(|_, past| past.score > mean);
        }

        let (id, past) = (released.asset().id(), part.get(&released.identity()).copied());
        if past.is_none_or(|past| past.last_load != id) {
            let budget = released.budget().unwrap_or(USUAL_BUDGET) as f64;
            self.time +=
                (released.asset().memory_size() as f64 / budget.max(1.0)).min(1.0) / HALF_LIFE;
        }
        let earlier_uses = past.map_or(0.0, |past| (past.score - self.time).exp2());
        let this_use = if released.is_prefetched() { 0.5 } else { 1.0 };
        let score = (earlier_uses + this_use).min(MAX_USES).log2() + self.time;
        part.insert(released.identity(), Past { score, last_load: id });

        let saving = (released.cost().as_secs_f64() + MIN_COST) / released.size() as f64;
        Keep::worth(score + saving.log2())
    }
}

impl fmt::Debug for Adaptive {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Adaptive").finish_non_exhaustive()
    }
}
