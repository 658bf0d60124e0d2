//! BC7.

use crate::Layout;

/// How BC7 blocks split.
pub const LAYOUT: Layout = Layout::whole(16);
