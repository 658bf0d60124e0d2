//! Generates mip levels as an image's purpose asks.
//!
//! Colour is averaged in linear light and weighted by alpha. Normals keep their length, and a
//! cut-out its coverage.

use std::sync::LazyLock;

use sutler_blocks::mips::{self, Coverage, Edge, Kaiser, MIN_WEIGHT, Rows, SrgbBytes};
use sutler_core::{Buffer, BufferMut, Pool, Result};

use super::purpose::Purpose;
use crate::bitmap::{full_level_count, level_size};
use crate::pixel_format::texel::{PixelCodec, Texel};
use crate::settings::Wrap;
use crate::{Bitmap, ColorSpace, ImageUse, PixelFormat, linear_to_srgb, srgb_to_linear};

static SRGB: LazyLock<SrgbBytes> = LazyLock::new(|| SrgbBytes::new(srgb_to_linear, linear_to_srgb));

pub(crate) struct MipGenerator {
    /// Not a compressed one.
    pub(crate) format: PixelFormat,
    pub(crate) purpose: Purpose,
}

impl MipGenerator {
    /// The surfaces of a bitmap that is no volume, with each layer's levels down to 1×1.
    pub(crate) fn complete_layers(&self, bitmap: &Bitmap, pool: &Pool) -> Result<Vec<Buffer>> {
        let mut surfaces = Vec::new();
        for own in bitmap.surfaces.chunks(bitmap.levels() as usize) {
            let mut levels = own.to_vec();
            self.complete(&mut levels, (bitmap.width(), bitmap.height()), pool)?;
            surfaces.extend(levels);
        }
        Ok(surfaces)
    }

    /// Adds levels after the last of `levels`, whose first is `width` by `height`, down to 1×1.
    pub(crate) fn complete(
        &self,
        levels: &mut Vec<Buffer>,
        (width, height): (u32, u32),
        pool: &Pool,
    ) -> Result<()> {
        let last = levels.len() - 1;
        let mut added: Vec<BufferMut> = Vec::new();
        for level in last as u32..full_level_count(width, height) - 1 {
            let source = added.last().map_or(&levels[last][..], |source| &source[..]);
            added.push(self.halve(source, level_size(width, height, level), pool)?);
        }
        // Only now, so that each level has been made from the true alpha of the one above.
        if !added.is_empty() {
            self.keep_coverage(&levels[0], &mut added);
        }
        levels.extend(added.into_iter().map(BufferMut::freeze));
        Ok(())
    }

    fn halve(&self, source: &[u8], (width, height): (u32, u32), pool: &Pool) -> Result<BufferMut> {
        let Self { format, purpose } = *self;
        let (half_width, half_height) = level_size(width, height, 1);
        let mut level = pool.allocate(format.image_len(half_width, half_height))?;
        let is_weighted = purpose.usage == ImageUse::Color;
        let rows = &mut Levels {
            format,
            codec: format.pixel_codec()?,
            is_srgb: purpose.usage.color_space(format) == ColorSpace::Srgb,
            is_weighted,
            is_normal: purpose.is_normal() && format.can_be_srgb(),
            larger: source,
            smaller: &mut level,
        };
        let size = [width as usize, height as usize];
        // Only a box keeps the energy of a small, bright light.
        match purpose.kaiser_wrap().filter(|_| !format.is_float()) {
            Some(wrap) => Kaiser { edge: edge_of(wrap), is_weighted }.halve(rows, size),
            None if rows.is_srgb_color() && size.iter().all(|side| side.is_multiple_of(2)) => {
                SRGB.halve_even(source, size[0], is_weighted, rows.smaller);
            }
            None => mips::halve_box(rows, size),
        }
        Ok(level)
    }

    fn keep_coverage(&self, largest: &[u8], levels: &mut [BufferMut]) {
        let (Some(cutoff), PixelFormat::Rgba8 | PixelFormat::Rgba16) =
            (self.purpose.cutoff, self.format)
        else {
            return;
        };
        // Alpha's highest byte is a pixel's last.
        let stride = self.format.block_len();
        if let Some(coverage) = Coverage::of(&largest[stride - 1..], stride, cutoff) {
            for level in levels {
                coverage.restore(&mut level[stride - 1..], stride);
            }
        }
    }
}

fn edge_of(wrap: Wrap) -> Edge {
    match wrap {
        Wrap::Clamp => Edge::Clamp,
        Wrap::Repeat => Edge::Repeat,
        Wrap::Mirror => Edge::Mirror,
    }
}

/// Two neighbouring levels, as rows that can be averaged.
struct Levels<'a> {
    format: PixelFormat,
    codec: PixelCodec,
    is_srgb: bool,
    is_weighted: bool,
    is_normal: bool,
    larger: &'a [u8],
    smaller: &'a mut [u8],
}

impl Levels<'_> {
    fn is_srgb_color(&self) -> bool {
        self.format == PixelFormat::Rgba8 && self.is_srgb && !self.is_normal
    }
}

impl Rows for Levels<'_> {
    fn read(&mut self, y: usize, texels: &mut [Texel]) {
        let len = texels.len() * self.format.block_len();
        let row = &self.larger[y * len..][..len];
        match self.format {
            PixelFormat::Rgba8 if self.is_srgb => return SRGB.read(row, self.is_weighted, texels),
            PixelFormat::Rgba8 => return mips::read_plain(row, texels),
            format => (self.codec.read)(format, row, texels),
        }
        if self.is_srgb {
            apply_curve(texels, srgb_to_linear);
        }
        if self.is_weighted {
            for texel in texels {
                let [r, g, b, alpha] = *texel;
                *texel = [r, g, b, 1.0].map(|value| value * alpha.max(MIN_WEIGHT));
            }
        }
    }

    fn write(&mut self, y: usize, texels: &mut [Texel]) {
        let len = texels.len() * self.format.block_len();
        let row = &mut self.smaller[y * len..][..len];
        if self.is_normal {
            mips::renormalize(texels);
        }
        match self.format {
            PixelFormat::Rgba8 if self.is_srgb => return SRGB.write(texels, self.is_weighted, row),
            PixelFormat::Rgba8 => return mips::write_plain(texels, row),
            _ => {}
        }
        if self.is_weighted {
            for texel in &mut *texels {
                let [r, g, b, weight] = *texel;
                let alpha = if weight > 2.0 * MIN_WEIGHT { weight } else { 0.0 };
                *texel = [r / weight, g / weight, b / weight, alpha];
            }
        }
        if self.is_srgb {
            apply_curve(texels, linear_to_srgb);
        }
        (self.codec.write)(self.format, texels, row);
    }
}

pub(super) fn apply_curve(texels: &mut [Texel], curve: fn(f32) -> f32) {
    for value in texels.iter_mut().flat_map(|texel| &mut texel[..3]) {
        *value = curve(*value);
    }
}
