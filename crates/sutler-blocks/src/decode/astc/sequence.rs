//! ASTC's integer sequences, and the weights and colour values that their integers stand for.
//!
//! An integer is some plain bits under a digit of base 1, 3 (a trit) or 5 (a quint). The digits of
//! five trits or three quints share a code, whose bits are spread among the plain ones.

/// The integers that a sequence can hold, as an index of [`RANGES`].
#[derive(Clone, Copy)]
pub(crate) struct Range(pub(crate) usize);

/// The digit's base and the number of plain bits, from a range of 2 values to one of 256.
#[rustfmt::skip]
pub(crate) const RANGES: [(usize, usize); 21] = [
    (1, 1), (3, 0), (1, 2), (5, 0), (3, 1), (1, 3), (5, 1), (3, 2), (1, 4), (5, 2), (3, 3),
    (1, 5), (5, 3), (3, 4), (1, 6), (5, 4), (3, 5), (1, 7), (5, 5), (3, 6), (1, 8),
];
/// Weights have only the first ranges, and colours lack the first few.
const WEIGHT_RANGES: usize = 12;
const FIRST_COLOR_RANGE: usize = 4;

/// A table whose entries are computed at compile time.
macro_rules! table {
    ($zero:expr; $len:expr, |$index:ident| $entry:expr) => {{
        let (mut table, mut $index) = ([$zero; $len], 0);
        while $index < $len {
            table[$index] = $entry;
            $index += 1;
        }
        table
    }};
}

pub(crate) static TRITS: [[u8; 5]; 256] = table!([0; 5]; 256, |code| trits(code as u8));
pub(crate) static QUINTS: [[u8; 3]; 128] = table!([0; 3]; 128, |code| quints(code as u8));
pub(crate) static WEIGHTS: [[u8; 32]; WEIGHT_RANGES] =
    table!([0; 32]; WEIGHT_RANGES, |range| table!(0; 32, |integer| weight(range, integer)));
pub(crate) static COLORS: [[u8; 256]; RANGES.len()] =
    table!([0; 256]; RANGES.len(), |range| table!(0; 256, |integer| color(range, integer)));

impl Range {
    /// From a block mode's three bits, which are at least 2, and its bit for high precision.
    pub(super) fn for_weights(selector: usize, is_precise: bool) -> Self {
        Self(selector - 2 + 6 * usize::from(is_precise))
    }

    /// The largest in which `count` colour values fit in `bit_len` bits.
    pub(crate) fn for_colors(count: usize, bit_len: usize) -> Option<Self> {
        (FIRST_COLOR_RANGE..RANGES.len()).map(Self).rfind(|range| range.bit_len(count) <= bit_len)
    }

    /// How many integers it has.
    pub(crate) fn levels(self) -> usize {
        RANGES[self.0].0 << RANGES[self.0].1
    }

    pub(crate) fn bit_len(self, count: usize) -> usize {
        match RANGES[self.0] {
            (3, plain) => count * plain + (count * 8).div_ceil(5),
            (5, plain) => count * plain + (count * 7).div_ceil(3),
            (_, plain) => count * plain,
        }
    }

    /// Reads weights from 0 to 64, starting at the lowest bit.
    pub(super) fn read_weights(self, source: u128, weights: &mut [u8]) {
        self.read(source, weights, |integer| WEIGHTS[self.0][integer & 31]);
    }

    /// Reads colour values from 0 to 255, starting at the lowest bit.
    pub(super) fn read_colors(self, source: u128, values: &mut [u8]) {
        self.read(source, values, |integer| COLORS[self.0][integer & 255]);
    }

    fn read(self, source: u128, values: &mut [u8], value: impl Fn(usize) -> u8) {
        // A last group that is not whole has zeros for the rest of its code.
        let source = source & ((1 << self.bit_len(values.len())) - 1);
        match RANGES[self.0] {
            (3, plain) => read_groups(source, plain, [2, 2, 1, 2, 1], &TRITS, values, value),
            (5, plain) => read_groups(source, plain, [3, 2, 2], &QUINTS, values, value),
            (_, plain) => read_groups(source, plain, [0; 4], &[[0; 4]], values, value),
        }
    }
}

