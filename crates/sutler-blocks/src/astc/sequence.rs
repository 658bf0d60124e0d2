//! Writes ASTC's integer sequences, by inverting the decoder's tables.

use std::array;
use std::sync::LazyLock;

use crate::decode::astc::sequence::{COLORS, QUINTS, RANGES, Range, TRITS};

/// Writes integers from the lowest bit.
pub(crate) fn write(range: Range, integers: &[u8]) -> u128 {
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
pub(crate) fn number(digits: impl DoubleEndedIterator<Item = usize>, base: usize) -> usize {
    digits.rfold(0, |number, digit| number * base + digit)
}

/// The colour values of one range, by each byte.
pub(crate) struct ColorLevels {
    /// The value nearest to the byte.
    pub(crate) nearest: [u8; 256],
    /// The integer for that value.
    pub(crate) integers: [u8; 256],
}

impl ColorLevels {
    pub(crate) fn of(range: Range) -> &'static Self {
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
