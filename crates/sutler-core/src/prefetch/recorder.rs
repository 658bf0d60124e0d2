//! Writes a playthrough down. It lives under the scheduler's lock.

use std::time::Duration;

use super::trace::{Edge, MAX_ASSETS, MAX_MOMENTS, Moment, Traced};
use crate::cache::{Head, Name};
use crate::vfs::hash::HashMap;
use crate::{Relation, Trace};

/// An ask this soon after the last, and in the same frame or the next, continues one use.
const SAME_USE_MILLIS: u32 = 100;
/// In place of the asset of a release that an ask has taken back.
const TAKEN_BACK: u32 = u32::MAX;

pub(crate) struct Recorder {
    assets: Vec<Traced>,
    uses: Vec<Use>,
    places: HashMap<Name, u32>,
    moments: Vec<Moment>,
    started: Duration,
    millis: u32,
    is_full: bool,
}

/// An asset's latest use.
#[derive(Default)]
struct Use {
    is_held: bool,
    /// The frame and time of its last ask.
    asked: (u64, u32),
    /// The place of its release among the moments.
    release: Option<usize>,
    /// How many of its claims are other assets' and not the game's.
    holders: usize,
    /// The assets whose `holders` count this one.
    holding: Vec<u32>,
}

impl Recorder {
    pub(crate) fn new(now: Duration) -> Self {
        Self {
            assets: Vec::new(),
            uses: Vec::new(),
            places: Default::default(),
            moments: Vec::new(),
            started: now,
            millis: 0,
            is_full: false,
        }
    }

    pub(super) fn set_time(&mut self, now: Duration) {
        let millis = now.saturating_sub(self.started).as_millis().try_into().unwrap_or(u32::MAX);
        self.millis = self.millis.max(millis);
    }

    pub(super) fn ask(&mut self, head: &Head, frame: u64) {
        let Some(asset) = self.place(head.class.name, &head.descriptor) else { return };
        let last = &self.uses[asset as usize];
        // With no frames at all, nothing shows that two asks are one use.
        let goes_on = last.asked.0 > 0
            && frame <= last.asked.0 + 1
            && self.millis - last.asked.1 <= SAME_USE_MILLIS;
        match last.release {
            Some(release) if goes_on => self.moments[release].asset = TAKEN_BACK,
            None if goes_on => {}
            _ => self.push(asset, true),
        }
        let last = &mut self.uses[asset as usize];
        (last.is_held, last.asked, last.release) = (true, (frame, self.millis), None);
    }

    pub(super) fn is_held_by_game(&self, head: &Head) -> bool {
        self.places
            .get(&head.name())
            .is_some_and(|&asset| head.word.see().claims() > self.uses[asset as usize].holders)
    }

    /// Notes a release, if no claim of the game's is left.
    pub(super) fn release(&mut self, head: &Head) {
        if let Some(&asset) = self.places.get(&head.name())
            && head.word.see().claims() <= self.uses[asset as usize].holders
            && std::mem::take(&mut self.uses[asset as usize].is_held)
        {
            self.push(asset, false);
            self.uses[asset as usize].release = (!self.is_full).then(|| self.moments.len() - 1);
        }
    }

    /// Notes a loaded asset's size, cost and dependencies.
    pub(crate) fn describe(&mut self, head: &Head) {
        let Some(asset) = self.place(head.class.name, &head.descriptor) else { return };
        let record = head.record();
        let mut edges = Vec::new();
        for dependency in record.dependencies() {
            let edge = match dependency.relation() {
                Relation::Holds => Edge::Holds,
                Relation::Consumes => Edge::Consumes,
                Relation::Refers => continue,
            };
            edges.extend(
                self.place(dependency.key().kind(), dependency.key().as_str())
                    .map(|other| (edge, other)),
            );
        }
        let shared = record.shares().iter().filter_map(|share| self.places.get(&share.name));
        edges.extend(shared.map(|&other| (Edge::Shares, other)));
        let held = edges.iter().filter(|(edge, _)| *edge == Edge::Holds).map(|&(_, other)| other);
        self.set_holding(asset, held.collect());
        edges.sort_unstable();
        edges.dedup();
        let traced = &mut self.assets[asset as usize];
        (traced.has_loaded, traced.bytes, traced.micros, traced.edges) =
            (true, head.bytes(), head.load_time().as_micros() as u32, edges);
    }

    pub(crate) fn note_unloaded(&mut self, head: &Head) {
        if let Some(&asset) = self.places.get(&head.name()) {
            self.set_holding(asset, Vec::new());
        }
    }

    pub(crate) fn finish(mut self) -> Trace {
        if self.is_full {
            log::warn!(target: "sutler", "the trace reached its limit, and leaves out the end of the playthrough");
        }
        self.moments.retain(|moment| moment.asset != TAKEN_BACK);
        Trace { assets: self.assets, plays: vec![self.moments] }
    }

    fn set_holding(&mut self, asset: u32, held: Vec<u32>) {
        held.iter().for_each(|&other| self.uses[other as usize].holders += 1);
        for other in std::mem::replace(&mut self.uses[asset as usize].holding, held) {
            self.uses[other as usize].holders -= 1;
        }
    }

    fn place(&mut self, kind: &str, descriptor: &str) -> Option<u32> {
        let name = Name::of_asset(kind, descriptor);
        if !self.places.contains_key(&name) {
            self.is_full |= self.assets.len() == MAX_ASSETS;
            if self.is_full {
                return None;
            }
            self.places.insert(name, self.assets.len() as u32);
            self.assets.push(Traced {
                kind: kind.into(),
                descriptor: descriptor.into(),
                ..Traced::default()
            });
            self.uses.push(Use::default());
        }
        self.places.get(&name).copied()
    }

    fn push(&mut self, asset: u32, is_ask: bool) {
        if self.moments.len() == self.moments.capacity() && !self.is_full {
            self.drop_taken_back();
        }
        self.is_full |= self.moments.len() == MAX_MOMENTS;
        if !self.is_full {
            self.moments.push(Moment { millis: self.millis, asset, is_ask });
        }
    }

    /// Makes room, so that asking and releasing every frame takes no more memory as time goes by.
    fn drop_taken_back(&mut self) {
        self.moments.retain(|moment| moment.asset != TAKEN_BACK);
        for (place, moment) in self.moments.iter().enumerate().filter(|(_, moment)| !moment.is_ask)
        {
            self.uses[moment.asset as usize]
                .release
                .iter_mut()
                .for_each(|release| *release = place);
        }
        self.moments.reserve(self.moments.len());
    }
}
