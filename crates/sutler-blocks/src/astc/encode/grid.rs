//! The linear maps between a block's texels and one grid of weights.

use std::sync::OnceLock;

use super::lanes::Matrix;
use crate::decode::astc::weights::positions;

/// One size of grid in one size of block.
pub(super) struct GridMaps {
    block: [usize; 2],
    size: [usize; 2],
    /// Most images use few of a large block's grids.
    maps: OnceLock<Maps>,
}

pub(super) struct Maps {
    /// From weights to texels, as a decoder interpolates.
    pub(super) infill: Matrix,
    /// From texels to the weights whose infill is nearest to them.
    pub(super) reduce: Matrix,
    /// For each pair of weights, the summed products of their shares in each texel.
    pub(super) overlap: Matrix,
    /// The overlap of each weight with itself.
    pub(super) influence: Vec<f32>,
}

impl GridMaps {
    pub(super) fn new(block: [usize; 2], size: [usize; 2]) -> Self {
        Self { block, size, maps: OnceLock::new() }
    }

    pub(super) fn get(&self) -> &Maps {
        self.maps.get_or_init(|| Maps::new(self.block, self.size))
    }
}

impl Maps {
    fn new(block: [usize; 2], size: [usize; 2]) -> Self {
        let (texels, weights) = (block[0] * block[1], size[0] * size[1]);
        let [columns, rows] = [0, 1].map(|axis| positions(block[axis], size[axis]));
        let mut shares = vec![vec![0.0; texels]; weights];
        for texel in 0..texels {
            let (x, y) = (columns[texel % block[0]] as usize, rows[texel / block[0]] as usize);
            let (first, across, down) = (y / 16 * size[0] + x / 16, x % 16, y % 16);
            let both = (across * down + 8) / 16;
            let corners = [16 + both - across - down, across - both, down - both, both];
            for (offset, share) in [0, 1, size[0], size[0] + 1].into_iter().zip(corners) {
                if share > 0 {
                    shares[first + offset][texel] = share as f32 / 16.0;
                }
            }
        }
        let [across, down] = [0, 1].map(|axis| Line::new(block[axis], size[axis]).reduce);
        let reduce = |texel: usize, weight: usize| {
            across[weight % size[0]][texel % block[0]] * down[weight / size[0]][texel / block[0]]
        };
        let overlap = |a: usize, b: usize| {
            let is_near = (a / size[0]).abs_diff(b / size[0]) <= 1
                && (a % size[0]).abs_diff(b % size[0]) <= 1;
            if is_near { inner(&shares[a], &shares[b]) } else { 0.0 }
        };
        Self {
            infill: Matrix::new(weights, texels, |weight, texel| shares[weight][texel]),
            reduce: Matrix::new(texels, weights, reduce),
            overlap: Matrix::new(weights, weights, overlap),
            influence: (0..weights).map(|weight| overlap(weight, weight)).collect(),
        }
    }
}

/// Interpolation along one side of a block. Each row is one weight's, and has an entry for each
/// texel.
pub(super) struct Line {
    infill: Vec<Vec<f32>>,
    reduce: Vec<Vec<f32>>,
}

impl Line {
    pub(super) fn new(texels: usize, weights: usize) -> Self {
        let positions = positions(texels, weights);
        let share =
            |weight: u32, at: &u32| 16_u32.saturating_sub(at.abs_diff(16 * weight)) as f32 / 16.0;
        let infill: Vec<Vec<_>> = (0..weights as u32)
            .map(|weight| positions[..texels].iter().map(|at| share(weight, at)).collect())
            .collect();
        // Gauss-Jordan elimination, until each row sees its own weight's infill and no other's.
        let mut reduce = infill.clone();
        for (weight, shares) in infill.iter().enumerate() {
            let own = inner(&reduce[weight], shares);
            let pivot: Vec<_> = reduce[weight].iter().map(|factor| factor / own).collect();
            for row in &mut reduce {
                remove(inner(row, shares), &pivot, row);
            }
            reduce[weight] = pivot;
        }
        Self { infill, reduce }
    }

    /// The share of a unit vector's energy that the weights can keep.
    pub(super) fn kept(&self, unit: &[f32]) -> f32 {
        let rows = self.infill.iter().zip(&self.reduce);
        rows.map(|(infill, reduce)| inner(infill, unit) * inner(reduce, unit)).sum()
    }

    /// The squared error in the texels from independent errors of 1 in the weights.
    pub(super) fn noise_gain(&self) -> f32 {
        self.infill.iter().map(|shares| inner(shares, shares)).sum()
    }
}

/// Unit vectors at right angles to each other, from the smoothest: the discrete Chebyshev
/// polynomials. Unlike cosines they include a ramp, which every grid keeps.
pub(super) fn polynomials(len: usize) -> Vec<Vec<f32>> {
    let (mut all, mut next) = (Vec::<Vec<f32>>::new(), vec![1.0; len]);
    for _ in 0..len {
        for earlier in &all {
            remove(inner(&next, earlier), earlier, &mut next);
        }
        let length = inner(&next, &next).sqrt();
        all.push(next.iter().map(|value| value / length).collect());
        for (at, value) in next.iter_mut().enumerate() {
            *value *= (at as f32 - len as f32 / 2.0) / length;
        }
    }
    all
}

fn inner(a: &[f32], b: &[f32]) -> f32 {
    a.iter().zip(b).map(|(a, b)| a * b).sum()
}

fn remove(amount: f32, part: &[f32], from: &mut [f32]) {
    from.iter_mut().zip(part).for_each(|(value, part)| *value -= amount * part);
}
