//! DDS, and the block formats.

use sutler::{Bitmap, Buffer, ColorSpace, ErrorKind, PixelFormat, Pool, Shape};

use crate::containers::{dds, dx10, four_cc, set};
use crate::notes::{SILENT, notes};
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
fn partial_cubes_and_unknown_formats_are_unsupported() {
    let mut file = dds(1, 1, 1, &BGR, &noise(18));
    set(&mut file, 112, 0x600);
    assert_refused(&file, ErrorKind::Unsupported, "six faces");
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

fn with_alpha_mode(mut file: Vec<u8>, mode: u32) -> Vec<u8> {
    set(&mut file, 144, mode);
    file
}

/// A BC3 block of one colour, given in 5:6:5 bits, and one alpha.
fn flat_bc3(color: u16, alpha: u8) -> Vec<u8> {
    [&[alpha; 2][..], &[0; 6], &color.to_le_bytes(), &[0; 6]].concat()
}

#[test]
fn other_codes_name_the_same_blocks() {
    let cases = [
        (b"A2XY", PixelFormat::Bc5),
        (b"BC6H", PixelFormat::Bc6h),
        (b"BC7L", PixelFormat::Bc7),
        (b"BC7\0", PixelFormat::Bc7),
    ];
    for (code, format) in cases {
        let file = dds(4, 4, 1, &four_cc(code), &noise(16));
        assert_eq!((decode(&file).unwrap().format(), notes(&file)), (format, SILENT));
    }
}

#[test]
fn direct3d_9_numbers_name_uncompressed_formats() {
    let cases: [(u32, &[u8], [u8; 4]); 8] = [
        (20, &[1, 2, 3], [3, 2, 1, 255]),
        (21, &[1, 2, 3, 4], [3, 2, 1, 4]),
        (23, &[0, 0xf8], RED),
        (28, &[9], [0, 0, 0, 9]),
        (33, &[1, 2, 3, 4], [1, 2, 3, 255]),
        (35, &[0xff, 3, 0, 0xc0], BLUE),
        (51, &[7, 9], [7, 7, 7, 9]),
        (81, &[7, 7], [7, 7, 7, 255]),
    ];
    for (number, data, rgba) in cases {
        assert_eq!(pixels(&dds(1, 1, 1, &[4, number], data)), [rgba], "format {number}");
    }
}

#[test]
fn a_header_at_fault_is_read_as_it_was_meant_and_reported() {
    let red_in_low_bits = (0x3ff_u32 | 3 << 30).to_le_bytes();
    let cases: [(&[u32], &[u8], [u8; 4]); 6] = [
        (&[0x41, 0, 16, 0xff, 0, 0, 0xff00], &[7, 9], [7, 7, 7, 9]),
        (&[0x2_0001, 0, 8, 0xff, 0, 0, 0xff00], &[7, 9], [7, 7, 7, 9]),
        (&[0x40, 0, 0, 0xff_0000, 0xff00, 0xff], &[1, 2, 3], [3, 2, 1, 255]),
        (&[0x44, 0, 24, 0xff_0000, 0xff00, 0xff], &[1, 2, 3], [3, 2, 1, 255]),
        (&[0, u32::from_le_bytes(*b"DXT5")], &flat_bc3(0xf800, 255), RED),
        (&[0x41, 0, 32, 0x3ff0_0000, 0xf_fc00, 0x3ff, 0xc000_0000], &red_in_low_bits, RED),
    ];
    for (format, data, rgba) in cases {
        let file = dds(1, 1, 1, format, data);
        assert_eq!(pixels(&file), [rgba], "{format:x?}");
        assert_eq!(notes(&file).1, [ErrorKind::Invalid], "{format:x?}");
    }
    assert_eq!(notes(&dds(4, 4, 3, &four_cc(b"DXT1"), &noise(8))).1, [ErrorKind::Invalid]);
}

#[test]
fn alpha_alone_needs_no_bit_count() {
    let file = dds(1, 1, 1, &[2, 0, 0, 0, 0, 0, 0xff], &[9]);
    assert_eq!((pixels(&file), notes(&file)), (vec![[0, 0, 0, 9]], SILENT));
}

#[test]
fn signed_channels_have_zero_in_the_middle_and_are_linear() {
    let cases = [
        (dds(1, 1, 1, &[0x8_0000, 0, 16, 0xff, 0xff00], &[0x7f, 0x80]), [255, 0, 0, 255]),
        (
            dds(1, 1, 1, &[0x4_0000, 0, 32, 0xff, 0xff00, 0xff_0000], &[0, 1, 9, 0]),
            [128, 129, 9, 255],
        ),
        (dds(1, 1, 1, &[4, 110], &[0, 0, 0xff, 0x7f, 0, 0x80, 0, 0]), [128, 255, 0, 128]),
        (dx10(1, 1, 31, 1, false, &[0, 1, 0xff, 0x7f]), [128, 129, 127, 255]),
    ];
    for (file, rgba) in cases {
        assert_eq!(pixels(&file), [rgba]);
        assert_eq!(decode(&file).unwrap().color_space(), Some(ColorSpace::Linear));
    }
}

#[test]
fn a_palette_comes_before_the_pixels() {
    let mut palette = [[0; 4]; 256];
    (palette[1], palette[200]) = ([255, 0, 0, 0], [0, 0, 255, 0]);
    let file =
        |format: &[u32], data| dds(2, 1, 1, format, &[palette.as_flattened(), data].concat());
    assert_eq!(pixels(&file(&[0x20, 0, 8], &[200, 1])), [BLUE, RED]);
    assert_eq!(pixels(&file(&[0x21, 0, 16], &[200, 9, 1, 255])), [[0, 0, 255, 9], RED]);
}

#[test]
fn swizzled_blocks_get_their_channels_back() {
    let block = flat_bc3(0x07e0, 77);
    assert_eq!(pixels(&dds(1, 1, 1, &four_cc(b"RXGB"), &block)), [[77, 255, 0, 255]]);
    let [flags, code] = four_cc(b"DXT5");
    for (swizzle, rgba) in [(b"RBxG", [0, 77, 255, 255]), (b"RGxB", [0, 255, 77, 255])] {
        let format = [flags, code, u32::from_le_bytes(*swizzle)];
        assert_eq!(pixels(&dds(1, 1, 1, &format, &block)), [rgba]);
    }
}

#[test]
fn gimps_encodings_become_colour() {
    let dot = |code: &[u8; 4], rgba: [u8; 4]| {
        let mut file = dds(1, 1, 1, &[0x41, 0, 32, 0xff, 0xff00, 0xff_0000, 0xff00_0000], &rgba);
        file[32..48].copy_from_slice(&[&b"GIMP-DDS\0\0\0\0"[..], code].concat());
        pixels(&file)[0]
    };
    assert_eq!(dot(b"YCG1", [168, 108, 9, 100]), [160, 80, 80, 9]);
    assert_eq!(dot(b"YCG2", [168, 108, 8, 100]), [130, 90, 90, 255]);
    assert_eq!(dot(b"AEXP", [255, 51, 0, 100]), [100, 20, 0, 255]);
}

#[test]
fn premultiplied_alpha_becomes_straight() {
    let rgba = |format, pixel: [u8; 4]| with_alpha_mode(dx10(1, 1, format, 1, false, &pixel), 2);
    assert_eq!(pixels(&rgba(28, [51, 20, 0, 51])), [[255, 100, 0, 51]]);
    // In sRGB, multiplied as bytes and as light.
    assert_eq!(pixels(&rgba(29, [51, 20, 0, 51])), [[255, 100, 0, 51]]);
    assert_eq!(pixels(&rgba(29, [188, 0, 0, 128])), [[255, 0, 0, 128]]);
    assert_eq!(
        pixels(&dds(1, 1, 1, &four_cc(b"DXT4"), &flat_bc3(0x8000, 132))),
        [[255, 0, 0, 132]]
    );
    let kept = [[51, 20, 0, 51], [200, 20, 0, 51]].map(|pixel| notes(&rgba(28, pixel)).0);
    assert_eq!(kept, [false, true], "only a glow is lost");
}

#[test]
fn an_opaque_alpha_mode_removes_alpha_and_keeps_the_blocks() {
    for (format, len) in
        [(28, 4 << 12), (11, 8 << 12), (71, 2048), (74, 4096), (77, 4096), (98, 4096)]
    {
        let mut data = noise(len);
        if format == 98 {
            // Every mode of BC7 in turn.
            for (block, mode) in data.chunks_mut(16).zip((0..8).cycle()) {
                block[0] = (block[0] | 1) << mode;
            }
        }
        let plain = dx10(64, 1, format, 1, false, &data);
        let opaque = with_alpha_mode(plain.clone(), 3);
        let is_compressed = |file| decode(file).unwrap().format().is_compressed();
        assert_eq!(is_compressed(&opaque), is_compressed(&plain));
        // BC7's channels share their lowest bits.
        let tolerance = if format == 98 { 5 } else { 0 };
        for (found, before) in pixels(&opaque).into_iter().zip(pixels(&plain)) {
            let wanted = [before[0], before[1], before[2], 255];
            let is_close = found.iter().zip(wanted).all(|(a, b)| a.abs_diff(b) <= tolerance);
            assert!(is_close, "format {format}: {found:?} for {wanted:?}");
        }
    }
}

#[test]
fn blocks_that_are_opaque_already_are_not_copied() {
    let bc7 = [0xc0, 0xff, 0xff, 0xff, 0xff, 0xff, 0xff, 0xff, 1, 0, 0, 0, 0, 0, 0, 0];
    for (format, block, own) in
        [(71, &[9, 0, 0, 0, 255, 0, 0, 0][..], PixelFormat::Bc1), (98, &bc7, PixelFormat::Bc7)]
    {
        let file = Buffer::from(with_alpha_mode(dx10(4, 1, format, 1, false, block), 3));
        let bitmap = Bitmap::decode(&file, "", &Pool::new()).unwrap();
        assert_eq!((bitmap.format(), bitmap.pixels().as_ptr()), (own, file[148..].as_ptr()));
    }
}
