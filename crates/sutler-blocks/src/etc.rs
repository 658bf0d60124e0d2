//! ETC2, and EAC, which holds its alpha and its formats of one and two channels.

use crate::Layout;

/// How ETC2 RGB blocks split.
pub const RGB_LAYOUT: Layout = Layout::whole(8);

/// How ETC2 RGBA blocks split.
pub const RGBA_LAYOUT: Layout = Layout::whole(16);

/// How EAC R11 blocks split.
pub const R11_LAYOUT: Layout = Layout::whole(8);

/// How EAC RG11 blocks split.
pub const RG11_LAYOUT: Layout = Layout::whole(16);
