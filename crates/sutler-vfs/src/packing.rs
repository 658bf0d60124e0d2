//! Turns a tree into a pack or into loose files, and keeps back what must not ship.

pub(crate) mod extractor;
pub(crate) mod filter;
#[cfg(feature = "pack")]
pub(crate) mod packer;
