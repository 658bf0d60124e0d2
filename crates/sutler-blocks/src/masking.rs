//! Estimates how much error each part of an image hides.
//!
//! Noise hides error in proportion to its own strength, while a gradient shows a step of one value.
//! A clean edge hides little, so a block is judged mostly by its smoothest quarter.

use std::array;

use crate::Image;

/// The error that just shows where there is no noise, in values out of 255.
const MIN_THRESHOLD: f32 = 0.7;
/// How much of the noise's own deviation can be added unseen.
const NOISE_SHARE: f32 = 0.75;
/// However strong the noise, more error than this changes how it looks.
const MAX_THRESHOLD: f32 = 20.0;
/// Blocks whose threshold is well below this are hardly optimised. The cheapest block is a solid
/// one, and a gradient that is made of those has bands.
const SMOOTH: f32 = 2.5;
/// Blocks whose threshold is well above this are optimised alike, which keeps the squared error low.
const SATURATION: f32 = 4.5;

/// For each block of 4×4, how freely an encoder may trade error for bits.
#[derive(Clone, Debug)]
pub struct Masking {
    columns: usize,
    scales: Vec<f32>,
}

impl Masking {
    /// Measures an image.
    pub fn of(image: &Image<'_>) -> Self {
        let [columns, rows] = image.blocks();
        let mut scales = Vec::with_capacity(columns * rows);
        for row in 0..rows {
            scales.extend((0..columns).map(|column| {
                let [red, green, blue, _] =
                    noise(&image.block(column, row).map(|pixel| pixel.map(f32::from)));
                let squared = threshold((red + green + blue) / 3.0).powi(2);
                let share = |knee: f32| squared / (squared + knee * knee);
                share(SMOOTH) * share(SATURATION)
            }));
        }
        Self { columns, scales }
    }

    /// Near 0 in smooth blocks, and near 1 in noisy ones.
    #[inline]
    pub fn lambda_scale(&self, column: usize, row: usize) -> f32 {
        self.scales[row * self.columns + column]
    }
}

/// The root mean square error that just shows in this much [`noise`].
#[inline]
pub(crate) fn threshold(noise: f32) -> f32 {
    (MIN_THRESHOLD + NOISE_SHARE * noise).min(MAX_THRESHOLD)
}

/// For each channel of a block, about the standard deviation of its noise.
#[inline]
pub(crate) fn noise(block: &[[f32; 4]; 16]) -> [f32; 4] {
    // Unlike `f32::min` and `f32::max`, these are one vector instruction each.
    let min = |a: [f32; 4], b: [f32; 4]| array::from_fn(|i| if a[i] < b[i] { a[i] } else { b[i] });
    let max = |a: [f32; 4], b: [f32; 4]| array::from_fn(|i| if a[i] > b[i] { a[i] } else { b[i] });
    let (mut least, mut sum) = ([f32::MAX; 4], [0.0; 4]);
    for corner in [0, 2, 8, 10] {
        let [a, b, c, d] = [0, 1, 4, 5].map(|offset| block[corner + offset]);
        let (low, high): ([f32; 4], [f32; 4]) =
            (min(min(a, b), min(c, d)), max(max(a, b), max(c, d)));
        let range = array::from_fn(|i| high[i] - low[i]);
        least = min(least, range);
        sum = array::from_fn(|i| sum[i] + range[i]);
    }
    // In Gaussian noise the least of four such ranges is about 1.2 deviations, and their sum 8.
    array::from_fn(|i| 0.5 * least[i] + 0.05 * sum[i])
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Options, bc7};

    #[test]
    fn a_gentle_gradient_is_not_optimised_into_solid_blocks() {
        let pixel = |at: usize| {
            let (x, y) = ((at % 128) as f32, (at / 128) as f32);
            [210.0 - 0.8 * x, 190.0 - 0.6 * x - 0.1 * y, 170.0 - 0.45 * x, 255.0].map(|it| it as u8)
        };
        let pixels = Vec::from_iter((0..128 * 128).map(pixel));
        let image = Image::new(&pixels, 128);
        let masking = Masking::of(&image);
        let options = Options { lambda: 20.0, masking: Some(&masking), max_loss: None };
        let is_solid = |block: &&[u8]| {
            let mut decoded = [[0; 4]; 16];
            bcdec_rs::bc7(block, decoded.as_flattened_mut(), 16);
            decoded.iter().all(|pixel| *pixel == decoded[0])
        };
        let solid = bc7::encode(&image, &options).chunks(16).filter(is_solid).count();
        assert!(solid < 50, "{solid} of 1,024 blocks");
    }
}
