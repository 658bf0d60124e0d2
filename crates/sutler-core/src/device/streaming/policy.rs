//! Decides which levels each streamed object should have. It knows only numbers, and does no work.
//!
//! A level's *score* is how far the object's size on screen is above what the next coarser level is
//! enough for, so it measures the blur that the level prevents. A level is *wanted* if its score is
//! positive. The budget goes to the highest scores, which blurs everything in view about equally.
//!
//! Every object is in the indexes under its present scores, so a frame's work goes by what has changed.

mod histogram;
mod plan;
#[cfg(test)]
mod tests;

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use slab::Slab;

use super::reports::Need;
use super::size::ScreenSize;
use histogram::Histogram;
pub(super) use plan::LevelCost;
use plan::Plan;

/// A level gives way only to one whose score is higher by this much, which is about a fifth of the
/// size on screen. So two objects of nearly equal need do not take turns.
const MARGIN: i16 = 2;
/// The score of every level that is not wanted even within the margin.
const UNWANTED: i16 = -MARGIN;
const PINNED: i16 = ScreenSize::MAX.steps_above(ScreenSize::MIN) + 1;
/// How many objects that do not fit one search passes over, before it takes the budget to be full.
const MAX_SKIPPED: usize = 64;
/// With no budget, a level is dropped when it has not been wanted for this many frames.
const UNWANTED_FRAMES: u64 = 600;

/// Its methods that take a budget note each object whose target they change.
#[derive(Default)]
pub(super) struct Policy {
    plans: Slab<Plan>,
    /// The idle objects that want a finer level, by the score of the next one.
    to_refine: BTreeSet<(Reverse<i16>, usize)>,
    /// Those with a level to give, by the score of their finest and then by when that was last wanted.
    to_drop: BTreeSet<(i16, u64, usize)>,
    wanted: Histogram,
    /// The levels that are in the targets, and could be dropped.
    droppable: Histogram,
    /// How many objects need each amount of [spare room](Plan::spare_bytes).
    spares: BTreeMap<u64, u32>,
    target_bytes: u64,
    coarse_bytes: u64,
    changed: Vec<usize>,
    frame: u64,
}

impl Policy {
    /// Adds an object with these levels, of which the last stands for all the coarse ones. It starts
    /// with that one as its target, and is busy until it is [set to rest](Self::rest).
    pub(super) fn insert(&mut self, levels: Vec<LevelCost>) -> usize {
        let id = self.plans.insert(Plan::new(levels));
        self.index(id, true);
        id
    }

    pub(super) fn remove(&mut self, id: usize) {
        self.index(id, false);
        self.plans.remove(id);
        self.changed.retain(|&other| other != id);
    }

    pub(super) fn begin_frame(&mut self) {
        self.frame += 1;
    }

    pub(super) fn set_need(&mut self, id: usize, need: Need) {
        let frame = self.frame;
        self.edit(id, |plan| {
            let old = plan.wanted();
            plan.need = need;
            // Its unwanted levels go together, so they are as old as the newest of them.
            if plan.wanted() > old {
                plan.last_wanted = frame;
            }
        });
    }

    /// Says that an object is idle with this first level, having reached its target or given up on it.
    pub(super) fn rest(&mut self, id: usize, level: u32, measured_bytes: u64) {
        self.edit(id, |plan| plan.rest(level, measured_bytes));
    }

    /// Keeps an object's target between two levels, which its present target must be between.
    pub(super) fn limit(&mut self, id: usize, finest: u32, coarsest: u32) {
        self.edit(id, |plan| (plan.finest, plan.coarsest) = (finest, coarsest));
    }

    pub(super) fn plan(&self, id: usize) -> &Plan {
        &self.plans[id]
    }

    /// What all objects would take with the wanted levels alone.
    pub(super) fn wanted_bytes(&self) -> u64 {
        self.coarse_bytes + self.wanted.sum(1..=PINNED)
    }

    /// The budget under which it would drop nothing, and add all that is wanted.
    pub(super) fn needed_bytes(&self) -> u64 {
        self.wanted_bytes() + self.spare_bytes()
    }

    pub(super) fn next_changed(&mut self) -> Option<usize> {
        self.changed.pop()
    }

    /// Drops levels, least needed first, until the targets fit or only coarse and pinned ones are left.
    pub(super) fn fit(&mut self, budget: Option<u64>) {
        let Some(budget) = budget else { return self.drop_expired() };
        while self.target_bytes + self.spare_bytes() > budget && self.drop_one(PINNED) {}
    }

