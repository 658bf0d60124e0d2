//! Keeps a component's blocks of coefficients between its scans and the inverse DCT.

use sutler_core::{BufferMut, Pool, Result};

use super::frame::Frame;

/// A block's 16-bit coefficients in this machine's byte order, each at its [place](PLACES).
pub(super) type Block = [[u8; 2]; 64];

/// The place in a block of each coefficient in a file's zigzag order.
///
/// The inverse DCT multiplies pairs of rows that are four apart, and then such pairs of columns.
/// So those rows are interleaved, and those columns are neighbours.
pub(super) const PLACES: [u8; 64] = {
    let mut places = [0; 64];
    let (mut x, mut y, mut index) = (0, 0, 0);
    while index < 64 {
        places[index] = y % 4 * 16 + x % 4 * 4 + x / 4 * 2 + y / 4;
        let is_rising = (x + y) % 2 == 0;
        (x, y) = match (is_rising, x, y) {
            (true, 7, _) | (false, 0, ..7) => (x, y + 1),
            (true, _, 0) | (false, _, 7) => (x + 1, y),
            (true, ..) => (x + 1, y - 1),
            (false, ..) => (x - 1, y + 1),
        };
        index += 1;
    }
    places
};

/// Rows of blocks. If there are fewer than the image has, later rows take the place of earlier ones.
pub(super) struct Coefficients {
    blocks: BufferMut,
    /// For each block, 0 if its AC coefficients all are. Progressive scans keep a bit for each that
    /// is not, in zigzag order.
    nonzero: Vec<u64>,
    columns: usize,
}

impl Coefficients {
    /// Zeros for each component, for this many rows of MCUs.
    pub(super) fn of_frame(frame: &Frame, mcu_rows: usize, pool: &Pool) -> Result<Vec<Self>> {
        let of_component = |[across, down]: [usize; 2]| {
            let columns = frame.mcu_columns() * across;
            let count = columns * mcu_rows * down;
            let blocks = pool.zeroed(count as u64 * size_of::<Block>() as u64)?;
            Ok(Self { blocks, nonzero: vec![0; count], columns })
        };
        frame.components.iter().map(|component| of_component(component.sampling)).collect()
    }

    /// The blocks of a row, and their words of `nonzero`.
    pub(super) fn row(&self, row: usize) -> (&[Block], &[u64]) {
        let start = row * self.columns % self.nonzero.len();
        let blocks = &self.blocks.as_chunks().0.as_chunks().0[start..];
        (&blocks[..self.columns], &self.nonzero[start..][..self.columns])
    }

    /// The same from the start of a row on.
    pub(super) fn rows_from(&mut self, row: usize) -> (&mut [Block], &mut [u64]) {
        let start = row * self.columns % self.nonzero.len();
        (&mut self.blocks.as_chunks_mut().0.as_chunks_mut().0[start..], &mut self.nonzero[start..])
    }
}
