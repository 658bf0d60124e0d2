//! What BC1 to BC5 share. Their blocks are made of parts of eight bytes, each with two endpoints
//! and an index for each pixel. A part is handled as a little-endian `u64`.
//!
//! An index stands for a level, which counts steps from the first endpoint towards the second.

#[cfg(feature = "encode")]
mod budget;
#[cfg(feature = "encode")]
pub(crate) mod encode;
#[cfg(feature = "encode")]
pub(crate) mod fit;
#[cfg(feature = "encode")]
pub(crate) mod indices;
pub(crate) mod join;
#[cfg(feature = "encode")]
pub(crate) mod lanes;
#[cfg(feature = "encode")]
mod patterns;
pub(crate) mod reference;
#[cfg(feature = "encode")]
mod repeats;
#[cfg(feature = "encode")]
pub(crate) mod search;
#[cfg(feature = "encode")]
pub(crate) mod split;

/// The level of each index of two bits.
pub(crate) const LEVELS: [u8; 4] = [0, 3, 1, 2];

/// Turns four rows of two-bit indices into four quads of 2×2, or quads back into rows.
#[inline(always)]
pub(crate) const fn transpose(indices: u32) -> u32 {
    let moved = (indices ^ indices >> 4) & 0x00f0_00f0;
    indices ^ moved ^ moved << 4
}
