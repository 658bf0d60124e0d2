//! KTX2.

use sutler::{ColorSpace, ErrorKind, PixelFormat, Shape};

use crate::containers::{ktx2, set, with_descriptor, with_keys};
use crate::notes::{SILENT, notes};
use crate::{BLACK, RED, assert_refused, decode, noise, pixels};

pub(crate) fn sample(scheme: u32) -> Vec<u8> {
    ktx2(43, 2, 2, 6, scheme, &[&noise(12 * 16), &noise(12 * 4)])
}

#[test]
fn levels_layers_and_faces_are_found_under_every_supercompression() {
    for scheme in [0, 2, 3] {
        let bitmap = decode(&sample(scheme)).unwrap();
        assert_eq!(
            (bitmap.shape(), bitmap.levels(), bitmap.color_space()),
            (Shape::CubeArray(2), 2, Some(ColorSpace::Srgb))
        );
        assert_eq!(bitmap.surface(0, 7).unwrap().pixels()[..], noise(12 * 16)[7 * 16..8 * 16]);
        assert_eq!(bitmap.surface(1, 11).unwrap().pixels()[..], noise(12 * 4)[44..]);
    }
}

#[test]
fn eight_bit_formats_become_rgba() {
    for (format, data, rgba) in [
        (9, &[1][..], [1, 0, 0, 255]),
        (23, &[1, 2, 3], [1, 2, 3, 255]),
        (44, &[1, 2, 3, 4], [3, 2, 1, 4]),
    ] {
        let bitmap = decode(&ktx2(format, 1, 0, 1, 0, &[data])).unwrap();
        assert_eq!(
            (&bitmap.pixels()[..], bitmap.color_space()),
            (&rgba[..], Some(ColorSpace::Linear))
        );
    }
}

#[test]
fn bc1_is_transparent_only_in_its_rgba_format() {
    let block = [0, 0, 0, 0, 255, 255, 255, 255];
    assert_eq!(pixels(&ktx2(131, 1, 0, 1, 0, &[&block])), [BLACK]);
    assert_eq!(pixels(&ktx2(133, 1, 0, 1, 0, &[&block])), [[0; 4]]);
}

#[test]
fn a_level_count_of_zero_means_one() {
    let mut file = ktx2(37, 2, 0, 1, 0, &[&noise(16)]);
    set(&mut file, 40, 0);
    assert_eq!(pixels(&file).as_flattened(), noise(16));
}

#[test]
fn damage_to_supercompressed_pixels_is_noticed() {
    for scheme in [2, 3] {
        let mut file = sample(scheme);
        let at = file.len() - 20;
        file[at] ^= 1;
        assert_refused(&file, ErrorKind::Invalid, "compressed pixels");
    }
}

#[test]
fn the_formats_of_phones_are_kept_as_blocks_and_can_be_decoded() {
    let teal = [0, 128, 128, 255];
    // One colour, as an ASTC block that covers no extent, and in ETC2's differential mode.
    let astc = (0xffff_8000_8000_0000_ffff_ffff_ffff_fdfc_u128).to_le_bytes();
    let etc2 = [0, 0x80, 0x80, 2, 0xff, 0xff, 0, 0];
    for (id, format, block, color) in [
        (157, PixelFormat::Astc4x4, &astc[..], teal),
        (182, PixelFormat::Astc12x10, &astc, teal),
        (166, PixelFormat::Astc6x6, &[0; 16], [255, 0, 255, 255]),
        (148, PixelFormat::Etc2Rgb, &etc2, [0, 130, 130, 255]),
        (153, PixelFormat::EacR11, &[77, 0, 0, 0, 0, 0, 0, 0], [77, 0, 0, 255]),
        (154, PixelFormat::EacR11Signed, &[0x80, 0, 0, 0, 0, 0, 0, 0], [0, 0, 0, 255]),
    ] {
        let file = ktx2(id, 3, 0, 1, 0, &[block]);
        let bitmap = decode(&file).unwrap();
        assert_eq!((bitmap.format(), &bitmap.pixels()[..]), (format, block));
        assert_eq!(pixels(&file), [color; 9], "{format}");
    }
}

#[test]
fn an_absurd_size_is_refused() {
    assert_refused(&ktx2(109, u32::MAX, 9, 6, 2, &[&[0; 4]]), ErrorKind::TooLarge, "limit");
    assert_refused(&ktx2(37, 1, u32::MAX, 1, 2, &[&[0; 4]]), ErrorKind::Invalid, "layers");
    for scheme in [0, 2, 3] {
        assert_refused(
            &ktx2(37, 4000, 0, 1, scheme, &[&[0; 4]]),
            ErrorKind::Invalid,
            "that it claims",
        );
    }
}

