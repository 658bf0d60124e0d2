//! Encodes blocks with `block_compression`, and searches among two regions only where one is poor.

use block_compression::encode::compress_rgba16;
use block_compression::{BC6HSettings, CompressionVariant};
use half::f16;

use crate::{Image, Options};

/// One region is enough up to this root mean square error, in steps of a half float. A step is at
/// most a thousandth of the value.
const MAX_ERROR: u64 = 32;

/// Encodes an image's unsigned blocks, row by row. Alpha is dropped. What is negative or not a
/// number becomes 0, and infinity the largest number. There is no rate-distortion optimisation.
pub fn encode(image: &Image<'_, [f16; 4]>, _options: &Options<'_>) -> Vec<u8> {
    let [columns, rows] = image.blocks();
    let mut blocks = vec![0; columns * rows * 16];
    for (i, block) in blocks.chunks_exact_mut(16).enumerate() {
        let mut pixels = image.block(i % columns, i / columns);
        for value in pixels.as_flattened_mut() {
            *value = in_range(*value);
        }
        let compress = |settings, block: &mut [u8]| {
            compress_rgba16(
                CompressionVariant::BC6H(settings),
                pixels.as_flattened(),
                block,
                4,
                4,
                4 * 4,
            );
        };
        compress(BC6HSettings::very_fast(), block);
        if squared_error(&pixels, block) > 48 * MAX_ERROR * MAX_ERROR {
            compress(BC6HSettings::fast(), block);
        }
    }
    blocks
}

fn in_range(value: f16) -> f16 {
    // What is negative or not a number has greater bits than infinity.
    let bits = value.to_bits();
    if bits > f16::INFINITY.to_bits() {
        f16::ZERO
    } else {
        f16::from_bits(bits.min(f16::MAX.to_bits()))
    }
}

fn squared_error(pixels: &[[f16; 4]; 16], block: &[u8]) -> u64 {
    let mut decoded = [[0; 3]; 16];
    bcdec_rs::bc6h_half(block, decoded.as_flattened_mut(), 4 * 3, false);
    let pairs = pixels.iter().zip(&decoded).flat_map(|(pixel, decoded)| pixel.iter().zip(decoded));
    pairs.map(|(value, &decoded)| u64::from(value.to_bits().abs_diff(decoded)).pow(2)).sum()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::bc6h::LAYOUT;

    #[test]
    fn an_edge_between_two_ramps_gets_two_regions() {
        let pixels: [_; 16] = std::array::from_fn(|at| {
            let ramp = 1.0 + (at / 4) as f32 * 0.2;
            if at % 4 < 2 { [ramp, 1.0, 1.0, 1.0] } else { [1.0, 1.5, ramp, 1.0] }
                .map(f16::from_f32)
        });
        let block = encode(&Image::new(&pixels, 4), &Options::default());
        assert_ne!(block[0] & 3, 3);
        assert!(squared_error(&pixels, &block) < 48 * MAX_ERROR * MAX_ERROR);
    }

    #[test]
    fn values_out_of_range_become_the_nearest_in_it() {
        let pixel = [f16::NAN, f16::NEG_ONE, f16::INFINITY, f16::ONE];
        let block = encode(&Image::new(&[pixel], 1), &Options::default());
        let expected = [[f16::ZERO, f16::ZERO, f16::MAX, f16::ONE]; 16];
        assert!(squared_error(&expected, &block) <= 48 * MAX_ERROR * MAX_ERROR);
    }

    #[test]
    fn blocks_of_every_mode_split_and_join_exactly() {
        let mut random = fastrand::Rng::with_seed(1);
        let blocks: Vec<u8> = (0..4000 * 16).map(|_| random.u8(..)).collect();
        let (streams, mut joined) = ((LAYOUT.split)(&blocks, 40), vec![0; blocks.len()]);
        let streams: Vec<_> = streams.iter().map(Vec::as_slice).collect();
        assert_eq!((LAYOUT.join)(&streams, 40, &mut joined), Some(()));
        assert!(joined == blocks);
    }
}
