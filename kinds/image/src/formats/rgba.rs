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
#[cfg(feature = "webp")]
pub(super) fn widen_rgb(rgba: &mut [u8]) {
    for index in (0..rgba.len() / 4).rev() {
        let pixel = [rgba[index * 3], rgba[index * 3 + 1], rgba[index * 3 + 2], 255];
        rgba[index * 4..][..4].copy_from_slice(&pixel);
    }
}

/// The values in a row of 1-, 2-, 4- or 8-bit fields, high bits first.
#[cfg(feature = "bmp")]
pub(super) fn bit_fields(row: &[u8], bits: u8) -> impl Iterator<Item = u8> {
    row.iter()
        .flat_map(move |&byte| (0..8 / bits).map(move |field| byte << (field * bits) >> (8 - bits)))
}

#[cfg(any(feature = "bmp", feature = "png"))]
pub(super) type Palette = [[u8; 4]; 256];

/// Fills `rgba` with the colours of a row of 1-, 2-, 4- or 8-bit indices, high bits first.
#[cfg(any(feature = "bmp", feature = "png"))]
pub(super) fn look_up(indices: &[u8], bits: u8, palette: &Palette, rgba: &mut [u8]) {
    fn look_up_fields<const PER_BYTE: usize>(bytes: &[u8], palette: &Palette, rgba: &mut [u8]) {
        let bits = 8 / PER_BYTE;
        let fill = |pixels: &mut [[u8; 4]], byte: u8| {
            for (field, pixel) in pixels.iter_mut().enumerate() {
                *pixel = palette[usize::from(byte << (field * bits) >> (8 - bits))];
            }
        };
        let (groups, rest) = rgba.as_chunks_mut().0.as_chunks_mut::<PER_BYTE>();
        for (pixels, &byte) in groups.iter_mut().zip(bytes) {
            fill(pixels, byte);
        }
        if let Some(&byte) = bytes.get(groups.len()) {
            fill(rest, byte);
        }
    }
    match bits {
        1 => look_up_fields::<8>(indices, palette, rgba),
        2 => look_up_fields::<4>(indices, palette, rgba),
        4 => look_up_fields::<2>(indices, palette, rgba),
        _ => look_up_fields::<1>(indices, palette, rgba),
    }
}
