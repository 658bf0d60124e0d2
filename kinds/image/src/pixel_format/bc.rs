//! Decodes one block of BC1 to BC7, with `bcdec_rs`.

use super::texel::Texel;

/// The width and height of a block in all of these formats.
const SIDE: usize = 4;

pub(super) fn bc1(block: &[u8], tile: &mut [[u8; 4]]) {
    bcdec_rs::bc1(block, tile.as_flattened_mut(), SIDE * 4);
}

pub(super) fn bc1_opaque(block: &[u8], tile: &mut [[u8; 4]]) {
    bc1(block, tile);
    for pixel in tile {
        pixel[3] = 255;
    }
}

pub(super) fn bc2(block: &[u8], tile: &mut [[u8; 4]]) {
    bcdec_rs::bc2(block, tile.as_flattened_mut(), SIDE * 4);
}

pub(super) fn bc3(block: &[u8], tile: &mut [[u8; 4]]) {
    bcdec_rs::bc3(block, tile.as_flattened_mut(), SIDE * 4);
}

/// A BC5 block is two BC4 blocks.
pub(super) fn bc4_5<const IS_SIGNED: bool>(block: &[u8], tile: &mut [Texel]) {
    tile.fill([0.0, 0.0, 0.0, 1.0]);
    for (channel, block) in block.chunks_exact(8).enumerate() {
        let mut values = [0.0; SIDE * SIDE];
        bcdec_rs::bc4_float(block, &mut values, SIDE, IS_SIGNED);
        for (texel, value) in tile.iter_mut().zip(values) {
            texel[channel] = value;
        }
    }
}

pub(super) fn bc6h<const IS_SIGNED: bool>(block: &[u8], tile: &mut [Texel]) {
    let mut colors = [[0.0; 3]; SIDE * SIDE];
    bcdec_rs::bc6h_float(block, colors.as_flattened_mut(), SIDE * 3, IS_SIGNED);
    tile.copy_from_slice(&colors.map(|[red, green, blue]| [red, green, blue, 1.0]));
}

pub(super) fn bc7(block: &[u8], tile: &mut [[u8; 4]]) {
    bcdec_rs::bc7(block, tile.as_flattened_mut(), SIDE * 4);
}
