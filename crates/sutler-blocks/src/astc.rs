//! ASTC.

use crate::Layout;

/// How ASTC blocks split.
pub const LAYOUT: Layout = Layout::whole(16);