/// `code_lens` has the number of the code's bits that follow each integer's plain bits.
#[inline(always)]
fn read_groups<const N: usize>(
    mut source: u128,
    plain: usize,
    code_lens: [usize; N],
    digits: &[[u8; N]],
    values: &mut [u8],
    value: impl Fn(usize) -> u8,
) {
    for group in values.chunks_mut(N) {
        let (mut word, mut code, mut code_len) = (source as u64, 0, 0);
        let lows = code_lens.map(|len| {
            let low = word as usize & ((1 << plain) - 1);
            code |= ((word >> plain) as usize & ((1 << len) - 1)) << code_len;
            code_len += len;
            word >>= plain + len;
            low
        });
        source >>= N * plain + code_len;
        for ((own, low), digit) in group.iter_mut().zip(lows).zip(digits[code]) {
            *own = value(usize::from(digit) << plain | low);
        }
    }
}

const fn trits(code: u8) -> [u8; 5] {
    let (rest, fourth, fifth) = match (code >> 2 & 7, code >> 5 & 3) {
        (7, _) => (code >> 5 << 2 | code & 3, 2, 2),
        (_, 3) => (code & 31, code >> 7, 2),
        (_, fourth) => (code & 31, fourth, code >> 7),
    };
    match (rest & 3, rest >> 2 & 3) {
        (3, 3) => [2, rest >> 4, 2, fourth, fifth],
        (3, first) => [first, rest >> 4, 2, fourth, fifth],
        (first, 3) => [first, 2, 2, fourth, fifth],
        (first, second) => [first, second, rest >> 4, fourth, fifth],
    }
}

const fn quints(code: u8) -> [u8; 3] {
    let (rest, third) = match (code >> 1 & 3, code >> 5) {
        (3, 0) => return [4, 4, if code & 1 == 1 { 4 } else { code >> 3 }],
        (3, high) => (code & 0b11001 | (!high & 3) << 1, 4),
        (_, third) => (code & 31, third),
    };
    if rest & 7 == 5 { [rest >> 3, 4, third] } else { [rest & 7, rest >> 3, third] }
}

const fn weight(range: usize, integer: usize) -> u8 {
    let weight = match RANGES[range] {
        (1, plain) => repeat_bits(integer, plain, 6),
        (base, 0) => return (integer % base * 64 / (base - 1)) as u8,
        (3, 1) => unquantise(integer, 1, 50, b"0000000"),
        (5, 1) => unquantise(integer, 1, 28, b"0000000"),
        (3, 2) => unquantise(integer, 2, 23, b"b000b0b"),
        (5, 2) => unquantise(integer, 2, 13, b"b0000b0"),
        _ => unquantise(integer, 3, 11, b"cb000cb"),
    };
    if weight > 32 { weight.saturating_add(1) } else { weight }
}

const fn color(range: usize, integer: usize) -> u8 {
    match RANGES[range] {
        (1, plain) => repeat_bits(integer, plain, 8),
        (3, 1) => unquantise(integer, 1, 204, b"000000000"),
        (5, 1) => unquantise(integer, 1, 113, b"000000000"),
        (3, 2) => unquantise(integer, 2, 93, b"b000b0bb0"),
        (5, 2) => unquantise(integer, 2, 54, b"b0000bb00"),
        (3, 3) => unquantise(integer, 3, 44, b"cb000cbcb"),
        (5, 3) => unquantise(integer, 3, 26, b"cb0000cbc"),
        (3, 4) => unquantise(integer, 4, 22, b"dcb000dcb"),
        (5, 4) => unquantise(integer, 4, 13, b"dcb0000dc"),
        (3, 5) => unquantise(integer, 5, 11, b"edcb000ed"),
        (5, 5) => unquantise(integer, 5, 6, b"edcb0000e"),
        (3, 6) => unquantise(integer, 6, 5, b"fedcb000f"),
        _ => 0,
    }
}

const fn repeat_bits(integer: usize, len: usize, wanted: usize) -> u8 {
    let (mut repeated, mut has) = (0, 0);
    while has < wanted {
        (repeated, has) = (repeated << len | integer, has + len);
    }
    (repeated >> (has - wanted)) as u8
}

/// Scales the digit, and adds the plain bits as `pattern` places them, where `a` is the lowest.
/// That bit itself mirrors the result.
const fn unquantise(integer: usize, plain: usize, scale: usize, pattern: &[u8]) -> u8 {
    let (mut placed, mut at) = (0, 0);
    while at < pattern.len() {
        let bit = if pattern[at] == b'0' { 0 } else { integer >> (pattern[at] - b'a') & 1 };
        (placed, at) = (placed << 1 | bit, at + 1);
    }
    let mirror = (integer & 1) * ((1 << pattern.len()) - 1);
    ((((integer >> plain) * scale + placed) ^ mirror) >> 2 | mirror & 1 << (pattern.len() - 2))
        as u8
}
