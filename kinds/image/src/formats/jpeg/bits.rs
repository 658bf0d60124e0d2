//! Reads the bits of a scan. Its markers and escapes are removed first, so that reading need not
//! look for them.

use super::huffman::{Code, Table};

/// A reader takes eight bytes at a time, and may be as many ahead of the bits that it has given.
const PADDING: usize = 16;

const FIRST_RESTART: u8 = 0xd0;
const LAST_RESTART: u8 = 0xd7;

/// The entropy-coded data of a scan.
pub(super) struct CodedData {
    bytes: Vec<u8>,
    /// Where each restart interval ends.
    ends: Vec<usize>,
}

impl CodedData {
    /// Removes it from the front of `rest`. Gives `None` if a restart marker is out of turn.
    pub(super) fn take(rest: &mut &[u8]) -> Option<Self> {
        let (mut bytes, mut ends) = (Vec::with_capacity(rest.len() + PADDING), Vec::new());
        loop {
            let len = memchr::memchr(0xff, rest).unwrap_or(rest.len());
            bytes.extend_from_slice(rest.split_off(..len)?);
            *rest = match *rest {
                [_, 0, after @ ..] => {
                    bytes.push(0xff);
                    after
                }
                [_, marker @ FIRST_RESTART..=LAST_RESTART, after @ ..] => {
                    if usize::from(marker - FIRST_RESTART) != ends.len() % 8 {
                        return None;
                    }
                    ends.push(bytes.len());
                    after
                }
                // Any marker may follow more of these.
                [_, 0xff, ..] => &rest[1..],
                _ => break,
            };
        }
        ends.push(bytes.len());
        bytes.extend([0; PADDING]);
        Some(Self { bytes, ends })
    }

    /// A reader at the start of a restart interval, if there are that many.
    pub(super) fn interval(&self, index: usize) -> Option<Bits<'_>> {
        let end = *self.ends.get(index)?;
        let start = index.checked_sub(1).map_or(0, |last| self.ends[last]);
        let mut bits = Bits { rest: &self.bytes[start..end + PADDING], buffer: 0, count: 0 };
        bits.refill();
        Some(bits)
    }
}

/// A reader of one restart interval. It never fails: ask whether it [has overrun](Self::has_overrun).
#[derive(Clone, Copy, Default)]
pub(super) struct Bits<'a> {
    /// What is left of the interval, and then padding.
    rest: &'a [u8],
    /// The coming bits, from the highest down.
    buffer: u64,
    /// How many of those are counted as taken from `rest`. Between calls, at least 24.
    count: u32,
}

impl Bits<'_> {
    pub(super) fn has_overrun(&self) -> bool {
        self.rest.len() + self.count as usize / 8 < PADDING
    }

    /// Tops the buffer up to at least 56 bits, with no branch on how many it has.
    #[inline(always)]
    fn refill(&mut self) {
        if let Some(word) = self.rest.first_chunk() {
            self.buffer |= u64::from_be_bytes(*word) >> self.count;
            self.rest = &self.rest[(!self.count as usize >> 3) % 8..];
        }
        self.count |= 56;
    }

    /// Takes up to 32 bits.
    #[inline(always)]
    pub(super) fn take(&mut self, count: u32) -> u64 {
        self.refill();
        let value = self.buffer >> 1 >> (63 - count);
        self.buffer <<= count;
        self.count -= count;
        value
    }

    /// Takes a Huffman code and the signed number that follows it, which is 0 if it has no bits.
    #[inline(always)]
    pub(super) fn take_code(&mut self, table: &Table) -> Option<(Code, i16)> {
        // Each code waits for this look-up of the last, so the refill is kept off that path.
        let code = table.find(self.buffer)?;
        self.refill();
        let (len, mask) = (code.len(), code.mask());
        let field = self.buffer.rotate_left(len) as u32 & mask;
        self.buffer <<= len;
        self.count -= len;
        // The lower half of the field's values stands for negative numbers.
        let is_negative = field <= mask / 2;
        let value = std::hint::select_unpredictable(is_negative, field.wrapping_sub(mask), field);
        Some((code, value as i16))
    }
}
