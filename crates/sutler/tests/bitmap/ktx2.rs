//! KTX2.

use sutler::{ColorSpace, ErrorKind, Shape};

use crate::containers::{ktx2, set};
use crate::{BLACK, assert_refused, decode, noise, pixels};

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
fn basis_and_mobile_formats_are_unsupported_by_name() {
    for (format, scheme, words) in
        [(0, 1, "Basis"), (0, 2, "Basis"), (151, 0, "ETC2"), (157, 0, "ASTC")]
    {
        assert_refused(&ktx2(format, 4, 0, 1, scheme, &[&[0; 16]]), ErrorKind::Unsupported, words);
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
