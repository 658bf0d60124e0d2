//! BC6H, for colour of high dynamic range.

#[cfg(feature = "encode")]
pub use half::f16;

use crate::Layout;

/// How BC6H blocks split.
pub const LAYOUT: Layout = Layout::whole(16);

/// Encodes an image's unsigned blocks, row by row. Alpha is dropped. What is negative or not a
/// number becomes 0, and infinity the largest number. There is no rate-distortion optimisation.
#[cfg(feature = "encode")]
pub fn encode(image: &crate::Image<'_, [f16; 4]>, _options: &crate::Options<'_>) -> Vec<u8> {
    use block_compression::encode::compress_rgba16;
    use block_compression::{BC6HSettings, CompressionVariant};

    let in_range = |value: f16| if value > f16::ZERO { value.min(f16::MAX) } else { f16::ZERO };
    let variant = CompressionVariant::BC6H(BC6HSettings::fast());
    let [columns, rows] = image.blocks();
    let mut blocks = vec![0; columns * rows * 16];
    for (i, block) in blocks.chunks_exact_mut(16).enumerate() {
        let pixels = image.block(i % columns, i / columns).map(|pixel| pixel.map(in_range));
        compress_rgba16(variant, pixels.as_flattened(), block, 4, 4, 4 * 4);
    }
    blocks
}
