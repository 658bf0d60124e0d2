//! Finds how best to part a block's texels in two, each part with endpoints of its own.

use std::array;
use std::collections::HashSet;

use fearless_simd::{Level, dispatch};

use super::lanes::{LANES, NEVER, Signal};
use super::plane::{Axis, LineErrors, Plane};
use super::texels::Texels;
use crate::decode::astc::partitions::Partitions;

/// The error that weights leave, as a share of the energy along their lines.
const WEIGHT_LOSS: f32 = 0.05;
/// How many partitions are measured for each cut.
const TRIALS: usize = 2;
/// A part whose range is under this share of the other's is not stretched to the whole range.
const MIN_STRETCHED: f32 = 0.4;

/// A bit for each texel.
type Mask = [u64; 3];

/// One of the ways in which ASTC can part a block.
#[derive(Clone, Copy)]
pub(super) struct Partition {
    pub(super) seed: u16,
    /// The texels of the second part.
    mask: Mask,
}

/// All of the distinct ways for one size of block.
pub(super) struct PartitionTable {
    texels: usize,
    partitions: Vec<Partition>,
    /// Each word of every mask.
    words: Vec<Vec<u64>>,
}

impl PartitionTable {
    pub(super) fn new(block: [usize; 2]) -> Self {
        let (texels, mut partitions) = (block[0] * block[1], Vec::new());
        let mut seen = HashSet::from([Mask::default()]);
        for seed in 0..1024 {
            let mut parts = [0; 144];
            Partitions::new(seed.into(), 2).assign(block, &mut parts);
            if seen.insert(mask_of(texels, |at| parts[at] != parts[0])) {
                partitions.push(Partition { seed, mask: mask_of(texels, |at| parts[at] == 1) });
            }
        }
        let word = |at| partitions.iter().map(|partition| partition.mask[at]).collect();
        Self { texels, words: (0..texels.div_ceil(64)).map(word).collect(), partitions }
    }

    /// The likeliest partition. It tries those that are nearest to a cut across the texels'
    /// principal axis, and to one along it.
    pub(super) fn best(&self, whole: &Texels, axis: &Axis, parts: &mut [Texels; 2]) -> Partition {
        let off_axis = array::from_fn(|a| {
            array::from_fn(|b| whole.scatter[a][b] - axis.energy * axis.unit[a] * axis.unit[b])
        });
        let (mut best, mut plane) = ((self.partitions[0], NEVER), Plane::default());
        for axis in [axis, &Axis::principal(&off_axis)] {
            if axis.energy < 0.5 * self.texels as f32 {
                continue;
            }
            plane.project(whole, axis);
            let (signal, middle) =
                (plane.signal.as_flattened(), (plane.bounds[0] + plane.bounds[1]) / 2.0);
            for partition in
                self.nearest(mask_of(self.texels, |at| signal[at] > middle)).take(TRIALS)
            {
                partition.apply(whole, parts);
                let error = |part: &Texels| {
                    let total: f32 = (0..4).map(|c| part.scatter[c][c]).sum();
                    total - (1.0 - WEIGHT_LOSS) * Axis::principal(&part.scatter).energy
                };
                let error = error(&parts[0]) + error(&parts[1]);
                if error < best.1 {
                    best = (partition, error);
                }
            }
        }
        best.0
    }

    /// The partitions from the one that differs least from a mask, whichever way round its parts
    /// are.
    fn nearest(&self, mask: Mask) -> impl Iterator<Item = Partition> {
        // A distance above an index.
        let mut keys = [0_u32; 1024];
        let (len, texels) = (self.partitions.len(), self.texels as u32);
        dispatch!(Level::new(), _ => {
            for (words, own) in self.words.iter().zip(mask) {
                for (key, word) in keys.iter_mut().zip(words) {
                    *key += (word ^ own).count_ones();
                }
            }
            for (index, key) in keys[..len].iter_mut().enumerate() {
                *key = ((*key).min(texels.wrapping_sub(*key)) << 10) | index as u32;
            }
        });
        (0..len).map(move |_| {
            let least =
                dispatch!(Level::new(), _ => keys[..len].iter().fold(u32::MAX, |a, &b| a.min(b)));
            keys[least as usize % 1024] = u32::MAX;
            self.partitions[least as usize % 1024]
        })
    }
}

fn mask_of(texels: usize, is_set: impl Fn(usize) -> bool) -> Mask {
    array::from_fn(|word| {
        (64 * word..texels.min(64 * word + 64))
            .fold(0, |bits, at| bits | (u64::from(is_set(at)) << (at % 64)))
    })
}

impl Partition {
    /// Reads its two parts of a block.
    pub(super) fn apply(&self, whole: &Texels, parts: &mut [Texels; 2]) {
        let second: [u16; 144 / LANES] =
            array::from_fn(|at| (self.mask[at / 4] >> (at % 4 * LANES)) as u16);
        parts[0].read_part(whole, second.map(|bits| !bits));
        parts[1].read_part(whole, second);
    }
}

/// The one plane that both parts' weights are to follow, and the errors of their two lines.
pub(super) fn shared_plane(parts: &[Texels; 2]) -> (Plane, LineErrors) {
    let axes = parts.each_ref().map(|part| Axis::principal(&part.scatter));
    let mut planes: [Plane; 2] = Default::default();
    for at in 0..2 {
        planes[at].project(&parts[at], &axes[at]);
    }
    let range = planes[0].range().max(planes[1].range()) + 1e-3;
    let (mut signal, mut energy) = (Signal::default(), 0.0);
    for (plane, part) in planes.iter().zip(parts) {
        // Stretching a nearly flat part to the full range would spend the weights on its noise.
        let scale = range / plane.range().max(MIN_STRETCHED * range);
        let middle = (plane.bounds[0] + plane.bounds[1]) / 2.0;
        for ((sum, own), members) in
            signal[..part.vectors()].iter_mut().zip(&plane.signal).zip(part.members())
        {
            *sum = array::from_fn(|lane| sum[lane] + (own[lane] - middle) * scale * members[lane]);
        }
        energy += plane.energy * scale * scale;
    }
    let [first, second] = [0, 1].map(|at| axes[at].line_errors(&parts[at], None));
    let plane = Plane { signal, bounds: [-range / 2.0, range / 2.0], energy };
    (plane, array::from_fn(|mode| first[mode] + second[mode]))
}
