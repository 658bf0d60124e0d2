//! The weights of each range, and the symbols that they make in the packed layout.

use std::array;
use std::sync::LazyLock;

use crate::astc::layout::Stream;
use crate::astc::sequence::write;
use crate::decode::astc::sequence::{Range, WEIGHTS};

/// The weights of one range, by their level, from the lowest.
pub(super) struct WeightLevels {
    pub(super) count: usize,
    /// From 0 to 64.
    pub(super) values: [f32; 32],
    pub(super) integers: [u8; 32],
    pub(super) stream: Stream,
    /// How many weights make one symbol of that stream, if its symbols hold whole weights.
    pub(super) group: Option<usize>,
    /// The symbol of each group of levels, by their [number](crate::astc::sequence::number).
    pub(super) symbols: [u8; 256],
    /// For each weight of a block, its group's index, and what its level is worth in their number.
    pub(super) places: [[u8; 2]; 64],
}

impl WeightLevels {
    pub(super) const RANGES: usize = WEIGHTS.len();

    pub(super) fn of(range: Range) -> &'static Self {
        static ALL: LazyLock<[WeightLevels; WeightLevels::RANGES]> =
            LazyLock::new(|| array::from_fn(|index| WeightLevels::new(Range(index))));
        &ALL[range.0]
    }

    fn new(range: Range) -> Self {
        let (count, stream, weights) =
            (range.levels(), Stream::of_weights(range), WEIGHTS[range.0]);
        let mut integers: [u8; 32] = array::from_fn(|integer| integer as u8);
        integers[..count].sort_by_key(|&integer| weights[usize::from(integer)]);
        let group = (1..=8)
            .rfind(|&len| range.bit_len(len) == 8)
            .filter(|_| stream != Stream::OtherWeights);
        let symbols = array::from_fn(|number| {
            let level = |place| number / count.pow(place as u32) % count;
            let group: Vec<_> =
                (0..group.unwrap_or(0)).map(|place| integers[level(place)]).collect();
            (write(range, &group).reverse_bits() >> 120) as u8
        });
        let place = |at, group| [at / group, count.pow((at % group) as u32)].map(|part| part as u8);
        let places = array::from_fn(|at| group.map_or([0; 2], |group| place(at, group)));
        let values = integers.map(|integer| weights[usize::from(integer)].into());
        Self { count, values, integers, stream, group, symbols, places }
    }
}
