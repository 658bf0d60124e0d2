//! One block's pixels, and their error in a part of BC1.

use std::cmp::Ordering;
use std::{array, iter};

use fearless_simd::prelude::*;
use fearless_simd::{f32x16, i32x16};

use super::layout::ESCAPE;
use super::refit::refit;
use super::split::{CHROMAS, ColorStreams, ESCAPES, MEANS, QUADS, SPREADS, endpoints};
use crate::Image;
use crate::s3tc::encode::{FORBIDDEN, Source, weights};
use crate::s3tc::fit::Pixels;
use crate::s3tc::indices;
use crate::s3tc::lanes::{digits, floats, numbers, vectorized};
use crate::s3tc::reference::Reference;
use crate::s3tc::search::{Search, residual_prior};
use crate::s3tc::split::Context;

/// The greatest red, green and blue of an endpoint.
pub(super) const MAX: [f32; 3] = [31.0, 63.0, 31.0];
/// The level of each index as digits, where there are four colours and where there are three.
const FOUR_LEVELS: u32 = 0x2130;
const THREE_LEVELS: u32 = 0x0120;
/// The low bit of each index.
const LOW_BITS: u32 = 0x5555_5555;
/// The most pixels in an image whose blocks get a slower search.
const SMALL_PIXELS: usize = 32 * 32;

pub(super) struct Colors {
    pixels: Pixels<3>,
    /// Index 3 for each pixel that must be transparent, and 0 for the others.
    transparent: u32,
    /// Whether the image is so small that one block can decide its error.
    is_small: bool,
}

impl Colors {
    #[inline]
    pub(super) fn opaque(image: &Image<'_>, column: usize, row: usize) -> Self {
        let words = image.block(column, row).map(i32::from_le_bytes);
        let channels = vectorized!(|simd| {
            let words = i32x16::load_array(simd, words);
            [
                floats(words & 255).to_array(),
                floats(words >> 8 & 255).to_array(),
                floats(words >> 16 & 255).to_array(),
            ]
        });
        let pixels = Pixels { channels, weights: weights(image, column, row) };
        Self { pixels, transparent: 0, is_small: image.pixels().len() <= SMALL_PIXELS }
    }

    /// Pixels whose alpha is under half are transparent.
    pub(super) fn cutout(image: &Image<'_>, column: usize, row: usize) -> Self {
        let mut colors = Self::opaque(image, column, row);
        for (i, _) in
            image.block(column, row).iter().enumerate().filter(|(_, pixel)| pixel[3] < 128)
        {
            colors.transparent |= 3 << (2 * i);
            colors.pixels.weights[i] = 0.0;
        }
        colors
    }

    /// The squared error of red, green and blue.
    pub(super) fn channel_errors(&self, part: u64) -> [f32; 3] {
        vectorized!(|simd| {
            let [r, g, b] = self.squares(part, indices_of(simd, part));
            [r.reduce_sum(), g.reduce_sum(), b.reduce_sum()]
        })
    }

    /// Each pixel's squared error in each channel, with the endpoints of `part`.
    #[inline(always)]
    fn squares<S: Simd>(&self, part: u64, indices: i32x16<S>) -> [f32x16<S>; 3] {
        let (simd, [first, second]) = (indices.token(), endpoints(part));
        let (top, table) =
            if has_four_colors(part) { (3.0, FOUR_LEVELS) } else { (2.0, THREE_LEVELS) };
        let levels = floats(digits(table, indices));
        let mut squares = [f32x16::load_array(simd, self.pixels.weights); 3];
        for c in 0..3 {
            let sum = levels * (second[c] - first[c]) as f32 + top * first[c] as f32;
            // Halves round up.
            let decoded = (sum * (255.0 / (top * MAX[c])) + 0.001).round_ties_even();
            let error = decoded - f32x16::load_array(simd, self.pixels.channels[c]);
            squares[c] *= error * error;
        }
        squares
    }

    /// Each pixel's error with each index, and the endpoints of `part`.
    fn errors(&self, part: u64) -> [[f32; 16]; 4] {
        let mut errors = [[FORBIDDEN; 16]; 4];
        let count = if has_four_colors(part) { 4 } else { 3 };
        vectorized!(|simd| {
            for (errors, index) in errors[..count].iter_mut().zip(0..) {
                let [r, g, b] = self.squares(part, i32x16::splat(simd, index));
                (r + g + b).store_array(errors);
            }
        });
        errors
    }

    /// The endpoints of `part`, with the indices of least error.
    fn with_nearest(&self, part: u64) -> u64 {
        let errors = self.errors(part);
        let indices = vectorized!(|simd| {
            let mut best = f32x16::load_array(simd, errors[0]);
            let mut indices = i32x16::splat(simd, 0);
            for (errors, index) in errors[1..].iter().zip(1..) {
                let own = f32x16::load_array_ref(simd, errors);
                indices = own.simd_lt(best).select(i32x16::splat(simd, index), indices);
                best = best.min(own);
            }
            (indices << (numbers(simd) << 1)).reduce_sum() as u32
        });
        with_indices(part, indices | self.transparent)
    }

