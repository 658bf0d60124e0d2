//! Finds the block with the least `error + lambda × bits` for some texels.

use std::array;

use super::block::{Block, Pattern};
use super::catalog::{Catalog, Structure};
use super::endpoints::{Chooser, Endpoints};
use super::lanes::{NEVER, Signal};
use super::partitions::{Partition, shared_plane};
use super::plane::{Axis, Plane};
use super::shortlist::{Estimator, Shortlist};
use super::texels::{Fit, Texels};
use super::weights::{Refiner, follow};
use crate::astc::layout::kind;

/// How many modes are encoded at most, with one partition and again with two.
const TRIALS: usize = 3;

/// A mode is not tried if its estimate is this many times the best cost so far.
const REACH: f32 = 1.1;
/// Estimates for two partitions are rougher.
const PARTED_REACH: f32 = 1.3;
/// Two partitions are not tried on a squared error under this in each texel, which cannot be seen.
const UNSEEN: f32 = 6.0;
/// Two planes are tried if they take at least this share off the lowest estimate.
const PLANE_GAIN: f32 = 0.3;
/// Few blocks with weights of their own take fewer bits.
const FEWEST_BITS: f32 = 14.0;
/// Solid blocks show as tiles on a slope, so the slope that one loses counts this many times more.
const BANDING: f32 = 3.0;

struct Trial {
    block: Block,
    cost: f32,
}

impl Trial {
    /// Becomes the other if that costs less.
    fn improve(&mut self, other: Self) {
        if other.cost < self.cost {
            *self = other;
        }
    }
}

/// Room to work in, which is kept from block to block.
pub(super) struct Scratch {
    weights: Signal,
    /// The only plane, and then the first and second of two.
    planes: [Plane; 3],
    parts: [Texels; 2],
}

impl Scratch {
    pub(super) fn new(texels: &Texels) -> Self {
        let (weights, planes) = Default::default();
        Self { weights, planes, parts: [texels.clone(), texels.clone()] }
    }
}

pub(super) struct Search<'a> {
    pub(super) catalog: &'static Catalog,
    pub(super) estimator: &'a Estimator,
    pub(super) chooser: Chooser<'a>,
    pub(super) scratch: &'a mut Scratch,
}

