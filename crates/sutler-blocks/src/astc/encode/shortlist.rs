//! Estimates the cost of every mode for a block, to find the few that are worth encoding.
//!
//! A mode's error is taken as the sum of four parts: the texels' distance from the line between the
//! endpoints, what the grid cannot follow, and the rounding of weights and of endpoints.

use std::array;

use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch, f32x16};

use super::catalog::{Catalog, FORMS, MAX_GRID_VECTORS, Mode};
use super::lanes::{LANES, Lanes, NEVER, Signal, dot, load, tag_of, tagged};
use super::rates::Rates;
use super::sequence::WeightLevels;
use super::texels::Texels;
use crate::astc::header::{Colors, EndpointMode};
use crate::decode::astc::sequence::Range;

/// How many modes are encoded.
const LEN: usize = 8;
const ALPHA: usize = 3;

type PerGrid = [Lanes; MAX_GRID_VECTORS];

/// The texels' places along one axis of colour, which a plane of weights is to follow.
#[derive(Default)]
pub(super) struct Plane {
    pub(super) signal: Signal,
    axis: [f32; 4],
    /// The summed squares of the signal.
    pub(super) energy: f32,
}

pub(super) struct Shortlist {
    catalog: &'static Catalog,
    /// For each slot, the error from rounding its mode's endpoints, or [`NEVER`] if it has no mode.
    color_errors: Vec<Lanes>,
    /// For each range of weights, the mean squared error from rounding values from 0 to 1.
    weight_noise: [f32; WeightLevels::RANGES],
    /// The block's only plane, and then its two if it has two.
    planes: [Plane; 3],
    /// The channel that gains most from a plane of its own.
    channel: usize,
    /// For each form, the error that no weights can remove.
    pub(super) line_errors: [f32; FORMS],
}

impl Shortlist {
    pub(super) fn new(catalog: &'static Catalog, texels: &Texels) -> Self {
        let mut color_errors = vec![[NEVER; LANES]; catalog.slot_vectors()];
        for mode in &catalog.modes {
            let step = 255.0 / (mode.color_range.levels() - 1) as f32;
            let channels = dot(texels.counted(), [1.0, 1.0, 1.0, mode.endpoints.has_alpha.into()]);
            color_errors.as_flattened_mut()[mode.slot] =
                texels.count() as f32 * channels * step * step * 0.05;
        }
        let weight_noise = array::from_fn(|range| {
            let steps = Range(range).levels() as f32 + -0.3;
            0.07 / (steps * steps)
        });
        let (planes, line_errors) = Default::default();
        Self { catalog, color_errors, weight_noise, planes, channel: 0, line_errors }
    }

    pub(super) fn single_plane(&self) -> &Plane {
        &self.planes[0]
    }

    /// What a mode's planes are to follow, and the channel of the second.
    pub(super) fn planes_for(&self, mode: &Mode) -> (&[Plane], Option<usize>) {
        match mode.grid.planes {
            1 => (&self.planes[..1], None),
            _ => (&self.planes[1..], Some(self.channel)),
        }
    }

    /// Analyses a block, and gives its likeliest modes with their estimated costs, from the lowest.
    pub(super) fn of(
        &mut self,
        texels: &Texels,
        rates: &Rates,
        lambda: f32,
    ) -> impl Iterator<Item = (&'static Mode, f32)> + use<> {
        self.find_lines(texels);
        let mut lowest = [[NEVER; LANES]; 2];
        self.estimate(texels, 0, rates, lambda, &mut lowest);
        // A second plane can only remove error that lies off the first one's line.
        let least = |errors: &[f32]| errors.iter().copied().fold(NEVER, f32::min);
        let (single, dual) = self.line_errors.split_at(FORMS / 2);
        if least(single) - least(dual) > 0.2 * least(&lowest[0]) {
            self.estimate(texels, 1, rates, lambda, &mut lowest);
        }
        let mut costs = [NEVER; LEN];
        dispatch!(Level::new(), simd => {
            let (mut first, mut second) = (load(simd, &lowest[0]), load(simd, &lowest[1]));
            for cost in &mut costs {
                *cost = first.reduce_min();
                let is_taken = first.simd_eq(*cost);
                first = is_taken.select(second, first);
                second = is_taken.select(f32x16::splat(simd, NEVER), second);
            }
        });
        let catalog = self.catalog;
        costs
            .into_iter()
            .take(4)
            .take_while(|&cost| cost < NEVER / 2.0)
            .map(move |cost| (catalog.mode(tag_of(cost)), cost))
    }