    /// A part with these endpoints, in the mode that its transparency needs.
    fn with_endpoints(&self, endpoints: [[i32; 3]; 2]) -> u64 {
        let [a, b] = endpoints.map(color);
        let (low, high) = (a.min(b), a.max(b));
        self.with_nearest(if self.transparent == 0 { high | low << 16 } else { low | high << 16 })
    }

    /// Moves one channel's endpoints by a step for as long as that lessens the exact error.
    fn descend(&self, mut part: u64) -> u64 {
        loop {
            let moved = (0..3 * 9).map(|step| {
                let (c, mut ends) = (step as usize / 9, endpoints(part));
                for (end, change) in ends.iter_mut().zip([step % 3 - 1, step / 3 % 3 - 1]) {
                    end[c] = (end[c] + change).clamp(0, MAX[c] as i32);
                }
                self.with_endpoints(ends)
            });
            match iter::once(part).chain(moved).min_by_key(|&part| self.error(part) as u32) {
                Some(best) if best != part => part = best,
                _ => return part,
            }
        }
    }

    /// The endpoints of `part`, with the indices of least cost.
    fn with_cheapest(&self, part: u64, search: &Search<'_, Self>) -> u64 {
        let indices = indices::cheapest(&self.errors(part), search.lambda(), search.bits(QUADS));
        with_indices(part, indices)
    }
}

impl Source for Colors {
    type Streams = ColorStreams;
    const TOP: i32 = 3;

    fn prior(stream: usize, byte: u8) -> f32 {
        let chroma = |shift: u8| residual_prior((byte >> shift & 3) as i8 - 1, 0.7);
        match stream {
            MEANS | SPREADS if byte < 64 => residual_prior((byte as i8) << 2 >> 2, 3.0),
            CHROMAS if byte == ESCAPE => 0.5,
            CHROMAS => [0, 2, 4, 6].map(chroma).iter().product(),
            ESCAPES if byte < 32 => residual_prior(((byte as i8) << 3 >> 3) - 1, 2.0),
            MEANS | SPREADS | ESCAPES => 1e-6,
            _ => indices::prior(byte),
        }
    }

    fn levels(part: u64) -> [i32; 16] {
        vectorized!(|simd| digits(FOUR_LEVELS, indices_of(simd, part)).to_array())
    }

    fn plain(&self) -> u64 {
        if self.transparent == u32::MAX {
            return with_indices(0, u32::MAX);
        }
        let top = if self.transparent == 0 { 3.0 } else { 2.0 };
        let part = self.with_endpoints(self.pixels.fit(top, MAX));
        if self.is_small { self.descend(part) } else { part }
    }

    fn error(&self, part: u64) -> f32 {
        let indices = (part >> 32) as u32;
        let clear = if has_four_colors(part) { 0 } else { indices & indices >> 1 & LOW_BITS };
        if clear != self.transparent & LOW_BITS {
            return FORBIDDEN;
        }
        vectorized!(|simd| {
            let [r, g, b] = self.squares(part, indices_of(simd, part));
            (r + g + b).reduce_sum()
        })
    }

    fn line(&self, plain: u64) -> [f32; 16] {
        let [first, second] = endpoints(plain);
        // The nudge towards black gives equal endpoints a direction.
        let axis: [f32; 3] =
            array::from_fn(|c| (second[c] - first[c]) as f32 * (255.0 / MAX[c]) - 1.0);
        let scale = 1.0 / axis.iter().map(|part| part * part).sum::<f32>().sqrt();
        vectorized!(|simd| {
            let [r, g, b] = self.pixels.centered(simd).2;
            ((r * axis[0] + g * axis[1] + b * axis[2]) * scale).to_array()
        })
    }

    fn refit(&self, part: u64, context: &Context, search: &Search<'_, Self>) -> u64 {
        let bits = [MEANS, SPREADS, CHROMAS].map(|stream| search.bits(stream));
        let [first, second] =
            refit(&self.pixels, Self::levels(part), context, search.lambda(), bits).map(color);
        let indices = (part >> 32) as u32;
        // Only the mode of four colours means the same in BC2 and BC3, but equal endpoints do too.
        match first.cmp(&second) {
            Ordering::Greater => with_indices(first | second << 16, indices),
            Ordering::Less => with_indices(second | first << 16, indices ^ LOW_BITS),
            Ordering::Equal => first | second << 16,
        }
    }

    fn try_own_indices(&self, plain: u64, line: &[f32; 16], search: &mut Search<'_, Self>) {
        if self.transparent != 0 {
            return;
        }
        search.consider(self.with_cheapest(plain, search));
        let start = with_indices(0, indices::for_line(line, search.lambda(), search.bits(QUADS)));
        let part = self.refit(start, &search.context(Reference::NONE), search);
        search.consider(self.with_cheapest(part, search));
    }
}

#[inline(always)]
fn has_four_colors(part: u64) -> bool {
    part as u16 > (part >> 16) as u16
}

fn color([red, green, blue]: [i32; 3]) -> u64 {
    (red << 11 | green << 5 | blue) as u64
}

fn with_indices(part: u64, indices: u32) -> u64 {
    part & 0xffff_ffff | u64::from(indices) << 32
}

#[inline(always)]
fn indices_of<S: Simd>(simd: S, part: u64) -> i32x16<S> {
    i32x16::splat(simd, (part >> 32) as i32) >> (numbers(simd) << 1) & 3
}
