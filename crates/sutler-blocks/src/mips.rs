//! The inner loops of making mip levels.
//!
//! A level is halved a row at a time, so the work takes a few rows of memory. No result depends on
//! the processor: there is only plain arithmetic, in a fixed order.

mod box_filter;
mod bytes;
mod coverage;
mod kaiser;

pub use box_filter::{footprint, halve_box};
pub use bytes::{SrgbBytes, read_plain, write_plain};
pub use coverage::Coverage;
pub use kaiser::{Edge, Kaiser};

/// Red, green, blue and alpha, in a form that can be averaged.
pub type Texel = [f32; 4];

/// The weight of a fully transparent pixel. It is too small to show beside any other, but where
/// all are transparent their colours survive, and keep bilinear filtering free of dark fringes.
pub const MIN_WEIGHT: f32 = 1e-12;

/// The rows of a level, and those of the level that is made from it.
pub trait Rows {
    /// Fills `texels` with a row of the larger level.
    fn read(&mut self, y: usize, texels: &mut [Texel]);
    /// Takes a row of the smaller level, which it may change.
    fn write(&mut self, y: usize, texels: &mut [Texel]);
}

/// Gives unit length to normals whose parts run from 0 to 1. Alpha stays as it is, and so does a
/// pixel with no blue, as its map holds only x and y.
pub fn renormalize(texels: &mut [Texel]) {
    for texel in texels.iter_mut().filter(|texel| texel[2] > 0.0) {
        let [x, y, z] = [texel[0] - 0.5, texel[1] - 0.5, texel[2] - 0.5];
        let length = (x * x + y * y + z * z).sqrt();
        // Opposite normals cancel, and leave only the rounding of their bytes.
        let [x, y, z] =
            if length < 0.01 { [0.0, 0.0, 0.5] } else { [x, y, z].map(|it| it * (0.5 / length)) };
        *texel = [x + 0.5, y + 0.5, z + 0.5, texel[3]];
    }
}

/// The length of a side in the next level.
fn half(len: usize) -> usize {
    (len / 2).max(1)
}
