//! Says what the game will ask for next, by following it through the recorded playthroughs.
//!
//! It keeps a belief: a probability for each recorded step that the player may be at. A live step
//! moves that on, towards the recorded steps that have the same assets, with rare assets counting
//! the most. What follows those steps is expected, the more the sooner it comes.

use sutler_vfs::hash::HashMap;

use super::steps::{RepeatFilter, Splitter};
use super::trace::TraceEvent;
use crate::prefetch::Trace;

/// How many steps it looks ahead.
const HORIZON: usize = 32;
/// An asset this many steps further off has half the chance.
const HALVING_STEPS: f32 = 6.0;
const MIN_CHANCE: f32 = 0.05;
const MAX_BELIEFS: usize = 16;
/// An asset in more steps than this says nothing of where the player is.
const MAX_INFORMATIVE_STEPS: usize = 2048;
/// The part of a trace's bytes after which an asset counts as new again.
const RECENT_PART: u64 = 16;
/// The chances that the player's next step is the recorded one so many on, from two back.
const MOVES: [f32; 11] = [0.02, 0.02, 0.05, 0.6, 0.15, 0.06, 0.02, 0.02, 0.02, 0.02, 0.02];
/// The chance that it is any other.
const JUMP: f32 = 0.05;
/// The chance that it is a detour which leaves the player's position as it was, for each time that
/// such a step comes in a playthrough.
const DETOUR: f32 = 0.02;
/// The chances that the last steps come again, latest first.
const AGAIN: [f32; 2] = [0.9, 0.6];

#[derive(Default)]
struct Step {
    assets: Vec<u32>,
    /// Those of the repeats between this step and the next.
    repeated: Vec<u32>,
    play: usize,
    /// The sum of its assets' weights.
    weight: f32,
}

/// Indices among the steps, and their probabilities.
type Belief = Vec<(usize, f32)>;

#[derive(Default)]
pub(super) struct Predictor {
    /// Each playthrough begins with an empty one.
    steps: Vec<Step>,
    /// For each asset, the steps that it is in.
    steps_of: Vec<Vec<u32>>,
    bytes: Vec<u64>,
    plays: usize,
    repeats: RepeatFilter,
    /// From before the live step.
    belief: Belief,
    live: Vec<u32>,
    /// The last steps that were no repeats, latest first.
    latest: [Vec<u32>; AGAIN.len()],
}

impl Predictor {
    pub(super) fn new(trace: &Trace) -> Self {
        let bytes: Vec<_> = trace.assets.iter().map(|asset| asset.bytes).collect();
        let window = bytes.iter().sum::<u64>() / RECENT_PART;
        let mut predictor = Self {
            steps_of: vec![Vec::new(); bytes.len()],
            bytes,
            plays: trace.plays.len(),
            repeats: RepeatFilter::new(window),
            ..Self::default()
        };
        for (play, events) in trace.plays.iter().enumerate() {
            predictor.belief.push((predictor.steps.len(), 1.0));
            predictor.learn(play, events, RepeatFilter::new(window));
        }
        predictor.belief = most_likely(predictor.belief.drain(..).collect());
        for index in 0..predictor.steps.len() {
            predictor.steps[index].weight = predictor.weight_of(&predictor.steps[index].assets);
            sort_and_dedup(&mut predictor.steps[index].repeated);
        }
        predictor
    }

    fn learn(&mut self, play: usize, events: &[TraceEvent], mut repeats: RepeatFilter) {
        let (mut splitter, mut steps) = (Splitter::default(), Vec::<Vec<u32>>::new());
        for event in events {
            if !event.is_request {
                splitter.release();
            } else if splitter.request(event.millis.into()) {
                steps.push(vec![event.asset]);
            } else if let Some(step) = steps.last_mut() {
                step.push(event.asset);
            }
        }
        self.steps.push(Step { play, ..Step::default() });
        for mut assets in steps {
            sort_and_dedup(&mut assets);
            if repeats.pass(&assets, |asset| self.bytes[asset as usize]) {
                for &asset in &assets {
                    self.steps_of[asset as usize].push(self.steps.len() as u32);
                }
                self.steps.push(Step { assets, play, ..Step::default() });
            } else if let Some(last) = self.steps.last_mut() {
                last.repeated.append(&mut assets);
            }
        }
    }

    /// Ends the live step.
    pub(super) fn begin_step(&mut self) {
        sort_and_dedup(&mut self.live);
        let step = std::mem::take(&mut self.live);
        if self.repeats.pass(&step, |asset| self.bytes[asset as usize]) {
            self.belief = self.belief_after(&step);
            self.latest.rotate_right(1);
            self.latest[0] = step;
        }
    }

    /// Adds an asset to the live step, and returns whether that may change the forecast.
    pub(super) fn observe(&mut self, asset: u32) -> bool {
        self.live.push(asset);
        self.repeats.is_new(asset)
    }

