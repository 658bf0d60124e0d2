//! Chooses BC1's endpoints for given levels, by their error and their bits together.
//!
//! It tries 4×4 greens, first with the red and blue that they predict and then with the best ones.

use fearless_simd::prelude::*;
use fearless_simd::{f32x16, i32x16};

use super::colors::MAX;
use super::layout::ESCAPE;
use super::split::Prediction;
use crate::s3tc::fit::{Pixels, Quadratic};
use crate::s3tc::lanes::{floats, least, look_up, numbers, vectorized};
use crate::s3tc::split::Context;

/// About what the four bytes after an escape cost.
const ESCAPED_BITS: f32 = 10.0;

/// `bits` are the costs of the means, the spreads and the bytes of chroma.
pub(super) fn refit(
    pixels: &Pixels<3>,
    levels: [i32; 16],
    context: &Context,
    lambda: f32,
    bits: [&[f32; 256]; 3],
) -> [[i32; 3]; 2] {
    let prediction = Prediction::new(context);
    vectorized!(|simd| {
        let channels = Quadratic::of(pixels, floats(levels.simd_into(simd)), 3.0, MAX);
        let mut ideal = [[i32x16::splat(simd, 0); 3]; 2];
        for c in 0..3 {
            let targets = [prediction.field(0, c) as f32, prediction.field(1, c) as f32];
            let [first, second] = channels[c].solve(targets);
            let rounding = if c == 1 { 0.0 } else { 0.5 };
            ideal[0][c] = (first + rounding).max(0.0).min(MAX[c]).to_int();
            ideal[1][c] = (second + rounding).max(0.0).min(MAX[c]).to_int();
        }
        ideal[0][1] += (numbers(simd) & 3) - 1;
        ideal[1][1] += (numbers(simd) >> 2) - 1;
        let predicted =
            [prediction.with_green(0, ideal[0][1]), prediction.with_green(1, ideal[1][1])];

        let (mut best, mut best_cost) = ([[0; 3]; 2], f32::MAX);
        for mut ends in [predicted, ideal] {
            let mut cost = f32x16::splat(simd, 0.0);
            for c in 0..3 {
                ends[0][c] = ends[0][c].max(0).min(MAX[c] as i32);
                ends[1][c] = ends[1][c].max(0).min(MAX[c] as i32);
                cost += channels[c].error(floats(ends[0][c]), floats(ends[1][c]));
            }
            let residuals = prediction.residuals(ends);
            let chroma = residuals.chroma_byte().min(i32::from(ESCAPE));
            let rate = look_up(bits[0], residuals.mean)
                + look_up(bits[1], residuals.spread)
                + look_up(bits[2], chroma);
            let rate = chroma.simd_eq(i32::from(ESCAPE)).select(rate + ESCAPED_BITS, rate);
            let (lane, cost) = least(cost + rate * lambda);
            if cost < best_cost {
                best_cost = cost;
                for c in 0..3 {
                    (best[0][c], best[1][c]) = (ends[0][c][lane], ends[1][c][lane]);
                }
            }
        }
        best
    })
}
