//! An ASTC block's grid of weights, and the weight that it gives each pixel.

use super::bits;
use super::sequence::Range;

const MAX_WEIGHTS: usize = 64;
const MAX_SIDE: usize = 12;

#[derive(Clone, Copy)]
pub(crate) struct Grid {
    pub(crate) width: usize,
    pub(crate) height: usize,
    /// With two, one channel has weights of its own.
    pub(crate) planes: usize,
    pub(crate) range: Range,
}

impl Grid {
    /// From the block's mode, unless that is reserved or illegal for a block of this size.
    pub(crate) fn of(block: u128, size: [usize; 2]) -> Option<Self> {
        let field = |lowest, count| bits(block, lowest, count);
        let (a, b) = (field(5, 2), field(7, 2));
        let (mut is_precise, mut planes) = (field(9, 1) == 1, field(10, 1) + 1);
        let (width, height) = match (field(0, 2), field(2, 2)) {
            (0, 0) => return None,
            (0, _) => match (b, a) {
                (0, _) => (12, a + 2),
                (1, _) => (a + 2, 12),
                (2, _) => {
                    (is_precise, planes) = (false, 1);
                    (a + 6, field(9, 2) + 6)
                }
                (_, 0) => (6, 10),
                (_, 1) => (10, 6),
                _ => return None,
            },
            (_, 0) => (b + 4, a + 2),
            (_, 1) => (b + 8, a + 2),
            (_, 2) => (a + 2, b + 8),
            _ if b < 2 => (a + 2, b + 6),
            _ => (b, a + 2),
        };
        let selector = if field(0, 2) == 0 { field(2, 2) } else { field(0, 2) } << 1 | field(4, 1);
        let grid = Self { width, height, planes, range: Range::for_weights(selector, is_precise) };
        let fits = width <= size[0] && height <= size[1] && grid.count() <= MAX_WEIGHTS;
        (fits && (24..=96).contains(&grid.bit_len())).then_some(grid)
    }

    pub(super) fn is_dual_plane(&self) -> bool {
        self.planes == 2
    }

    pub(crate) fn bit_len(&self) -> usize {
        self.range.bit_len(self.count())
    }

    pub(crate) fn count(&self) -> usize {
        self.width * self.height * self.planes
    }

    /// Reads the weights, and interpolates each pixel's for both planes.
    pub(super) fn infill(&self, block: u128, [width, height]: [usize; 2], pixels: &mut [[u8; 2]]) {
        let mut stored = [0; MAX_WEIGHTS];
        let stored = &mut stored[..self.count()];
        self.range.read_weights(block.reverse_bits(), stored);
        // Each has both planes, in halves. The last row's neighbours are there, and count for nothing.
        let mut grid = [0; 2 * MAX_WEIGHTS];
        for (own, planes) in grid.iter_mut().zip(stored.chunks_exact(self.planes)) {
            *own = u32::from(planes[0]) | u32::from(planes[self.planes - 1]) << 16;
        }
        let halves = |both: u32| [both as u8, (both >> 16) as u8];
        if [self.width, self.height] == [width, height] {
            for (pixel, &both) in pixels.iter_mut().zip(&grid[..width * height]) {
                *pixel = halves(both);
            }
            return;
        }
        let (columns, rows) = (positions(width, self.width), positions(height, self.height));
        for (line, y) in pixels.chunks_exact_mut(width).zip(&rows[..height]) {
            let (top, down) = ((y >> 4) as usize * self.width, y & 15);
            for (pixel, x) in line.iter_mut().zip(columns) {
                let (first, across) = (top + (x >> 4) as usize, x & 15);
                let at = |offset: usize| grid[(first + offset) % grid.len()];
                let diagonal = (across * down + 8) >> 4;
                let sum = at(0) * (16 + diagonal - across - down)
                    + at(1) * (across - diagonal)
                    + at(self.width) * (down - diagonal)
                    + at(self.width + 1) * diagonal;
                *pixel = halves((sum + 0x8_0008) >> 4);
            }
        }
    }
}

/// Where each pixel along one side lies in the grid, in sixteenths.
pub(crate) fn positions(pixels: usize, weights: usize) -> [u32; MAX_SIDE] {
    let step = (1024 + pixels as u32 / 2) / (pixels as u32 - 1) * (weights as u32 - 1);
    std::array::from_fn(|at| (step * at as u32 + 32) >> 6)
}
