//! 3D scenes and their meshes.
//!
//! A game uses these through the `sutler` crate.

#[cfg(feature = "scene")]
mod cooked;
#[cfg(feature = "scene")]
mod formats;
#[cfg(any(feature = "import", feature = "model-xml"))]
mod import;
#[cfg(all(feature = "scene", feature = "inspect"))]
mod preview;
#[cfg(feature = "scene")]
pub mod scene;
pub mod settings;
#[cfg(feature = "cook")]
mod steps;

#[cfg(feature = "scene")]
pub use scene::{Geometry, Scene, StreamedScene};
use sutler_core::{Registry, register_kind};

// Both are stored within their file's document, which runs their build steps.
#[cfg(feature = "scene")]
impl sutler_core::Buildable for Scene {}
#[cfg(feature = "scene")]
impl sutler_core::Buildable for Geometry {}

const EXTENSIONS: &[&str] = &["model.xml", "gltf", "glb", "fbx", "dae", "obj", "x"];

/// Adds this crate's kinds. Where two read one extension, the later is its default.
pub fn register(registry: &mut Registry) {
    registry.settings::<settings::SceneLimits>().settings::<settings::VertexSettings>();
    registry.settings::<settings::SceneImportSettings>();
    registry.settings::<settings::MeshOrderSettings>().settings::<settings::MeshPrecision>();
    registry.settings::<settings::LodSettings>().settings::<settings::AnimationSettings>();
    #[cfg(feature = "scene")]
    scene::textures::register(registry.cooked::<scene::document::Document>());
    register_kind!(registry, Geometry, "geometry", EXTENSIONS, feature = "scene");
    register_kind!(registry, Scene, "scene", EXTENSIONS, feature = "scene");
    #[cfg(feature = "scene")]
    formats::declare_missing(registry);
    registry.hints("scene").double_extensions = &["model.xml"];
    #[cfg(feature = "cook")]
    steps::register(registry);
}
