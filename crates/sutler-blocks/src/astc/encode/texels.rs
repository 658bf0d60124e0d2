//! One block's pixels, and the sums over them that fitting needs.

use std::array;

use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch, f32x16, u32x16};

use super::Content;
use super::grid::polynomials;
use super::lanes::{LANES, Signal, dot, lane_numbers, load};
use crate::Image;

/// The texels of a block, or of one part of it.
#[derive(Clone)]
pub(super) struct Texels {
    size: [usize; 2],
    is_normal: bool,
    pixels: [[u32; LANES]; 144 / LANES],
    /// 1 for each texel that belongs, and 0 for the others.
    members: Signal,
    count: usize,
    /// Unit vectors that rise evenly across the block, and down it.
    ramps: [Signal; 2],
    /// Each channel of the members, less its mean.
    channels: [Signal; 4],
    pub(super) mean: [f32; 4],
    /// The summed products of each pair of `channels`.
    pub(super) scatter: [[f32; 4]; 4],
    /// Whether the whole block is grey.
    pub(super) is_grey: bool,
    /// The alpha of a block that is wholly opaque or wholly clear, which has to stay so.
    pub(super) exact_alpha: Option<f32>,
}

impl Texels {
    pub(super) fn new(size: [usize; 2], content: Content) -> Self {
        Self {
            size,
            is_normal: content == Content::Normal,
            pixels: Default::default(),
            members: members(size[0] * size[1]),
            count: size[0] * size[1],
            ramps: [0, 1].map(|axis| ramp(size, axis)),
            channels: Default::default(),
            mean: [0.0; 4],
            scatter: [[0.0; 4]; 4],
            is_grey: false,
            exact_alpha: None,
        }
    }

    pub(super) fn count(&self) -> usize {
        self.count
    }

    pub(super) fn members(&self) -> &Signal {
        &self.members
    }

    /// How many vectors of a [`Signal`] they fill.
    pub(super) fn vectors(&self) -> usize {
        (self.size[0] * self.size[1]).div_ceil(LANES)
    }

    /// 1 for each channel whose error counts. A normal's x is in red alone, so that it counts once.
    pub(super) fn counted(&self) -> [f32; 4] {
        if self.is_normal { [1.0, 0.0, 0.0, 1.0] } else { [1.0; 4] }
    }

    /// Reads a block. Past the image's edge, the last row and column repeat.
    pub(super) fn read(&mut self, image: &Image<'_>, column: usize, row: usize) {
        let ([width, height], count) = (self.size, self.count());
        let (left, bottom) = (column * width, image.height() - 1);
        let pixels = &mut self.pixels.as_flattened_mut()[..count];
        for (y, line) in (row * height..).zip(pixels.chunks_exact_mut(width)) {
            let source = &image.pixels()[y.min(bottom) * image.width()..][left..image.width()];
            for (x, pixel) in line.iter_mut().enumerate() {
                *pixel = u32::from_le_bytes(source[x.min(source.len() - 1)]);
            }
        }
        if self.is_normal {
            pixels.iter_mut().for_each(|pixel| *pixel = (*pixel & 0xff) | ((*pixel >> 8) << 24));
        }
        let tints = pixels.iter().fold(0, |tints, pixel| tints | (pixel ^ (pixel >> 8)));
        self.is_grey = self.is_normal || tints & 0xffff == 0;
        dispatch!(Level::new(), simd => self.measure(simd));
        self.exact_alpha = Some(self.mean[3]).filter(|&alpha| alpha == 0.0 || alpha == 255.0);
    }

    /// Reads the texels of a block that have their bits set.
    pub(super) fn read_part(&mut self, whole: &Self, bits: [u16; 144 / LANES]) {
        let vectors = self.vectors();
        (self.is_grey, self.exact_alpha) = (whole.is_grey, whole.exact_alpha);
        dispatch!(Level::new(), simd => {
            let mut count = f32x16::splat(simd, 0.0);
            for (at, &bits) in bits[..vectors].iter().enumerate() {
                let is_set = (u32x16::splat(simd, bits.into()) >> lane_numbers(simd)) & 1;
                let is_set: f32x16<_> = is_set.cast_signed().to_float();
                let members = is_set * load(simd, &whole.members[at]);
                members.store_array(&mut self.members[at]);
                self.pixels[at] = whole.pixels[at];
                count += members;
            }
            self.count = count.reduce_sum() as usize;
            self.measure(simd);
        });
    }

    #[inline(always)]
    fn measure<S: Simd>(&mut self, simd: S) {
        let (count, vectors, zero) = (self.count(), self.vectors(), f32x16::splat(simd, 0.0));
        for (channel, signal) in self.channels.iter_mut().enumerate() {
            let mut sum = zero;
            for ((lanes, pixels), members) in
                signal.iter_mut().zip(&self.pixels[..vectors]).zip(&self.members)
            {
                let bytes = (u32x16::load_array_ref(simd, pixels) >> (8 * channel as u32)) & 0xff;
                let values: f32x16<S> = bytes.cast_signed().to_float();
                values.store_array(lanes);
                sum += values * load(simd, members);
            }
            self.mean[channel] = sum.reduce_sum() / count as f32;
            for (lanes, members) in signal[..vectors].iter_mut().zip(&self.members) {
                ((load(simd, lanes) - self.mean[channel]) * load(simd, members)).store_array(lanes);
            }
        }
        for first in 0..4 {
            for second in first..4 {
                let mut sum = zero;
                for (a, b) in self.channels[first][..vectors].iter().zip(&self.channels[second]) {
                    sum += load(simd, a) * load(simd, b);
                }
                let sum = sum.reduce_sum();
                (self.scatter[first][second], self.scatter[second][first]) = (sum, sum);
            }
        }
    }

