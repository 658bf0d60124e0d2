//! Chooses a block's endpoints once its weights are known.
//!
//! The span between the endpoints is chosen first, and then the high one so as to keep the mean.
//! Their errors are then independent, and each is one symbol of the layout.

use std::array;

use super::catalog::Mode;
use super::lanes::NEVER;
use super::rates::Rates;
use super::texels::{Fit, Texels};
use crate::astc::header::{Colors, EndpointMode};
use crate::astc::layout::Stream;
use crate::astc::layout::split::{split_plain, split_solid};
use crate::astc::sequence::ColorLevels;

/// An alpha this near to none or full becomes just that, as blending would show the difference.
const ALPHA_SNAP: f32 = 2.0;
/// Keeps a division finite when all of a block's weights are equal.
const TINY: f32 = 1e-3;

#[derive(Clone, Copy)]
pub(super) struct Endpoints {
    /// In the order of their mode.
    pub(super) values: [u8; 8],
    pub(super) low: [f32; 4],
    pub(super) high: [f32; 4],
}

impl Endpoints {
    fn new(mode: EndpointMode, values: [u8; 8]) -> Self {
        let alpha = |end| {
            if mode.has_alpha { values[mode.color_count() + end] } else { u8::MAX }
        };
        let scaled = |value| ((u16::from(value) * u16::from(values[3])) >> 8) as u8;
        let [a, b, c, d, e, f, ..] = values;
        let [low, high] = match mode.colors {
            Colors::Direct => [[a, c, e, alpha(0)], [b, d, f, alpha(1)]],
            Colors::Scaled => [[scaled(a), scaled(b), scaled(c), alpha(0)], [a, b, c, alpha(1)]],
            Colors::Grey => [[a, a, a, alpha(0)], [b, b, b, alpha(1)]],
        };
        Self { values, low: low.map(f32::from), high: high.map(f32::from) }
    }
}

/// Chooses endpoints for one block's texels.
#[derive(Clone, Copy)]
pub(super) struct Chooser<'a> {
    pub(super) texels: &'a Texels,
    pub(super) rates: &'a Rates,
    pub(super) prediction: [u8; 4],
    pub(super) lambda: f32,
}

