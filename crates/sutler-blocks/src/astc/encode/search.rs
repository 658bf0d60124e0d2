//! Finds the block with the least `error + lambda × bits` for some texels.

use super::block::{Block, Pattern};
use super::catalog::{Catalog, Mode};
use super::endpoints::Chooser;
use super::history::History;
use super::lanes::{NEVER, Signal};
use super::rates::Rates;
use super::shortlist::Shortlist;
use super::texels::{Fit, Texels};
use super::weights::{Refiner, follow};
use crate::astc::layout::{Stream, kind};

#[derive(Clone, Copy)]
struct Trial {
    block: Block,
    cost: f32,
}

impl Trial {
    /// Becomes the other if that costs less, and says whether it did.
    fn improve(&mut self, other: Self) -> bool {
        let is_better = other.cost < self.cost;
        if is_better {
            *self = other;
        }
        is_better
    }
}

pub(super) struct Search<'a> {
    catalog: &'static Catalog,
    chooser: Chooser<'a>,
    weights: Signal,
}

impl<'a> Search<'a> {
    pub(super) fn new(
        catalog: &'static Catalog,
        texels: &'a Texels,
        rates: &'a Rates,
        lambda: f32,
    ) -> Self {
        let chooser = Chooser { texels, rates, prediction: rates.prediction(), lambda };
        Self { catalog, chooser, weights: Signal::default() }
    }

    pub(super) fn best(
        mut self,
        shortlist: &mut Shortlist,
        history: &History,
        may_reuse: bool,
    ) -> Block {
        let Chooser { texels, rates, lambda, .. } = self.chooser;
        let (endpoints, bits) = self.chooser.solid();
        let bits = bits + rates.bits(Stream::Kinds, kind::SOLID);
        let mut best = self.trial(Block { pattern: None, endpoints }, &Fit::FLAT, bits);
        let mut neighbours = [None; 2];
        for (distance, kind) in [(1, kind::SAME_AS_BEFORE), (0, kind::SAME_AS_ABOVE)] {
            let Some(&block) = history.get(distance) else { continue };
            let fit = block.pattern.map_or(Fit::FLAT, |pattern| self.fit(&pattern));
            best.improve(self.trial(block, &fit, rates.bits(Stream::Kinds, kind)));
            neighbours[usize::from(distance)] = block.pattern.map(|pattern| (pattern, fit));
        }
        // No block with endpoints of its own takes fewer bits.
        if best.cost < lambda * 8.0 {
            return best.block;
        }
        for (distance, neighbour) in (0..).zip(neighbours) {
            if let Some((pattern, fit)) =
                neighbour.filter(|(_, fit)| texels.least_error(fit) < best.cost)
            {
                if texels.least_error(&fit) < 0.5 * texels.least_error(&Fit::FLAT) {
                    best.improve(self.reused(pattern, &fit, distance));
                }
            }
        }

        let modes = shortlist.of(texels, rates, lambda);
        if may_reuse {
            for (distance, estimate) in history.likeliest(shortlist, rates, lambda) {
                let pattern = history.get(distance).and_then(|block| block.pattern);
                if let Some(pattern) = pattern.filter(|_| estimate < best.cost) {
                    let fit = self.fit(&pattern);
                    best.improve(self.reused(pattern, &fit, distance));
                }
            }
        }
        let mut fresh = Trial { cost: NEVER, ..best };
        for (mode, estimate) in modes {
            if estimate > 1.2 * best.cost.min(fresh.cost) {
                break;
            }
            fresh.improve(self.in_mode(mode, shortlist));
        }
        if fresh.cost < 1.1 * best.cost {
            self.refine(&mut fresh);
            best.improve(fresh);
        }
        best.block
    }

    fn in_mode(&mut self, mode: &'static Mode, shortlist: &Shortlist) -> Trial {
        let (planes, channel) = shortlist.planes_for(mode);
        self.fresh(follow(self.catalog, mode, planes, channel))
    }

    /// Chooses weights for the endpoints and endpoints for the weights, while that helps.
    fn refine(&mut self, trial: &mut Trial) {
        let Chooser { texels, rates, lambda, .. } = self.chooser;
        let refiner = Refiner { catalog: self.catalog, texels, rates, lambda };
        for _ in 0..2 {
            let Some(pattern) = trial.block.pattern else { return };
            let refined = refiner.refine(pattern, trial.block.endpoints);
            if refined.levels == pattern.levels || !trial.improve(self.fresh(refined)) {
                return;
            }
        }
    }

    fn fresh(&mut self, pattern: Pattern) -> Trial {
        let (rates, fit) = (self.chooser.rates, self.fit(&pattern));
        let bits =
            rates.mode_bits(pattern.mode) + rates.weight_bits(pattern.mode, pattern.levels());
        self.with_endpoints(pattern, &fit, bits)
    }

    fn reused(&self, pattern: Pattern, fit: &Fit, distance: u8) -> Trial {
        let rates = self.chooser.rates;
        let bits = rates.bits(Stream::Kinds, kind::EARLIER_PATTERN)
            + rates.bits(Stream::Distance, distance);
        self.with_endpoints(pattern, fit, bits)
    }

    fn with_endpoints(&self, pattern: Pattern, fit: &Fit, pattern_bits: f32) -> Trial {
        let (endpoints, bits) = self.chooser.for_weights(pattern.mode, fit);
        self.trial(Block { pattern: Some(pattern), endpoints }, fit, pattern_bits + bits)
    }

    fn fit(&mut self, pattern: &Pattern) -> Fit {
        pattern.fit(self.catalog, self.chooser.texels, &mut self.weights)
    }

    fn trial(&self, block: Block, fit: &Fit, bits: f32) -> Trial {
        let (texels, low, high) = (self.chooser.texels, block.endpoints.low, block.endpoints.high);
        let keeps_alpha =
            texels.exact_alpha().is_none_or(|alpha| low[3] == alpha && high[3] == alpha);
        let cost = texels.error(fit, low, high) + self.chooser.lambda * bits;
        Trial { block, cost: if keeps_alpha { cost } else { NEVER } }
    }
}
