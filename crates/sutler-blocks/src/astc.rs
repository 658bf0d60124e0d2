//! ASTC of low dynamic range, in any of its two-dimensional block sizes.

#[cfg(feature = "encode")]
mod encode;
mod header;
mod layout;
#[cfg(all(test, feature = "encode"))]
mod tests;

#[cfg(feature = "encode")]
pub use encode::{Content, encode};
pub use layout::LAYOUT;
