//! Fields of any width, from the lowest bit of each byte.

/// A number whose lowest `width` bits are set.
pub(super) const fn ones(width: u32) -> u64 {
    (1 << width) - 1
}

/// Reads past its end as zeros, so that one check after a loop does for all of its reads.
#[derive(Clone, Copy, Debug)]
pub(super) struct BitReader<'a> {
    bytes: &'a [u8],
    position: usize,
}

impl<'a> BitReader<'a> {
    pub(super) fn new(bytes: &'a [u8]) -> Self {
        Self { bytes, position: 0 }
    }

    /// The next bits, of which at least 57 are valid.
    #[inline(always)]
    pub(super) fn peek(&self) -> u64 {
        let start = self.position / 8;
        let word = match self.bytes.get(start..start + 8).and_then(<[u8]>::first_chunk) {
            Some(&word) => word,
            None => padded(self.bytes, start),
        };
        u64::from_le_bytes(word) >> (self.position % 8)
    }

    #[inline(always)]
    pub(super) fn skip(&mut self, width: usize) {
        self.position = self.position.wrapping_add(width);
    }

    #[inline]
    pub(super) fn take(&mut self, width: u32) -> u64 {
        let field = self.peek() & ones(width);
        self.skip(width as usize);
        field
    }

    /// Five bits give a width. A field of that width, under a leading 1, is the number plus 1.
    pub(super) fn take_number(&mut self) -> usize {
        let width = self.take(5) as u32;
        ((1 << width | self.take(width)) - 1) as usize
    }

    /// How many bytes it has read into, unless it has gone past its end.
    pub(super) fn len_read(&self) -> Option<usize> {
        Some(self.position.div_ceil(8)).filter(|&len| len <= self.bytes.len())
    }
}

#[cold]
fn padded(bytes: &[u8], start: usize) -> [u8; 8] {
    std::array::from_fn(|index| bytes.get(start + index).copied().unwrap_or(0))
}

#[derive(Debug, Default)]
pub(super) struct BitWriter {
    bytes: Vec<u8>,
    len: usize,
}

impl BitWriter {
    /// The field must fit in its width, which is at most 57.
    pub(super) fn put(&mut self, field: u64, width: u32) {
        debug_assert!(width <= 57 && field <= ones(width));
        let (start, word) = (self.len / 8, field << (self.len % 8));
        self.len += width as usize;
        self.bytes.resize(self.len.div_ceil(8), 0);
        for (byte, part) in self.bytes[start..].iter_mut().zip(word.to_le_bytes()) {
            *byte |= part;
        }
    }

    /// The number must be under `u32::MAX`.
    #[cfg(feature = "encode")]
    pub(super) fn put_number(&mut self, number: usize) {
        let number = number as u64 + 1;
        let width = number.ilog2();
        self.put(width.into(), 5);
        self.put(number & ones(width), width);
    }

    pub(super) fn bytes(&self) -> &[u8] {
        &self.bytes
    }
}
