//! The source formats, each behind its feature.

#[cfg(feature = "anim-xml")]
pub(crate) mod anim_xml;
#[cfg(feature = "aseprite")]
pub(crate) mod aseprite;
#[cfg(feature = "component")]
pub(crate) mod component_xml;
#[cfg(feature = "ldtk")]
pub(crate) mod ldtk;
