//! Keeps a component's latest samples, and enlarges its lines to the image's size.

use fearless_simd::{Level, dispatch};

use super::coefficients::Coefficients;
use super::frame::{Component, Frame};
use super::idct::{self, Quantization};

/// Lines are padded to a multiple of the longest vector, so that loops over them have no remainder.
const ALIGNMENT: usize = 64;

pub(super) struct Plane {
    quantization: Quantization,
    sampling: [usize; 2],
    max_sampling: [usize; 2],
    /// The width and height in samples.
    size: [usize; 2],
    /// Two rows of MCUs in turn, as enlarging a line takes its neighbour too.
    samples: Vec<u8>,
    stride: usize,
    /// A line that is enlarged only down, times four, with a sample more at each end.
    blended: Vec<u16>,
    enlarged: Vec<u8>,
}

impl Plane {
    pub(super) fn new(frame: &Frame, component: &Component) -> Self {
        let [across, down] = component.sampling;
        let stride = (frame.mcu_columns() * across * 8).next_multiple_of(ALIGNMENT);
        Self {
            quantization: component.quantization(),
            sampling: component.sampling,
            max_sampling: frame.max_sampling,
            size: frame.size_of(component),
            samples: vec![0; 2 * down * 8 * stride],
            stride,
            blended: vec![0; stride + 2],
            enlarged: vec![0; frame.width.next_multiple_of(2 * ALIGNMENT)],
        }
    }

    /// Makes the samples of a row of MCUs.
    pub(super) fn fill(&mut self, mcu_row: usize, coefficients: &Coefficients) {
        let down = self.sampling[1];
        for row in mcu_row * down..(mcu_row + 1) * down {
            let samples =
                &mut self.samples[row % (2 * down) * 8 * self.stride..][..8 * self.stride];
            idct::transform_row(coefficients.row(row), &self.quantization, samples);
        }
    }

    /// A sample for each pixel of the image's line `y`, and padding.
    pub(super) fn line(&mut self, y: usize) -> &[u8] {
        let ([across, down], [max_across, max_down]) = (self.sampling, self.max_sampling);
        let stored = |y: usize| &self.samples[y % (16 * down) * self.stride..][..self.stride];
        let near = stored(y * down / max_down);
        if self.sampling == self.max_sampling {
            return near;
        }
        let (is_wider, is_taller) = (max_across == 2 * across, max_down == 2 * down);
        // Only doubling is interpolated, and not across a line of one or two samples.
        let blends_across = across == max_across || is_wider && self.size[0] > 2;
        if !blends_across || down != max_down && !is_taller {
            for (x, sample) in self.enlarged.iter_mut().enumerate() {
                *sample = near.get(x * across / max_across).copied().unwrap_or_default();
            }
            return &self.enlarged;
        }
        let far = match y % 2 {
            _ if !is_taller => near,
            0 => stored((y / 2).saturating_sub(1)),
            _ => stored((y / 2 + 1).min(self.size[1] - 1)),
        };
        let (blended, enlarged) = (&mut self.blended[..], &mut self.enlarged[..]);
        // Neighbours round in opposite directions, so that no bias is left.
        dispatch!(Level::new(), _simd => match (is_wider, is_taller) {
            (false, _) => blend_down(near, far, 1 + y as u16 % 2, enlarged),
            (true, false) => blend_across(near, far, self.size[0], [4, 8], blended, enlarged),
            (true, true) => blend_across(near, far, self.size[0], [8, 7], blended, enlarged),
        });
        &self.enlarged
    }
}

/// Each new sample is three parts of the nearest and one of the next.
#[inline(always)]
fn blend_down(near: &[u8], far: &[u8], rounding: u16, enlarged: &mut [u8]) {
    for ((sample, &near), &far) in enlarged.iter_mut().zip(near).zip(far) {
        *sample = ((3 * u16::from(near) + u16::from(far) + rounding) >> 2) as u8;
    }
}

/// The same down and then across, with one rounding for even samples and one for odd.
#[inline(always)]
fn blend_across(
    near: &[u8],
    far: &[u8],
    width: usize,
    rounding: [u16; 2],
    blended: &mut [u16],
    enlarged: &mut [u8],
) {
    for ((sum, &near), &far) in blended[1..].iter_mut().zip(near).zip(far) {
        *sum = 3 * u16::from(near) + u16::from(far);
    }
    (blended[0], blended[width + 1]) = (blended[1], blended[width]);
    let neighbours = blended.iter().zip(&blended[1..]).zip(&blended[2..]);
    for (pair, ((left, middle), right)) in enlarged.as_chunks_mut().0.iter_mut().zip(neighbours) {
        let even = (3 * middle + left + rounding[0]) >> 4;
        let odd = (3 * middle + right + rounding[1]) >> 4;
        *pair = (even | odd << 8).to_le_bytes();
    }
}
