//! BC1, and BC2 and BC3, which add a part of alpha to it.

#[cfg(feature = "encode")]
mod colors;
#[cfg(feature = "encode")]
mod encode;
mod layout;
#[cfg(feature = "encode")]
mod refit;

#[cfg(feature = "encode")]
pub use encode::{encode, encode_bc2, encode_bc3, encode_cutout, plain_error};
pub use layout::{BC2_LAYOUT, BC3_LAYOUT, LAYOUT};
