//! Turns a line of each of a JPEG's components into RGBA.

use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch};

use crate::formats::shuffle::{OPAQUE, shuffle};

/// What Cb and Cr add to red, green and blue beyond a whole multiple of them, in 65,536ths.
const RED: [i32; 2] = [0, 26345];
const GREEN: [i32; 2] = [-22554, 18734];
const BLUE: [i32; 2] = [-14942, 0];

#[derive(Clone, Copy)]
pub(super) enum ColorModel {
    Grey,
    YCbCr,
    Rgb,
    /// As Adobe writes it, where 0 is full ink.
    Cmyk,
    /// CMYK whose first three components are inverted and stored as YCbCr.
    Ycck,
}

impl ColorModel {
    /// The lines of the model's components must be padded to a multiple of 64 samples.
    pub(super) fn to_rgba(self, lines: [&[u8]; 4], rgba: &mut [u8]) {
        let [first, second, third, black] = lines;
        match self {
            Self::Grey => shuffle(first, 1, [0, 0, 0, OPAQUE], rgba),
            Self::YCbCr | Self::Ycck => {
                dispatch!(Level::new(), simd => from_ycbcr(simd, [first, second, third], rgba));
            }
            Self::Rgb | Self::Cmyk => {
                let samples = first.iter().zip(second).zip(third);
                for (pixel, ((&r, &g), &b)) in rgba.as_chunks_mut().0.iter_mut().zip(samples) {
                    *pixel = [r, g, b, u8::MAX];
                }
            }
        }
        let inversion = match self {
            Self::Cmyk => 0,
            Self::Ycck => u8::MAX,
            _ => return,
        };
        for (pixel, &black) in rgba.as_chunks_mut::<4>().0.iter_mut().zip(black) {
            for value in &mut pixel[..3] {
                *value = ((u16::from(*value ^ inversion) * u16::from(black) + 127) / 255) as u8;
            }
        }
    }
}

#[inline(always)]
fn from_ycbcr<S: Simd>(simd: S, [y, cb, cr]: [&[u8]; 3], rgba: &mut [u8]) {
    let len = S::u8s::LEN;
    let samples = y.chunks_exact(len).zip(cb.chunks_exact(len)).zip(cr.chunks_exact(len));
    for (pixels, ((y, cb), cr)) in rgba.chunks_mut(4 * len).zip(samples) {
        let y = S::u8s::from_slice(simd, y).widen();
        let cb = S::u8s::from_slice(simd, cb).widen();
        let cr = S::u8s::from_slice(simd, cr).widen();
        let (first, second) = convert::<S>(y.0, cb.0, cr.0);
        let (third, fourth) = convert::<S>(y.1, cb.1, cr.1);
        if pixels.len() == 4 * len {
            store::<S>([first, second, third, fourth], pixels);
        } else {
            let mut whole = [0; 4 * 64];
            store::<S>([first, second, third, fourth], &mut whole);
            pixels.copy_from_slice(&whole[..pixels.len()]);
        }
    }
}

#[inline(always)]
fn store<S: Simd>(vectors: [S::i16s; 4], bytes: &mut [u8]) {
    for (index, vector) in vectors.into_iter().enumerate() {
        vector.to_bytes().store_slice(&mut bytes[index * S::u8s::LEN..][..S::u8s::LEN]);
    }
}

/// Gives the bytes of the pixels.
#[inline(always)]
fn convert<S: Simd>(y: S::u16s, cb: S::u16s, cr: S::u16s) -> (S::i16s, S::i16s) {
    let (y, cb, cr) = (y.cast_signed(), cb.cast_signed() - 128, cr.cast_signed() - 128);
    let red = (y + cr + weigh::<S>(cb, cr, RED)).max(0).min(255);
    let green = (y - cr + weigh::<S>(cb, cr, GREEN)).max(0).min(255);
    let blue = (y + cb + cb + weigh::<S>(cb, cr, BLUE)).max(0).min(255);
    (red | green << 8).interleave(blue | !0xff_i16)
}

/// The rounded sum of two products. Taking each weight a byte at a time keeps it exact in 16 bits.
#[inline(always)]
fn weigh<S: Simd>(cb: S::i16s, cr: S::i16s, weights: [i32; 2]) -> S::i16s {
    let low = weights.map(|weight| i16::from(weight as i8));
    let high = weights.map(|weight| ((weight + 128) >> 8) as i16);
    (cb * high[0] + cr * high[1] + ((cb * low[0] + cr * low[1]) >> 8) + 128) >> 8
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ycbcr_follows_its_definition() {
        let mut rng = fastrand::Rng::with_seed(1);
        let lines = [(); 3].map(|()| Vec::from_iter((0..4096).map(|_| rng.u8(..))));
        let mut rgba = vec![0; 4 * 4090];
        ColorModel::YCbCr.to_rgba([&lines[0], &lines[1], &lines[2], &[]], &mut rgba);
        for (x, pixel) in rgba.chunks(4).enumerate() {
            let [y, cb, cr] = lines.each_ref().map(|line| f64::from(line[x]));
            let (cb, cr) = (cb - 128.0, cr - 128.0);
            let exact = [y + 1.402 * cr, y - 0.34414 * cb - 0.71414 * cr, y + 1.772 * cb, 255.0];
            for (&found, exact) in pixel.iter().zip(exact) {
                assert!((f64::from(found) - exact.clamp(0.0, 255.0)).abs() < 0.502, "{x}");
            }
        }
    }
}
