//! A scene as a tree, without its arrays of vertices and the keys of its nodes' transforms.

mod materials;
mod pointers;

use serde_json::{Value, json};
use sutler::Scene;
use sutler::scene::{Camera, Clip, Light, LightShape, Node, Primitive, Projection};

use super::list;

pub(super) fn scene(it: &Scene) -> Value {
    let mut nodes = list(&it.nodes, node);
    let rest = it.world_matrices();
    for (index, is_shown) in it.visibility().into_iter().enumerate() {
        nodes[index]["is_shown"] = is_shown.into();
        nodes[index]["is_mirrored"] = it.is_mirrored(index, &rest).into();
    }
    json!({
        "nodes": nodes,
        "meshes": list(&it.meshes, |mesh| json!({
            "name": &*mesh.name,
            "primitives": list(&mesh.primitives, primitive),
            "lods": list(&mesh.lods, |lod| {
                json!({"error": lod.error, "primitives": list(&lod.primitives, primitive)})
            }),
            "extras": mesh.extras.as_deref(),
        })),
        "materials": list(&it.materials, materials::material),
        "variants": list(&it.variants, |name| (&**name).into()),
        "cameras": list(&it.cameras, camera),
        "lights": list(&it.lights, light),
        "skins": list(&it.skins, |it| json!({
            "joints": it.joints, "inverse_binds": it.inverse_binds.as_flattened().as_flattened(),
        })),
        "clips": list(&it.clips, clip),
        "missing": it.missing,
        "extras": it.extras.as_deref(),
        "file": {
            "copyright": it.file.copyright.as_deref(), "extras": it.file.extras.as_deref(),
            "asset_extras": it.file.asset_extras.as_deref(),
        },
    })
}

fn node(it: &Node) -> Value {
    json!({
        "name": &*it.name, "parent": it.parent, "children": it.children,
        "matrix": it.matrix.as_flattened(), "mesh": it.mesh, "skin": it.skin, "camera": it.camera,
        "light": it.light, "extras": it.extras.as_deref(), "is_visible": it.is_visible,
    })
}

fn primitive(it: &Primitive) -> Value {
    let bounds = it.geometry.bounds();
    let variants = list(&it.variants, |it| json!({ "variant": it.0, "material": it.1 }));
    json!({
        "material": it.material, "min": bounds.min, "max": bounds.max, "variants": variants,
        "extras": it.extras.as_deref(),
    })
}

fn clip(it: &Clip) -> Value {
    json!({
        "name": &*it.name, "duration": it.duration(), "extras": it.extras.as_deref(),
        "pointers": list(&it.pointers, pointers::pointer),
    })
}

fn camera(it: &Camera) -> Value {
    let (projection, extent) = match it.projection {
        Projection::Perspective(extent) => ("perspective", Some(extent)),
        Projection::Orthographic(extent) => ("orthographic", Some(extent)),
        _ => ("other", None),
    };
    json!({
        "name": &*it.name, "projection": projection, "extent": extent,
        "aspect": it.aspect, "near": it.near, "far": it.far, "extras": it.extras.as_deref(),
    })
}

fn light(it: &Light) -> Value {
    let shape = variant_name!(it.shape, LightShape {
        Point => "point", Directional => "directional", Spot => "spot", Ambient => "ambient",
    });
    let cone = match it.shape {
        LightShape::Spot { inner, outer, .. } => Some([inner, outer]),
        _ => None,
    };
    json!({
        "name": &*it.name, "shape": shape, "cone": cone, "color": it.color,
        "intensity": it.intensity, "range": it.range, "extras": it.extras.as_deref(),
    })
}
