//! Decoding for a device that lacks a format.

use sutler::{Bitmap, ColorSpace, Fallback, PixelFormat, Sampling};

/// One pixel, its narrowest fallback, the sampling that is left and the decoded bytes.
fn decoded(format: PixelFormat, sampling: Sampling, block: &[u8]) -> (Fallback, Sampling, Vec<u8>) {
    let bitmap = Bitmap::new(1, 1, format, block.to_vec()).unwrap().with_sampling(sampling);
    let fallback = Fallback::narrowest(format, sampling, ColorSpace::Linear);
    let pixels = fallback.decode(&bitmap.surface(0, 0).unwrap()).unwrap();
    assert_eq!(pixels.len(), fallback.pixel_len());
    (fallback, fallback.sampling(sampling), pixels.to_vec())
}

/// A BC4 block of one value.
fn flat(value: u8) -> [u8; 8] {
    [value, value, 0, 0, 0, 0, 0, 0]
}

#[test]
fn a_fallback_has_only_the_channels_that_count() {
    use {Fallback::*, Sampling::*};
    assert_eq!(decoded(PixelFormat::Bc4, Grey, &flat(90)), (R8, Grey, vec![90]));
    let both = [flat(10), flat(200)].concat();
    assert_eq!(decoded(PixelFormat::Bc5, Direct, &both), (Rg8, Direct, vec![10, 200]));
    assert_eq!(decoded(PixelFormat::Rgba8, NormalGa, &[9, 9, 9, 70]), (Rg8, NormalRg, vec![9, 70]));
    assert_eq!(Fallback::narrowest(PixelFormat::Bc7, Grey, ColorSpace::Srgb), Rgba8);
}

#[test]
fn signed_values_and_floats_keep_their_range() {
    for value in (-127..=127_i8).map(i8::cast_unsigned) {
        let (fallback, _, pixels) = decoded(PixelFormat::Bc4Signed, Sampling::Direct, &flat(value));
        assert_eq!((fallback, pixels), (Fallback::R8Signed, vec![value]));
    }
    let floats = [2.0, -1e6, 1e6, 1.0_f32].map(f32::to_le_bytes);
    let (fallback, _, pixels) =
        decoded(PixelFormat::Rgba32Float, Sampling::Direct, floats.as_flattened());
    let halves = [0x4000, 0xfbff, 0x7bff, 0x3c00_u16].map(u16::to_le_bytes);
    assert_eq!((fallback, &pixels[..]), (Fallback::Rgba16Float, halves.as_flattened()));
    let (fallback, _, pixels) = decoded(PixelFormat::R32Float, Sampling::Direct, &floats[0]);
    assert_eq!((fallback, &pixels[..]), (Fallback::R16Float, &halves[0][..]));
}

#[test]
fn rgba8_has_the_channels_that_were_left_out() {
    let rgba8 = |format, sampling, block: &[u8]| {
        let bitmap = Bitmap::new(1, 1, format, block.to_vec()).unwrap();
        bitmap.with_sampling(sampling).to_rgba8().to_vec()
    };
    assert_eq!(rgba8(PixelFormat::Bc4, Sampling::Grey, &flat(90)), [90, 90, 90, 255]);
    let tilted = [204, 128, 229, 255];
    assert_eq!(
        rgba8(PixelFormat::Bc5, Sampling::NormalRg, &[flat(204), flat(128)].concat()),
        tilted
    );
    assert_eq!(rgba8(PixelFormat::Rgba8, Sampling::NormalGa, &[204, 204, 204, 128]), tilted);
}
