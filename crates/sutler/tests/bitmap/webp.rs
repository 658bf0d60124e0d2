//! WebP.

use image_webp::{ColorType, WebPEncoder};
use sutler::ErrorKind;

use crate::containers::set;
use crate::{assert_refused, noise, pixels};

pub(crate) fn encode(
    width: u32,
    height: u32,
    data: &[u8],
    color: ColorType,
    exif: &[u8],
) -> Vec<u8> {
    let mut file = Vec::new();
    let mut encoder = WebPEncoder::new(&mut file);
    encoder.set_exif_metadata(exif.to_vec());
    encoder.encode(data, width, height, color).unwrap();
    file
}

pub(crate) fn sample() -> Vec<u8> {
    encode(7, 5, &noise(140), ColorType::Rgba8, &[])
}

/// The lossy coding of 2×1 pixels of (200, 100, 50).
const LOSSY: &[u8] = &[
    208, 1, 0, 157, 1, 42, 2, 0, 1, 0, 0, 192, 18, 37, 160, 2, 116, 186, 1, 248, 0, 3, 176, 0, 254,
    218, 38, 255, 238, 243, 126, 211, 215, 180, 245, 253, 76, 255, 248, 202, 159, 32, 63, 227, 42,
    127, 197, 204, 0, 0,
];

pub(crate) fn chunk(name: &[u8; 4], content: &[u8]) -> Vec<u8> {
    [name, &(content.len() as u32).to_le_bytes(), content, &vec![0; content.len() % 2]].concat()
}

fn extended(flags: u8, width: u8, height: u8, chunks: &[Vec<u8>]) -> Vec<u8> {
    let header = chunk(b"VP8X", &[flags, 0, 0, 0, width - 1, 0, 0, height - 1, 0, 0]);
    chunk(b"RIFF", &[&b"WEBP"[..], &header, &chunks.concat()].concat())
}

/// A 4×3 animation whose frame is at (2, 2).
pub(crate) fn animated_sample() -> Vec<u8> {
    let header = vec![1, 0, 0, 1, 0, 0, 1, 0, 0, 0, 0, 0, 9, 0, 0, 0];
    let frame = [header, chunk(b"ALPH", &[0, 7, 9]), chunk(b"VP8 ", LOSSY)].concat();
    extended(0x12, 4, 3, &[chunk(b"ANIM", &[0; 6]), chunk(b"ANMF", &frame)])
}

#[test]
fn the_chunks_decide_whether_there_is_alpha_whatever_the_flags_say() {
    for flags in [0, 0x10, 0x3c] {
        let opaque = pixels(&extended(flags, 2, 1, &[chunk(b"VP8 ", LOSSY)]))[1];
        assert!(
            opaque
                .iter()
                .zip([200, 100, 50, 255])
                .all(|(found, wanted)| found.abs_diff(wanted) <= 3),
            "{opaque:?}"
        );
        let with_alpha =
            pixels(&extended(flags, 2, 1, &[chunk(b"ALPH", &[0, 7, 9]), chunk(b"VP8 ", LOSSY)]))[1];
        assert_eq!(with_alpha, [opaque[0], opaque[1], opaque[2], 9]);
    }
}

#[test]
fn an_animation_gives_its_first_frame_on_a_clear_canvas() {
    let alphas: Vec<_> = pixels(&animated_sample()).iter().map(|pixel| pixel[3]).collect();
    assert_eq!(alphas, [0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 7, 9]);
}

#[test]
fn lossless_pixels_are_exact_with_or_without_alpha() {
    assert_eq!(pixels(&sample()).as_flattened(), noise(140));
    let opaque: Vec<_> = noise(105).chunks(3).map(|rgb| [rgb[0], rgb[1], rgb[2], 255]).collect();
    assert_eq!(pixels(&encode(7, 5, &noise(105), ColorType::Rgb8, &[])), opaque);
}

#[test]
fn a_canvas_that_is_not_the_size_of_its_image_is_refused() {
    let mut file = encode(7, 5, &noise(140), ColorType::Rgba8, b"II*\0");
    file[25] = 0x10;
    assert_refused(&file, ErrorKind::Invalid, "disagree");
    let mut animated = animated_sample();
    let frame = animated.windows(4).position(|name| name == b"ANMF").unwrap() + 8;
    animated[frame + 6] = 0;
    assert_refused(&animated, ErrorKind::Invalid, "disagree");
}

#[test]
fn an_absurd_size_is_refused() {
    let mut lossless = sample();
    set(&mut lossless, 21, 0x0fff_ffff);
    assert_refused(&lossless, ErrorKind::TooLarge, "limit");
    let lossy = b"RIFF\x18\0\0\0WEBPVP8 \x0c\0\0\0\x50\0\0\x9d\x01\x2a\xa0\x0f\xa0\x0f\0\0";
    assert_refused(lossy, ErrorKind::Invalid, "4000×4000 pixels that it claims");
}

#[test]
fn lossless_alpha_that_the_picture_disowns_is_ignored() {
    let mut file = sample();
    file[24] &= !0x10;
    let opaque: Vec<_> = noise(140).chunks(4).map(|rgb| [rgb[0], rgb[1], rgb[2], 255]).collect();
    assert_eq!(pixels(&file), opaque);
}
