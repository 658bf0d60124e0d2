//! How a surface looks, in glTF's terms. The older formats' values are turned into these.

mod layers;
mod map;

use std::sync::Arc;

pub use layers::{Anisotropy, Clearcoat, Emission, Extension, Iridescence, Sheen, Volume};
pub use map::{Map, MipMode, Role, Sampling};

/// A metallic-roughness material. Each value multiplies its map, and colours are linear.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Material {
    /// Its name.
    pub name: Arc<str>,
    /// The base colour and its alpha.
    pub color: [f32; 4],
    /// From 0 to 1.
    pub metallic: f32,
    /// From 0 to 1.
    pub roughness: f32,
    /// The light that it gives off.
    pub emissive: [f32; 3],
    /// The colour of its highlights, where the file has one.
    pub specular: Option<[f32; 3]>,
    /// What its alpha does.
    pub alpha: Alpha,
    /// Whether its back faces are drawn.
    pub is_double_sided: bool,
    /// Whether lights leave it as it is.
    pub is_unlit: bool,
    /// At most one for each role but [`Role::Other`].
    pub maps: Vec<Map>,
    /// The colour and the strength whose product is `emissive`, where the file has a strength.
    pub emission: Option<Emission>,
    /// The factor of a specular-glossiness material. Its `roughness` and maps already allow for it.
    pub glossiness: Option<f32>,
    /// The index of refraction: 1.5 unless the file says.
    pub ior: f32,
    /// How much of the light that is not reflected passes through, from 0 to 1.
    pub transmission: f32,
    /// How far refraction parts the colours: 20 ÷ the Abbe number, or 0 for not at all.
    pub dispersion: f32,
    /// Scales the reflections of what is not metal, from 0 to 1.
    pub specular_strength: f32,
    /// Tints those reflections, as seen head on.
    pub specular_tint: [f32; 3],
    /// A clear layer over it.
    pub clearcoat: Option<Clearcoat>,
    /// The glow of cloth.
    pub sheen: Option<Sheen>,
    /// Stretched highlights.
    pub anisotropy: Option<Anisotropy>,
    /// The colours of a thin film.
    pub iridescence: Option<Iridescence>,
    /// What its transmitted light passes through.
    pub volume: Option<Volume>,
    /// Its glTF extensions that have no field here, in the file's order.
    pub extensions: Vec<Extension>,
    /// Its custom properties, as JSON.
    pub extras: Option<Arc<str>>,
}

/// What a material's alpha does.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Alpha {
    /// Nothing.
    Opaque,
    /// Whatever has less than this is not drawn.
    Mask(f32),
    /// It blends with what is behind.
    Blend,
}

impl Material {
    /// Its map with this role.
    pub fn map(&self, role: Role) -> Option<&Map> {
        self.maps.iter().find(|map| map.role == role)
    }

    /// A map that one of its [extensions](Self::extensions) refers to, by a name such as
    /// `KHR_materials_diffuse_transmission/diffuseTransmissionTexture`.
    pub fn named_map(&self, name: &str) -> Option<&Map> {
        self.maps.iter().find(|map| map.name.as_deref() == Some(name))
    }

    /// The JSON of one of its [extensions](Self::extensions).
    pub fn extension(&self, name: &str) -> Option<&str> {
        self.extensions.iter().find(|own| &*own.name == name).map(|own| &*own.json)
    }

    /// Replaces either factor of `emissive`.
    pub(crate) fn set_emission(&mut self, color: Option<[f32; 3]>, strength: Option<f32>) {
        let old = self.emission.unwrap_or(Emission { color: self.emissive, strength: 1.0 });
        let new = Emission {
            color: color.unwrap_or(old.color),
            strength: strength.unwrap_or(old.strength),
        };
        (self.emissive, self.emission) = (new.product(), Some(new));
    }

    #[cfg(any(feature = "import", feature = "model-xml"))]
    pub(crate) fn named(name: &str) -> Self {
        Self { name: name.into(), ..Self::default() }
    }

    /// Takes the roughness whose highlight is as wide as that of a Blinn-Phong exponent.
    #[cfg(feature = "polygons")]
    pub(crate) fn set_shininess(&mut self, exponent: f32) {
        self.roughness = (2.0 / (exponent.max(0.0) + 2.0)).powf(0.25);
    }

    #[cfg(any(feature = "polygons", feature = "model-xml"))]
    pub(crate) fn set_opacity(&mut self, opacity: f32) {
        self.color[3] = opacity.clamp(0.0, 1.0);
        self.alpha = if opacity < 1.0 { Alpha::Blend } else { Alpha::Opaque };
    }
}

/// White and matt.
impl Default for Material {
    fn default() -> Self {
        Self {
            name: Arc::default(),
            color: [1.0; 4],
            metallic: 0.0,
            roughness: 1.0,
            emissive: [0.0; 3],
            specular: None,
            alpha: Alpha::Opaque,
            is_double_sided: false,
            is_unlit: false,
            maps: Vec::new(),
            emission: None,
            glossiness: None,
            ior: 1.5,
            transmission: 0.0,
            dispersion: 0.0,
            specular_strength: 1.0,
            specular_tint: [1.0; 3],
            clearcoat: None,
            sheen: None,
            anisotropy: None,
            iridescence: None,
            volume: None,
            extensions: Vec::new(),
            extras: None,
        }
    }
}
