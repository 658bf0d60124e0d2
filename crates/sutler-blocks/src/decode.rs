//! Decodes one block of ASTC, ETC2 or EAC on the processor, for a GPU that lacks the format.
//!
//! Each function fills a tile of the block's pixels, row by row, and accepts any bits. It panics
//! only if the block or the tile has the wrong length.

pub(crate) mod astc;
pub(crate) mod eac;
pub(crate) mod etc2;
#[cfg(all(test, feature = "encode"))]
mod tests;

pub use astc::astc;
pub use eac::{eac, eac_signed};
pub use etc2::{etc2_rgb, etc2_rgb_a1, etc2_rgba};