impl Chooser<'_> {
    /// The texels' squared error, or [`NEVER`] if an alpha that has to be exact is not.
    pub(super) fn error(&self, fit: &Fit, &Endpoints { low, high, .. }: &Endpoints) -> f32 {
        let keeps_alpha =
            self.texels.exact_alpha.is_none_or(|alpha| low[3] == alpha && high[3] == alpha);
        if keeps_alpha { self.texels.error(fit, low, high) } else { NEVER }
    }

    /// The colour of a solid block, and its cost in bits.
    pub(super) fn solid(&self) -> (Endpoints, f32) {
        let (mean, count) = (self.texels.mean, self.texels.count() as f32);
        let [r, g, b] = match self.texels.is_grey {
            true => [self.high_grey(mean[0], count * self.grey_channels()); 3],
            false => self.high_color([mean[0], mean[1], mean[2]], [count; 3]),
        };
        let color = [r, g, b, snapped(mean[3]).unwrap_or_else(|| self.high_alpha(mean[3]))];
        let mut bits = 0.0;
        split_solid(color, self.prediction, |stream, symbol| {
            bits += self.rates.bits(stream, symbol)
        });
        let (values, color) = (array::from_fn(|at| color[at % 4]), color.map(f32::from));
        (Endpoints { values, low: color, high: color }, bits)
    }

    /// The endpoints for some weights, and their cost in bits.
    pub(super) fn for_weights(&self, mode: &Mode, fit: &Fit) -> (Endpoints, f32) {
        let coarse = mode.coarse_colors();
        // Coarse values cost the same whatever they are.
        let chooser = Self { lambda: if coarse.is_some() { 0.0 } else { self.lambda }, ..*self };
        let mut values = match mode.endpoints.colors {
            Colors::Direct => chooser.direct(fit),
            Colors::Scaled => chooser.scaled(fit),
            Colors::Grey => chooser.grey(fit),
        };
        if mode.endpoints.has_alpha {
            let at = mode.endpoints.color_count();
            [values[at], values[at + 1]] = chooser.alpha(fit);
        }
        if let Some(coarse) = coarse {
            values = values.map(|value| coarse.nearest[usize::from(value)]);
        }
        if mode.endpoints.colors == Colors::Direct {
            keep_in_order(&mut values, coarse);
        }
        let mut bits = 0.0;
        if coarse.is_some() {
            bits = mode.room as f32;
        } else {
            let add = |stream, symbol| bits += self.rates.bits(stream, symbol);
            split_plain(mode.endpoints, values, self.prediction, add);
        }
        (Endpoints::new(mode.endpoints, values), bits)
    }

    fn direct(&self, fit: &Fit) -> [u8; 8] {
        let lines = [0, 1, 2].map(|channel| self.line(fit, channel));
        let mut spans = lines.map(|line| line.span());
        let backwards = (spans[0] + spans[1] + spans[2]).min(0.0);
        spans = spans.map(|span| span - backwards / 3.0);
        let curvatures = lines.map(|line| line.scatter);
        let spans = self.differences(spans, curvatures, [Stream::Span, Stream::ChromaSpan]);
        let highs = array::from_fn(|channel| lines[channel].high(spans[channel]));
        let high = self.high_color(highs, [self.texels.count() as f32; 3]);
        let low = |channel: usize| byte(i32::from(high[channel]) - spans[channel]);
        [low(0), high[0], low(1), high[1], low(2), high[2], 0, 0]
    }

    fn scaled(&self, fit: &Fit) -> [u8; 8] {
        let (mean, count) = (self.texels.mean, self.texels.count() as f32);
        let lines = [0, 1, 2].map(|channel| self.line(fit, channel));
        let (mut along, mut energy) = (0.0, TINY);
        for line in lines {
            along += line.span() * line.mean;
            energy += line.mean * line.mean;
        }
        // The span as a share of the mean, and then of the high endpoint.
        let (of_mean, below) = ((along / energy).max(0.0), 1.0 - fit.mean[0]);
        let target = 256.0 * (1.0 - of_mean / (1.0 + of_mean * below));
        let curvature =
            lines[0].scatter * energy / 65536.0 * (1.0 + of_mean * below) * (1.0 + of_mean * below);
        let scale = byte(self.quantise(Stream::Scale, target.clamp(0.0, 255.0), curvature));
        let span = 1.0 - f32::from(scale) / 256.0;
        let level = 1.0 - span * below;
        let curvature = count * level * level + span * span * lines[0].scatter;
        // A decoder rounds the low endpoint down, by a half on average.
        let high = |c: usize| {
            (count * level * (mean[c] + 0.5 * below) + span * fit.products[c]) / curvature
        };
        let [r, g, b] = self.high_color(array::from_fn(high), [curvature; 3]);
        [r, g, b, scale, 0, 0, 0, 0]
    }

    fn grey(&self, fit: &Fit) -> [u8; 8] {
        let (mean, channels) = (self.texels.mean, self.grey_channels());
        let line = Line {
            mean: (mean[0] + mean[1] + mean[2]) / channels,
            product: (fit.products[0] + fit.products[1] + fit.products[2]) / channels,
            ..self.line(fit, 0)
        };
        let span = self.quantise(Stream::Span, line.span(), line.scatter * channels);
        let high = self.high_grey(line.high(span), self.texels.count() as f32 * channels);
        [byte(i32::from(high) - span), high, 0, 0, 0, 0, 0, 0]
    }

    fn alpha(&self, fit: &Fit) -> [u8; 2] {
        let line = self.line(fit, 3);
        let [low, high] = line.ends().map(snapped);
        let span = self.quantise(Stream::AlphaSpan, line.span(), line.scatter);
        let high = high.unwrap_or_else(|| self.high_alpha(line.high(span)));
        [low.unwrap_or(byte(i32::from(high) - span)), high]
    }

    fn high_color(&self, targets: [f32; 3], curvatures: [f32; 3]) -> [u8; 3] {
        let targets =
            array::from_fn(|c| targets[c].clamp(0.0, 255.0) - f32::from(self.prediction[c]));
        let differences = self.differences(targets, curvatures, [Stream::Luma, Stream::Chroma]);
        array::from_fn(|c| byte(i32::from(self.prediction[c]) + differences[c]))
    }

    fn high_grey(&self, target: f32, curvature: f32) -> u8 {
        let base = self.prediction[0];
        byte(i32::from(base) + self.quantise(Stream::Luma, target - f32::from(base), curvature))
    }

    fn high_alpha(&self, target: f32) -> u8 {
        let (base, curvature) = (self.prediction[3], self.texels.count() as f32);
        byte(i32::from(base) + self.quantise(Stream::Alpha, target - f32::from(base), curvature))
    }

    /// Three integers that are stored as red, green − red and blue − green. Red is chosen last, as
    /// it moves all three, and so can make up for part of the others' errors.
    fn differences(
        &self,
        [r, g, b]: [f32; 3],
        curvatures: [f32; 3],
        [luma, chroma]: [Stream; 2],
    ) -> [i32; 3] {
        if self.lambda == 0.0 {
            return [r, g, b].map(rounded);
        }
        let (mut red, mut weight, mut offsets) = (r, curvatures[0], [0; 3]);
        for (channel, target) in [(1, g), (2, b)] {
            let (before, share) =
                (offsets[channel - 1], curvatures[channel] / (weight + curvatures[channel]));
            offsets[channel] =
                before + self.quantise(chroma, target - red - before as f32, weight * share);
            red += share * (target - offsets[channel] as f32 - red);
            weight += curvatures[channel];
        }
        let red = self.quantise(luma, red, weight);
        offsets.map(|offset| red + offset)
    }

    fn quantise(&self, stream: Stream, target: f32, curvature: f32) -> i32 {
        if self.lambda == 0.0 {
            return rounded(target);
        }
        self.rates.quantise(stream, target, curvature, self.lambda)
    }

    fn grey_channels(&self) -> f32 {
        self.texels.counted()[..3].iter().sum()
    }

    fn line(&self, fit: &Fit, channel: usize) -> Line {
        Line {
            mean: self.texels.mean[channel],
            mean_weight: fit.mean[channel],
            scatter: fit.scatter[channel] + TINY,
            product: fit.products[channel],
        }
    }
}

