//! Fits a line through the colours of a part of each block.

use fearless_simd::prelude::*;

use super::batch::Batch;
use super::vector::{Lanes, Rgba, clamp, dot, each, round, splat};

/// Keeps a divisor above 0.
const TINY: f32 = 1e-6;

/// The colours from `start` to `start + span`.
#[derive(Clone, Copy)]
pub(super) struct Line<S: Simd> {
    pub(super) start: Rgba<S>,
    pub(super) span: Rgba<S>,
}

/// Says how far along a line a colour is, in steps from one level to the next.
pub(super) struct Projection<S: Simd> {
    axis: Rgba<S>,
    offset: Lanes<S>,
}

impl<S: Simd> Projection<S> {
    #[inline(always)]
    pub(super) fn new(line: &Line<S>, channels: &Rgba<S>, steps: f32) -> Self {
        let span = each!(c => line.span[c] * channels[c]);
        let scale = steps / (dot(&span, &span) + TINY);
        let axis = each!(c => span[c] * scale);
        Self { axis, offset: dot(&axis, &line.start) }
    }

    #[inline(always)]
    pub(super) fn of(&self, color: &Rgba<S>) -> Lanes<S> {
        dot(color, &self.axis) - self.offset
    }
}

/// The sums of the products of each two channels, about their means.
#[derive(Clone, Copy)]
pub(super) struct Scatter<S: Simd>([Rgba<S>; 4]);

impl<S: Simd> Scatter<S> {
    /// That of the pixels which are 1 in `members`.
    #[inline(always)]
    pub(super) fn of(pixels: &[Rgba<S>; 16], members: &[Lanes<S>; 16], mean: &Rgba<S>) -> Self {
        let mut sums = [[splat(mean[0].simd, 0.0); 4]; 4];
        for (pixel, &member) in pixels.iter().zip(members) {
            let offset = each!(c => (pixel[c] - mean[c]) * member);
            sums = each!(r => each!(c => sums[r][c] + offset[r.min(c)] * offset[r.max(c)]));
        }
        Self(each!(r => each!(c => sums[usize::min(r, c)][usize::max(r, c)])))
    }

    /// The unit vector, within `channels`, along which the colours vary most. Its sum is not negative.
    #[inline(always)]
    pub(super) fn principal_axis(&self, channels: &Rgba<S>) -> Rgba<S> {
        let (mut axis, mut most) = (self.0[0], self.0[0][0] * channels[0]);
        for (row, &channel) in channels.iter().enumerate().skip(1) {
            let variance = self.0[row][row] * channel;
            let is_more = variance.simd_gt(most);
            axis = each!(c => is_more.select(self.0[row][c], axis[c]));
            most = most.max(variance);
        }
        // Power iteration. Scaling by the greatest variance keeps the numbers in range.
        let scale = 1.0 / (most + TINY);
        let scales = each!(c => channels[c] * scale);
        axis = each!(c => axis[c] * scales[c]);
        for _ in 0..3 {
            axis = each!(c => dot(&self.0[c], &axis) * scales[c]);
        }
        let scale = 1.0 / (dot(&axis, &axis) + TINY).sqrt();
        let scale = dot(&axis, channels).simd_lt(0.0).select(-scale, scale);
        each!(c => axis[c] * scale)
    }

    /// The sum of the squares along a unit vector.
    #[inline(always)]
    pub(super) fn along(&self, axis: &Rgba<S>) -> Lanes<S> {
        dot(&each!(c => dot(&self.0[c], axis)), axis)
    }

    /// The sum of the squares in some channels.
    #[inline(always)]
    pub(super) fn total(&self, channels: &Rgba<S>) -> Lanes<S> {
        dot(&each!(c => self.0[c][c]), channels)
    }

    /// What is left without the variation along a unit vector.
    #[inline(always)]
    pub(super) fn without(&self, axis: &Rgba<S>) -> Self {
        let along = self.along(axis);
        Self(each!(r => each!(c => self.0[r][c] - along * axis[r] * axis[c])))
    }
}

