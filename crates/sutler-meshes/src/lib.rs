//! The hot loops of meshes. This crate knows only numbers and bytes.
//!
//! A game uses it through the `sutler` crate.

pub mod vertex;
