//! Estimates the cost of every mode for a block, to find the few that are worth encoding.
//!
//! A mode's error is taken as the sum of four parts: the texels' distance from the line between the
//! endpoints, what the grid cannot follow, and the rounding of weights and of endpoints.

use std::array;

use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch, f32x16};

use super::catalog::{Catalog, MAX_GRID_VECTORS, Mode, Structure};
use super::lanes::{LANES, Lanes, NEVER, Signal, dot, load, tag_of, tagged};
use super::plane::{LineErrors, Plane};
use super::rates::Rates;
use super::sequence::WeightLevels;
use super::texels::Texels;
use crate::decode::astc::sequence::Range;

/// The squared error in a texel's channel, as a share of the square of its endpoints' step.
const COLOR_NOISE: f32 = 0.045;
/// The same for the step between two levels of weight.
const WEIGHT_NOISE: f32 = 0.065;
/// So many of the coarsest ranges are tried on the texels, as they can be exact on sharp art.
const TRIED_RANGES: usize = 3;

type PerGrid = [Lanes; MAX_GRID_VECTORS];

/// The modes with the lowest estimates. It keeps the best two that fall in each lane.
pub(super) struct Shortlist {
    catalog: &'static Catalog,
    lowest: [Lanes; 2],
}

impl Shortlist {
    pub(super) fn new(catalog: &'static Catalog) -> Self {
        Self { catalog, lowest: [[NEVER; LANES]; 2] }
    }

    /// The lowest estimate.
    pub(super) fn least(&self) -> f32 {
        dispatch!(Level::new(), simd => load(simd, &self.lowest[0]).reduce_min())
    }

    /// Takes the mode with the lowest estimate, if that is under `limit`.
    pub(super) fn take_under(&mut self, limit: f32) -> Option<&'static Mode> {
        let (least, [first, second]) = (self.least(), &mut self.lowest);
        let lane = tag_of(least) % LANES;
        (first[lane], second[lane]) = (second[lane], NEVER);
        (least < limit.min(NEVER / 2.0)).then(|| self.catalog.mode(tag_of(least)))
    }
}

pub(super) struct Estimator {
    catalog: &'static Catalog,
    texels: usize,
    /// For each slot, the error from rounding its mode's endpoints, or [`NEVER`] if it has no mode.
    color_errors: Vec<Lanes>,
    /// For each range of weights, the mean squared error from rounding values from 0 to 1.
    weight_noise: [f32; WeightLevels::RANGES],
}

/// What a block's planes lose to each size of grid.
#[derive(Default)]
struct Losses {
    /// The energy that the grid cannot follow.
    lost: PerGrid,
    /// The error from noise in its weights that is as large as their range.
    noise: PerGrid,
    /// The real error from rounding to the coarsest ranges, with a weight for each texel.
    rounding: [f32; TRIED_RANGES],
}

impl Estimator {
    pub(super) fn new(catalog: &'static Catalog, texels: &Texels) -> Self {
        let mut color_errors = vec![[NEVER; LANES]; catalog.slot_vectors()];
        for mode in &catalog.modes {
            let step = 255.0 / (mode.color_range.levels() - 1) as f32;
            let channels = dot(texels.counted(), [1.0, 1.0, 1.0, mode.endpoints.has_alpha.into()]);
            color_errors.as_flattened_mut()[mode.slot] =
                texels.count() as f32 * channels * step * step * COLOR_NOISE;
        }
        let weight_noise =
            array::from_fn(|range| WEIGHT_NOISE / Range(range).levels().pow(2) as f32);
        Self { catalog, texels: texels.count(), color_errors, weight_noise }
    }

    /// Adds the modes of one structure to a shortlist.
    pub(super) fn add(
        &self,
        structure: Structure,
        planes: &[Plane],
        line_errors: &LineErrors,
        (rates, lambda): (&Rates, f32),
        list: &mut Shortlist,
    ) {
        let mut losses = Losses::default();
        planes.iter().for_each(|plane| self.measure(plane, &mut losses));
        let vectors = self.catalog.noise_gain.len();
        let form_len = vectors * WeightLevels::RANGES;
        let mut corrections = [[0.0; LANES]; TRIED_RANGES];
        if let Some(size) = self.catalog.full_size {
            for (range, correction) in corrections.iter_mut().enumerate() {
                let estimate = losses.noise.as_flattened()[size] * self.weight_noise[range];
                correction[size % LANES] = (losses.rounding[range] - estimate).min(0.0);
            }
        }
        dispatch!(Level::new(), simd => {
            let mut first = load(simd, &list.lowest[0]);
            let mut second = load(simd, &list.lowest[1]);
            for (index, &line_error) in line_errors.iter().enumerate() {
                if line_error >= first.reduce_min().min(NEVER / 2.0) {
                    continue;
                }
                let start = structure.form(index) * form_len;
                let color_errors = &self.color_errors[start..][..form_len];
                let bits = &rates.typical_bits()[start..][..form_len];
                for vector in 0..vectors {
                    let fixed = load(simd, &losses.lost[vector]) + line_error;
                    let noise = load(simd, &losses.noise[vector]);
                    for (range, &weight_noise) in self.weight_noise.iter().enumerate() {
                        let at = range * vectors + vector;
                        let mut error = fixed + noise * weight_noise;
                        error += load(simd, &color_errors[at]);
                        if range < TRIED_RANGES && vector == vectors - 1 {
                            error += load(simd, &corrections[range]);
                        }
                        let cost = error + load(simd, &bits[at]) * lambda;
                        let cost = tagged(simd, cost, (start + at) * LANES);
                        (first, second) = (first.min(cost), second.min(first.max(cost)));
                    }
                }
            }
            list.lowest = [first.to_array(), second.to_array()];
        });
    }

    fn measure(&self, plane: &Plane, losses: &mut Losses) {
        let (mut energies, mut lost) = (Signal::default(), PerGrid::default());
        let (vectors, range) = (self.texels.div_ceil(LANES), plane.range() + 1e-3);
        self.catalog.transform.apply(&plane.signal, &mut energies);
        for lanes in &mut energies[..vectors] {
            *lanes = lanes.map(|value| value * value);
        }
        self.catalog.loss.apply(&energies, &mut lost);
        let (signal, scale) = (&plane.signal[..vectors], range * range / (plane.energy + 1e-3));
        dispatch!(Level::new(), simd => {
            for (at, gain) in self.catalog.noise_gain.iter().enumerate() {
                let lost = load(simd, &lost[at]);
                let noise = (-lost + plane.energy).max(0.0) * load(simd, gain) * scale;
                (load(simd, &losses.lost[at]) + lost).store_array(&mut losses.lost[at]);
                (load(simd, &losses.noise[at]) + noise).store_array(&mut losses.noise[at]);
            }
            if self.catalog.full_size.is_some() {
                for (index, rounding) in losses.rounding.iter_mut().enumerate() {
                    let (steps, mut sum) = ((index + 1) as f32 / range, f32x16::splat(simd, 0.0));
                    for (lanes, texels) in signal.iter().zip(&self.catalog.texels) {
                        let levels = (load(simd, lanes) - plane.bounds[0]) * steps;
                        let error = (levels - levels.round_ties_even()) * load(simd, texels);
                        sum += error * error;
                    }
                    *rounding += sum.reduce_sum() / (steps * steps);
                }
            }
        });
    }
}
