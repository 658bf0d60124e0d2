//! Encodes an image block by block, and decodes it for measuring.

use super::astcenc::{Astcenc, Purpose};
use crate::{Image, Options};

/// What an image holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Content {
    /// Colour, for an sRGB format.
    Srgb,
    /// Any other four channels. One channel takes least room as opaque grey.
    Linear,
    /// The x and y of normals, in red and green. They are stored as luminance and alpha, so a
    /// shader reads green and alpha.
    Normal,
}

/// Encodes an image as rows of blocks, each `block` pixels across and down.
///
/// # Panics
///
/// If ASTC has no such block size.
pub fn encode(image: &Image<'_>, block: [usize; 2], content: Content, _: &Options<'_>) -> Vec<u8> {
    let mut pixels = image.pixels().to_vec();
    if content == Content::Normal {
        for pixel in &mut pixels {
            *pixel = [pixel[0], pixel[0], pixel[0], pixel[1]];
        }
    }
    let (width, height) = (image.width(), image.height());
    let mut blocks = vec![0; width.div_ceil(block[0]) * height.div_ceil(block[1]) * 16];
    Astcenc::new(block, content, Purpose::Encode).encode(&mut pixels, width, &mut blocks);
    blocks
}

/// Decodes blocks to the channels that [`encode`] was given. A normal's blue is 0, and its alpha 255.
///
/// # Panics
///
/// If ASTC has no such block size, a side is 0, or there are too few blocks.
pub fn decode(
    blocks: &[u8],
    width: usize,
    height: usize,
    block: [usize; 2],
    content: Content,
) -> Vec<[u8; 4]> {
    let mut pixels = vec![[0; 4]; width * height];
    Astcenc::new(block, content, Purpose::Decode).decode(blocks, width, &mut pixels);
    if content == Content::Normal {
        for pixel in &mut pixels {
            *pixel = [pixel[1], pixel[3], 0, 255];
        }
    }
    pixels
}
