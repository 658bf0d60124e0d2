//! How ETC2 and EAC blocks split into streams.
//!
//! A block is one or two parts of 8 bytes, each a big-endian number. The first part's streams come
//! before the second's. Parts have *bases*, which are stored as differences from a *prediction*:
//! the mean, rounded up, of the bases before and above. In the first row it is the base before, and
//! at the start it is 0.
//!
//! **A part of ETC2 colour** has five streams. Its bases are the top five bits of each of its first
//! three bytes, and its *offsets* are their other three bits.
//!
//! | Stream | Holds |
//! |---|---|
//! | 0 | Byte 3, which has the tables and two flags. |
//! | 1 | Green's base minus its prediction, modulo 32, above green's offset. |
//! | 2 | The same for red and then blue, less green's two numbers, modulo 32 and 8. |
//! | 3 | The low 32 bits, with bits 16–19 and 24–27 exchanged for bits 4–7 and 12–15, so that each byte has one column's indices. |
//! | 4 | Whole parts: those in the T, H and planar modes, and those whose byte 3 is `0xfd`. |
//!
//! A whole part has `0xfd` in stream 0 and nothing in streams 1 to 3. Its bases are its
//! predictions.
//!
//! **A part of EAC** has three streams.
//!
//! | Stream | Holds |
//! |---|---|
//! | 0 | Byte 0, the base, minus its prediction, modulo 256. |
//! | 1 | Byte 1, which has the multiplier and the table. |
//! | 2 | The 48 bits of indices, from the top, as 8 bytes of 6 bits each. |

use crate::Layout;

/// How ETC2 RGB blocks split.
pub const RGB_LAYOUT: Layout = Layout {
    block_len: 8,
    #[cfg(feature = "encode")]
    split: |blocks, columns| split_color(parts(blocks, 0, 1), columns),
    join: |streams, columns, blocks| join_color(streams, columns, parts_mut(blocks, 0, 1)),
};

/// How ETC2 RGBA blocks split.
pub const RGBA_LAYOUT: Layout = Layout {
    block_len: 16,
    #[cfg(feature = "encode")]
    split: |blocks, columns| {
        [split_eac(parts(blocks, 0, 2), columns), split_color(parts(blocks, 1, 2), columns)]
            .concat()
    },
    join: |streams, columns, blocks| {
        let (alpha, color) = streams.split_at_checked(3)?;
        join_eac(alpha, columns, parts_mut(blocks, 0, 2))?;
        join_color(color, columns, parts_mut(blocks, 1, 2))
    },
};

/// How EAC R11 blocks split.
pub const R11_LAYOUT: Layout = Layout {
    block_len: 8,
    #[cfg(feature = "encode")]
    split: |blocks, columns| split_eac(parts(blocks, 0, 1), columns),
    join: |streams, columns, blocks| join_eac(streams, columns, parts_mut(blocks, 0, 1)),
};

/// How EAC RG11 blocks split.
pub const RG11_LAYOUT: Layout = Layout {
    block_len: 16,
    #[cfg(feature = "encode")]
    split: |blocks, columns| {
        [0, 1].map(|first| split_eac(parts(blocks, first, 2), columns)).concat()
    },
    join: |streams, columns, blocks| {
        let (red, green) = streams.split_at_checked(3)?;
        join_eac(red, columns, parts_mut(blocks, 0, 2))?;
        join_eac(green, columns, parts_mut(blocks, 1, 2))
    },
};

/// Byte 3 of a rare kind of part, which marks the whole ones.
pub(super) const WHOLE: u8 = 0xfd;
/// Three bases of ETC2, a byte each.
pub(super) const COLOR_BASES: u32 = 0x1f_1f1f;
pub(super) const EAC_BASE: u32 = 0xff;
const OFFSETS: u32 = 0x07_0707;

/// Predicts each part's bases from those so far. `MASK` has the bits that bases use.
pub(super) struct Predictor<const MASK: u32> {
    before: u32,
    /// The latest bases in each column so far.
    row: Vec<u32>,
    column: usize,
    columns: usize,
}

impl<const MASK: u32> Predictor<MASK> {
    pub(super) fn new(columns: usize) -> Self {
        Self { before: 0, row: Vec::new(), column: 0, columns }
    }

    #[inline]
    pub(super) fn next(&self) -> u32 {
        let above = self.row.get(self.column).copied().unwrap_or(self.before);
        ((self.before + above + (MASK & 0x01_0101)) >> 1) & MASK
    }

    #[inline]
    pub(super) fn push(&mut self, bases: u32) {
        self.before = bases;
        match self.row.get_mut(self.column) {
            Some(above) => *above = bases,
            None => self.row.push(bases),
        }
        self.column = if self.column + 1 == self.columns { 0 } else { self.column + 1 };
    }
}

#[cfg(feature = "encode")]
fn parts(blocks: &[u8], first: usize, step: usize) -> impl Iterator<Item = u64> {
    blocks.as_chunks().0.chunks_exact(step).map(move |parts| u64::from_be_bytes(parts[first]))
}

#[inline]
fn parts_mut(
    blocks: &mut [u8],
    first: usize,
    step: usize,
) -> impl ExactSizeIterator<Item = &mut [u8; 8]> {
    blocks.as_chunks_mut().0.chunks_exact_mut(step).map(move |parts| &mut parts[first])
}

