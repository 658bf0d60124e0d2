//! The blocks that are encoded together.

use fearless_simd::i32x16;
use fearless_simd::prelude::*;

use super::vector::{LANES, Lanes, Rgba, each, splat};
use crate::bc7::fields::Color;
use crate::{Image, Options};

/// Above this, lambda leaves only the bits to count.
const MAX_LAMBDA: f32 = 1e6;
/// The weight of an error in alpha of 0 or 255, which no saving can outweigh.
const FORBIDDEN: f32 = 1e12;

/// Up to 16 blocks of a row. The last one repeats in any lanes that are left.
pub(super) struct Batch<S: Simd> {
    pub(super) simd: S,
    pub(super) pixels: [Rgba<S>; 16],
    /// How much the squared error in each pixel's alpha counts.
    pub(super) alpha_weights: [Lanes<S>; 16],
    pub(super) is_opaque: bool,
    pub(super) lambda: Lanes<S>,
    /// Whether bits count at all.
    pub(super) has_lambda: bool,
    /// The colours from which the layout predicts the blocks.
    pub(super) prediction: Rgba<S>,
}

impl<S: Simd> Batch<S> {
    /// It has a block for each colour `above`.
    #[inline(always)]
    pub(super) fn load(
        simd: S,
        image: &Image<'_>,
        options: &Options<'_>,
        [left, row]: [usize; 2],
        above: &[Color],
    ) -> Self {
        let (mut words, mut lambda, mut prediction) =
            ([[0; LANES]; 16], [0.0; LANES], [[0.0; LANES]; 4]);
        for lane in 0..LANES {
            let at = lane.min(above.len() - 1);
            for (words, pixel) in words.iter_mut().zip(image.block(left + at, row)) {
                words[lane] = i32::from_le_bytes(pixel);
            }
            let wanted = options.lambda_at(left + at, row);
            lambda[lane] = if wanted > 0.0 { wanted.min(MAX_LAMBDA) } else { 0.0 };
            for (channel, prediction) in prediction.iter_mut().enumerate() {
                prediction[lane] = f32::from((above[at] >> (16 * channel)) as u8);
            }
        }
        let (one, mut least_alpha) = (splat(simd, 1.0), splat(simd, 255.0));
        let (mut pixels, mut alpha_weights) = ([[one; 4]; 16], [one; 16]);
        for i in 0..16 {
            let words = i32x16::load_array(simd, words[i]);
            pixels[i] = each!(c => (words >> (8 * c as u32) & 0xff).to_float());
            let is_extreme = pixels[i][3].simd_eq(0.0) | pixels[i][3].simd_eq(255.0);
            alpha_weights[i] = is_extreme.select(splat(simd, FORBIDDEN), one);
            least_alpha = least_alpha.min(pixels[i][3]);
        }
        Self {
            simd,
            pixels,
            alpha_weights,
            is_opaque: least_alpha.simd_eq(255.0).all_true(),
            lambda: Lanes::load_array(simd, lambda),
            has_lambda: options.lambda > 0.0,
            prediction: each!(c => Lanes::load_array(simd, prediction[c])),
        }
    }
}
