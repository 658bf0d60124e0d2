//! PNG, checked against the `png` crate.

use std::io::Cursor;

use fastrand::Rng;
use sutler::{ErrorKind, PixelFormat};

use crate::{BLACK, RED, assert_refused, decode, noise, pixels};

pub(crate) fn chunk(name: &[u8; 4], data: &[u8]) -> Vec<u8> {
    let body = [name, data].concat();
    [&(data.len() as u32).to_be_bytes(), &body[..], &crc32fast::hash(&body).to_be_bytes()].concat()
}

pub(crate) fn data(filtered: &[u8]) -> Vec<u8> {
    chunk(b"IDAT", &fdeflate::compress_to_vec(filtered))
}

pub(crate) fn file(
    width: u32,
    height: u32,
    [depth, color, interlace]: [u8; 3],
    chunks: &[Vec<u8>],
) -> Vec<u8> {
    let header =
        [&width.to_be_bytes()[..], &height.to_be_bytes(), &[depth, color, 0, 0, interlace]]
            .concat();
    [&b"\x89PNG\r\n\x1a\n"[..], &chunk(b"IHDR", &header), &chunks.concat(), &chunk(b"IEND", &[])]
        .concat()
}

pub(crate) fn sample() -> Vec<u8> {
    random_file(&mut Rng::with_seed(1), 9, 9, [4, 3, 0])
}

/// Any bytes are a valid filtered row, so this needs no encoder.
fn random_file(
    rng: &mut Rng,
    width: u32,
    height: u32,
    kind @ [depth, color, interlace]: [u8; 3],
) -> Vec<u8> {
    let channels = [1, 0, 3, 1, 2, 0, 4][usize::from(color)];
    let adam7 = [
        [0, 0, 8, 8],
        [4, 0, 8, 8],
        [0, 4, 4, 8],
        [2, 0, 4, 4],
        [0, 2, 2, 4],
        [1, 0, 2, 2],
        [0, 1, 1, 2],
    ];
    let mut filtered = Vec::new();
    // Few values make ties in the Paeth filter, and hits on the transparent colour.
    let most = if rng.bool() { 255 } else { 1 };
    for &[left, top, across, down] in if interlace == 1 { &adam7[..] } else { &[[0, 0, 1, 1]] } {
        let row_len =
            ((left..width).step_by(across as usize).len() * channels * usize::from(depth))
                .div_ceil(8);
        for _ in (top..height).step_by(down as usize).filter(|_| row_len > 0) {
            filtered.push(rng.u8(..5));
            filtered.extend((0..row_len).map(|_| rng.u8(..=most)));
        }
    }
    let mut chunks = match color {
        3 => vec![
            chunk(b"PLTE", &noise(3 << depth)),
            chunk(b"tRNS", &noise(rng.usize(1..=1 << depth))),
        ],
        0 | 2 if rng.bool() => vec![chunk(b"tRNS", &[0, 1].repeat(channels))],
        _ => vec![],
    };
    chunks.extend(
        fdeflate::compress_to_vec(&filtered)
            .chunks(rng.usize(1..3000))
            .map(|part| chunk(b"IDAT", part)),
    );
    file(width, height, kind, &chunks)
}

/// RGBA at the file's depth, little-endian.
fn reference(file: &[u8]) -> Vec<u8> {
    let mut decoder = png::Decoder::new(Cursor::new(file));
    decoder.set_transformations(png::Transformations::EXPAND | png::Transformations::ALPHA);
    let mut reader = decoder.read_info().unwrap();
    let mut decoded = vec![0; reader.output_buffer_size().unwrap()];
    let info = reader.next_frame(&mut decoded).unwrap();
    let sample_len = info.bit_depth as usize / 8;
    let channels =
        if info.color_type == png::ColorType::Rgba { [0, 1, 2, 3] } else { [0, 0, 0, 1] };
    let pixels = decoded.chunks(info.color_type.samples() * sample_len);
    let samples = pixels
        .flat_map(|pixel| channels.map(|channel| &pixel[channel * sample_len..][..sample_len]));
    samples.flat_map(|sample| sample.iter().rev().copied()).collect()
}

#[test]
fn every_colour_type_depth_and_filter_matches_the_png_crate() {
    let mut rng = Rng::with_seed(1);
    let types = [
        (0, &[1, 2, 4, 8, 16][..]),
        (2, &[8, 16]),
        (3, &[1, 2, 4, 8]),
        (4, &[8, 16]),
        (6, &[8, 16]),
    ];
    for (color, depths) in types {
        for &depth in depths {
            for round in 0..40 {
                let most = if round < 10 { 5 } else { 40 };
                let (width, height, kind) =
                    (rng.u32(1..most), rng.u32(1..most), [depth, color, round % 2]);
                let file = random_file(&mut rng, width, height, kind);
                let bitmap = decode(&file).unwrap();
                assert_eq!(
                    bitmap.format(),
                    if depth == 16 { PixelFormat::Rgba16 } else { PixelFormat::Rgba8 }
                );
                assert!(bitmap.pixels()[..] == reference(&file), "{width}×{height} {kind:?}");
            }
        }
    }
}

