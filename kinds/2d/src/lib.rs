//! Animations, LDtk levels and components.
//!
//! A game uses these through the `sutler` crate.

#[cfg(feature = "animation")]
pub mod animation;
#[cfg(feature = "component")]
pub mod component;
mod formats;
#[cfg(feature = "ldtk")]
pub mod ldtk;
#[cfg(feature = "inspect")]
mod preview;
pub mod settings;

#[cfg(feature = "animation")]
pub use animation::Animation;
#[cfg(feature = "component")]
pub use component::Component;
#[cfg(feature = "ldtk")]
pub use ldtk::Ldtk;
use sutler_core::{Registry, register_kind};

const ASEPRITE_EXTENSIONS: &[&str] = &["aseprite", "ase"];
const COMPONENT_EXTENSIONS: &[&str] = &["component.xml", "scene.xml"];

/// Adds this crate's kinds. Where two read one extension, the later is its default.
pub fn register(registry: &mut Registry) {
    registry.settings::<settings::AnimationLimits>();
    registry.settings::<settings::AsepriteLimits>();
    register_kind!(registry, Animation, "animation", &["anim.xml"], feature = "animation");
    register_kind!(registry, Ldtk, "ldtk", &["ldtk"], feature = "ldtk");
    register_kind!(registry, ldtk::Level, "ldtk_level", &[], feature = "ldtk");
    register_kind!(registry, Component, "component", COMPONENT_EXTENSIONS, feature = "component");
    #[cfg(not(feature = "anim-xml"))]
    registry.declare_format("animation", &["anim.xml"], "animation");
    #[cfg(feature = "aseprite")]
    registry
        .format(ASEPRITE_EXTENSIONS, formats::aseprite::bitmap)
        .format(ASEPRITE_EXTENSIONS, formats::aseprite::animation);
    #[cfg(not(feature = "aseprite"))]
    for kind in ["bitmap", "animation"] {
        registry.declare_format(kind, ASEPRITE_EXTENSIONS, "aseprite");
    }
    registry.hints("animation").double_extensions = &["anim.xml"];
    registry.hints("component").double_extensions = COMPONENT_EXTENSIONS;
    #[cfg(feature = "cook")]
    add_hints(registry);
}

#[cfg(feature = "cook")]
fn add_hints(registry: &mut Registry) {
    use sutler_data::hints::{json_syntax, tree_memory};

    for kind in ["animation", "component"] {
        registry.hints(kind).load_memory = Some(|file, size| {
            let is_xml = file.path().folded().ends_with(".xml");
            if is_xml { tree_memory(file, size) } else { None }
        });
    }
    for kind in ["ldtk", "ldtk_level"] {
        let hints = registry.hints(kind);
        hints.load_memory = Some(tree_memory);
        hints.syntax = Some(|file, _| Some(json_syntax(file)));
    }
    for kind in ["animation", "component", "ldtk", "ldtk_source", "ldtk_level", "ldtk_level_source"]
    {
        registry.hints(kind).implied_flags = &[("Role", "interface")];
    }
    registry.hints("ldtk").companion_extensions = &["ldtkl"];
}
