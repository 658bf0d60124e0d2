//! The lines through colour space that a block's planes of weights follow.

use std::array;

use super::lanes::{NEVER, Signal, dot};
use super::texels::Texels;
use crate::astc::header::{Colors, EndpointMode};

pub(super) const ALPHA: usize = 3;

/// For each of [`EndpointMode::ALL`], the error that no weights can remove.
pub(super) type LineErrors = [f32; EndpointMode::ALL.len()];

/// A direction in colour space.
#[derive(Clone, Copy)]
pub(super) struct Axis {
    pub(super) unit: [f32; 4],
    /// The summed squares of the texels' distances from their mean along it.
    pub(super) energy: f32,
}

impl Axis {
    /// The one along which texels vary most. It points to the brighter.
    pub(super) fn principal(scatter: &[[f32; 4]; 4]) -> Self {
        let wider =
            |best: usize, c: usize| if scatter[c][c] > scatter[best][best] { c } else { best };
        let widest = (0..4).fold(0, wider);
        if scatter[widest][widest] < 1e-3 {
            return Self { unit: [0.0; 4], energy: 0.0 };
        }
        let [r, g, b, a] = scatter;
        let times = |[x, y, z, w]: [f32; 4], scale: f32| -> [f32; 4] {
            array::from_fn(|c| ((r[c] * x + g[c] * y) + (b[c] * z + a[c] * w)) * scale)
        };
        let scale = 1.0 / scatter[widest][widest];
        let mut vector = scatter[widest].map(|value| value * scale);
        for _ in 0..3 {
            vector = times(vector, scale);
        }
        let sign = if vector[0] + vector[1] + vector[2] < 0.0 { -1.0 } else { 1.0 };
        let scale = sign / dot(vector, vector).sqrt();
        let unit = vector.map(|value| value * scale);
        Self { unit, energy: dot(unit, times(unit, 1.0)) }
    }

    /// The errors of texels that lie on a line along it, but for the channel of a second plane.
    pub(super) fn line_errors(&self, texels: &Texels, second: Option<usize>) -> LineErrors {
        let (Self { unit, energy }, count) = (*self, texels.count() as f32);
        let total: f32 = (0..4).filter(|&c| Some(c) != second).map(|c| texels.scatter[c][c]).sum();
        let ([r, g, b, alpha], grey) = (texels.mean, [1.0, 1.0, 1.0, 0.0]);
        EndpointMode::ALL.map(|mode| {
            let colors = match mode.colors {
                Colors::Grey if texels.is_grey => 0.0,
                _ if texels.is_grey => NEVER,
                Colors::Direct => 0.0,
                _ if second.is_some_and(|channel| channel != ALPHA) => NEVER,
                Colors::Scaled => energy * across(unit, [r, g, b, 0.0]),
                Colors::Grey => energy * across(unit, grey) + count * across(texels.mean, grey),
            };
            let alpha = match mode.has_alpha {
                true if texels.exact_alpha == Some(255.0) => NEVER,
                true => 0.0,
                false if second == Some(ALPHA) => NEVER,
                false => {
                    energy * unit[ALPHA] * unit[ALPHA] + count * (255.0 - alpha) * (255.0 - alpha)
                }
            };
            (total - energy).max(0.0) + colors + alpha
        })
    }

    /// For two planes: the channel that gains most from one of its own, and the axes of both. This
    /// has to be the texels' principal axis.
    pub(super) fn split(&self, texels: &Texels) -> (usize, [Self; 2]) {
        let (mut scatter, share) = (texels.scatter, |c: usize| self.unit[c] * self.unit[c]);
        let gains: [f32; 4] =
            array::from_fn(|c| (scatter[c][c] - self.energy * share(c)) / (1.001 - share(c)));
        let most = (0..4).max_by(|&a, &b| gains[a].total_cmp(&gains[b]));
        let channel = most.filter(|_| !texels.is_grey).unwrap_or(ALPHA);
        let own = Self {
            unit: array::from_fn(|c| f32::from(c == channel)),
            energy: scatter[channel][channel],
        };
        scatter[channel] = [0.0; 4];
        scatter.iter_mut().for_each(|row| row[channel] = 0.0);
        (channel, [Self::principal(&scatter), own])
    }
}

/// The squared length of the part of a colour that is at right angles to another.
fn across([r, g, b, _]: [f32; 4], other: [f32; 4]) -> f32 {
    let (color, along) = ([r, g, b, 0.0], dot([r, g, b, 0.0], other));
    (dot(color, color) - along * along / (dot(other, other) + 1e-3)).max(0.0)
}

/// The texels' places along an axis, which a plane of weights is to follow.
#[derive(Default)]
pub(super) struct Plane {
    pub(super) signal: Signal,
    /// The signal's least and greatest values.
    pub(super) bounds: [f32; 2],
    /// Its summed squares about its mean.
    pub(super) energy: f32,
}

impl Plane {
    pub(super) fn project(&mut self, texels: &Texels, axis: &Axis) {
        (self.bounds, self.energy) = (texels.project(axis.unit, &mut self.signal), axis.energy);
    }

    pub(super) fn range(&self) -> f32 {
        self.bounds[1] - self.bounds[0]
    }
}