/// The pixels and channels that share two endpoints: a subset or a plane.
#[derive(Clone, Copy)]
pub(super) struct Part<S: Simd> {
    /// 1 for each of its pixels, and 0 for the others.
    pub(super) members: [Lanes<S>; 16],
    /// The same for its channels.
    pub(super) channels: Rgba<S>,
    pub(super) count: Lanes<S>,
    pub(super) mean: Rgba<S>,
    pub(super) alpha_range: [Lanes<S>; 2],
    pub(super) scatter: Scatter<S>,
    /// Along its principal axis, from its first colour to its last.
    pub(super) extent: Line<S>,
    /// The sums of the squares along that axis and across it.
    variation: [Lanes<S>; 2],
}

/// The line of least squared error for some choice of levels.
pub(super) struct Fit<S: Simd> {
    pub(super) line: Line<S>,
    /// The pixels' mean place along the line, from 0 to 1.
    pub(super) mean_place: Lanes<S>,
    /// The sum of the squares of their places about that mean.
    pub(super) spread: Lanes<S>,
}

impl<S: Simd> Part<S> {
    #[inline(always)]
    pub(super) fn new(batch: &Batch<S>, members: &[Lanes<S>; 16], channels: Rgba<S>) -> Self {
        let zero = splat(batch.simd, 0.0);
        let (mut count, mut sum, mut alpha_range) = (zero, [zero; 4], [zero + 255.0, zero]);
        for (pixel, &member) in batch.pixels.iter().zip(members) {
            count += member;
            sum = each!(c => sum[c] + pixel[c] * member);
            alpha_range[0] = alpha_range[0].min((pixel[3] - 255.0) * member + 255.0);
            alpha_range[1] = alpha_range[1].max(pixel[3] * member);
        }
        let mean = each!(c => sum[c] / count);
        let scatter = Scatter::of(&batch.pixels, members, &mean);
        let axis = scatter.principal_axis(&channels);
        let (centre, mut first, mut last) = (dot(&mean, &axis), zero, zero);
        for (pixel, &member) in batch.pixels.iter().zip(members) {
            let place = (dot(pixel, &axis) - centre) * member;
            (first, last) = (first.min(place), last.max(place));
        }
        let extent = Line {
            start: each!(c => mean[c] + axis[c] * first),
            span: each!(c => axis[c] * (last - first)),
        };
        let along = scatter.along(&axis);
        let variation = [along, scatter.total(&channels) - along];
        Self { members: *members, channels, count, mean, alpha_range, scatter, extent, variation }
    }

    /// A low estimate of its squared error with levels of this many bits.
    #[inline(always)]
    pub(super) fn hoped_error(&self, level_bits: u32) -> Lanes<S> {
        let [along, across] = self.variation;
        across + along * (0.8 / (1 << (2 * level_bits)) as f32)
    }

    /// Gives each pixel the nearest of the levels along `line`, and fits a new line to those.
    #[inline(always)]
    pub(super) fn fit(&self, batch: &Batch<S>, line: &Line<S>, steps: f32) -> Fit<S> {
        let (zero, projection) =
            (splat(batch.simd, 0.0), Projection::new(line, &self.channels, steps));
        let (mut sum, mut squares, mut products) = (zero, zero, [zero; 4]);
        for (pixel, &member) in batch.pixels.iter().zip(&self.members) {
            let level = round(clamp(projection.of(pixel), 0.0, steps)) * member;
            sum += level;
            squares += level * level;
            products = each!(c => products[c] + level * pixel[c]);
        }
        let mean_level = sum / self.count;
        let spread = squares - sum * mean_level;
        // Whole levels that are not all the same have a spread of at least a half.
        let scale = spread.simd_gt(0.25).select(steps / spread.max(0.25), zero);
        let span = each!(c => (products[c] - sum * self.mean[c]) * scale);
        let step = 1.0 / steps.max(1.0);
        let mean_place = mean_level * step;
        let start = each!(c => self.mean[c] - span[c] * mean_place);
        Fit { line: Line { start, span }, mean_place, spread: spread.max(0.25) * (step * step) }
    }
}
