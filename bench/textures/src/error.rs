//! The error of red, green and blue.

use std::iter::Sum;

#[derive(Clone, Copy, Default)]
pub struct SquaredError {
    sum: f64,
    values: f64,
}

impl SquaredError {
    /// Both are RGBA8.
    pub fn between(source: &[u8], decoded: &[u8]) -> Self {
        assert_eq!(source.len(), decoded.len());
        let pixels = source.as_chunks::<4>().0.iter().zip(decoded.as_chunks::<4>().0);
        let square = |a: u8, b| u64::from(a.abs_diff(b)).pow(2);
        let sum: u64 = pixels.map(|(a, b)| (0..3).map(|i| square(a[i], b[i])).sum::<u64>()).sum();
        Self { sum: sum as f64, values: (source.len() / 4 * 3) as f64 }
    }

    /// In decibels. It is that of rounding to bytes where there is less error than that.
    pub fn psnr(self) -> f64 {
        10.0 * (255.0 * 255.0 / (self.sum / self.values).max(1.0 / 12.0)).log10()
    }
}

impl Sum for SquaredError {
    fn sum<I: Iterator<Item = Self>>(errors: I) -> Self {
        errors
            .fold(Self::default(), |a, b| Self { sum: a.sum + b.sum, values: a.values + b.values })
    }
}
