//! BC1, and BC2 and BC3, which add a block of alpha to it.

use crate::Layout;

/// How BC1 blocks split.
pub const LAYOUT: Layout = Layout::whole(8);

/// How BC2 blocks split.
pub const BC2_LAYOUT: Layout = Layout::whole(16);

/// How BC3 blocks split.
pub const BC3_LAYOUT: Layout = Layout::whole(16);

#[cfg(feature = "encode")]
pub use {encode as encode_cutout, plain::{encode_bc1 as encode, encode_bc2, encode_bc3}};

#[cfg(feature = "encode")]
pub(crate) mod plain {
    use block_compression::CompressionVariant::{self, *};
    use block_compression::encode::compress_rgba8;

    use crate::{Image, Options};

    macro_rules! encoders {
        ($($name:ident: $variant:ident),*) => {$(
            /// Encodes an image's blocks, row by row.
            pub fn $name(image: &Image<'_>, _: &Options<'_>) -> Vec<u8> {
                encode(image, $variant)
            }
        )*};
    }
    encoders!(encode_bc1: BC1, encode_bc2: BC2, encode_bc3: BC3, encode_bc4: BC4, encode_bc5: BC5);

    fn encode(image: &Image<'_>, variant: CompressionVariant) -> Vec<u8> {
        let ([columns, rows], len) = (image.blocks(), variant.blocks_byte_size(4, 4));
        let mut blocks = vec![0; columns * rows * len];
        for (i, block) in blocks.chunks_exact_mut(len).enumerate() {
            let pixels = image.block(i % columns, i / columns);
            compress_rgba8(variant, pixels.as_flattened(), block, 4, 4, 16);
        }
        blocks
    }
}
