use fastrand::Rng;

use super::{Content, LAYOUT, SIZES, encode};
use crate::{Image, Masking, Options, SquaredError, decode, packed};

/// It is a multiple of no block's side.
const SIDE: usize = 97;

fn picture(mut pixel: impl FnMut(usize, usize) -> [u8; 4]) -> Vec<[u8; 4]> {
    (0..SIDE * SIDE).map(|at| pixel(at % SIDE, at / SIDE)).collect()
}

/// Waves of colour under grain, with alpha that is clear on the left and opaque on the right.
fn waves() -> Vec<[u8; 4]> {
    let mut rng = Rng::with_seed(1);
    let wave = |at: usize| (at % 200).abs_diff(100) as u8;
    picture(|x, y| {
        let light = wave(3 * x + 2 * y) + rng.u8(..8);
        let alpha = (x.saturating_sub(24) * 8).min(255) as u8;
        [light + wave(x), light + 40, light + wave(y + 30), alpha]
    })
}

fn encoded(pixels: &[[u8; 4]], size: [usize; 2], content: Content, lambda: f32) -> Vec<u8> {
    encode(&Image::new(pixels, SIDE), size, content, &Options { lambda, ..Options::default() })
}

fn decoded(blocks: &[u8], size @ [width, height]: [usize; 2]) -> Vec<[u8; 4]> {
    let mut tiles = vec![[[0; 4]; 144]; blocks.len() / 16];
    for (block, tile) in blocks.chunks(16).zip(&mut tiles) {
        decode::astc(block, size, tile);
    }
    picture(|x, y| {
        tiles[y / height * SIDE.div_ceil(width) + x / width][y % height * width + x % width]
    })
}

fn psnr(source: &[[u8; 4]], decoded: &[[u8; 4]]) -> f32 {
    SquaredError::between(&Image::new(source, SIDE), &Image::new(decoded, SIDE)).psnr(4)
}

fn rejoined(blocks: &[u8], columns: usize) -> Vec<u8> {
    let (streams, mut joined) = ((LAYOUT.split)(blocks, columns), vec![0; blocks.len()]);
    (LAYOUT.join)(&Vec::from_iter(streams.iter().map(Vec::as_slice)), columns, &mut joined)
        .unwrap();
    joined
}

#[test]
fn every_block_size_follows_its_source() {
    let source = waves();
    for size in SIZES {
        let psnr = psnr(&source, &decoded(&encoded(&source, size, Content::Rgba, 0.0), size));
        assert!(psnr > if size == [4, 4] { 41.0 } else { 33.0 }, "{size:?} has {psnr} dB");
    }
}

/// An illegal block would be magenta, and misread endpoints would be far off too.
#[test]
fn no_block_of_noise_is_much_worse_than_its_mean() {
    let mut rng = Rng::with_seed(2);
    for (size, lambda) in SIZES.into_iter().zip([0.0, 5.0, 80.0].into_iter().cycle()) {
        let tints = [(); 13].map(|()| [(); 4].map(|()| [rng.u8(..=215), rng.u8(..=40)]));
        let source = picture(|x, y| {
            tints[(x / size[0] + y / size[1] * 5) % 13].map(|[low, span]| low + rng.u8(..=span))
        });
        let result = decoded(&encoded(&source, size, Content::Rgba, lambda), size);
        let pairs = source.as_flattened().iter().zip(result.as_flattened());
        let worst = pairs.map(|(a, b)| a.abs_diff(*b)).max().unwrap();
        assert!(worst <= 60, "{size:?} is off by {worst}");
    }
}

#[test]
fn opaque_and_clear_blocks_stay_exactly_so() {
    let source = waves();
    for (size, lambda) in SIZES.into_iter().zip([0.0, 30.0, 5000.0].into_iter().cycle()) {
        let result = decoded(&encoded(&source, size, Content::Rgba, lambda), size);
        for row in result.chunks(SIDE) {
            assert!(row[..20].iter().all(|pixel| pixel[3] == 0), "{size:?}");
            assert!(row[66..].iter().all(|pixel| pixel[3] == 255), "{size:?}");
        }
    }
}

#[test]
fn flat_colours_are_exact_when_nothing_is_optimised() {
    let source = picture(|x, y| [(x / 6 * 9) as u8, (y / 6 * 13) as u8, 77, 100 + (x / 6) as u8]);
    assert!(decoded(&encoded(&source, [6, 6], Content::Rgba, 0.0), [6, 6]) == source);
}

#[test]
fn a_normal_s_x_and_y_are_in_green_and_alpha() {
    let source = Vec::from_iter(waves().iter().map(|&[x, _, y, _]| [x, y, 0, 255]));
    let result = decoded(&encoded(&source, [5, 5], Content::Normal, 0.0), [5, 5]);
    let psnr = psnr(&source, &Vec::from_iter(result.iter().map(|&[_, x, _, y]| [x, y, 0, 255])));
    assert!(psnr > 42.0, "{psnr} dB");
}

#[test]
fn a_higher_lambda_trades_error_for_packed_size() {
    let source = waves();
    let [plain, some, much] = [0.0, 10.0, 100.0].map(|lambda| {
        let blocks = encoded(&source, [4, 4], Content::Rgba, lambda);
        (packed::pack(&LAYOUT, &blocks, 25).len(), psnr(&source, &decoded(&blocks, [4, 4])))
    });
    assert!(some.0 < plain.0 * 3 / 4 && much.0 < some.0 * 3 / 4, "{plain:?} {some:?} {much:?}");
    assert!(plain.1 > some.1 && some.1 > much.1 && much.1 > 30.0, "{plain:?} {some:?} {much:?}");
}

