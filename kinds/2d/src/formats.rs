//! The source formats, each behind its feature.

#[cfg(feature = "anim-xml")]
pub(crate) mod anim_xml;
#[cfg(feature = "aseprite")]
pub(crate) mod aseprite;
#[cfg(feature = "component")]
pub(crate) mod component_xml;
#[cfg(feature = "ldtk")]
pub(crate) mod ldtk;

/// The names in a list such as `step, dust`.
#[cfg(any(feature = "anim-xml", feature = "aseprite"))]
fn comma_separated(list: &str) -> impl Iterator<Item = String> {
    list.split(',').map(str::trim).filter(|name| !name.is_empty()).map(String::from)
}
