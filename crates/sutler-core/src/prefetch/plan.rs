//! Fits what is expected into the budget, likeliest first.

use std::collections::VecDeque;
use std::sync::Arc;
use std::time::Duration;

use super::trace::{Edge, Traced};
use crate::cache::{Name, Slot};
use crate::plugin::kind::Class;
use crate::runtime::Runtime;
use crate::vfs::hash::{HashMap, HashSet};
use crate::{AnyKey, Trace};

/// Of the budget that held assets leave, this part stays with the strategy's own favourites.
const STRATEGY_PART: u64 = 5;
/// What an asset that no trace knows is taken to cost.
const UNKNOWN_COST: Duration = Duration::from_secs(1);

/// What is known of the assets that may be guessed.
#[derive(Default)]
pub(super) struct Known {
    assets: Vec<(Name, Traced)>,
    pub(super) places: HashMap<Name, u32>,
    /// The sizes that dropped guesses turned out to have. One that failed has the greatest.
    pub(super) sizes: HashMap<Name, u64>,
}

impl Known {
    pub(super) fn new(trace: &Trace) -> Self {
        let assets: Vec<_> =
            trace.assets.iter().map(|asset| (asset.name(), asset.clone())).collect();
        Self {
            places: assets.iter().map(|&(name, _)| name).zip(0..).collect(),
            assets,
            sizes: Default::default(),
        }
    }
}

pub(super) struct Wish {
    pub(super) name: Name,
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
    runtime: &'a Runtime,
    known: &'a Known,
    classes: Vec<&'static Class>,
    chances: HashMap<Name, f32>,
    in_memory: Vec<Arc<dyn Slot>>,
}

/// What a wish comes to, beyond the likelier ones.
#[derive(Default)]
struct Footprint {
    names: HashSet<Name>,
    in_memory: Vec<Arc<dyn Slot>>,
    cached_bytes: u64,
    absent_bytes: u64,
    /// Of any one loader that would run.
    longest_load: Duration,
}

impl<'a> Plan<'a> {
    pub(super) fn new(runtime: &'a Runtime, known: &'a Known) -> Self {
        // A kind that is not registered is known once the game has asked for one of it.
        let classes = runtime
            .table
            .classes()
            .chain(runtime.registry.classes().iter().rev().copied())
            .collect();
        Self { runtime, known, classes, chances: Default::default(), in_memory: Vec::new() }
    }

    pub(super) fn wish(&self, asset: u32, chance: f32, is_loaded_if_absent: bool) -> Option<Wish> {
        let (name, key) = self.identify(asset)?;
        Some(Wish { name, key, chance, is_loaded_if_absent })
    }

    /// Has the keeper evict last the wishes that fit, and returns those of them to load.
    pub(super) fn settle(mut self, mut wishes: Vec<Wish>, step: u32) -> VecDeque<Candidate> {
        wishes.sort_by(|a, b| b.chance.total_cmp(&a.chance).then(a.name.cmp(&b.name)));
        let spare = self.runtime.spare_budget();
        let (mut room, mut candidates) = (spare - spare / STRATEGY_PART, VecDeque::new());
        for wish in wishes {
            let is_absent = self.runtime.table.find_key(&wish.key).is_none();
            if self.chances.contains_key(&wish.name) || (is_absent && !wish.is_loaded_if_absent) {
                continue;
            }
            let footprint = self.footprint(&wish);
            // With no thread of its own, a guess must not cost the game a frame.
            let is_too_slow =
                self.runtime.threads == 0 && footprint.longest_load > self.runtime.time_slice;
            let Some(left) = room
                .checked_sub(footprint.cached_bytes.saturating_add(footprint.absent_bytes))
                .filter(|_| !is_too_slow)
            else {
                continue;
            };
            room = left;
            self.chances.extend(footprint.names.into_iter().map(|name| (name, wish.chance)));
            self.in_memory.extend(footprint.in_memory);
            if is_absent {
                candidates.push_back(Candidate {
                    key: wish.key,
                    chance: wish.chance,
                    bytes: footprint.absent_bytes,
                });
            }
        }
        self.runtime.expect(self.chances, &self.in_memory, step);
        candidates
    }

    fn identify(&self, asset: u32) -> Option<(Name, AnyKey)> {
        let (name, asset) = &self.known.assets[asset as usize];
        let class = self
            .classes
            .iter()
            .find(|class| class.name == asset.kind)
            .filter(|_| asset.has_loaded)?;
        Some((*name, AnyKey { class, text: asset.descriptor.clone().into() }))
    }

    fn footprint(&self, wish: &Wish) -> Footprint {
        let (mut footprint, mut seen) = (Footprint::default(), HashSet::default());
        // Each with whether it stays in memory for as long as the wish does.
        let mut open = vec![(wish.name, wish.key.clone(), true)];
        while let Some((name, key, stays)) = open.pop() {
            if self.chances.contains_key(&name) || !seen.insert((name, stays)) {
                continue;
            }
            let traced = self
                .known
                .places
                .get(&name)
                .map(|&asset| &self.known.assets[asset as usize].1)
                .filter(|asset| asset.has_loaded);
            let slot = self.runtime.table.find_key(&key);
            for &(edge, other) in traced.map_or(&[][..], |asset| &asset.edges) {
                if slot.is_none() || (edge == Edge::Holds && stays) {
                    open.extend(
                        self.identify(other)
                            .map(|(name, key)| (name, key, stays && edge == Edge::Holds)),
                    );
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
            footprint.names.insert(name);
            if let Some(slot) = slot {
                footprint.cached_bytes +=
                    if slot.head().word.see().is_claimed() { 0 } else { slot.head().bytes() };
                footprint.in_memory.push(slot);
            } else {
                let bytes =
                    self.known.sizes.get(&name).copied().or(traced.map(|asset| asset.bytes));
                footprint.absent_bytes = footprint.absent_bytes.saturating_add(bytes.unwrap_or(0));
            }
        }
        footprint
    }
}
