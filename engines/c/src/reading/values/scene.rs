//! A scene as a tree, without its arrays of vertices and keys.

use serde_json::{Value, json};
use sutler::Scene;
use sutler::scene::{Alpha, Camera, Light, LightShape, Map, Material, Node, Projection};

use super::{descriptor, list, variant};

pub(super) fn scene(it: &Scene) -> Value {
    json!({
        "nodes": list(&it.nodes, node),
        "meshes": list(&it.meshes, |mesh| json!({
            "name": &*mesh.name,
            "primitives": list(&mesh.primitives, |it| {
                let bounds = it.geometry.bounds();
                json!({ "material": it.material, "min": bounds.min, "max": bounds.max })
            }),
        })),
        "materials": list(&it.materials, material),
        "cameras": list(&it.cameras, camera),
        "lights": list(&it.lights, light),
        "skins": list(&it.skins, |it| json!({
            "joints": it.joints, "inverse_binds": it.inverse_binds.as_flattened().as_flattened(),
        })),
        "clips": list(&it.clips, |it| json!({ "name": &*it.name, "duration": it.duration() })),
        "missing": it.missing,
    })
}

fn node(it: &Node) -> Value {
    json!({
        "name": &*it.name, "parent": it.parent, "children": it.children,
        "matrix": it.matrix.as_flattened(), "mesh": it.mesh, "skin": it.skin, "camera": it.camera,
        "light": it.light, "extras": it.extras.as_deref(),
    })
}

fn material(it: &Material) -> Value {
    let cutoff = if let Alpha::Mask(cutoff) = it.alpha { Some(cutoff) } else { None };
    let maps: Value = it.maps.iter().map(|it| (variant(it.role), map(it))).collect();
    json!({
        "name": &*it.name, "color": it.color, "metallic": it.metallic, "roughness": it.roughness,
        "emissive": it.emissive, "specular": it.specular, "alpha": variant(it.alpha),
        "cutoff": cutoff, "is_double_sided": it.is_double_sided, "is_unlit": it.is_unlit,
        "maps": maps,
    })
}

fn map(Map { texture, sampling: it, .. }: &Map) -> Value {
    json!({
        "texture": descriptor(texture), "uv_set": it.uv_set, "scale": it.scale,
        "rotation": it.rotation, "offset": it.offset, "wrap": it.wrap.map(variant),
        "filter": it.filter.map(variant), "strength": it.strength,
    })
}

fn camera(it: &Camera) -> Value {
    let extent = match it.projection {
        Projection::Perspective(extent) | Projection::Orthographic(extent) => Some(extent),
        _ => None,
    };
    json!({
        "name": &*it.name, "projection": variant(it.projection), "extent": extent,
        "aspect": it.aspect, "near": it.near, "far": it.far,
    })
}

fn light(it: &Light) -> Value {
    let cone = match it.shape {
        LightShape::Spot { inner, outer, .. } => Some([inner, outer]),
        _ => None,
    };
    json!({
        "name": &*it.name, "shape": variant(it.shape), "cone": cone, "color": it.color,
        "intensity": it.intensity, "range": it.range,
    })
}
