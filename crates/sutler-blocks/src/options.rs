//! How an encoder trades error for size.

use crate::Masking;

/// What rate-distortion optimisation may do. The default is none: each block has the least error
/// that its encoder finds.
#[derive(Clone, Copy, Debug, Default)]
pub struct Options<'a> {
    /// The squared error that one [packed](crate::packed) bit is worth. That error is summed over a
    /// block's pixels and channels, whose values run to 255.
    pub lambda: f32,
    /// Scales `lambda` from place to place, by how well the image hides error there.
    pub masking: Option<&'a Masking>,
    /// The most that optimising may add to the whole image's error, in decibels.
    pub max_loss: Option<f32>,
}

impl Options<'_> {
    /// What a bit is worth in the block of 4×4 at this column and row.
    #[inline]
    pub fn lambda_at(&self, column: usize, row: usize) -> f32 {
        self.lambda * self.masking.map_or(1.0, |masking| masking.lambda_scale(column, row))
    }
}
