//! Decodes one block's share of a scan, for each sort of scan. All give `None` for damaged data.

use super::bits::Bits;
use super::coefficients::{Block, PLACES};
use super::huffman::{Code, Table};

/// The coefficients that a progressive scan has, in zigzag order, and which of their bits.
#[derive(Clone, Copy)]
pub(super) struct Band {
    pub(super) first: usize,
    pub(super) last: usize,
    /// The lowest bit.
    pub(super) shift: u32,
}

impl Band {
    /// A bit for each of its coefficients.
    #[inline(always)]
    pub(super) fn mask(self) -> u64 {
        u64::MAX << self.first & u64::MAX >> (63 - self.last)
    }
}

#[inline(always)]
fn coefficient(block: &mut Block, index: usize) -> &mut [u8; 2] {
    &mut block[usize::from(PLACES[index % 64]) % 64]
}

/// A whole block. `prediction` is the DC coefficient of the component's last.
#[inline(always)]
pub(super) fn sequential(
    bits: &mut Bits<'_>,
    [dc, ac]: [&Table; 2],
    prediction: &mut i16,
    block: &mut Block,
    nonzero: &mut u64,
) -> Option<()> {
    *block = [[0; 2]; 64];
    first_dc(bits, dc, 0, prediction, block)?;
    let mut index = 1;
    while index < 64 {
        let (code, value) = bits.take_code(ac)?;
        let place = index + code.run();
        if place >= 64 {
            if value != 0 {
                return None;
            }
            break;
        }
        *coefficient(block, place) = value.to_ne_bytes();
        index = place + 1;
    }
    *nonzero = index as u64 - 1;
    Some(())
}

#[inline(always)]
pub(super) fn first_dc(
    bits: &mut Bits<'_>,
    table: &Table,
    shift: u32,
    prediction: &mut i16,
    block: &mut Block,
) -> Option<()> {
    *prediction = prediction.wrapping_add(bits.take_code(table)?.1);
    block[0] = (*prediction << shift).to_ne_bytes();
    Some(())
}

#[inline(always)]
pub(super) fn refine_dc(bits: &mut Bits<'_>, shift: u32, block: &mut Block) {
    block[0] = (i16::from_ne_bytes(block[0]) | (bits.take(1) as i16) << shift).to_ne_bytes();
}

/// The high bits of a band. `empty` counts the coming blocks that have no new coefficient in it.
#[inline(always)]
pub(super) fn first_ac(
    bits: &mut Bits<'_>,
    table: &Table,
    band: Band,
    empty: &mut u32,
    block: &mut Block,
    nonzero: &mut u64,
) -> Option<()> {
    if *empty > 0 {
        *empty -= 1;
        return Some(());
    }
    let (mut index, mut found) = (band.first, 0);
    while index <= band.last {
        let (code, value) = bits.take_code(table)?;
        index += code.run();
        if value != 0 {
            if index > band.last {
                return None;
            }
            *coefficient(block, index) = (value << band.shift).to_ne_bytes();
            found |= 1 << index;
        } else if code.run() >= Code::END {
            *empty = take_empty_blocks(bits, code) - 1;
        }
        index += 1;
    }
    *nonzero |= found;
    Some(())
}

/// One more bit of a band. Runs count only the coefficients that are still zero, and each of the
/// others has a correction bit where it is passed. Those bits are gathered, and applied together.
#[inline(always)]
pub(super) fn refine_ac(
    bits: &mut Bits<'_>,
    table: &Table,
    band: Band,
    empty: &mut u32,
    block: &mut Block,
    nonzero: &mut u64,
) -> Option<()> {
    let known = *nonzero & band.mask();
    let (mut ahead, mut corrections) = (band.mask(), 0);
    while *empty == 0 && ahead != 0 {
        let (code, sign) = bits.take_code(table)?;
        if code.run() >= Code::END {
            *empty = take_empty_blocks(bits, code);
            break;
        }
        let zeros = without_lowest(ahead & !known, code.run());
        if code.mask() > 1 || zeros == 0 && sign != 0 {
            return None;
        }
        // Up to the zero that ends the run, or everything if there is none.
        let passed = zeros ^ zeros.wrapping_sub(1);
        take_corrections(bits, known & ahead & passed, &mut corrections);
        ahead &= !passed;
        if sign != 0 {
            *coefficient(block, zeros.trailing_zeros() as usize) =
                (sign << band.shift).to_ne_bytes();
            *nonzero |= zeros & passed;
        }
    }
    *empty = empty.saturating_sub(1);
    take_corrections(bits, known & ahead, &mut corrections);

    // The first bit that was read is moved to the top.
    corrections = corrections.rotate_right(known.count_ones());
    let mut uncorrected = known;
    while uncorrected != 0 {
        let bytes = coefficient(block, uncorrected.trailing_zeros() as usize);
        let (value, step) =
            (i16::from_ne_bytes(*bytes), ((corrections >> 63) as i16) << band.shift);
        *bytes = value.wrapping_add((value >> 15 | 1) * step).to_ne_bytes();
        corrections <<= 1;
        uncorrected &= uncorrected - 1;
    }
    Some(())
}

/// The count includes the block that is being read.
#[inline(always)]
fn take_empty_blocks(bits: &mut Bits<'_>, end: Code) -> u32 {
    let log2 = (end.run() - Code::END) as u32;
    (1 << log2) + bits.take(log2) as u32
}

/// Appends a bit for each one in `coefficients`.
#[inline(always)]
fn take_corrections(bits: &mut Bits<'_>, coefficients: u64, corrections: &mut u64) {
    let mut count = coefficients.count_ones();
    if count > 32 {
        *corrections = *corrections << 32 | bits.take(32);
        count -= 32;
    }
    *corrections = *corrections << count | bits.take(count);
}

/// Clears the lowest `count` ones. Most counts are small and cannot be predicted, so those take no
/// branch.
#[inline(always)]
fn without_lowest(mut ones: u64, count: usize) -> u64 {
    const BRANCHLESS: usize = 4;
    for cleared in 0..BRANCHLESS {
        ones &= ones.wrapping_sub(u64::from(cleared < count));
    }
    for _ in BRANCHLESS..count {
        ones &= ones.wrapping_sub(1);
    }
    ones
}
