//! Restores channels that a DDS or KTX2 file stores in another order.

use sutler_core::{Error, Pool};

use super::alpha;
use crate::{Bitmap, PixelFormat};

// These follow the indices of the four channels.
const ZERO: usize = 4;
const ONE: usize = 5;

enum Change {
    None,
    IgnoreAlpha,
    /// The index that each channel comes from.
    Reorder([usize; 4]),
}

impl Change {
    fn of(format: PixelFormat, sources: [u8; 4]) -> Self {
        let index = |source: u8| match b"rgba01".iter().position(|&own| own == source) {
            Some(3) if format.info().channels < 4 => ONE,
            Some(color @ 0..3) if color >= format.info().channels => ZERO,
            other => other.unwrap_or(ZERO),
        };
        let (wanted, unchanged) = (sources.map(index), b"rgba".map(index));
        if wanted == unchanged {
            Self::None
        } else if wanted[..3] == unchanged[..3] && wanted[3] == ONE {
            Self::IgnoreAlpha
        } else {
            Self::Reorder(wanted)
        }
    }
}

/// `sources` says where each channel comes from: `r`, `g`, `b`, `a`, `0` or `1`.
pub(super) fn swizzle(bitmap: Bitmap, sources: [u8; 4], pool: &Pool) -> Result<Bitmap, Error> {
    match Change::of(bitmap.format, sources) {
        Change::None => Ok(bitmap),
        Change::IgnoreAlpha => alpha::ignore_alpha(bitmap, pool),
        Change::Reorder(indices) => bitmap
            .map_pixels(pool, |[r, g, b, a]| indices.map(|index| [r, g, b, a, 0.0, 1.0][index])),
    }
}

/// The format that [`swizzle`] gives, or none if what it does to one level goes by the others.
pub(super) fn swizzled_format(format: PixelFormat, sources: [u8; 4]) -> Option<PixelFormat> {
    match Change::of(format, sources) {
        Change::None => Some(format),
        Change::IgnoreAlpha => alpha::format_without_alpha(format),
        Change::Reorder(_) => Some(format.info().expanded),
    }
}
