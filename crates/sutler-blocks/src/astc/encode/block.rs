//! A block before it is written as bits.

use std::array;

use super::catalog::{Catalog, Mode};
use super::endpoints::Endpoints;
use super::lanes::{GridValues, Signal};
use super::partitions::Partition;
use super::texels::{Fit, Texels};
use crate::astc::header::{HEADER_BITS, solid_block};
use crate::astc::sequence::write;

#[derive(Clone, Copy)]
pub(super) enum Block {
    /// Its colour is the first four of the values.
    Solid(Endpoints),
    Whole(Pattern, Endpoints),
    Parted(Pattern, Partition, [Endpoints; 2]),
}

impl Block {
    pub(super) fn to_bits(self) -> u128 {
        match self {
            Self::Solid(Endpoints { values: [r, g, b, a, ..], .. }) => solid_block([r, g, b, a]),
            Self::Whole(pattern, endpoints) => {
                let channel = (pattern.channel.unwrap_or(0) as u128) << pattern.mode.room;
                pattern.to_bits()
                    | ((color_bits(pattern.mode, &[endpoints]) | channel) << HEADER_BITS)
            }
            Self::Parted(pattern, partition, endpoints) => {
                let colors = color_bits(pattern.mode, &endpoints) << Mode::PARTED_HEADER_BITS;
                pattern.to_bits() | (u128::from(partition.seed) << 13) | colors
            }
        }
    }
}

fn color_bits(mode: &Mode, endpoints: &[Endpoints]) -> u128 {
    let (mut integers, count, coarse) =
        ([0; 16], mode.endpoints.value_count(), mode.coarse_colors());
    let values = endpoints.iter().flat_map(|endpoints| &endpoints.values[..count]);
    for (integer, &value) in integers.iter_mut().zip(values) {
        *integer = coarse.map_or(value, |colors| colors.integers[usize::from(value)]);
    }
    write(mode.color_range, &integers[..count * endpoints.len()])
}

/// A block's mode and weights.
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
    #[inline]
    pub(super) fn plane(&self, plane: usize) -> GridValues {
        let (mut values, grid) = (GridValues::default(), self.mode.grid);
        for (at, value) in
            values.as_flattened_mut()[..grid.width * grid.height].iter_mut().enumerate()
        {
            let level = self.levels[(at * grid.planes + plane) % 64];
            *value = self.mode.weights.values[usize::from(level) % 32];
        }
        values
    }

    /// Compares it with some texels. `weights` is room to work in.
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

    fn to_bits(self) -> u128 {
        let (mode, mut integers) = (self.mode, [0; 64]);
        for (integer, &level) in integers.iter_mut().zip(self.levels()) {
            *integer = mode.weights.integers[usize::from(level) % 32];
        }
        u128::from(mode.header)
            | write(mode.grid.range, &integers[..mode.grid.count()]).reverse_bits()
    }
}
