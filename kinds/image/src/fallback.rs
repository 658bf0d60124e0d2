//! Decodes pixels for a device that lacks their format.

use sutler_core::{Buffer, Result};

use crate::pixel_format::Codec;
use crate::{ColorSpace, PixelFormat, Sampling, Surface};

/// An uncompressed format to decode to, for a device that lacks a texture's own.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Fallback {
    /// Red, as a byte.
    R8,
    /// Red and green, a byte each.
    Rg8,
    /// Red, as a signed byte where 127 means 1.
    R8Signed,
    /// Red and green, a signed byte each.
    Rg8Signed,
    /// Red, green, blue and alpha, a byte each.
    Rgba8,
    /// Red, as a half-precision float, little-endian.
    R16Float,
    /// Red and green, as half-precision floats, little-endian.
    Rg16Float,
    /// Four half-precision floats, little-endian.
    Rgba16Float,
}

impl Fallback {
    /// The narrowest that has the channels and the range of such pixels.
    pub fn narrowest(format: PixelFormat, sampling: Sampling, color_space: ColorSpace) -> Self {
        let channels = match sampling {
            Sampling::Direct => format.info().channels,
            Sampling::Grey => 1,
            Sampling::NormalRg | Sampling::NormalGa => 2,
        };
        let is_signed = matches!(format.codec(), Ok(Codec::Snorm(_)));
        match (format.info().expanded, channels) {
            // GPUs have no narrower format with the sRGB curve.
            _ if color_space == ColorSpace::Srgb && format.can_be_srgb() => Self::Rgba8,
            (_, 1) if is_signed => Self::R8Signed,
            (_, 2) if is_signed => Self::Rg8Signed,
            (PixelFormat::Rgba8, 1) => Self::R8,
            (PixelFormat::Rgba8, 2) => Self::Rg8,
            (PixelFormat::Rgba8, _) => Self::Rgba8,
            (_, 1) => Self::R16Float,
            (_, 2) => Self::Rg16Float,
            _ => Self::Rgba16Float,
        }
    }

    /// The bytes in one pixel.
    pub const fn pixel_len(self) -> usize {
        match self {
            Self::R8 | Self::R8Signed => 1,
            Self::Rg8 | Self::Rg8Signed | Self::R16Float => 2,
            Self::Rgba8 | Self::Rg16Float => 4,
            Self::Rgba16Float => 8,
        }
    }

    /// How to sample pixels that were stored with this sampling, once they are decoded.
    pub fn sampling(self, stored: Sampling) -> Sampling {
        match (self, stored) {
            (Self::Rgba8 | Self::Rgba16Float, _) => Sampling::Direct,
            (_, Sampling::NormalGa) => Sampling::NormalRg,
            _ => stored,
        }
    }

    /// A surface's pixels in this format, with no padding between the rows.
    ///
    /// # Errors
    ///
    /// If they cannot be decoded.
    pub fn decode(self, surface: &Surface<'_>) -> Result<Buffer> {
        // RGBA8 spreads −1..1 over 0..255.
        let signed = |byte: u8| ((i32::from(byte) * 254 + 127) / 255 - 127) as u8;
        match self {
            Self::R8 => keep_channels(surface, |[red, ..]| [red]),
            Self::Rg8 => keep_channels(surface, |[red, green, ..]| [red, green]),
            Self::R8Signed => keep_channels(surface, |[red, ..]| [red].map(signed)),
            Self::Rg8Signed => keep_channels(surface, |[red, green, ..]| [red, green].map(signed)),
            Self::Rgba8 => surface.try_to_rgba8(),
            Self::R16Float => halves(surface, PixelFormat::R16Float),
            Self::Rg16Float => halves(surface, PixelFormat::Rg16Float),
            Self::Rgba16Float => halves(surface, PixelFormat::Rgba16Float),
        }
    }
}

fn keep_channels<const N: usize>(
    surface: &Surface<'_>,
    keep: impl Fn([u8; 4]) -> [u8; N],
) -> Result<Buffer> {
    let rgba = surface.try_to_rgba8()?;
    Ok(rgba.as_chunks().0.iter().copied().flat_map(keep).collect::<Vec<_>>().into())
}

/// What is too large for a half becomes the largest, as infinity would spread through filtering.
fn halves(surface: &Surface<'_>, format: PixelFormat) -> Result<Buffer> {
    const LARGEST: f32 = 65504.0;
    let (codec, mut at) = (format.pixel_codec()?, 0);
    let mut pixels = vec![0; format.image_len(surface.width(), surface.height()) as usize];
    surface.read_rows(|texels| {
        for texel in &mut *texels {
            *texel = surface.sampling().apply(*texel).map(|value| value.clamp(-LARGEST, LARGEST));
        }
        (codec.write)(format, texels, &mut pixels[at..]);
        at += texels.len() * format.block_len();
    })?;
    Ok(pixels.into())
}