    fn find_lines(&mut self, texels: &Texels) {
        let (mut scatter, count) = (texels.scatter, texels.count() as f32);
        let total: f32 = (0..4).map(|c| scatter[c][c]).sum();
        let (axis, energy) = principal_axis(&scatter);
        (self.planes[0].axis, self.planes[0].energy) = (axis, energy);
        let gain =
            |c: usize| (scatter[c][c] - energy * axis[c] * axis[c]) / (1.001 - axis[c] * axis[c]);
        let most = (0..4).max_by(|&a, &b| gain(a).total_cmp(&gain(b)));
        self.channel = most.filter(|_| !texels.is_grey).unwrap_or(ALPHA);
        let own = self.channel;
        (self.planes[2].axis, self.planes[2].energy) =
            (array::from_fn(|c| f32::from(c == own)), scatter[own][own]);
        scatter[own] = [0.0; 4];
        scatter.iter_mut().for_each(|row| row[own] = 0.0);
        (self.planes[1].axis, self.planes[1].energy) = principal_axis(&scatter);

        let [r, g, b, alpha] = texels.mean;
        // The squared length of the part of a colour that is at right angles to another.
        let across = |[r, g, b, _]: [f32; 4], other: [f32; 4]| {
            let (color, along) = ([r, g, b, 0.0], dot([r, g, b, 0.0], other));
            (dot(color, color) - along * along / (dot(other, other) + 1e-3)).max(0.0)
        };
        for (form, error) in self.line_errors.iter_mut().enumerate() {
            let (is_dual, mode) = (form >= FORMS / 2, EndpointMode::ALL[form % (FORMS / 2)]);
            let Plane { axis, energy, .. } = self.planes[usize::from(is_dual)];
            let second = if is_dual { self.planes[2].energy } else { 0.0 };
            let grey = [1.0, 1.0, 1.0, 0.0];
            let colors = match mode.colors {
                Colors::Grey if texels.is_grey => 0.0,
                _ if texels.is_grey => NEVER,
                Colors::Direct => 0.0,
                _ if is_dual && own != ALPHA => NEVER,
                Colors::Scaled => energy * across(axis, [r, g, b, 0.0]),
                Colors::Grey => energy * across(axis, grey) + count * across(texels.mean, grey),
            };
            let alpha = match mode.has_alpha {
                true if alpha == 255.0 => NEVER,
                true => 0.0,
                false if is_dual && own == ALPHA => NEVER,
                false => {
                    energy * axis[ALPHA] * axis[ALPHA] + count * (255.0 - alpha) * (255.0 - alpha)
                }
            };
            *error = (total - energy - second).max(0.0) + colors + alpha;
        }
    }

    /// Adds the modes with one plane, or with two, to the two lowest costs in each lane.
    fn estimate(
        &mut self,
        texels: &Texels,
        is_dual: usize,
        rates: &Rates,
        lambda: f32,
        lowest: &mut [Lanes; 2],
    ) {
        let (mut lost, mut noise) = (PerGrid::default(), PerGrid::default());
        for plane in &mut self.planes[is_dual..=2 * is_dual] {
            plane.measure(texels, self.catalog, &mut lost, &mut noise);
        }
        let vectors = self.catalog.noise_gain.len();
        let form_len = vectors * WeightLevels::RANGES;
        dispatch!(Level::new(), simd => {
            let (mut first, mut second) = (load(simd, &lowest[0]), load(simd, &lowest[1]));
            for form in is_dual * FORMS / 2..(is_dual + 1) * FORMS / 2 {
                if self.line_errors[form] >= first.reduce_min().min(NEVER / 2.0) {
                    continue;
                }
                let color_errors = &self.color_errors[form * form_len..][..form_len];
                let bits = &rates.typical_bits()[form * form_len..][..form_len];
                for vector in 0..vectors {
                    let fixed = load(simd, &lost[vector]) + self.line_errors[form];
                    for (range, &weight_noise) in self.weight_noise.iter().enumerate() {
                        let at = range * vectors + vector;
                        let error = fixed + load(simd, &noise[vector]) * weight_noise + load(simd, &color_errors[at]);
                        let cost = error + load(simd, &bits[at]) * lambda;
                        let cost = tagged(simd, cost, (form * form_len + at) * LANES);
                        (first, second) = (first.min(cost), second.min(first.max(cost)));
                    }
                }
            }
            *lowest = [first.to_array(), second.to_array()];
        });
    }
}

impl Plane {
    /// Projects the texels. For each size of grid, this adds the energy that it loses, and the error
    /// from noise as large as the range of its weights.
    fn measure(
        &mut self,
        texels: &Texels,
        catalog: &Catalog,
        lost: &mut PerGrid,
        noise: &mut PerGrid,
    ) {
        let range = texels.project(self.axis, &mut self.signal);
        let (mut energies, mut own) = (Signal::default(), PerGrid::default());
        catalog.transform.apply(&self.signal, &mut energies);
        for lanes in &mut energies[..texels.vectors()] {
            *lanes = lanes.map(|value| value * value);
        }
        catalog.loss.apply(&energies, &mut own);
        let (energy, scale) = (self.energy, range * range / (self.energy + 1e-3));
        dispatch!(Level::new(), simd => {
            for (at, gain) in catalog.noise_gain.iter().enumerate() {
                let own = load(simd, &own[at]);
                let added = (-own + energy).max(0.0) * load(simd, gain) * scale;
                (load(simd, &lost[at]) + own).store_array(&mut lost[at]);
                (load(simd, &noise[at]) + added).store_array(&mut noise[at]);
            }
        });
    }
}

/// The unit vector along which texels vary most, pointing to the brighter, and their energy along it.
fn principal_axis(scatter: &[[f32; 4]; 4]) -> ([f32; 4], f32) {
    let widest =
        (0..4).fold(0, |best, c| if scatter[c][c] > scatter[best][best] { c } else { best });
    if scatter[widest][widest] < 1e-3 {
        return ([0.0; 4], 0.0);
    }
    let times = |vector: [f32; 4], scale: f32| -> [f32; 4] {
        let [r, g, b, a] = scatter;
        array::from_fn(|c| {
            ((r[c] * vector[0] + g[c] * vector[1]) + (b[c] * vector[2] + a[c] * vector[3])) * scale
        })
    };
    let scale = 1.0 / scatter[widest][widest];
    let mut axis = scatter[widest].map(|value| value * scale);
    for _ in 0..3 {
        axis = times(axis, scale);
    }
    let sign = if axis[0] + axis[1] + axis[2] < 0.0 { -1.0 } else { 1.0 };
    let scale = sign / dot(axis, axis).sqrt();
    let axis = axis.map(|value| value * scale);
    (axis, dot(axis, times(axis, 1.0)))
}
