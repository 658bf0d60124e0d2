//! Finds the endpoints of least squared error.
//!
//! Each lane starts from its own spread of levels along the pixels' principal axis, and takes turns
//! at solving for endpoints and at choosing levels. That comes close to a full cluster fit.

use fearless_simd::f32x16;
use fearless_simd::prelude::*;

use super::lanes::{least, nearest, vectorized};

/// For each lane, how many levels are left unused before the least pixel and after the greatest.
const MARGINS: [[f32; 16]; 2] = [
    [0.0, -0.3, 0.0, -0.3, -0.7, -0.2, 0.3, -0.3, 0.4, 0.0, 1.0, 1.0, 0.0, 2.0, 1.0, -0.8],
    [0.0, 0.0, -0.3, -0.3, -0.2, -0.7, -0.3, 0.3, 0.4, 1.0, 0.0, 1.0, 2.0, 0.0, 2.0, -0.8],
];
const ROUNDS: usize = 2;
/// Just enough of a pull towards a target to decide endpoints that the pixels leave open.
const PULL: f32 = 0.002;

/// The pixels of a block.
#[derive(Clone, Copy)]
pub(crate) struct Pixels<const N: usize> {
    pub(crate) channels: [[f32; 16]; N],
    /// 1 for a pixel that counts, and 0 for one that is never seen.
    pub(crate) weights: [f32; 16],
}

impl<const N: usize> Pixels<N> {
    /// The sum of the weights, each channel's mean, and each pixel's weighted difference from it.
    #[inline(always)]
    pub(crate) fn centered<S: Simd>(&self, simd: S) -> (f32, [f32; N], [f32x16<S>; N]) {
        let weights = f32x16::load_array(simd, self.weights);
        let (count, mut means, mut offsets) = (weights.reduce_sum(), [0.0; N], [weights; N]);
        for c in 0..N {
            let values = f32x16::load_array(simd, self.channels[c]);
            means[c] = (values * weights).reduce_sum() / count.max(1.0);
            offsets[c] = (values - means[c]) * weights;
        }
        (count, means, offsets)
    }

    /// The two endpoints for levels from 0 to `top`, each channel running from 0 to its `max`.
    pub(crate) fn fit(&self, top: f32, max: [f32; N]) -> [[i32; N]; 2] {
        vectorized!(|simd| self.fit_with(simd, top, max))
    }

    #[inline(always)]
    fn fit_with<S: Simd>(&self, simd: S, top: f32, max: [f32; N]) -> [[i32; N]; 2] {
        let (count, means, offsets) = self.centered(simd);
        let zero = f32x16::splat(simd, 0.0);
        let (axis, mut along) = (principal_axis(&offsets), zero);
        for c in 0..N {
            along += offsets[c] * axis[c];
        }
        let (low, high) = (along.reduce_min(), along.reduce_max());
        let before = f32x16::load_array(simd, MARGINS[0]);
        let after = f32x16::load_array(simd, MARGINS[1]);
        let scale = (top - before - after) * (1.0 / (high - low).max(0.01));

        // A pixel's level is `start` plus the product of its offsets with `slopes`.
        let (mut start, mut slopes) = (before - scale * low, [zero; N]);
        for c in 0..N {
            slopes[c] = scale * axis[c];
        }
        let (mut best, mut best_error) = ([[0; N]; 2], f32::MAX);
        for _ in 0..ROUNDS {
            let (mut sum, mut squares, mut products) = (zero, zero, [zero; N]);
            for i in (0..16).filter(|&i| self.weights[i] > 0.0) {
                let mut level = start;
                for c in 0..N {
                    level += slopes[c] * offsets[c][i];
                }
                level = nearest(level, top);
                (sum, squares) = (sum + level, squares + level * level);
                for c in 0..N {
                    products[c] += level * offsets[c][i];
                }
            }
            let (mut error, mut ends, mut length) = (zero, [[zero; 2]; N], zero + 1e-3);
            start = zero;
            for c in 0..N {
                let step = 255.0 / max[c];
                let channel =
                    Quadratic::new(count, top, [sum, squares, products[c]], means[c], step);
                let (own_error, [first, second]) = channel.best(max[c]);
                (error, ends[c]) = (error + own_error, [first, second]);
                slopes[c] = (second - first) * step;
                length += slopes[c] * slopes[c];
                start += slopes[c] * (means[c] - first * step);
            }
            let (lane, error) = least(error);
            if error < best_error {
                best_error = error;
                for c in 0..N {
                    (best[0][c], best[1][c]) = (ends[c][0][lane] as i32, ends[c][1][lane] as i32);
                }
            }
            let scale = top / length;
            start *= scale;
            for slope in &mut slopes {
                *slope *= scale;
            }
        }
        best
    }
}

/// A unit vector, by power iteration.
#[inline(always)]
fn principal_axis<S: Simd, const N: usize>(offsets: &[f32x16<S>; N]) -> [f32; N] {
    if N == 1 {
        return [1.0; N];
    }
    let (mut covariance, mut widest) = ([[0.0; N]; N], 0);
    for c in 0..N {
        for d in 0..=c {
            covariance[c][d] = (offsets[c] * offsets[d]).reduce_sum();
            covariance[d][c] = covariance[c][d];
        }
        widest = if covariance[c][c] > covariance[widest][widest] { c } else { widest };
    }
    let dot = |a: [f32; N], b: [f32; N]| (1..N).fold(a[0] * b[0], |sum, c| sum + a[c] * b[c]);
    let scale = 1.0 / covariance[widest][widest].max(0.01);
    let covariance = covariance.map(|row| row.map(|value| value * scale));
    let mut axis = covariance[widest];
    for _ in 0..3 {
        axis = covariance.map(|row| dot(row, axis));
    }
    let scale = 1.0 / dot(axis, axis).sqrt().max(0.01);
    axis.map(|value| value * scale)
}

