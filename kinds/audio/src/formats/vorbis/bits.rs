//! Reads a packet's bits, least significant first. `None` always means the packet has ended.

#[derive(Clone, Copy)]
pub(super) struct Bits<'a> {
    rest: &'a [u8],
    window: u64,
    /// How many low bits of `window` are counted as read from `rest`.
    held: u32,
}

impl<'a> Bits<'a> {
    pub(super) fn new(bytes: &'a [u8]) -> Self {
        Self { rest: bytes, window: 0, held: 0 }
    }

    /// The next 32 bits, with zeros after the end.
    #[inline(always)]
    pub(super) fn peek(&mut self) -> u32 {
        self.refill();
        self.window as u32
    }

    /// As `peek`, without a refill: only as many bits are right as `try_skip` would pass over.
    #[inline(always)]
    pub(super) fn peek_buffered(&self) -> u32 {
        self.window as u32
    }

    /// Tops the window up to 56 bits or more, if the packet has them.
    #[inline(always)]
    pub(super) fn refill(&mut self) {
        if let Some(word) = self.rest.first_chunk() {
            // Bits beyond `held` are set early, to the values that the next refill gives them.
            self.window |= u64::from_le_bytes(*word) << self.held;
            self.rest = &self.rest[(!self.held >> 3 & 7) as usize..];
            self.held |= 56;
        } else {
            while let (..56, [byte, rest @ ..]) = (self.held, self.rest) {
                self.window |= u64::from(*byte) << self.held;
                (self.rest, self.held) = (rest, self.held + 8);
            }
        }
    }

    /// Passes over up to 32 bits that were just peeked.
    #[inline(always)]
    pub(super) fn skip(&mut self, count: u32) -> Option<()> {
        if self.try_skip(count) {
            return Some(());
        }
        self.finish();
        None
    }

    /// Passes over `count` bits if the window holds them.
    #[inline(always)]
    pub(super) fn try_skip(&mut self, count: u32) -> bool {
        let holds = count <= self.held;
        if holds {
            self.window >>= count;
            self.held -= count;
        }
        holds
    }

    /// Gives up on the rest of the packet.
    #[inline(always)]
    pub(super) fn finish(&mut self) {
        *self = Self::new(&[]);
    }

    /// Reads a number of up to 32 bits.
    #[inline(always)]
    pub(super) fn read(&mut self, count: u32) -> Option<usize> {
        if count > self.held {
            self.refill();
        }
        let value = self.window & ((1 << count) - 1);
        self.skip(count).map(|()| value as usize)
    }

    #[inline(always)]
    pub(super) fn flag(&mut self) -> Option<bool> {
        Some(self.read(1)? == 1)
    }

    /// Reads an index into a table of `len` things.
    pub(super) fn index(&mut self, count: u32, len: usize) -> Option<usize> {
        self.read(count).filter(|&index| index < len)
    }

    /// Reads a count, stored less one, and then that many things.
    pub(super) fn list<T>(
        &mut self,
        count: u32,
        mut read: impl FnMut(&mut Self) -> Option<T>,
    ) -> Option<Vec<T>> {
        (0..=self.read(count)?).map(|_| read(self)).collect()
    }
}

/// The bits needed to hold `value`.
pub(super) fn width(value: usize) -> u32 {
    usize::BITS - value.leading_zeros()
}
