//! Chooses each pixel's level between its endpoints.

use fearless_simd::prelude::*;

use super::batch::Batch;
use super::line::{Line, Part, Projection};
use super::vector::{Lanes, clamp, dot, each, is_less, look_up, round, splat};
use crate::bc7::class::level_position;

/// For each pixel of one plane, the two levels that it lies between.
pub(super) struct Candidates<S: Simd> {
    level_bits: u32,
    index_bits: u32,
    lower: [Lanes<S>; 16],
    /// The squared error with the lower level and with the upper, exactly as a decoder gives it.
    errors: [[Lanes<S>; 2]; 16],
}

impl<S: Simd> Candidates<S> {
    #[inline(always)]
    pub(super) fn new(simd: S, level_bits: u32, index_bits: u32) -> Self {
        let zero = splat(simd, 0.0);
        Self { level_bits, index_bits, lower: [zero; 16], errors: [[zero; 2]; 16] }
    }

    /// Fills in the pixels of one part.
    #[inline(always)]
    pub(super) fn measure(&mut self, batch: &Batch<S>, part: &Part<S>, line: &Line<S>) {
        let steps = ((1 << self.level_bits) - 1).max(1) as f32;
        let last_index = ((1 << self.index_bits) - 1).max(1) as f32;
        let projection = Projection::new(line, &part.channels, steps);
        // The offset makes a half round up.
        let start = each!(c => line.start[c] + 1.0 / 128.0);
        let slope = each!(c => line.span[c] * (1.0 / 64.0));
        for (i, pixel) in batch.pixels.iter().enumerate() {
            let is_member = part.members[i].simd_gt(0.0);
            let lower = round(clamp(projection.of(pixel) - 0.5, 0.0, steps - 1.0));
            let mut weights = part.channels;
            weights[3] *= batch.alpha_weights[i];
            for (kept, level) in self.errors[i].iter_mut().zip([lower, lower + 1.0]) {
                let weight = round(round(level * (last_index / steps)) * (64.0 / last_index));
                let error = each!(c => round(start[c] + slope[c] * weight) - pixel[c]);
                *kept = is_member.select(dot(&each!(c => error[c] * error[c]), &weights), *kept);
            }
            self.lower[i] = is_member.select(lower, self.lower[i]);
        }
    }

    /// The least squared error that any choice has.
    #[inline(always)]
    pub(super) fn least_error(&self) -> Lanes<S> {
        let mut sum = splat(self.lower[0].simd, 0.0);
        for &[lower, upper] in &self.errors {
            sum += lower.min(upper);
        }
        sum
    }

    /// Puts the plane's bytes in `bytes`, and gives their error plus lambda times their bits.
    ///
    /// Each byte starts with the nearest levels. Each of its pixels in turn then takes its other
    /// level if that saves more than it loses.
    #[inline(always)]
    pub(super) fn choose(
        &self,
        batch: &Batch<S>,
        costs: &[f32; 256],
        bytes: &mut [Lanes<S>; 8],
    ) -> Lanes<S> {
        let zero = splat(batch.simd, 0.0);
        let mut changes = [zero; 16];
        for (pixel, &[lower, upper]) in self.errors.iter().enumerate() {
            let position = level_position(self.level_bits, pixel);
            let (place, is_upper) = ((1 << (position % 8)) as f32, is_less(upper, lower));
            bytes[position / 8] += (self.lower[pixel] + is_upper) * place;
            changes[pixel] = place - is_upper * (2.0 * place);
        }
        let mut total = self.least_error();
        if !batch.has_lambda {
            return total;
        }
        let (len, mut rates) = (level_position(self.level_bits, 15) / 8 + 1, [zero; 8]);
        for (rate, &byte) in rates.iter_mut().zip(&bytes[..len]) {
            *rate = look_up(costs, byte) * batch.lambda;
        }
        for (pixel, &[lower, upper]) in self.errors.iter().enumerate() {
            let at = level_position(self.level_bits, pixel) / 8;
            let (other, loss) = (bytes[at] + changes[pixel], (upper - lower).abs());
            let rate = look_up(costs, other) * batch.lambda;
            let is_better = (rate + loss).simd_lt(rates[at]);
            bytes[at] = is_better.select(other, bytes[at]);
            rates[at] = is_better.select(rate, rates[at]);
            total += is_better.select(loss, zero);
        }
        for &rate in &rates[..len] {
            total += rate;
        }
        total
    }
}