/// One channel's squared error as a function of its two endpoints, while the levels stay as they
/// are. It leaves out the pixels' variance, which is constant, and the decoder's rounding.
#[derive(Clone, Copy)]
pub(crate) struct Quadratic<S: Simd> {
    /// Over the pixels, the squared share of each endpoint.
    squares: [f32x16<S>; 2],
    /// The product of the two shares.
    cross: f32x16<S>,
    /// The product of the second's share with the pixel's offset, in steps.
    slope: f32x16<S>,
    /// The pixels' mean, in steps.
    mean: f32,
    /// What one step of an endpoint is, out of 255.
    step: f32,
}

impl<S: Simd> Quadratic<S> {
    /// `sums` are those of the levels, of their squares and of their products with the offsets.
    #[inline(always)]
    pub(crate) fn new(count: f32, top: f32, sums: [f32x16<S>; 3], mean: f32, step: f32) -> Self {
        let (shares, second) = (sums[0] * (1.0 / top), sums[1] * (1.0 / (top * top)));
        Self {
            squares: [second - shares - shares + count, second],
            cross: shares - second,
            slope: sums[2] * (1.0 / (top * step)),
            mean: mean / step,
            step,
        }
    }

    /// Those of each channel, alike in every lane, where the pixels have these levels.
    #[inline(always)]
    pub(crate) fn of<const N: usize>(
        pixels: &Pixels<N>,
        levels: f32x16<S>,
        top: f32,
        max: [f32; N],
    ) -> [Self; N] {
        let simd = levels.token();
        let (count, means, offsets) = pixels.centered(simd);
        let weighted = levels * f32x16::load_array(simd, pixels.weights);
        let sum = f32x16::splat(simd, weighted.reduce_sum());
        let squares = f32x16::splat(simd, (weighted * levels).reduce_sum());
        let mut channels = [Self::new(count, top, [sum; 3], 0.0, 1.0); N];
        for c in 0..N {
            let products = f32x16::splat(simd, (levels * offsets[c]).reduce_sum());
            channels[c] = Self::new(count, top, [sum, squares, products], means[c], 255.0 / max[c]);
        }
        channels
    }

    #[inline(always)]
    pub(crate) fn error(&self, first: f32x16<S>, second: f32x16<S>) -> f32x16<S> {
        let (a, b) = (first - self.mean, second - self.mean);
        let mixed = self.cross * a * b + self.slope * (a - b);
        (self.squares[0] * a * a + self.squares[1] * b * b + mixed + mixed)
            * (self.step * self.step)
    }

    /// The unrounded endpoints of least error, or these targets where the pixels leave them open.
    #[inline(always)]
    pub(crate) fn solve(&self, targets: [f32; 2]) -> [f32x16<S>; 2] {
        let (a, b) = (self.squares[0] + PULL, self.squares[1] + PULL);
        let p = PULL * (targets[0] - self.mean) - self.slope;
        let q = PULL * (targets[1] - self.mean) + self.slope;
        let scale = 1.0 / (a * b - self.cross * self.cross);
        [(b * p - self.cross * q) * scale + self.mean, (a * q - self.cross * p) * scale + self.mean]
    }

    /// The first endpoint less the second at the least error, or `open` if the levels are equal.
    #[inline(always)]
    pub(crate) fn best_spread(&self, open: f32) -> f32x16<S> {
        let (count, shares) = self.shares();
        (PULL * open - self.slope) / (self.squares[0] - shares * shares / count + PULL)
    }

    /// The second endpoint of least error, if the first is `spread` more.
    #[inline(always)]
    pub(crate) fn second_for(&self, spread: f32x16<S>) -> f32x16<S> {
        let (count, shares) = self.shares();
        self.mean - spread * (shares / count)
    }

    /// The count of pixels, and the sum of the first endpoint's shares in them.
    #[inline(always)]
    fn shares(&self) -> (f32x16<S>, f32x16<S>) {
        let first = self.squares[0] + self.cross;
        (first + self.squares[1] + self.cross, first)
    }

    /// The least error of whole endpoints from 0 to `max`, and those endpoints.
    #[inline(always)]
    fn best(&self, max: f32) -> (f32x16<S>, [f32x16<S>; 2]) {
        let second = self.solve([self.mean; 2])[1].max(0.0).min(max);
        let first = (self.slope + self.cross * (second - self.mean)) / (self.squares[0] + PULL);
        let low = nearest(self.mean - 0.5 - first, max - 1.0);
        let high = low + 1.0;

        let scale = 1.0 / (self.squares[1] + PULL);
        let for_low = (self.slope - self.cross * (low - self.mean)) * scale + self.mean;
        let (for_low, for_high) =
            (nearest(for_low, max), nearest(for_low - self.cross * scale, max));
        let (of_low, of_high) = (self.error(low, for_low), self.error(high, for_high));
        let is_low = of_low.simd_le(of_high);
        (of_low.min(of_high), [is_low.select(low, high), is_low.select(for_low, for_high)])
    }
}
