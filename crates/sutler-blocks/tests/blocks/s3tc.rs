//! What the encoders of BC1 to BC5 promise, as another's decoder sees it.

use fastrand::Rng;
use sutler_blocks::{Image, Masking, Options, SquaredError, bc1, bc4, packed};

type Pixel = [u8; 4];
type Decoder = fn(&[u8], &mut [u8], usize);

/// Ramps with noise, saturated values, and sometimes a pattern that repeats.
fn picture(random: &mut Rng, width: usize, height: usize) -> Vec<Pixel> {
    let (noise, period) = ([1, 3, 12, 60][random.usize(..4)], [8, 20, 1000][random.usize(..3)]);
    let ramps = [(); 4].map(|()| [random.i32(-20..256), random.i32(-24..24), random.i32(-24..24)]);
    let mut pixels: Vec<Pixel> = Vec::new();
    for (x, y) in (0..height).flat_map(|y| (0..width).map(move |x| (x, y))) {
        let shade = random.i32(0..noise);
        let own = ramps.map(|[start, across, down]| {
            let ramp = start + (across * x as i32 + down * y as i32) / 8;
            (ramp + shade + random.i32(0..=noise / 4)).clamp(0, 255) as u8
        });
        pixels.push(if x < period { own } else { pixels[pixels.len() - period] });
    }
    pixels
}

/// Calls `check` with pictures of many sizes, and options from none to extreme.
fn for_pictures(seed: u64, mut check: impl FnMut(&Image<'_>, Options<'_>)) {
    let mut random = Rng::with_seed(seed);
    for round in 0..120 {
        let most = [6, 40, 70][round % 3];
        let (width, height) = (random.usize(1..most), random.usize(1..most));
        let pixels = picture(&mut random, width, height);
        let image = Image::new(&pixels, width);
        let masking = random.bool().then(|| Masking::of(&image));
        let lambda = [0.0, 1e-9, 2.0, 40.0, 3000.0, f32::INFINITY][random.usize(..6)];
        check(&image, Options { lambda, masking: masking.as_ref(), max_loss: None });
    }
}

/// The pixels of whole blocks, `block_len` bytes apart, as far as this size.
fn decode(
    blocks: &[u8],
    block_len: usize,
    decoder: Decoder,
    [width, height]: [usize; 2],
) -> Vec<Pixel> {
    let pixel = |at: usize| {
        let (x, y, mut pixels) = (at % width, at / width, [[0; 4]; 16]);
        let start = (y / 4 * width.div_ceil(4) + x / 4) * block_len;
        decoder(&blocks[start..], pixels.as_flattened_mut(), 16);
        pixels[y % 4 * 4 + x % 4]
    };
    (0..width * height).map(pixel).collect()
}

fn size(image: &Image<'_>) -> [usize; 2] {
    [image.width(), image.height()]
}

/// Gives red, with the other channels zero.
fn bc4_decoder(block: &[u8], pixels: &mut [u8], _: usize) {
    let mut values = [0; 16];
    bcdec_rs::bc4(block, &mut values, 4, false);
    pixels.copy_from_slice(values.map(|value| [value, 0, 0, 0]).as_flattened());
}

fn bc1_psnr(image: &Image<'_>, blocks: &[u8]) -> f32 {
    let decoded = decode(blocks, 8, bcdec_rs::bc1, size(image));
    SquaredError::between(image, &Image::new(&decoded, image.width())).psnr(3)
}

#[test]
fn the_plain_error_is_that_of_the_plain_blocks() {
    for_pictures(1, |image, _| {
        let plain = bc1::encode(image, &Options::default());
        assert_eq!(bc1::plain_error(image).psnr(3), bc1_psnr(image, &plain));
    });
}

#[test]
fn bc1_loses_no_more_than_it_is_allowed() {
    let mut random = Rng::with_seed(2);
    for_pictures(2, |image, options| {
        let max_loss = [0.0, 0.1, 0.4, 3.0][random.usize(..4)];
        let blocks = bc1::encode(image, &Options { max_loss: Some(max_loss), ..options });
        assert!(bc1_psnr(image, &blocks) >= bc1::plain_error(image).psnr(3) - max_loss - 1e-4);
    });
}

#[test]
fn bc1_is_opaque_and_means_the_same_within_bc2_and_bc3() {
    for_pictures(3, |image, options| {
        let own = decode(&bc1::encode(image, &options), 8, bcdec_rs::bc1, size(image));
        let bc2 = decode(&bc1::encode_bc2(image, &options), 16, bcdec_rs::bc2, size(image));
        let bc3 = decode(&bc1::encode_bc3(image, &options), 16, bcdec_rs::bc3, size(image));
        for (at, &[.., alpha]) in image.pixels().iter().enumerate() {
            assert_eq!(own[at][3], 255);
            assert_eq!([&bc2[at][..3], &bc3[at][..3]], [&own[at][..3]; 2]);
            assert!(bc2[at][3].abs_diff(alpha) <= 8);
            assert!(bc3[at][3] == alpha || (1..255).contains(&alpha));
        }
    });
}

#[test]
fn a_cutout_is_transparent_just_where_alpha_is_under_half() {
    for_pictures(4, |image, options| {
        let decoded = decode(&bc1::encode_cutout(image, &options), 8, bcdec_rs::bc1, size(image));
        for (source, decoded) in image.pixels().iter().zip(decoded) {
            assert_eq!(decoded[3], if source[3] < 128 { 0 } else { 255 });
        }
    });
}

