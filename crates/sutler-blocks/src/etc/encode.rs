//! Encoders that weigh each choice's error against its cost in the packed [layouts](super::layout).
//!
//! [`Options::max_loss`] has no effect on them.

mod color;
mod eac;
mod indices;
mod whole;

use std::array;

use crate::{Image, Options};
use color::ColorEncoder;
use eac::{EacEncoder, Precision};

/// Even with no optimising, the cheaper of two blocks that are as good is chosen.
const MIN_LAMBDA: f32 = 1.0 / 64.0;

/// A block's pixels in the order of its indices, which is down each column.
type Pixels = [[u8; 4]; 16];

/// Encodes red, green and blue as ETC2 RGB.
pub fn encode_rgb(image: &Image<'_>, options: &Options<'_>) -> Vec<u8> {
    let mut color = ColorEncoder::new(image.blocks()[0]);
    encode(image, options, |pixels, lambda| [color.next(pixels, lambda)])
}

/// Encodes all four channels as ETC2 RGBA. A block that is wholly opaque or clear stays exactly so.
pub fn encode_rgba(image: &Image<'_>, options: &Options<'_>) -> Vec<u8> {
    let columns = image.blocks()[0];
    let (mut alpha, mut color) =
        (EacEncoder::new(columns, 3, Precision::Byte), ColorEncoder::new(columns));
    encode(image, options, |pixels, lambda| {
        [alpha.next(pixels, lambda), color.next(pixels, lambda)]
    })
}

/// Encodes red as unsigned EAC R11.
pub fn encode_r11(image: &Image<'_>, options: &Options<'_>) -> Vec<u8> {
    let mut red = EacEncoder::new(image.blocks()[0], 0, Precision::Eleven);
    encode(image, options, |pixels, lambda| [red.next(pixels, lambda)])
}

/// Encodes red and green as unsigned EAC RG11.
pub fn encode_rg11(image: &Image<'_>, options: &Options<'_>) -> Vec<u8> {
    let [mut red, mut green] =
        [0, 1].map(|channel| EacEncoder::new(image.blocks()[0], channel, Precision::Eleven));
    encode(image, options, |pixels, lambda| [red.next(pixels, lambda), green.next(pixels, lambda)])
}

fn encode<const PARTS: usize>(
    image: &Image<'_>,
    options: &Options<'_>,
    mut parts: impl FnMut(&Pixels, f32) -> [u64; PARTS],
) -> Vec<u8> {
    let [columns, rows] = image.blocks();
    let mut blocks = Vec::with_capacity(columns * rows * PARTS * 8);
    for row in 0..rows {
        for column in 0..columns {
            let (pixels, lambda) = (image.block(column, row), options.lambda_at(column, row));
            let parts = parts(&array::from_fn(|at| pixels[transposed(at)]), lambda.max(MIN_LAMBDA));
            blocks.extend(parts.map(u64::to_be_bytes).as_flattened());
        }
    }
    blocks
}

/// From a pixel's place in rows to its place in columns, or back.
fn transposed(at: usize) -> usize {
    at % 4 * 4 + at / 4
}

/// A prior in which numbers near zero, modulo `modulus`, are the likeliest.
fn near_zero(value: u8, modulus: u16) -> f32 {
    let distance = f32::from(u16::from(value).min(modulus - u16::from(value)));
    1.0 / (1.0 + distance * distance * 32.0 / f32::from(modulus))
}
