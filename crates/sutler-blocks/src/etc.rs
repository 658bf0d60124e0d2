//! ETC2, and EAC, which holds its alpha and its formats of one and two channels.

#[cfg(feature = "encode")]
mod encode;

use crate::Layout;
#[cfg(feature = "encode")]
pub use encode::{
    decode_r11, decode_rg11, decode_rgb, decode_rgba, encode_r11, encode_rg11, encode_rgb,
    encode_rgba,
};

/// How ETC2 RGB blocks split.
pub const RGB_LAYOUT: Layout = Layout::whole(8);

/// How ETC2 RGBA blocks split.
pub const RGBA_LAYOUT: Layout = Layout::whole(16);

/// How EAC R11 blocks split.
pub const R11_LAYOUT: Layout = Layout::whole(8);

/// How EAC RG11 blocks split.
pub const RG11_LAYOUT: Layout = Layout::whole(16);
