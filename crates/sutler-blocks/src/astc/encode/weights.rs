//! Chooses the levels of a block's weights.

use std::array;

use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch, f32x16, i32x16};

use super::block::Pattern;
use super::catalog::{Catalog, Mode};
use super::endpoints::Endpoints;
use super::lanes::{GridValues, LANES, Lanes, Signal, dot, load, tag_of, tagged};
use super::plane::Plane;
use super::rates::Rates;
use super::sequence::WeightLevels;
use super::texels::Texels;

/// How far inside the weights' extremes the lowest and highest levels are tried, in steps.
const INSETS: [f32; 4] = [-0.15, 0.1, 0.35, 0.7];

/// The pattern in a mode that follows some planes most closely, given the best endpoints.
pub(super) fn follow(
    catalog: &Catalog,
    mode: &'static Mode,
    planes: &[Plane],
    channel: Option<usize>,
) -> Pattern {
    let mut pattern = Pattern { mode, channel, levels: [0; 64] };
    for (index, plane) in planes.iter().enumerate() {
        let mut ideal = GridValues::default();
        let maps = catalog.maps(mode);
        maps.reduce.apply(&plane.signal, &mut ideal);
        let (low, scale) = best_spacing(&ideal, &maps.influence, mode.weights.count);
        round(&mut pattern, index, &ideal, scale, -low * scale);
    }
    pattern
}

/// Sets one plane's levels to the nearest to `ideal × scale + offset`.
fn round(pattern: &mut Pattern, plane: usize, ideal: &GridValues, scale: f32, offset: f32) {
    let (grid, top) = (pattern.mode.grid, (pattern.mode.weights.count - 1) as f32);
    let mut rounded = [[0; LANES]; 4];
    dispatch!(Level::new(), simd => {
        for (rounded, ideal) in rounded.iter_mut().zip(ideal) {
            let levels = (load(simd, ideal) * scale + (offset + 0.5)).max(0.0).min(top);
            levels.to_int::<i32x16<_>>().store_array(rounded);
        }
    });
    let levels = pattern.levels[plane..grid.count()].iter_mut().step_by(grid.planes);
    levels.zip(rounded.as_flattened()).for_each(|(level, &rounded)| *level = rounded as u8);
}

/// The value of the lowest level, and the levels in a unit, that round some weights best. Each lane
/// tries one pair of [`INSETS`].
fn best_spacing(ideal: &GridValues, influence: &[f32], levels: usize) -> (f32, f32) {
    let top = (levels - 1) as f32;
    let insets: [Lanes; 2] = [array::from_fn(|i| INSETS[i % 4]), array::from_fn(|i| INSETS[i / 4])];
    dispatch!(Level::new(), simd => {
        let zero = f32x16::splat(simd, 0.0);
        let (mut least, mut most) = (zero, zero);
        for lanes in ideal {
            (least, most) = (least.min(load(simd, lanes)), most.max(load(simd, lanes)));
        }
        let least = least.reduce_min();
        let range = most.reduce_max() - least + 1e-3;
        let (below, above) = (load(simd, &insets[0]), load(simd, &insets[1]));
        let scale = (below + above + top) * (1.0 / range);
        let low = below / scale + least;
        let (mut sums, mut squares, mut products) = (zero, zero, zero);
        let (mut total, mut sum, mut energy) = (0.0, 0.0, 0.0);
        for (&ideal, &influence) in ideal.as_flattened().iter().zip(influence) {
            let level = ((-low + ideal) * scale).max(0.0).min(top).round_ties_even();
            let weighted = level * influence;
            sums += weighted;
            squares += weighted * level;
            products += weighted * ideal;
            total += influence;
            sum += influence * ideal;
            energy += influence * ideal * ideal;
        }
        products -= sums * (sum / total);
        squares -= sums * sums * (1.0 / total);
        let errors = -(products * products) / (squares + 1e-3) + (energy - sum * sum / total);
        let best = tag_of(tagged(simd, errors, 0).reduce_min());
        (low[best], scale[best])
    })
}

