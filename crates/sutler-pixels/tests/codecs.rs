//! Every form gives back its pixels, is laid out as the manual says, and refuses or survives damage.

use sutler_pixels::{indexed, rows, tiles};

/// Patches that are flat, or noisy by any number of bits in each channel, along either axis.
fn image(width: usize, height: usize, random: &mut fastrand::Rng) -> Vec<u8> {
    let (mut pixels, mut noise) = (vec![0u8; width * height * 4], [0; 4]);
    let mut distance = 4;
    for at in 0..pixels.len() {
        if random.usize(..width * 24) == 0 {
            let is_flat = random.bool();
            noise = [(); 4].map(|()| if is_flat { 0 } else { (0xffu32 >> random.u32(..9)) as u8 });
            distance = if random.bool() { 4 } else { width * 4 };
        }
        let before = at.checked_sub(distance).map_or(0, |before| pixels[before]);
        let noise = noise[at % 4];
        pixels[at] = before.wrapping_add(random.u8(..) & noise).wrapping_sub(noise / 2);
    }
    pixels
}

fn from_tiles(packed: &[u8], width: usize, len: usize) -> Option<Vec<u8>> {
    let mut pixels = vec![0xaa; len];
    tiles::decode(packed, width as u32, &mut pixels).map(|()| pixels)
}

#[test]
fn any_image_comes_back_from_tiles_and_the_wrong_length_is_refused() {
    let mut random = fastrand::Rng::with_seed(1);
    for _ in 0..600 {
        let (width, height) = (random.usize(1..40), random.usize(1..30));
        let pixels = image(width, height, &mut random);
        let packed = tiles::encode(&pixels, width as u32);
        assert_eq!(from_tiles(&packed, width, pixels.len()).as_ref(), Some(&pixels));
        assert_eq!(from_tiles(&packed[..packed.len() - 1], width, pixels.len()), None);
        assert_eq!(from_tiles(&[&packed[..], &[0]].concat(), width, pixels.len()), None);
        assert_eq!(from_tiles(&packed, width, pixels.len() + 16 * width), None);
    }
}

#[test]
fn damaged_tiles_are_refused_or_overwrite_every_pixel() {
    let (mut random, mut accepted) = (fastrand::Rng::with_seed(2), 0);
    for _ in 0..600 {
        let (width, height) = (random.usize(1..20), random.usize(1..20));
        let mut packed = tiles::encode(&image(width, height, &mut random), width as u32);
        let at = random.usize(..packed.len());
        packed[at] = random.u8(..);
        // A recycled buffer's old bytes must not show through.
        let mut other = vec![0x55; width * height * 4];
        let decoded = from_tiles(&packed, width, other.len());
        assert_eq!(decoded, tiles::decode(&packed, width as u32, &mut other).map(|()| other));
        accepted += usize::from(decoded.is_some());
    }
    assert!((1..600).contains(&accepted));
}

#[test]
fn tiles_are_laid_out_as_documented() {
    // Each column of the first tile is a grey one darker than the last, and the second tile is empty.
    let row = [[255, 255, 255, 0], [254, 254, 254, 0], [253, 253, 253, 0], [252, 252, 252, 0]];
    let pixels = [row, [[0; 4]; 4]].as_flattened().as_flattened().repeat(4);
    // From the left and less green, green alone has differences, of one bit. Then comes a run.
    assert_eq!(tiles::encode(&pixels, 8), [2, 0, 0, 0, 0x08, 0x30, 0x00, 0x40, 0, 0]);

    // From above, red has one bit and green two. In the first column, those go by -1 and 1 and then stay.
    let (first, still) = (3 << 1, 1 | 2 << 1);
    let half =
        |first: u32| (1..8).fold(first, |bits, pixel| bits | still << (3 * pixel)).to_le_bytes();
    let packed = [&[1, 0, 0, 0, 1 | 2 << 3, 0], &half(first)[..3], &half(still)[..3]].concat();
    let row = [[255, 1, 0, 0], [0; 4], [0; 4], [0; 4]];
    assert_eq!(from_tiles(&packed, 4, 64), Some(row.as_flattened().repeat(4)));
}

#[test]
fn a_run_crosses_rows_and_a_long_one_is_split() {
    let pixels = vec![0; 1000 * 1000 * 4];
    let packed = tiles::encode(&pixels, 1000);
    assert_eq!((packed.len(), from_tiles(&packed, 1000, pixels.len())), (8, Some(pixels)));
}

#[test]
fn an_image_is_indexed_only_up_to_256_colours() {
    let mut random = fastrand::Rng::with_seed(3);
    for count in [1, 2, 100, 255, 256, 257] {
        let colors: Vec<_> = (0..count).map(|it: u32| it.wrapping_mul(0x0301_0507)).collect();
        let mut pixels: Vec<_> = (0..2000).map(|_| colors[random.usize(..colors.len())]).collect();
        pixels.extend(&colors);
        let pixels: Vec<_> = pixels.into_iter().flat_map(u32::to_le_bytes).collect();
        assert_eq!(indexed::fits(&pixels), count <= 256);
        let Some(stored) = indexed::encode(&pixels) else {
            assert_eq!(count, 257);
            continue;
        };
        assert_eq!(stored.len(), 1 + 4 * count as usize + pixels.len() / 4);
        let mut back = vec![0; pixels.len()];
        assert_eq!(indexed::decode(&stored[..stored.len() - 1], &mut back), None);
        assert_eq!(indexed::decode(&stored, &mut back), Some(()));
        assert_eq!(back, pixels);
    }
}

#[test]
fn an_index_past_the_palette_is_transparent_black() {
    let mut pixels = [9; 8];
    assert_eq!(indexed::decode(&[0, 1, 2, 3, 4, 0, 200], &mut pixels), Some(()));
    assert_eq!(pixels, [1, 2, 3, 4, 0, 0, 0, 0]);
}

#[test]
fn rows_are_laid_out_as_documented_and_damage_overwrites_every_pixel() {
    let row = [[3, 1, 0, 0], [0; 4]].repeat(8).concat();
    // Less green, that is 2, 1 and -1: widths of 3, 2, 1 and 0 bits, and then a run of one.
    let (first, second) = (6 | 3 << 3, 4 | 2 << 3 | 1 << 5);
    let four = u32::to_le_bytes(first | second << 6 | first << 12 | second << 18);
    let packed = [&[2, 0, 0, 0, 0x23, 0x01, 0x01, 0xf0], &four[..3].repeat(4)[..]].concat();
    let decoded = |packed: &[u8], old: u8| {
        let mut pixels = vec![old; 2 * rows::GROUP];
        rows::decode(packed, 16, &mut pixels).map(|()| pixels)
    };
    assert_eq!(decoded(&packed, 1), Some(row.repeat(2)));
    assert_eq!(decoded(&packed[..packed.len() - 1], 1), None);
    for (at, byte) in (0..packed.len()).flat_map(|at| (0..=255).map(move |byte| (at, byte))) {
        let mut damaged = packed.clone();
        damaged[at] = byte;
        assert_eq!(decoded(&damaged, 1), decoded(&damaged, 2));
    }
}