#[test]
fn each_zstd_frame_is_checked_and_none_may_give_more_than_its_level() {
    let pixels = noise(16);
    let with = |stored: &[u8]| {
        let mut file = ktx2(43, 2, 0, 1, 0, &[stored]);
        [(44, 2), (96, 16)].into_iter().for_each(|(at, value)| set(&mut file, at, value));
        file
    };
    let frame = |part| {
        ruzstd::encoding::compress_to_vec(part, ruzstd::encoding::CompressionLevel::Uncompressed)
    };
    let mut two = [frame(&pixels[..8]), frame(&pixels[8..])].concat();
    assert_eq!(decode(&with(&two)).unwrap().pixels()[..], pixels);
    two[10] ^= 1;
    assert_refused(&with(&two), ErrorKind::Invalid, "damaged");

    // A window of 2 GiB, and then one raw block, or a gigabyte of runs.
    let start = [0x28, 0xb5, 0x2f, 0xfd, 0, 21 << 3];
    assert!(decode(&with(&[&start[..], &[16 << 3 | 1, 0, 0], &pixels].concat())).is_ok());
    let runs = [&start[..], &[2, 0, 16, 7].repeat(8192), &[1, 0, 0]].concat();
    assert_refused(&with(&runs), ErrorKind::Invalid, "damaged");
}

#[test]
fn packed_formats_have_their_channels_from_the_highest_bits_down() {
    // Each word has full red, no green, no blue and full alpha.
    let words = [
        (2, 0xf00f),
        (3, 0x00ff),
        (4, 0xf800),
        (5, 0x001f),
        (6, 0xf801),
        (7, 0x003f),
        (8, 0xfc00),
        (1_000_340_000, 0xff00),
        (1_000_340_001, 0xf00f),
        (1_000_470_000, 0x801f_u16),
    ];
    for (format, word) in words {
        assert_eq!(pixels(&ktx2(format, 1, 0, 1, 0, &[&word.to_le_bytes()])), [RED], "{format}");
    }
    for (format, data) in [(1, &[0xf0][..]), (58, &[0, 0, 0xf0, 0xff]), (17, &[0x7f, 0x80])] {
        assert_eq!(pixels(&ktx2(format, 1, 0, 1, 0, &[data])), [RED], "{format}");
    }
}

#[test]
fn a_swizzle_is_applied_to_any_format() {
    let cases: [(u32, &[u8], &str, [u8; 4]); 7] = [
        (9, &[7], "rrr1", [7, 7, 7, 255]),
        (9, &[7], "000r", [0, 0, 0, 7]),
        (22, &[7, 9], "rrrg", [7, 7, 7, 9]),
        (37, &[1, 2, 3, 4], "bgra", [3, 2, 1, 4]),
        (37, &[1, 2, 3, 4], "rgb1", [1, 2, 3, 255]),
        (70, &[7, 7], "rrr1", [7, 7, 7, 255]),
        (139, &[77, 0, 0, 0, 0, 0, 0, 0], "rrra", [77, 77, 77, 255]),
    ];
    for (format, data, swizzle, rgba) in cases {
        let file = with_keys(ktx2(format, 1, 0, 1, 0, &[data]), &[("KTXswizzle", swizzle)]);
        assert_eq!((pixels(&file), notes(&file)), (vec![rgba], SILENT), "{format} {swizzle}");
    }
}

#[test]
fn keys_that_change_nothing_leave_blocks_compressed() {
    let keys = [("KTXorientation", "rd"), ("KTXswizzle", "rg01")];
    let file = with_keys(ktx2(141, 4, 0, 1, 0, &[&noise(16)]), &keys);
    assert_eq!(decode(&file).unwrap().format(), PixelFormat::Bc5);
}

#[test]
fn every_level_and_layer_is_flipped_to_start_at_the_top_left() {
    for (format, levels) in [(37, [128, 32]), (70, [64, 16]), (109, [512, 128]), (145, [32, 32])] {
        let file = ktx2(format, 4, 2, 1, 0, &[&noise(levels[0]), &noise(levels[1])]);
        for (orientation, flips_x, flips_y) in
            [("ru", false, true), ("ld", true, false), ("lu", true, true)]
        {
            let flipped =
                decode(&with_keys(file.clone(), &[("KTXorientation", orientation)])).unwrap();
            for (found, stored) in flipped.surfaces().zip(decode(&file).unwrap().surfaces()) {
                let (side, stored) = (stored.width() as usize, stored.to_rgba8());
                let flip = |at, flips| if flips { side - 1 - at } else { at };
                let wanted = (0..side * side).flat_map(|at| {
                    stored.as_chunks::<4>().0
                        [flip(at / side, flips_y) * side + flip(at % side, flips_x)]
                });
                assert_eq!(
                    found.to_rgba8()[..],
                    wanted.collect::<Vec<_>>(),
                    "{format} {orientation}"
                );
            }
        }
    }
}

#[test]
fn premultiplied_alpha_becomes_straight_after_the_swizzle() {
    let file = with_descriptor(ktx2(16, 1, 0, 1, 0, &[&[20, 51]]), [1, 1, 1]);
    assert_eq!(pixels(&with_keys(file, &[("KTXswizzle", "rrrg")])), [[100, 100, 100, 51]]);
}

#[test]
fn metadata_that_makes_no_sense_is_reported_and_the_pixels_load() {
    let plain = ktx2(37, 1, 0, 1, 0, &[&RED]);
    let mut cut = with_keys(plain.clone(), &[("KTXswizzle", "rrr1")]);
    set(&mut cut, 60, 9);
    for file in [with_keys(plain, &[("KTXswizzle", "xyzw")]), cut] {
        assert_eq!((pixels(&file), notes(&file)), (vec![RED], (true, vec![ErrorKind::Invalid])));
    }
}
