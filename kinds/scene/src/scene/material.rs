//! How a surface looks, in glTF's terms. The older formats' values are turned into these.

mod layers;

use std::sync::Arc;

use sutler_core::Asset;
use sutler_image::{Filter, Texture, Wrap};

pub use layers::{Anisotropy, Clearcoat, Emission, Extension, Iridescence, Sheen, Volume};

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

/// A texture on a material.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Map {
    /// What it says of the surface.
    pub role: Role,
    /// It follows reloads.
    pub texture: Asset<Texture>,
    /// How it is laid on.
    pub sampling: Sampling,
    /// For [`Role::Other`], the extension and the keys that lead to it, joined by `/`.
    pub name: Option<Arc<str>>,
}

/// What a map says of a surface. The first four are sRGB, as are the sheen's colour and the
/// specular tint. The rest are linear.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Role {
    /// The base colour and alpha.
    #[default]
    Color,
    /// The light that it gives off.
    Emissive,
    /// The colour of highlights.
    Specular,
    /// The colour in ambient light, or baked light.
    Ambient,
    /// Normals in tangent space, with green up.
    Normal,
    /// Roughness in green and metalness in blue.
    MetallicRoughness,
    /// Ambient occlusion, in red.
    Occlusion,
    /// Metalness alone.
    Metallic,
    /// Roughness alone.
    Roughness,
    /// The sharpness of highlights.
    Gloss,
    /// Bumps or displacement.
    Height,
    /// Alpha alone.
    Opacity,
    /// The clearcoat's strength, in red.
    Clearcoat,
    /// The clearcoat's roughness, in green.
    ClearcoatRoughness,
    /// The clearcoat's own normals, as in a normal map.
    ClearcoatNormal,
    /// Transmission, in red.
    Transmission,
    /// The volume's thickness, in green.
    Thickness,
    /// The strength of reflections, in alpha.
    SpecularStrength,
    /// The tint of reflections.
    SpecularTint,
    /// The sheen's colour.
    SheenColor,
    /// The sheen's roughness, in alpha.
    SheenRoughness,
    /// A direction in red and green, with −1 to 1 stored as 0 to 1, and a strength in blue.
    Anisotropy,
    /// The strength of iridescence, in red.
    Iridescence,
    /// Where the film's thickness lies between its two limits, in green.
    IridescenceThickness,
    /// What one of the material's [extensions](Material::extensions) says. All four channels are
    /// as the file has them, so a shader decodes any sRGB itself.
    Other,
}

/// How a map is laid on. Coordinates are scaled, then rotated, then offset.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Sampling {
    /// Which [set of coordinates](super::Geometry::uvs) it uses.
    pub uv_set: usize,
    /// Across and down.
    pub scale: [f32; 2],
    /// In radians, as glTF's `KHR_texture_transform` has it.
    pub rotation: f32,
    /// Across and down.
    pub offset: [f32; 2],
    /// Across and down.
    pub wrap: [Wrap; 2],
    /// The filter where it is magnified, if the file names one.
    pub filter: Option<Filter>,
    /// The filter within a mip level where it is shrunk, if the file names one.
    pub min_filter: Option<Filter>,
    /// How its mip levels are read, if the file says.
    pub mip_mode: Option<MipMode>,
    /// How much a normal, height or occlusion map counts.
    pub strength: f32,
}

/// How a sampler reads mip levels.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum MipMode {
    /// It reads only the largest.
    Off,
    /// It reads the nearest.
    Nearest,
    /// It blends the nearest two.
    Linear,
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

impl Map {
    /// For a loader of another format.
    pub fn new(role: Role, texture: Asset<Texture>, sampling: Sampling) -> Self {
        Self { role, texture, sampling, name: None }
    }
}

impl Role {
    pub(crate) fn is_color(self) -> bool {
        use Role::*;
        matches!(self, Color | Emissive | Specular | Ambient | SheenColor | SpecularTint)
    }

    /// What a build is to cook its image for. Only a map that is read from red can be one channel.
    #[cfg(feature = "cook")]
    pub(crate) fn of_image(self) -> sutler_image::ImageRole {
        use Role::*;
        use sutler_image::ImageRole;
        match self {
            _ if self.is_color() => ImageRole::Color,
            Normal | ClearcoatNormal => ImageRole::Normal,
            Occlusion | Metallic | Roughness | Gloss | Height | Opacity => ImageRole::OneChannel,
            Clearcoat | Transmission | Iridescence => ImageRole::OneChannel,
            _ => ImageRole::Packed,
        }
    }
}

impl Default for Sampling {
    fn default() -> Self {
        Self {
            uv_set: 0,
            scale: [1.0; 2],
            rotation: 0.0,
            offset: [0.0; 2],
            wrap: [Wrap::Repeat; 2],
            filter: None,
            min_filter: None,
            mip_mode: None,
            strength: 1.0,
        }
    }
}

impl Sampling {
    /// Takes a scale and an offset that are meant for coordinates from the bottom left.
    #[cfg(any(feature = "collada", feature = "obj"))]
    pub(crate) fn tile_from_below(&mut self, scale: [f32; 2], offset: [f32; 2]) {
        (self.scale, self.offset) = (scale, [offset[0], 1.0 - scale[1] - offset[1]]);
    }
}
