//! A small stand-in for an image, on which to try formats.

use crate::Image;

/// Tiles from all over some images, one below another.
#[derive(Clone, Debug)]
pub struct Sample {
    pixels: Vec<[u8; 4]>,
    width: usize,
}

impl Sample {
    /// Takes about `count` tiles of this size from each image, spread evenly. A tile should be whole
    /// blocks of the format to try. Past an image's edge, its last row and column repeat.
    pub fn of(images: &[Image<'_>], [width, height]: [usize; 2], count: usize) -> Self {
        // The R2 sequence, which unlike a grid cannot fall in step with a pattern in the image.
        const STEPS: [f64; 2] = [0.754_877_666_246_692_7, 0.569_840_290_998_053_2];
        let mut pixels = Vec::with_capacity(images.len() * count * width * height);
        for image in images {
            let (right, bottom) = (image.width() - 1, image.height() - 1);
            for index in 0..count {
                // On the image's own blocks, as its source may have been compressed before.
                let start = |step: f64, side: usize, tile: usize| {
                    let starts = side.saturating_sub(tile) / 8 + 1;
                    ((0.5 + step * index as f64).fract() * starts as f64) as usize * 8
                };
                let left = start(STEPS[0], image.width(), width);
                let top = start(STEPS[1], image.height(), height);
                for y in top..top + height {
                    let row = &image.pixels()[y.min(bottom) * image.width()..];
                    pixels.extend((left..left + width).map(|x| row[x.min(right)]));
                }
            }
        }
        Self { pixels, width }
    }

    /// Its pixels.
    pub fn image(&self) -> Image<'_> {
        Image::new(&self.pixels, self.width)
    }
}
