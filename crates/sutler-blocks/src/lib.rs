//! The block formats that GPUs sample: their encoders, and a compact form to ship them in.
//!
//! [`mips`] has the filters that make their levels. Each format's module has an `encode` function and the [`Layout`] of its blocks. This crate knows
//! only pixels and bytes. It is apart from `sutler-image`, whose cook steps call it, so that even
//! an unoptimised build can optimise it.
//!
//! Every function runs on the calling thread, and gives the same bytes for the same input.

pub mod astc;
pub mod bc1;
pub mod bc4;
pub mod bc6h;
pub mod bc7;
pub mod decode;
pub mod etc;
mod image;
mod layout;
#[cfg(feature = "encode")]
mod masking;
#[cfg(feature = "encode")]
mod metric;
pub mod mips;
#[cfg(feature = "encode")]
mod options;
pub mod packed;
pub mod quick;
#[cfg(feature = "encode")]
mod rate;
mod s3tc;
#[cfg(feature = "encode")]
mod sample;

pub use image::Image;
pub use layout::Layout;
#[cfg(feature = "encode")]
pub use masking::Masking;
#[cfg(feature = "encode")]
pub use metric::{Metric, SquaredError};
#[cfg(feature = "encode")]
pub use options::Options;
#[cfg(feature = "encode")]
pub use sample::Sample;
