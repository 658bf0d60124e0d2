//! The values that a [`PointerChannel`](super::PointerChannel) can change, and where each is kept.

use crate::scene::{Alpha, Camera, Light, LightShape, Material, Projection, Sampling};

/// A value of a node, a material, a map, a light or a camera. It is one number unless it says so.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Parameter {
    /// A node's `is_visible`, which 0 turns off.
    Visibility,
    /// A morph's weight.
    Weight,
    /// A material's base colour and alpha: four numbers.
    Color,
    /// A material's `metallic`.
    Metallic,
    /// A material's `roughness`.
    Roughness,
    /// A material's emissive colour, before its strength: three numbers.
    Emissive,
    /// What multiplies that colour.
    EmissiveStrength,
    /// The least alpha that a masked material draws.
    AlphaCutoff,
    /// A material's `ior`.
    Ior,
    /// A material's `dispersion`.
    Dispersion,
    /// A material's `transmission`.
    Transmission,
    /// A material's `specular_strength`.
    SpecularStrength,
    /// A material's `specular_tint`: three numbers.
    SpecularTint,
    /// A clearcoat's `strength`.
    Clearcoat,
    /// A clearcoat's `roughness`.
    ClearcoatRoughness,
    /// A sheen's `color`: three numbers.
    SheenColor,
    /// A sheen's `roughness`.
    SheenRoughness,
    /// Anisotropy's `strength`.
    Anisotropy,
    /// Anisotropy's `rotation`.
    AnisotropyRotation,
    /// Iridescence's `strength`.
    Iridescence,
    /// Iridescence's `ior`.
    IridescenceIor,
    /// The first of iridescence's `thickness`.
    IridescenceMinThickness,
    /// The second of iridescence's `thickness`.
    IridescenceMaxThickness,
    /// A volume's `thickness`.
    Thickness,
    /// A volume's `attenuation_distance`.
    AttenuationDistance,
    /// A volume's `attenuation_color`: three numbers.
    AttenuationColor,
    /// A map's `offset`: two numbers.
    MapOffset,
    /// A map's `rotation`.
    MapRotation,
    /// A map's `scale`: two numbers.
    MapScale,
    /// A map's `strength`.
    MapStrength,
    /// A light's `color`: three numbers.
    LightColor,
    /// A light's `intensity`.
    Intensity,
    /// A light's `range`.
    Range,
    /// A spot light's `inner` angle.
    InnerAngle,
    /// A spot light's `outer` angle.
    OuterAngle,
    /// A perspective camera's angle from top to bottom.
    FieldOfView,
    /// A perspective camera's `aspect`.
    Aspect,
    /// Half of the width that an orthographic camera sees.
    HalfWidth,
    /// Half of the height that an orthographic camera sees.
    HalfHeight,
    /// A camera's `near`.
    Near,
    /// A camera's `far`.
    Far,
}

impl Parameter {
    /// The count of numbers in its value.
    pub fn width(self) -> usize {
        use Parameter::*;
        match self {
            Color => 4,
            Emissive | SpecularTint | SheenColor | AttenuationColor | LightColor => 3,
            MapOffset | MapScale => 2,
            _ => 1,
        }
    }

    pub(super) fn set_material(self, material: &mut Material, value: [f32; 4]) {
        use Parameter::*;
        let (number, rgb) = (value[0], [value[0], value[1], value[2]]);
        let Material { clearcoat, sheen, anisotropy, iridescence, volume, .. } = material;
        match self {
            Color => material.color = value,
            Metallic => material.metallic = number,
            Roughness => material.roughness = number,
            Emissive => material.set_emission(Some(rgb), None),
            EmissiveStrength => material.set_emission(None, Some(number)),
            AlphaCutoff if matches!(material.alpha, Alpha::Mask(_)) => {
                material.alpha = Alpha::Mask(number);
            }
            Ior => material.ior = number,
            Dispersion => material.dispersion = number,
            Transmission => material.transmission = number,
            SpecularStrength => material.specular_strength = number,
            SpecularTint => material.specular_tint = rgb,
            Clearcoat => clearcoat.get_or_insert_default().strength = number,
            ClearcoatRoughness => clearcoat.get_or_insert_default().roughness = number,
            SheenColor => sheen.get_or_insert_default().color = rgb,
            SheenRoughness => sheen.get_or_insert_default().roughness = number,
            Anisotropy => anisotropy.get_or_insert_default().strength = number,
            AnisotropyRotation => anisotropy.get_or_insert_default().rotation = number,
            Iridescence => iridescence.get_or_insert_default().strength = number,
            IridescenceIor => iridescence.get_or_insert_default().ior = number,
            IridescenceMinThickness => iridescence.get_or_insert_default().thickness[0] = number,
            IridescenceMaxThickness => iridescence.get_or_insert_default().thickness[1] = number,
            Thickness => volume.get_or_insert_default().thickness = number,
            AttenuationColor => volume.get_or_insert_default().attenuation_color = rgb,
            AttenuationDistance => {
                volume.get_or_insert_default().attenuation_distance = Some(number);
            }
            _ => {}
        }
    }

    pub(super) fn set_map(self, sampling: &mut Sampling, [first, second, ..]: [f32; 4]) {
        match self {
            Self::MapOffset => sampling.offset = [first, second],
            Self::MapRotation => sampling.rotation = first,
            Self::MapScale => sampling.scale = [first, second],
            Self::MapStrength => sampling.strength = first,
            _ => {}
        }
    }

    pub(super) fn set_light(self, light: &mut Light, [number, green, blue, _]: [f32; 4]) {
        match (self, &mut light.shape) {
            (Self::LightColor, _) => light.color = [number, green, blue],
            (Self::Intensity, _) => light.intensity = number,
            (Self::Range, _) => light.range = Some(number),
            (Self::InnerAngle, LightShape::Spot { inner, .. }) => *inner = number,
            (Self::OuterAngle, LightShape::Spot { outer, .. }) => *outer = number,
            _ => {}
        }
    }

    pub(super) fn set_camera(self, camera: &mut Camera, number: f32) {
        let aspect = |aspect: f32| Some(aspect).filter(|aspect| aspect.is_normal());
        match (self, &mut camera.projection) {
            (Self::FieldOfView, Projection::Perspective(angle)) => *angle = number,
            (Self::Aspect, _) => camera.aspect = aspect(number),
            (Self::HalfWidth, Projection::Orthographic(height)) => {
                camera.aspect = aspect(2.0 * number / *height);
            }
            (Self::HalfHeight, Projection::Orthographic(height)) => {
                // The width stays as it is.
                camera.aspect =
                    camera.aspect.and_then(|own| aspect(own * *height / (2.0 * number)));
                *height = 2.0 * number;
            }
            (Self::Near, _) => camera.near = number,
            (Self::Far, _) => camera.far = Some(number),
            _ => {}
        }
    }
}
