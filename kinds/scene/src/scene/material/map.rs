//! The textures of a material: what each says, and how it is laid on.

use std::sync::Arc;

use sutler_core::Asset;
use sutler_image::{Filter, Texture, Wrap};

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
    /// What one of the material's [extensions](super::Material::extensions) says. All four channels are
    /// as the file has them, so a shader decodes any sRGB itself.
    Other,
}

/// How a map is laid on. Coordinates are scaled, then rotated, then offset.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Sampling {
    /// Which [set of coordinates](crate::Geometry::uvs) it uses.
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
