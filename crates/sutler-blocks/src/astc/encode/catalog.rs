//! Every mode that the encoder can give a block of one size.

use std::sync::OnceLock;

use super::grid::{GridMaps, Line, Maps, polynomials};
use super::lanes::{LANES, Lanes, Matrix};
use super::sequence::{ColorLevels, WeightLevels};
use crate::astc::header::{EndpointMode, endpoint_room};
use crate::decode::astc::sequence::Range;
use crate::decode::astc::weights::Grid;

/// A form is an endpoint mode with one plane, or after those, with two.
pub(super) const FORMS: usize = 2 * EndpointMode::ALL.len();
/// Enough for the sizes of grid in a block of 12×12.
pub(super) const MAX_GRID_VECTORS: usize = 6;
const SIZES: [[usize; 2]; 14] = [
    [4, 4],
    [5, 4],
    [5, 5],
    [6, 5],
    [6, 6],
    [8, 5],
    [8, 6],
    [8, 8],
    [10, 5],
    [10, 6],
    [10, 8],
    [10, 10],
    [12, 10],
    [12, 12],
];

/// A block mode and an endpoint mode, in one partition.
pub(super) struct Mode {
    pub(super) header: u32,
    pub(super) grid: Grid,
    pub(super) weights: &'static WeightLevels,
    pub(super) endpoints: EndpointMode,
    pub(super) color_range: Range,
    pub(super) form: usize,
    /// Its place in a table by form, then range of weights, then size of grid.
    pub(super) slot: usize,
    /// The index of its size of grid.
    size: usize,
}

impl Mode {
    /// The values that its endpoints can have, unless they are plain bytes.
    pub(super) fn coarse_colors(&self) -> Option<&'static ColorLevels> {
        (self.color_range.levels() < 256).then(|| ColorLevels::of(self.color_range))
    }
}

pub(super) struct Catalog {
    /// In the order of their slots.
    pub(super) modes: Vec<Mode>,
    /// The index of each slot's mode.
    indices: Vec<u16>,
    maps: Vec<GridMaps>,
    /// From texels to the coefficients of [`polynomials`] in two dimensions.
    pub(super) transform: Matrix,
    /// From the energy of each coefficient to about the energy that each size of grid loses.
    pub(super) loss: Matrix,
    /// The [`Line::noise_gain`] of each size of grid.
    pub(super) noise_gain: Vec<Lanes>,
}

impl Catalog {
    pub(super) fn of(block: [usize; 2]) -> &'static Self {
        static ALL: [OnceLock<Catalog>; SIZES.len()] = [const { OnceLock::new() }; SIZES.len()];
        let index = SIZES.iter().position(|&size| size == block).expect("ASTC has this block size");
        ALL[index].get_or_init(|| Self::new(block))
    }

    fn new(block: [usize; 2]) -> Self {
        let grids =
            || (0..1 << 11).filter_map(|bits: u32| Some((bits, Grid::of(bits.into(), block)?)));
        let mut sizes: Vec<_> = grids().map(|(_, grid)| [grid.width, grid.height]).collect();
        sizes.sort_unstable();
        sizes.dedup();
        let (mut modes, stride) = (Vec::new(), sizes.len().next_multiple_of(LANES));
        for (bits, grid) in grids() {
            let size = sizes.partition_point(|&size| size < [grid.width, grid.height]);
            for (index, endpoints) in EndpointMode::ALL.into_iter().enumerate() {
                let form = (grid.planes - 1) * EndpointMode::ALL.len() + index;
                let slot = (form * WeightLevels::RANGES + grid.range.0) * stride + size;
                let (header, weights) =
                    (bits | (endpoints.number() << 13), WeightLevels::of(grid.range));
                if let Some(color_range) =
                    Range::for_colors(endpoints.value_count(), endpoint_room(&grid))
                {
                    modes.push(Mode {
                        header,
                        grid,
                        weights,
                        endpoints,
                        color_range,
                        form,
                        slot,
                        size,
                    });
                }
            }
        }
        modes.sort_by_key(|mode| mode.slot);
        modes.dedup_by_key(|mode| mode.slot);
        let mut indices = vec![0; FORMS * WeightLevels::RANGES * stride];
        for (index, mode) in modes.iter().enumerate() {
            indices[mode.slot] = index as u16;
        }

        let (texels, bases) = (block[0] * block[1], block.map(polynomials));
        let place = |index: usize| [index % block[0], index / block[0]];
        let transform = Matrix::new(texels, texels, |texel, coefficient| {
            let ([x, y], [u, v]) = (place(texel), place(coefficient));
            bases[0][u][x] * bases[1][v][y]
        });
        let lines = block.map(|side| Vec::from_iter((2..=side).map(|len| Line::new(side, len))));
        let line = |axis: usize, size: usize| &lines[axis][sizes[size][axis] - 2];
        let loss = Matrix::new(texels, sizes.len(), |coefficient, size| {
            let kept = |axis| line(axis, size).kept(&bases[axis][place(coefficient)[axis]]);
            (1.0 - kept(0) * kept(1)).max(0.0)
        });
        let mut noise_gain = vec![[0.0; LANES]; stride / LANES];
        for (size, gain) in noise_gain.as_flattened_mut()[..sizes.len()].iter_mut().enumerate() {
            *gain = line(0, size).noise_gain() * line(1, size).noise_gain();
        }
        let maps = sizes.iter().map(|&size| GridMaps::new(block, size)).collect();
        Self { modes, indices, maps, transform, loss, noise_gain }
    }

    /// How many vectors hold a number for each slot.
    pub(super) fn slot_vectors(&self) -> usize {
        self.indices.len() / LANES
    }

    pub(super) fn mode(&self, slot: usize) -> &Mode {
        &self.modes[usize::from(self.indices[slot])]
    }

    pub(super) fn maps(&self, mode: &Mode) -> &Maps {
        self.maps[mode.size].get()
    }
}
