//! glTF's meshes.

use std::collections::hash_map::Entry;
use std::sync::Arc;

use super::super::corners::Welded;
use super::super::draft::Draft;
use super::super::geometry::{RawMorph, Smoothing};
use super::super::influences::Influences;
use super::super::{Geometry, Mesh, Primitive, RawGeometry, Topology, invalid, polygons};
use super::accessors::Accessors;
use super::checked;
use super::json::{self, Root};
use crate::Result;

pub(super) fn read(
    root: &Root,
    accessors: &mut Accessors<'_>,
    draft: &mut Draft<'_>,
) -> Result<()> {
    // Exporters repeat a mesh for each material that it is drawn in.
    let mut made = foldhash::HashMap::default();
    for mesh in &root.meshes {
        let names = mesh.extras["targetNames"].as_array().into_iter().flatten();
        let names: Vec<_> = names.map(|name| name.as_str().unwrap_or_default().into()).collect();
        let mut primitives = Vec::new();
        for primitive in
            mesh.primitives.iter().filter(|part| part.attributes.contains_key("POSITION"))
        {
            let material = checked(&root.materials, primitive.material, "material")?;
            let normal_map =
                material.and_then(|material| root.materials[material].normal_texture.as_ref());
            let normal_map_uvs = normal_map.map_or(0, |map| map.tex_coord);
            let key = (
                &primitive.attributes,
                primitive.indices,
                primitive.mode,
                &primitive.targets,
                normal_map_uvs,
            );
            let geometry = match made.entry(key) {
                Entry::Occupied(made) => made.into_mut(),
                Entry::Vacant(place) => {
                    let raw = raw(primitive, &names, accessors, draft)?;
                    place.insert(draft.geometry(RawGeometry { normal_map_uvs, ..raw })?)
                }
            };
            primitives.push(Primitive::new(Geometry::clone(geometry), material));
        }
        let morphs = primitives.iter().map(|part| part.geometry.morphs().len()).max().unwrap_or(0);
        let weights = (0..morphs).map(|morph| *mesh.weights.get(morph).unwrap_or(&0.0)).collect();
        draft.add_mesh(Mesh { name: mesh.name.as_str().into(), primitives, weights })?;
    }
    Ok(())
}

fn raw(
    primitive: &json::Primitive,
    morph_names: &[Arc<str>],
    accessors: &mut Accessors<'_>,
    draft: &mut Draft<'_>,
) -> Result<RawGeometry> {
    let attribute = |name: &str| primitive.attributes.get(name).copied();
    let vertices = accessors.get(primitive.attributes["POSITION"])?.count;
    let mut corners = primitive
        .indices
        .map(|indices| accessors.read::<u32, 1>(indices))
        .transpose()?
        .map(Vec::into_flattened);
    // Some exporters give all primitives one array of vertices, and each takes only its own.
    let mut picks = None;
    if let Some(corners) = corners.as_mut().filter(|corners| corners.len() < vertices) {
        let welded = Welded::new(corners, 1, 0);
        picks = Some(welded.column(0).collect::<Vec<_>>());
        *corners = welded.indices;
    }
    let picks = picks.as_deref();
    macro_rules! read {
        ($accessor:expr) => {
            $accessor
                .map(|number| accessors.pick(number, picks, draft))
                .transpose()?
                .unwrap_or_default()
        };
    }
    let mut raw = RawGeometry {
        positions: read!(attribute("POSITION")),
        normals: read!(attribute("NORMAL")),
        tangents: read!(attribute("TANGENT")),
        colors: read!(attribute("COLOR_0")),
        smoothing: Smoothing::Flat,
        ..RawGeometry::default()
    };
    for set in (0..).map_while(|set| attribute(&format!("TEXCOORD_{set}"))) {
        raw.uvs.push(read!(Some(set)));
    }
    let mut influences = Vec::new();
    for set in 0.. {
        let joints: Vec<[u32; 4]> = read!(attribute(&format!("JOINTS_{set}")));
        let weights: Vec<[f32; 4]> = read!(attribute(&format!("WEIGHTS_{set}")));
        if joints.is_empty() || weights.is_empty() {
            break;
        }
        influences.resize(joints.len().min(weights.len()), Influences::default());
        for ((vertex, joints), weights) in influences.iter_mut().zip(joints).zip(weights) {
            for (joint, weight) in joints.into_iter().zip(weights) {
                vertex.add(Influences::joint(joint as usize)?, weight);
            }
        }
    }
    Influences::store(influences.into_iter(), &mut raw);
    for (number, target) in primitive.targets.iter().enumerate() {
        raw.morphs.push(RawMorph {
            name: morph_names.get(number).cloned().unwrap_or_default(),
            positions: read!(target.get("POSITION").copied()),
            normals: read!(target.get("NORMAL").copied()),
            tangents: read!(target.get("TANGENT").copied()),
        });
    }
    let corners = corners.unwrap_or_else(|| (0..raw.positions.len() as u32).collect());
    (raw.topology, raw.indices) = match primitive.mode.unwrap_or(4) {
        0 => (Topology::Points, corners),
        1 => (Topology::Lines, corners),
        2 => {
            let back = corners
                .last()
                .zip(corners.first())
                .into_iter()
                .flat_map(|(&last, &first)| [last, first]);
            (Topology::Lines, polygons::path(&corners).chain(back).collect())
        }
        3 => (Topology::Lines, polygons::path(&corners).collect()),
        4 => (Topology::Triangles, corners),
        5 => (Topology::Triangles, polygons::strip(&corners).collect()),
        6 => (Topology::Triangles, polygons::fan(&corners).collect()),
        mode => return Err(invalid(format!("a primitive has the unknown mode {mode}"))),
    };
    Ok(raw)
}
