//! What the JSON pointers of `KHR_animation_pointer` mean in a scene.

use sutler_core::Result;

use crate::formats::gltf::item;
use crate::formats::gltf::json::Root;
use crate::scene::{Parameter, Property, Role, Target};

/// By the key of each one's `textureInfo`, which no two extensions share.
const MAPS: [(&str, Role); 17] = [
    ("baseColorTexture", Role::Color),
    ("metallicRoughnessTexture", Role::MetallicRoughness),
    ("normalTexture", Role::Normal),
    ("occlusionTexture", Role::Occlusion),
    ("emissiveTexture", Role::Emissive),
    ("clearcoatTexture", Role::Clearcoat),
    ("clearcoatRoughnessTexture", Role::ClearcoatRoughness),
    ("clearcoatNormalTexture", Role::ClearcoatNormal),
    ("transmissionTexture", Role::Transmission),
    ("thicknessTexture", Role::Thickness),
    ("specularTexture", Role::SpecularStrength),
    ("specularColorTexture", Role::SpecularTint),
    ("sheenColorTexture", Role::SheenColor),
    ("sheenRoughnessTexture", Role::SheenRoughness),
    ("anisotropyTexture", Role::Anisotropy),
    ("iridescenceTexture", Role::Iridescence),
    ("iridescenceThicknessTexture", Role::IridescenceThickness),
];

/// What a channel changes. Nodes have the file's indices.
#[derive(Clone, Copy)]
pub(super) enum Subject {
    Transform(usize, Property),
    Pointer(Target, Option<Parameter>),
}

/// The property that a channel's `path`, or the last key of a node's pointer, names.
pub(super) fn property(key: &str) -> Option<Property> {
    match key {
        "translation" => Some(Property::Translation),
        "rotation" => Some(Property::Rotation),
        "scale" => Some(Property::Scale),
        "weights" => Some(Property::Weights),
        _ => None,
    }
}

/// Fails if the pointer has the index of something that the file lacks.
pub(super) fn resolve(pointer: &str, root: &Root) -> Result<Subject> {
    let keys: Vec<_> = pointer.split('/').collect();
    let (list, index, rest) = match &keys[..] {
        ["", "extensions", "KHR_lights_punctual", list @ "lights", index, rest @ ..]
        | ["", list @ ("nodes" | "materials" | "cameras"), index, rest @ ..] => {
            (*list, index.parse().ok(), rest)
        }
        _ => ("", None, &[][..]),
    };
    let Some(index) = index else { return Ok(Subject::Pointer(Target::Other, None)) };
    Ok(match list {
        "nodes" => item(&root.nodes, index, "node").map(|_| of_node(index, rest))?,
        "materials" => {
            item(&root.materials, index, "material").map(|_| of_material(index, rest))?
        }
        "cameras" => {
            item(&root.cameras, index, "camera")?;
            Subject::Pointer(Target::Camera(index), of_camera(rest))
        }
        _ => {
            item(&root.extensions.punctual.lights, index, "light")?;
            Subject::Pointer(Target::Light(index), of_light(rest))
        }
    })
}

fn of_node(node: usize, keys: &[&str]) -> Subject {
    let typed = match keys {
        [key] => property(key).map(|property| Subject::Transform(node, property)),
        ["weights", morph] => (morph.parse::<u32>().ok()).map(|morph| {
            Subject::Pointer(Target::Morph(node, morph as usize), Some(Parameter::Weight))
        }),
        ["extensions", "KHR_node_visibility", "visible"] => {
            Some(Subject::Pointer(Target::Node(node), Some(Parameter::Visibility)))
        }
        _ => None,
    };
    typed.unwrap_or(Subject::Pointer(Target::Node(node), None))
}

