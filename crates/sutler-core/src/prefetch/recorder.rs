//! Writes a playthrough down. It lives under the runtime's lock.

use std::time::Duration;

use sutler_vfs::hash::HashMap;

use super::trace::{Edge, MAX_ASSETS, MAX_EVENTS, TraceEvent, TracedAsset};
use crate::cache::{Relation, Slot, StableHash};
use crate::prefetch::Trace;

/// A request this soon after the last, and in the same frame or the next, continues one use.
const SAME_USE_MILLIS: u32 = 100;
/// In place of the asset of a release that a request has taken back.
const TAKEN_BACK: u32 = u32::MAX;

#[derive(Default)]
pub(crate) struct Recorder {
    assets: Vec<TracedAsset>,
    uses: Vec<Use>,
    indices: HashMap<StableHash, u32>,
    events: Vec<TraceEvent>,
    started: Duration,
    millis: u32,
    is_full: bool,
}

/// An asset's latest use.
#[derive(Default)]
struct Use {
    is_held: bool,
    /// The frame and time of its last request.
    requested: (u64, u32),
    /// The index of its release among the events.
    release: Option<usize>,
    /// How many of its references are other assets' and not the game's.
    holders: usize,
    /// The assets whose `holders` count this one.
    holding: Vec<u32>,
}

impl Recorder {
    pub(crate) fn new(now: Duration) -> Self {
        Self { started: now, ..Self::default() }
    }

    pub(super) fn set_time(&mut self, now: Duration) {
        let millis = now.saturating_sub(self.started).as_millis().try_into().unwrap_or(u32::MAX);
        self.millis = self.millis.max(millis);
    }

    pub(super) fn request(&mut self, slot: &Slot, frame: u64) {
        let Some(asset) = self.index(slot.kind().name, &slot.descriptor) else { return };
        let last = &self.uses[asset as usize];
        // With no frames at all, nothing shows that two requests are one use.
        let goes_on = last.requested.0 > 0
            && frame <= last.requested.0 + 1
            && self.millis - last.requested.1 <= SAME_USE_MILLIS;
        match last.release {
            Some(release) if goes_on => self.events[release].asset = TAKEN_BACK,
            None if goes_on => {}
            _ => self.push(asset, true),
        }
        let last = &mut self.uses[asset as usize];
        (last.is_held, last.requested, last.release) = (true, (frame, self.millis), None);
    }

    pub(super) fn is_held_by_game(&self, slot: &Slot) -> bool {
        self.indices
            .get(&slot.stable_hash())
            .is_some_and(|&asset| slot.state.get().references() > self.uses[asset as usize].holders)
    }

    /// Notes a release, if no reference of the game's is left.
    pub(super) fn release(&mut self, slot: &Slot) {
        if let Some(&asset) = self.indices.get(&slot.stable_hash())
            && slot.state.get().references() <= self.uses[asset as usize].holders
            && std::mem::take(&mut self.uses[asset as usize].is_held)
        {
            self.push(asset, false);
            self.uses[asset as usize].release = (!self.is_full).then(|| self.events.len() - 1);
        }
    }

    /// Notes a loaded asset's size, cost and dependencies.
    pub(super) fn describe(&mut self, slot: &Slot) {
        let Some(asset) = self.index(slot.kind().name, &slot.descriptor) else { return };
        let record = slot.record();
        let mut edges = Vec::new();
        for dependency in record.dependencies() {
            let edge = match dependency.relation() {
                Relation::Holds => Edge::Holds,
                Relation::Consumes => Edge::Consumes,
                Relation::Refers => continue,
            };
            let key = dependency.key();
            edges.extend(self.index(key.kind(), key.as_str()).map(|other| (edge, other)));
        }
        let shared = record.shares().iter().filter_map(|share| self.indices.get(&share.hash));
        edges.extend(shared.map(|&other| (Edge::Shares, other)));
        let held = edges.iter().filter(|(edge, _)| *edge == Edge::Holds).map(|&(_, other)| other);
        self.set_holding(asset, held.collect());
        edges.sort_unstable();
        edges.dedup();
        let traced = &mut self.assets[asset as usize];
        (traced.has_loaded, traced.bytes, traced.micros, traced.edges) =
            (true, slot.bytes(), slot.load_time().as_micros() as u32, edges);
    }

    pub(super) fn note_unloaded(&mut self, slot: &Slot) {
        if let Some(&asset) = self.indices.get(&slot.stable_hash()) {
            self.set_holding(asset, Vec::new());
        }
    }

    pub(crate) fn finish(mut self) -> Trace {
        if self.is_full {
            log::warn!(target: "sutler", "the trace reached its limit, and leaves out the end of the playthrough");
        }
        self.events.retain(|event| event.asset != TAKEN_BACK);
        Trace { assets: self.assets, plays: vec![self.events] }
    }

    fn set_holding(&mut self, asset: u32, held: Vec<u32>) {
        for &other in &held {
            self.uses[other as usize].holders += 1;
        }
        for other in std::mem::replace(&mut self.uses[asset as usize].holding, held) {
            self.uses[other as usize].holders -= 1;
        }
    }

    fn index(&mut self, kind: &str, descriptor: &str) -> Option<u32> {
        let hash = StableHash::of_asset(kind, descriptor);
        if !self.indices.contains_key(&hash) {
            self.is_full |= self.assets.len() == MAX_ASSETS;
            if self.is_full {
                return None;
            }
            self.indices.insert(hash, self.assets.len() as u32);
            self.assets.push(TracedAsset {
                kind: kind.into(),
                descriptor: descriptor.into(),
                ..TracedAsset::default()
            });
            self.uses.push(Use::default());
        }
        self.indices.get(&hash).copied()
    }

    fn push(&mut self, asset: u32, is_request: bool) {
        if self.events.len() == self.events.capacity() && !self.is_full {
            self.drop_taken_back();
        }
        self.is_full |= self.events.len() == MAX_EVENTS;
        if !self.is_full {
            self.events.push(TraceEvent { millis: self.millis, asset, is_request });
        }
    }

    /// Makes room, so that asking and releasing every frame takes no more memory as time goes by.
    fn drop_taken_back(&mut self) {
        self.events.retain(|event| event.asset != TAKEN_BACK);
        for (index, event) in self.events.iter().enumerate().filter(|(_, event)| !event.is_request)
        {
            if let Some(release) = &mut self.uses[event.asset as usize].release {
                *release = index;
            }
        }
        self.events.reserve(self.events.len());
    }
}
