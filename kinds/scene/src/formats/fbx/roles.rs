//! Which of a material's textures has which role.

use ufbx::MaterialMap;

use super::shading;
use crate::scene::Role;

/// Where each role's texture may be, the best place first. The strength of reflections and the
/// sheen's roughness have none, as their roles read alpha and FBX's images of them are grey.
pub(super) fn slots(source: &ufbx::Material) -> Vec<(Role, &MaterialMap)> {
    let (pbr, fbx, features) = (&source.pbr, &source.fbx, &source.features);
    // ufbx gives a Phong material's shininess map as a roughness map.
    let roughness = if shading::is_phong(source) { Role::Gloss } else { Role::Roughness };
    let specular =
        if shading::has_specular_tint(source) { Role::SpecularTint } else { Role::Specular };
    let mut slots = vec![
        (Role::Color, &pbr.base_color),
        (Role::Color, &fbx.diffuse_color),
        (Role::Opacity, &pbr.opacity),
        (Role::Opacity, &fbx.transparency_color),
        (Role::Opacity, &fbx.transparency_factor),
        (Role::Emissive, &pbr.emission_color),
        (Role::Emissive, &fbx.emission_color),
        (Role::Emissive, &pbr.emission_factor),
        (Role::Emissive, &fbx.emission_factor),
        (Role::Normal, &pbr.normal_map),
        (Role::Normal, &fbx.normal_map),
        (Role::Height, &fbx.bump),
        (Role::Height, &pbr.displacement_map),
        (Role::Height, &fbx.displacement),
        (Role::Metallic, &pbr.metalness),
        (roughness, &pbr.roughness),
        (Role::Gloss, &pbr.glossiness),
        (Role::Occlusion, &pbr.ambient_occlusion),
        (specular, &pbr.specular_color),
        (Role::Specular, &fbx.specular_color),
        (Role::Specular, &fbx.specular_factor),
        (Role::Ambient, &fbx.ambient_color),
    ];
    // ufbx gives a Phong material's transparency as transmission.
    if features.transmission.enabled && !shading::is_phong(source) {
        slots.push((Role::Transmission, &pbr.transmission_factor));
    }
    if features.coat.enabled {
        slots.push((Role::Clearcoat, &pbr.coat_factor));
        slots.push((Role::ClearcoatRoughness, &pbr.coat_roughness));
        slots.push((Role::ClearcoatNormal, &pbr.coat_normal));
    }
    if features.sheen.enabled {
        slots.push((Role::SheenColor, &pbr.sheen_color));
    }
    slots
}

/// Whether a property, such as `Maya|TEX_color_map`, is one that a role's slots read. ufbx does not
/// say which it took, and one texture may be on several.
pub(super) fn reads(role: Role, property: &str) -> bool {
    let names = match role {
        Role::Color => "color basecolor diffuse diffusecolor",
        Role::Opacity => {
            "opacity geometryopacity alpha cutout transparent transparentcolor transparentfactor \
             transparencyfactor"
        }
        Role::Emissive => {
            "emissive emissivecolor emissivefactor emissiveintensity emission emissioncolor \
             emissionweight emissionluminance emitcolor"
        }
        Role::Normal => "normal norm normalcamera bump",
        Role::Height => "bump displacement",
        Role::Metallic => "metalness basemetalness metallic reflectionfactor",
        Role::Roughness | Role::Gloss => {
            "roughness specularroughness glossiness shininess shininessexponent"
        }
        Role::Occlusion => "ao ambientocclusion",
        Role::Specular => "specular specularcolor specularfactor reflcolor",
        Role::SpecularTint => "specularcolor reflcolor",
        Role::Ambient => "ambient ambientcolor",
        Role::Transmission => "transmission transmissionweight transparency",
        Role::Clearcoat => "coat coating coatweight clearcoat",
        Role::ClearcoatRoughness => "coatrough coatroughness clearcoatroughness",
        Role::ClearcoatNormal => "coatnormal coatbump clearcoatnormal",
        Role::SheenColor => "sheencolor fuzzcolor",
        _ => return false,
    };
    let name = property.rsplit('|').next().unwrap_or(property);
    let name = name.trim_start_matches("TEX_").replace('_', "").to_ascii_lowercase();
    names.split(' ').any(|own| own == name.trim_end_matches("map"))
}

/// 3ds Max links each texture of a physical material again, by a number.
pub(super) fn is_alias(property: &str) -> bool {
    property.strip_prefix("3dsMax|Parameters|mapM").is_some_and(|rest| rest.parse::<u8>().is_ok())
}
