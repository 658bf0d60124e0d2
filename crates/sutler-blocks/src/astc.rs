//! ASTC of low dynamic range, in any of its two-dimensional block sizes.

#[cfg(feature = "encode")]
mod encode;
mod header;
mod layout;
pub(crate) mod sequence;
#[cfg(all(test, feature = "encode"))]
mod tests;

#[cfg(feature = "encode")]
pub use encode::{Content, encode};
pub use layout::LAYOUT;

/// Every size of block, in pixels across and down.
#[rustfmt::skip]
pub const SIZES: [[usize; 2]; 14] = [
    [4, 4], [5, 4], [5, 5], [6, 5], [6, 6], [8, 5], [8, 6], [8, 8],
    [10, 5], [10, 6], [10, 8], [10, 10], [12, 10], [12, 12],
];
