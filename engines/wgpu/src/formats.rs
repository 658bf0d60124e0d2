//! Which of the device's formats a texture gets, and how its pixels become that.

use half::f16;
use sutler::{Buffer, ColorSpace, PixelFormat, Strip, Texture};
use wgpu::{Features, TextureFormat};

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Conversion {
    None,
    ToRgba8,
    /// Keeps this many channels.
    ToSigned(usize),
    UnormToHalf,
    FloatToHalf,
}

pub(crate) fn choose(texture: &Texture, features: Features) -> (TextureFormat, Conversion) {
    use TextureFormat::*;
    let is_srgb = texture.color_space() == ColorSpace::Srgb;
    let as_is = |format| Some((format, Conversion::None));
    let or_half = |feature, own, half, conversion| {
        if features.contains(feature) { as_is(own) } else { Some((half, conversion)) }
    };
    let unorm = |own, half| {
        or_half(Features::TEXTURE_FORMAT_16BIT_NORM, own, half, Conversion::UnormToHalf)
    };
    let float =
        |own, half| or_half(Features::FLOAT32_FILTERABLE, own, half, Conversion::FloatToHalf);
    let is_aligned = texture.format().is_block_aligned(texture.width(), texture.height());
    let blocks = |format: TextureFormat| {
        as_is(format).filter(|_| is_aligned && features.contains(format.required_features()))
    };
    let chosen = match texture.format() {
        PixelFormat::Rgba8 => as_is(Rgba8Unorm),
        PixelFormat::R16 => unorm(R16Unorm, R16Float),
        PixelFormat::Rg16 => unorm(Rg16Unorm, Rg16Float),
        PixelFormat::Rgba16 if !is_srgb => unorm(Rgba16Unorm, Rgba16Float),
        PixelFormat::R16Float => as_is(R16Float),
        PixelFormat::Rg16Float => as_is(Rg16Float),
        PixelFormat::Rgba16Float => as_is(Rgba16Float),
        PixelFormat::R32Float => float(R32Float, R16Float),
        PixelFormat::Rg32Float => float(Rg32Float, Rg16Float),
        PixelFormat::Rgba32Float => float(Rgba32Float, Rgba16Float),
        PixelFormat::Rg11b10Float => as_is(Rg11b10Ufloat),
        PixelFormat::Rgb9e5Float => as_is(Rgb9e5Ufloat),
        PixelFormat::Bc1 => blocks(Bc1RgbaUnorm),
        PixelFormat::Bc2 => blocks(Bc2RgbaUnorm),
        PixelFormat::Bc3 => blocks(Bc3RgbaUnorm),
        PixelFormat::Bc4 => blocks(Bc4RUnorm),
        PixelFormat::Bc4Signed => blocks(Bc4RSnorm).or(Some((R8Snorm, Conversion::ToSigned(1)))),
        PixelFormat::Bc5 => blocks(Bc5RgUnorm),
        PixelFormat::Bc5Signed => blocks(Bc5RgSnorm).or(Some((Rg8Snorm, Conversion::ToSigned(2)))),
        PixelFormat::Bc6h => blocks(Bc6hRgbUfloat),
        PixelFormat::Bc6hSigned => blocks(Bc6hRgbFloat),
        PixelFormat::Bc7 => blocks(Bc7RgbaUnorm),
        // wgpu has no 16-bit sRGB, and no BC1 that stays opaque.
        _ => None,
    };
    let (format, conversion) = chosen.unwrap_or((Rgba8Unorm, Conversion::ToRgba8));
    (if is_srgb { format.add_srgb_suffix() } else { format }, conversion)
}

impl Conversion {
    pub(crate) fn apply(self, strip: &Strip<'_>) -> sutler::Result<Buffer> {
        let pixels = strip.pixels();
        Ok(match self {
            Self::None => pixels.clone(),
            Self::ToRgba8 => strip.try_to_rgba8()?,
            Self::ToSigned(channels) => {
                let rgba = strip.try_to_rgba8()?;
                let kept = rgba.chunks_exact(4).flat_map(|pixel| &pixel[..channels]);
                kept.map(|value| value ^ 0x80).collect::<Vec<_>>().into()
            }
            Self::UnormToHalf => {
                halves(pixels, |bytes| f32::from(u16::from_le_bytes(bytes)) / 65535.0)
            }
            Self::FloatToHalf => halves(pixels, f32::from_le_bytes),
        })
    }
}

/// What is too large for a half becomes the largest, as infinity would spread through filtering.
fn halves<const N: usize>(pixels: &[u8], read: impl Fn([u8; N]) -> f32) -> Buffer {
    let max = f16::MAX.to_f32();
    let half = |bytes: &[u8; N]| f16::from_f32(read(*bytes).clamp(-max, max));
    pixels.as_chunks().0.iter().map(half).flat_map(f16::to_le_bytes).collect::<Vec<_>>().into()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn floats_beyond_the_range_of_halves_stay_finite() {
        let floats = [1e6_f32, -1e6, 2.0].map(f32::to_le_bytes);
        let wanted = [f16::MAX, f16::MIN, f16::from_f32(2.0)].map(f16::to_le_bytes);
        assert_eq!(halves(floats.as_flattened(), f32::from_le_bytes)[..], *wanted.as_flattened());
    }
}
