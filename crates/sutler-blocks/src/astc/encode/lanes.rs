//! The vector arithmetic that the encoder spends its time in.
//!
//! Vectors have 16 lanes on every processor, and nothing is fused, so results are the same on all.

use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch, f32x16, u32x16};

pub(super) const LANES: usize = 16;
pub(super) type Lanes = [f32; LANES];
/// A number for each texel of a block, and zeros after those.
pub(super) type Signal = [Lanes; 144 / LANES];
/// A number for each weight of a grid, and zeros after those.
pub(super) type GridValues = [Lanes; 64 / LANES];
/// A cost that rules a choice out. Several can be added without overflow.
pub(super) const NEVER: f32 = 1e30;
/// How many of a cost's lowest bits [`tagged`] gives up.
const TAG_MASK: u32 = (1 << 15) - 1;

#[inline(always)]
pub(super) fn load<S: Simd>(simd: S, lanes: &Lanes) -> f32x16<S> {
    f32x16::load_array_ref(simd, lanes)
}

/// 0 to 15.
#[inline(always)]
pub(super) fn lane_numbers<S: Simd>(simd: S) -> u32x16<S> {
    u32x16::load_array(simd, [0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15])
}

/// Replaces the lowest bits of costs by indices that count from `first`, so that a minimum says
/// where it came from. Costs under a thousandth are raised, as subnormal numbers are slow.
#[inline(always)]
pub(super) fn tagged<S: Simd>(simd: S, costs: f32x16<S>, first: usize) -> f32x16<S> {
    let bits: u32x16<S> = costs.max(1e-3).bitcast();
    ((bits & !TAG_MASK) | (lane_numbers(simd) + first as u32)).bitcast()
}

/// The index in a [`tagged`] cost.
#[inline(always)]
pub(super) fn tag_of(cost: f32) -> usize {
    (cost.to_bits() & TAG_MASK) as usize
}

/// A linear map from some numbers to whole vectors of them.
pub(super) struct Matrix {
    inputs: usize,
    /// For each vector of the output, the factors of each input.
    factors: Vec<Lanes>,
}

impl Matrix {
    /// `factor` is given an input's index and an output's.
    pub(super) fn new(inputs: usize, outputs: usize, factor: impl Fn(usize, usize) -> f32) -> Self {
        let mut factors = vec![[0.0; LANES]; inputs * outputs.div_ceil(LANES)];
        for output in 0..outputs {
            for input in 0..inputs {
                factors[output / LANES * inputs + input][output % LANES] = factor(input, output);
            }
        }
        Self { inputs, factors }
    }

    /// Writes as many vectors as it has outputs for.
    pub(super) fn apply(&self, input: &[Lanes], output: &mut [Lanes]) {
        let (fours, rest) = input.as_flattened()[..self.inputs].as_chunks::<4>();
        dispatch!(Level::new(), simd => {
            for (output, factors) in output.iter_mut().zip(self.factors.chunks(self.inputs)) {
                let (four_factors, rest_factors) = factors.as_chunks::<4>();
                let mut sum = f32x16::splat(simd, 0.0);
                for (x, [a, b, c, d]) in fours.iter().zip(four_factors) {
                    sum += (load(simd, a) * x[0] + load(simd, b) * x[1])
                        + (load(simd, c) * x[2] + load(simd, d) * x[3]);
                }
                for (&x, factors) in rest.iter().zip(rest_factors) {
                    sum += load(simd, factors) * x;
                }
                sum.store_array(output);
            }
        });
    }

    /// Updates an output for a change in one input.
    pub(super) fn add_change(&self, input: usize, change: f32, output: &mut [Lanes]) {
        for (output, factors) in output.iter_mut().zip(self.factors.chunks(self.inputs)) {
            let factors = factors[input];
            *output = std::array::from_fn(|lane| output[lane] + change * factors[lane]);
        }
    }
}

#[inline]
pub(super) fn dot(a: [f32; 4], b: [f32; 4]) -> f32 {
    (a[0] * b[0] + a[1] * b[1]) + (a[2] * b[2] + a[3] * b[3])
}
