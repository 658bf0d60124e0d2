//! Facts and pictures, for tools.

#[cfg(feature = "animation")]
pub(crate) mod animation;
#[cfg(feature = "ldtk")]
pub(crate) mod ldtk;
