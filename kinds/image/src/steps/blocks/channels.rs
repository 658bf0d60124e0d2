//! Finds which of an image's channels hold anything, as that decides which formats can hold it.

use sutler_blocks::{Image, SquaredError};

use crate::{Bitmap, Surface};

/// How far apart the channels of a grey pixel can be after lossy coding.
const GREY_TOLERANCE: u8 = 2;

/// What is true of every pixel in the largest level of an RGBA8 bitmap.
#[derive(Clone, Copy)]
pub(super) struct Channels {
    pub(super) is_opaque: bool,
    /// Whether alpha is only none or full.
    pub(super) has_binary_alpha: bool,
    pub(super) is_grey: bool,
    pub(super) has_green: bool,
    pub(super) has_blue: bool,
}

impl Channels {
    pub(super) fn of(bitmap: &Bitmap) -> Self {
        // Plain minima and maxima, so that the loop is vectorised.
        let [mut clearest, mut softest, mut tint, mut green, mut blue] = [0; 5];
        for image in top_levels(bitmap) {
            for &[r, g, b, a] in image.pixels() {
                clearest = clearest.max(!a);
                softest = softest.max(a.min(!a));
                tint = tint.max(r.abs_diff(g)).max(r.abs_diff(b));
                (green, blue) = (green.max(g), blue.max(b));
            }
        }
        Self {
            is_opaque: clearest == 0,
            has_binary_alpha: softest == 0,
            is_grey: tint <= GREY_TOLERANCE,
            has_green: green > 0,
            has_blue: blue > 0,
        }
    }

    /// Whether one channel can stand for its colour.
    pub(super) fn is_single(self) -> bool {
        self.is_grey || !(self.has_green || self.has_blue)
    }

    /// Over colour, and alpha if it has any. None if there is no error.
    pub(super) fn psnr(self, error: SquaredError) -> Option<f32> {
        Some(error.psnr(if self.is_opaque { 3 } else { 4 })).filter(|psnr| psnr.is_finite())
    }
}

/// The largest level of each layer of an RGBA8 bitmap.
pub(super) fn top_levels(bitmap: &Bitmap) -> impl Iterator<Item = Image<'_>> {
    bitmap.surfaces().filter(|surface| surface.level() == 0).map(|surface| image_of(&surface))
}

/// The pixels of an RGBA8 surface.
pub(super) fn image_of<'a>(surface: &Surface<'a>) -> Image<'a> {
    Image::new(surface.pixels().as_chunks().0, surface.width() as usize)
}
