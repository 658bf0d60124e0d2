//! BC1, and BC2 and BC3, which add a block of alpha to it.

use crate::Layout;

/// How BC1 blocks split.
pub const LAYOUT: Layout = Layout::whole(8);

/// How BC2 blocks split.
pub const BC2_LAYOUT: Layout = Layout::whole(16);

/// How BC3 blocks split.
pub const BC3_LAYOUT: Layout = Layout::whole(16);
