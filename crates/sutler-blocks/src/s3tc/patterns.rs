//! Finds the earlier part whose indices suit a block best, by correlation.

use fearless_simd::prelude::*;
use fearless_simd::{f32x16, i16x16, i32x16};

use super::lanes::{floats, least, vectorized};
use super::reference::{ROW_LEN, ROWS, Reference, Window};

/// The levels of the parts that a reference can reach.
pub(super) struct Patterns {
    window: Window,
    /// A plane for each pixel, so that a row of the window is one vector.
    planes: Vec<i16>,
    /// For each part, one over its levels' summed squares about their mean, or 0 if they are equal.
    scales: Vec<f32>,
    /// Where the next part goes in each plane.
    end: usize,
}

impl Patterns {
    pub(super) fn new(columns: usize) -> Self {
        let window = Window::new(columns);
        let reach = window.row_start(ROWS - 1);
        // An odd count of cache lines keeps the planes from competing for the same sets.
        let capacity = (2 * reach).next_multiple_of(64) + 32;
        Self { window, planes: vec![0; 16 * capacity], scales: vec![0.0; capacity], end: reach }
    }

    /// Adds a part, whose levels run from 0 to `top`.
    pub(super) fn push(&mut self, levels: [i32; 16], top: i32) {
        let (capacity, reach) = (self.scales.len(), self.window.row_start(ROWS - 1));
        if self.end == capacity {
            for plane in self.planes.chunks_exact_mut(capacity) {
                plane.copy_within(capacity - reach.., 0);
            }
            self.scales.copy_within(capacity - reach.., 0);
            self.end = reach;
        }
        let (mut sum, mut squares) = (0_i32, 0_i32);
        for (pixel, level) in levels.into_iter().enumerate() {
            let level = (2 * level - top) as i16;
            self.planes[pixel * capacity + self.end] = level;
            (sum, squares) = (sum + i32::from(level), squares + i32::from(level).pow(2));
        }
        let spread = 16 * squares - sum * sum;
        self.scales[self.end] = if spread == 0 { 0.0 } else { 16.0 / spread as f32 };
        self.end += 1;
    }

    /// The reference of least cost for pixels that lie at these places on a line about their mean.
    pub(super) fn best(&self, line: &[f32; 16], lambda: f32, bits: &[f32; 256]) -> Reference {
        vectorized!(|simd| {
            // As large as lets 16 products with a level of 7 add up in 16 bits.
            let line = f32x16::load_array_ref(simd, line);
            let unit = line.abs().reduce_max().max(0.01) / 290.0;
            let line: i32x16<_> = (line * (1.0 / unit)).round_ties_even().to_int();
            let starts: [usize; ROWS] =
                std::array::from_fn(|row| self.end - self.window.row_start(row));
            let mut products = [i16x16::splat(simd, 0); ROWS];
            for (plane, place) in self.planes.chunks_exact(self.scales.len()).zip(line.to_array()) {
                for row in 0..ROWS {
                    products[row] +=
                        i16x16::from_slice(simd, &plane[starts[row]..][..ROW_LEN]) * place as i16;
                }
            }
            let (mut best, mut rows) = (f32x16::splat(simd, f32::MAX), f32x16::splat(simd, 0.0));
            for row in 0..ROWS {
                let (low, high) = products[row].max(0).widen();
                let product = floats(low.combine(high)) * unit;
                let scales = f32x16::from_slice(simd, &self.scales[starts[row]..][..ROW_LEN]);
                let bits = f32x16::from_slice(simd, &bits[row * ROW_LEN..][..ROW_LEN]);
                let mut cost = bits * lambda - product * product * scales;
                if row == 0 {
                    cost[usize::from(Reference::NONE.0)] = f32::MAX;
                }
                rows = cost.simd_lt(best).select(f32x16::splat(simd, row as f32), rows);
                best = best.min(cost);
            }
            let lane = least(best).0;
            Reference((rows[lane] as usize * ROW_LEN + lane) as u8)
        })
    }
}
