//! A codebook: a Huffman code whose entries stand for numbers, or for short vectors.

use std::mem;

use super::bits::{Bits, width};
use super::huffman::Huffman;

/// The longest codes that one look-up finds. A packet reads few numbers from many books, whose
/// tables would push those of the vectors out of the processor's cache.
const VECTOR_BITS: u32 = 10;
const NUMBER_BITS: u32 = 8;

/// Its symbols are its entries' numbers or, if it has vectors, their rows. Most entries of the
/// largest books have no code, and those have no row.
pub(super) struct Codebook {
    pub(super) dimensions: usize,
    pub(super) code: Huffman,
    /// `dimensions` values for each row.
    pub(super) vectors: Vec<f32>,
    /// The entry's number for each row.
    numbers: Vec<u32>,
}

impl Codebook {
    /// Gives the number 0, and reads no bits.
    pub(super) fn zero() -> Self {
        Self { dimensions: 0, code: Huffman::zero(), vectors: Vec::new(), numbers: Vec::new() }
    }

    /// A few bits can describe millions of entries, so tables come out of `budget`, in values.
    pub(super) fn parse(bits: &mut Bits<'_>, budget: &mut usize) -> Option<Self> {
        bits.read(24).filter(|&sync| sync == 0x56_4342)?;
        let (dimensions, entries) = (bits.read(16)?, bits.read(24)?);
        *budget = budget.checked_sub(entries)?;
        let mut symbols = read_lengths(bits, entries)?;
        let (vectors, numbers, first_bits) = match bits.read(4)? {
            0 => (Vec::new(), Vec::new(), NUMBER_BITS),
            kind @ (1 | 2) if dimensions > 0 => {
                *budget = budget.checked_sub(entries.checked_mul(dimensions)?)?;
                let rows = symbols.iter_mut().zip(0..);
                let numbers = Vec::from_iter(rows.map(|(it, row)| mem::replace(&mut it.0, row)));
                let vectors = read_vectors(bits, kind == 1, entries, dimensions, &numbers)?;
                (vectors, numbers, VECTOR_BITS)
            }
            _ => return None,
        };
        let code = Huffman::new(&symbols, first_bits, budget)?;
        Some(Self { dimensions, code, vectors, numbers })
    }

    /// Reads an entry's number.
    #[inline(always)]
    pub(super) fn read(&self, bits: &mut Bits<'_>) -> Option<usize> {
        bits.refill();
        let symbol = self.code.reader().read(bits)?;
        Some(self.numbers.get(symbol).map_or(symbol, |&number| number as usize))
    }

    #[inline(always)]
    pub(super) fn read_vector(&self, bits: &mut Bits<'_>) -> Option<&[f32]> {
        bits.refill();
        let row = self.code.reader().read(bits)?;
        self.vectors.get(row * self.dimensions..)?.get(..self.dimensions)
    }

    pub(super) fn memory_size(&self) -> usize {
        self.code.memory_size() + size_of_val(&*self.vectors) + size_of_val(&*self.numbers)
    }
}

/// The number of each entry that has a code, and that code's length.
fn read_lengths(bits: &mut Bits<'_>, entries: usize) -> Option<Vec<(u32, u8)>> {
    let mut lengths = Vec::with_capacity(entries.min(1024));
    if bits.flag()? {
        let mut runs = bits.read(5)? as u8 + 1..=32;
        while lengths.len() < entries {
            let (first, left) = (lengths.len(), entries - lengths.len());
            let (count, len) = (bits.index(width(left), left + 1)?, runs.next()?);
            lengths.extend((first..first + count).map(|number| (number as u32, len)));
        }
    } else {
        let sparse = bits.flag()?;
        for number in 0..entries as u32 {
            if !sparse || bits.flag()? {
                lengths.push((number, bits.read(5)? as u8 + 1));
            }
        }
    }
    Some(lengths)
}

/// The vectors of the entries in `numbers`. A lattice lists the values along one axis, and its
/// entries are all their combinations.
fn read_vectors(
    bits: &mut Bits<'_>,
    lattice: bool,
    entries: usize,
    dimensions: usize,
    numbers: &[u32],
) -> Option<Vec<f32>> {
    let (min, step) = (read_float(bits)?, read_float(bits)?);
    let (value_bits, cumulative) = (bits.read(4)? as u32 + 1, bits.flag()?);
    let fits = |side: &usize| side.checked_pow(dimensions as u32).is_some_and(|all| all <= entries);
    let count = if lattice { (1..).take_while(fits).count() } else { entries * dimensions };
    let values = (0..count).map(|_| Some(bits.read(value_bits)? as f32 * step + min));
    let values = values.collect::<Option<Vec<f32>>>()?;
    let mut vectors = vec![0.0; numbers.len() * dimensions];
    for (vector, &number) in vectors.chunks_exact_mut(dimensions).zip(numbers) {
        if lattice {
            let mut digits = number;
            for value in vector.iter_mut() {
                *value = values[(digits % count as u32) as usize];
                digits /= count as u32;
            }
        } else {
            vector.copy_from_slice(&values[number as usize * dimensions..][..dimensions]);
        }
        if cumulative {
            for at in 1..dimensions {
                vector[at] += vector[at - 1];
            }
        }
    }
    Some(vectors)
}

fn read_float(bits: &mut Bits<'_>) -> Option<f32> {
    let magnitude = bits.read(21)? as f64 * 2f64.powi(bits.read(10)? as i32 - 788);
    Some(if bits.flag()? { -magnitude } else { magnitude } as f32)
}