#[test]
fn masking_spares_a_gradient() {
    let source = picture(|x, y| [(x + y) as u8, (40 + x / 2) as u8, (200 - y) as u8, 255]);
    let image = Image::new(&source, SIDE);
    let [even, masked] = [None, Some(&Masking::of(&image))].map(|masking| {
        let options = Options { lambda: 50.0, masking, max_loss: None };
        psnr(&source, &decoded(&encode(&image, [6, 6], Content::Rgba, &options), [6, 6]))
    });
    assert!(masked > even + 1.0, "{masked} dB against {even}");
}

#[test]
fn a_gentle_slope_does_not_become_solid_tiles() {
    let source = picture(|x, y| {
        [60, 90, 120, 255].map(|base: u8| base.saturating_add(((3 * x + y) / 7) as u8))
    });
    let blocks = encoded(&source, [5, 5], Content::Rgba, 2.0);
    let solid = blocks.chunks(16).filter(|block| block[..2] == [0xfc, 0xfd]).count();
    assert!(solid <= 40, "{solid} of 400 blocks are solid");
}

#[test]
fn an_image_of_one_pixel_is_one_block() {
    let image = Image::new(&[[1, 2, 3, 4]], 1);
    let (blocks, mut tile) =
        (encode(&image, [12, 12], Content::Rgba, &Options::default()), [[0; 4]; 144]);
    decode::astc(&blocks, [12, 12], &mut tile);
    assert_eq!(tile[0], [1, 2, 3, 4]);
}

/// Random bytes are seldom blocks that the layout takes apart.
#[test]
fn encoded_blocks_join_exactly_even_with_bits_flipped() {
    let mut rng = Rng::with_seed(3);
    let opaque = Vec::from_iter(waves().iter().map(|&[r, g, b, _]| [r, g, b, 255]));
    for (source, content) in
        [(waves(), Content::Rgba), (opaque, Content::Rgba), (waves(), Content::Normal)]
    {
        for (size, lambda) in [([4, 4], 0.0), ([5, 5], 20.0), ([8, 6], 400.0)] {
            let mut blocks = encoded(&source, size, content, lambda);
            for _ in 0..8 {
                assert!(rejoined(&blocks, SIDE.div_ceil(size[0])) == blocks);
                assert!(rejoined(&blocks, 1) == blocks);
                for _ in 0..100 {
                    let at = rng.usize(..blocks.len());
                    blocks[at] ^= 1 << rng.u8(..8);
                }
            }
        }
    }
}

/// Packs store these streams, so they must never change.
#[test]
fn blocks_split_as_the_layout_documents() {
    let direct = |values: [u8; 6]| {
        let values = values.iter().rfold(0, |sum, &value| (sum << 8) | u128::from(value));
        0x1_0042 | (values << 17) | (0x1b2c_3d4e << 96)
    };
    let (first, second) = (direct([10, 50, 20, 70, 30, 90]), direct([11, 53, 22, 75, 33, 97]));
    let solid = 0xffff_5050_4646_3c3c_ffff_ffff_ffff_fdfc;
    let blocks = [first, first, second, solid, 0, solid].map(u128::to_le_bytes).concat();
    #[rustfmt::skip]
    let streams: [&[u8]; 14] = [
        &[0x42, 0, 1], &[6, 2, 4, 1, 0, 3], &[0; 16],
        &[178, 3, 8], &[20, 20, 2, 2, 245, 245], &[40, 42], &[10, 10, 11, 11], &[], &[0], &[],
        &[], &[], &[0x4e, 0x3d, 0x2c, 0x1b], &[],
    ];
    assert_eq!((LAYOUT.split)(&blocks, 2), streams);
    assert_eq!(rejoined(&blocks, 2), blocks);
}

#[test]
fn three_colours_in_a_block_stay_apart() {
    let colors = [[200, 30, 30, 255], [30, 200, 30, 255], [30, 30, 200, 255]];
    let source = picture(|x, y| colors[if y % 8 < 4 { 2 } else { x % 2 }]);
    let psnr = psnr(&source, &decoded(&encoded(&source, [8, 8], Content::Rgba, 0.0), [8, 8]));
    assert!(psnr > 28.0, "{psnr} dB");
}

#[test]
fn lone_bright_pixels_are_kept() {
    let source = picture(|x, y| if (7 * x + 13 * y) % 41 == 0 { [255; 4] } else { [0, 0, 0, 255] });
    assert!(psnr(&source, &decoded(&encoded(&source, [6, 6], Content::Rgba, 0.0), [6, 6])) > 50.0);
}

#[test]
fn damaged_streams_give_other_blocks_or_none() {
    let (mut rng, blocks) = (Rng::with_seed(4), encoded(&waves(), [6, 6], Content::Rgba, 20.0));
    let (whole, mut refused) = ((LAYOUT.split)(&blocks, 17), 0);
    for _ in 0..2000 {
        let mut streams = whole.clone();
        let stream = &mut streams[rng.usize(..whole.len())];
        let at = rng.usize(..=stream.len());
        match stream.get_mut(at).filter(|_| rng.bool()) {
            Some(byte) => *byte = rng.u8(..),
            None => stream.truncate(at),
        }
        let streams = Vec::from_iter(streams.iter().map(Vec::as_slice));
        refused += usize::from((LAYOUT.join)(&streams, 17, &mut blocks.clone()).is_none());
    }
    assert!((1..2000).contains(&refused));
}
