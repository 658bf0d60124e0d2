//! Converts rows of RGBA8, which nearly every texture is, to texels and back.

use std::array;

use super::{MIN_WEIGHT, Texel};

/// Enough that every sRGB byte comes back as itself, even among the darkest.
const ENCODE_STEPS: usize = 1 << 14;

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
        let Self { linear, weight, .. } = self;
        let pixels = row.as_chunks::<4>().0.iter().map(|pixel| pixel.map(usize::from));
        if is_weighted {
            for (texel, [r, g, b, a]) in texels.iter_mut().zip(pixels) {
                *texel = [linear[r], linear[g], linear[b], 1.0].map(|value| value * weight[a]);
            }
        } else {
            for (texel, [r, g, b, a]) in texels.iter_mut().zip(pixels) {
                *texel = [linear[r], linear[g], linear[b], weight[a]];
            }
        }
    }

    /// The inverse of [`read`](Self::read).
    pub fn write(&self, texels: &[Texel], is_weighted: bool, row: &mut [u8]) {
        for (pixel, &[r, g, b, weight]) in row.as_chunks_mut().0.iter_mut().zip(texels) {
            let scale = ENCODE_STEPS as f32 / if is_weighted { weight } else { 1.0 };
            let encode = |value: f32| self.srgb[round(value * scale).min(ENCODE_STEPS)];
            *pixel = [encode(r), encode(g), encode(b), round(weight * 255.0) as u8];
        }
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
