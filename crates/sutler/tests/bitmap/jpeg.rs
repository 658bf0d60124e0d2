//! JPEG.

mod progressive;

use jpeg_encoder::{ColorType, Encoder, SamplingFactor};
use sutler::ErrorKind;
use zune_jpeg::JpegDecoder;
use zune_jpeg::zune_core::bytestream::ZCursor;

use crate::{assert_refused, decode, pixels};
pub(crate) use progressive::refined_sample;

const WIDTH: usize = 37;
const HEIGHT: usize = 21;

fn gradient() -> Vec<[u8; 3]> {
    (0..WIDTH * HEIGHT)
        .map(|index| [(40 + index % WIDTH * 3) as u8, (200 - index / WIDTH * 3) as u8, 90])
        .collect()
}

fn encode(
    data: &[u8],
    color: ColorType,
    configure: impl FnOnce(&mut Encoder<&mut Vec<u8>>),
) -> Vec<u8> {
    let mut file = Vec::new();
    let mut encoder = Encoder::new(&mut file, 95);
    configure(&mut encoder);
    encoder.encode(data, WIDTH as u16, HEIGHT as u16, color).unwrap();
    file
}

pub(crate) fn sample() -> Vec<u8> {
    encode(gradient().as_flattened(), ColorType::Rgb, |_| {})
}

pub(crate) fn progressive_sample() -> Vec<u8> {
    encode(gradient().as_flattened(), ColorType::Rgb, |encoder| encoder.set_progressive(true))
}

fn position(file: &[u8], marker: u8) -> usize {
    file.windows(2).position(|pair| pair == [0xff, marker]).unwrap()
}

#[track_caller]
fn assert_near(file: &[u8], expected: &[[u8; 3]]) {
    let found = pixels(file);
    assert_eq!(found.len(), expected.len());
    for (found, expected) in found.iter().zip(expected) {
        assert!(
            found[3] == 255 && found.iter().zip(expected).all(|(a, b)| a.abs_diff(*b) <= 10),
            "{found:?} {expected:?}"
        );
    }
}

#[test]
fn every_sampling_and_scan_layout_gives_the_picture() {
    for sampling in
        [SamplingFactor::F_1_1, SamplingFactor::F_2_1, SamplingFactor::F_1_2, SamplingFactor::F_2_2]
    {
        for (progressive, restarts) in [(false, 0), (false, 2), (true, 0), (true, 3)] {
            let file = encode(gradient().as_flattened(), ColorType::Rgb, |encoder| {
                encoder.set_sampling_factor(sampling);
                encoder.set_progressive(progressive);
                encoder.set_restart_interval(restarts);
            });
            assert_near(&file, &gradient());
        }
    }
}

/// Decoders may round in their own ways.
#[track_caller]
fn assert_matches_zune(file: &[u8]) {
    let (found, expected) = (pixels(file), JpegDecoder::new(ZCursor::new(file)).decode().unwrap());
    assert_eq!(found.len() * 3, expected.len());
    for (index, (found, expected)) in found.iter().zip(expected.chunks(3)).enumerate() {
        let is_near = found.iter().zip(expected).all(|(a, b)| a.abs_diff(*b) <= 4);
        assert!(is_near, "pixel {index}: {found:?} {expected:?}");
    }
}

fn noise(size: [u16; 2], configure: impl FnOnce(&mut Encoder<&mut Vec<u8>>)) -> Vec<u8> {
    let (mut file, [width, height]) = (Vec::new(), size);
    let mut encoder = Encoder::new(&mut file, 90);
    configure(&mut encoder);
    let rgb = crate::noise(3 * usize::from(width) * usize::from(height));
    encoder.encode(&rgb, width, height, ColorType::Rgb).unwrap();
    file
}

#[test]
fn noise_decodes_as_in_another_decoder() {
    for sampling in
        [SamplingFactor::F_1_1, SamplingFactor::F_2_1, SamplingFactor::F_1_2, SamplingFactor::F_2_2]
    {
        assert_matches_zune(&noise([80, 48], |encoder| encoder.set_sampling_factor(sampling)));
    }
}

#[test]
fn the_coding_changes_no_pixel_at_any_size() {
    use SamplingFactor::*;
    let mut rng = fastrand::Rng::with_seed(1);
    for sampling in [F_1_1, F_2_1, F_1_2, F_2_2, F_4_1, F_4_2, F_1_4, F_2_4].repeat(4) {
        let size = [(); 2].map(|()| if rng.bool() { rng.u16(1..6) } else { rng.u16(6..70) });
        let recoded = noise(size, |encoder| {
            encoder.set_sampling_factor(sampling);
            encoder.set_progressive(rng.bool());
            encoder.set_optimized_huffman_tables(rng.bool());
        });
        let plain = noise(size, |encoder| {
            encoder.set_sampling_factor(sampling);
            encoder.set_restart_interval(rng.u16(..4));
        });
        assert_eq!(pixels(&recoded), pixels(&plain), "{size:?} {sampling:?}");
    }
}

