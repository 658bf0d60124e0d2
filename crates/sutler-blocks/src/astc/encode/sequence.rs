//! Writes ASTC's integer sequences, by inverting the decoder's tables.

use std::array;
use std::sync::LazyLock;

use crate::astc::layout::Stream;
use crate::decode::astc::sequence::{COLORS, QUINTS, RANGES, Range, TRITS, WEIGHTS};

/// Writes integers from the lowest bit.
pub(super) fn write(range: Range, integers: &[u8]) -> u128 {
    static TRIT_CODES: LazyLock<[u8; 256]> = LazyLock::new(|| codes(&TRITS, 3));
    static QUINT_CODES: LazyLock<[u8; 256]> = LazyLock::new(|| codes(&QUINTS, 5));
    let (base, plain) = RANGES[range.0];
    // How many of a group's code bits follow each integer's plain bits.
    let (code_lens, codes): (&[usize], _) = match base {
        3 => (&[2, 2, 1, 2, 1], &*TRIT_CODES),
        5 => (&[3, 2, 2], &*QUINT_CODES),
        _ => (&[0; 8], &[0; 256]),
    };
    let (mut sequence, mut len) = (0, 0);
    for group in integers.chunks(code_lens.len()) {
        let digits = group.iter().map(|&integer| usize::from(integer) >> plain);
        let (mut code, mut word, start) = (u64::from(codes[number(digits, base)]), 0, len);
        for (&integer, code_len) in group.iter().zip(code_lens) {
            let low = u64::from(integer) & ((1 << plain) - 1);
            word |= (low | ((code & ((1 << code_len) - 1)) << plain)) << (len - start);
            code >>= code_len;
            len += plain + code_len;
        }
        sequence |= u128::from(word) << start;
    }
    sequence
}

/// The code of each group of digits, by their [`number`]. Where there is a choice it is the lowest,
/// as a sequence leaves off the high bits of a group that is not whole.
fn codes<const N: usize>(digits: &[[u8; N]], base: usize) -> [u8; 256] {
    let mut codes = [0; 256];
    for (code, digits) in digits.iter().enumerate().rev() {
        codes[number(digits.iter().map(|&digit| digit.into()), base)] = code as u8;
    }
    codes
}

/// The number that has these digits, from the lowest.
pub(super) fn number(digits: impl DoubleEndedIterator<Item = usize>, base: usize) -> usize {
    digits.rfold(0, |number, digit| number * base + digit)
}

/// The weights of one range, by their level, from the lowest.
pub(super) struct WeightLevels {
    pub(super) count: usize,
    /// From 0 to 64.
    pub(super) values: [f32; 32],
    pub(super) integers: [u8; 32],
    pub(super) stream: Stream,
    /// How many weights make one symbol of that stream, if its symbols hold whole weights.
    pub(super) group: Option<usize>,
    /// The symbol of each group of levels, by their [`number`].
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

/// The colour values of one range, by each byte.
pub(super) struct ColorLevels {
    /// The value nearest to the byte.
    pub(super) nearest: [u8; 256],
    /// The integer for that value.
    pub(super) integers: [u8; 256],
}

impl ColorLevels {
    pub(super) fn of(range: Range) -> &'static Self {
        static ALL: LazyLock<[ColorLevels; RANGES.len()]> =
            LazyLock::new(|| array::from_fn(|index| ColorLevels::new(Range(index))));
        &ALL[range.0]
    }

    fn new(range: Range) -> Self {
        let values = &COLORS[range.0][..range.levels()];
        let integers = array::from_fn(|byte| {
            let distance = |&integer: &usize| values[integer].abs_diff(byte as u8);
            (0..values.len()).min_by_key(distance).unwrap_or_default() as u8
        });
        Self { nearest: integers.map(|integer| values[usize::from(integer)]), integers }
    }
}