    /// Writes how far each texel lies from the mean along an axis, and returns the bounds of that.
    pub(super) fn project(&self, axis: [f32; 4], signal: &mut Signal) -> [f32; 2] {
        let [r, g, b, a] = &self.channels;
        dispatch!(Level::new(), simd => {
            let (mut least, mut most) = (f32x16::splat(simd, 0.0), f32x16::splat(simd, 0.0));
            for (i, lanes) in signal[..self.vectors()].iter_mut().enumerate() {
                let sum = (load(simd, &r[i]) * axis[0] + load(simd, &g[i]) * axis[1])
                    + (load(simd, &b[i]) * axis[2] + load(simd, &a[i]) * axis[3]);
                sum.store_array(lanes);
                (least, most) = (least.min(sum), most.max(sum));
            }
            [least.reduce_min(), most.reduce_max()]
        })
    }

    /// The part of the texels' energy that is an even slope across or down.
    pub(super) fn ramp_energy(&self) -> f32 {
        dispatch!(Level::new(), simd => {
            let mut energy = 0.0;
            for ramp in &self.ramps {
                for channel in &self.channels {
                    let mut sum = f32x16::splat(simd, 0.0);
                    for (ramp, channel) in ramp[..self.vectors()].iter().zip(channel) {
                        sum += load(simd, ramp) * load(simd, channel);
                    }
                    let along = sum.reduce_sum();
                    energy += along * along;
                }
            }
            energy
        })
    }

    /// Rounds each texel's weight of 64 as a decoder does, and compares the channels with those.
    pub(super) fn fit(&self, weights: &Signal) -> Fit {
        let (sum, squares, products) = dispatch!(Level::new(), simd => {
            let mut sums = [f32x16::splat(simd, 0.0); 6];
            for (i, lanes) in weights[..self.vectors()].iter().enumerate() {
                let weights = (load(simd, lanes) + 0.5).floor() * (1.0 / 64.0);
                let weights = weights * load(simd, &self.members[i]);
                sums[4] += weights;
                sums[5] += weights * weights;
                for (sum, channel) in sums.iter_mut().zip(&self.channels) {
                    *sum += weights * load(simd, &channel[i]);
                }
            }
            let [r, g, b, a, sum, squares] = sums;
            let products = [r.reduce_sum(), g.reduce_sum(), b.reduce_sum(), a.reduce_sum()];
            (sum.reduce_sum(), squares.reduce_sum(), products)
        });
        let mean = sum / self.count() as f32;
        Fit { mean: [mean; 4], scatter: [(squares - sum * mean).max(0.0); 4], products }
    }

    /// The squared error that the fitted weights leave with the best endpoints.
    pub(super) fn least_error(&self, fit: &Fit) -> f32 {
        let explained = |c: usize| fit.products[c] * fit.products[c] / (fit.scatter[c] + 1e-3);
        (0..4).map(|c| self.scatter[c][c] - explained(c)).sum()
    }

    /// The squared error of the texels that these endpoints and the fitted weights give.
    pub(super) fn error(&self, fit: &Fit, low: [f32; 4], high: [f32; 4]) -> f32 {
        let errors = array::from_fn(|c| {
            let span = high[c] - low[c];
            let offset = low[c] + span * fit.mean[c] - self.mean[c];
            self.scatter[c][c]
                + span * (span * fit.scatter[c] - 2.0 * fit.products[c])
                + self.count() as f32 * offset * offset
        });
        dot(errors, self.counted())
    }
}

/// 1 for each of a block's texels.
pub(super) fn members(count: usize) -> Signal {
    array::from_fn(|vector| array::from_fn(|lane| f32::from(vector * LANES + lane < count)))
}

fn ramp(size: [usize; 2], axis: usize) -> Signal {
    let (mut ramp, line) = (Signal::default(), &polynomials(size[axis])[1]);
    for (at, value) in ramp.as_flattened_mut()[..size[0] * size[1]].iter_mut().enumerate() {
        *value = line[[at % size[0], at / size[0]][axis]] / (size[1 - axis] as f32).sqrt();
    }
    ramp
}

/// For each channel, sums over the weights from 0 to 1 that its texels have. They give the error of
/// any endpoints without another look at the texels.
#[derive(Clone, Copy)]
pub(super) struct Fit {
    pub(super) mean: [f32; 4],
    /// The summed squares of the weights, less their mean.
    pub(super) scatter: [f32; 4],
    /// The summed products of the weights and the channel, less its mean.
    pub(super) products: [f32; 4],
}

impl Fit {
    /// That of a solid block.
    pub(super) const FLAT: Self = Self { mean: [1.0; 4], scatter: [0.0; 4], products: [0.0; 4] };

    /// Takes one channel from the fit of a second plane.
    pub(super) fn take(&mut self, channel: usize, other: &Self) {
        self.mean[channel] = other.mean[channel];
        self.scatter[channel] = other.scatter[channel];
        self.products[channel] = other.products[channel];
    }
}
