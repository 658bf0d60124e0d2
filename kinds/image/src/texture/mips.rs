//! Generates mip levels with a box filter, and colour in linear light and weighted by alpha.
//!
//! A pixel is the average of exactly the area that it covers in the level above. Along an odd side
//! that area includes parts of three pixels, so nothing is dropped and the image does not shift.

use std::array;
use std::sync::LazyLock;

use sutler_core::{Buffer, Error, Pool};

use crate::bitmap::{full_level_count, level_size};
use crate::pixel_format::texel::{self, PixelCodec, Texel};
use crate::{ColorSpace, ImageUse, PixelFormat, linear_to_srgb, srgb_to_linear};

/// The weight of a fully transparent pixel. It is too small to show beside any other, but where
/// all are transparent their colours survive, and keep bilinear filtering free of dark fringes.
const MIN_WEIGHT: f32 = 1e-12;

/// Enough that every sRGB byte comes back as itself, even among the darkest.
const ENCODE_STEPS: usize = 1 << 14;

struct Tables {
    linear: [f32; 256],
    weight: [f32; 256],
    srgb: [u8; ENCODE_STEPS + 1],
}

static TABLES: LazyLock<Tables> = LazyLock::new(|| Tables {
    linear: array::from_fn(|byte| srgb_to_linear(byte as f32 / 255.0)),
    weight: array::from_fn(|alpha| (alpha as f32 / 255.0).max(MIN_WEIGHT)),
    srgb: array::from_fn(|step| texel::to_byte(linear_to_srgb(step as f32 / ENCODE_STEPS as f32))),
});

pub(crate) struct MipFilter {
    /// Not a compressed one.
    pub(crate) format: PixelFormat,
    pub(crate) usage: ImageUse,
}

impl MipFilter {
    /// Adds levels after the last of `levels`, whose first is `width` by `height`, down to 1×1.
    pub(crate) fn complete(
        &self,
        levels: &mut Vec<Buffer>,
        (width, height): (u32, u32),
        pool: &Pool,
    ) -> Result<(), Error> {
        for last in levels.len() as u32 - 1..full_level_count(width, height) - 1 {
            levels.push(self.halve(
                &levels[last as usize],
                level_size(width, height, last),
                pool,
            )?);
        }
        Ok(())
    }

    fn halve(
        &self,
        source: &[u8],
        (width, height): (u32, u32),
        pool: &Pool,
    ) -> Result<Buffer, Error> {
        let (half_width, half_height) = level_size(width, height, 1);
        let mut level = pool.allocate(self.format.image_len(half_width, half_height))?;
        let row_len = width as usize * self.format.block_len();
        let mut texels = vec![[0.0; 4]; width as usize];
        let mut sums = vec![[0.0; 4]; half_width as usize];
        let (codec, mut loaded) = (self.format.pixel_codec()?, None);
        for (y, row) in level.chunks_exact_mut(sums.len() * self.format.block_len()).enumerate() {
            sums.fill([0.0; 4]);
            for (source_y, share) in footprint(y, height as usize) {
                // With an odd height, one row's last source is the next row's first.
                if loaded.replace(source_y) != Some(source_y) {
                    self.read(codec, &source[source_y * row_len..][..row_len], &mut texels);
                }
                add_halved(&texels, share, &mut sums);
            }
            self.write(codec, &mut sums, row);
        }
        Ok(level.freeze())
    }

    /// Nearly every texture is sRGB bytes, so it gets tables instead of the general code.
    fn is_srgb8(&self) -> bool {
        self.format == PixelFormat::Rgba8 && self.usage != ImageUse::Data
    }

    fn is_weighted_by_alpha(&self) -> bool {
        self.usage == ImageUse::Color
    }

    /// Reads a row into a form that can be averaged.
    fn read(&self, codec: PixelCodec, row: &[u8], texels: &mut [Texel]) {
        if self.is_srgb8() {
            let Tables { linear, weight, .. } = &*TABLES;
            let pixels = row.as_chunks::<4>().0.iter().map(|pixel| pixel.map(usize::from));
            if self.is_weighted_by_alpha() {
                for (texel, [r, g, b, a]) in texels.iter_mut().zip(pixels) {
                    *texel = [linear[r], linear[g], linear[b], 1.0].map(|value| value * weight[a]);
                }
            } else {
                for (texel, [r, g, b, a]) in texels.iter_mut().zip(pixels) {
                    *texel = [linear[r], linear[g], linear[b], weight[a]];
                }
            }
            return;
        }
        (codec.read)(self.format, row, texels);
        self.apply_curve(texels, srgb_to_linear);
        if self.is_weighted_by_alpha() {
            for texel in texels {
                let [r, g, b, alpha] = *texel;
                *texel = [r, g, b, 1.0].map(|value| value * alpha.max(MIN_WEIGHT));
            }
        }
    }

    fn write(&self, codec: PixelCodec, texels: &mut [Texel], row: &mut [u8]) {
        if self.is_srgb8() {
            let (table, is_weighted) = (&TABLES.srgb, self.is_weighted_by_alpha());
            for (pixel, &[r, g, b, weight]) in row.as_chunks_mut().0.iter_mut().zip(&*texels) {
                let scale = ENCODE_STEPS as f32 / if is_weighted { weight } else { 1.0 };
                let encode = |value: f32| table[round(value * scale).min(ENCODE_STEPS)];
                *pixel = [encode(r), encode(g), encode(b), round(weight * 255.0) as u8];
            }
            return;
        }
        if self.is_weighted_by_alpha() {
            for texel in &mut *texels {
                let [r, g, b, weight] = *texel;
                let alpha = if weight > 2.0 * MIN_WEIGHT { weight } else { 0.0 };
                *texel = [r / weight, g / weight, b / weight, alpha];
            }
        }
        self.apply_curve(texels, linear_to_srgb);
        (codec.write)(self.format, texels, row);
    }

    fn apply_curve(&self, texels: &mut [Texel], curve: fn(f32) -> f32) {
        if self.usage.color_space(self.format) == ColorSpace::Srgb {
            for value in texels.iter_mut().flat_map(|texel| &mut texel[..3]) {
                *value = curve(*value);
            }
        }
    }
}

/// Halves a row and adds `share` of it to `sums`.
fn add_halved(texels: &[Texel], share: f32, sums: &mut [Texel]) {
    if let (pairs, []) = texels.as_chunks() {
        for (sum, [left, right]) in sums.iter_mut().zip(pairs) {
            *sum = array::from_fn(|i| sum[i] + left[i] * (share * 0.5) + right[i] * (share * 0.5));
        }
        return;
    }
    for (x, sum) in sums.iter_mut().enumerate() {
        for (source_x, part) in footprint(x, texels.len()) {
            *sum = array::from_fn(|i| sum[i] + texels[source_x][i] * (part * share));
        }
    }
}

/// The pixels that pixel `index` covers when a side of `len` is halved, and the share of each.
fn footprint(index: usize, len: usize) -> impl Iterator<Item = (usize, f32)> {
    let half = len / 2;
    let (count, shares) = match len {
        1 => (1, [1.0; 3]),
        _ if len.is_multiple_of(2) => (2, [0.5; 3]),
        _ => (3, [half - index, half, index + 1].map(|part| part as f32 / len as f32)),
    };
    (index * 2..).zip(shares).take(count)
}

/// Rounds a small positive number without the range checks of a cast: past 2²³, a float's low bits
/// count whole numbers.
fn round(value: f32) -> usize {
    (value + 8_388_608.0).to_bits() as usize & 0xffff
}
