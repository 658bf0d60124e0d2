//! Tells whether a file's colours are sRGB, linear, or in a space that Sutler does not convert.

use super::ImageNotes;
use crate::{Bitmap, ColorSpace, srgb_to_linear};

/// The XYZ of sRGB's primaries, adapted to D50 as ICC profiles have them.
const SRGB_PRIMARIES: [(&[u8; 4], [f32; 3]); 3] = [
    (b"rXYZ", [0.436, 0.222, 0.014]),
    (b"gXYZ", [0.385, 0.717, 0.097]),
    (b"bXYZ", [0.143, 0.061, 0.714]),
];
/// Wide enough that a plain gamma of 2.2 passes for sRGB's curve.
const TOLERANCE: f32 = 0.012;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Profile {
    Srgb,
    /// sRGB's primaries, and no curve.
    Linear,
    Other,
}

impl Profile {
    /// Of sRGB's primaries with a curve that takes stored values to light.
    pub(super) fn of_curve(curve: impl Fn(f32) -> Option<f32>) -> Self {
        let follows = |wanted: fn(f32) -> f32| {
            let is_near = |x| curve(x).is_some_and(|y| (y - wanted(x)).abs() < TOLERANCE);
            [0.25, 0.5, 0.75].into_iter().all(is_near)
        };
        if follows(srgb_to_linear) {
            Self::Srgb
        } else if follows(|x| x) {
            Self::Linear
        } else {
            Self::Other
        }
    }

    /// An ICC profile is judged by its numbers, as sRGB goes under many names.
    pub(super) fn of_icc(icc: &[u8]) -> Self {
        let curve =
            |name| tag(icc, name).map_or(Self::Other, |tag| Self::of_curve(|x| evaluate(tag, x)));
        let is_srgb_primary = |(name, wanted): &(&[u8; 4], [f32; 3])| {
            let own = |axis: usize| fixed(tag(icc, name)?, 8 + 4 * axis);
            (0..3).all(|axis| own(axis).is_some_and(|own| (own - wanted[axis]).abs() < TOLERANCE))
        };
        match icc.get(16..20) {
            Some(b"GRAY") => curve(b"kTRC"),
            Some(b"RGB ") if SRGB_PRIMARIES.iter().all(is_srgb_primary) => {
                let [red, green, blue] = [b"rTRC", b"gTRC", b"bTRC"].map(curve);
                if red == green && green == blue { red } else { Self::Other }
            }
            _ => Self::Other,
        }
    }

    pub(super) fn apply(self, bitmap: Bitmap, notes: &mut ImageNotes) -> Bitmap {
        match self {
            Self::Srgb => bitmap,
            Self::Linear => bitmap.with_color_space(ColorSpace::Linear),
            Self::Other => {
                notes.warn_of_color_profile();
                bitmap
            }
        }
    }
}

fn number<const N: usize>(bytes: &[u8], at: usize) -> Option<[u8; N]> {
    bytes.get(at..)?.first_chunk().copied()
}

fn fixed(bytes: &[u8], at: usize) -> Option<f32> {
    Some(i32::from_be_bytes(number(bytes, at)?) as f32 / 65536.0)
}

/// The profile from the start of a tag's data.
fn tag<'a>(icc: &'a [u8], name: &[u8; 4]) -> Option<&'a [u8]> {
    let count = u32::from_be_bytes(number(icc, 128)?) as usize;
    let mut entries = icc[132..].as_chunks::<12>().0.iter().take(count);
    let entry = entries.find(|entry| entry.starts_with(name))?;
    icc.get(u32::from_be_bytes(number(entry, 4)?) as usize..)
}

/// A tone curve, which is a table or one of five formulas.
fn evaluate(tag: &[u8], x: f32) -> Option<f32> {
    let short = |at| number(tag, at).map(u16::from_be_bytes);
    if tag.starts_with(b"curv") {
        let entry = |index: usize| short(index.checked_mul(2)?.checked_add(12)?).map(f32::from);
        return match u32::from_be_bytes(number(tag, 8)?) {
            0 => Some(x),
            1 => Some(x.powf(entry(0)? / 256.0)),
            count => {
                let position = x * (count - 1) as f32;
                let (low, high) = (entry(position as usize)?, entry(position as usize + 1)?);
                Some((low + (high - low) * position.fract()) / 65535.0)
            }
        };
    }
    let formula = short(8).filter(|_| tag.starts_with(b"para"))?;
    let [gamma, a, b, c, d, e, f] = std::array::from_fn(|index| fixed(tag, 12 + 4 * index));
    let power = || Some((a? * x + b?).max(0.0).powf(gamma?));
    match formula {
        0 => Some(x.powf(gamma?)),
        1 => power(),
        2 => Some(power()? + c?),
        3 if x < d? => Some(c? * x),
        3 => power(),
        4 if x < d? => Some(c? * x + f?),
        4 => Some(power()? + e?),
        _ => None,
    }
}