    /// Gives finer levels to the object that needs them most, and says whether there was one.
    pub(super) fn refine(&mut self, budget: Option<u64>) -> bool {
        let budget = budget.unwrap_or(u64::MAX);
        let room = budget.saturating_sub(self.coarse_bytes + self.spare_bytes());
        let cutoff = self.wanted.lowest_score_within(room).min(PINNED);
        let mut candidates = self.to_refine.iter().take(MAX_SKIPPED);
        let chosen =
            candidates.find_map(|&(_, id)| Some((id, self.best_level(id, cutoff, budget)?)));
        let Some((id, level)) = chosen else { return false };
        let score = self.plans[id].score(level);
        let weaker = if score == PINNED { PINNED } else { score - MARGIN };
        self.set_target(id, level);
        while self.target_bytes + self.spare_bytes() > budget && self.drop_one(weaker) {}
        true
    }

    /// The finest level that there is room for, once weaker ones are dropped. It goes past the next
    /// level only to those at or above the `cutoff`, as any others would soon have to go again.
    fn best_level(&self, id: usize, cutoff: i16, budget: u64) -> Option<u32> {
        let plan = &self.plans[id];
        let fits = |level: u32| {
            let score = plan.score(level);
            let weaker = self.droppable.sum(UNWANTED..=score - MARGIN);
            let added = plan.bytes(level) - plan.bytes(plan.target);
            let spare = self.spare_bytes().max(plan.bytes(level + 1));
            score == PINNED || self.target_bytes + added + spare - weaker <= budget
        };
        (plan.attainable()..plan.target)
            .filter(|&level| plan.score(level) >= cutoff || level + 1 == plan.target)
            .find(|&level| fits(level))
    }

    /// Drops the least needed level if its score is at most `most`. Unwanted ones go all at once.
    fn drop_one(&mut self, most: i16) -> bool {
        let Some(&(_, _, id)) = self.to_drop.first().filter(|it| it.0 <= most) else {
            return false;
        };
        let plan = &self.plans[id];
        let kept = (plan.target + 1..plan.droppable().end).find(|&it| plan.score(it) > UNWANTED);
        self.set_target(id, kept.unwrap_or(plan.droppable().end));
        true
    }

    fn drop_expired(&mut self) {
        while self.to_drop.first().is_some_and(|it| it.1 + UNWANTED_FRAMES < self.frame)
            && self.drop_one(UNWANTED)
        {}
    }

    fn set_target(&mut self, id: usize, level: u32) {
        self.edit(id, |plan| (plan.target, plan.is_busy) = (level, true));
        self.changed.push(id);
    }

    /// Objects change one at a time, so the largest spare room does for all.
    fn spare_bytes(&self) -> u64 {
        self.spares.last_key_value().map_or(0, |(&bytes, _)| bytes)
    }

    fn edit(&mut self, id: usize, change: impl FnOnce(&mut Plan)) {
        self.index(id, false);
        let plan = &mut self.plans[id];
        let was_wanted = plan.is_target_wanted();
        change(plan);
        if was_wanted {
            plan.last_wanted = self.frame;
        }
        self.index(id, true);
    }

    /// Adds an object to every index and sum, or takes it out.
    fn index(&mut self, id: usize, is_added: bool) {
        let plan = &self.plans[id];
        let count =
            |sum: &mut u64, bytes| *sum = if is_added { *sum + bytes } else { *sum - bytes };
        count(&mut self.target_bytes, plan.bytes(plan.target));
        count(&mut self.coarse_bytes, plan.bytes(plan.coarse()));
        for level in plan.attainable()..plan.coarse() {
            count(self.wanted.bytes_at(plan.score(level)), plan.own_bytes(level));
        }
        for level in plan.droppable() {
            count(self.droppable.bytes_at(plan.score(level)), plan.own_bytes(level));
        }
        if !plan.is_busy && plan.attainable() < plan.target {
            toggle(&mut self.to_refine, (Reverse(plan.score(plan.target - 1)), id), is_added);
        }
        if !plan.droppable().is_empty() {
            let age = if plan.is_target_wanted() { 0 } else { plan.last_wanted };
            toggle(&mut self.to_drop, (plan.score(plan.target), age, id), is_added);
        }
        if let Some(bytes) = plan.spare_bytes() {
            let objects = self.spares.entry(bytes).or_default();
            *objects = if is_added { *objects + 1 } else { *objects - 1 };
            if *objects == 0 {
                self.spares.remove(&bytes);
            }
        }
    }
}

fn toggle<T: Ord>(set: &mut BTreeSet<T>, item: T, is_added: bool) {
    _ = if is_added { set.insert(item) } else { set.remove(&item) };
}
