//! The ways in which a DDS's channels differ from colour and straight alpha.

use sutler_core::{Error, Pool};

use crate::formats::swizzle::{swizzle, swizzled_format};
use crate::formats::{ImageNotes, alpha, rgba};
use crate::pixel_format::texel::{Texel, to_byte};
use crate::{Bitmap, PixelFormat};

/// 256 colours, as RGBA8.
const PALETTE_LEN: usize = 1024;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Encoding {
    Plain,
    /// Alpha is to be ignored.
    Opaque,
    /// Alpha is a fourth channel, and not transparency.
    AlphaIsData,
    Premultiplied,
    /// As [`swizzle`] takes it.
    Swizzled([u8; 4]),
    /// Red is an index into the palette that comes before the surfaces.
    Palette,
    /// Red and green are the chroma, blue is alpha, and alpha is the luma.
    YCoCg,
    /// The same, but blue says how much the chroma was multiplied by.
    ScaledYCoCg,
    /// Colour was divided by alpha, which is its brightest channel.
    AlphaExponent,
}

impl Encoding {
    pub(super) fn palette_len(self) -> usize {
        if self == Self::Palette { PALETTE_LEN } else { 0 }
    }

    /// The format that decoding gives, or none if what it does to one level goes by the others.
    pub(super) fn decoded_format(self, format: PixelFormat) -> Option<PixelFormat> {
        match self {
            Self::Plain | Self::AlphaIsData => Some(format),
            Self::Opaque => alpha::format_without_alpha(format),
            Self::Premultiplied => None,
            Self::Swizzled(sources) => swizzled_format(format, sources),
            Self::Palette | Self::YCoCg | Self::ScaledYCoCg | Self::AlphaExponent => {
                Some(format.info().expanded)
            }
        }
    }

    pub(super) fn decode(
        self,
        mut bitmap: Bitmap,
        palette: &[u8],
        pool: &Pool,
        notes: &mut ImageNotes,
    ) -> Result<Bitmap, Error> {
        match self {
            Self::Plain => Ok(bitmap),
            Self::Opaque => alpha::ignore_alpha(bitmap, pool),
            Self::AlphaIsData => {
                bitmap.metadata.is_alpha_data = true;
                Ok(bitmap)
            }
            Self::Premultiplied => alpha::unpremultiply(bitmap, pool, notes),
            Self::Swizzled(sources) => swizzle(bitmap, sources, pool),
            Self::Palette => {
                let mut palette = palette.to_vec();
                rgba::ignore_blank_alpha(&mut palette);
                let colors = palette.as_chunks::<4>().0;
                bitmap.map_pixels(pool, |[index, _, _, alpha]| {
                    let color = colors[usize::from(to_byte(index))];
                    let [r, g, b, a] = color.map(|byte| f32::from(byte) / 255.0);
                    [r, g, b, a * alpha]
                })
            }
            Self::YCoCg => bitmap.map_pixels(pool, |texel| from_ycocg(texel, 1.0, texel[2])),
            Self::ScaledYCoCg => bitmap.map_pixels(pool, |texel| {
                from_ycocg(texel, f32::from(to_byte(texel[2]) / 8 + 1), 1.0)
            }),
            Self::AlphaExponent => {
                bitmap.map_pixels(pool, |[r, g, b, a]| [r * a, g * a, b * a, 1.0])
            }
        }
    }
}

fn from_ycocg([orange, green, _, luma]: Texel, scale: f32, alpha: f32) -> Texel {
    let [orange, green] = [orange, green].map(|chroma| (chroma - 128.0 / 255.0) / scale);
    [luma + orange - green, luma + green, luma - orange - green, alpha]
}
