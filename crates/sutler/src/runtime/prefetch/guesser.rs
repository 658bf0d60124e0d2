//! Chooses the next guess: the likeliest asset that is not in memory and that there is room for.

use std::collections::VecDeque;
use std::sync::Arc;
use std::time::Duration;

use super::journal::{Guess, News};
use super::predictor::Predictor;
use super::trace::Traced;
use crate::runtime::cache::{Mark, Name};
use crate::runtime::manager::Manager;
use crate::runtime::scheduler::{Level, Locked};
use crate::runtime::sync::{Instant, unpoisoned};
use crate::{AnyKey, Relation, Status, Trace};

/// The chance of an asset that one in use names. It fades with each step.
const NAMED_CHANCE: f32 = 0.3;
const NAMED_FADING: f32 = 0.75;
const NAMED_STEPS: u32 = 8;
/// After this many in a row for which there is no room, the rest wait for a release.
const MOST_REFUSALS: usize = 16;
const PAUSE_AFTER_LOW_MEMORY: Duration = Duration::from_secs(60);

#[derive(Default)]
pub(in crate::runtime) struct Guesser {
    assets: Vec<(Name, Traced)>,
    places: foldhash::HashMap<Name, u32>,
    predictor: Predictor,
    step: u32,
    /// Each with the step in which it was last named.
    named: foldhash::HashMap<Name, (AnyKey, u32)>,
    /// Likeliest first.
    candidates: VecDeque<Candidate>,
    /// Those that there was no room for, likeliest first.
    refused: Vec<Candidate>,
    /// A guess that has failed is not made again.
    failed: foldhash::HashSet<Name>,
    needs_plan: bool,
}

struct Candidate {
    key: AnyKey,
    chance: f32,
    /// Zero if unknown, as is the cost.
    bytes: u64,
    cost: Duration,
}

/// The whole life of the thread that guesses.
pub(in crate::runtime) fn guess(manager: &Arc<Manager>) {
    let mut locked = manager.lock();
    while !locked.closed {
        if !locked.guess_once(manager, None) {
            locked.await_idle();
        }
    }
    drop(locked);
    manager.forget_ranking();
}

impl Locked<'_> {
    /// Chooses or runs a guess, and returns whether there was any such work.
    pub(in crate::runtime) fn guess_once(
        &mut self,
        manager: &Arc<Manager>,
        deadline: Option<Instant>,
    ) -> bool {
        let can_guess = self.can_guess();
        if can_guess && !self.run_first(deadline) {
            self.unlocked(|| unpoisoned(manager.guesser.lock()).choose(manager));
        }
        can_guess
    }

    pub(in crate::runtime) fn pause_guessing(&mut self, now: Duration) {
        if let Some(guessing) = &mut self.guessing {
            guessing.paused_until = Some(now.saturating_add(PAUSE_AFTER_LOW_MEMORY));
            if let Some(job) = guessing.current.as_ref().map(|guess| guess.job) {
                self.abandon_guess(job);
            }
        }
    }
}

