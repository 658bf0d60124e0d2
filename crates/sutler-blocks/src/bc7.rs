//! BC7.

use crate::Layout;

/// How BC7 blocks split.
pub const LAYOUT: Layout = Layout::whole(16);

/// Encodes an image's blocks, row by row.
#[cfg(feature = "encode")]
pub fn encode(image: &crate::Image<'_>, _options: &crate::Options<'_>) -> Vec<u8> {
    let [columns, rows] = image.blocks();
    let mut blocks = vec![0; columns * rows * 16];
    for (i, block) in blocks.chunks_exact_mut(16).enumerate() {
        let pixels = image.block(i % columns, i / columns);
        let flags = ctt_bc7f::bindings::cPackBC7FlagDefault;
        ctt_bc7f::compress_blocks_into(pixels.as_flattened(), block, flags);
    }
    blocks
}
