//! Chooses the next prefetch: the likeliest asset that is not in memory and that there is room for.

use std::collections::VecDeque;
use std::sync::Arc;

use sutler_vfs::hash::HashMap;

use super::plan::{Candidate, Host, Known, Plan, Prediction};
use super::predictor::Predictor;
use super::trace::Trace;
use crate::cache::{AnyKey, Slot, StableHash};

/// The chance of an asset that one in use refers to. It fades with each step.
const REFERRED_CHANCE: f32 = 0.3;
const REFERRED_FADING: f32 = 0.75;
const REFERRED_STEPS: u32 = 8;
/// After this many in a row for which there is no room, the rest wait for a release.
const MAX_REFUSALS: usize = 16;

/// What has happened since the planner last ran.
#[derive(Default)]
pub(crate) struct AccessLog {
    /// Each with whether it begins a step.
    pub(super) requests: Vec<(StableHash, bool)>,
    /// What the assets that came into use refer to.
    pub(super) referred: Vec<AnyKey>,
    pub(super) has_room: bool,
    /// Failures that the game has not been told of, and that must be forgotten before it meets them.
    pub(crate) failed: Vec<Arc<Slot>>,
    /// The size that the last prefetch turned out to need, if it was dropped.
    pub(super) dropped: Option<(StableHash, u64)>,
    pub(super) is_paused: bool,
}

/// It has a lock of its own, as a plan takes too long for the runtime's.
#[derive(Default)]
pub(crate) struct Planner {
    known: Known,
    predictor: Predictor,
    step: u32,
    /// Each with the step in which it was last referred to.
    referred: HashMap<StableHash, (AnyKey, u32)>,
    /// Likeliest first.
    pub(super) candidates: VecDeque<Candidate>,
    /// Those that there was no room for, likeliest first.
    pub(super) refused: Vec<Candidate>,
    needs_plan: bool,
}

impl Planner {
    pub(crate) fn new(trace: &Trace) -> Self {
        let (known, predictor) = (Known::new(trace), Predictor::new(trace));
        Self { known, predictor, needs_plan: true, ..Self::default() }
    }

    /// The asset to prefetch, and its chance of being used.
    pub(crate) fn choose(&mut self, host: &impl Host, log: AccessLog) -> Option<(AnyKey, f32)> {
        let is_paused = log.is_paused;
        self.learn(log);
        if std::mem::take(&mut self.needs_plan) {
            self.plan(host);
        }
        let mut refusals = 0;
        while !is_paused && let Some(candidate) = self.candidates.pop_front() {
            if host.cache().find_key(&candidate.key).is_some() {
                continue;
            }
            if host.has_room(candidate.key.vtable, candidate.bytes, candidate.chance) {
                return Some((candidate.key, candidate.chance));
            }
            refusals += 1;
            self.refused.push(candidate);
            if refusals == MAX_REFUSALS {
                self.refused.extend(self.candidates.drain(..));
            }
        }
        None
    }

    fn learn(&mut self, log: AccessLog) {
        self.known.sizes.extend(log.failed.iter().map(|slot| (slot.stable_hash(), u64::MAX)));
        self.known.sizes.extend(log.dropped);
        for (hash, begins_step) in log.requests {
            if begins_step {
                self.predictor.begin_step();
                self.step = self.step.wrapping_add(1);
            }
            if let Some(&asset) = self.known.indices.get(&hash) {
                self.needs_plan |= self.predictor.observe(asset);
            }
        }
        self.referred.retain(|_, (_, step)| self.step.wrapping_sub(*step) <= REFERRED_STEPS);
        for key in log.referred {
            let earlier = self.referred.insert(key.stable_hash(), (key, self.step));
            self.needs_plan |= earlier.is_none_or(|(_, step)| self.step.wrapping_sub(step) > 1);
        }
        while log.has_room
            && let Some(candidate) = self.refused.pop()
        {
            self.candidates.push_front(candidate);
        }
    }

    /// Lists what is expected, and has that evicted last.
    fn plan(&mut self, host: &impl Host) {
        let forecast = self.predictor.forecast();
        let plan = Plan::new(host, &self.known);
        let referred = self.referred.iter().map(|(&hash, (key, step))| {
            let chance =
                REFERRED_CHANCE * REFERRED_FADING.powi(self.step.wrapping_sub(*step) as i32);
            Prediction { hash, key: key.clone(), chance, is_loaded_if_absent: true }
        });
        let expected = forecast.into_iter().filter_map(|it| plan.predict(it, true));
        let recent = self.predictor.recent().filter_map(|it| plan.predict(it, false));
        let predictions = expected.chain(recent).chain(referred).collect();
        (self.candidates, self.refused) = (plan.fit(predictions, self.step), Vec::new());
    }
}
