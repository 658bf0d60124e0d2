use fastrand::Rng;
use fearless_simd::{Level, dispatch};

use super::class::{CLASSES, OTHER};
use super::encode::encode_with;
use super::{LAYOUT, encode};
use crate::{Image, Masking, Options, SquaredError, packed};

const WIDTH: usize = 80;
const HEIGHT: usize = 64;

fn image_of(mut pixel: impl FnMut(usize, usize) -> [u8; 4]) -> Vec<[u8; 4]> {
    (0..WIDTH * HEIGHT).map(|at| pixel(at % WIDTH, at / WIDTH)).collect()
}

/// Slopes, edges and noise that grows downwards.
fn texture(seed: u64) -> Vec<[u8; 4]> {
    let mut random = Rng::with_seed(seed);
    image_of(|x, y| {
        let base = if (x + 2 * y) % 23 < 9 { [160, 60, x] } else { [30 + x, 90, 140 - y] };
        let noise = random.usize(..=y / 2);
        let [r, g, b] = base.map(|value| (value + noise + random.usize(..=y / 16)) as u8);
        [r, g, b, 255]
    })
}

fn with_lambda(lambda: f32) -> Options<'static> {
    Options { lambda, ..Options::default() }
}

fn decode(blocks: &[u8], image: &Image<'_>) -> Vec<[u8; 4]> {
    let ([columns, _], width) = (image.blocks(), image.width());
    let pixel = |at: usize| {
        let (x, y, mut tile) = (at % width, at / width, [[0; 4]; 16]);
        bcdec_rs::bc7(&blocks[(y / 4 * columns + x / 4) * 16..][..16], tile.as_flattened_mut(), 16);
        tile[y % 4 * 4 + x % 4]
    };
    (0..image.pixels().len()).map(pixel).collect()
}

fn round_trip(pixels: &[[u8; 4]], width: usize, options: &Options<'_>) -> Vec<[u8; 4]> {
    let image = Image::new(pixels, width);
    decode(&encode(&image, options), &image)
}

#[test]
fn every_solid_colour_is_exact() {
    let pixels = image_of(|x, y| {
        let value = (y / 4 * (WIDTH / 4) + x / 4) as u8;
        [value, !value, value.wrapping_mul(7), value.wrapping_mul(11)]
    });
    assert_eq!(round_trip(&pixels, WIDTH, &Options::default()), pixels);
}

#[test]
fn alpha_of_none_or_full_stays_exact_at_any_lambda() {
    let (mut random, mut pixels) = (Rng::with_seed(1), texture(2));
    for (at, pixel) in pixels.iter_mut().enumerate() {
        let (x, y) = (at % WIDTH, at / WIDTH);
        let alphas = [255, 0, random.u8(..), 254, 1, pixel[1]];
        pixel[3] = alphas[if x < 8 { y / 4 % 2 } else { random.usize(..=y / 4 % 6) }];
    }
    for lambda in [0.0, 10.0, 1000.0, f32::INFINITY, f32::NAN, -1.0] {
        for (source, decoded) in pixels.iter().zip(round_trip(&pixels, WIDTH, &with_lambda(lambda)))
        {
            assert!(source[3] == decoded[3] || !matches!(source[3], 0 | 255), "{lambda}");
        }
    }
}

#[test]
fn gradients_do_not_band() {
    for slope in [1, 3, 8, 20] {
        let pixels = image_of(|x, y| {
            let along = (x + y / 2) * slope;
            [(20 + along / 16) as u8, (60 + along / 12) as u8, (200 - along / 20) as u8, 255]
        });
        let masking = Masking::of(&Image::new(&pixels, WIDTH));
        for options in
            [Options::default(), Options { masking: Some(&masking), ..with_lambda(10.0) }]
        {
            let decoded = round_trip(&pixels, WIDTH, &options);
            let pairs = pixels.as_flattened().iter().zip(decoded.as_flattened());
            assert!(pairs.map(|(a, b)| a.abs_diff(*b)).max() <= Some(2), "{slope}");
            let error =
                SquaredError::between(&Image::new(&pixels, WIDTH), &Image::new(&decoded, WIDTH));
            assert!(error.psnr(3) > 50.0, "{slope}: {}", error.psnr(3));
        }
    }
}

#[test]
fn a_greater_lambda_trades_error_for_size() {
    let pixels = texture(3);
    let image = Image::new(&pixels, WIDTH);
    let [plain, some, much] = [0.0, 10.0, 100.0].map(|lambda| {
        let blocks = encode(&image, &with_lambda(lambda));
        let error = SquaredError::between(&image, &Image::new(&decode(&blocks, &image), WIDTH));
        (packed::pack(&LAYOUT, &blocks, WIDTH / 4).len(), error.psnr(3))
    });
    assert!(plain.1 > 35.0 && plain > some && some > much, "{plain:?} {some:?} {much:?}");
    assert!(plain.1 > some.1 && some.1 > much.1 && some.1 > plain.1 - 3.0);
}

#[test]
fn sides_need_not_be_whole_blocks() {
    for [width, height] in [[1, 1], [3, 5], [67, 2]] {
        let pixels: Vec<_> =
            (0..width * height).map(|at| [(at % width * 3) as u8, 9, 99, 255]).collect();
        let decoded = round_trip(&pixels, width, &Options::default());
        let mut pairs = pixels.as_flattened().iter().zip(decoded.as_flattened());
        assert!(pairs.all(|(a, b)| a.abs_diff(*b) <= 1));
    }
}

#[test]
fn every_instruction_set_gives_the_same_blocks() {
    let mut pixels = texture(4);
    for pixel in &mut pixels[WIDTH * HEIGHT / 2..] {
        pixel[3] = pixel[2].wrapping_mul(3);
    }
    let image = Image::new(&pixels, WIDTH);
    for options in [0.0, 5.0].map(with_lambda) {
        let baseline = dispatch!(Level::baseline(), simd => encode_with(simd, &image, &options));
        assert!(baseline == encode(&image, &options));
    }
}

#[test]
fn blocks_of_every_class_split_and_join_exactly() {
    let mut random = Rng::with_seed(5);
    let mut blocks = encode(&Image::new(&texture(6), WIDTH), &with_lambda(300.0));
    blocks.extend(encode(&Image::new(&texture(6), WIDTH), &with_lambda(5.0)));
    for mode in (0..9).cycle().take(20 * 200) {
        blocks.extend(((random.u128(..) | 1) << mode).to_le_bytes());
    }
    let streams = (LAYOUT.split)(&blocks, 20);
    assert!((0..=OTHER).all(|class| streams[0].iter().any(|head| usize::from(head % 16) == class)));
    let (streams, mut joined) =
        (Vec::from_iter(streams.iter().map(Vec::as_slice)), vec![0; blocks.len()]);
    assert_eq!((LAYOUT.join)(&streams, 20, &mut joined), Some(()));
    assert!(joined == blocks);
}

#[test]
fn any_bytes_in_the_streams_join_without_a_panic() {
    let mut random = Rng::with_seed(7);
    let bytes: Vec<u8> = (0..1 << 16).map(|_| random.u8(..)).collect();
    let mut streams =
        (LAYOUT.split)(&[], 1).iter().map(|_| &bytes[random.usize(..999)..]).collect::<Vec<_>>();
    assert_eq!((LAYOUT.join)(&streams, 50, &mut [0; 2000 * 16]), Some(()));
    streams[CLASSES[0].streams[1]] = &bytes[..3];
    assert_eq!((LAYOUT.join)(&streams, 50, &mut [0; 2000 * 16]), None);
}
