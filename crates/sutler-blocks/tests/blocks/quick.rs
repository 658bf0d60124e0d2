//! The encoders that a load uses.

use std::array;

use fastrand::Rng;
use sutler_blocks::{Image, decode, quick};

type Tile = [[u8; 4]; 16];

fn decoded(block: &[u8], decode: impl Fn(&[u8], &mut [[u8; 4]])) -> Tile {
    let mut tile = [[0; 4]; 16];
    decode(block, &mut tile);
    tile
}

fn bc7(block: &[u8], tile: &mut [[u8; 4]]) {
    bcdec_rs::bc7(block, tile.as_flattened_mut(), 16);
}

fn worst(a: &Tile, b: &Tile) -> u8 {
    a.as_flattened().iter().zip(b.as_flattened()).map(|(a, b)| a.abs_diff(*b)).max().unwrap()
}

#[test]
fn colours_on_a_line_come_back_within_half_a_step_with_any_alpha() {
    let mut random = Rng::with_seed(1);
    for case in 0..3000 {
        let (span, has_alpha, is_grey) = (random.i32(0..90), case % 2 == 1, case % 3 == 0);
        let start: [i32; 4] = array::from_fn(|_| random.i32(span..=255 - span));
        let change: [i32; 4] = array::from_fn(|_| random.i32(-span..=span));
        let source: Tile = array::from_fn(|_| {
            let (along, across) = (random.i32(0..=64), random.i32(0..=64));
            let value = |c: usize, place| (start[c] + change[c] * place / 64) as u8;
            let [red, green, blue] = [0, 1, 2].map(|c| value(if is_grey { 0 } else { c }, along));
            [red, green, blue, if has_alpha { value(3, across) } else { 255 }]
        });
        let image = Image::new(&source, 4);
        let astc = decoded(&quick::astc(&image), |block, tile| decode::astc(block, [4, 4], tile));
        let allowed = if has_alpha { span / 6 + 5 } else { span / 24 + 3 };
        for result in [decoded(&quick::bc7(&image), bc7), astc] {
            assert!(i32::from(worst(&source, &result)) <= allowed, "{source:?} gave {result:?}");
            assert!(has_alpha || result.iter().all(|pixel| pixel[3] == 255));
        }
    }
}

#[test]
fn bc1_becomes_bc7_unless_it_has_three_colours() {
    let mut random = Rng::with_seed(2);
    for _ in 0..3000 {
        let block = random.u64(..);
        let converted = quick::bc7_from_bc1(&block.to_le_bytes());
        assert_eq!(converted.is_some(), block as u16 > (block >> 16) as u16);
        let Some(converted) = converted else { continue };
        let bc1 = |block: &[u8], tile: &mut [[u8; 4]]| {
            bcdec_rs::bc1(block, tile.as_flattened_mut(), 16);
        };
        assert!(worst(&decoded(&block.to_le_bytes(), bc1), &decoded(&converted, bc7)) <= 3);
    }
}

#[test]
fn etc2_gains_an_opaque_alpha_and_keeps_its_pixels() {
    let mut random = Rng::with_seed(3);
    for block in (0..100).map(|_| random.u64(..).to_le_bytes()) {
        let with_alpha = decoded(&quick::etc2_rgba_from_rgb(&block), decode::etc2_rgba);
        assert_eq!(with_alpha, decoded(&block, decode::etc2_rgb));
    }
}
