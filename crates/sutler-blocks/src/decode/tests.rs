//! Compares the decoders with astcenc's and etcpak's, on random blocks.

use ctt_astcenc::bindings::{astcenc_image, astcenc_type_ASTCENC_TYPE_U8};
use ctt_astcenc::{Context, Flags, Preset, Profile, Swizzle};
use ctt_etcpak::decode as etcpak;
use fastrand::Rng;

use super::*;
use crate::astc::SIZES as ASTC_SIZES;

const MAGENTA: [u8; 4] = [255, 0, 255, 255];

/// Decodes blocks as one column, so that each block's pixels are together.
fn astcenc(blocks: &[[u8; 16]], [width, height]: [usize; 2], profile: Profile) -> Vec<[u8; 4]> {
    let (x, y, flags) = (width as u32, height as u32, Flags::DECOMPRESS_ONLY);
    let config = ctt_astcenc::config_init(profile, x, y, 1, Preset::Fast, flags).unwrap();
    let mut pixels = vec![[0; 4]; blocks.len() * width * height];
    let mut slice = pixels.as_mut_ptr().cast();
    let mut image = astcenc_image {
        dim_x: x,
        dim_y: y * blocks.len() as u32,
        dim_z: 1,
        data_type: astcenc_type_ASTCENC_TYPE_U8,
        data: &raw mut slice,
    };
    let mut context = Context::new(&config).unwrap();
    context.decompress(blocks.as_flattened(), &mut image, Swizzle::IDENTITY).unwrap();
    pixels
}

/// Blocks of every mode, and some of one colour, with random bits for the rest.
fn astc_blocks(rng: &mut Rng) -> Vec<[u8; 16]> {
    let mut starting = |low: u128, len: u32| (rng.u128(..) << len | low).to_le_bytes();
    let mut blocks = Vec::from_iter((0..1 << 15).map(|at| starting(at & 0x1fff, 13)));
    blocks.extend((0..64).map(|_| starting(0xdfc, 12)));
    blocks.push(starting(0xffff_ffff_ffff_fdfc, 64));
    blocks
}

#[test]
fn astc_gives_what_astcenc_gives_for_any_block() {
    let mut rng = Rng::with_seed(1);
    for size in ASTC_SIZES {
        let (blocks, mut tile) = (astc_blocks(&mut rng), vec![[0; 4]; size[0] * size[1]]);
        let expected = astcenc(&blocks, size, Profile::Ldr);
        let mut legal = 0;
        for (block, expected) in blocks.iter().zip(expected.chunks(tile.len())) {
            astc(block, size, &mut tile);
            assert_eq!(tile, expected, "{size:?} {block:02x?}");
            legal += usize::from(tile[0] != MAGENTA);
        }
        assert!((500..blocks.len() - 500).contains(&legal), "{size:?} has {legal} legal blocks");
    }
}

#[test]
fn astc_is_within_one_of_what_an_srgb_format_gives() {
    let (blocks, mut tile) = (astc_blocks(&mut Rng::with_seed(2)), [[0; 4]; 36]);
    for (block, expected) in
        blocks.iter().zip(astcenc(&blocks, [6, 6], Profile::LdrSrgb).chunks(36))
    {
        astc(block, [6, 6], &mut tile);
        let mut pairs = tile.as_flattened().iter().zip(expected.as_flattened());
        assert!(pairs.all(|(own, expected)| own.abs_diff(*expected) <= 1), "{block:02x?}");
    }
}

fn random_blocks() -> impl Iterator<Item = [u8; 16]> {
    let mut rng = Rng::with_seed(3);
    (0..20_000).map(move |_| rng.u128(..).to_le_bytes())
}

fn tile_of<T: Copy + Default>(decode: fn(&[u8], &mut [T]), block: &[u8]) -> [T; 16] {
    let mut tile = [T::default(); 16];
    decode(block, &mut tile);
    tile
}

#[test]
fn etc2_gives_what_etcpak_gives_for_any_block() {
    for block in random_blocks() {
        let (rgb, rgba) = (tile_of(etc2_rgb, &block[..8]), tile_of(etc2_rgba, &block));
        assert_eq!(rgb.as_flattened(), etcpak::decode_rgb(&block[..8], 4, 4), "{block:02x?}");
        assert_eq!(rgba.as_flattened(), etcpak::decode_rgba(&block, 4, 4), "{block:02x?}");
    }
}

/// etcpak keeps only the highest 8 of the 11 bits, and rounds signed values towards zero.
#[test]
fn eac_gives_what_etcpak_gives_for_any_block() {
    for block in random_blocks() {
        for (channel, half) in block.chunks(8).enumerate() {
            let reds = |is_signed| etcpak::decode_r(half, 4, 4, is_signed).into_iter().step_by(4);
            let own =
                tile_of(eac, &block).map(|texel| (texel[channel] * 2047.0).round() as i32 / 8);
            assert!(reds(false).map(i32::from).eq(own), "{half:02x?}");
            let own = tile_of(eac_signed, &block)
                .map(|texel| (texel[channel] * 1023.0).round() as i32 / 8);
            assert!(reds(true).map(|red| i32::from(red.max(1)) - 128).eq(own), "{half:02x?}");
        }
        assert!(tile_of(eac, &block[..8]).iter().all(|texel| texel[1..] == [0.0, 0.0, 1.0]));
    }
}

#[test]
fn one_bit_of_alpha_takes_the_place_of_the_third_colour() {
    for mut block in random_blocks() {
        block[3] |= 2;
        assert_eq!(tile_of(etc2_rgb_a1, &block[..8]), tile_of(etc2_rgb, &block[..8]));
    }
    // Grey 132, with steps of 2 and 8. Each column has the next index.
    let tile = tile_of(etc2_rgb_a1, &[0x80, 0x80, 0x80, 0, 0xff, 0, 0xf0, 0xf0]);
    let grey = |value| [value, value, value, 255];
    assert_eq!(tile[..], [grey(132), grey(140), [0; 4], grey(124)].repeat(4));
}