#[test]
fn very_wide_and_very_tall_images_match_the_png_crate() {
    for (width, height, color) in [(33_000, 3, 6), (1, 3000, 6), (1, 3000, 2)] {
        let file = random_file(&mut Rng::with_seed(2), width, height, [8, color, 0]);
        assert!(decode(&file).unwrap().pixels()[..] == reference(&file), "{width}×{height}");
    }
}

#[test]
fn no_flipped_bit_changes_the_pixels_unnoticed() {
    let (file, expected) = (sample(), pixels(&sample()));
    for bit in 0..file.len() * 8 {
        let mut damaged = file.clone();
        damaged[bit / 8] ^= 1 << (bit % 8);
        assert!(decode(&damaged).is_err() || pixels(&damaged) == expected, "bit {bit}");
    }
}

fn red_dot(chunks: &[Vec<u8>]) -> Vec<u8> {
    file(1, 1, [8, 2, 0], chunks)
}

const RED_ROW: [u8; 4] = [0, 255, 0, 0];

#[test]
fn a_broken_colour_profile_is_ignored() {
    let mut profile = chunk(b"iCCP", b"nonsense");
    profile[10] ^= 1;
    assert_eq!(pixels(&red_dot(&[profile, data(&RED_ROW)])), [RED]);
}

#[test]
fn a_missing_end_chunk_and_bytes_after_it_are_harmless() {
    let file = red_dot(&[data(&RED_ROW)]);
    assert_eq!(pixels(&file[..file.len() - 12]), [RED]);
    assert_eq!(pixels(&[&file[..], b"appended by a tool"].concat()), [RED]);
}

#[test]
fn surplus_rows_empty_chunks_and_a_missing_adler_sum_are_harmless() {
    assert_eq!(pixels(&red_dot(&[data(&RED_ROW.repeat(50))])), [RED]);
    assert_eq!(
        pixels(&red_dot(&[chunk(b"IDAT", &[]), data(&RED_ROW), chunk(b"IDAT", &[])])),
        [RED]
    );
    let stream = fdeflate::compress_to_vec(&RED_ROW);
    assert_eq!(pixels(&red_dot(&[chunk(b"IDAT", &stream[..stream.len() - 4])])), [RED]);
}

#[test]
fn an_index_past_the_palette_is_black() {
    assert_eq!(
        pixels(&file(2, 1, [8, 3, 0], &[chunk(b"PLTE", &RED[..3]), data(&[0, 0, 7])])),
        [RED, BLACK]
    );
}

#[test]
fn sixteen_bits_round_to_the_nearest_byte() {
    assert_eq!(
        pixels(&file(2, 1, [16, 0, 0], &[data(&[0, 0x00, 0xff, 0xff, 0x00])])),
        [[1, 1, 1, 255], [254, 254, 254, 255]]
    );
}

#[test]
fn faults_under_a_good_checksum_are_named() {
    assert_refused(
        &file(1, 2, [8, 2, 0], &[data(&RED_ROW)]),
        ErrorKind::Invalid,
        "end before the image",
    );
    assert_refused(&red_dot(&[data(&[5, 0, 0, 0])]), ErrorKind::Invalid, "filter type 5");
    assert_refused(&red_dot(&[]), ErrorKind::Invalid, "no pixel data");
    assert_refused(
        &file(1, 1, [8, 3, 0], &[data(&[0, 0])]),
        ErrorKind::Invalid,
        "palette is missing",
    );
    assert_refused(
        &file(1, 1, [3, 2, 0], &[data(&RED_ROW)]),
        ErrorKind::Invalid,
        "colour type 2 with 3 bits",
    );
    assert_refused(&file(0, 1, [8, 2, 0], &[data(&RED_ROW)]), ErrorKind::Invalid, "no pixels");
}

#[test]
fn an_absurd_size_is_refused() {
    assert_refused(
        &file(u32::MAX, u32::MAX, [16, 6, 1], &[data(&RED_ROW)]),
        ErrorKind::TooLarge,
        "limit",
    );
    assert_refused(
        &file(4000, 4000, [8, 6, 0], &[data(&RED_ROW)]),
        ErrorKind::Invalid,
        "4000×4000 pixels that it claims",
    );
}

#[test]
fn an_absurdly_long_row_is_refused() {
    let row = |width: u32| {
        let mut file = Vec::new();
        let mut encoder = ::png::Encoder::new(&mut file, width, 1);
        encoder.set_depth(::png::BitDepth::One);
        let bits = vec![0; width.div_ceil(8) as usize];
        encoder.write_header().unwrap().write_image_data(&bits).unwrap();
        file
    };
    assert_eq!(decode(&row(1 << 20)).unwrap().width(), 1 << 20);
    assert_refused(&row((1 << 20) + 1), ErrorKind::TooLarge, "limit for a side");
}
