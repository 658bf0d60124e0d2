//! One channel of a block's pixels, and its error in a part of BC4.

use std::array;

use fearless_simd::prelude::*;
use fearless_simd::{f32x16, i32x16};

use super::layout::with_indices;
use super::split::{COARSE, COARSE_QUADS, FINE, FINE_QUADS, LOW_BITS, Prediction, ValueStreams};
use crate::Image;
use crate::s3tc::encode::{FORBIDDEN, Source, weights};
use crate::s3tc::fit::{Pixels, Quadratic};
use crate::s3tc::lanes::{digits, floats, least, look_up, nearest, numbers, vectorized};
use crate::s3tc::reference::Reference;
use crate::s3tc::search::{Search, residual_prior};
use crate::s3tc::split::Context;
use crate::s3tc::{LEVELS, indices};

/// The level of each index as digits, where there are eight levels and where there are six.
const EIGHT_LEVELS: u32 = 0x6543_2170;
const SIX_LEVELS: u32 = 0x0043_2150;
/// The index of each level.
const EIGHT_INDICES: u32 = 0x1765_4320;
const SIX_INDICES: u32 = 0x0015_4320;
/// Four levels are tried up to this many ideal steps between the extremes, and eight from this many.
const MAX_COARSE_STEPS: f32 = 6.0;
const MIN_FINE_STEPS: f32 = 3.0;

pub(super) struct Values {
    pixels: Pixels<1>,
    /// What each pixel's squared error is multiplied by. Any error at 0 or 255 is forbidden.
    penalties: [f32; 16],
    min: i32,
    max: i32,
}

impl Values {
    #[inline]
    pub(super) fn new(image: &Image<'_>, column: usize, row: usize, channel: usize) -> Self {
        let words = image.block(column, row).map(i32::from_le_bytes);
        let weights = weights(image, column, row);
        vectorized!(|simd| {
            let values = i32x16::load_array(simd, words) >> (8 * channel as u32) & 255;
            let is_extreme = values.simd_eq(0) | values.simd_eq(255);
            let shown = f32x16::load_array(simd, weights);
            Self {
                pixels: Pixels { channels: [floats(values).to_array()], weights },
                penalties: is_extreme.select(shown * FORBIDDEN, shown).to_array(),
                min: values.reduce_min(),
                max: values.reduce_max(),
            }
        })
    }

    /// Each pixel's error if it is decoded as this unrounded value.
    #[inline(always)]
    fn squares<S: Simd>(&self, decoded: f32x16<S>) -> f32x16<S> {
        let simd = decoded.token();
        let penalties = f32x16::load_array(simd, self.penalties);
        // A GPU does not round to a byte, so an extreme must be exact without that.
        let decoded = penalties.simd_gt(1.0).select(decoded, decoded.round_ties_even());
        let error = decoded - f32x16::load_array(simd, self.pixels.channels[0]);
        error * error * penalties
    }

    /// A part with these endpoints, and each pixel's nearest index.
    fn with_nearest(&self, first: i32, second: i32) -> u64 {
        let halves = vectorized!(|simd| {
            let values = f32x16::load_array(simd, self.pixels.channels[0]);
            let (top, table) =
                if first > second { (7.0, EIGHT_INDICES) } else { (5.0, SIX_INDICES) };
            let scale = if first == second { 0.0 } else { top / (second - first) as f32 };
            let mut indices = digits(table, nearest((values - first as f32) * scale, top).to_int());
            if first <= second {
                indices = values.simd_eq(0.0).select(i32x16::splat(simd, 6), indices);
                indices = values.simd_eq(255.0).select(i32x16::splat(simd, 7), indices);
            }
            let (low, high) = (indices << ((numbers(simd) & 7) * 3)).split();
            [low.reduce_sum(), high.reduce_sum()]
        });
        (first | second << 8) as u64 | (halves[0] as u64) << 16 | (halves[1] as u64) << 40
    }

