use fastrand::Rng;

use super::*;
use crate::{Image, Layout, Options, SquaredError, decode};

/// It is not whole blocks.
const SIDE: usize = 94;
const COLUMNS: usize = SIDE.div_ceil(4);

struct Format {
    encode: fn(&Image<'_>, &Options<'_>) -> Vec<u8>,
    decode: fn(&[u8], &mut [[u8; 4]]),
    layout: Layout,
    channels: usize,
}

const RGB: Format =
    Format { encode: encode_rgb, decode: decode::etc2_rgb, layout: RGB_LAYOUT, channels: 3 };
const RGBA: Format =
    Format { encode: encode_rgba, decode: decode::etc2_rgba, layout: RGBA_LAYOUT, channels: 4 };
const R11: Format =
    Format { encode: encode_r11, decode: eac_bytes, layout: R11_LAYOUT, channels: 1 };
const RG11: Format =
    Format { encode: encode_rg11, decode: eac_bytes, layout: RG11_LAYOUT, channels: 2 };

fn eac_bytes(block: &[u8], tile: &mut [[u8; 4]]) {
    let mut texels = [[0.0; 4]; 16];
    decode::eac(block, &mut texels);
    tile.copy_from_slice(&texels.map(|texel| texel.map(|value| (value * 255.0).round() as u8)));
}

impl Format {
    /// The blocks, and the pixels that they decode to.
    fn round_trip(&self, source: &[[u8; 4]], lambda: f32) -> (Vec<u8>, Vec<[u8; 4]>) {
        let blocks =
            (self.encode)(&Image::new(source, SIDE), &Options { lambda, ..Options::default() });
        let mut tiles = vec![[[0; 4]; 16]; COLUMNS * COLUMNS];
        for (block, tile) in blocks.chunks(self.layout.block_len).zip(&mut tiles) {
            (self.decode)(block, tile);
        }
        (blocks, picture(|x, y| tiles[y / 4 * COLUMNS + x / 4][y % 4 * 4 + x % 4]))
    }

    /// The size of the compressed streams, and the PSNR. Packing would leave most of such short
    /// streams as they are.
    fn measure(&self, source: &[[u8; 4]], lambda: f32) -> (usize, f32) {
        let (blocks, decoded) = self.round_trip(source, lambda);
        let error = SquaredError::between(&Image::new(source, SIDE), &Image::new(&decoded, SIDE));
        let mut frame = Vec::with_capacity(zstd_safe::compress_bound(blocks.len()));
        let streams = (self.layout.split)(&blocks, COLUMNS);
        let lens = streams.iter().map(|stream| zstd_safe::compress(&mut frame, stream, 1).unwrap());
        (lens.sum(), error.psnr(self.channels))
    }
}

fn picture(mut pixel: impl FnMut(usize, usize) -> [u8; 4]) -> Vec<[u8; 4]> {
    (0..SIDE * SIDE).map(|at| pixel(at % SIDE, at / SIDE)).collect()
}

/// Grainy colour, with alpha that is clear on the left and opaque on the right.
fn grain() -> Vec<[u8; 4]> {
    let mut rng = Rng::with_seed(1);
    picture(|x, y| {
        let (light, alpha) =
            ((x + y / 2) as u8 + rng.u8(..20), (x.saturating_sub(24) * 8).min(255) as u8);
        [light + (y / 2) as u8, light + 40, light + 10, alpha]
    })
}

#[test]
fn a_higher_lambda_trades_error_for_packed_size() {
    for format in [RGB, RGBA, R11, RG11] {
        let [plain, optimised] = [0.0, 100.0].map(|lambda| format.measure(&grain(), lambda));
        assert!(plain.1 > 38.0 && optimised.1 > 30.0, "{plain:?} {optimised:?}");
        assert!(optimised.0 < plain.0 * 3 / 4, "{plain:?} {optimised:?}");
    }
}

#[test]
fn a_gradient_of_hue_is_planar() {
    let source = picture(|x, y| [(x % 32 * 8) as u8, (y % 32 * 8) as u8, (250 - 2 * x) as u8, 255]);
    assert!(RGB.measure(&source, 0.0).1 > 45.0);
}

#[test]
fn two_hues_in_a_block_stay_apart() {
    let mut rng = Rng::with_seed(2);
    let palettes = [(); 64].map(|()| {
        [[2, 8], [8, 2]].map(|[r, b]| [r + rng.u8(..5), 2 + rng.u8(..11), b + rng.u8(..5)])
    });
    let source = picture(|x, y| {
        let block = x / 4 + y / 4 * COLUMNS;
        let hue = usize::from(x % 2 == y % 2);
        // Both hues vary in brightness in some blocks, and only one does in the others.
        let step = if block % 3 == hue {
            0
        } else if x % 4 < 2 {
            16
        } else {
            -16
        };
        let [r, g, b] =
            palettes[block % 64][hue].map(|value| (value * 17).saturating_add_signed(step));
        [r, g, b, 255]
    });
    let psnr = RGB.measure(&source, 0.0).1;
    assert!(psnr > 40.0, "{psnr} dB");
}

#[test]
fn opaque_and_clear_blocks_stay_exactly_so() {
    for row in RGBA.round_trip(&grain(), 5000.0).1.chunks(SIDE) {
        assert!(row[..24].iter().all(|pixel| pixel[3] == 0));
        assert!(row[56..].iter().all(|pixel| pixel[3] == 255));
    }
}

#[test]
fn flat_values_of_one_channel_are_exact() {
    let source = picture(|x, y| [(x / 4 + y / 4 * COLUMNS) as u8, 0, 0, 255]);
    assert!(R11.round_trip(&source, 0.0).1 == source);
}

#[test]
fn any_bytes_join_exactly() {
    let mut rng = Rng::with_seed(3);
    for Format { layout, .. } in [RGB, RGBA, R11, RG11] {
        for columns in [1, 7, 700] {
            let blocks = Vec::from_iter((0..1400 * layout.block_len).map(|_| rng.u8(..)));
            let (streams, mut joined) = ((layout.split)(&blocks, columns), vec![0; blocks.len()]);
            (layout.join)(&Vec::from_iter(streams.iter().map(Vec::as_slice)), columns, &mut joined)
                .unwrap();
            assert!(joined == blocks);
        }
    }
}

/// Packs store these streams, so they must never change.
#[test]
fn blocks_split_as_the_layout_documents() {
    let alpha = |base| [base, 0x1d, 0b0000_0100, 0b0010_0000, 0b1100_0100, 0, 0, 63];
    let (halves, planar) =
        ([0x51, 0x41, 0x3f, 0x26, 0x12, 0x34, 0x56, 0x78], [0, 0, 4, 2, 1, 2, 3, 4]);
    let blocks = [alpha(100), halves, alpha(90), planar].concat();
    let indices = [1, 2, 3, 4, 0, 0, 0, 63].repeat(2);
    #[rustfmt::skip]
    let streams: [&[u8]; 8] = [
        &[100, 246], &[0x1d; 2], &indices,
        &[0x26, 0xfd], &[0x41], &[0x10, 0xfe], &[0x15, 0x37, 0x26, 0x48], &planar,
    ];
    assert_eq!((RGBA_LAYOUT.split)(&blocks, 2), streams);
}
