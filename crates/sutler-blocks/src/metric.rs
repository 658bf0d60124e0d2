//! Measures what compression has done to an image: as plain squared error, and as the eye sees it.

use std::array;
use std::ops::AddAssign;

use crate::Image;
use crate::masking::{noise, threshold};

/// An error that a whole area shares hardly shows, so a block's mean error counts this much.
const MEAN_WEIGHT: f32 = 0.4;
/// A step in that error from one block to the next shows as a band or a tile.
const STEP_WEIGHT: f32 = 1.0;
/// How much of a step in the image itself can be added to it unseen.
const EDGE_SHARE: f32 = 0.15;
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
        // The row above, which the blocks of this row replace one by one.
        let mut latest = Vec::<Block>::with_capacity(columns);
        for row in 0..rows {
            for column in 0..columns {
                let block = self.measure(source.block(column, row), decoded.block(column, row));
                let left = column.checked_sub(1).map_or(&block, |left| &latest[left]);
                let above = latest.get(column).unwrap_or(&block);
                let squared = self.combine(block.squared_errors([left, above]));
                sum += f64::from(squared * squared);
                match latest.get_mut(column) {
                    Some(above) => *above = block,
                    None => latest.push(block),
                }
            }
        }
        (sum / (columns * rows) as f64).sqrt().sqrt() as f32
    }

    fn measure(self, source: [[u8; 4]; 16], decoded: [[u8; 4]; 16]) -> Block {
        let source = source.map(|pixel| self.channels(pixel));
        let (mut mean, mut mean_error, mut squared_error) = ([0.0; 4], [0.0; 4], [0.0; 4]);
        for (source, decoded) in source.iter().zip(decoded.map(|pixel| self.channels(pixel))) {
            let shown = if self == Self::Blended { source[3] / 255.0 } else { 1.0 };
            for (i, weight) in [shown, shown, shown, 1.0].into_iter().enumerate() {
                let error = (decoded[i] - source[i]) * weight;
                mean[i] += source[i] / 16.0;
                mean_error[i] += error / 16.0;
                squared_error[i] += error * error / 16.0;
            }
        }
        let mut noise = noise(&source);
        if self != Self::Data {
            // Noise in brightness hides errors of hue too.
            noise = [noise[0], noise[0] + noise[1], noise[0] + noise[2], noise[3]];
        }
        Block { mean, mean_error, squared_error, threshold: noise.map(threshold) }
    }

    fn combine(self, [first, second, third, alpha]: [f32; 4]) -> f32 {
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

/// For each channel, what is measured of a block of 4×4.
struct Block {
    mean: [f32; 4],
    mean_error: [f32; 4],
    squared_error: [f32; 4],
    threshold: [f32; 4],
}

impl Block {
    /// For each channel, the square of its error over the error that just shows.
    fn squared_errors(&self, neighbours: [&Self; 2]) -> [f32; 4] {
        array::from_fn(|i| {
            let own = self.squared_error[i] - (1.0 - MEAN_WEIGHT) * self.mean_error[i].powi(2);
            let [left, above] = neighbours.map(|other| {
                let hidden = self.threshold[i].max(other.threshold[i])
                    + EDGE_SHARE * (self.mean[i] - other.mean[i]).abs();
                ((self.mean_error[i] - other.mean_error[i]) / hidden).powi(2)
            });
            own / self.threshold[i].powi(2) + STEP_WEIGHT * left.max(above)
        })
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
    fn an_error_shows_less_if_it_is_even_than_if_it_changes_from_block_to_block() {
        let tiled = grey(|at| 99 + 2 * ((at / 4 + at / 256) % 2) as u8);
        assert!(visible(Metric::Opaque, &grey(|_| 100), &grey(|_| 101)) < 1.0);
        assert!(visible(Metric::Opaque, &grey(|_| 100), &tiled) > 2.0);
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
