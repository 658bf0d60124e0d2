//! The mip levels of a volume, each pixel of which is the average of a box in the level above.

use std::array;

use sutler_blocks::mips::{MIN_WEIGHT, footprint};
use sutler_core::{Buffer, Error, Pool, Result};

use super::mips::apply_curve;
use crate::bitmap::level_size;
use crate::pixel_format::texel::Texel;
use crate::{Bitmap, ColorSpace, ImageUse, linear_to_srgb, srgb_to_linear};

/// A volume with only its largest level, or with every level that it has or that can be generated.
pub(crate) fn with_levels(
    source: &Bitmap,
    wants_mips: bool,
    usage: ImageUse,
    pool: &Pool,
) -> Result<Bitmap> {
    let (width, height, format, shape) = (source.width, source.height, source.format, source.shape);
    let mut volume = Bitmap { source_file: None, ..source.clone() };
    if !wants_mips {
        volume.surfaces = source.surfaces[..shape.layers() as usize].into();
    } else if !format.is_compressed() {
        let levels = shape.full_level_count(width, height);
        let sizes = shape.places(levels).map(|(level, _)| level_size(width, height, level));
        pool.check(sizes.map(|(width, height)| format.image_len(width, height)).sum())?;
        for level in source.levels()..levels {
            let slices = (0..shape.layers_at(level)).map(|z| slice(&volume, level, z, usage, pool));
            let surfaces = volume.surfaces.iter().cloned().map(Ok).chain(slices);
            volume.surfaces = surfaces.collect::<Result<_>>()?;
        }
    }
    Ok(volume)
}

/// Makes one slice of a level from the level above.
fn slice(volume: &Bitmap, level: u32, z: u32, usage: ImageUse, pool: &Pool) -> Result<Buffer> {
    let (format, codec) = (volume.format, volume.format.pixel_codec()?);
    let (width, height) = level_size(volume.width, volume.height, level);
    let is_srgb = usage.color_space(format) == ColorSpace::Srgb;
    let weight = |alpha: f32| if usage == ImageUse::Color { alpha.max(MIN_WEIGHT) } else { 1.0 };
    let mut pixels = pool.allocate(format.image_len(width, height))?;
    let mut texels = vec![[0.0; 4]; level_size(volume.width, 1, level - 1).0 as usize];
    // The colour and alpha of each pixel in a row, and the colour's weight.
    let mut sums: Vec<(Texel, f32)> = vec![([0.0; 4], 0.0); width as usize];
    for (y, row) in (0..).zip(pixels.chunks_exact_mut(format.image_len(width, 1) as usize)) {
        sums.fill(([0.0; 4], 0.0));
        for (source_z, z_share) in footprint(z as usize, volume.shape.layers_at(level - 1) as usize)
        {
            let above = volume.surface(level - 1, source_z as u32);
            let above = above.ok_or_else(|| Error::invalid("the volume lacks a slice"))?;
            for (source_y, y_share) in footprint(y, above.height() as usize) {
                (codec.read)(
                    format,
                    &above.pixels()[source_y * above.bytes_per_row()..],
                    &mut texels,
                );
                if is_srgb {
                    apply_curve(&mut texels, srgb_to_linear);
                }
                for (x, (sum, total)) in (0..).zip(&mut sums) {
                    for (source_x, x_share) in footprint(x, above.width() as usize) {
                        let (texel, share) = (texels[source_x], x_share * y_share * z_share);
                        let weight = share * weight(texel[3]);
                        *sum = array::from_fn(|i| {
                            sum[i] + texel[i] * if i < 3 { weight } else { share }
                        });
                        *total += weight;
                    }
                }
            }
        }
        let averages = &mut texels[..sums.len()];
        for (texel, &([r, g, b, alpha], total)) in averages.iter_mut().zip(&sums) {
            *texel = [r / total, g / total, b / total, alpha];
        }
        if is_srgb {
            apply_curve(averages, linear_to_srgb);
        }
        (codec.write)(format, averages, row);
    }
    Ok(pixels.freeze())
}
