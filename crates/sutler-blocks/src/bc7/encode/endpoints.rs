//! Rounds a line to a class's endpoints, as the middle and span that the layout stores.

use fearless_simd::mask32x16;
use fearless_simd::prelude::*;

use super::batch::Batch;
use super::costs::Costs;
use super::line::{Fit, Line, Part};
use super::vector::{Lanes, Rgba, clamp, each, floor, is_less, look_up, round, splat};
use crate::bc7::class::*;

/// The two endpoints of a part.
pub(super) struct Endpoints<S: Simd> {
    /// As they are stored.
    pub(super) codes: [Rgba<S>; 2],
    /// As one number.
    pub(super) p_bits: Lanes<S>,
    /// As they are decoded.
    pub(super) line: Line<S>,
    /// What they cost.
    pub(super) bits: Lanes<S>,
    /// What they predict for the next subset.
    pub(super) prediction: Rgba<S>,
}

/// Chooses the endpoints of one part.
pub(super) struct Quantizer<'a, S: Simd> {
    pub(super) batch: &'a Batch<S>,
    pub(super) part: &'a Part<S>,
    pub(super) class: &'a Class,
    pub(super) costs: &'a Costs,
    /// The bits in a channel, without the p-bit.
    pub(super) precision: u32,
    pub(super) prediction: &'a Rgba<S>,
}

