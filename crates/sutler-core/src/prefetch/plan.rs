//! Fits what is expected into the budget, likeliest first.

use std::collections::VecDeque;
use std::sync::Arc;
use std::time::Duration;

use sutler_vfs::hash::{HashMap, HashSet};

use super::trace::{Edge, TracedAsset};
use crate::cache::{AnyKey, KindVtable, Owner, Slot, StableHash};
use crate::prefetch::Trace;

/// Of the budget that held assets leave, this part stays with the strategy's own favourites.
const STRATEGY_PART: u64 = 5;
/// What an asset that no trace knows is taken to cost.
const UNKNOWN_COST: Duration = Duration::from_secs(1);

/// What the planner needs of the runtime.
pub(crate) trait Host: Owner {
    /// Those that are registered, after those that the game has asked for.
    fn kinds(&self) -> Vec<&'static KindVtable>;

    /// With no thread of its own, a prefetch must not cost the game a frame.
    fn max_load_time(&self) -> Duration;

    /// The part of the budget that held assets leave.
    fn spare_budget(&self) -> u64;

    /// Whether evicting only assets with less chance of being used would make room.
    fn has_room(&self, kind: &'static KindVtable, bytes: u64, chance: f32) -> bool;

    /// Has these assets evicted last. `slots` are those of them that are in memory.
    fn expect(&self, chances: HashMap<StableHash, f32>, slots: &[Arc<Slot>], step: u32);
}

/// What is known of the assets that may be prefetched.
#[derive(Default)]
pub(super) struct Known {
    assets: Vec<(StableHash, TracedAsset)>,
    pub(super) indices: HashMap<StableHash, u32>,
    /// The sizes that dropped prefetches turned out to have. One that failed has the greatest.
    pub(super) sizes: HashMap<StableHash, u64>,
}

impl Known {
    pub(super) fn new(trace: &Trace) -> Self {
        let assets: Vec<_> =
            trace.assets.iter().map(|asset| (asset.stable_hash(), asset.clone())).collect();
        Self {
            indices: assets.iter().map(|&(hash, _)| hash).zip(0..).collect(),
            assets,
            sizes: Default::default(),
        }
    }
}

pub(super) struct Prediction {
    pub(super) hash: StableHash,
    pub(super) key: AnyKey,
    pub(super) chance: f32,
    /// What was only used lately is kept, but not brought back.
    pub(super) is_loaded_if_absent: bool,
}

pub(super) struct Candidate {
    pub(super) key: AnyKey,
    pub(super) chance: f32,
    /// With all that it holds and that is not in memory. Zero if unknown.
    pub(super) bytes: u64,
}

pub(super) struct Plan<'a> {
    host: &'a dyn Host,
    known: &'a Known,
    kinds: Vec<&'static KindVtable>,
    chances: HashMap<StableHash, f32>,
    in_memory: Vec<Arc<Slot>>,
}

/// What a prediction comes to, beyond the likelier ones.
#[derive(Default)]
struct Footprint {
    hashes: HashSet<StableHash>,
    in_memory: Vec<Arc<Slot>>,
    cached_bytes: u64,
    absent_bytes: u64,
    /// Of any one loader that would run.
    longest_load: Duration,
}

impl<'a> Plan<'a> {
    pub(super) fn new(host: &'a dyn Host, known: &'a Known) -> Self {
        let kinds = host.kinds();
        Self { host, known, kinds, chances: Default::default(), in_memory: Vec::new() }
    }

    pub(super) fn predict(
        &self,
        (asset, chance): (u32, f32),
        is_loaded_if_absent: bool,
    ) -> Option<Prediction> {
        let (hash, key) = self.identify(asset)?;
        Some(Prediction { hash, key, chance, is_loaded_if_absent })
    }

    /// Has the evictor take last the predictions that fit, and returns those of them to load.
    pub(super) fn fit(
        mut self,
        mut predictions: Vec<Prediction>,
        step: u32,
    ) -> VecDeque<Candidate> {
        predictions.sort_by(|a, b| b.chance.total_cmp(&a.chance).then(a.hash.cmp(&b.hash)));
        let spare = self.host.spare_budget();
        let (mut room, mut candidates) = (spare - spare / STRATEGY_PART, VecDeque::new());
        for prediction in predictions {
            let is_absent = self.host.cache().find_key(&prediction.key).is_none();
            if self.chances.contains_key(&prediction.hash)
                || (is_absent && !prediction.is_loaded_if_absent)
            {
                continue;
            }
            let footprint = self.footprint(&prediction);
            let bytes = footprint.cached_bytes.saturating_add(footprint.absent_bytes);
            if bytes > room || footprint.longest_load > self.host.max_load_time() {
                continue;
            }
            room -= bytes;
            self.chances.extend(footprint.hashes.into_iter().map(|hash| (hash, prediction.chance)));
            self.in_memory.extend(footprint.in_memory);
            if is_absent {
                candidates.push_back(Candidate {
                    key: prediction.key,
                    chance: prediction.chance,
                    bytes: footprint.absent_bytes,
                });
            }
        }
        self.host.expect(self.chances, &self.in_memory, step);
        candidates
    }

    fn identify(&self, asset: u32) -> Option<(StableHash, AnyKey)> {
        let (hash, asset) = &self.known.assets[asset as usize];
        let kind =
            self.kinds.iter().find(|kind| kind.name == asset.kind).filter(|_| asset.has_loaded)?;
        Some((*hash, AnyKey { vtable: kind, text: asset.descriptor.clone().into() }))
    }

    fn footprint(&self, prediction: &Prediction) -> Footprint {
        let (mut footprint, mut seen) = (Footprint::default(), HashSet::default());
        // Each with whether it stays in memory for as long as the prediction does.
        let mut open = vec![(prediction.hash, prediction.key.clone(), true)];
        while let Some((hash, key, stays)) = open.pop() {
            if self.chances.contains_key(&hash) || !seen.insert((hash, stays)) {
                continue;
            }
            let traced = self.known.indices.get(&hash).map(|&at| &self.known.assets[at as usize].1);
            let traced = traced.filter(|asset| asset.has_loaded);
            let slot = self.host.cache().find_key(&key);
            for &(edge, other) in traced.map_or(&[][..], |asset| &asset.edges) {
                let is_held = stays && edge == Edge::Holds;
                if slot.is_none() || is_held {
                    open.extend(self.identify(other).map(|(hash, key)| (hash, key, is_held)));
                }
            }
            if slot.is_none() {
                let cost =
                    traced.map_or(UNKNOWN_COST, |asset| Duration::from_micros(asset.micros.into()));
                footprint.longest_load = footprint.longest_load.max(cost);
            }
            if !stays {
                continue;
            }
            footprint.hashes.insert(hash);
            if let Some(slot) = slot {
                footprint.cached_bytes +=
                    if slot.state.get().is_referenced() { 0 } else { slot.bytes() };
                footprint.in_memory.push(slot);
            } else {
                let bytes =
                    self.known.sizes.get(&hash).copied().or(traced.map(|asset| asset.bytes));
                footprint.absent_bytes = footprint.absent_bytes.saturating_add(bytes.unwrap_or(0));
            }
        }
        footprint
    }
}
