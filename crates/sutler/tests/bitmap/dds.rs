//! DDS, and the block formats.

use sutler::{Bitmap, Buffer, ColorSpace, ErrorKind, PixelFormat, Pool, Shape};

use crate::containers::{dds, dx10, four_cc, set};
use crate::{BLUE, RED, assert_refused, decode, noise, pixels};

const BGR: [u32; 6] = [0x40, 0, 24, 0xff_0000, 0xff00, 0xff];

pub(crate) fn sample() -> Vec<u8> {
    dx10(4, 2, 99, 2, false, &noise(64))
}

#[test]
fn blocks_are_kept_without_a_copy_at_any_size() {
    let file = Buffer::from(dds(10, 5, 4, &four_cc(b"DXT5"), &noise(160)));
    let bitmap = Bitmap::decode(&file, "", &Pool::new()).unwrap();
    let levels: Vec<_> = bitmap
        .surfaces()
        .map(|s| (s.width(), s.height(), s.bytes_per_row(), s.pixels().len()))
        .collect();
    assert_eq!(levels, [(10, 5, 48, 96), (5, 2, 32, 32), (2, 1, 16, 16), (1, 1, 16, 16)]);
    assert_eq!((bitmap.format(), bitmap.color_space()), (PixelFormat::Bc3, None));
    assert_eq!(bitmap.pixels().as_ptr(), file[128..].as_ptr());
}

#[test]
fn blocks_decompress_and_are_cropped_to_the_image() {
    let (red, blue) = ([0, 0xf8, 0, 0, 0, 0, 0, 0], [0x1f, 0, 0, 0, 0, 0, 0, 0]);
    assert_eq!(
        pixels(&dds(5, 2, 1, &four_cc(b"DXT1"), &[red, blue].concat())),
        [RED, RED, RED, RED, BLUE].repeat(2)
    );
    let flat = |value| [value, 0, 0, 0, 0, 0, 0, 0];
    let dot =
        |code, blocks: &[[u8; 8]]| pixels(&dds(1, 1, 1, &four_cc(code), blocks.as_flattened()))[0];
    assert_eq!(dot(b"DXT3", &[flat(8), red]), [255, 0, 0, 136]);
    assert_eq!(dot(b"DXT5", &[flat(77), red]), [255, 0, 0, 77]);
    assert_eq!(dot(b"ATI1", &[flat(77)]), [77, 0, 0, 255]);
    assert_eq!(dot(b"ATI2", &[flat(77), flat(99)]), [77, 99, 0, 255]);
    assert_eq!(dot(b"BC5S", &[flat(127), flat(0x81)]), RED);
}

#[test]
fn any_bytes_decompress_in_every_block_format() {
    for format in [71, 74, 77, 80, 81, 83, 84, 95, 96, 98] {
        assert_eq!(pixels(&dx10(128, 1, format, 1, false, &noise(128 * 128))).len(), 128 * 128);
    }
}

#[test]
fn masked_pixels_become_rgba() {
    let dot = |format: &[u32], data: &[u8]| pixels(&dds(1, 1, 0, format, data))[0];
    assert_eq!(dot(&BGR, &[1, 2, 3]), [3, 2, 1, 255]);
    assert_eq!(dot(&[0x41, 0, 16, 0xf00, 0xf0, 0xf, 0xf000], &[0x21, 0x43]), [51, 34, 17, 68]);
    assert_eq!(
        dot(&[0x40, 0, 32, 0xff, 0xff00, 0xff_0000, 0xff00_0000], &[1, 2, 3, 0]),
        [1, 2, 3, 255]
    );
    assert_eq!(dot(&[0x2_0001, 0, 16, 0xff, 0, 0, 0xff00], &[7, 9]), [7, 7, 7, 9]);
    assert_eq!(dot(&[0x2_0001, 0, 16, 0xff00_0000, 0, 0, 0xff00_0000], &[7, 9]), [7, 7, 7, 9]);
    assert_eq!(dot(&[0x2, 0, 8, 0, 0, 0, 0xff], &[9]), [0, 0, 0, 9]);
}

