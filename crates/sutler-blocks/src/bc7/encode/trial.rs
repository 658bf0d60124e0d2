//! Encodes a batch's blocks in one class, and keeps the best of such trials for each block.

use fearless_simd::prelude::*;

use super::batch::Batch;
use super::costs::Costs;
use super::endpoints::{Endpoints, Quantizer};
use super::levels::Candidates;
use super::line::Part;
use super::shape::Shape;
use super::vector::{Lanes, Rgba, each, kernel, look_up, splat};
use crate::bc7::class::{CLASSES, Class, LEVELS, PARTITION};
use crate::bc7::fields::Fields;

/// The most that a block's first byte is taken to cost, so that a rare class can come into use.
const MAX_HEAD_BITS: f32 = 6.0;
/// In bits. Blocks with two subsets take the longest to unpack.
const SUBSET_PENALTY: f32 = 8.0;

/// The [`Fields`] of each block.
pub(super) struct Trial<S: Simd> {
    /// The squared error plus lambda times the bits.
    cost: Lanes<S>,
    class: Lanes<S>,
    flags: Lanes<S>,
    partition: Lanes<S>,
    endpoints: [[Rgba<S>; 2]; 2],
    levels: [[Lanes<S>; 8]; 2],
}

impl<S: Simd> Trial<S> {
    #[inline(always)]
    pub(super) fn worst(simd: S) -> Self {
        let zero = splat(simd, 0.0);
        Self {
            cost: splat(simd, f32::MAX),
            class: zero,
            flags: zero,
            partition: zero,
            endpoints: [[[zero; 4]; 2]; 2],
            levels: [[zero; 8]; 2],
        }
    }

    /// Whether a class is likely to do better for any block, if it has this much error.
    #[inline(always)]
    pub(super) fn can_lose(&self, batch: &Batch<S>, class: &Class, error: Lanes<S>) -> bool {
        // Low estimates of its bits, and of the error from rounding its endpoints.
        let levels = 16 * (class.level_bits[0] + class.level_bits[1]);
        let bits = levels as f32 * 0.75 + class.subsets as f32 * 8.0;
        let rounding = 3.0 * (1 << (2 * (8 - class.color_bits))) as f32 / 4.0;
        self.cost.simd_gt(batch.lambda * bits + error + rounding).any_true()
    }

    /// Encodes the blocks in a class, and keeps those that are better so.
    #[inline(always)]
    pub(super) fn try_class(
        &mut self,
        batch: &Batch<S>,
        shape: &Shape<S>,
        number: usize,
        costs: &Costs,
    ) {
        let (simd, class, zero) = (batch.simd, &CLASSES[number], splat(batch.simd, 0.0));
        let mut trial = Self { class: zero + number as f32, ..Self::worst(simd) };
        let mut planes = [
            Candidates::new(simd, class.level_bits[0], class.index_bits(0)),
            Candidates::new(simd, class.level_bits[1], class.index_bits(1)),
        ];
        let (mut bits, mut prediction) = (zero, batch.prediction);
        for (at, part) in
            [Some(&shape.first), shape.second.as_ref()].into_iter().flatten().enumerate()
        {
            let (subset, plane) = if class.subsets == 2 { (at, 0) } else { (0, at) };
            let found = kernel!(simd, endpoints(batch, part, class, plane, costs, &prediction));
            kernel!(simd, planes[plane].measure(batch, part, &found.line));
            for (kept, codes) in trial.endpoints[subset].iter_mut().zip(&found.codes) {
                *kept = each!(c => kept[c] + codes[c] * part.channels[c]);
            }
            trial.flags += found.p_bits * (1 << (subset as u32 * class.p_bits)) as f32;
            bits += found.bits;
            if class.subsets == 2 {
                prediction = found.prediction;
            }
        }
        trial.flags += shape.rotation.unwrap_or(zero);
        trial.partition = shape.partition.unwrap_or(zero);
        if batch.has_lambda {
            bits += look_up(costs.of_heads(), trial.class + trial.flags * 16.0).min(MAX_HEAD_BITS);
            if class.subsets == 2 {
                bits += look_up(costs.of(class, PARTITION), trial.partition) + SUBSET_PENALTY;
            }
        }
        trial.cost = bits * batch.lambda;
        if class.is_solid() {
            trial.cost += planes[0].least_error();
        }
        for (plane, levels) in trial.levels.iter_mut().enumerate() {
            if class.level_bits[plane] > 0 {
                let costs = costs.of(class, LEVELS + plane);
                trial.cost += kernel!(simd, planes[plane].choose(batch, costs, levels));
            }
        }
        self.keep_better(&trial);
    }

    #[inline(always)]
    fn keep_better(&mut self, other: &Self) {
        let is_better = other.cost.simd_lt(self.cost);
        self.cost = self.cost.min(other.cost);
        self.class = is_better.select(other.class, self.class);
        self.flags = is_better.select(other.flags, self.flags);
        self.partition = is_better.select(other.partition, self.partition);
        let endpoints = self.endpoints.as_flattened_mut().as_flattened_mut();
        for (kept, &other) in
            endpoints.iter_mut().zip(other.endpoints.as_flattened().as_flattened())
        {
            *kept = is_better.select(other, *kept);
        }
        for (kept, &other) in
            self.levels.as_flattened_mut().iter_mut().zip(other.levels.as_flattened())
        {
            *kept = is_better.select(other, *kept);
        }
    }

    /// One block's class and fields.
    #[inline(always)]
    pub(super) fn fields(&self, lane: usize) -> (usize, Fields) {
        let number = self.class[lane] as usize;
        let (class, flags, partition) =
            (&CLASSES[number], self.flags[lane] as u8, self.partition[lane] as u8);
        let mut fields = Fields { flags, partition, ..Fields::default() };
        let channels = if class.alpha_bits == 0 { 3 } else { 4 };
        let endpoints = fields.endpoints[..class.subsets].as_flattened_mut();
        for (color, codes) in endpoints.iter_mut().zip(self.endpoints.as_flattened()) {
            *color = word(&codes[..channels], lane, 16);
        }
        for plane in 0..1 + usize::from(class.has_two_planes()) {
            fields.levels[plane] = word(&self.levels[plane], lane, 8);
        }
        (number, fields)
    }
}

/// One lane of some bytes, each `stride` bits above the one before.
#[inline(always)]
fn word<S: Simd>(bytes: &[Lanes<S>], lane: usize, stride: u32) -> u64 {
    bytes.iter().rev().fold(0, |word, byte| word << stride | u64::from(byte[lane] as u8))
}

/// Fits a part's line twice over, and rounds it.
#[inline(always)]
fn endpoints<S: Simd>(
    batch: &Batch<S>,
    part: &Part<S>,
    class: &Class,
    plane: usize,
    costs: &Costs,
    prediction: &Rgba<S>,
) -> Endpoints<S> {
    let steps = ((1 << class.level_bits[plane]) - 1) as f32;
    let rough = part.fit(batch, &part.extent, steps);
    let fit = part.fit(batch, &rough.line, steps);
    let precision = [class.color_bits, class.alpha_bits][plane];
    Quantizer { batch, part, class, costs, precision, prediction }.quantize(&fit)
}
