//! A scene as a tree, without its arrays of vertices and keys.

use serde_json::{Value, json};
use sutler::scene::{Alpha, Camera, Light, LightShape, Map, Material, Node, Projection, Role};
use sutler::{Filter, Scene, Wrap};

use super::{descriptor, list};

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
    let alpha =
        variant_name!(it.alpha, Alpha { Opaque => "opaque", Mask => "mask", Blend => "blend" });
    let maps: Value = it.maps.iter().map(|it| (role(it.role), map(it))).collect();
    json!({
        "name": &*it.name, "color": it.color, "metallic": it.metallic, "roughness": it.roughness,
        "emissive": it.emissive, "specular": it.specular, "alpha": alpha,
        "cutoff": cutoff, "is_double_sided": it.is_double_sided, "is_unlit": it.is_unlit,
        "maps": maps,
    })
}

fn role(it: Role) -> &'static str {
    variant_name!(it, Role {
        Color => "color", Emissive => "emissive", Specular => "specular", Ambient => "ambient",
        Normal => "normal", MetallicRoughness => "metallic_roughness", Occlusion => "occlusion",
        Metallic => "metallic", Roughness => "roughness", Gloss => "gloss", Height => "height",
        Opacity => "opacity",
    })
}

fn map(Map { texture, sampling: it, .. }: &Map) -> Value {
    let wrap =
        |it| variant_name!(it, Wrap { Clamp => "clamp", Repeat => "repeat", Mirror => "mirror" });
    let filter = |it| variant_name!(it, Filter { Smooth => "smooth", Pixel => "pixel" });
    json!({
        "texture": descriptor(texture), "uv_set": it.uv_set, "scale": it.scale,
        "rotation": it.rotation, "offset": it.offset, "wrap": it.wrap.map(wrap),
        "filter": it.filter.map(filter), "strength": it.strength,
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
        "aspect": it.aspect, "near": it.near, "far": it.far,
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
        "intensity": it.intensity, "range": it.range,
    })
}