/// A colour part's bases, and its symbols for red, green and blue. It gives none for a whole part.
#[cfg(feature = "encode")]
pub(super) fn color_symbols(part: u64, prediction: u32) -> Option<(u32, [u8; 3])> {
    let [red, green, blue, control, ..] = part.to_be_bytes();
    let overflows = |byte: u8| !(4..36).contains(&((byte >> 3) + ((byte & 7) ^ 4)));
    if control == WHOLE || control & 2 != 0 && [red, green, blue].into_iter().any(overflows) {
        return None;
    }
    let colors = (part >> 40) as u32;
    let bases = (colors >> 3) & COLOR_BASES;
    // The extra bit in each byte keeps it from borrowing from the next.
    let minus = |a: u32, b: u32, mask: u32| ((a | 0x80_8080) - b) & mask;
    let less_green = |values: u32, mask| minus(values, green_twice(values), mask);
    let differences = less_green(minus(bases, prediction, COLOR_BASES), COLOR_BASES);
    let [_, symbols @ ..] =
        ((differences << 3) | less_green(colors & OFFSETS, OFFSETS)).to_be_bytes();
    Some((bases, symbols))
}

/// The middle one of three bytes, in the places of the other two.
#[inline]
fn green_twice(values: u32) -> u32 {
    ((values >> 8) & 0xff) * 0x01_0001
}

/// The low six bits of each of eight bytes, side by side.
#[inline]
fn close_gaps(mut pairs: u64) -> u64 {
    for (gap, low) in [(2, 0x00ff_00ff_00ff_00ff), (4, 0xffff_0000_ffff), (8, 0xffff_ffff)] {
        pairs = (pairs & low) | ((pairs & !low) >> gap);
    }
    pairs
}

/// It is its own inverse.
#[inline]
fn exchange_nibbles(indices: u32) -> u32 {
    let differing = ((indices >> 12) ^ indices) & 0xf0f0;
    indices ^ differing ^ (differing << 12)
}

#[cfg(feature = "encode")]
fn split_color(parts: impl Iterator<Item = u64>, columns: usize) -> Vec<Vec<u8>> {
    let [mut controls, mut greens, mut tints, mut indices, mut whole] = [const { Vec::new() }; 5];
    let mut predictor = Predictor::<COLOR_BASES>::new(columns);
    for part in parts {
        let mut bases = predictor.next();
        if let Some((own, [red, green, blue])) = color_symbols(part, bases) {
            bases = own;
            controls.push((part >> 32) as u8);
            greens.push(green);
            tints.extend([red, blue]);
            indices.extend(exchange_nibbles(part as u32).to_be_bytes());
        } else {
            controls.push(WHOLE);
            whole.extend(part.to_be_bytes());
        }
        predictor.push(bases);
    }
    vec![controls, greens, tints, indices, whole]
}

#[inline]
fn join_color<'a>(
    streams: &[&[u8]],
    columns: usize,
    parts: impl ExactSizeIterator<Item = &'a mut [u8; 8]>,
) -> Option<()> {
    let &[controls, greens, tints, indices, whole] = streams else { return None };
    let mut symbols = greens.iter().zip(tints.as_chunks().0).zip(indices.as_chunks().0);
    let (mut whole, mut predictor) =
        (whole.as_chunks().0.iter(), Predictor::<COLOR_BASES>::new(columns));
    for (&control, part) in controls.get(..parts.len())?.iter().zip(parts) {
        let mut bases = predictor.next();
        if control == WHOLE {
            *part = *whole.next()?;
        } else {
            let ((&green, &[red, blue]), &indices) = symbols.next()?;
            let symbols = u32::from_be_bytes([0, red, green, blue]);
            let (differences, offsets) = ((symbols >> 3) & COLOR_BASES, symbols & OFFSETS);
            bases = (bases + differences + green_twice(differences)) & COLOR_BASES;
            let colors = (bases << 3) | ((offsets + green_twice(offsets)) & OFFSETS);
            let indices = exchange_nibbles(u32::from_be_bytes(indices));
            *part = ((u64::from(colors) << 40) | (u64::from(control) << 32) | u64::from(indices))
                .to_be_bytes();
        }
        predictor.push(bases);
    }
    Some(())
}

#[cfg(feature = "encode")]
fn split_eac(parts: impl Iterator<Item = u64>, columns: usize) -> Vec<Vec<u8>> {
    let [mut differences, mut controls, mut indices] = [const { Vec::new() }; 3];
    let mut predictor = Predictor::<EAC_BASE>::new(columns);
    for part in parts {
        let [base, control, ..] = part.to_be_bytes();
        differences.push(base.wrapping_sub(predictor.next() as u8));
        controls.push(control);
        indices.extend((0..8).rev().map(|pair| (part >> (6 * pair)) as u8 & 63));
        predictor.push(base.into());
    }
    vec![differences, controls, indices]
}

#[inline]
fn join_eac<'a>(
    streams: &[&[u8]],
    columns: usize,
    parts: impl ExactSizeIterator<Item = &'a mut [u8; 8]>,
) -> Option<()> {
    let &[differences, controls, indices] = streams else { return None };
    let symbols = differences.iter().zip(controls).zip(indices.as_chunks().0);
    let mut predictor = Predictor::<EAC_BASE>::new(columns);
    if symbols.len() != parts.len() {
        return None;
    }
    for (((&difference, &control), &indices), part) in symbols.zip(parts) {
        let base = difference.wrapping_add(predictor.next() as u8);
        let indices = close_gaps(u64::from_be_bytes(indices));
        *part = ((u64::from(base) << 56) | (u64::from(control) << 48) | indices).to_be_bytes();
        predictor.push(base.into());
    }
    Some(())
}