fn of_material(material: usize, keys: &[&str]) -> Subject {
    let (group, keys) = match keys {
        ["extensions", name, rest @ ..] => (name.strip_prefix("KHR_materials_"), rest),
        ["pbrMetallicRoughness", rest @ ..] | rest => (Some(""), rest),
    };
    let role_of = |key: &str| MAPS.iter().find(|(own, _)| *own == key).map(|&(_, role)| role);
    let target = Target::Material(material);
    match (group, keys) {
        (Some(group), [key]) => Subject::Pointer(target, factor(group, key)),
        (Some(_), [key, rest @ ..]) => match role_of(key) {
            Some(role) => Subject::Pointer(Target::Map(material, role), of_map(rest)),
            None => Subject::Pointer(target, None),
        },
        _ => Subject::Pointer(target, None),
    }
}

/// `group` is the end of an extension's name, or empty.
fn factor(group: &str, key: &str) -> Option<Parameter> {
    Some(match (group, key) {
        ("", "baseColorFactor") => Parameter::Color,
        ("", "metallicFactor") => Parameter::Metallic,
        ("", "roughnessFactor") => Parameter::Roughness,
        ("", "emissiveFactor") => Parameter::Emissive,
        ("", "alphaCutoff") => Parameter::AlphaCutoff,
        ("anisotropy", "anisotropyStrength") => Parameter::Anisotropy,
        ("anisotropy", "anisotropyRotation") => Parameter::AnisotropyRotation,
        ("clearcoat", "clearcoatFactor") => Parameter::Clearcoat,
        ("clearcoat", "clearcoatRoughnessFactor") => Parameter::ClearcoatRoughness,
        ("dispersion", "dispersion") => Parameter::Dispersion,
        ("emissive_strength", "emissiveStrength") => Parameter::EmissiveStrength,
        ("ior", "ior") => Parameter::Ior,
        ("iridescence", "iridescenceFactor") => Parameter::Iridescence,
        ("iridescence", "iridescenceIor") => Parameter::IridescenceIor,
        ("iridescence", "iridescenceThicknessMinimum") => Parameter::IridescenceMinThickness,
        ("iridescence", "iridescenceThicknessMaximum") => Parameter::IridescenceMaxThickness,
        ("sheen", "sheenColorFactor") => Parameter::SheenColor,
        ("sheen", "sheenRoughnessFactor") => Parameter::SheenRoughness,
        ("specular", "specularFactor") => Parameter::SpecularStrength,
        ("specular", "specularColorFactor") => Parameter::SpecularTint,
        ("transmission", "transmissionFactor") => Parameter::Transmission,
        ("volume", "thicknessFactor") => Parameter::Thickness,
        ("volume", "attenuationDistance") => Parameter::AttenuationDistance,
        ("volume", "attenuationColor") => Parameter::AttenuationColor,
        _ => return None,
    })
}

fn of_map(keys: &[&str]) -> Option<Parameter> {
    Some(match keys {
        ["scale" | "strength"] => Parameter::MapStrength,
        ["extensions", "KHR_texture_transform", "offset"] => Parameter::MapOffset,
        ["extensions", "KHR_texture_transform", "rotation"] => Parameter::MapRotation,
        ["extensions", "KHR_texture_transform", "scale"] => Parameter::MapScale,
        _ => return None,
    })
}

fn of_light(keys: &[&str]) -> Option<Parameter> {
    Some(match keys {
        ["color"] => Parameter::LightColor,
        ["intensity"] => Parameter::Intensity,
        ["range"] => Parameter::Range,
        ["spot", "innerConeAngle"] => Parameter::InnerAngle,
        ["spot", "outerConeAngle"] => Parameter::OuterAngle,
        _ => return None,
    })
}

fn of_camera(keys: &[&str]) -> Option<Parameter> {
    Some(match keys {
        ["perspective", "yfov"] => Parameter::FieldOfView,
        ["perspective", "aspectRatio"] => Parameter::Aspect,
        ["orthographic", "xmag"] => Parameter::HalfWidth,
        ["orthographic", "ymag"] => Parameter::HalfHeight,
        ["perspective" | "orthographic", "znear"] => Parameter::Near,
        ["perspective" | "orthographic", "zfar"] => Parameter::Far,
        _ => return None,
    })
}
