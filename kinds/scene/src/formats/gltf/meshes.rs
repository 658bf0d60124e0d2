//! glTF's meshes.

use std::collections::hash_map::Entry;
use std::sync::Arc;

use glam::Affine2;
use sutler_core::{Error, Result};

use super::{Reader, checked, json};
use crate::import::corners::Welded;
use crate::import::influences::Influences;
use crate::import::primitives;
use crate::scene::geometry::RawMorph;
use crate::scene::quantization::Quantization;
use crate::scene::{Geometry, Mesh, Primitive, RawGeometry, Topology};

pub(super) fn read(reader: &mut Reader<'_>) -> Result<()> {
    let root = reader.root;
    // Exporters repeat a mesh for each material that it is drawn in.
    let mut made = foldhash::HashMap::<_, Geometry>::default();
    for mesh in &root.meshes {
        let names = mesh.extras["targetNames"].as_array().into_iter().flatten();
        let names: Vec<_> = names.map(|name| name.as_str().unwrap_or_default().into()).collect();
        let mut primitives = Vec::new();
        for primitive in &mesh.primitives {
            if !primitive.attributes.contains_key("POSITION") {
                reader.builder.report.keep_source();
                continue;
            }
            let material = checked(&root.materials, primitive.material, "material")?;
            let json::Primitive { attributes, indices, mode, targets, .. } = primitive;
            let key = (attributes, indices, mode, targets);
            let geometry = match made.entry(key) {
                Entry::Occupied(made) => made.into_mut(),
                Entry::Vacant(entry) => {
                    let raw = raw(reader, primitive, &names)?;
                    entry.insert(reader.builder.geometry(raw)?)
                }
            };
            let quantization = quantization(reader, primitive).map(Arc::new);
            primitives
                .push(Primitive { quantization, ..Primitive::new(geometry.clone(), material) });
        }
        let morphs = primitives.iter().map(|part| part.geometry.morphs().len()).max().unwrap_or(0);
        let weights = (0..morphs).map(|morph| *mesh.weights.get(morph).unwrap_or(&0.0)).collect();
        reader.builder.add_mesh(Mesh {
            name: mesh.name.as_str().into(),
            primitives,
            weights,
            ..Mesh::default()
        })?;
    }
    Ok(())
}

/// Whether or not the file lists `KHR_mesh_quantization`, only that allows whole-number positions.
fn quantization(reader: &Reader<'_>, primitive: &json::Primitive) -> Option<Quantization> {
    let has_integers = |name: &str| {
        primitive.attributes.get(name).is_some_and(|&number| reader.accessors.has_integers(number))
    };
    let mut own = Quantization { has_positions: has_integers("POSITION"), uvs: Vec::new() };
    let maps = primitive.material.iter().flat_map(|&index| reader.root.materials[index].maps());
    for map in maps.filter_map(|(_, map)| map) {
        // The first map that scales a set of whole-number coordinates is taken to restore it.
        let (set, transform) = (map.uv_set(), &map.extensions.transform);
        if let Some(scale) = transform.scale
            && has_integers(&format!("TEXCOORD_{set}"))
            && own.uvs.iter().all(|&(other, _)| other != set)
        {
            // glTF rotates coordinates the other way, as they run down.
            let (angle, offset) = (-transform.rotation, transform.offset.into());
            let restore = Affine2::from_scale_angle_translation(scale.into(), angle, offset);
            own.uvs.push((set, restore.to_cols_array()));
        }
    }
    (own.has_positions || !own.uvs.is_empty()).then_some(own)
}

fn raw(
    Reader { accessors, builder, .. }: &mut Reader<'_>,
    primitive: &json::Primitive,
    morph_names: &[Arc<str>],
) -> Result<RawGeometry> {
    // Each is taken out as it is read, which leaves those that are not.
    let mut unread = primitive.attributes.clone();
    let mut attribute = |name: &str| unread.remove(name);
    let vertices = accessors.get(primitive.attributes["POSITION"])?.count;
    let corners = primitive.indices.map(|indices| accessors.read::<u32, 1>(indices));
    let mut corners = corners.transpose()?.map(Vec::into_flattened);
    // Some exporters give all primitives one array of vertices, and each takes only its own.
    let mut picks = None;
    if let Some(corners) = corners.as_mut().filter(|corners| corners.len() < vertices) {
        let welded = Welded::new(corners, 1, 0);
        picks = Some(welded.column(0).collect::<Vec<_>>());
        *corners = welded.indices;
    }
    let picks = picks.as_deref();
    let mut counts_differ = false;
    macro_rules! read {
        ($accessor:expr) => {
            match $accessor {
                Some(number) if accessors.get(number)?.count < vertices => {
                    counts_differ = true;
                    Vec::new()
                }
                Some(number) => {
                    let mut elements = accessors.pick(number, picks, builder)?;
                    counts_differ |= elements.len() > vertices;
                    elements.truncate(vertices);
                    elements
                }
                None => Vec::new(),
            }
        };
    }
    let mut raw = RawGeometry {
        positions: read!(attribute("POSITION")),
        normals: read!(attribute("NORMAL")),
        tangents: read!(attribute("TANGENT")),
        colors: read!(attribute("COLOR_0")),
        smoothing_groups: Some(Vec::new()),
        ..RawGeometry::default()
    };
    while let Some(set) = attribute(&format!("TEXCOORD_{}", raw.uvs.len())) {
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
    if counts_differ {
        builder
            .report
            .repair("has a mesh whose attributes differ in count; those with too few are left out");
    }
    while raw.uvs.pop_if(|uvs| uvs.is_empty()).is_some() {}
    let mut morphed = primitive.targets.iter().flat_map(|target| target.keys());
    if !unread.is_empty()
        || morphed.any(|name| !["POSITION", "NORMAL", "TANGENT"].contains(&name.as_str()))
        || (raw.normals.is_empty() && !raw.tangents.is_empty())
    {
        builder.report.keep_source();
    }
    let corners = corners.unwrap_or_else(|| (0..raw.positions.len() as u32).collect());
    (raw.topology, raw.indices) = match primitive.mode.unwrap_or(4) {
        0 => (Topology::Points, corners),
        1 => (Topology::Lines, corners),
        2 => {
            let back = corners.last().into_iter().chain(corners.first()).copied();
            (Topology::Lines, primitives::line_strip(&corners).chain(back).collect())
        }
        3 => (Topology::Lines, primitives::line_strip(&corners).collect()),
        4 => (Topology::Triangles, corners),
        5 => (Topology::Triangles, primitives::strip(&corners).collect()),
        6 => (Topology::Triangles, primitives::fan(&corners).collect()),
        mode => return Err(Error::invalid(format!("a primitive has the unknown mode {mode}"))),
    };
    Ok(raw)
}
