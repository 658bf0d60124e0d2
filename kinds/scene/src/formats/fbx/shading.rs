//! A material's values. In FBX a texture takes the place of its value, and ours multiplies it, so a
//! value whose texture has a [role](super::roles) becomes 1. The others stay as they are.

use glam::Vec3;
use ufbx::{MaterialMap, ShaderType};

use super::textures::used;
use super::values::Vector;
use crate::scene::{Clearcoat, Material, Role, Sheen};

/// Whether it is one of FBX's own materials, and not a physically based one.
pub(super) fn is_phong(source: &ufbx::Material) -> bool {
    matches!(
        source.shader_type,
        ShaderType::Unknown | ShaderType::FbxLambert | ShaderType::FbxPhong
    )
}

/// Whether its specular colour tints its reflections, and is not the colour of its highlights.
pub(super) fn has_specular_tint(source: &ufbx::Material) -> bool {
    !is_phong(source)
        && source.shader_type != ShaderType::E3DsMaxPbrSpecGloss
        && source.features.specular.enabled
}

pub(super) fn material(source: &ufbx::Material) -> Material {
    let (pbr, fbx) = (&source.pbr, &source.fbx);
    let mut material = Material::named(&source.element.name);
    let base = color(&pbr.base_color).unwrap_or(Vec3::ONE) * plain(&pbr.base_factor).unwrap_or(1.0);
    material.color = base.extend(1.0).into();
    let emission = color(&pbr.emission_color).unwrap_or_default();
    material.emissive = (emission * number(&pbr.emission_factor).unwrap_or(1.0)).into();
    if used(&pbr.emission_factor).is_some() && emission == Vec3::ZERO {
        material.emissive = [1.0; 3];
    }
    material.is_double_sided = source.features.double_sided.enabled;
    material.is_unlit = source.features.unlit.enabled;
    if is_phong(source) {
        let factor = number(&fbx.specular_factor).unwrap_or(1.0);
        if source.shader_type != ShaderType::FbxLambert {
            material.specular = color(&fbx.specular_color).map(|color| (color * factor).into());
            material.set_shininess(plain(&fbx.specular_exponent).unwrap_or(0.0));
        }
        material.set_opacity(phong_opacity(source));
    } else {
        read_physical(source, &mut material);
    }
    material
}

fn read_physical(source: &ufbx::Material, material: &mut Material) {
    let (pbr, features) = (&source.pbr, &source.features);
    let share = |map| number(map).map(|number| number.clamp(0.0, 1.0));
    let plain_share = |map| plain(map).map(|number| number.clamp(0.0, 1.0));
    let roughness = |own, gloss| share(own).or(plain_share(gloss).map(|own| 1.0 - own));
    material.metallic = share(&pbr.metalness).unwrap_or(0.0);
    material.roughness = roughness(&pbr.roughness, &pbr.glossiness).unwrap_or(1.0);
    material.set_opacity(color(&pbr.opacity).map_or(1.0, mean));
    let tint = color(&pbr.specular_color).filter(|color| color.is_finite());
    if source.shader_type == ShaderType::E3DsMaxPbrSpecGloss {
        material.specular = tint.map(Into::into);
    } else if has_specular_tint(source) {
        material.specular_strength = plain_share(&pbr.specular_factor).unwrap_or(1.0);
        material.specular_tint = tint.unwrap_or(Vec3::ONE).into();
    }
    if let Some(ior) = plain(&pbr.specular_ior).filter(|&ior| ior >= 1.0) {
        material.ior = ior;
    }
    if features.transmission.enabled {
        material.transmission = share(&pbr.transmission_factor).unwrap_or(0.0);
    }
    if let Some(strength) =
        share(&pbr.coat_factor).filter(|&own| features.coat.enabled && own > 0.0)
    {
        let roughness = roughness(&pbr.coat_roughness, &pbr.coat_glossiness).unwrap_or(0.0);
        material.clearcoat = Some(Clearcoat { strength, roughness });
    }
    let sheen =
        color(&pbr.sheen_color).unwrap_or_default() * plain(&pbr.sheen_factor).unwrap_or(1.0);
    if features.sheen.enabled && sheen.is_finite() && sheen != Vec3::ZERO {
        let roughness = plain_share(&pbr.sheen_roughness).unwrap_or(0.0);
        material.sheen = Some(Sheen { color: sheen.into(), roughness });
    }
}

/// Transparency is a colour times a factor: Maya sets the colour, and 3ds Max the factor. Most
/// exporters also write the result as `Opacity`, which is taken where there is one.
fn phong_opacity(source: &ufbx::Material) -> f32 {
    // The properties that a file's template gives every material say nothing of this one.
    let own = source.element.props.props.iter().find(|property| property.name == "Opacity");
    if let Some(opacity) = own {
        return opacity.value_vec4.x as f32;
    }
    let fbx = &source.fbx;
    let transparency = plain_color(&fbx.transparency_color).map_or(1.0, mean)
        * plain(&fbx.transparency_factor).unwrap_or(0.0);
    // Some exporters write 1 for opaque, and none means a material to be invisible.
    if transparency < 1.0 { 1.0 - transparency } else { 1.0 }
}

/// How much a material's map of this role counts.
pub(super) fn strength(source: &ufbx::Material, role: Role) -> f32 {
    let is_bump = role == Role::Height && used(&source.fbx.bump).is_some()
        || role == Role::Normal && source.shader_type == ShaderType::BlenderPhong;
    plain(&source.fbx.bump_factor).filter(|&factor| is_bump && factor != 0.0).unwrap_or(1.0)
}

fn mean(color: Vec3) -> f32 {
    color.element_sum() / 3.0
}

/// A value, whether or not it has a texture.
fn plain(map: &MaterialMap) -> Option<f32> {
    Some(map.value_vec4.x as f32).filter(|number| map.has_value && number.is_finite())
}

fn plain_color(map: &MaterialMap) -> Option<Vec3> {
    map.has_value.then(|| Vec3::from_slice(&map.value_vec4.floats()))
}

fn number(map: &MaterialMap) -> Option<f32> {
    if used(map).is_some() { Some(1.0) } else { plain(map) }
}

fn color(map: &MaterialMap) -> Option<Vec3> {
    if used(map).is_some() { Some(Vec3::ONE) } else { plain_color(map) }
}
