//! Converts rows of RGBA8, which nearly every texture is, to texels and back.

use std::array;

use super::{MIN_WEIGHT, Texel};

/// Enough that every sRGB byte comes back as itself, even among the darkest.
const ENCODE_STEPS: usize = 1 << 14;

type Pixel = [u8; 4];

/// Tables between sRGB bytes and linear light.
#[derive(Debug)]
pub struct SrgbBytes {
    linear: [f32; 256],
    weight: [f32; 256],
    srgb: [u8; ENCODE_STEPS + 1],
}

impl SrgbBytes {
    /// Tabulates the curve and its inverse.
    pub fn new(to_linear: fn(f32) -> f32, to_srgb: fn(f32) -> f32) -> Self {
        Self {
            linear: array::from_fn(|byte| to_linear(byte as f32 / 255.0)),
            weight: array::from_fn(|alpha| (alpha as f32 / 255.0).max(MIN_WEIGHT)),
            srgb: array::from_fn(|step| to_byte(to_srgb(step as f32 / ENCODE_STEPS as f32))),
        }
    }

    /// Reads a row as linear light, which is multiplied by alpha if it `is_weighted`.
    pub fn read(&self, row: &[u8], is_weighted: bool, texels: &mut [Texel]) {
        for (texel, &pixel) in texels.iter_mut().zip(row.as_chunks().0) {
            *texel = self.decode(pixel, is_weighted);
        }
    }

    /// The inverse of [`read`](Self::read).
    pub fn write(&self, texels: &[Texel], is_weighted: bool, row: &mut [u8]) {
        for (pixel, &texel) in row.as_chunks_mut().0.iter_mut().zip(texels) {
            *pixel = self.encode(texel, is_weighted);
        }
    }

    /// Halves a level whose sides are both even, straight from bytes to bytes. The result is exactly
    /// that of [`halve_box`](super::halve_box).
    pub fn halve_even(&self, larger: &[u8], width: usize, is_weighted: bool, smaller: &mut [u8]) {
        for (rows, out) in larger.chunks_exact(width * 8).zip(smaller.chunks_exact_mut(width * 2)) {
            let (upper, lower) = rows.as_chunks::<4>().0.split_at(width);
            let squares = upper.as_chunks().0.iter().zip(lower.as_chunks().0);
            for (pixel, (upper, lower)) in out.as_chunks_mut().0.iter_mut().zip(squares) {
                *pixel = self.average(upper, lower, is_weighted);
            }
        }
    }

    #[inline]
    fn average(&self, upper: &[Pixel; 2], lower: &[Pixel; 2], is_weighted: bool) -> Pixel {
        // Most of a sprite is empty or flat.
        if (upper == lower) & (upper[0] == upper[1]) {
            return upper[0];
        }
        let decode = |pixel| self.decode(pixel, is_weighted);
        let [a, b, c, d] = [decode(upper[0]), decode(upper[1]), decode(lower[0]), decode(lower[1])];
        self.encode(array::from_fn(|i| (a[i] + b[i] + c[i] + d[i]) * 0.25), is_weighted)
    }

    #[inline]
    fn decode(&self, [r, g, b, alpha]: Pixel, is_weighted: bool) -> Texel {
        let (linear, weight) =
            (|byte| self.linear[usize::from(byte)], self.weight[usize::from(alpha)]);
        let factor = if is_weighted { weight } else { 1.0 };
        [linear(r) * factor, linear(g) * factor, linear(b) * factor, weight]
    }

    #[inline]
    fn encode(&self, [r, g, b, weight]: Texel, is_weighted: bool) -> Pixel {
        let scale = ENCODE_STEPS as f32 / if is_weighted { weight } else { 1.0 };
        let encode = |value: f32| self.srgb[round(value * scale).min(ENCODE_STEPS)];
        [encode(r), encode(g), encode(b), round(weight * 255.0) as u8]
    }
}

/// Reads a row as plain numbers from 0 to 1.
pub fn read_plain(row: &[u8], texels: &mut [Texel]) {
    for (value, &byte) in texels.as_flattened_mut().iter_mut().zip(row) {
        *value = f32::from(byte) / 255.0;
    }
}

/// The inverse of [`read_plain`].
pub fn write_plain(texels: &[Texel], row: &mut [u8]) {
    for (byte, &value) in row.iter_mut().zip(texels.as_flattened()) {
        *byte = to_byte(value);
    }
}

fn to_byte(value: f32) -> u8 {
    (value * 255.0 + 0.5) as u8
}

/// Rounds a small positive number without the range checks of a cast: past 2²³, a float's low bits
/// count whole numbers.
fn round(value: f32) -> usize {
    (value + 8_388_608.0).to_bits() as usize & 0x3f_ffff
}

#[cfg(test)]
mod tests {
    use super::super::{Rows, halve_box};
    use super::*;

    struct Levels<'a> {
        tables: &'a SrgbBytes,
        is_weighted: bool,
        larger: &'a [u8],
        smaller: Vec<u8>,
    }

    impl Rows for Levels<'_> {
        fn read(&mut self, y: usize, texels: &mut [Texel]) {
            self.tables.read(&self.larger[y * texels.len() * 4..], self.is_weighted, texels);
        }

        fn write(&mut self, y: usize, texels: &mut [Texel]) {
            self.tables.write(texels, self.is_weighted, &mut self.smaller[y * texels.len() * 4..]);
        }
    }

    #[test]
    fn even_levels_are_halved_exactly_as_any_others() {
        let tables = SrgbBytes::new(
            |x| if x <= 0.04045 { x / 12.92 } else { ((x + 0.055) / 1.055).powf(2.4) },
            |x| if x <= 0.003_130_8 { x * 12.92 } else { 1.055 * x.powf(1.0 / 2.4) - 0.055 },
        );
        // A flat square of each grey at each alpha, and then noise with some of those alphas.
        let flat = (0..512 * 512).flat_map(|at: usize| {
            let (grey, alpha) = ((at % 512 / 2) as u8, (at / 1024) as u8);
            [grey, grey, grey, alpha]
        });
        let mut random = fastrand::Rng::with_seed(1);
        let noise = (0..512 * 64).flat_map(|_| {
            let [r, g, b, alpha] = random.u32(..).to_le_bytes();
            [r, g, b, [0, 255, alpha][random.usize(..3)]]
        });
        let larger = &flat.chain(noise).collect::<Vec<_>>();
        for is_weighted in [false, true] {
            let mut smaller = vec![0; larger.len() / 4];
            let mut rows =
                Levels { tables: &tables, is_weighted, larger, smaller: smaller.clone() };
            halve_box(&mut rows, [512, 576]);
            tables.halve_even(larger, 512, is_weighted, &mut smaller);
            assert!(smaller == rows.smaller);
        }
    }
}
