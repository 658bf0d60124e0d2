//! Encodes whole images as BC4 and BC5.

use super::values::Values;
use crate::s3tc::encode::{self as parts, interleave};
use crate::{Image, Options};

/// Encodes an image's red as BC4, row by row. Values of 0 and 255 stay exact.
///
/// Its error is never more than [`Options::max_loss`] above what it is with no optimisation.
pub fn encode(image: &Image<'_>, options: &Options<'_>) -> Vec<u8> {
    encode_channel(image, options, 0).into_iter().flat_map(u64::to_le_bytes).collect()
}

/// Encodes an image's red and green as BC5, each as [`encode`] would.
pub fn encode_bc5(image: &Image<'_>, options: &Options<'_>) -> Vec<u8> {
    interleave(&encode_channel(image, options, 0), &encode_channel(image, options, 1))
}

pub(crate) fn encode_channel(image: &Image<'_>, options: &Options<'_>, channel: usize) -> Vec<u64> {
    let mask = (255_u32 << (8 * channel)).to_le_bytes();
    parts::encode(image, options, mask, |image, column, row| {
        Values::new(image, column, row, channel)
    })
}