/// Chooses a pattern's weights again for known endpoints, with their cost in mind.
pub(super) struct Refiner<'a> {
    pub(super) catalog: &'a Catalog,
    pub(super) texels: &'a Texels,
    pub(super) rates: &'a Rates,
    pub(super) lambda: f32,
}

impl Refiner<'_> {
    pub(super) fn refine(
        &self,
        mut pattern: Pattern,
        Endpoints { low, high, .. }: Endpoints,
    ) -> Pattern {
        let (mode, counted) = (pattern.mode, self.texels.counted());
        let mut signal = Signal::default();
        for plane in 0..mode.grid.planes {
            let channels = pattern.channels_of(plane);
            let span = array::from_fn(|c| (high[c] - low[c]) * channels[c] * counted[c]);
            let energy = dot(span, span).max(0.25);
            let axis = span.map(|part| part * 64.0 / energy);
            let offset = dot(axis, array::from_fn(|c| self.texels.mean[c] - low[c]));
            let mut ideal = GridValues::default();
            self.texels.project(axis, &mut signal);
            self.catalog.maps(mode).reduce.apply(&signal, &mut ideal);
            self.descend(
                &mut pattern,
                plane,
                &ideal.map(|lanes| lanes.map(|value| value + offset)),
                energy / 4096.0,
            );
        }
        pattern
    }

    /// Moves each weight by a level where that lowers the cost. `curvature` is the squared error in
    /// a texel from an error of 1 in its weight.
    fn descend(&self, pattern: &mut Pattern, plane: usize, ideal: &GridValues, curvature: f32) {
        let (mode, maps) = (pattern.mode, self.catalog.maps(pattern.mode));
        let (weights, current) = (mode.weights, pattern.plane(plane));
        let errors: GridValues =
            array::from_fn(|i| array::from_fn(|lane| ideal[i][lane] - current[i][lane]));
        // Half of how fast the squared error falls as each weight rises.
        let mut pulls = GridValues::default();
        maps.overlap.apply(&errors, &mut pulls);
        let mut symbols = Symbols::of(pattern, self.rates);

        for (index, influence) in maps.influence.iter().enumerate() {
            let (at, pull) = (index * mode.grid.planes + plane, pulls.as_flattened()[index]);
            let (level, direction) =
                (usize::from(pattern.levels[at]), if pull > 0.0 { 1 } else { -1 });
            let next = level.saturating_add_signed(direction).min(weights.count - 1);
            let change = weights.values[next % 32] - weights.values[level % 32];
            let steps = next as isize - level as isize;
            let error = curvature * change * (change * influence - 2.0 * pull);
            if error + self.lambda * symbols.added_bits(at, steps) < 0.0 {
                pattern.levels[at] = next as u8;
                symbols.step(at, steps);
                maps.overlap.add_change(index, -change, &mut pulls);
            }
        }
    }
}

/// The symbols of a pattern's weights, kept up to date as those move.
struct Symbols<'a> {
    rates: &'a Rates,
    weights: &'static WeightLevels,
    /// For each symbol, the number whose digits are its weights' levels.
    numbers: [u8; 64],
}

impl<'a> Symbols<'a> {
    fn of(pattern: &Pattern, rates: &'a Rates) -> Self {
        let mut symbols = Self { rates, weights: pattern.mode.weights, numbers: [0; 64] };
        for (at, &level) in pattern.levels().iter().enumerate() {
            symbols.step(at, level.into());
        }
        symbols
    }

    fn step(&mut self, at: usize, steps: isize) {
        let (symbol, number) = self.stepped(at, steps);
        self.numbers[symbol] = number;
    }

    fn added_bits(&self, at: usize, steps: isize) -> f32 {
        let bits = |number: u8| {
            self.rates.bits(self.weights.stream, self.weights.symbols[usize::from(number)])
        };
        let (symbol, number) = self.stepped(at, steps);
        bits(number) - bits(self.numbers[symbol])
    }

    fn stepped(&self, at: usize, steps: isize) -> (usize, u8) {
        let [symbol, place] = self.weights.places[at];
        let symbol = usize::from(symbol) % 64;
        (symbol, (isize::from(self.numbers[symbol]) + steps * isize::from(place)) as u8)
    }
}