impl Manager {
    /// Guesses by this trace from now on.
    pub(in crate::runtime) fn start_guessing(&self, trace: &Trace) {
        let assets: Vec<_> = trace
            .assets
            .iter()
            .map(|asset| (asset.name(), Traced { edges: Vec::new(), ..asset.clone() }))
            .collect();
        let places = assets.iter().map(|&(name, _)| name).zip(0..).collect();
        let guesser = Guesser {
            assets,
            places,
            predictor: Predictor::new(trace),
            needs_plan: true,
            ..Guesser::default()
        };
        *unpoisoned(self.guesser.lock()) = guesser;
        let namers = self.table.select(|head| {
            head.status() == Status::Loaded && head.record().has_any(Relation::Names)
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
    fn choose(&mut self, manager: &Arc<Manager>) {
        let mut locked = manager.lock();
        let Some(guessing) = &mut locked.guessing else { return };
        let (news, is_paused) =
            (std::mem::take(&mut guessing.news), guessing.paused_until.is_some());
        for slot in &news.failed {
            self.failed.insert(slot.head().name());
            locked.retry(slot);
        }
        drop(locked);

        self.hear(news);
        if std::mem::take(&mut self.needs_plan) {
            self.plan(manager);
        }
        let chosen = if is_paused { None } else { self.next_with_room(manager) };
        let claim = chosen.as_ref().map(|candidate| manager.table.claim(manager, &candidate.key));

        let mut locked = manager.lock();
        let mut current = None;
        if let Some((claim, Candidate { chance, .. })) = claim.as_ref().zip(chosen)
            && claim.head().status() == Status::Unloaded
        {
            claim.head().word.mark(Mark::Prefetched);
            current = locked.detach(&claim.slot(), Level::GUESS).map(|job| Guess {
                job,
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
        for (name, begins_step) in news.asks {
            if begins_step {
                self.predictor.begin_step();
                self.step = self.step.wrapping_add(1);
            }
            if let Some(&asset) = self.places.get(&name) {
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
    fn plan(&mut self, manager: &Manager) {
        // A kind that is not registered is known once the game has asked for one of it.
        let classes: Vec<_> = manager
            .table
            .classes()
            .chain(manager.loaders.classes().iter().rev().copied())
            .collect();
        let forecast = self.predictor.forecast();
        let traced = |(asset, chance): (u32, f32)| {
            let (name, asset) = &self.assets[asset as usize];
            let class = classes
                .iter()
                .find(|class| class.name == asset.kind)
                .filter(|_| asset.has_loaded)?;
            let (key, cost) = (
                AnyKey { class, text: asset.descriptor.clone().into() },
                Duration::from_micros(asset.micros.into()),
            );
            Some((*name, Candidate { key, chance, bytes: asset.bytes, cost }))
        };
        let named = self.named.iter().map(|(name, (key, step))| {
            let chance = NAMED_CHANCE * NAMED_FADING.powi(self.step.wrapping_sub(*step) as i32);
            let known = self.places.get(name).and_then(|&asset| traced((asset, chance)));
            known.unwrap_or_else(|| {
                (*name, Candidate { key: key.clone(), chance, bytes: 0, cost: Duration::ZERO })
            })
        });
        let expected =
            forecast.into_iter().filter_map(traced).chain(named).map(|expected| (expected, true));
        // What was used lately is kept, but not brought back.
        let recent = self.predictor.recent().filter_map(traced).map(|recent| (recent, false));

        let (mut chances, mut in_memory, mut candidates) =
            (foldhash::HashMap::default(), Vec::new(), Vec::new());
        for ((name, candidate), is_wanted) in expected.chain(recent) {
            let chance: &mut f32 = chances.entry(name).or_default();
            *chance = chance.max(candidate.chance);
            match manager.table.find_key(&candidate.key) {
                Some(slot) => in_memory.push(slot),
                // With no thread of its own, a guess must not cost the game a frame.
                None if manager.threads == 0 && candidate.cost > manager.time_slice => {}
                None => candidates
                    .extend((is_wanted && !self.failed.contains(&name)).then_some(candidate)),
            }
        }
        manager.expect(chances, &in_memory, self.step);
        let saving =
            |candidate: &Candidate| candidate.cost.as_secs_f64() / candidate.bytes.max(1) as f64;
        candidates.sort_by(|a, b| {
            b.chance
                .total_cmp(&a.chance)
                .then(saving(b).total_cmp(&saving(a)))
                .then_with(|| a.key.as_str().cmp(b.key.as_str()))
        });
        (self.candidates, self.refused) = (candidates.into(), Vec::new());
    }

    fn next_with_room(&mut self, manager: &Manager) -> Option<Candidate> {
        let mut refusals = 0;
        while let Some(candidate) = self.candidates.pop_front() {
            if manager.table.find_key(&candidate.key).is_some() {
                continue;
            }
            if manager.room_for_guess(candidate.key.class, candidate.bytes, candidate.chance, false)
            {
                return Some(candidate);
            }
            refusals += 1;
            self.refused.push(candidate);
            if refusals == MOST_REFUSALS {
                self.refused.extend(self.candidates.drain(..));
            }
        }
        None
    }
}
