//! Rate-distortion optimisation: chooses each part by its error plus lambda times its bits.
//!
//! Candidates come from estimates, but each is judged by its exact error and by the very bytes
//! that the layout gives it.

use super::encode::Source;
use super::patterns::Patterns;
use super::reference::Reference;
use super::split::{Context, History, REFERENCES, Streams};
use crate::rate::ByteModel;

/// About the fewest bits of a part that is no copy of a neighbour.
const MIN_REFERENCE_BITS: f32 = 9.0;
/// About the fewest bits of a part whose indices are stored.
const MIN_STORED_BITS: f32 = 20.0;
/// What it costs that a part is stored in another way than the last. Runs of one way make longer
/// matches for zstd, and spare the decoder a mispredicted branch.
const SWITCH_BITS: f32 = 2.0;

/// Chooses the parts of one image, in order.
pub(super) struct Optimizer<B: Source> {
    history: History<B::Streams>,
    patterns: Patterns,
    models: Vec<ByteModel>,
    /// The reference of the last part.
    last: Reference,
}

impl<B: Source> Optimizer<B> {
    pub(super) fn new(columns: usize, count: usize) -> Self {
        let model = |stream| match stream {
            REFERENCES => ByteModel::new(reference_prior),
            _ => ByteModel::new(|byte| B::prior(stream, byte)),
        };
        let models = (0..B::Streams::COUNT).map(model).collect();
        let (history, patterns) = (History::new(columns, count), Patterns::new(columns));
        Self { history, patterns, models, last: Reference::NONE }
    }

    /// The best next part whose error is at most `max_error`, which that of `plain` must be.
    pub(super) fn choose(&self, source: &B, plain: Scored, lambda: f32, max_error: f32) -> Scored {
        let mut search =
            Search { optimizer: self, source, lambda, max_error, best: plain, cost: f32::MAX };
        search.judge(plain);
        for neighbor in [Reference::LEFT, Reference::ABOVE] {
            search.consider(self.history.at(neighbor));
        }
        // The plain part has about the least error, so the rest of the best cost is what bits can use.
        let can_afford =
            |search: &Search<'_, B>, bits: f32| search.cost > plain.error + lambda * bits;
        if !can_afford(&search, MIN_REFERENCE_BITS) {
            return search.best;
        }
        let line = source.line(plain.part);
        let reference = self.patterns.best(&line, lambda, self.models[REFERENCES].table());
        let referred = self.history.at(reference);
        search.consider(referred);
        search.consider(source.refit(referred, &search.context(reference), &search));
        if can_afford(&search, MIN_STORED_BITS) {
            source.try_own_indices(plain.part, &line, &mut search);
        }
        search.best
    }

    /// Moves on, past the part that was chosen.
    pub(super) fn push(&mut self, part: u64) {
        self.last = self.history.split(part, |stream, byte| self.models[stream].add(byte));
        self.history.push(part);
        self.patterns.push(B::levels(part), B::TOP);
    }
}

fn reference_prior(byte: u8) -> f32 {
    match Reference(byte & !Reference::COPY) {
        Reference::NONE => 128.0,
        Reference::LEFT | Reference::ABOVE => 32.0,
        _ if Reference(byte).is_copy() => 0.25,
        _ => 1.0,
    }
}

/// How likely a residual is before any has been seen, if its size is typically `scale`.
pub(crate) fn residual_prior(residual: i8, scale: f32) -> f32 {
    let size = f32::from(residual) / scale;
    1.0 / (1.0 + size * size * size.abs())
}

/// A part and its squared error.
#[derive(Clone, Copy)]
pub(crate) struct Scored {
    pub(crate) part: u64,
    pub(crate) error: f32,
}

/// The search for one part.
pub(crate) struct Search<'a, B: Source> {
    optimizer: &'a Optimizer<B>,
    source: &'a B,
    lambda: f32,
    max_error: f32,
    best: Scored,
    cost: f32,
}

impl<'a, B: Source> Search<'a, B> {
    pub(crate) fn lambda(&self) -> f32 {
        self.lambda
    }

    /// What each byte of a stream costs.
    pub(crate) fn bits(&self, stream: usize) -> &'a [f32; 256] {
        self.optimizer.models[stream].table()
    }

    /// What the part would be stored against with this reference.
    pub(crate) fn context(&self, reference: Reference) -> Context {
        self.optimizer.history.context(reference)
    }

    /// Keeps a candidate if it is the best so far.
    pub(crate) fn consider(&mut self, part: u64) {
        if part != self.best.part {
            self.judge(Scored { part, error: self.source.error(part) });
        }
    }

    fn judge(&mut self, candidate: Scored) {
        if candidate.error > self.max_error || candidate.error + self.lambda >= self.cost {
            return;
        }
        let (Optimizer { history, models, last, .. }, mut bits) = (self.optimizer, 0.0);
        let reference =
            history.split(candidate.part, |stream, byte| bits += models[stream].bits(byte));
        let way = |it: Reference| (it.0 & Reference::COPY, it.0 & !Reference::COPY == 0);
        bits += SWITCH_BITS * f32::from(way(reference) != way(*last));
        let cost = candidate.error + self.lambda * bits;
        if cost < self.cost {
            (self.best, self.cost) = (candidate, cost);
        }
    }
}
