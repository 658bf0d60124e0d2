//! glTF's nodes, scenes, cameras and lights.

use std::f32::consts::FRAC_PI_4;

use glam::{Mat4, Vec4};
use sutler_core::{Error, Result};

use super::accessors::Accessors;
use super::json::{self, text_of};
use super::{Reader, checked, item};
use crate::scene::document::Subscene;
use crate::scene::{Camera, FileInfo, Light, LightShape, Node, Projection, Transform};

/// Returns the index in the scene of each of the file's nodes, as a scene has parents first.
pub(super) fn read(reader: &mut Reader<'_>) -> Result<Vec<usize>> {
    let root = reader.root;
    let mut has_parent = vec![false; root.nodes.len()];
    for &child in root.nodes.iter().flat_map(|node| &node.children) {
        if *item(&has_parent, child, "node")? {
            return Err(Error::invalid(format!(
                "node {child} has two parents, or contains itself"
            )));
        }
        has_parent[child] = true;
    }
    let mut indices = vec![None; root.nodes.len()];
    let roots = (0..root.nodes.len()).filter(|&number| !has_parent[number]);
    let mut stack: Vec<_> = roots.rev().map(|number| (number, None)).collect();
    while let Some((number, parent)) = stack.pop() {
        let source = &root.nodes[number];
        let index = add(reader, source, parent)?;
        indices[number] = Some(index);
        stack.extend(source.children.iter().rev().map(|&child| (child, Some(index))));
    }
    let placed = |(number, index): (usize, Option<usize>)| {
        index.ok_or_else(|| {
            Error::invalid(format!("node {number} is in a circle of nodes that contain each other"))
        })
    };
    let indices = indices.into_iter().enumerate().map(placed).collect::<Result<Vec<_>>>()?;

    let (document, report) = (&mut reader.builder.document, &mut reader.builder.report);
    for scene in &root.scenes {
        let roots = scene.nodes.iter().map(|&node| item(&indices, node, "node").copied());
        let roots = roots.collect::<Result<_>>()?;
        let (name, extras) = (scene.name.clone(), text_of(&scene.extras));
        document.subscenes.push(Subscene { name, roots, extras });
    }
    match root.scene.filter(|_| !root.scenes.is_empty()) {
        Some(scene) if scene >= root.scenes.len() => {
            report.repair(format!("starts with scene {scene}, which it lacks; the first is taken"));
        }
        scene => document.default_subscene = scene.unwrap_or(0),
    }
    document.scene.cameras = root.cameras.iter().map(camera).collect();
    document.scene.lights = root.extensions.punctual.lights.iter().map(light).collect();
    document.scene.file = FileInfo {
        copyright: root.asset.copyright.as_deref().map(Into::into),
        extras: text_of(&root.extras),
        asset_extras: text_of(&root.asset.extras),
    };
    Ok(indices)
}

fn transform(
    translation: [f32; 3],
    rotation: Option<[f32; 4]>,
    scale: Option<[f32; 3]>,
) -> Transform {
    let rotation = rotation.map_or(Vec4::W, |rotation| Vec4::from(rotation).normalize_or(Vec4::W));
    Transform { translation, rotation: rotation.into(), scale: scale.unwrap_or([1.0; 3]) }
}

fn add(reader: &mut Reader<'_>, source: &json::Node, parent: Option<usize>) -> Result<usize> {
    let Reader { root, accessors, builder } = reader;
    let mesh = checked(&root.meshes, source.mesh, "mesh")?;
    let instances = &source.extensions.instancing.attributes;
    let lights = &root.extensions.punctual.lights;
    let own = transform(source.translation, source.rotation, source.scale);
    let node = Node {
        mesh: mesh.filter(|_| instances.is_empty()),
        skin: checked(&root.skins, source.skin, "skin")?,
        camera: checked(&root.cameras, source.camera, "camera")?,
        light: checked(lights, source.extensions.punctual.light, "light")?,
        weights: source.weights.as_deref().map(Into::into),
        extras: text_of(&source.extras),
        is_visible: source.extensions.visibility.visible.unwrap_or(true),
        ..match &source.matrix {
            Some(matrix) => Node::at(&source.name, Mat4::from_cols_array(matrix)),
            None => Node::new(&source.name, own),
        }
    };
    let weights = node.weights.clone();
    let index = builder.add_node(node, parent)?;
    if instances.keys().any(|name| !["TRANSLATION", "ROTATION", "SCALE"].contains(&name.as_str())) {
        builder.report.keep_source();
    }

    // Each GPU instance becomes a child, and they come before its others.
    let count = instance_count(source, accessors)?;
    builder.max_nodes.check(count)?;
    let vectors =
        |name| instances.get(name).map_or(Ok(Vec::new()), |&number| accessors.read(number));
    let (translations, scales) = (vectors("TRANSLATION")?, vectors("SCALE")?);
    let rotations =
        instances.get("ROTATION").map_or(Ok(Vec::new()), |&number| accessors.read(number))?;
    for at in 0..count {
        let translation = translations.get(at).copied().unwrap_or_default();
        let transform = transform(translation, rotations.get(at).copied(), scales.get(at).copied());
        let instance = Node { mesh, weights: weights.clone(), ..Node::new("", transform) };
        builder.add_node(instance, Some(index))?;
    }
    Ok(index)
}

pub(super) fn instance_count(node: &json::Node, accessors: &Accessors<'_>) -> Result<usize> {
    let mut attributes = node.extensions.instancing.attributes.values();
    attributes.try_fold(0, |max, &number| Ok(accessors.get(number)?.count.max(max)))
}

fn camera(source: &json::Camera) -> Camera {
    let (name, extras) = (source.name.as_str().into(), text_of(&source.extras));
    let (lens, projection, aspect) = match (&source.perspective, &source.orthographic) {
        (Some(lens), _) => (lens, Projection::Perspective(lens.yfov), lens.aspect_ratio),
        (_, Some(lens)) => {
            (lens, Projection::Orthographic(lens.ymag * 2.0), Some(lens.xmag / lens.ymag))
        }
        _ => return Camera { name, extras, ..Camera::default() },
    };
    let aspect = aspect.filter(|aspect| aspect.is_normal());
    Camera { name, projection, aspect, near: lens.znear, far: lens.zfar, extras }
}

fn light(source: &json::Light) -> Light {
    let (inner, outer) =
        (source.spot.inner_cone_angle, source.spot.outer_cone_angle.unwrap_or(FRAC_PI_4));
    Light {
        name: source.name.as_str().into(),
        shape: match &*source.shape {
            "directional" => LightShape::Directional,
            "spot" => LightShape::Spot { inner, outer },
            _ => LightShape::Point,
        },
        color: source.color.unwrap_or([1.0; 3]),
        intensity: source.intensity.unwrap_or(1.0),
        range: source.range,
        extras: text_of(&source.extras),
    }
}