impl<S: Simd> Quantizer<'_, S> {
    #[inline(always)]
    pub(super) fn quantize(&self, fit: &Fit<S>) -> Endpoints<S> {
        let (part, zero) = (self.part, splat(self.batch.simd, 0.0));
        let max = ((1 << self.precision) - 1) as f32;
        let has_p_bit = f32::from(self.class.p_bits > 0);
        // What a step of the stored number adds to the decoded one.
        let unit = 255.0 / (max + 0.5 * has_p_bit);
        let targets = self.targets(fit, unit);
        let p_bits = self.p_bits(&targets, unit);
        let narrowing = (max + 1.0) / 256.0;
        let (mut codes, mut bits, mut prediction) = ([[zero; 4]; 2], zero, [zero + 255.0; 4]);
        let (mut green_span, mut green_middle) = (zero, zero);
        for c in [1, 0, 2, 3] {
            if c == 3 && (self.class.alpha_bits == 0 || self.batch.is_opaque) {
                (codes[0][c], codes[1][c]) = (zero + max, zero + max);
                continue;
            }
            let (middle_costs, span_costs, with_green, weight) = match c {
                // Red and blue mostly follow green, so that its error counts for them too.
                1 => (
                    GREEN_MIDDLE,
                    GREEN_SPAN,
                    zero,
                    (part.channels[0] + part.channels[2]) * 0.7 + 1.0,
                ),
                3 => (ALPHA, ALPHA, zero, zero + 1.0),
                _ => (CHROMA, CHROMA, part.channels[1], zero + 1.0),
            };
            let middle_costs = self.costs.of(self.class, middle_costs);
            let span_costs = self.costs.of(self.class, span_costs);
            let weight = weight * (unit * unit);
            let (low, high) = (targets[0][c] - p_bits[0] * 0.5, targets[1][c] - p_bits[1] * 0.5);
            let span_base = green_span * with_green;
            let span = if self.class.is_solid() {
                zero
            } else {
                span_base + self.choose(high - low - span_base, weight * fit.spread, span_costs, 3)
            };
            // A span that was rounded turns about the pixels' mean.
            let half = floor(span * 0.5);
            let middle = low + (high - low - span) * fit.mean_place + half;
            let predicted = floor(self.prediction[c] * narrowing);
            let middle_base = predicted + green_middle * with_green;
            let middle = middle_base
                + self.choose(middle - middle_base, weight * part.count, middle_costs, 1);
            let mut ends = [clamp(middle - half, 0.0, max), clamp(middle - half + span, 0.0, max)];
            if c == 3 {
                ends = self.pinned(ends, fit.line.span[3].simd_lt(0.0), max);
            }
            if self.class.is_solid() {
                ends[1] = ends[0];
            }
            let (span, middle) = (ends[1] - ends[0], floor((ends[0] + ends[1]) * 0.5));
            if c == 1 {
                (green_span, green_middle) = (span, middle - predicted);
            }
            if self.batch.has_lambda {
                bits += look_up(middle_costs, middle - middle_base) * part.channels[c];
                if !self.class.is_solid() {
                    bits += look_up(span_costs, span - span_base) * part.channels[c];
                }
            }
            (codes[0][c], codes[1][c]) = (ends[0], ends[1]);
            prediction[c] = (middle + 1.0) * (1.0 / narrowing) - 1.0;
        }
        let line = self.decode(&codes, p_bits);
        let p_bits = if self.class.p_bits == 2 { p_bits[0] + p_bits[1] * 2.0 } else { p_bits[0] };
        Endpoints { codes, p_bits, line, bits, prediction }
    }

    /// The best endpoints before rounding, in steps of the stored numbers.
    #[inline(always)]
    fn targets(&self, fit: &Fit<S>, unit: f32) -> [Rgba<S>; 2] {
        let Line { start, span } = fit.line;
        let lengths = each!(c => span[c].abs() * self.part.channels[c]);
        let length = lengths[0].max(lengths[1]).max(lengths[2].max(lengths[3]));
        // Levels that are closer than the endpoints' steps can make up for a line that is too
        // long, but not for one that is too short.
        let steps = ((1 << self.class.level_bits[0]) - 1) as f32;
        let extra = if steps > 1.0 {
            (unit - length / steps).max(0.0) * 0.25
        } else {
            splat(self.batch.simd, 0.0)
        };
        let growth = extra / length.max(1.0);
        [
            each!(c => clamp(start[c] - span[c] * growth, 0.0, 255.0) * (1.0 / unit)),
            each!(c => clamp(start[c] + span[c] * (growth + 1.0), 0.0, 255.0) * (1.0 / unit)),
        ]
    }

    /// Each endpoint's p-bit. It is 1, which opaque blocks need, unless 0 is worth its cost.
    #[inline(always)]
    fn p_bits(&self, targets: &[Rgba<S>; 2], unit: f32) -> [Lanes<S>; 2] {
        let zero = splat(self.batch.simd, 0.0);
        if self.class.p_bits == 0 {
            return [zero; 2];
        }
        let mut losses = [zero; 2];
        for (loss, target) in losses.iter_mut().zip(targets) {
            for &value in &target[..if self.class.alpha_bits == 0 { 3 } else { 4 }] {
                // The squared distance to a whole number, less that to a half.
                *loss += (value - round(value)).abs() - 0.25;
            }
        }
        if self.class.p_bits == 1 {
            losses = [losses[0] + losses[1]; 2];
        }
        // A p-bit of 0 costs about a bit, and a third of the pixels' error is each endpoint's.
        let cost = self.batch.lambda * (3.0 / (unit * unit)) / self.part.count;
        let p_bits = [1.0 - is_less(losses[0] + cost, 0.0), 1.0 - is_less(losses[1] + cost, 0.0)];
        if self.class.alpha_bits == 0 {
            return p_bits;
        }
        self.pinned(p_bits, targets[1][3].simd_lt(targets[0][3]), 1.0)
    }

    /// Makes a field of each endpoint 0 or `max` where its alpha must be exactly 0 or 255.
    #[inline(always)]
    fn pinned(
        &self,
        [first, last]: [Lanes<S>; 2],
        is_falling: mask32x16<S>,
        max: f32,
    ) -> [Lanes<S>; 2] {
        let (zero, [least, most]) = (splat(self.batch.simd, 0.0), self.part.alpha_range);
        let mut ends = [first, last];
        for (end, alpha) in
            ends.iter_mut().zip([is_falling.select(most, least), is_falling.select(least, most)])
        {
            *end = alpha.simd_eq(0.0).select(zero, alpha.simd_eq(255.0).select(zero + max, *end));
        }
        ends
    }

    /// The byte for `target` with the least error and cost, among 0 and the nearest multiples of the
    /// first `powers` powers of two. A difference of one has the squared error `weight`.
    #[inline(always)]
    fn choose(
        &self,
        target: Lanes<S>,
        weight: Lanes<S>,
        costs: &[f32; 256],
        powers: usize,
    ) -> Lanes<S> {
        if !self.batch.has_lambda {
            return round(target);
        }
        let (lambda, mut best) = (self.batch.lambda, splat(self.batch.simd, 0.0));
        let mut least = weight * target * target + lambda * costs[0];
        for power in 0..powers {
            let step = (1 << power) as f32;
            let byte = round(target * (1.0 / step)) * step;
            let cost = weight * (target - byte) * (target - byte) + lambda * look_up(costs, byte);
            best = cost.simd_lt(least).select(byte, best);
            least = least.min(cost);
        }
        best
    }

    #[inline(always)]
    fn decode(&self, codes: &[Rgba<S>; 2], p_bits: [Lanes<S>; 2]) -> Line<S> {
        let p_len = self.class.p_bits.min(1);
        // A decoder widens a number by repeating its top bits.
        let range = (1 << (self.precision + p_len)) as f32;
        let (room, widening) = ((1 << p_len) as f32, 256.0 / range + 256.0 / (range * range));
        let widening = if range == 256.0 { 1.0 } else { widening };
        let mut ends = *codes;
        for (end, p_bit) in ends.iter_mut().zip(p_bits) {
            *end = each!(c => floor((end[c] * room + p_bit) * widening));
            if self.class.alpha_bits == 0 {
                end[3] = splat(self.batch.simd, 255.0);
            }
        }
        Line { start: ends[0], span: each!(c => ends[1][c] - ends[0][c]) }
    }
}