    /// The mode of six levels, whose two other indices give 0 and 255.
    fn with_six_levels(&self) -> u64 {
        let mut inner = self.pixels;
        for (weight, &penalty) in inner.weights.iter_mut().zip(&self.penalties) {
            *weight = f32::from(penalty == 1.0);
        }
        let [[a], [b]] = inner.fit(5.0, [255.0]);
        self.with_nearest(a.min(b), a.max(b))
    }

    /// Each pixel's error at each of eight levels between the endpoints of `part`.
    fn errors(&self, part: u64) -> [[f32; 16]; 8] {
        vectorized!(|simd| {
            let (decoded, mut errors) =
                (interpolate(part, floats(numbers(simd)), 7.0), [[0.0; 16]; 8]);
            for (level, errors) in errors.iter_mut().enumerate() {
                self.squares(f32x16::splat(simd, decoded[level])).store_array(errors);
            }
            errors
        })
    }

    /// The endpoints of `part`, with the indices of least cost that use only even levels.
    fn with_cheapest_coarse(&self, part: u64, search: &Search<'_, Self>) -> u64 {
        let errors = self.errors(part);
        let errors = LEVELS.map(|level| errors[2 * usize::from(level)]);
        let coarse = indices::cheapest(&errors, search.lambda(), search.bits(COARSE_QUADS));
        part & 0xffff | with_indices(coarse, 0)
    }

    /// The endpoints of `part`, with the coarse indices of least cost and then the low bits.
    fn with_cheapest_fine(&self, part: u64, search: &Search<'_, Self>) -> u64 {
        let errors = self.errors(part);
        let pairs = LEVELS.map(|level| errors.as_chunks::<2>().0[usize::from(level)].each_ref());
        let better = pairs
            .map(|[even, odd]| array::from_fn(|i| if even[i] < odd[i] { even[i] } else { odd[i] }));
        let coarse = indices::cheapest(&better, search.lambda(), search.bits(FINE_QUADS));
        // The low bits of two neighbouring pixels make one field.
        let mut errors = [[0.0; 16]; 4];
        for field in 0..8 {
            let [first, second] = [2 * field, 2 * field + 1].map(|pixel| {
                pairs[(coarse >> (2 * pixel) & 3) as usize].map(|errors| errors[pixel])
            });
            for (bits, errors) in errors.iter_mut().enumerate() {
                errors[field] = first[bits % 2] + second[bits / 2];
            }
        }
        let groups = [[0, 1, 2, 3], [4, 5, 6, 7]];
        let low = indices::cheapest_bytes(&errors, groups, search.lambda(), search.bits(LOW_BITS));
        part & 0xffff | with_indices(coarse, u16::from_le_bytes(low))
    }
}

impl Source for Values {
    type Streams = ValueStreams;
    const TOP: i32 = 7;

    fn prior(stream: usize, byte: u8) -> f32 {
        match stream {
            COARSE_QUADS | FINE_QUADS => indices::prior(byte),
            LOW_BITS => 1.0,
            _ if stream == COARSE + 1 || stream == FINE + 1 => 1.0 / (16.0 + f32::from(byte)),
            _ => residual_prior(byte as i8, 5.0),
        }
    }

    fn levels(part: u64) -> [i32; 16] {
        vectorized!(|simd| digits(EIGHT_LEVELS, indices_of(simd, part)).to_array())
    }

    fn plain(&self) -> u64 {
        if self.min == self.max {
            return self.min as u64 * 0x0101;
        }
        let whole_range = self.with_nearest(self.max, self.min);
        let error = self.error(whole_range);
        if error == 0.0 {
            return whole_range;
        }
        let other = if self.min == 0 || self.max == 255 {
            self.with_six_levels()
        } else {
            let [[a], [b]] = self.pixels.fit(7.0, [255.0]);
            self.with_nearest(a.max(b), a.min(b))
        };
        if self.error(other) < error { other } else { whole_range }
    }

