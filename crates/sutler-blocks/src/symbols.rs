//! Symbols of fewer than eight bits, which a stream holds in a byte each.

/// The low `BITS` of each of eight bytes, side by side. The other bits should be zero.
#[inline]
pub(crate) fn close_gaps<const BITS: usize>(mut symbols: u64) -> u64 {
    for (bytes, low) in [(1, 0x00ff_00ff_00ff_00ff), (2, 0xffff_0000_ffff), (4, 0xffff_ffff)] {
        symbols = (symbols & low) | ((symbols & !low) >> (bytes * (8 - BITS)));
    }
    symbols
}
