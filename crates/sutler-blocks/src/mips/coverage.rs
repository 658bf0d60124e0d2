//! Keeps the share of a cut-out's pixels that pass its alpha test the same in every level.
//!
//! Averaging takes thin shapes below the cutoff, so foliage would vanish with distance. Each level's
//! alpha is rescaled about the value that the right share of its pixels reach, as in Castaño's
//! "Computing Alpha Mipmaps" (2010).

use std::array;

/// No alpha is left nearer to the cutoff than this, so that compression seldom takes one across.
const MARGIN: usize = 24;

/// How much of an image is drawn. Each of its methods takes every `stride`th byte as an alpha.
#[derive(Clone, Copy, Debug)]
pub struct Coverage {
    cutoff: usize,
    share: f64,
}

impl Coverage {
    /// Measures the largest level, in which the pixels with at least `cutoff` are drawn. There is
    /// nothing to keep if that is all of them or none.
    pub fn of(alphas: &[u8], stride: usize, cutoff: u8) -> Option<Self> {
        let drawn = alphas.chunks(stride).filter(|pixel| pixel[0] >= cutoff).count();
        let count = alphas.len().div_ceil(stride);
        let coverage = Self { cutoff: cutoff.into(), share: drawn as f64 / count as f64 };
        (0 < drawn && drawn < count).then_some(coverage)
    }

    /// Gives a smaller level this coverage, to the nearest pixel.
    pub fn restore(self, alphas: &mut [u8], stride: usize) {
        let mut counts = [0_usize; 256];
        for pixel in alphas.chunks(stride) {
            counts[usize::from(pixel[0])] += 1;
        }
        let mut wanted = (self.share * alphas.len().div_ceil(stride) as f64).round() as usize;
        let mut threshold = 255;
        while wanted > counts[threshold] {
            wanted -= counts[threshold];
            threshold -= 1;
        }
        let lowest_drawn = (self.cutoff + MARGIN).min(255);
        let highest_hidden = self.cutoff.saturating_sub(1 + MARGIN);
        let hidden = |alpha: usize| alpha * highest_hidden / threshold.max(1);
        let drawn =
            |alpha: usize| 255 - (255 - alpha) * (255 - lowest_drawn) / (255 - threshold).max(1);
        let scaled: [u8; 256] = array::from_fn(|alpha| {
            (if alpha > threshold { drawn(alpha) } else { hidden(alpha) }) as u8
        });
        // Of the pixels that have the threshold itself, `wanted` are drawn, at even intervals.
        let (ties, mut owed) = (counts[threshold], counts[threshold] / 2);
        for pixel in alphas.chunks_mut(stride) {
            let alpha = usize::from(pixel[0]);
            pixel[0] = scaled[alpha];
            if alpha == threshold {
                owed += wanted;
                if owed >= ties {
                    (owed, pixel[0]) = (owed - ties, drawn(alpha) as u8);
                }
            }
        }
    }
}
