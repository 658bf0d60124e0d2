//! The hot loops of meshes. This crate knows only numbers and bytes.
//!
//! A game uses it through the `sutler` crate.

mod bits;
pub mod curves;
pub mod distance;
pub mod packed;
pub mod vertex;
