//! A Huffman code as tables: one for the first few bits, and small ones for each step beyond.

use super::bits::Bits;

const STEP_BITS: u32 = 4;
/// These two are lengths too long for any window of bits, so one test finds every unusual case.
const ABSENT: u32 = 0xff;
const LINK: u32 = 0xfe;

pub(super) struct Huffman {
    /// Each slot is a symbol, shifted left by 8, and the length of its code. A `LINK` has the start
    /// of the next table in place of the symbol.
    slots: Vec<u32>,
    first_bits: u32,
}

impl Huffman {
    /// Its one symbol is 0, and takes no bits.
    pub(super) fn zero() -> Self {
        Self { slots: vec![0], first_bits: 0 }
    }

    /// Gives each symbol in turn the lowest free code of its length, which is from 1 to 32. Codes
    /// up to `max_first_bits` long are found by one look-up. The slots come out of `budget`.
    pub(super) fn new(
        symbols: &[(u32, u8)],
        max_first_bits: u32,
        budget: &mut usize,
    ) -> Option<Self> {
        let longest = symbols.iter().map(|&(_, len)| u32::from(len)).max().unwrap_or(0);
        if let [(symbol, _)] = symbols {
            // A lone symbol is given whatever the bits are.
            return Some(Self { slots: vec![symbol << 8 | longest], first_bits: 0 });
        }
        let first_bits = longest.min(max_first_bits);
        let mut this = Self { slots: vec![ABSENT; 1 << first_bits], first_bits };
        // The tree has at most one free branch at each depth, and the deepest is the lowest.
        let (mut free_depths, mut branches) = (1u64, [0u32; 33]);
        for &(symbol, len) in symbols {
            let depth = (free_depths & ((2 << len) - 1)).checked_ilog2()?;
            let code = branches[depth as usize];
            for below in depth..len.into() {
                branches[below as usize + 1] = code | 1 << below;
            }
            free_depths ^= (2 << len) - (1 << depth);
            this.insert(symbol, code, len.into());
            if this.slots.len() > *budget {
                return None;
            }
        }
        *budget = budget.checked_sub(this.slots.len())?;
        this.slots.shrink_to_fit();
        Some(this)
    }

    /// `code` has its first bit lowest.
    fn insert(&mut self, symbol: u32, code: u32, len: u32) {
        let (mut start, mut bits) = (0, self.first_bits);
        let (mut code, mut left) = (code as usize, len);
        while left > bits {
            let (at, end) = (start + (code & ((1 << bits) - 1)), self.slots.len());
            if self.slots[at] == ABSENT {
                self.slots[at] = (end as u32) << 8 | LINK;
                self.slots.resize(end + (1 << STEP_BITS), ABSENT);
            }
            (code, left) = (code >> bits, left - bits);
            (start, bits) = (self.slots[at] as usize >> 8, STEP_BITS);
        }
        let table = &mut self.slots[start..][..1 << bits];
        while let Some(slot) = table.get_mut(code) {
            *slot = symbol << 8 | len;
            code += 1 << left;
        }
    }

    #[inline(always)]
    pub(super) fn reader(&self) -> Reader<'_> {
        let mask = (1 << self.first_bits) - 1;
        Reader { huffman: self, first: &self.slots[..=mask], mask }
    }

    /// The slot of any code, from the next 32 bits.
    #[cold]
    fn search(&self, next: u32) -> u32 {
        let mut slot = self.slots[(next % (1 << self.first_bits)) as usize];
        let mut next = next >> self.first_bits;
        while slot & 0xff == LINK {
            slot = self.slots[((slot >> 8) + next % (1 << STEP_BITS)) as usize];
            next >>= STEP_BITS;
        }
        slot
    }

    pub(super) fn memory_size(&self) -> usize {
        size_of_val(&*self.slots)
    }
}

/// What a loop needs of a code, which can stay in registers.
#[derive(Clone, Copy)]
pub(super) struct Reader<'a> {
    huffman: &'a Huffman,
    first: &'a [u32],
    mask: usize,
}

impl Reader<'_> {
    /// Reads a symbol. It is fastest if `bits` was refilled within the last few.
    #[inline(always)]
    pub(super) fn read(self, bits: &mut Bits<'_>) -> Option<usize> {
        let mut slot = self.first[bits.peek_buffered() as usize & self.mask];
        if !bits.try_skip(slot & 0xff) {
            slot = self.huffman.search(bits.peek());
            bits.skip(slot & 0xff)?;
        }
        Some(slot as usize >> 8)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The first code of this length that is no prefix of a taken one, and has none as its prefix.
    fn lowest_free(taken: &[(u64, u8)], len: u8) -> (u64, u8) {
        let span = |(code, len): (u64, u8)| (code << (32 - len), (code + 1) << (32 - len));
        let mut code = 0;
        let overlaps = |a: (u64, u64), b: (u64, u64)| a.0 < b.1 && b.0 < a.1;
        while let Some(&other) = taken.iter().find(|&&it| overlaps(span(it), span((code, len)))) {
            code = span(other).1.div_ceil(1 << (32 - len));
        }
        (code, len)
    }

    #[test]
    fn any_full_code_reads_back_and_one_more_symbol_is_refused() {
        let mut rng = fastrand::Rng::with_seed(1);
        for _ in 0..40 {
            let mut lengths = vec![1u8, 1];
            for _ in 0..rng.usize(..80) {
                let at =
                    if rng.u8(..8) == 0 { rng.usize(..lengths.len()) } else { lengths.len() - 1 };
                if lengths[at] < 32 {
                    lengths[at] += 1;
                    lengths.push(lengths[at]);
                }
            }
            rng.shuffle(&mut lengths);
            let mut symbols = Vec::from_iter((0..).zip(lengths));
            let huffman = Huffman::new(&symbols, rng.u32(1..12), &mut 100_000).unwrap();
            let mut taken = Vec::new();
            for &(symbol, len) in &symbols {
                let (code, _) = lowest_free(&taken, len);
                taken.push((code, len));
                let bytes = (code.reverse_bits() >> (64 - len) | 0x5a << len).to_le_bytes();
                let mut bits = Bits::new(&bytes);
                assert_eq!(huffman.reader().read(&mut bits), Some(symbol as usize));
                assert_eq!(bits.read(8), Some(0x5a));
            }
            assert!(Huffman::new(&symbols, 8, &mut 1).is_none());
            symbols.push((0, 32));
            assert!(Huffman::new(&symbols, 8, &mut 100_000).is_none());
        }
    }
}
