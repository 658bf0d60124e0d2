//! Decompresses the BC1 to BC7 block formats, to RGBA8 or to floats.

use crate::PixelFormat::{self, *};
use crate::pixel_format::texel::{self, Texel};

/// Fills `rgba`, whose rows are `width` pixels long. Blocks that overhang its edges are cropped.
pub(crate) fn decompress(format: PixelFormat, blocks: &[u8], width: usize, rgba: &mut [u8]) {
    let block_rows = blocks.chunks_exact(width.div_ceil(4) * format.block_len());
    for (blocks, rows) in block_rows.zip(rgba.chunks_mut(width * 16)) {
        for (column, block) in blocks.chunks_exact(format.block_len()).enumerate() {
            let tile = decompress_block(format, block);
            let len = (width - column * 4).min(4) * 4;
            for (row, tile_row) in rows.chunks_exact_mut(width * 4).zip(tile.chunks_exact(4)) {
                row[column * 16..][..len].copy_from_slice(&tile_row.as_flattened()[..len]);
            }
        }
    }
}

fn decompress_block(format: PixelFormat, block: &[u8]) -> [[u8; 4]; 16] {
    let mut tile = [[0, 0, 0, 255]; 16];
    match format {
        Bc1 => bcdec_rs::bc1(block, tile.as_flattened_mut(), 16),
        Bc1Opaque => {
            bcdec_rs::bc1(block, tile.as_flattened_mut(), 16);
            tile.iter_mut().for_each(|pixel| pixel[3] = 255);
        }
        Bc2 => bcdec_rs::bc2(block, tile.as_flattened_mut(), 16),
        Bc3 => bcdec_rs::bc3(block, tile.as_flattened_mut(), 16),
        Bc7 => bcdec_rs::bc7(block, tile.as_flattened_mut(), 16),
        Bc4Signed | Bc5Signed => {
            let channels = format.channels();
            for (pixel, texel) in tile.iter_mut().zip(read_block(format, block)) {
                for (byte, value) in pixel.iter_mut().zip(texel).take(channels) {
                    *byte = texel::to_byte(value * 0.5 + 0.5);
                }
            }
        }
        Bc4 | Bc5 | Bc6h | Bc6hSigned => {
            tile = read_block(format, block).map(|texel| texel.map(texel::to_byte));
        }
        _ => unreachable!("{format} is not compressed"),
    }
    tile
}

/// The pixels of one block, in rows, as a GPU samples them.
pub(crate) fn read_block(format: PixelFormat, block: &[u8]) -> [Texel; 16] {
    let mut tile = [[0.0, 0.0, 0.0, 1.0]; 16];
    match format {
        // A BC5 block is two BC4 blocks.
        Bc4 | Bc4Signed | Bc5 | Bc5Signed => {
            for (channel, block) in block.chunks_exact(8).enumerate() {
                let mut values = [0.0; 16];
                bcdec_rs::bc4_float(block, &mut values, 4, matches!(format, Bc4Signed | Bc5Signed));
                for (texel, value) in tile.iter_mut().zip(values) {
                    texel[channel] = value;
                }
            }
        }
        Bc6h | Bc6hSigned => {
            let mut colors = [[0.0; 3]; 16];
            bcdec_rs::bc6h_float(block, colors.as_flattened_mut(), 12, format == Bc6hSigned);
            tile = colors.map(|[red, green, blue]| [red, green, blue, 1.0]);
        }
        _ => texel::read(Rgba8, decompress_block(format, block).as_flattened(), &mut tile),
    }
    tile
}
