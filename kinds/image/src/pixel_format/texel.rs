//! Converts rows of uncompressed pixels to and from RGBA floats. No colour curve is applied.

use super::{Codec, PixelFormat};

/// Red, green, blue and alpha.
pub(crate) type Texel = [f32; 4];

#[derive(Clone, Copy)]
pub(crate) struct PixelCodec {
    /// Reads a row. Missing colour channels are 0, and missing alpha is 1.
    pub(crate) read: fn(PixelFormat, row: &[u8], &mut [Texel]),
    /// Writes a row, rounding each channel to the nearest value that the format has.
    pub(crate) write: fn(PixelFormat, &[Texel], row: &mut [u8]),
}

/// The codec of a format whose channels are all alike, from the conversions of one channel.
macro_rules! per_channel {
    ($read:expr, $write:expr) => {
        Codec::Pixels(PixelCodec {
            read: |format, row, texels| read_channels(format, row, texels, $read),
            write: |format, texels, row| write_channels(format, texels, row, $write),
        })
    };
}

pub(super) const UNORM8: Codec = per_channel!(|[byte]| from_byte(byte), |value| [to_byte(value)]);
pub(super) const UNORM16: Codec =
    per_channel!(|bytes| f32::from(u16::from_le_bytes(bytes)) / 65535.0, |value| ((value * 65535.0
        + 0.5)
        as u16)
        .to_le_bytes());
pub(super) const FLOAT16: Codec =
    per_channel!(|bytes| from_half(u16::from_le_bytes(bytes)), |value| to_half(value)
        .to_le_bytes());
pub(super) const FLOAT32: Codec = per_channel!(f32::from_le_bytes, f32::to_le_bytes);

pub(super) const RG11B10: Codec = Codec::Pixels(PixelCodec {
    read: |_, row, texels| {
        read_words(row, texels, |word| {
            [(word & 0x7ff) << 4, (word >> 11 & 0x7ff) << 4, word >> 22 << 5]
                .map(|half| from_half(half as u16))
        });
    },
    write: |_, texels, row| {
        write_words(texels, row, |[r, g, b, _]| {
            to_small_float(r, 6) | to_small_float(g, 6) << 11 | to_small_float(b, 5) << 22
        });
    },
});

pub(super) const RGB9E5: Codec = Codec::Pixels(PixelCodec {
    read: |_, row, texels| {
        read_words(row, texels, |word| {
            [0, 9, 18].map(|shift| (word >> shift & 0x1ff) as f32 * shared_unit(word >> 27))
        });
    },
    write: |_, texels, row| {
        write_words(texels, row, |[r, g, b, _]| {
            let largest = r.max(g).max(b);
            let exponent =
                (0..31).find(|&exponent| largest < 511.5 * shared_unit(exponent)).unwrap_or(31);
            let [r, g, b] =
                [r, g, b].map(|value| ((value / shared_unit(exponent) + 0.5) as u32).min(511));
            r | g << 9 | b << 18 | exponent << 27
        });
    },
});

/// Maps 0..255 to 0..1.
pub(crate) fn from_byte(byte: u8) -> f32 {
    f32::from(byte) / 255.0
}

fn read_words(row: &[u8], texels: &mut [Texel], unpack: impl Fn(u32) -> [f32; 3]) {
    for (texel, word) in texels.iter_mut().zip(row.as_chunks().0) {
        let [r, g, b] = unpack(u32::from_le_bytes(*word));
        *texel = [r, g, b, 1.0];
    }
}

/// Maps 0..1 to 0..255, clamping.
pub(crate) fn to_byte(value: f32) -> u8 {
    (value * 255.0 + 0.5) as u8
}

fn read_channels<const N: usize>(
    format: PixelFormat,
    row: &[u8],
    texels: &mut [Texel],
    read: impl Fn([u8; N]) -> f32,
) {
    for (texel, pixel) in texels.iter_mut().zip(row.chunks_exact(format.block_len())) {
        *texel = [0.0, 0.0, 0.0, 1.0];
        for (value, bytes) in texel.iter_mut().zip(pixel.as_chunks().0) {
            *value = read(*bytes);
        }
    }
}

fn write_channels<const N: usize>(
    format: PixelFormat,
    texels: &[Texel],
    row: &mut [u8],
    write: impl Fn(f32) -> [u8; N],
) {
    for (texel, pixel) in texels.iter().zip(row.chunks_exact_mut(format.block_len())) {
        for (value, bytes) in texel.iter().zip(pixel.as_chunks_mut().0) {
            *bytes = write(*value);
        }
    }
}

fn write_words(texels: &[Texel], row: &mut [u8], pack: impl Fn(Texel) -> u32) {
    for (texel, word) in texels.iter().zip(row.as_chunks_mut().0) {
        *word = pack(*texel).to_le_bytes();
    }
}

/// The value of one mantissa step under a shared exponent: 2 to the power `exponent - 24`.
fn shared_unit(exponent: u32) -> f32 {
    f32::from_bits((exponent + 127 - 24) << 23)
}

/// 2¹¹², the ratio between the exponent biases of `f32` and of the floats with 5-bit exponents.
/// Scaling by it converts between them, subnormal numbers included.
const REBIAS: f32 = f32::from_bits((127 + 112) << 23);

fn from_half(half: u16) -> f32 {
    let bits = u32::from(half & 0x7fff) << 13;
    let magnitude = match half & 0x7c00 {
        0x7c00 => f32::from_bits(bits | 0x7f80_0000),
        _ => f32::from_bits(bits) * REBIAS,
    };
    if half & 0x8000 == 0 { magnitude } else { -magnitude }
}

fn to_half(value: f32) -> u16 {
    u16::from(value.is_sign_negative()) << 15 | to_small_float(value.abs(), 10) as u16
}

/// Encodes an unsigned float with a 5-bit exponent, clamped to its finite range.
fn to_small_float(value: f32, mantissa_bits: u32) -> u32 {
    let dropped = 23 - mantissa_bits;
    let bits = if value > 0.0 { (value / REBIAS).to_bits() } else { 0 };
    ((bits + (1 << (dropped - 1))) >> dropped).min((31 << mantissa_bits) - 1)
}

#[cfg(test)]
mod tests {
    use super::*;
    use PixelFormat::{Rg11b10Float, Rgb9e5Float};

    #[test]
    fn halves_have_their_standard_values() {
        let known = [
            (0x3c00, 1.0),
            (0xc000, -2.0),
            (0x7bff, 65504.0),
            (1, 1.0 / 16_777_216.0),
            (0x7c00, f32::INFINITY),
        ];
        for (half, value) in known {
            assert_eq!(from_half(half), value);
        }
    }

    #[test]
    fn every_finite_half_survives_a_round_trip() {
        for half in (0..=u16::MAX).filter(|half| half & 0x7c00 != 0x7c00) {
            assert_eq!(to_half(from_half(half)), half);
        }
    }

    #[test]
    fn packed_floats_have_their_standard_layout() {
        let known: [(_, u32); 2] = [
            (Rg11b10Float, 15 << 6 | 14 << 17 | 16 << 27),
            (Rgb9e5Float, 128 | 64 << 9 | 256 << 18 | 17 << 27),
        ];
        for (format, word) in known {
            let (mut texels, mut row) = ([[0.0; 4]], [0; 4]);
            let PixelCodec { read, write } = format.pixel_codec().unwrap();
            read(format, &word.to_le_bytes(), &mut texels);
            assert_eq!(texels, [[1.0, 0.5, 2.0, 1.0]]);
            write(format, &texels, &mut row);
            assert_eq!(row, word.to_le_bytes());
        }
    }
}
