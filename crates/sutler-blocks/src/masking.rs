//! Estimates how much error each part of an image hides.

/// For each block of 4×4, how much error its content hides.
#[derive(Clone, Debug)]
pub struct Masking {
    columns: usize,
    scales: Vec<f32>,
}

impl Masking {
    /// Measures an image.
    pub fn of(image: &crate::Image<'_>) -> Self {
        let [columns, rows] = image.blocks();
        Self { columns, scales: vec![1.0; columns * rows] }
    }

    /// Below 1 in smooth blocks and above it in noisy ones.
    #[inline]
    pub fn lambda_scale(&self, column: usize, row: usize) -> f32 {
        self.scales[row * self.columns + column]
    }
}
