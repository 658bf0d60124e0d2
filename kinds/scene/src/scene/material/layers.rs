//! The parts of a material that few materials have. Their defaults are those of glTF's extensions.

use std::sync::Arc;

/// A clear layer over the surface, such as lacquer: `KHR_materials_clearcoat`.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Clearcoat {
    /// From 0 to 1.
    pub strength: f32,
    /// From 0 to 1.
    pub roughness: f32,
}

/// The glow of cloth at a low angle: `KHR_materials_sheen`.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Sheen {
    /// Black is no sheen.
    pub color: [f32; 3],
    /// From 0 to 1.
    pub roughness: f32,
}

/// Highlights that stretch one way, as on brushed metal: `KHR_materials_anisotropy`.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Anisotropy {
    /// From 0 to 1.
    pub strength: f32,
    /// In radians, counter-clockwise from the tangent.
    pub rotation: f32,
}

/// The colours of a thin film, as on a bubble: `KHR_materials_iridescence`.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Iridescence {
    /// From 0 to 1.
    pub strength: f32,
    /// The film's index of refraction.
    pub ior: f32,
    /// In nanometres, where its map is 0 and where it is 1. With no map, the second holds.
    pub thickness: [f32; 2],
}

/// What fills a mesh that lets light through: `KHR_materials_volume`.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Volume {
    /// In the mesh's own space. At 0 the mesh is a thin wall.
    pub thickness: f32,
    /// How many metres it takes white light to turn `attenuation_color`, if any is absorbed.
    pub attenuation_distance: Option<f32>,
    /// Linear RGB.
    pub attenuation_color: [f32; 3],
}

/// The two factors of a material's `emissive`: `KHR_materials_emissive_strength`.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Emission {
    /// Linear RGB, from 0 to 1.
    pub color: [f32; 3],
    /// It can be more than 1.
    pub strength: f32,
}

/// An extension of a glTF material that has no type here.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Extension {
    /// Such as `KHR_materials_diffuse_transmission`.
    pub name: Arc<str>,
    /// Its value, as the file writes it. [`Material::named_map`](super::Material::named_map) gives
    /// the textures that it refers to.
    pub json: Arc<str>,
}

impl Default for Iridescence {
    fn default() -> Self {
        Self { strength: 0.0, ior: 1.3, thickness: [100.0, 400.0] }
    }
}

impl Default for Volume {
    fn default() -> Self {
        Self { thickness: 0.0, attenuation_distance: None, attenuation_color: [1.0; 3] }
    }
}

impl Default for Emission {
    fn default() -> Self {
        Self { color: [0.0; 3], strength: 1.0 }
    }
}

impl Emission {
    pub(crate) fn product(self) -> [f32; 3] {
        self.color.map(|channel| channel * self.strength)
    }
}
