//! Restores channels that a DDS or KTX2 file stores in another order.

use sutler_core::{Error, Pool};

use super::alpha;
use crate::Bitmap;

/// `sources` says where each channel comes from: `r`, `g`, `b`, `a`, `0` or `1`.
pub(super) fn swizzle(bitmap: Bitmap, sources: [u8; 4], pool: &Pool) -> Result<Bitmap, Error> {
    const ZERO: usize = 4;
    const ONE: usize = 5;
    let index = |source: u8| match b"rgba01".iter().position(|&own| own == source) {
        Some(3) if bitmap.format.info().channels < 4 => ONE,
        Some(color @ 0..3) if color >= bitmap.format.info().channels => ZERO,
        other => other.unwrap_or(ZERO),
    };
    let (wanted, unchanged) = (sources.map(index), b"rgba".map(index));
    if wanted == unchanged {
        Ok(bitmap)
    } else if wanted[..3] == unchanged[..3] && wanted[3] == ONE {
        alpha::ignore_alpha(bitmap, pool)
    } else {
        bitmap.map_pixels(pool, |[r, g, b, a]| wanted.map(|index| [r, g, b, a, 0.0, 1.0][index]))
    }
}
