//! ASTC of low dynamic range, in any of its two-dimensional block sizes.

#[cfg(feature = "encode")]
mod astcenc;
#[cfg(feature = "encode")]
mod encode;

use crate::Layout;
#[cfg(feature = "encode")]
pub use encode::{Content, decode, encode};

/// How ASTC blocks split.
pub const LAYOUT: Layout = Layout::whole(16);
