//! How a surface looks, in glTF's terms. The older formats' values are turned into these.

use std::sync::Arc;

use sutler_core::Asset;
use sutler_image::{Filter, Texture, Wrap};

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
    /// At most one for each role.
    pub maps: Vec<Map>,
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
}

/// What a map says of a surface. The first four are sRGB, and the rest linear.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Role {
    /// The base colour and alpha.
    Color,
    /// The light that it gives off.
    Emissive,
    /// The colour of highlights. From glTF's specular-glossiness, its alpha is their sharpness.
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
    /// The filter, if the file names one.
    pub filter: Option<Filter>,
    /// How much a normal, height or occlusion map counts.
    pub strength: f32,
}

impl Material {
    /// Its map with this role.
    pub fn map(&self, role: Role) -> Option<&Map> {
        self.maps.iter().find(|map| map.role == role)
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
        }
    }
}

impl Map {
    /// For a loader of another format.
    pub fn new(role: Role, texture: Asset<Texture>, sampling: Sampling) -> Self {
        Self { role, texture, sampling }
    }
}

impl Role {
    pub(crate) fn is_color(self) -> bool {
        matches!(self, Self::Color | Self::Emissive | Self::Specular | Self::Ambient)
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
