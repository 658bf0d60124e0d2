//! Encoders that are quick enough for a load, which uses them to give a texture's layers one format.
//!
//! They search for nothing. A block's colours are put on one line, and its alpha on another if it
//! has any. That is close for an image that a format of fewer bits has held well.

mod astc;
mod bc7;
mod line;

pub use bc7::bc7_from_bc1;

use crate::Image;

/// Encodes an image as BC7, row by row. An opaque block stays exactly so.
pub fn bc7(image: &Image<'_>) -> Vec<u8> {
    encode(image, bc7::block)
}

/// Encodes an image as ASTC in blocks of 4×4, row by row. An opaque block stays exactly so.
pub fn astc(image: &Image<'_>) -> Vec<u8> {
    encode(image, astc::block)
}

/// Gives blocks of ETC2's colour an opaque alpha, which changes no pixel.
pub fn etc2_rgba_from_rgb(blocks: &[u8]) -> Vec<u8> {
    // A base of 255, to which each pixel adds a positive number that is then clamped away.
    const OPAQUE: [u8; 8] = [255, 0x10, 255, 255, 255, 255, 255, 255];
    blocks.as_chunks().0.iter().flat_map(|&color| [OPAQUE, color]).flatten().collect()
}

fn encode(image: &Image<'_>, encode_block: impl Fn(&[[u8; 4]; 16]) -> u128) -> Vec<u8> {
    let [columns, rows] = image.blocks();
    let blocks = (0..columns * rows).map(|at| image.block(at % columns, at / columns));
    blocks.flat_map(|pixels| encode_block(&pixels).to_le_bytes()).collect()
}
