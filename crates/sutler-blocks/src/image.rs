//! The pixels that an encoder reads.

use std::array;

/// Rows of pixels from the top, with no padding. A pixel is RGBA8 unless `P` says otherwise.
#[derive(Clone, Copy, Debug)]
pub struct Image<'a, P = [u8; 4]> {
    pixels: &'a [P],
    width: usize,
}

impl<'a, P: Copy> Image<'a, P> {
    /// # Panics
    ///
    /// If there are no pixels, or they are not whole rows.
    pub fn new(pixels: &'a [P], width: usize) -> Self {
        assert!(!pixels.is_empty() && pixels.len().is_multiple_of(width), "an image is whole rows");
        Self { pixels, width }
    }

    /// All of its pixels.
    pub fn pixels(&self) -> &'a [P] {
        self.pixels
    }

    /// Its width in pixels.
    pub fn width(&self) -> usize {
        self.width
    }

    /// Its height in pixels.
    pub fn height(&self) -> usize {
        self.pixels.len() / self.width
    }

    /// How many blocks of 4×4 cover it, across and down.
    pub fn blocks(&self) -> [usize; 2] {
        [self.width.div_ceil(4), self.height().div_ceil(4)]
    }

    /// One block of 4×4, row by row. Past the image's edge, the last row and column repeat.
    #[inline]
    pub fn block(&self, column: usize, row: usize) -> [P; 16] {
        let (left, top) = (column * 4, row * 4);
        let start = top * self.width + left;
        if left + 4 <= self.width && start + 3 * self.width < self.pixels.len() {
            let mut block = [self.pixels[start]; 16];
            for (y, line) in block.chunks_exact_mut(4).enumerate() {
                line.copy_from_slice(&self.pixels[start + y * self.width..][..4]);
            }
            return block;
        }
        let (right, bottom) = (self.width - 1, self.height() - 1);
        array::from_fn(|i| {
            self.pixels[(top + i / 4).min(bottom) * self.width + (left + i % 4).min(right)]
        })
    }
}
