//! Measures what compression has done to an image: as plain squared error, and as the eye sees it.

use std::array;
use std::ops::AddAssign;

use crate::Image;
use crate::masking::{noise, threshold};

/// An error that a whole block shares shows as a band or a tile, so it counts this much more.
const MEAN_WEIGHT: f32 = 2.0;
/// The eye resolves hue less finely than brightness.
const CHROMA_WEIGHT: f32 = 0.4;

/// What an image's channels mean to whoever sees it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Metric {
    /// Colour that shows as far as its alpha says.
    Blended,
    /// Colour that shows whatever its alpha is.
    Opaque,
    /// Independent numbers.
    Data,
}

impl Metric {
    /// How much the difference between two images of one size shows. At about 1 it starts to.
    ///
    /// Each block's error is divided by what its noise hides. The blocks are pooled by their fourth
    /// powers, so that a damaged part is not lost in the mean.
    pub fn visible_error(self, source: &Image<'_>, decoded: &Image<'_>) -> f32 {
        let ([columns, rows], mut sum) = (source.blocks(), 0.0);
        for row in 0..rows {
            for column in 0..columns {
                let squared = self.of_block(source.block(column, row), decoded.block(column, row));
                sum += f64::from(squared * squared);
            }
        }
        (sum / (columns * rows) as f64).sqrt().sqrt() as f32
    }

    /// The square of a block's error over its threshold.
    fn of_block(self, source: [[u8; 4]; 16], decoded: [[u8; 4]; 16]) -> f32 {
        let source = source.map(|pixel| self.channels(pixel));
        let (mut sums, mut squares) = ([0.0; 4], [0.0; 4]);
        for (source, decoded) in source.iter().zip(decoded.map(|pixel| self.channels(pixel))) {
            let shown = if self == Self::Blended { source[3] / 255.0 } else { 1.0 };
            for (i, weight) in [shown, shown, shown, 1.0].into_iter().enumerate() {
                let error = (decoded[i] - source[i]) * weight;
                sums[i] += error;
                squares[i] += error * error;
            }
        }
        let mut noise = noise(&source);
        if self != Self::Data {
            // Noise in brightness hides errors of hue too.
            noise = [noise[0], noise[0] + noise[1], noise[0] + noise[2], noise[3]];
        }
        let [first, second, third, alpha] = array::from_fn(|i| {
            (squares[i] / 16.0 + MEAN_WEIGHT * (sums[i] / 16.0).powi(2))
                / threshold(noise[i]).powi(2)
        });
        match self {
            Self::Data => first.max(second).max(third).max(alpha),
            _ => (first + CHROMA_WEIGHT * (second + third)).max(alpha),
        }
    }

    /// Colour is compared as YCoCg.
    fn channels(self, pixel: [u8; 4]) -> [f32; 4] {
        let [r, g, b, a] = pixel.map(f32::from);
        match self {
            Self::Data => [r, g, b, a],
            _ => [(r + 2.0 * g + b) / 4.0, (r - b) / 2.0, (2.0 * g - r - b) / 4.0, a],
        }
    }
}

/// The summed squared error of some pixels.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct SquaredError {
    sums: [u64; 4],
    pixels: u64,
}

impl SquaredError {
    /// From each channel's sum over this many pixels.
    pub(crate) fn of_sums(sums: [u64; 4], pixels: usize) -> Self {
        Self { sums, pixels: pixels as u64 }
    }

    /// That between two images of one size.
    pub fn between(source: &Image<'_>, decoded: &Image<'_>) -> Self {
        // Few enough that their squares add up in 32 bits.
        const RUN: usize = 1 << 14;
        let mut error = Self { sums: [0; 4], pixels: source.pixels().len() as u64 };
        for (source, decoded) in source.pixels().chunks(RUN).zip(decoded.pixels().chunks(RUN)) {
            let mut sums = [0_u32; 4];
            for (source, decoded) in source.iter().zip(decoded) {
                sums =
                    array::from_fn(|i| sums[i] + u32::from(source[i].abs_diff(decoded[i])).pow(2));
            }
            error += Self { sums: sums.map(u64::from), pixels: 0 };
        }
        error
    }

    /// The peak signal-to-noise ratio of the first `channels`, in decibels. It is infinite if they
    /// are exact.
    pub fn psnr(&self, channels: usize) -> f32 {
        let mean = self.sums[..channels].iter().sum::<u64>() as f64
            / (self.pixels * channels as u64) as f64;
        (10.0 * (255.0 * 255.0 / mean).log10()) as f32
    }
}

impl AddAssign for SquaredError {
    fn add_assign(&mut self, other: Self) {
        self.sums = array::from_fn(|i| self.sums[i] + other.sums[i]);
        self.pixels += other.pixels;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn grey(value: impl FnMut(usize) -> u8) -> Vec<[u8; 4]> {
        (0..64 * 64).map(value).map(|value| [value, value, value, 255]).collect()
    }

    fn visible(metric: Metric, source: &[[u8; 4]], decoded: &[[u8; 4]]) -> f32 {
        metric.visible_error(&Image::new(source, 64), &Image::new(decoded, 64))
    }

    #[test]
    fn the_same_rounding_shows_in_a_gradient_and_not_in_noise() {
        let mut random = fastrand::Rng::with_seed(1);
        let rounded = |source: &[[u8; 4]]| grey(|at| source[at][0] / 6 * 6 + 3);
        let (gradient, noise) = (grey(|at| 60 + (at % 64 / 2) as u8), grey(|_| random.u8(60..140)));
        assert!(visible(Metric::Opaque, &gradient, &rounded(&gradient)) > 2.0);
        assert!(visible(Metric::Opaque, &noise, &rounded(&noise)) < 0.5);
    }

    #[test]
    fn colour_under_transparent_pixels_counts_only_where_it_shows() {
        let (source, decoded) = (vec![[200, 0, 0, 0]; 64 * 64], vec![[0; 4]; 64 * 64]);
        assert_eq!(visible(Metric::Blended, &source, &decoded), 0.0);
        assert!(visible(Metric::Opaque, &source, &decoded) > 10.0);
    }

    #[test]
    fn an_error_of_one_value_is_48_decibels() {
        let (source, decoded) = (grey(|_| 100), grey(|_| 101));
        let error = SquaredError::between(&Image::new(&source, 64), &Image::new(&decoded, 64));
        assert!((error.psnr(3) - 48.13).abs() < 0.01);
        assert!((error.psnr(4) - 49.38).abs() < 0.01);
    }
}