#[test]
fn deep_pixels_keep_their_precision() {
    let ten_bits =
        decode(&dx10(1, 1, 24, 1, false, &(1_u32 | 1023 << 10 | 3 << 30).to_le_bytes())).unwrap();
    assert_eq!(
        ten_bits.pixels()[..],
        *[64_u16, 65535, 0, 65535].map(u16::to_le_bytes).as_flattened()
    );
    let floats = [7.5_f32, 0.2, -1.0, 1.0].map(f32::to_le_bytes);
    let widened = decode(&dx10(1, 1, 6, 1, false, floats[..3].as_flattened())).unwrap();
    assert_eq!(
        (widened.format(), &widened.pixels()[..]),
        (PixelFormat::Rgba32Float, floats.as_flattened())
    );
    assert_eq!(widened.to_rgba8()[..], [255, 51, 0, 255]);
}

#[test]
fn rows_padded_to_four_bytes_are_recognised_by_their_pitch() {
    let mut file = dds(1, 2, 1, &BGR, &[0, 0, 255, 99, 255, 0, 0, 99]);
    set(&mut file, 20, 4);
    assert_eq!(pixels(&file), [RED, BLUE]);
}

#[test]
fn layers_and_the_declared_colour_space_are_kept() {
    let bitmap = decode(&sample()).unwrap();
    assert_eq!(
        (bitmap.shape(), bitmap.levels(), bitmap.color_space()),
        (Shape::Array(2), 2, Some(ColorSpace::Srgb))
    );
    assert_eq!(bitmap.surface(0, 1).unwrap().pixels()[..], noise(64)[32..48]);
    let mut cube = dds(1, 1, 1, &BGR, &noise(18));
    set(&mut cube, 112, 0xfe00);
    assert_eq!(decode(&cube).unwrap().shape(), Shape::Cube);
}

#[test]
fn common_miscounts_are_mended() {
    let shape =
        |count, cube, len| decode(&dx10(1, 1, 28, count, cube, &noise(len))).unwrap().shape();
    assert_eq!(
        [shape(0, false, 4), shape(6, true, 24), shape(6, true, 144)],
        [Shape::Single, Shape::Cube, Shape::CubeArray(6)]
    );
    let levels = |claimed, len| {
        decode(&dds(4, 4, claimed, &four_cc(b"DXT1"), &noise(len))).unwrap().levels()
    };
    assert_eq!([levels(0, 8), levels(3, 8), levels(5, 40), levels(99, 24)], [1, 1, 3, 3]);
}

#[test]
fn volumes_partial_cubes_and_unknown_formats_are_unsupported() {
    for (capabilities, words) in [(0x20_0000, "volume"), (0x600, "six faces")] {
        let mut file = dds(1, 1, 1, &BGR, &noise(18));
        set(&mut file, 24, 2);
        set(&mut file, 112, capabilities);
        assert_refused(&file, ErrorKind::Unsupported, words);
    }
    assert_refused(&dds(1, 1, 1, &four_cc(b"UYVY"), &[0; 4]), ErrorKind::Unsupported, "UYVY");
}

#[test]
fn an_absurd_size_is_refused() {
    assert_refused(&dx10(u32::MAX, 32, 2, u32::MAX, true, &[]), ErrorKind::TooLarge, "limit");
    assert_refused(&dx10(4000, 1, 87, 1, false, &[0; 9]), ErrorKind::Invalid, "that it claims");
}

#[test]
fn padded_rows_that_are_cut_are_not_taken_for_tight_ones() {
    let file = |len| {
        let mut file = dds(1, 8, 1, &BGR, &noise(len));
        set(&mut file, 20, 4);
        file
    };
    assert_eq!(pixels(&file(24)), pixels(&dds(1, 8, 1, &BGR, &noise(24))));
    assert_refused(&file(28), ErrorKind::Invalid, "cut short");
}
