//! Encodes whole images as BC1, BC2 and BC3.

use super::colors::Colors;
use crate::s3tc::encode::{self as parts, Source, interleave};
use crate::{Image, Options, SquaredError, bc4};

/// Encodes an image's colour as BC1, row by row. It ignores alpha, and no pixel is transparent.
///
/// The error of red, green and blue is never more than [`Options::max_loss`] above [`plain_error`].
pub fn encode(image: &Image<'_>, options: &Options<'_>) -> Vec<u8> {
    opaque_parts(image, options).into_iter().flat_map(u64::to_le_bytes).collect()
}

/// As [`encode`], but pixels whose alpha is under 128 are transparent, and so black.
pub fn encode_cutout(image: &Image<'_>, options: &Options<'_>) -> Vec<u8> {
    let parts = parts::encode(image, options, [255, 255, 255, 128], Colors::cutout);
    parts.into_iter().flat_map(u64::to_le_bytes).collect()
}

/// Encodes an image as BC2. Its colour is as [`encode`] gives it, and its alpha is rounded.
pub fn encode_bc2(image: &Image<'_>, options: &Options<'_>) -> Vec<u8> {
    let [columns, rows] = image.blocks();
    let alpha = (0..columns * rows).map(|at| {
        let block = image.block(at % columns, at / columns);
        block.iter().rfold(0, |part, pixel| (part << 4) | ((u64::from(pixel[3]) + 8) / 17))
    });
    interleave(&alpha.collect::<Vec<_>>(), &opaque_parts(image, options))
}

/// Encodes an image as BC3. Its colour is as [`encode`] gives it, and its alpha as [`bc4::encode`].
pub fn encode_bc3(image: &Image<'_>, options: &Options<'_>) -> Vec<u8> {
    interleave(&bc4::encode_channel(image, options, 3), &opaque_parts(image, options))
}

/// The error of [`encode`] with no optimisation. Alpha counts as exact.
pub fn plain_error(image: &Image<'_>) -> SquaredError {
    let ([columns, rows], mut sums) = (image.blocks(), [0; 4]);
    let whole = [image.width() / 4, image.height() / 4];
    let (mut last, mut errors) = (None, [0.0; 3]);
    for row in 0..rows {
        for column in 0..columns {
            let block = (column < whole[0] && row < whole[1]).then(|| image.block(column, row));
            if block.is_none() || block != last {
                let colors = Colors::opaque(image, column, row);
                (last, errors) = (block, colors.channel_errors(colors.plain()));
            }
            for (sum, error) in sums.iter_mut().zip(errors) {
                *sum += error as u64;
            }
        }
    }
    SquaredError::of_sums(sums, image.pixels().len())
}

fn opaque_parts(image: &Image<'_>, options: &Options<'_>) -> Vec<u64> {
    parts::encode(image, options, [255, 255, 255, 0], Colors::opaque)
}