impl Search<'_> {
    /// `neighbours` are the blocks before and above.
    pub(super) fn best(mut self, neighbours: [Option<&Block>; 2]) -> Block {
        let Chooser { texels, rates, lambda, .. } = self.chooser;
        let (endpoints, bits) = self.chooser.solid();
        let banding = BANDING * texels.ramp_energy();
        let cost = self.chooser.error(&Fit::FLAT, &endpoints)
            + banding
            + lambda * (bits + rates.kind_bits(kind::SOLID));
        let mut best = Trial { block: Block::Solid(endpoints), cost };
        for (side, block) in (0..).zip(neighbours) {
            if let Some(block) = block {
                self.try_neighbour(block, side, banding, &mut best);
            }
        }
        if best.cost >= lambda * FEWEST_BITS {
            let axis = Axis::principal(&texels.scatter);
            self.try_whole(&axis, &mut best);
            // Two partitions always leave some error, so their bits alone must cost well under the
            // best.
            if best.cost > 1.5 * lambda * rates.parted_bits() + UNSEEN * texels.count() as f32 {
                self.try_parted(&axis, &mut best);
            }
        }
        best.block
    }

    /// Tries a neighbour as it is, and its pattern with other endpoints.
    fn try_neighbour(&mut self, &block: &Block, side: u8, banding: f32, best: &mut Trial) {
        let Chooser { texels, rates, lambda, .. } = self.chooser;
        let rate = lambda * rates.kind_bits(kind::SAME_AS_BEFORE + side);
        if rate >= best.cost {
            return;
        }
        match block {
            Block::Solid(endpoints) => best.improve(Trial {
                block,
                cost: self.chooser.error(&Fit::FLAT, &endpoints) + banding + rate,
            }),
            Block::Parted(pattern, partition, endpoints) => {
                partition.apply(texels, &mut self.scratch.parts);
                let fits = self.fit_parts(&pattern);
                best.improve(Trial { block, cost: self.parted_error(&fits, &endpoints) + rate });
            }
            Block::Whole(pattern, endpoints) => {
                let fit = self.fit(&pattern);
                best.improve(Trial { block, cost: self.chooser.error(&fit, &endpoints) + rate });
                let error = texels.least_error(&fit);
                let is_alike = error < texels.least_error(&Fit::FLAT) / 3.0;
                if is_alike && error + lambda * FEWEST_BITS / 2.0 < best.cost {
                    let bits = rates.kind_bits(kind::PATTERN_BEFORE + side);
                    best.improve(self.with_endpoints(pattern, &fit, bits));
                }
            }
        }
    }

    /// Tries the likeliest modes that have one partition.
    fn try_whole(&mut self, axis: &Axis, best: &mut Trial) {
        let Chooser { texels, rates, lambda, .. } = self.chooser;
        let (mut list, (single, dual)) =
            (Shortlist::new(self.catalog), self.scratch.planes.split_at_mut(1));
        let errors = axis.line_errors(texels, None);
        single[0].project(texels, axis);
        self.estimator.add(Structure::OnePlane, single, &errors, (rates, lambda), &mut list);
        // A second plane can only remove error that lies off the first one's line.
        let (least, mut channel) =
            (|errors: [f32; _]| errors.into_iter().fold(NEVER, f32::min), None);
        let worthwhile = PLANE_GAIN * list.least();
        if least(errors) > worthwhile {
            let (own, axes) = axis.split(texels);
            let dual_errors = axes[0].line_errors(texels, Some(own));
            if least(errors) - least(dual_errors) > worthwhile {
                channel = Some(own);
                dual.iter_mut().zip(&axes).for_each(|(plane, axis)| plane.project(texels, axis));
                self.estimator.add(
                    Structure::TwoPlanes,
                    dual,
                    &dual_errors,
                    (rates, lambda),
                    &mut list,
                );
            }
        }

        let mut own = Trial { block: best.block, cost: NEVER };
        for _ in 0..TRIALS {
            let Some(mode) = list.take_under(REACH * best.cost.min(own.cost)) else { break };
            let pattern = match mode.structure {
                Structure::TwoPlanes => {
                    follow(self.catalog, mode, &self.scratch.planes[1..], channel)
                }
                _ => follow(self.catalog, mode, &self.scratch.planes[..1], None),
            };
            own.improve(self.with_own(pattern));
        }
        if let Block::Whole(pattern, endpoints) = own.block
            && own.cost < REACH * best.cost
        {
            let refiner = Refiner { catalog: self.catalog, texels, rates, lambda };
            let refined = refiner.refine(pattern, endpoints);
            if refined.levels != pattern.levels {
                own.improve(self.with_own(refined));
            }
        }
        best.improve(own);
    }

    /// Tries the likeliest modes for the likeliest two partitions.
    fn try_parted(&mut self, axis: &Axis, best: &mut Trial) {
        let Chooser { texels, rates, lambda, .. } = self.chooser;
        let partition = self.catalog.partitions().best(texels, axis, &mut self.scratch.parts);
        partition.apply(texels, &mut self.scratch.parts);
        let ((plane, errors), mut list) =
            (shared_plane(&self.scratch.parts), Shortlist::new(self.catalog));
        let planes = [plane];
        self.estimator.add(Structure::TwoParts, &planes, &errors, (rates, lambda), &mut list);
        for _ in 0..TRIALS {
            let Some(mode) = list.take_under(PARTED_REACH * best.cost) else { break };
            best.improve(self.parted(follow(self.catalog, mode, &planes, None), partition));
        }
    }

    fn parted(&mut self, pattern: Pattern, partition: Partition) -> Trial {
        let fits = self.fit_parts(&pattern);
        let endpoints =
            array::from_fn(|part| self.part_chooser(part).for_weights(pattern.mode, &fits[part]).0);
        let rate = self.chooser.lambda * self.chooser.rates.parted_bits();
        Trial {
            block: Block::Parted(pattern, partition, endpoints),
            cost: self.parted_error(&fits, &endpoints) + rate,
        }
    }

    fn fit_parts(&mut self, pattern: &Pattern) -> [Fit; 2] {
        let Scratch { weights, parts, .. } = self.scratch;
        [pattern.fit(self.catalog, &parts[0], weights), parts[1].fit(weights)]
    }

    fn parted_error(&self, fits: &[Fit; 2], endpoints: &[Endpoints; 2]) -> f32 {
        (0..2).map(|part| self.part_chooser(part).error(&fits[part], &endpoints[part])).sum()
    }

    /// Blocks with two parts are stored as they are, so all of their endpoints cost the same.
    fn part_chooser(&self, part: usize) -> Chooser<'_> {
        Chooser { texels: &self.scratch.parts[part], lambda: 0.0, ..self.chooser }
    }

    /// The block that has this pattern, and pays for its weights.
    fn with_own(&mut self, pattern: Pattern) -> Trial {
        let (rates, fit) = (self.chooser.rates, self.fit(&pattern));
        let bits =
            rates.mode_bits(pattern.mode) + rates.weight_bits(pattern.mode, pattern.levels());
        self.with_endpoints(pattern, &fit, bits)
    }

    fn with_endpoints(&self, pattern: Pattern, fit: &Fit, pattern_bits: f32) -> Trial {
        let (endpoints, bits) = self.chooser.for_weights(pattern.mode, fit);
        let cost =
            self.chooser.error(fit, &endpoints) + self.chooser.lambda * (pattern_bits + bits);
        Trial { block: Block::Whole(pattern, endpoints), cost }
    }

    fn fit(&mut self, pattern: &Pattern) -> Fit {
        pattern.fit(self.catalog, self.chooser.texels, &mut self.scratch.weights)
    }
}