    fn error(&self, part: u64) -> f32 {
        vectorized!(|simd| {
            let indices = indices_of(simd, part);
            let decoded = if part as u8 > (part >> 8) as u8 {
                interpolate(part, floats(digits(EIGHT_LEVELS, indices)), 7.0)
            } else {
                let inner = interpolate(part, floats(digits(SIX_LEVELS, indices)), 5.0);
                indices.simd_lt(6).select(inner, floats(indices - 6) * 255.0)
            };
            self.squares(decoded).reduce_sum()
        })
    }

    fn line(&self, _: u64) -> [f32; 16] {
        vectorized!(|simd| (-self.pixels.centered(simd).2[0]).to_array())
    }

    /// It tries 16 spreads, and then 16 middles.
    fn refit(&self, part: u64, context: &Context, search: &Search<'_, Self>) -> u64 {
        let (prediction, lambda) = (Prediction::new(context), search.lambda());
        let bits = [search.bits(prediction.stream), search.bits(prediction.stream + 1)];
        let [first, second] = vectorized!(|simd| {
            let levels = floats(digits(EIGHT_LEVELS, indices_of(simd, part)));
            let [channel] = Quadratic::of(&self.pixels, levels, 7.0, [255.0]);
            let (offsets, mut best) = (floats(numbers(simd) - 8), [0; 2]);
            let mut spreads =
                channel.best_spread(prediction.spread as f32).round_ties_even() + offsets;
            let mut seconds = channel.second_for(spreads.max(0.0));
            for _ in 0..2 {
                let second = nearest(seconds, if self.min == 0 { 0.0 } else { 255.0 });
                let first =
                    nearest(second + spreads.max(if self.max == 255 { 255.0 } else { 0.0 }), 255.0);
                let [middle, spread] =
                    prediction.bytes::<i32x16<_>>(first.to_int(), second.to_int());
                let rate = look_up(bits[0], middle) + look_up(bits[1], spread);
                let lane = least(channel.error(first, second) + rate * lambda).0;
                best = [first[lane] as u64, second[lane] as u64];
                spreads = f32x16::splat(simd, first[lane] - second[lane]);
                seconds = offsets + second[lane];
            }
            best
        });
        part & !0xffff | second << 8 | first
    }

    fn try_own_indices(&self, plain: u64, line: &[f32; 16], search: &mut Search<'_, Self>) {
        // The step of least cost is about three times the root of lambda.
        let steps = (self.max - self.min) as f32 / (3.0 * search.lambda().sqrt());
        if steps < MAX_COARSE_STEPS {
            let coarse = indices::for_line(line, search.lambda(), search.bits(COARSE_QUADS));
            let part =
                self.refit(with_indices(coarse, 0), &search.context(Reference::NONE), search);
            search.consider(self.with_cheapest_coarse(part, search));
        }
        if steps > MIN_FINE_STEPS {
            let has_eight_levels = plain as u8 > (plain >> 8) as u8;
            let start =
                if has_eight_levels { plain } else { self.with_nearest(self.max, self.min) };
            let part = self.refit(start, &search.context(Reference::NONE_FINE), search);
            search.consider(self.with_cheapest_fine(part, search));
        }
    }
}

#[inline(always)]
fn indices_of<S: Simd>(simd: S, part: u64) -> i32x16<S> {
    let (low, high) =
        (i32x16::splat(simd, (part >> 16) as i32), i32x16::splat(simd, (part >> 40) as i32));
    numbers(simd).simd_lt(8).select(low, high) >> ((numbers(simd) & 7) * 3) & 7
}

/// The unrounded values at some levels between the endpoints of `part`.
#[inline(always)]
fn interpolate<S: Simd>(part: u64, levels: f32x16<S>, top: f32) -> f32x16<S> {
    let (first, second) = (f32::from(part as u8), f32::from((part >> 8) as u8));
    levels * (second - first) / top + first
}
