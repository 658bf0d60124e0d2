//! Shows that a row of the table is all that a format needs, with two rows that only tests have.

use sutler_core::{ErrorKind, Pool};

use super::PixelFormat::{self, Gpu6x5, Grey5x3};
use super::TABLE;
use crate::{Bitmap, Shape};

pub(super) fn grey(block: &[u8], tile: &mut [[u8; 4]]) {
    for (pixel, &value) in tile.iter_mut().zip(block) {
        *pixel = [value, value, value, 255];
    }
}

fn shade(x: u32, y: u32) -> u8 {
    (x * 7 + y * 31) as u8
}

fn shaded(width: u32, height: u32) -> Bitmap {
    let byte = |at| {
        let (block, inside, across) = (at / 15, at % 15, width.div_ceil(5));
        shade(block % across * 5 + inside % 5, block / across * 3 + inside / 5)
    };
    let blocks: Vec<_> = (0..Grey5x3.image_len(width, height) as u32).map(byte).collect();
    Bitmap::new(width, height, Grey5x3, blocks).unwrap()
}

fn shades(width: u32, height: u32) -> Vec<u8> {
    let values = (0..width * height).map(|at| shade(at % width, at / width));
    values.flat_map(|value| [value, value, value, 255]).collect()
}

#[test]
fn each_cooked_id_leads_back_to_its_format() {
    for (format, info) in TABLE {
        assert_eq!(PixelFormat::find(|other| other.cooked_id == info.cooked_id), Some(*format));
        assert!(info.expanded.pixel_codec().is_ok(), "{format}");
    }
}

#[test]
fn every_level_is_rounded_up_to_whole_blocks() {
    // 13×11, 6×5, 3×2 and 1×1.
    let levels = |lens: [usize; 4]| {
        Bitmap::from_surfaces(13, 11, Gpu6x5, Shape::Single, lens.map(|len| vec![0; len].into()))
    };
    let bitmap = levels([144, 16, 16, 16]).unwrap();
    assert!(bitmap.surfaces().map(|surface| surface.bytes_per_row()).eq([48, 16, 16, 16]));
    assert!(levels([144, 64, 16, 16]).is_err());
    assert!(Gpu6x5.is_block_aligned(12, 5) && !Gpu6x5.is_block_aligned(5, 12));
}

#[test]
fn blocks_that_overhang_the_edges_are_cropped() {
    for (width, height) in [(1, 1), (5, 3), (3, 5), (11, 7), (20, 12)] {
        let bitmap = shaded(width, height);
        assert_eq!(bitmap.to_rgba8()[..], shades(width, height));
        assert_eq!(bitmap.decompress(&Pool::new()).unwrap().pixels()[..], shades(width, height));
    }
}

#[test]
#[cfg(feature = "texture")]
fn strips_start_on_blocks_and_add_up_to_the_image() {
    let texture = crate::Texture::from(shaded(1001, 200));
    let strips: Vec<_> = (0..).map_while(|index| texture.strip(index)).collect();
    assert!(strips.iter().map(|strip| strip.rect().y).eq([0, 66, 132, 198]));
    assert!(strips.iter().flat_map(|strip| strip.to_rgba8().to_vec()).eq(shades(1001, 200)));
}

#[test]
fn a_format_with_no_decoder_is_an_error_or_a_placeholder() {
    let bitmap = Bitmap::new(7, 2, Gpu6x5, vec![0; 32]).unwrap();
    assert_eq!(bitmap.try_to_rgba8().unwrap_err().kind(), ErrorKind::Unsupported);
    assert!(bitmap.decompress(&Pool::new()).unwrap_err().message().contains("Gpu6x5"));
    assert_eq!(bitmap.to_rgba8()[..], [255, 0, 255, 255].repeat(14));
}

#[test]
#[cfg(all(feature = "dds", feature = "ktx2"))]
fn dds_and_ktx2_find_a_format_by_its_ids() {
    let decode = |magic: &[u8], fields: &[(usize, u32)], len| {
        let mut file = vec![0; len];
        file[..magic.len()].copy_from_slice(magic);
        for &(at, value) in fields {
            file[at..][..4].copy_from_slice(&value.to_le_bytes());
        }
        let bitmap = Bitmap::decode(&file.into(), "", &Pool::new()).unwrap();
        (bitmap.format(), bitmap.color_space(), bitmap.levels())
    };
    let dx10 = u32::from_le_bytes(*b"DX10");
    let dds = [(12, 11), (16, 13), (28, 2), (80, 4), (84, dx10), (128, 200)];
    assert_eq!(decode(b"DDS ", &dds, 148 + 160), (Gpu6x5, Some(crate::ColorSpace::Linear), 2));
    let ktx2 = [(12, 901), (20, 6), (24, 4), (36, 1), (80, 104), (88, 60)];
    let magic = b"\xabKTX 20\xbb\r\n\x1a\n";
    assert_eq!(decode(magic, &ktx2, 104 + 60), (Grey5x3, Some(crate::ColorSpace::Srgb), 1));
}
