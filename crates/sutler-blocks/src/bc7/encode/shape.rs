//! Divides each block into the parts that suit it: two planes, or two subsets.

use fearless_simd::i32x16;
use fearless_simd::prelude::*;

use super::batch::Batch;
use super::line::Part;
use super::vector::{LANES, Lanes, Rgba, dot, each, is_less, kernel, splat};
use crate::bc7::class::Class;
use crate::bc7::partition::PIXELS;

/// How the blocks are divided.
pub(super) struct Shape<S: Simd> {
    pub(super) first: Part<S>,
    pub(super) second: Option<Part<S>>,
    /// The rotation, if the parts are planes.
    pub(super) rotation: Option<Lanes<S>>,
    /// The partition, if they are subsets.
    pub(super) partition: Option<Lanes<S>>,
}

impl<S: Simd> Shape<S> {
    #[inline(always)]
    pub(super) fn whole(batch: &Batch<S>) -> Self {
        let one = splat(batch.simd, 1.0);
        Self {
            first: part(batch, &[one; 16], [one; 4]),
            second: None,
            rotation: None,
            partition: None,
        }
    }

    /// Sets apart the channel without which the others lie nearest to a line.
    #[inline(always)]
    pub(super) fn of_two_planes(batch: &Batch<S>, whole: &Part<S>) -> Self {
        let (zero, one) = (splat(batch.simd, 0.0), splat(batch.simd, 1.0));
        let (mut best, mut least) = (zero, splat(batch.simd, f32::MAX));
        for rotation in 0..4 {
            let channels = first_plane(zero + rotation as f32);
            let axis = whole.scatter.principal_axis(&channels);
            // Rounding must not make a rotation seem better than none.
            let margin = if rotation == 0 { 0.0 } else { 0.5 };
            let error = whole.scatter.total(&channels) - whole.scatter.along(&axis) + margin;
            best = error.simd_lt(least).select(zero + rotation as f32, best);
            least = least.min(error);
        }
        // Only a plane of its own is sure to keep alpha of 0 or 255 exact among other values.
        let [low, high] = whole.alpha_range;
        best = (low.simd_lt(high) & (low.simd_eq(0.0) | high.simd_eq(255.0))).select(zero, best);
        let channels = first_plane(best);
        Self {
            first: part(batch, &[one; 16], channels),
            second: Some(part(batch, &[one; 16], each!(c => one - channels[c]))),
            rotation: Some(best),
            partition: None,
        }
    }

    /// A low estimate of the blocks' squared error in a class of this shape.
    #[inline(always)]
    pub(super) fn hoped_error(&self, class: &Class) -> Lanes<S> {
        let mut error = self.first.hoped_error(class.level_bits[0]);
        if let Some(second) = &self.second {
            error += second.hoped_error(class.level_bits[usize::from(class.has_two_planes())]);
        }
        error
    }

    #[inline(always)]
    pub(super) fn of_two_subsets(batch: &Batch<S>, whole: &Part<S>) -> Self {
        let (one, partition) = (splat(batch.simd, 1.0), best_partition(batch, whole));
        let mut masks = [0; LANES];
        for (mask, &partition) in masks.iter_mut().zip(partition.as_slice()) {
            *mask = i32::from(PIXELS[partition as usize]);
        }
        let (masks, mut first, mut second) =
            (i32x16::load_array(batch.simd, masks), [one; 16], [one; 16]);
        for pixel in 0..16 {
            second[pixel] = (masks >> pixel as u32 & 1).to_float();
            first[pixel] = one - second[pixel];
        }
        Self {
            first: part(batch, &first, [one; 4]),
            second: Some(part(batch, &second, [one; 4])),
            rotation: None,
            partition: Some(partition),
        }
    }
}

#[inline(always)]
fn part<S: Simd>(batch: &Batch<S>, members: &[Lanes<S>; 16], channels: Rgba<S>) -> Part<S> {
    kernel!(batch.simd, Part::new(batch, members, channels))
}

/// 1 for each channel that a rotation leaves in the first plane.
#[inline(always)]
fn first_plane<S: Simd>(rotation: Lanes<S>) -> Rgba<S> {
    each!(c => 1.0 - is_less((rotation - ((c + 1) % 4) as f32).abs(), 0.5))
}

/// The partition whose subsets lie nearest to two short lines. It looks only in the plane of the
/// block's two main axes, where the distance from a line has a closed form.
#[inline(always)]
fn best_partition<S: Simd>(batch: &Batch<S>, whole: &Part<S>) -> Lanes<S> {
    let zero = splat(batch.simd, 0.0);
    let major = whole.scatter.principal_axis(&whole.channels);
    let minor = whole.scatter.without(&major).principal_axis(&whole.channels);
    let (mut moments, mut total) = ([[zero; 4]; 16], [zero; 4]);
    for (moments, pixel) in moments.iter_mut().zip(&batch.pixels) {
        let offset = each!(c => pixel[c] - whole.mean[c]);
        let (u, v) = (dot(&offset, &major), dot(&offset, &minor));
        *moments = [u, v, u * u - v * v, 2.0 * u * v];
        total = each!(c => total[c] + moments[c]);
    }
    let (mut best, mut most) = (zero, zero);
    for (partition, &pixels) in PIXELS.iter().enumerate() {
        let (mut second, mut rest) = ([zero; 4], pixels);
        while rest != 0 {
            let moments = &moments[rest.trailing_zeros() as usize % 16];
            second = each!(c => second[c] + moments[c]);
            rest &= rest - 1;
        }
        let count = pixels.count_ones() as f32;
        let score =
            explained(&second, count) + explained(&each!(c => total[c] - second[c]), 16.0 - count);
        best = score.simd_gt(most).select(zero + partition as f32, best);
        most = most.max(score);
    }
    best
}

/// How much of a subset's sum of squares its line accounts for, up to a scale and an offset that
/// are the same for every partition.
#[inline(always)]
fn explained<S: Simd>(&[u, v, difference, product]: &[Lanes<S>; 4], count: f32) -> Lanes<S> {
    let share = 1.0 / count;
    let (uu, vv) = (u * u * share, v * v * share);
    let (difference, product) = (difference - (uu - vv), product - u * v * (2.0 * share));
    // The few levels along a line leave some of the variation along it.
    uu + vv + (difference * difference + product * product).sqrt() * 0.98
}