/// The least-squares line of one channel against its weights.
#[derive(Clone, Copy)]
struct Line {
    mean: f32,
    mean_weight: f32,
    scatter: f32,
    product: f32,
}

impl Line {
    fn ends(self) -> [f32; 2] {
        let slope = self.product / self.scatter;
        [0.0, 1.0].map(|end| (self.mean + slope * (end - self.mean_weight)).clamp(0.0, 255.0))
    }

    fn span(self) -> f32 {
        let [low, high] = self.ends();
        high - low
    }

    /// The high endpoint that keeps the mean.
    fn high(self, span: i32) -> f32 {
        self.mean + span as f32 * (1.0 - self.mean_weight)
    }
}

/// A decoder reads direct endpoints in another way if the low one is the brighter, so this darkens
/// it.
fn keep_in_order(values: &mut [u8; 8], coarse: Option<&ColorLevels>) {
    let sum = |values: &[u8; 8], end: usize| {
        [0, 2, 4].map(|at| u32::from(values[at + end])).iter().sum::<u32>()
    };
    let (wanted, mut step) = (*values, 0);
    while sum(values, 0) > sum(values, 1) {
        step += 1;
        for at in [0, 2, 4] {
            let value = wanted[at].saturating_sub(step);
            values[at] = coarse.map_or(value, |coarse| coarse.nearest[usize::from(value)]);
        }
    }
}

fn snapped(alpha: f32) -> Option<u8> {
    (!(ALPHA_SNAP..=255.0 - ALPHA_SNAP).contains(&alpha)).then_some(if alpha < 128.0 {
        0
    } else {
        255
    })
}

/// For values above −1024. `f32::round` is a call on some processors.
fn rounded(value: f32) -> i32 {
    (value + 1024.5) as i32 - 1024
}

fn byte(value: i32) -> u8 {
    value.clamp(0, 255) as u8
}