#[test]
fn a_file_with_no_huffman_tables_has_the_standard_ones() {
    let file = noise([64, 64], |_| {});
    let without = [&file[..position(&file, 0xc4)], &file[position(&file, 0xda)..]].concat();
    assert_eq!(pixels(&without), pixels(&file));
}

#[test]
fn a_lost_restart_interval_is_an_error() {
    let file = noise([64, 64], |encoder| encoder.set_restart_interval(2));
    let without = [&file[..position(&file, 0xd1)], &file[position(&file, 0xd2)..]].concat();
    assert_refused(&without, ErrorKind::Invalid, "coded data");
}

#[test]
fn grey_and_cmyk_become_rgba() {
    let grey: Vec<u8> = gradient().iter().map(|pixel| pixel[0]).collect();
    assert_near(
        &encode(&grey, ColorType::Luma, |_| {}),
        &grey.iter().map(|&value| [value; 3]).collect::<Vec<_>>(),
    );
    let cmyk: Vec<u8> = gradient().iter().flat_map(|&[r, g, b]| [!r, !g, !b, 0]).collect();
    for color in [ColorType::Cmyk, ColorType::CmykAsYcck] {
        assert_near(&encode(&cmyk, color, |_| {}), &gradient());
    }
}

#[test]
fn components_stored_as_rgb_are_not_converted() {
    let mut file = encode(gradient().as_flattened(), ColorType::Ycbcr, |_| {});
    file.splice(2..position(&file, 0xe0) + 18, *b"\xff\xee\0\x0eAdobe\0\x64\0\0\0\0\0");
    assert_near(&file, &gradient());
}

#[test]
fn stray_bytes_broken_metadata_and_a_missing_end_marker_are_harmless() {
    let (file, expected) = (sample(), pixels(&sample()));
    let (head, tail) = file.split_at(position(&file, 0xdb));
    for stray in [
        &b"\0\0stray bytes"[..],
        b"\xff\xff\xff",
        b"\xff\xe1\0\x0aExif\0\0MM",
        b"\xff\xe2\0\x0eICC_PROFILE\0",
    ] {
        assert_eq!(pixels(&[head, stray, tail].concat()), expected);
    }
    assert_eq!(pixels(&file[..file.len() - 2]), expected);
    assert_eq!(pixels(&[&file[..], &progressive_sample()].concat()), expected);
}

#[test]
fn a_scan_that_ends_early_is_an_error_and_not_grey() {
    for restarts in [0, 1, 5] {
        let file = encode(gradient().as_flattened(), ColorType::Rgb, |encoder| {
            encoder.set_restart_interval(restarts)
        });
        for len in position(&file, 0xda)..file.len() - 4 {
            for end in [&b""[..], b"\xff\xd9"] {
                assert!(decode(&[&file[..len], end].concat()).is_err(), "{len} of {}", file.len());
            }
        }
    }
}

#[test]
fn a_progressive_file_that_lacks_scans_is_an_error_even_with_an_end_marker() {
    let file = progressive_sample();
    let last_scan = file.windows(2).rposition(|pair| pair == [0xff, 0xda]).unwrap();
    for len in position(&file, 0xda)..=last_scan {
        assert!(decode(&[&file[..len], b"\xff\xd9"].concat()).is_err(), "{len} of {}", file.len());
    }
}

#[test]
fn arithmetic_coding_and_twelve_bits_are_unsupported() {
    for (offset, value, words) in [(1, 0xc9, "arithmetic"), (4, 12, "12-bit")] {
        let mut file = sample();
        let frame = position(&file, 0xc0);
        file[frame + offset] = value;
        assert_refused(&file, ErrorKind::Unsupported, words);
    }
}

#[test]
fn an_absurd_size_is_refused() {
    for (high_byte, kind, words) in
        [(0xff, ErrorKind::TooLarge, "limit"), (0x0f, ErrorKind::Invalid, "that it claims")]
    {
        let mut file = progressive_sample();
        let frame = position(&file, 0xc2);
        (file[frame + 5], file[frame + 7]) = (high_byte, high_byte);
        assert_refused(&file, kind, words);
    }
}
