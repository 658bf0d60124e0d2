//! Encodes with etcpak, and decodes for measuring.

use ctt_etcpak::{Surface, decode, eac_r, eac_rg, etc2_rgb, etc2_rgba};

use crate::{Image, Options};

/// Encodes red, green and blue as ETC2 RGB.
pub fn encode_rgb(image: &Image<'_>, _: &Options<'_>) -> Vec<u8> {
    encode(image, |surface| etc2_rgb::compress_blocks(surface, false))
}

/// Encodes all four channels as ETC2 RGBA.
pub fn encode_rgba(image: &Image<'_>, _: &Options<'_>) -> Vec<u8> {
    encode(image, |surface| etc2_rgba::compress_blocks(surface, false))
}

/// Encodes red as unsigned EAC R11.
pub fn encode_r11(image: &Image<'_>, _: &Options<'_>) -> Vec<u8> {
    encode(image, eac_r::compress_blocks)
}

/// Encodes red and green as unsigned EAC RG11.
pub fn encode_rg11(image: &Image<'_>, _: &Options<'_>) -> Vec<u8> {
    encode(image, eac_rg::compress_blocks)
}

/// Decodes ETC2 RGB. It panics if there are too few blocks.
pub fn decode_rgb(blocks: &[u8], width: usize, height: usize) -> Vec<[u8; 4]> {
    cropped(width, height, |width, height| decode::decode_rgb(blocks, width, height))
}

/// Decodes ETC2 RGBA. It panics if there are too few blocks.
pub fn decode_rgba(blocks: &[u8], width: usize, height: usize) -> Vec<[u8; 4]> {
    cropped(width, height, |width, height| decode::decode_rgba(blocks, width, height))
}

/// Decodes unsigned EAC R11 to red. It panics if there are too few blocks.
pub fn decode_r11(blocks: &[u8], width: usize, height: usize) -> Vec<[u8; 4]> {
    cropped(width, height, |width, height| decode::decode_r(blocks, width, height, false))
}

/// Decodes unsigned EAC RG11 to red and green. It panics if there are too few blocks.
pub fn decode_rg11(blocks: &[u8], width: usize, height: usize) -> Vec<[u8; 4]> {
    cropped(width, height, |width, height| decode::decode_rg(blocks, width, height, false))
}

/// etcpak reads whole blocks of BGRA, so it is given one padded row of blocks at a time.
fn encode(image: &Image<'_>, compress: impl Fn(&Surface<'_>) -> Vec<u8>) -> Vec<u8> {
    let [columns, rows] = image.blocks();
    let (mut blocks, mut strip) = (Vec::new(), vec![[0; 4]; columns * 16]);
    for row in 0..rows {
        for column in 0..columns {
            for (i, [r, g, b, a]) in image.block(column, row).into_iter().enumerate() {
                strip[(i / 4 * columns + column) * 4 + i % 4] = [b, g, r, a];
            }
        }
        blocks.extend(compress(&Surface::new(strip.as_flattened(), columns as u32 * 4, 4)));
    }
    blocks
}

/// Decodes whole blocks, and drops what lies past the image's edges.
fn cropped(width: usize, height: usize, decode: impl Fn(u32, u32) -> Vec<u8>) -> Vec<[u8; 4]> {
    let stride = width.next_multiple_of(4);
    let bytes = decode(stride as u32, height.next_multiple_of(4) as u32);
    let rows = bytes.as_chunks().0.chunks(stride).take(height);
    rows.flat_map(|row| &row[..width]).copied().collect()
}