    /// The assets that were used lately, and their chances of being used again.
    pub(super) fn recent(&self) -> impl Iterator<Item = (u32, f32)> {
        let steps = self.is_live_step_new().then_some(&self.live).into_iter().chain(&self.latest);
        steps.zip(AGAIN).flat_map(|(step, chance)| step.iter().map(move |&asset| (asset, chance)))
    }

    /// The assets that are expected, and their chances.
    pub(super) fn forecast(&mut self) -> Vec<(u32, f32)> {
        sort_and_dedup(&mut self.live);
        let belief = if self.is_live_step_new() {
            self.belief_after(&self.live)
        } else {
            self.belief.clone()
        };
        // For each asset, its chance so far and the last index that added to it.
        let mut chances = HashMap::<u32, (f32, usize)>::default();
        for (index, probability) in belief {
            let here = &self.steps[index];
            let ahead = self.steps[index + 1..]
                .iter()
                .take(HORIZON)
                .take_while(|step| step.play == here.play);
            let ahead = ahead.map(|step| [&step.assets[..], &step.repeated]);
            for (distance, assets) in
                [[&[][..], &here.repeated]].into_iter().chain(ahead).enumerate()
            {
                let nearness = 1.0 / (1.0 + distance.saturating_sub(1) as f32 / HALVING_STEPS);
                for &asset in assets.into_iter().flatten() {
                    let (chance, counted_for) = chances.entry(asset).or_insert((0.0, usize::MAX));
                    if std::mem::replace(counted_for, index) != index {
                        *chance += probability * nearness;
                    }
                }
            }
        }
        let likely = chances.into_iter().filter(|(_, (chance, _))| *chance >= MIN_CHANCE);
        likely.map(|(asset, (chance, _))| (asset, chance)).collect()
    }

    fn is_live_step_new(&self) -> bool {
        self.live.iter().any(|&asset| self.repeats.is_new(asset))
    }

    fn weight(&self, asset: u32) -> f32 {
        (self.steps.len() as f32 / self.steps_of[asset as usize].len().max(1) as f32).ln()
    }

    fn weight_of(&self, assets: &[u32]) -> f32 {
        assets.iter().map(|&asset| self.weight(asset)).sum()
    }

    fn belief_after(&self, step: &[u32]) -> Belief {
        let mut fits = HashMap::<usize, f32>::default();
        for &asset in step
            .iter()
            .filter(|&&asset| self.steps_of[asset as usize].len() <= MAX_INFORMATIVE_STEPS)
        {
            let weight = self.weight(asset);
            for &index in &self.steps_of[asset as usize] {
                *fits.entry(index as usize).or_default() += weight;
            }
        }
        // The cosine of the two steps, sharpened so that a near match does not pass for the real one.
        let weight = self.weight_of(step);
        for (&index, fit) in &mut fits {
            *fit = (*fit * *fit / (weight * self.steps[index].weight)).powi(3);
        }
        let best = fits.values().copied().fold(0.0, f32::max);
        if best == 0.0 {
            return self.belief.clone();
        }
        let mut next: Belief = fits.into_iter().map(|(index, fit)| (index, fit / best)).collect();
        next.sort_unstable_by_key(|&(index, _)| index);
        let (all_fits, step_count) =
            (next.iter().map(|(_, fit)| fit).sum::<f32>(), self.steps.len() as f32);
        for (index, fit) in &mut next {
            let from = |&(old, probability): &(usize, f32)| {
                let chance = MOVES
                    .get((*index + 2).checked_sub(old)?)
                    .filter(|_| self.steps[old].play == self.steps[*index].play)?;
                Some(probability * chance)
            };
            *fit *= JUMP / step_count + self.belief.iter().filter_map(from).sum::<f32>();
        }
        let detour = (DETOUR * all_fits / self.plays as f32).min(0.5) * all_fits / step_count;
        for &(old, probability) in &self.belief {
            match next.binary_search_by_key(&old, |&(index, _)| index) {
                Ok(found) => next[found].1 += probability * detour,
                Err(gap) => next.insert(gap, (old, probability * detour)),
            }
        }
        most_likely(next)
    }
}

/// Keeps the likeliest indices, the newer playthrough's among equals, and has them add up to one.
fn most_likely(mut belief: Belief) -> Belief {
    belief.sort_unstable_by(|a, b| b.1.total_cmp(&a.1).then(b.0.cmp(&a.0)));
    belief.truncate(MAX_BELIEFS);
    let total: f32 = belief.iter().map(|(_, probability)| probability).sum();
    for (_, probability) in &mut belief {
        *probability /= total;
    }
    belief.retain(|&(_, probability)| probability >= 0.001);
    belief
}

fn sort_and_dedup(assets: &mut Vec<u32>) {
    assets.sort_unstable();
    assets.dedup();
}
