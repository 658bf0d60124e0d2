//! ETC2, and EAC, which holds its alpha and its formats of one and two channels.

#[cfg(feature = "encode")]
mod encode;
mod layout;
#[cfg(all(test, feature = "encode"))]
mod tests;

#[cfg(feature = "encode")]
pub use encode::{encode_r11, encode_rg11, encode_rgb, encode_rgba};
pub use layout::{R11_LAYOUT, RG11_LAYOUT, RGB_LAYOUT, RGBA_LAYOUT};
