//! Small conversions of 8-bit pixels that several decoders need.

/// Makes an image opaque if all of its alpha is zero, which is the mark of a writer that meant it
/// as padding, and says whether it was.
#[cfg(any(feature = "bmp", feature = "dds", feature = "tga"))]
pub(super) fn ignore_blank_alpha(rgba: &mut [u8]) -> bool {
    let pixels = rgba.as_chunks_mut::<4>().0;
    let is_blank = pixels.iter().all(|pixel| pixel[3] == 0);
    if is_blank {
        for pixel in pixels {
            pixel[3] = 255;
        }
    }
    is_blank
}

/// Widens the RGB pixels in the first three quarters of `rgba` to fill it.
#[cfg(any(feature = "jpeg", feature = "webp"))]
pub(super) fn widen_rgb(rgba: &mut [u8]) {
    for index in (0..rgba.len() / 4).rev() {
        let pixel = [rgba[index * 3], rgba[index * 3 + 1], rgba[index * 3 + 2], 255];
        rgba[index * 4..][..4].copy_from_slice(&pixel);
    }
}

/// The values in a row of 1-, 2-, 4- or 8-bit fields, high bits first.
#[cfg(any(feature = "bmp", feature = "png"))]
pub(super) fn bit_fields(row: &[u8], bits: u8) -> impl Iterator<Item = u8> {
    row.iter()
        .flat_map(move |&byte| (0..8 / bits).map(move |field| byte << (field * bits) >> (8 - bits)))
}
