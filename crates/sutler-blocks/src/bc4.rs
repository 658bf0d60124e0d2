//! BC4, and BC5, which is two of it.

use crate::Layout;

/// How BC4 blocks split.
pub const LAYOUT: Layout = Layout::whole(8);

/// How BC5 blocks split.
pub const BC5_LAYOUT: Layout = Layout::whole(16);

#[cfg(feature = "encode")]
pub use crate::bc1::plain::{encode_bc4 as encode, encode_bc5};
