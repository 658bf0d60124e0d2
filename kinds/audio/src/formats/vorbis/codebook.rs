//! A codebook: a Huffman code whose entries stand for numbers, or for short vectors.

use super::bits::{Bits, width};

/// Codes up to this long are found by one look-up.
const LOOKUP_BITS: usize = 10;
/// An entry too long for any window of bits, so that one test finds every unusual case.
const ABSENT: u32 = 0xff;

/// An entry is packed as its number, shifted left by 8, and the length of its code.
pub(super) struct Codebook {
    pub(super) dimensions: usize,
    /// The entry for each value of the next few bits, or `ABSENT` where the code is longer.
    lookup: Box<[u32; 1 << LOOKUP_BITS]>,
    /// The longer codes, first bit highest and sorted, with their entries.
    long: Vec<(u32, u32)>,
    /// `dimensions` values for each entry; empty if the book holds only numbers.
    pub(super) vectors: Vec<f32>,
}

impl Codebook {
    /// A few bits can describe millions of entries, so tables come out of `budget`, in values.
    pub(super) fn parse(bits: &mut Bits<'_>, budget: &mut usize) -> Option<Self> {
        bits.read(24).filter(|&sync| sync == 0x56_4342)?;
        let (dimensions, entries) = (bits.read(16)?, bits.read(24)?);
        *budget = budget.checked_sub(entries)?;
        let lengths = read_lengths(bits, entries)?;
        let vectors = match bits.read(4)? {
            0 => Vec::new(),
            kind @ (1 | 2) if dimensions > 0 => {
                *budget = budget.checked_sub(entries.checked_mul(dimensions)?)?;
                read_vectors(bits, kind == 1, entries, dimensions)?
            }
            _ => return None,
        };
        let mut book =
            Self { dimensions, lookup: Box::new([ABSENT; _]), long: Vec::new(), vectors };
        book.assign_codes(&lengths)?;
        Some(book)
    }

    /// Assigns each entry in turn the lowest free code of its length.
    fn assign_codes(&mut self, lengths: &[u8]) -> Option<()> {
        // The tree has at most one free branch at each depth, and the deepest is the lowest.
        let mut free = [None; 33];
        free[0] = Some(0u32);
        let used = || lengths.iter().enumerate().filter(|(_, len)| **len > 0);
        for (number, &len) in used() {
            let len = usize::from(len);
            let (depth, code) =
                (0..=len).rev().find_map(|depth| Some((depth, free[depth].take()?)))?;
            for (below, branch) in free.iter_mut().enumerate().take(len + 1).skip(depth + 1) {
                *branch = Some(code | 1 << (32 - below));
            }
            let entry = (number << 8 | len) as u32;
            if len <= LOOKUP_BITS {
                let slots =
                    self.lookup[code.reverse_bits() as usize..].iter_mut().step_by(1 << len);
                for slot in slots {
                    *slot = entry;
                }
            } else {
                self.long.push((code, entry));
            }
        }
        // A book of one entry gives it whatever the bits are.
        if used().count() == 1 && self.long.is_empty() {
            let only = self.lookup[0];
            self.lookup.fill(only);
        }
        self.long.sort_unstable();
        Some(())
    }

    /// Reads an entry's number.
    #[inline(always)]
    pub(super) fn read(&self, bits: &mut Bits<'_>) -> Option<usize> {
        bits.refill();
        self.read_ahead(bits)
    }

    /// The same, for a caller that refills once for several entries.
    #[inline(always)]
    pub(super) fn read_ahead(&self, bits: &mut Bits<'_>) -> Option<usize> {
        let mut entry = self.lookup[bits.peek_buffered() as usize % self.lookup.len()];
        if !bits.try_skip(entry & 0xff) {
            entry = self.search(bits.peek());
            bits.skip(entry & 0xff)?;
        }
        Some(entry as usize >> 8)
    }

    #[cold]
    fn search(&self, next: u32) -> u32 {
        let lookup = self.lookup[next as usize % self.lookup.len()];
        if lookup != ABSENT {
            return lookup;
        }
        let next = next.reverse_bits();
        match self.long[..self.long.partition_point(|&(code, _)| code <= next)].last() {
            Some(&(code, entry)) if (code ^ next).leading_zeros() >= entry & 0xff => entry,
            _ => ABSENT,
        }
    }

    pub(super) fn read_vector(&self, bits: &mut Bits<'_>) -> Option<&[f32]> {
        self.vectors.get(self.read(bits)? * self.dimensions..)?.get(..self.dimensions)
    }

    pub(super) fn memory_size(&self) -> usize {
        size_of_val(&*self.lookup) + size_of_val(&*self.long) + size_of_val(&*self.vectors)
    }
}

/// The length of each entry's code, or 0 for an unused one.
fn read_lengths(bits: &mut Bits<'_>, entries: usize) -> Option<Vec<u8>> {
    let mut lengths = Vec::new();
    if bits.flag()? {
        let mut runs = bits.read(5)? as u8 + 1..=32;
        while lengths.len() < entries {
            let left = entries - lengths.len();
            lengths.resize(lengths.len() + bits.index(width(left), left + 1)?, runs.next()?);
        }
    } else {
        let sparse = bits.flag()?;
        for _ in 0..entries {
            lengths.push(if sparse && !bits.flag()? { 0 } else { bits.read(5)? as u8 + 1 });
        }
    }
    Some(lengths)
}

/// A lattice lists the values along one axis, and its entries are all their combinations.
fn read_vectors(
    bits: &mut Bits<'_>,
    lattice: bool,
    entries: usize,
    dimensions: usize,
) -> Option<Vec<f32>> {
    let (min, step) = (read_float(bits)?, read_float(bits)?);
    let (value_bits, cumulative) = (bits.read(4)? as u32 + 1, bits.flag()?);
    let fits = |side: &usize| side.checked_pow(dimensions as u32).is_some_and(|all| all <= entries);
    let count = if lattice { (1..).take_while(fits).count() } else { entries * dimensions };
    let values = (0..count).map(|_| Some(bits.read(value_bits)? as f32 * step + min));
    let mut vectors = values.collect::<Option<Vec<f32>>>()?;
    if lattice {
        let values = std::mem::take(&mut vectors);
        let mut digits = vec![0; dimensions];
        for _ in 0..entries {
            vectors.extend(digits.iter().map(|&digit| values[digit]));
            for digit in &mut digits {
                *digit = if *digit + 1 == count { 0 } else { *digit + 1 };
                if *digit > 0 {
                    break;
                }
            }
        }
    }
    if cumulative {
        for vector in vectors.chunks_exact_mut(dimensions) {
            for at in 1..dimensions {
                vector[at] += vector[at - 1];
            }
        }
    }
    vectors.shrink_to_fit();
    Some(vectors)
}

fn read_float(bits: &mut Bits<'_>) -> Option<f32> {
    let magnitude = bits.read(21)? as f64 * 2f64.powi(bits.read(10)? as i32 - 788);
    Some(if bits.flag()? { -magnitude } else { magnitude } as f32)
}
