//! BC4, and BC5, which is two of it.

#[cfg(feature = "encode")]
mod encode;
pub(crate) mod layout;
#[cfg(feature = "encode")]
mod values;

#[cfg(feature = "encode")]
pub(crate) use encode::encode_channel;
#[cfg(feature = "encode")]
pub use encode::{encode, encode_bc5};
pub use layout::{BC5_LAYOUT, LAYOUT};
