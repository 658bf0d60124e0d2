//! Spreads and reorders the bytes of pixels into RGBA8, with vectors.

use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch, u8x16};

/// In an order of channels, one that is 255 in every pixel.
pub(super) const OPAQUE: u8 = u8::MAX;

/// Converts as many pixels as both slices have. A packed pixel has `pixel_len` bytes, from 1 to 4,
/// and `order` says which of them each of red, green, blue and alpha is.
pub(super) fn shuffle(packed: &[u8], pixel_len: usize, order: [u8; 4], rgba: &mut [u8]) {
    let level = Level::new();
    let done = if level.is_fallback() {
        0
    } else {
        dispatch!(level, simd => shuffle_quads(simd, packed, pixel_len, order, rgba))
    };
    let pixels = rgba.as_chunks_mut().0[done..].iter_mut();
    for (pixel, bytes) in pixels.zip(packed[done * pixel_len..].chunks_exact(pixel_len)) {
        *pixel = order.map(|place| bytes.get(usize::from(place)).copied().unwrap_or(u8::MAX));
    }
}

/// Converts four pixels at a time while a whole vector can be read, and returns their number.
#[inline(always)]
fn shuffle_quads<S: Simd>(
    simd: S,
    mut packed: &[u8],
    pixel_len: usize,
    order: [u8; 4],
    rgba: &mut [u8],
) -> usize {
    let places = u8x16::from_fn(simd, |byte| order[byte % 4]);
    let opaque = places.simd_eq(OPAQUE).to_vector().to_bytes();
    let indices = (places & !opaque) + u8x16::from_fn(simd, |byte| (byte / 4 * pixel_len) as u8);
    let mut done = 0;
    for quad in rgba.as_chunks_mut().0 {
        let Some(bytes) = packed.first_chunk() else { break };
        *quad = (u8x16::load_array(simd, *bytes).swizzle_dyn(indices) | opaque).to_array();
        packed = &packed[4 * pixel_len..];
        done += 4;
    }
    done
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_channel_comes_from_its_place() {
        let mut rng = fastrand::Rng::with_seed(1);
        for _ in 0..300 {
            let (pixel_len, count) = (rng.usize(1..=4), rng.usize(..40));
            let order =
                [(); 4].map(|()| if rng.bool() { OPAQUE } else { rng.u8(..pixel_len as u8) });
            let (mut packed, mut rgba) = (vec![0; count * pixel_len], vec![0; count * 4]);
            rng.fill(&mut packed);
            shuffle(&packed, pixel_len, order, &mut rgba);
            let expected = packed.chunks(pixel_len).flat_map(|bytes| {
                order.map(|place| if place == OPAQUE { 255 } else { bytes[usize::from(place)] })
            });
            assert_eq!(rgba, Vec::from_iter(expected));
        }
    }
}
