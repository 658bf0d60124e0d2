//! A block before it is written as bits.

use std::array;

use super::catalog::{Catalog, Mode};
use super::endpoints::Endpoints;
use super::lanes::{GridValues, Signal};
use super::sequence::write;
use super::texels::{Fit, Texels};
use crate::astc::header::{HEADER_BITS, endpoint_room, solid_block};

#[derive(Clone, Copy)]
pub(super) struct Block {
    /// None in a solid block, whose colour is the first four of the endpoints' values.
    pub(super) pattern: Option<Pattern>,
    pub(super) endpoints: Endpoints,
}

impl Block {
    pub(super) fn to_bits(self) -> u128 {
        let values @ [r, g, b, a, ..] = self.endpoints.values;
        let Some(Pattern { mode, channel, levels }) = self.pattern else {
            return solid_block([r, g, b, a]);
        };
        let integers = levels.map(|level| mode.weights.integers[usize::from(level) % 32]);
        let weights = write(mode.grid.range, &integers[..mode.grid.count()]).reverse_bits();
        let integers = match mode.coarse_colors() {
            Some(colors) => values.map(|value| colors.integers[usize::from(value)]),
            None => values,
        };
        let colors = write(mode.color_range, &integers[..mode.endpoints.value_count()]);
        let channel = (channel.unwrap_or(0) as u128) << endpoint_room(&mode.grid);
        u128::from(mode.header) | ((colors | channel) << HEADER_BITS) | weights
    }
}

/// All of a block but its endpoints.
#[derive(Clone, Copy)]
pub(super) struct Pattern {
    pub(super) mode: &'static Mode,
    /// The channel of the second plane, if there is one.
    pub(super) channel: Option<usize>,
    /// The level of each weight. Two planes alternate.
    pub(super) levels: [u8; 64],
}

impl Pattern {
    pub(super) fn levels(&self) -> &[u8] {
        &self.levels[..self.mode.grid.count()]
    }

    /// One plane's weights, from 0 to 64.
    pub(super) fn plane(&self, plane: usize) -> GridValues {
        let mut values = GridValues::default();
        let levels = self.levels()[plane..].iter().step_by(self.mode.grid.planes);
        for (value, &level) in values.as_flattened_mut().iter_mut().zip(levels) {
            *value = self.mode.weights.values[usize::from(level) % 32];
        }
        values
    }

    /// Compares it with some texels. This leaves each texel's weight in the last plane in `weights`.
    pub(super) fn fit(&self, catalog: &Catalog, texels: &Texels, weights: &mut Signal) -> Fit {
        let mut fit_plane = |plane| {
            catalog.maps(self.mode).infill.apply(&self.plane(plane), weights);
            texels.fit(weights)
        };
        let mut fit = fit_plane(0);
        if let Some(channel) = self.channel {
            fit.take(channel, &fit_plane(1));
        }
        fit
    }

    /// 1 for each channel that follows a plane, and 0 for the others.
    pub(super) fn channels_of(&self, plane: usize) -> [f32; 4] {
        array::from_fn(|channel| f32::from((self.channel == Some(channel)) == (plane == 1)))
    }
}