#[test]
fn a_cutout_spends_its_colours_on_what_shows() {
    let pixels = [[255, 0, 0, 255], [0, 255, 0, 0], [0, 0, 255, 128], [0, 255, 0, 127]].repeat(4);
    let blocks = bc1::encode_cutout(&Image::new(&pixels, 4), &Options::default());
    let shown = [[255, 0, 0, 255], [0; 4], [0, 0, 255, 255], [0; 4]];
    assert_eq!(decode(&blocks, 8, bcdec_rs::bc1, [4, 4]), shown.repeat(4));
}

#[test]
fn a_flat_colour_is_within_one_value_however_cheap_error_is() {
    for value in 0..=255 {
        let pixels = vec![[value, 255 - value, value / 2, 255]; 48 * 48];
        let (image, options) =
            (Image::new(&pixels, 48), Options { lambda: 40.0, ..Options::default() });
        let decoded = decode(&bc1::encode(&image, &options), 8, bcdec_rs::bc1, [4, 4]);
        assert!(
            decoded.iter().all(|pixel| (0..3).all(|c| pixel[c].abs_diff(pixels[0][c]) <= 1)),
            "{value}"
        );
        assert_eq!(
            decode(&bc4::encode(&image, &options), 8, bc4_decoder, [4, 4]),
            [[value, 0, 0, 0]; 16]
        );
    }
}

#[test]
fn an_image_that_was_bc1_comes_back_nearly_exact() {
    let pixels = picture(&mut Rng::with_seed(5), 64, 64);
    let once = bc1::encode(&Image::new(&pixels, 64), &Options::default());
    let pixels = decode(&once, 8, bcdec_rs::bc1, [64, 64]);
    assert!(bc1::plain_error(&Image::new(&pixels, 64)).psnr(3) > 55.0);
}

#[test]
fn bc5_is_two_of_bc4_and_keeps_the_extremes() {
    for_pictures(6, |image, options| {
        let bc5 = bc4::encode_bc5(image, &options);
        assert!(bc5.chunks(8).step_by(2).eq(bc4::encode(image, &options).chunks(8)));
        for channel in 0..2 {
            let decoded = decode(&bc5[8 * channel..], 16, bc4_decoder, size(image));
            for (source, [value, ..]) in image.pixels().iter().zip(decoded) {
                assert!(value == source[channel] || (1..255).contains(&source[channel]));
            }
        }
    });
}

#[test]
fn plain_bc4_is_within_half_a_step_of_each_blocks_range() {
    let mut random = Rng::with_seed(7);
    for _ in 0..2000 {
        let range = random.u8(..) >> random.u8(..6);
        let least = random.u8(..=255 - range);
        let pixels = [(); 16].map(|()| [least + random.u8(..=range), 0, 0, 0]);
        let blocks = bc4::encode(&Image::new(&pixels, 4), &Options::default());
        let decoded = decode(&blocks, 8, bc4_decoder, [4, 4]);
        let error: u32 =
            pixels.iter().zip(decoded).map(|(a, b)| u32::from(a[0].abs_diff(b[0])).pow(2)).sum();
        assert!(error <= 16 * ((u32::from(range) + 6) / 14).pow(2), "{pixels:?}");
    }
}

#[test]
fn past_an_images_edge_its_last_pixels_repeat() {
    for_pictures(8, |image, options| {
        let ([width, height], whole) = (size(image), image.blocks().map(|blocks| 4 * blocks));
        let colors = decode(&bc1::encode(image, &options), 8, bcdec_rs::bc1, whole);
        for pixels in [colors, decode(&bc4::encode(image, &options), 8, bc4_decoder, whole)] {
            for (at, pixel) in pixels.iter().enumerate() {
                let (x, y) = ((at % whole[0]).min(width - 1), (at / whole[0]).min(height - 1));
                assert_eq!(*pixel, pixels[y * whole[0] + x]);
            }
        }
    });
}

/// Noise on smooth waves, from integers alone.
fn texture() -> Vec<Pixel> {
    let mut random = Rng::with_seed(9);
    let wave = |at: usize, period: usize| (at % period).abs_diff(period / 2) as u8;
    let pixel = |at: usize| {
        let shade = wave(at % 256, 90) + wave(at / 256, 70) + random.u8(..=wave(at / 256, 60));
        [shade + 90, shade + 50 + random.u8(..3), shade / 2 + 30, 255]
    };
    (0..256 * 128).map(pixel).collect()
}

#[test]
fn a_greater_lambda_packs_smaller() {
    let pixels = texture();
    let image = Image::new(&pixels, 256);
    let formats = [
        (bc1::encode as fn(&Image<'_>, &Options<'_>) -> _, bc1::LAYOUT),
        (bc4::encode_bc5, bc4::BC5_LAYOUT),
    ];
    for (encode, layout) in formats {
        let [plain, some, more] = [0.0, 10.0, 80.0].map(|lambda| {
            packed::pack(&layout, &encode(&image, &Options { lambda, ..Options::default() }), 64)
                .len()
        });
        assert!(some * 10 < plain * 9 && more * 10 < some * 9, "{plain}, {some}, {more}");
    }
}

#[test]
fn nearly_all_of_the_allowance_is_spent() {
    let pixels = texture();
    let image = Image::new(&pixels, 256);
    let blocks =
        bc1::encode(&image, &Options { lambda: 500.0, masking: None, max_loss: Some(0.4) });
    let loss = bc1::plain_error(&image).psnr(3) - bc1_psnr(&image, &blocks);
    assert!((0.38..=0.4001).contains(&loss), "{loss}");
}
