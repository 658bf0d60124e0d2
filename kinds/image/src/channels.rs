//! Finds which of an image's channels hold anything, for its role and the formats that can hold it.

use std::ops::Range;

use sutler_blocks::{Image, SquaredError};

use crate::{Bitmap, Surface};

/// How far apart the channels of a grey pixel can be after lossy coding.
const GREY_TOLERANCE: u8 = 2;
/// How far below full a filter or a lossy coder leaves the alpha of an opaque image.
const ALPHA_NOISE: u8 = 4;

/// What is true of every pixel in the largest level of an RGBA8 bitmap.
#[derive(Clone, Copy)]
pub(crate) struct Channels {
    pub(crate) is_opaque: bool,
    /// Whether it is opaque but for noise.
    pub(crate) is_nearly_opaque: bool,
    /// Whether alpha is only none or full.
    pub(crate) has_binary_alpha: bool,
    pub(crate) is_grey: bool,
    pub(crate) has_green: bool,
    pub(crate) has_blue: bool,
}

impl Channels {
    pub(crate) fn of(bitmap: &Bitmap) -> Self {
        Self::of_images(top_levels(bitmap))
    }

    pub(crate) fn of_images<'a>(images: impl IntoIterator<Item = Image<'a>>) -> Self {
        // Plain minima and maxima, so that the loop is vectorised.
        let [mut clearest, mut softest, mut tint, mut green, mut blue] = [0; 5];
        for image in images {
            for &[r, g, b, a] in image.pixels() {
                clearest = clearest.max(!a);
                softest = softest.max(a.min(!a));
                tint = tint.max(r.abs_diff(g)).max(r.abs_diff(b));
                (green, blue) = (green.max(g), blue.max(b));
            }
        }
        Self {
            is_opaque: clearest == 0,
            is_nearly_opaque: clearest <= ALPHA_NOISE,
            has_binary_alpha: softest == 0,
            is_grey: tint <= GREY_TOLERANCE,
            has_green: green > 0,
            has_blue: blue > 0,
        }
    }

    /// Whether one channel can stand for its colour.
    pub(crate) fn is_single(self) -> bool {
        self.is_grey || !(self.has_green || self.has_blue)
    }

    /// Over colour, and alpha if it has any. None if there is no error.
    pub(crate) fn psnr(self, error: SquaredError) -> Option<f32> {
        Some(error.psnr(if self.is_opaque { 3 } else { 4 })).filter(|psnr| psnr.is_finite())
    }
}

/// The largest level of each layer of an RGBA8 bitmap.
pub(crate) fn top_levels(bitmap: &Bitmap) -> impl Iterator<Item = Image<'_>> {
    bitmap.surfaces().filter(|surface| surface.level() == 0).map(|surface| image_of(&surface))
}

/// The pixels of an RGBA8 surface.
pub(crate) fn image_of<'a>(surface: &Surface<'a>) -> Image<'a> {
    Image::new(surface.pixels().as_chunks().0, surface.width() as usize)
}

/// A pixel's colour as a vector, whose parts run from −1 to 1.
pub(crate) fn vector_of([red, green, blue, _]: [u8; 4]) -> [f32; 3] {
    [red, green, blue].map(|value| f32::from(value) / 127.5 - 1.0)
}

/// Whether a vector points out of the surface, and has one of these lengths.
pub(crate) fn is_normal([x, y, z]: [f32; 3], lengths: Range<f32>) -> bool {
    z > -0.05 && lengths.contains(&(x * x + y * y + z * z).sqrt())
}
