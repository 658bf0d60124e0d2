//! Every mode that the encoder can give a block of one size.

use std::sync::OnceLock;

use super::grid::{GridMaps, Line, Maps, polynomials};
use super::lanes::{LANES, Lanes, Matrix, Signal};
use super::partitions::PartitionTable;
use super::sequence::WeightLevels;
use super::texels::members;
use crate::astc::SIZES;
use crate::astc::header::{EndpointMode, HEADER_BITS, endpoint_room};
use crate::astc::sequence::ColorLevels;
use crate::decode::astc::sequence::Range;
use crate::decode::astc::weights::Grid;

/// Enough for the sizes of grid in a block of 12×12.
pub(super) const MAX_GRID_VECTORS: usize = 6;

/// How a block's texels share endpoints and weights.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Structure {
    OnePlane,
    TwoPlanes,
    TwoParts,
}

impl Structure {
    const FORMS: usize = 3 * EndpointMode::ALL.len();

    /// A form is a structure with one of [`EndpointMode::ALL`].
    pub(super) fn form(self, endpoint_mode: usize) -> usize {
        self as usize * EndpointMode::ALL.len() + endpoint_mode
    }
}

/// A block mode, with one endpoint mode for all of its partitions.
pub(super) struct Mode {
    pub(super) header: u32,
    pub(super) grid: Grid,
    pub(super) weights: &'static WeightLevels,
    pub(super) endpoints: EndpointMode,
    pub(super) color_range: Range,
    pub(super) structure: Structure,
    /// The bits that its endpoints have.
    pub(super) room: usize,
    /// Its place in a table by form, then range of weights, then size of grid.
    pub(super) slot: usize,
    /// The index of its size of grid.
    size: usize,
}

impl Mode {
    /// With two partitions, the header has their seed and six bits of endpoint mode.
    pub(super) const PARTED_HEADER_BITS: usize = 29;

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
    block: [usize; 2],
    maps: Vec<GridMaps>,
    partitions: OnceLock<PartitionTable>,
    /// The size of grid that has a weight for each texel. It is the last.
    pub(super) full_size: Option<usize>,
    /// 1 for each texel.
    pub(super) texels: Signal,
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
        let mut sizes: Vec<_> = grids(block).map(|(_, grid)| [grid.width, grid.height]).collect();
        sizes.sort_unstable();
        sizes.dedup();
        let (modes, stride) = (modes(block, &sizes), sizes.len().next_multiple_of(LANES));
        let mut indices = vec![0; Structure::FORMS * WeightLevels::RANGES * stride];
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
        Self {
            modes,
            indices,
            block,
            maps,
            partitions: OnceLock::new(),
            full_size: sizes.iter().position(|&size| size == block),
            texels: members(texels),
            transform,
            loss,
            noise_gain,
        }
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

    pub(super) fn partitions(&self) -> &PartitionTable {
        self.partitions.get_or_init(|| PartitionTable::new(self.block))
    }
}

/// Each legal block mode, and its grid.
fn grids(block: [usize; 2]) -> impl Iterator<Item = (u32, Grid)> {
    (0..1 << 11).filter_map(move |bits: u32| Some((bits, Grid::of(bits.into(), block)?)))
}

fn modes(block: [usize; 2], sizes: &[[usize; 2]]) -> Vec<Mode> {
    let (mut modes, stride) = (Vec::new(), sizes.len().next_multiple_of(LANES));
    for (bits, grid) in grids(block) {
        let size = sizes.partition_point(|&size| size < [grid.width, grid.height]);
        let (weights, room) = (WeightLevels::of(grid.range), endpoint_room(&grid));
        for (index, endpoints) in EndpointMode::ALL.into_iter().enumerate() {
            let mut add = |structure: Structure, header: u32, parts: usize, room: usize| {
                let slot =
                    (structure.form(index) * WeightLevels::RANGES + grid.range.0) * stride + size;
                if let Some(color_range) = Range::for_colors(parts * endpoints.value_count(), room)
                {
                    modes.push(Mode {
                        header,
                        grid,
                        weights,
                        endpoints,
                        color_range,
                        structure,
                        room,
                        slot,
                        size,
                    });
                }
            };
            let header = bits | (endpoints.number() << 13);
            if grid.planes == 2 {
                add(Structure::TwoPlanes, header, 1, room);
            } else {
                add(Structure::OnePlane, header, 1, room);
                let header = bits | (1 << 11) | (endpoints.number() << 25);
                add(Structure::TwoParts, header, 2, room + HEADER_BITS - Mode::PARTED_HEADER_BITS);
            }
        }
    }
    modes.sort_by_key(|mode| mode.slot);
    modes.dedup_by_key(|mode| mode.slot);
    modes
}
