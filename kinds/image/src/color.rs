//! Colour spaces, and the sRGB curve.

use std::fmt;

/// How colour channels are encoded. Alpha is always linear.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ColorSpace {
    /// The sRGB curve, as in ordinary pictures.
    Srgb,
    /// No curve: normals, masks, heights and high dynamic range light.
    Linear,
}

impl fmt::Display for ColorSpace {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Srgb => "sRGB",
            Self::Linear => "linear",
        })
    }
}

/// Converts an sRGB-encoded colour channel, from 0 to 1, to linear light.
#[inline]
pub fn srgb_to_linear(value: f32) -> f32 {
    if value <= 0.04045 { value / 12.92 } else { power((value + 0.055) / 1.055, 2.4) }
}

/// Converts linear light, from 0 to 1, to an sRGB-encoded colour channel.
#[inline]
pub fn linear_to_srgb(value: f32) -> f32 {
    if value <= 0.003_130_8 { value * 12.92 } else { 1.055 * power(value, 1.0 / 2.4) - 0.055 }
}

/// In double precision, as systems differ in the last bit of `powf`.
#[inline]
fn power(base: f32, exponent: f32) -> f32 {
    f64::from(base).powf(exponent.into()) as f32
}
