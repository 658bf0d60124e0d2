//! BC6H, for colour of high dynamic range.

use crate::Layout;

/// How BC6H blocks split.
pub const LAYOUT: Layout = Layout::whole(16);
