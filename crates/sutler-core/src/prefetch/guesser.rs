//! Chooses the next guess: the likeliest asset that is not in memory and that there is room for.

use std::collections::VecDeque;
use std::sync::Arc;
use std::time::Duration;

use super::journal::{Guess, News};
use super::plan::{Candidate, Known, Plan, Wish};
use super::predictor::Predictor;
use crate::cache::{Mark, Name};
use crate::runtime::Runtime;
use crate::scheduler::{Level, Locked};
use crate::sync::{Instant, thread, unpoisoned};
use crate::vfs::hash::HashMap;
use crate::{AnyKey, Relation, Status, Trace};

/// The chance of an asset that one in use names. It fades with each step.
const NAMED_CHANCE: f32 = 0.3;
const NAMED_FADING: f32 = 0.75;
const NAMED_STEPS: u32 = 8;
/// After this many in a row for which there is no room, the rest wait for a release.
const MAX_REFUSALS: usize = 16;
/// The ask that wakes the guesser is usually the first of many, which it must not slow down.
const REST_OF_BURST: Duration = Duration::from_millis(2);
const PAUSE_AFTER_LOW_MEMORY: Duration = Duration::from_secs(60);

#[derive(Default)]
pub(crate) struct Guesser {
    known: Known,
    predictor: Predictor,
    step: u32,
    /// Each with the step in which it was last named.
    named: HashMap<Name, (AnyKey, u32)>,
    /// Likeliest first.
    candidates: VecDeque<Candidate>,
    /// Those that there was no room for, likeliest first.
    refused: Vec<Candidate>,
    needs_plan: bool,
}

/// The whole life of the thread that guesses.
pub(crate) fn guess(runtime: &Arc<Runtime>) {
    let mut locked = runtime.lock();
    while !locked.closed {
        if !locked.guess_once(runtime, None) {
            locked.await_idle();
            locked.unlocked(|| thread::sleep(REST_OF_BURST));
        }
    }
    drop(locked);
    runtime.forget_ranking();
}

impl Locked<'_> {
    /// Chooses or runs a guess, and returns whether there was any such work.
    pub(crate) fn guess_once(&mut self, runtime: &Arc<Runtime>, deadline: Option<Instant>) -> bool {
        let can_guess = self.can_guess();
        if can_guess && !self.run_first(deadline) {
            self.unlocked(|| unpoisoned(runtime.guesser.lock()).choose(runtime));
        }
        can_guess
    }

    pub(crate) fn pause_guessing(&mut self, now: Duration) {
        if let Some(guessing) = &mut self.guessing {
            guessing.paused_until = Some(now.saturating_add(PAUSE_AFTER_LOW_MEMORY));
            if let Some(job) = guessing.current.as_ref().map(|guess| guess.job) {
                self.abandon_guess(job);
            }
        }
    }
}

impl Runtime {
    /// Guesses by this trace from now on.
    pub(crate) fn start_guessing(&self, trace: &Trace) {
        let guesser = Guesser {
            known: Known::new(trace),
            predictor: Predictor::new(trace),
            needs_plan: true,
            ..Guesser::default()
        };
        *unpoisoned(self.guesser.lock()) = guesser;
        let namers = self.table.select(|head| {
            head.status() == Status::Loaded && head.record().has_any(Relation::Refers)
        });
        let mut locked = self.lock();
        let guessing = locked.guessing.get_or_insert_default();
        guessing.has_candidates = true;
        namers.iter().for_each(|namer| guessing.note_names(namer.head()));
        locked.update_journalled();
    }
}

impl Guesser {
    /// Starts one guess at most.
    fn choose(&mut self, runtime: &Arc<Runtime>) {
        let mut locked = runtime.lock();
        let Some(guessing) = &mut locked.guessing else { return };
        let (news, is_paused) =
            (std::mem::take(&mut guessing.news), guessing.paused_until.is_some());
        for slot in &news.failed {
            self.known.sizes.insert(slot.head().name(), u64::MAX);
            locked.retry(slot);
        }
        drop(locked);

        self.hear(news);
        if std::mem::take(&mut self.needs_plan) {
            self.plan(runtime);
        }
        let chosen = if is_paused { None } else { self.next_with_room(runtime) };
        let claim = chosen.as_ref().map(|candidate| runtime.table.claim(runtime, &candidate.key).0);

        let mut locked = runtime.lock();
        let mut current = None;
        if let Some((claim, Candidate { chance, .. })) = claim.as_ref().zip(chosen)
            && claim.head().status() == Status::Unloaded
        {
            claim.head().word.mark(Mark::Prefetched);
            current = locked.detach(&claim.slot(), Level::GUESS).map(|job| Guess {
                job,
                name: claim.head().name(),
                bytes: 0,
                chance,
                refused: Vec::new(),
            });
        }
        if let Some(guessing) = &mut locked.guessing {
            guessing.current = current;
            guessing.has_candidates = !self.candidates.is_empty();
            guessing.lacks_room = !self.refused.is_empty();
        }
    }

    fn hear(&mut self, news: News) {
        self.known.sizes.extend(news.dropped);
        for (name, begins_step) in news.asks {
            if begins_step {
                self.predictor.begin_step();
                self.step = self.step.wrapping_add(1);
            }
            if let Some(&asset) = self.known.places.get(&name) {
                self.needs_plan |= self.predictor.observe(asset);
            }
        }
        self.named.retain(|_, (_, step)| self.step.wrapping_sub(*step) <= NAMED_STEPS);
        for key in news.named {
            let earlier = self.named.insert(key.name(), (key, self.step));
            self.needs_plan |= earlier.is_none_or(|(_, step)| self.step.wrapping_sub(step) > 1);
        }
        if news.has_room {
            self.refused
                .drain(..)
                .rev()
                .for_each(|candidate| self.candidates.push_front(candidate));
        }
    }

    /// Lists what is expected, and has the keeper evict that last.
    fn plan(&mut self, runtime: &Runtime) {
        let forecast = self.predictor.forecast();
        let plan = Plan::new(runtime, &self.known);
        let named = self.named.iter().map(|(&name, (key, step))| {
            let chance = NAMED_CHANCE * NAMED_FADING.powi(self.step.wrapping_sub(*step) as i32);
            Wish { name, key: key.clone(), chance, is_loaded_if_absent: true }
        });
        let expected =
            forecast.into_iter().filter_map(|(asset, chance)| plan.wish(asset, chance, true));
        let recent =
            self.predictor.recent().filter_map(|(asset, chance)| plan.wish(asset, chance, false));
        let wishes = expected.chain(recent).chain(named).collect();
        (self.candidates, self.refused) = (plan.settle(wishes, self.step), Vec::new());
    }

    fn next_with_room(&mut self, runtime: &Runtime) -> Option<Candidate> {
        let mut refusals = 0;
        while let Some(candidate) = self.candidates.pop_front() {
            if runtime.table.find_key(&candidate.key).is_some() {
                continue;
            }
            if runtime.room_for_guess(candidate.key.class, candidate.bytes, candidate.chance, false)
            {
                return Some(candidate);
            }
            refusals += 1;
            self.refused.push(candidate);
            if refusals == MAX_REFUSALS {
                self.refused.extend(self.candidates.drain(..));
            }
        }
        None
    }
}
